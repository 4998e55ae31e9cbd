"""The whole of a user's work as one zip file: the data, each fit as saved, and the view."""

import json
import shutil
import uuid
import zipfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import dustgas_app as dg
from dustgas_app.app.access import refuse_outside_references
from dustgas_app.app.recipe import Recipe
from dustgas_app.data import storage, writing
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, atomic_write, one_line
from dustgas_app.inference.settings import FitSettings

VERSION = 1
MAX_BYTES = 4 * 2**30  # unpacked


@dataclass(eq=False)
class Result:
    """A fit, under the name that the user knows it by."""

    name: str
    fit: Any
    recipe: Recipe | None = None
    replaces: Result | None = None  # for a provisional fit: what to show if it is cancelled
    checks: dict[str, Any] = field(default_factory=dict)  # the results of the slow tests
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    def file(self, folder: Path) -> Path:
        """The fit as a netCDF file, written once."""
        if not (path := folder / f"{self.key}.nc").exists():
            self.fit.save(path)
        return path


@dataclass(frozen=True, kw_only=True, eq=False)
class Workspace:
    data: Observations
    recipe: Recipe | None
    settings: FitSettings
    results: tuple[Result, ...]
    shown: Result | None
    selection: np.ndarray
    focus: int | None
    pins: tuple[int, ...]

    def copy(self) -> Workspace:
        """With results of its own, so that one tab's names and tests do not reach another."""
        own = {result: replace(result, checks={}) for result in self.results}
        return replace(self, results=tuple(own.values()), shown=self.shown and own[self.shown])


def _equal(a: Any, b: Any) -> bool:
    return a is b or (a is not None and b is not None and np.array_equal(a, b, equal_nan=True))


def same_measurements(a: Observations, b: Observations) -> bool:
    names = "flux", "error", "co", "co_error", "distance"
    alike = (a.bands, a.unit, a.extended) == (b.bands, b.unit, b.extended)
    return alike and all(_equal(getattr(a, name), getattr(b, name)) for name in names)


def same_rows(a: Observations, b: Observations) -> bool:
    """Whether row i is the same place in both, so that their plots can be linked."""
    if a.ra is None or a.band_names != b.band_names or a.truth or b.truth:
        return same_measurements(a, b)
    return _equal(a.ra, b.ra) and _equal(a.dec, b.dec)


def save_workspace(space: Workspace, path: PathLike, scratch: Path) -> None:
    def described(recipe: Recipe | None) -> Any:
        return recipe and asdict(recipe)

    manifest = {
        "version": VERSION,
        "recipe": described(space.recipe),
        "settings": space.settings.to_json(),
        "fits": [{"name": r.name, "recipe": described(r.recipe)} for r in space.results],
        "shown": space.results.index(space.shown) if space.shown else None,
        "selection": np.flatnonzero(space.selection).tolist(),
        "focus": space.focus,
        "pins": space.pins,
    }
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("workspace.json", json.dumps(manifest))
        archive.write(writing.save(space.data, draft.with_name("_data.nc"))[0], "data.nc")
        for number, result in enumerate(space.results, 1):
            archive.write(result.file(scratch), f"fit-{number}.nc")


def open_workspace(path: PathLike) -> Workspace:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory(prefix="dustgas-") as folder:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError("it is too large")
            return _read(archive, Path(folder))
    except (OSError, LookupError, TypeError, ValueError, zipfile.BadZipFile) as error:
        name = Path(path).name
        raise InputError(f"{name} cannot be opened as a workspace: {one_line(error)}") from None


def _read(archive: zipfile.ZipFile, folder: Path) -> Workspace:
    def unpacked(name: str) -> Path:
        with archive.open(name) as source, (folder / name).open("wb") as copy:
            shutil.copyfileobj(source, copy)
        refuse_outside_references(folder / name)
        return folder / name

    manifest = json.loads(archive.read("workspace.json"))
    if manifest["version"] > VERSION:
        raise InputError("a newer dustgas saved it")
    data = storage.read_saved(unpacked("data.nc"))
    results = tuple(
        Result(
            str(fit["name"]), dg.open_fit(unpacked(f"fit-{number}.nc")), Recipe.read(fit["recipe"])
        )
        for number, fit in enumerate(manifest["fits"], 1)
    )
    rows = range(len(data))
    return Workspace(
        data=data,
        recipe=Recipe.read(manifest["recipe"]),
        settings=FitSettings.from_json(manifest["settings"]),
        results=results,
        shown=None if manifest["shown"] is None else results[manifest["shown"]],
        selection=data.select(manifest["selection"]).mask,
        focus=None if manifest["focus"] is None else rows[manifest["focus"]],
        pins=tuple(rows[pin] for pin in manifest["pins"]),
    )
