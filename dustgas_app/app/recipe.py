"""How data were made, so that they can be made again."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.path import Path as Polygon

import dustgas_app as dg
from dustgas_app.data.observations import Observations
from dustgas_app.data.options import FileOptions, LoadOptions, names_file

REGION_OPTIONS = {"background": "sky", "exclude": "exclude"}


@dataclass(frozen=True)
class Region:
    kind: str  # a key of REGION_OPTIONS
    ra: tuple[float, ...]  # ICRS degrees
    dec: tuple[float, ...]

    def ds9(self) -> str:
        corners = ",".join(f"{a:.6f},{d:.6f}" for a, d in zip(self.ra, self.dec, strict=True))
        return f"polygon({corners})"

    def touches(self, other: Region) -> bool:
        a, b = (
            Polygon(np.column_stack([(np.array(r.ra) - self.ra[0] + 180) % 360, r.dec]))
            for r in (self, other)
        )
        return a.intersects_path(b)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The arguments of `load`, or the name of a simulation."""

    files: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    regions: tuple[Region, ...] = ()  # drawn on the map
    simulation: str | None = None
    default_mask: str = field(default="", compare=False)  # a digest of the mask that it gives

    @classmethod
    def read(cls, saved: dict[str, Any] | None) -> Recipe | None:
        """The inverse of `dataclasses.asdict`."""
        if saved is None:
            return None
        LoadOptions.of(saved["options"])  # the names become code in a script
        regions = tuple(Region(**region) for region in saved["regions"])
        return replace(cls(**saved), files=tuple(saved["files"]), regions=regions)

    def with_options(self, **changes: Any) -> Recipe:
        """Only what differs from the defaults is kept."""
        defaults = LoadOptions().to_dict()
        options = {
            k: v for k, v in (self.options | changes).items() if v not in (defaults[k], "", None)
        }
        return replace(self, options=options)

    def corrections(self, file: str) -> dict[str, Any]:
        """The `FileOptions` that were given for a file."""
        given = self.options.get("files", {}).items()
        return next((dict(own) for name, own in given if names_file(name, Path(file))), {})

    def corrected(self, file: str, **changes: Any) -> Recipe:
        """A blank value leaves the matter to the file's header."""
        own = {k: v for k, v in (self.corrections(file) | changes).items() if v not in (None, "")}
        FileOptions(**own)
        files = {other: own if other == file else self.corrections(other) for other in self.files}
        return self.with_options(files={name: entry for name, entry in files.items() if entry})

    def errors_of(self, file: str) -> str | None:
        """The map whose errors are in `file`, if any."""
        return next((f for f in self.files if self.corrections(f).get("error") == file), None)

    def with_errors(self, file: str, of: str | None) -> Recipe:
        before = self.errors_of(file)
        recipe = self.corrected(before, error=None) if before else self
        return recipe.corrected(of, error=file) if of else recipe

    def with_files(self, files: Sequence[str]) -> Recipe:
        """Only these of its files, with nothing left that refers to the others."""
        recipe = self
        for gone in set(self.files) - set(files):
            recipe = recipe.with_errors(gone, None).corrected(
                gone, **dict.fromkeys(recipe.corrections(gone))
            )
            if recipe.options.get("co") == gone:
                recipe = recipe.with_options(co=None)
        return replace(recipe, files=tuple(files))

    def without_regions(self) -> Recipe:
        return replace(self, regions=())

    def with_region(self, kind: str, ra: np.ndarray, dec: np.ndarray, mode: str) -> Recipe:
        """Replaces or adds to the regions of this kind, or subtracts those that it touches."""
        step = max(1, len(ra) // 60)
        new = Region(kind, tuple(ra[::step].tolist()), tuple(dec[::step].tolist()))
        kept = [
            old
            for old in self.regions
            if old.kind != kind or mode == "Add" or (mode == "Subtract" and not old.touches(new))
        ]
        return replace(self, regions=(*kept, *[new] * (mode != "Subtract")))

    def arguments(self) -> dict[str, Any]:
        arguments = dict(self.options)
        for kind, option in REGION_OPTIONS.items():
            if shapes := [region.ds9() for region in self.regions if region.kind == kind]:
                arguments[option] = "\n".join(["icrs", *shapes])
        return arguments

    def load(self) -> Observations:
        if self.simulation is not None:
            return dg.simulate(self.simulation)
        return dg.load(list(self.files), **self.arguments())

    def giving(self, data: Observations) -> Recipe:
        """Notes the mask that it gave, which a script then need not spell out."""
        return replace(self, default_mask=_digest(data.mask))

    def gives_mask(self, mask: np.ndarray) -> bool:
        return self.default_mask == _digest(mask)

    def portable(self, uploads: Path) -> Recipe:
        """Uploaded files go by their bare names, as they do on the user's own machine."""

        def bare(value: Any) -> Any:
            if isinstance(value, dict):
                return {bare(key): bare(item) for key, item in value.items()}
            return (
                Path(value).name
                if isinstance(value, str) and value.startswith(f"{uploads}/")
                else value
            )

        return replace(self, files=tuple(map(bare, self.files)), options=bare(self.options))


def _digest(mask: np.ndarray) -> str:
    return hashlib.sha256(mask.tobytes()).hexdigest()
