"""Measuring noise underneath emission, from the differences between nearby pixels."""

from math import comb
from typing import NamedTuple

import numpy as np

from dustgas_app.data.maps.headers import FWHM_PER_SIGMA
from dustgas_app.data.maps.matching import Layer, binned
from dustgas_app.data.sky import pixel_size

FEWEST_SAMPLES = 12
PATCH_SIDE = 384  # binned pixels


class Grain(NamedTuple):
    """The noise of a map's own pixels."""

    rms: float  # NaN if the map is too small to tell
    correlation: float  # σ in pixels of the Gaussian that it is smoothed by


def robust_sd(values: np.ndarray) -> float:
    """The standard deviation about zero, from the median absolute value."""
    return float(1.4826 * np.median(np.abs(values)))


def roughness(image: np.ndarray, *, order: int, lag: int = 1, correlation: float = 0.0) -> float:
    """The rms of the noise that would give the image's differences of this order on both axes.

    Smooth emission cancels in the differences, and the median ignores compact sources.
    """
    for _ in range(order):
        image = image[lag:] - image[:-lag]
        image = image[:, lag:] - image[:, :-lag]
    differences = image[np.isfinite(image)]
    if differences.size < FEWEST_SAMPLES:
        return np.nan
    weights = np.array([(-1) ** n * comb(order, n) for n in range(order + 1)])
    apart = lag * np.subtract.outer(np.arange(order + 1), np.arange(order + 1))
    alike = np.exp(-((apart / (2 * correlation)) ** 2)) if correlation else apart == 0
    return robust_sd(differences) / float(weights @ alike @ weights)


def measure_grain(layer: Layer, centre: tuple[float, float]) -> Grain:
    """Whether the noise is independent from pixel to pixel, as in a bolometer map, or smoothed
    by the beam, as in a radio map; and its size. Looks at a patch round the pixel (x, y).
    """
    beam = np.sqrt(layer.beam.major * layer.beam.minor) / pixel_size(layer.wcs)
    binning = max(1, int(beam / 3))
    corner = np.maximum(np.array(centre[::-1]) // binning - PATCH_SIDE // 2, 0).astype(int)
    box = np.array([corner, corner + PATCH_SIDE])
    values, coverage = binned(layer.values, layer.shape, box, binning)
    patch = np.where(coverage > 0.99, values, np.nan)
    if beam < 2:  # no finer scale is there to look at
        return Grain(roughness(patch, order=2), 0.0)
    # The beam passes little at the finest scale, so what is there can only be independent noise.
    finest, fine = roughness(patch, order=6) * binning, roughness(patch, order=2) * binning
    independent = finest > 0.75 * fine
    if layer.variance:
        variance, coverage = binned(layer.variance, layer.shape, box, binning)
        stated = np.sqrt(variance[(coverage > 0.99) & np.isfinite(patch)])
        independent = stated.size > 0 and 0.5 < finest / np.median(stated) < 2
    if independent:
        return Grain(finest, 0.0)
    correlation, lag = beam / FWHM_PER_SIGMA, round(beam / binning)
    return Grain(roughness(patch, order=2, lag=lag, correlation=correlation / binning), correlation)
