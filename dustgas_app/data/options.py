"""Everything that a user can say about their input."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from dustgas_app.errors import InputError

CHOICES = {
    "zero_level": ("auto", "none"),
    "noise": ("measured", "fractional"),
    "mask": ("auto", "snr", "all"),
    "source": (None, "extended", "point"),
    "decimal": (None, ".", ","),
}
POSITIVE = ("resolution", "resolution_pc", "distance", "pixel_size", "co_efficiency")


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """Corrections for one file. Each wins over the file's header."""

    band: str | None = None  # "SPIRE_250", "850um", "1.1mm", "230GHz", or "CO"
    unit: str | None = None
    beam: float | tuple[float, ...] | None = None  # FWHM in arcsec, or (major, minor, PA in deg)
    beam_area: float | None = None  # arcsec², to convert Jy/beam
    hdu: int | str | None = None  # number or name
    plane: int | None = None  # from 0, in a stack of images
    error: str | float | None = None  # a 1σ error map, or one number in the map's own unit
    error_hdu: int | str | None = None  # in `error` if that is a file, else in this file
    kernel: str | None = None  # a FITS kernel that takes this map to the target resolution
    zero_level: float | None = None  # to subtract, in MJy/sr (K km/s for CO)

    def __post_init__(self) -> None:
        _make_plain(self)
        if not isinstance(self.plane, Integral | None):
            raise InputError(f"--plane must be a whole number, not {self.plane!r}")
        if isinstance(self.beam, list):
            object.__setattr__(self, "beam", tuple(self.beam))
        axes = self.beam[:2] if isinstance(self.beam, tuple) else (self.beam,)
        if isinstance(self.beam, tuple) and not 1 <= len(self.beam) <= 3:
            raise InputError("--beam takes a FWHM, or major,minor,angle")
        for axis in axes:
            _check_positive("beam", axis)
        _check_positive("beam_area", self.beam_area)
        if not isinstance(self.error, str):
            _check_positive("error", self.error)
        if self.zero_level is not None and not math.isfinite(self.zero_level):
            raise InputError(f"--zero-level must be a finite number, not {self.zero_level}")


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """The keyword arguments of `load`. `LoadOptions(**json.loads(json.dumps(o.to_dict())))` is `o`.

    A region is the path of a DS9 file, DS9 text, or sky regions of the `regions` package.
    """

    unit: str | None = None  # for dust maps and columns that state none
    files: Mapping[str, Any] = field(default_factory=dict)  # FileOptions or dict, by path or name
    filter_curves: Mapping[str, str] = field(default_factory=dict)  # band: file of µm, response
    distance: float | None = None  # Mpc

    co: str | None = None  # a moment map or a cube
    co_unit: str | None = None
    co_error: str | float | None = None  # an error map, or one number in the map's own unit
    co_line: str | None = None  # such as "2-1"
    co_efficiency: float | None = None  # main-beam efficiency, for antenna temperatures
    velocity_range: tuple[float, float] | None = None  # km/s, of the line in a cube

    resolution: float | None = None  # FWHM in arcsec; by default that of the coarsest map
    resolution_pc: float | None = None  # needs `distance`
    pixel_size: float | None = None  # arcsec; by default the resolution
    sky: Any = None  # a region of empty sky; by default it is found
    zero_level: Literal["auto", "none"] = "auto"
    noise: Literal["measured", "fractional"] = "measured"  # or Shetty's fixed 2% and 1.5%

    mask: Literal["auto", "snr", "all"] = "auto"  # "snr" is Kelly's cut on mean S/N
    min_snr: float = 2.0
    include: Any = None  # a region
    exclude: Any = None

    columns: Mapping[str, str] = field(default_factory=dict)  # {"SPIRE_250": "the file's name"}
    source: Literal["extended", "point"] | None = None  # by default extended
    errors_include_calibration: bool = False
    decimal: Literal[".", ","] | None = None  # only for a table that could be read either way

    def __post_init__(self) -> None:
        _make_plain(self)
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                listed = " or ".join(repr(choice) for choice in choices if choice)
                raise InputError(f"{flag(name)} must be {listed}, not {getattr(self, name)!r}")
        for name in POSITIVE:
            _check_positive(name, getattr(self, name))
        if not isinstance(self.co_error, str):
            _check_positive("co_error", self.co_error)
        if self.resolution and self.resolution_pc:
            raise InputError("Give --resolution or --resolution-pc, not both")
        if self.resolution_pc and not self.distance:
            raise InputError("--resolution-pc needs --distance, in Mpc")
        if (self.co_efficiency or 0) > 1:
            raise InputError(f"--co-efficiency is a fraction up to 1, not {self.co_efficiency}")
        tidy: dict[str, Any] = {
            "files": {os.fspath(name): _file_options(o) for name, o in self.files.items()},
            "filter_curves": {band: os.fspath(path) for band, path in self.filter_curves.items()},
            **{name: _region_text(getattr(self, name)) for name in ("sky", "include", "exclude")},
        }
        if self.velocity_range is not None:
            if len(self.velocity_range) != 2:
                raise InputError("--velocity-range takes two velocities, in km/s")
            tidy["velocity_range"] = tuple(sorted(self.velocity_range))
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> LoadOptions:
        """Like the constructor, but a misspelt name is an `InputError`."""
        return cls(**known_options(cls, options))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def for_file(self, path: Path) -> FileOptions:
        found = (options for name, options in self.files.items() if names_file(name, path))
        return next(found, FileOptions())


def names_file(name: str, path: Path) -> bool:
    return name == path.name or Path(name).expanduser().resolve() == path.resolve()


def flag(name: str) -> str:
    """An option's spelling on the command line."""
    return "--" + name.replace("_", "-")


def known_options(kind: type, options: Mapping[str, Any]) -> Mapping[str, Any]:
    names = [option.name for option in fields(kind)]
    if unknown := sorted(set(options) - set(names)):
        raise InputError(f"There is no option {unknown[0]!r}: choose from {', '.join(names)}")
    return options


def _file_options(options: FileOptions | Mapping[str, Any]) -> FileOptions:
    if isinstance(options, FileOptions):
        return options
    return FileOptions(**known_options(FileOptions, options))


def _make_plain(options: Any) -> None:
    """Paths become text, and empty text, as from a blank form field, becomes None."""
    for name, value in vars(options).items():
        if isinstance(value, os.PathLike | str):
            object.__setattr__(options, name, os.fspath(value).strip() or None)


def _check_positive(name: str, value: Any) -> None:
    if value is not None and (isinstance(value, str) or not 0 < value < math.inf):
        raise InputError(f"{flag(name)} must be a positive number, not {value!r}")


def _region_text(region: Any) -> str | None:
    if region is None or isinstance(region, str):
        return region
    from regions import Region, Regions

    return Regions([region] if isinstance(region, Region) else list(region)).serialize(format="ds9")
