"""Smoothing a map to the common beam and averaging it over the common pixels.

Both are one filter in Fourier space, which is then read off at the new pixels' centres. That keeps
flux, gives every band the same response, and tells exactly how much the noise falls. The work goes
tile by tile, so memory does not grow with the map.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from astropy.wcs import WCS
from astropy.wcs.utils import pixel_to_pixel
from scipy import fft, ndimage

from dustgas_app.data.maps.grid import Target
from dustgas_app.data.maps.headers import Beam
from dustgas_app.data.maps.kernels import Kernel
from dustgas_app.data.sky import arcsec_per_pixel, pixel_size

Reader = Callable[[tuple[slice, slice]], np.ndarray]

LEAST_COVERAGE = 0.5  # of a new pixel, below which it is missing
TILE_SIDE = 1800  # binned pixels
TILE_DEGREES = 3.0  # the projection is taken as linear over a tile
STRIP_PIXELS = 2**22  # read at once


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A map ready to be matched. Readers take (rows, columns), and give NaN for no data."""

    values: Reader
    variance: Reader | None
    shape: tuple[int, int]
    wcs: WCS
    beam: Beam
    kernel: Kernel | None = None
    per_pixel: bool = False  # values are to be divided by the pixel's area in arcsec²
    correlation: float = 0.0  # σ in pixels of the Gaussian that the noise is smoothed by


class Matched(NamedTuple):
    """Images on the target grid."""

    values: np.ndarray
    coverage: np.ndarray
    # The new pixels' variance: from the layer's variance map, or else for a variance of 1.
    variance: np.ndarray
    white_share: float  # of that variance, the part left if the noise were uncorrelated


def match(layer: Layer, target: Target) -> Matched:
    native = pixel_size(layer.wcs)
    # Binning first saves time, but must leave the beam sampled, or sources would shift.
    finest = min(target.pixel_size, target.beam)
    binning = max(1, int(min(finest / 6, max(layer.beam.minor / 2.5, finest / 16)) / native))
    side = min(TILE_SIDE * binning * native, TILE_DEGREES * 3600) / target.pixel_size
    side = int(np.clip(side, 4, 512))
    result = np.full((3, *target.shape), np.nan)
    white_share = 1.0
    for top, left in product(*(range(0, length, side) for length in target.shape)):
        window = result[:, top : top + side, left : left + side]
        y, x = np.indices(window.shape[1:], float)
        if tile := _match_tile(layer, target, x + left, y + top, binning):
            window[:], white_share = tile
    return Matched(result[0], result[1], result[2], white_share)


