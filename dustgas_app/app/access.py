"""Which of the server's files a visitor may read."""

import ipaddress
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from xml.parsers import expat

import h5py

from dustgas_app.data.opening import unpacked
from dustgas_app.errors import InputError

MAX_FILES = 40  # from one folder


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    """By default, nothing but the visitor's own uploads."""

    anywhere: bool = False
    folder: Path | None = None

    @classmethod
    def for_server(cls, address: str | None, origins: Sequence[str], folder: str | None) -> Access:
        """Unrestricted only on loopback. Another origin means a proxy, and so other people."""
        if folder is not None:
            if not Path(folder).expanduser().is_dir():
                raise InputError(f"--data-folder {folder} is not a folder")
            return cls(folder=Path(folder).expanduser().resolve())
        origins = [*origins, *filter(None, os.environ.get("BOKEH_ALLOW_WS_ORIGIN", "").split(","))]
        hosts = [address, *(urlsplit(f"//{origin}").hostname for origin in origins)]
        return cls(anywhere=all(map(is_loopback, hosts)))

    def resolve(self, typed: str | Path) -> Path:
        """The file or folder that a visitor names. A refusal does not say whether it exists."""
        if not self.anywhere and self.folder is None:
            raise InputError("This server reads only uploads: its host has named no --data-folder")
        try:
            path = Path(typed).expanduser() if self.folder is None else self.folder / typed
            real = path.resolve()
            if self.folder is not None and not real.is_relative_to(self.folder):
                raise InputError(f"{typed} is outside this server's data folder")
            if real.is_file() or real.is_dir():
                # The name as typed may be all that says which band a linked file is.
                return path.parent.resolve() / path.name if real.is_file() else real
        except InputError:
            raise
        except OSError, ValueError, RuntimeError:
            pass
        raise InputError(f"{typed}: there is no such file or folder")

    def files(self, typed: str) -> list[Path]:
        """A file, a folder's FITS files, or those that match a pattern such as `maps/*.fits`."""
        typed = typed.strip().strip("'\"")
        parent, pattern = os.path.split(typed)
        if "*" not in pattern:
            if (path := self.resolve(typed)).is_file():
                return [path]
            parent, pattern = typed, "*.[fF][iI][tT]*"
        names = sorted(path.name for path in self.resolve(parent).glob(pattern) if path.is_file())
        if not 0 < len(names) <= MAX_FILES:
            raise InputError(f"{typed} gives {len(names)} files: name from 1 to {MAX_FILES}")
        return [self.resolve(Path(parent, name)) for name in names]


def _hdf5_points_outside(path: Path) -> bool:
    def points_outside(name: str, link: object) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        return (isinstance(item, h5py.Dataset) and bool(item.external or item.is_virtual)) or None

    with h5py.File(path) as file:
        return bool(file.visititems_links(points_outside))


def _votable_points_outside(path: Path) -> bool:
    found: list[str] = []

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("STREAM"):
            found.extend(name for name in attributes if name.endswith("href"))

    with path.open("rb") as file:
        if b"<VOTABLE" in file.read(2**20):
            file.seek(0)
            parser = expat.ParserCreate()
            parser.StartElementHandler = note
            parser.ParseFile(file)
    return bool(found)


def refuse_outside_references(path: Path) -> None:
    """HDF5 files and VOTables can point to other files: an upload could so read the server's."""
    try:
        with unpacked(path) as plain:
            check = _hdf5_points_outside if h5py.is_hdf5(plain) else _votable_points_outside
            outside = check(Path(plain))
    except OSError, KeyError, RuntimeError, expat.ExpatError:
        raise InputError(f"{path.name} is damaged, and cannot be read") from None
    if outside:
        raise InputError(f"{path.name} refers to other files: save it with its data inside")
