"""One target's work: what it depends on, whether it is done, and doing it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from glob import glob
from pathlib import Path
from typing import Any

import h5netcdf

from dustgas_app.data.areas import region_file
from dustgas_app.data.load import files_read, load
from dustgas_app.data.opening import about
from dustgas_app.data.options import LoadOptions
from dustgas_app.errors import InputError
from dustgas_app.files import check_destination, checkpoint_for, one_line
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.dust import DustProperties
from dustgas_app.survey.table import FAILED, Row, fit_row
from dustgas_app.survey.targets import OPTIONS, Target

# The attribute of a saved fit that holds its fingerprint and row. Kept inside the fit, it cannot
# fall out of step with it when a run is killed.
RECORD = "survey"


@dataclass(frozen=True, kw_only=True)
class Job:
    """Plain values with absolute paths, so that it can be sent to another machine."""

    name: str
    inputs: list[Path]
    options: LoadOptions
    settings: FitSettings
    out: Path
    fingerprint: str  # of the settings, and of the contents of every file that is read


def plan(target: Target, folder: Path) -> Job:
    """Check a target's settings, and find its files."""
    typed, settings = _checked(target.options)
    options = _anchored(typed, target.folder)
    inputs = [path for text in target.inputs for path in _matches(text, target.folder)]
    files = files_read(inputs, options)
    # With the paths as typed, so that the survey can be moved.
    described = [typed.to_dict(), json.loads(settings.to_json()), sorted(map(_digest, files))]
    return Job(
        name=target.name,
        inputs=inputs,
        options=options,
        settings=settings,
        out=check_destination(folder / target.file_name, protect=files),
        fingerprint=hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest(),
    )


def finished_row(job: Job) -> Row | None:
    """The row of an earlier fit with the same inputs and settings."""
    if not job.out.exists():
        return None
    try:
        with h5netcdf.File(job.out) as saved:
            record = json.loads(saved.attrs[RECORD])
    except OSError, KeyError, ValueError:
        raise InputError(
            f"Will not overwrite {job.out}, which is damaged or not from a survey: move it away"
        ) from None
    return record["row"] if record["fingerprint"] == job.fingerprint else None


def perform(job: Job) -> Row:
    """Prepare, fit and save. A failure of any kind becomes the row's message."""
    try:
        data = load(job.inputs, **vars(job.options))
        data = replace(data, label=job.name + " (simulated)" * data.is_simulated)
        from dustgas_app.results.fitting import fit  # JAX is slow to import

        checkpoint = checkpoint_for(job.out)
        result = fit(data, checkpoint=checkpoint, **job.settings.changed())
        row = fit_row(result) | {"file": job.out.name}
        result.tree.attrs[RECORD] = json.dumps({"fingerprint": job.fingerprint, "row": row})
        result.save(job.out)
        checkpoint.unlink(missing_ok=True)
    except Exception as error:
        return failed_row(error)
    return row


def failed_row(error: BaseException) -> Row:
    expected = isinstance(error, InputError)
    message = str(error) if expected else f"{type(error).__name__}: {one_line(error)}"
    return {"status": FAILED, "message": " ".join(message.split())}


def _checked(options: Mapping[str, Any]) -> tuple[LoadOptions, FitSettings]:
    for name, value in options.items():
        # The text "false" would count as true.
        if isinstance(OPTIONS[name].default, bool) != isinstance(value, bool):
            wanted = "cannot be" if isinstance(value, bool) else "must be an unquoted"
            raise InputError(f"{name} {wanted} true or false")
    for_load = {option.name for option in fields(LoadOptions)}
    loading = {name: value for name, value in options.items() if name in for_load}
    fitting = {name: value for name, value in options.items() if name not in for_load}
    if "min_snr" in loading:  # as on the command line
        loading.setdefault("mask", "snr")
    try:
        dust = DustProperties(**fitting.pop("dust", {}))
        return LoadOptions.of(loading), FitSettings(**fitting, dust=dust)
    except (TypeError, AttributeError) as error:
        raise InputError(f"A setting has the wrong form ({one_line(error)})") from None


def _anchored(options: LoadOptions, folder: Path) -> LoadOptions:
    """With every path starting from `folder`."""

    def full(value: Any) -> Any:
        return str(folder / Path(value).expanduser()) if isinstance(value, str) else value

    regions = {name: getattr(options, name) for name in ("sky", "include", "exclude")}
    return replace(
        options,
        co=full(options.co),
        co_error=full(options.co_error),
        filter_curves={band: full(file) for band, file in options.filter_curves.items()},
        files={
            name if Path(name).name == name else full(name): replace(
                own, error=full(own.error), kernel=full(own.kernel)
            )
            for name, own in options.files.items()
        },
        **{name: full(text) for name, text in regions.items() if text and region_file(text)},
    )


def _matches(text: str, folder: Path) -> list[Path]:
    pattern = Path(text.strip()).expanduser()
    if (folder / pattern).exists():
        return [folder / pattern]
    if found := glob(str(pattern), root_dir=folder, recursive=True):  # noqa: PTH207, if absolute
        return [folder / name for name in sorted(found)]
    raise InputError(f"No file matches {folder / pattern}")


def _digest(path: Path) -> tuple[str, str]:
    """The name counts too, since it can give the band."""
    with about(path), path.open("rb") as stream:
        return path.name, hashlib.file_digest(stream, "sha256").hexdigest()