def binned(read: Reader, shape: tuple[int, int], box: np.ndarray, binning: int) -> np.ndarray:
    """Block means of the values (0 where missing) and of the coverage, shape (2, y, x).

    `box` is [[bottom, left], [top, right]] in blocks, and may reach beyond the map.
    """
    result = np.zeros((2, *(box[1] - box[0])))
    bottom, left = np.maximum(box[0], 0)
    top, right = np.minimum(box[1], -(-np.array(shape) // binning))
    if right <= left:
        return result
    step = max(1, STRIP_PIXELS // ((right - left) * binning**2))
    columns = slice(int(left * binning), int(min(right * binning, shape[1])))
    for row in range(bottom, top, step):
        end = min(row + step, top)
        strip = read((slice(int(row * binning), int(min(end * binning, shape[0]))), columns))
        present = np.isfinite(strip)
        into = result[:, row - box[0, 0] : end - box[0, 0], left - box[0, 1] : right - box[0, 1]]
        for out, part in zip(into, (np.where(present, strip, 0), present), strict=True):
            for dy, dx in product(range(binning), repeat=2):
                cells = part[dy::binning, dx::binning]
                out[: cells.shape[0], : cells.shape[1]] += cells
    return result / binning**2


def _match_tile(
    layer: Layer, target: Target, x: np.ndarray, y: np.ndarray, binning: int
) -> tuple[np.ndarray, float] | None:
    """Vectors and matrices here are over (x, y), in the layer's binned pixels."""
    centres = np.array(pixel_to_pixel(target.wcs, layer.wcs, x, y))
    slack = target.pixel_size / pixel_size(layer.wcs) / 2 + 0.5
    limit = np.array(layer.shape[::-1])[:, None, None] - 1
    near = ((centres > -slack) & (centres < limit + slack)).all(axis=0)
    if not near.any():
        return None
    centres = centres[:, near]
    middle = np.argmin(np.hypot(*(centres - centres.mean(axis=1, keepdims=True))))
    steps = pixel_to_pixel(
        target.wcs, layer.wcs, x[near][middle] + [0.1, 0], y[near][middle] + [0, 0.1]
    )
    edges = (np.array(steps) - centres[:, [middle]]) / 0.1  # columns: a new pixel's sides
    same_pixels = np.allclose(edges, np.eye(2), atol=1e-3) and np.allclose(
        centres, np.round(centres), rtol=0, atol=1e-3
    )
    edges = np.zeros((2, 2)) if same_pixels else edges / binning
    smoothing = _smoothing(layer, target, centres[:, middle], binning)
    scale = pixel_size(layer.wcs) * binning
    reach = layer.kernel.radius / scale if layer.kernel else 4 * math.sqrt(np.trace(smoothing))
    margin = math.ceil(reach + np.abs(edges).sum(axis=1).max() / 2) + 8
    at = ((np.round(centres) if same_pixels else centres)[::-1] + 0.5) / binning - 0.5
    corner = np.floor(at.min(axis=1)).astype(int) - margin
    shape = [fft.next_fast_len(int(n) + margin, real=True) for n in at.max(axis=1) - corner]
    box, at = np.array([corner, corner + shape]), at - corner[:, None]

    ky, kx = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
    transfer = np.sinc(kx * edges[0, 0] + ky * edges[1, 0])
    transfer *= np.sinc(kx * edges[0, 1] + ky * edges[1, 1])
    if layer.kernel:
        transfer = transfer * layer.kernel.transfer(ky[:, 0] / scale, kx / scale)
    else:
        (xx, xy), (_, yy) = -2 * np.pi**2 * smoothing
        transfer *= np.exp(xx * kx**2 + 2 * xy * kx * ky + yy * ky**2)
    order = 5 if target.beam < 5 * scale else 3  # a barely sampled beam needs the better spline
    total, coverage = (
        ndimage.map_coordinates(fft.irfft2(fft.rfft2(plane) * transfer, shape), at, order=order)
        for plane in binned(layer.values, layer.shape, box, binning)
    )
    coverage = np.where(coverage < LEAST_COVERAGE, np.nan, coverage)
    values = total / coverage
    coverage = np.minimum(coverage, 1)

    power = np.abs(transfer) ** 2
    white, share = (_noise_share(power, ky, kx, c, binning) for c in (0.0, layer.correlation))
    variance = share / coverage
    if layer.variance:
        # A real-space Gaussian, because a ringing filter would spread an edge's huge errors.
        width = 0.0 if white > 0.99 else (8 * np.pi * white * binning**2) ** -0.5
        summed, present = (
            ndimage.map_coordinates(ndimage.gaussian_filter(plane, width), at, order=1)
            for plane in binned(layer.variance, layer.shape, box, binning)
        )
        variance *= summed / np.where(present > 1e-3, present, np.nan)
    if layer.per_pixel:
        area = np.abs(np.linalg.det(arcsec_per_pixel(layer.wcs, *centres)))
        values, variance = values / area, variance / area**2
    tile = np.full((3, *x.shape), np.nan)
    tile[:, near] = values, coverage, variance
    return tile, white / share


def _smoothing(layer: Layer, target: Target, position: np.ndarray, binning: int) -> np.ndarray:
    """The covariance that the map still lacks. None is added along an axis that has enough."""
    to_pixels = np.linalg.inv(arcsec_per_pixel(layer.wcs, *position) * binning)
    lacking = to_pixels @ (Beam.of(target.beam).covariance - layer.beam.covariance) @ to_pixels.T
    variances, axes = np.linalg.eigh(lacking - np.eye(2) * (1 - binning**-2) / 12)
    return (axes * np.maximum(variances, 0)) @ axes.T


def _noise_share(
    power: np.ndarray, ky: np.ndarray, kx: np.ndarray, correlation: float, binning: int
) -> float:
    """The variance that passes a filter, for unit variance in each of the map's own pixels."""

    def spectrum(k: np.ndarray) -> np.ndarray:
        return np.exp(-((2 * np.pi * correlation * k) ** 2))

    mirrored = np.where((kx == 0) | (kx == 0.5), 1, 2)  # half of the spectrum is not stored
    passed = spectrum(ky[:, 0] / binning) @ power @ (spectrum(kx / binning) * mirrored)
    whole = spectrum(fft.fftfreq(4096)).mean() ** 2
    return float(passed / (len(ky) * mirrored.sum()) / whole / binning**2)
