"""The one form that every input takes: a row per pixel or source."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dustgas_app.errors import InputError
from dustgas_app.physics.bands import Band

if TYPE_CHECKING:
    from astropy.wcs import WCS

WARNING = "Warning: "  # starts each sentence of a history that the user should check


@dataclass(frozen=True, kw_only=True, eq=False)
class SkyGrid:
    """Where the rows lie on a common map."""

    wcs: WCS
    shape: tuple[int, int]  # (y, x)
    y: np.ndarray  # (row,) integer pixel positions
    x: np.ndarray
    beam: float  # FWHM, arcsec
    pixel_size: float  # arcsec

    def image(self, values: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Lay out one value for each of `rows`; NaN elsewhere."""
        image = np.full(self.shape, np.nan)
        image[self.y[rows], self.x[rows]] = values
        return image


@dataclass(frozen=True, kw_only=True, eq=False)
class Truth:
    """What a simulation was made from, under the names that a fit uses."""

    pixels: Mapping[str, np.ndarray]  # T, beta, log_s_ir, log_sigma_dust, log_co: (row,)
    population: Mapping[str, float]  # mu_T, sigma_T, ..., slope, intercept, scatter
    calibration: Mapping[str, float]  # factor by band name


@dataclass(frozen=True, kw_only=True, eq=False)
class Observations:
    """Matched photometry. NaN marks a missing value; errors are 1σ and uncorrelated.

    A map keeps its empty sky too; `mask` says which rows a fit uses.
    """

    bands: tuple[Band, ...]  # by increasing wavelength
    flux: np.ndarray  # (row, band), in `unit`
    error: np.ndarray
    mask: np.ndarray  # (row,) bool
    unit: Literal["MJy/sr", "Jy"] = "MJy/sr"
    extended: bool = True  # which colour corrections apply
    co: np.ndarray | None = None  # (row,) K km/s
    co_error: np.ndarray | None = None
    co_line: str | None = None  # such as "1-0"
    ra: np.ndarray | None = None  # (row,) degrees, ICRS
    dec: np.ndarray | None = None
    names: np.ndarray | None = None  # (row,) str
    distance: np.ndarray | None = None  # (row,) Mpc
    sky_noise: np.ndarray | None = None  # (band,) typical 1σ of an empty pixel; maps only
    grid: SkyGrid | None = None
    truth: Truth | None = None  # present only for simulated data
    label: str = ""
    sources: tuple[str, ...] = ()  # the files read
    history: tuple[str, ...] = field(default=())  # each conversion made, as a sentence

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                frozen = value.copy()
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)

    def __len__(self) -> int:
        return len(self.flux)

    @property
    def band_names(self) -> tuple[str, ...]:
        return tuple(band.name for band in self.bands)

    @property
    def is_simulated(self) -> bool:
        """True too for simulated maps that were written and loaded again without their truth."""
        return self.truth is not None or "simulated" in self.label.lower()

    @property
    def warnings(self) -> tuple[str, ...]:
        """The assumptions in `history` that could change the answer."""
        return tuple(n.removeprefix(WARNING) for n in self.history if n.startswith(WARNING))

    def select(self, rows: Any) -> Observations:
        """The same data, with `rows` (a boolean mask, indices or a slice) as the pixels to fit."""
        mask = np.zeros(len(self), bool)
        try:
            mask[rows] = True
        except IndexError as error:
            raise InputError(f"The selection does not suit {len(self)} rows: {error}") from None
        return replace(self, mask=mask)


def mean_snr(data: Observations) -> np.ndarray:
    """Over the bands that are fitted by default, as Kelly et al. define it; shape (row,)."""
    used = np.array([band.fitted_by_default for band in data.bands])
    ratio = np.ma.masked_invalid((data.flux / data.error)[:, used if used.any() else ~used])
    return ratio.mean(axis=1).filled(np.nan)


def check_loaded(names: Iterable[str], data: Observations) -> None:
    if unknown := [name for name in names if name not in data.band_names]:
        loaded = ", ".join(data.band_names)
        raise InputError(f"No band {unknown[0]!r} is loaded: there are {loaded}")
