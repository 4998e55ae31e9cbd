"""Which of the observations a fit uses. The HB and χ² fits share this choice."""

import math
from dataclasses import dataclass

import numpy as np

from dustgas_app.data.limits import MAX_FITTED_PIXELS, check_limit
from dustgas_app.data.observations import Observations, check_loaded
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.bands import Band
from dustgas_app.physics.colour import Photometer


@dataclass(frozen=True, kw_only=True, eq=False)
class Photometry:
    """Usable measurements, with NaN in place of the rest."""

    rows: np.ndarray  # (pixel,) indices into the observations
    independent: np.ndarray  # (pixel,) bool: those that inform the shared parameters
    bands: tuple[Band, ...]
    flux: np.ndarray  # (band, pixel)
    error: np.ndarray
    co: np.ndarray | None  # (pixel,)
    co_error: np.ndarray | None
    photometer: Photometer
    logarithmic: bool
    notes: tuple[str, ...]


def _chosen_bands(data: Observations, settings: FitSettings) -> list[int]:
    if settings.bands is None:
        return [index for index, band in enumerate(data.bands) if band.fitted_by_default]
    check_loaded(settings.bands, data)
    return [index for index, name in enumerate(data.band_names) if name in settings.bands]


def _selected_rows(data: Observations, every: int) -> np.ndarray:
    rows = np.flatnonzero(data.mask)
    if data.grid is None:
        return rows[::every]
    return rows[(data.grid.x[rows] + data.grid.y[rows]) % every == 0]  # a chequerboard


def _one_per_beam(data: Observations, rows: np.ndarray) -> np.ndarray:
    """The fullest lattice of beam-spaced pixels. Neighbours within a beam share their noise."""
    grid = data.grid
    if grid is None or (step := math.ceil(grid.beam / grid.pixel_size - 0.2)) <= 1:
        return np.ones(len(rows), bool)
    lattice = grid.y[rows] % step * step + grid.x[rows] % step
    return lattice == np.bincount(lattice).argmax()


def choose_photometry(data: Observations, settings: FitSettings) -> Photometry:
    """Raises InputError where too little is left to fit."""
    logarithmic = settings.model == "shetty2016"
    rows, columns = _selected_rows(data, settings.every), _chosen_bands(data, settings)
    if not len(rows):
        raise InputError("No pixels are selected")
    check_limit(len(rows), MAX_FITTED_PIXELS, "pixels to fit", "select fewer, or use --every")
    value, error = data.flux[rows][:, columns].T, data.error[rows][:, columns].T
    if data.co is not None and data.co_error is not None:
        value, error = np.vstack([value, data.co[rows]]), np.vstack([error, data.co_error[rows]])
    notes = []
    usable = np.isfinite(value) & np.isfinite(error) & (error > 0)
    if unweighted := np.sum(np.isfinite(value) & ~usable):
        notes.append(f"Values left out for want of a positive error: {unweighted:,}.")
    if logarithmic and (negative := np.sum(usable & (value <= 0))):
        usable &= value > 0
        notes.append(f"Values ≤ 0 left out, as shetty2016 works in logarithms: {negative:,}.")
    value, error = np.where(usable, value, np.nan), np.where(usable, error, np.nan)

    filled = np.flatnonzero(usable[: len(columns)].any(axis=1))
    bands = tuple(data.bands[columns[index]] for index in filled)
    needed = 3 if settings.fixed_beta is None else 2
    if len(bands) < needed:
        found = ", ".join(band.name for band in bands) or "none"
        remedy = "add a band, or fix β" if len(bands) == 2 else "add bands"
        raise InputError(
            f"Too few bands: a fit needs {needed} with data, and has {found}; {remedy}"
        )
    keep = usable[filled].any(axis=0)
    if not keep.all():
        notes.append(f"Pixels left out for having no dust measurement: {np.sum(~keep):,}.")
    plain = [band.name for band in bands if not band.has_colour_correction]
    if settings.colour_correction and plain:
        notes.append(f"No colour correction is known for {', '.join(plain)}.")
    independent = _one_per_beam(data, rows[keep])
    if not independent.all():
        notes.append(
            f"The grid is finer than the beam, so {independent.sum():,} beam-spaced pixels set "
            "the shared parameters, and the rest are fitted given those."
        )
    if data.unit == "Jy" and settings.sed == "opaque":
        raise InputError("The opaque SED needs surface brightness, and these are flux densities")
    has_co = usable[len(columns) :, keep].any()
    return Photometry(
        rows=rows[keep],
        independent=independent,
        bands=bands,
        flux=value[filled][:, keep],
        error=error[filled][:, keep],
        co=value[-1, keep] if has_co else None,
        co_error=error[-1, keep] if has_co else None,
        photometer=Photometer.of(
            bands, extended=data.extended, colour_correction=settings.colour_correction
        ),
        logarithmic=logarithmic,
        notes=tuple(notes),
    )
