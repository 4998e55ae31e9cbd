"""Writing files so that a failure loses nothing."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dustgas_app.errors import InputError

PathLike = str | os.PathLike[str]
CREATOR = "dustgas"  # is named near the start of the files that it writes


def check_destination(path: PathLike, *, protect: Iterable[PathLike] = ()) -> Path:
    """Refuse a destination that cannot be written. Call it before any long work."""
    path = Path(path).expanduser()
    if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises for a name that is too long
        raise InputError(f"Cannot write {path}: it is a folder, so add a file name")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {path.parent} is missing or read-only")
    if os.access(path, os.F_OK):
        if any(os.access(source, os.F_OK) and path.samefile(source) for source in protect):
            raise InputError(f"Will not overwrite the input {path}: choose another name with --out")
        if not path.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file")
    return path


def check_ours(path: Path, *, mark: str = CREATOR) -> Path:
    """For a name that the user did not choose: refuse to replace a file that lacks our `mark`."""
    with suppress(OSError), path.open("rb") as stream:  # writing reports any other trouble
        if mark.encode() not in stream.read(2**16):
            raise InputError(
                f"Will not overwrite {path}, which dustgas did not write: choose another folder"
            )
    return path


@contextmanager
def atomic_write(path: PathLike, *, protect: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` once it is complete."""
    path = check_destination(path, protect=protect)
    target = path.resolve()  # write through a link, as opening it would
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dustgas-") as folder:
            draft = Path(folder, path.name)
            yield draft
            with draft.open("rb+") as stream:
                os.fsync(stream.fileno())  # some disks report being full only now
            draft.replace(target)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else one_line(error)
        raise InputError(f"Cannot write {path}: {cause}") from None


def checkpoint_for(fit_path: Path) -> Path:
    return fit_path.with_name(f"{fit_path.name}.checkpoint")


def make_folder(path: PathLike) -> Path:
    path = Path(path).expanduser()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}") from None
    return path


def one_line(error: BaseException) -> str:
    """Another library's message, cut down to fit in ours."""
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
