"""Telling empty sky from emission. Images are on the common grid, NaN where missing."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from astropy.stats import sigma_clip
from scipy import ndimage

from dustgas_app.data.maps.noise import robust_sd, roughness

FEWEST_SKY_PIXELS = 20
LEAST_SKY_SHARE = 0.15
MOST_SKY_STRUCTURE = 3.0  # scatter of the sky ÷ its pixel-to-pixel noise
SAMPLE_SIZE = 200_000


class Sky(NamedTuple):
    level: float
    scatter: float
    pixels: int


def measure_sky(values: np.ndarray) -> Sky:
    """Of one band's empty pixels."""
    values = values[np.isfinite(values)]
    if values.size < 3:
        return Sky(np.nan, np.nan, values.size)
    kept = sigma_clip(_sample(values), sigma=4, stdfunc="mad_std", masked=False)
    return Sky(float(kept.mean()), float(kept.std(ddof=1)) if kept.size > 1 else 0.0, values.size)


def find_sky(images: Sequence[np.ndarray], usable: np.ndarray, beam: float) -> np.ndarray | None:
    """The pixels of empty sky, or None if emission fills the field. `beam` is in pixels.

    The faint part of a field counts as sky only if it reaches below zero, or is flat beside
    something brighter, or is the slight cirrus round a far brighter source.
    """
    if usable.sum() < FEWEST_SKY_PIXELS:
        return None
    floors = [1e-6 * np.nanmax(np.abs(image)) for image in images]  # for maps without noise
    sky = usable
    for attempt in range(12):
        found = [measure_sky(image[sky]) for image in images]
        levels = [s.level for s in found]
        noise = np.fmax([s.scatter for s in found], floors)
        smooth = _smoothed(combined_snr(images, levels, noise), usable, beam)
        if attempt == 0:  # start from the faintest part, and let it grow
            sky = usable & (smooth <= np.quantile(_sample(smooth[usable]), 0.3))
            continue
        faint = _sample(smooth[sky])
        middle = np.median(faint)
        spread = max(robust_sd(faint - middle), _smoothed_noise(beam))
        bright = ndimage.binary_propagation(
            smooth > middle + 4 * spread, mask=smooth > middle + 2 * spread
        )
        sky, before = usable & ~_grown(bright, beam), sky
        if sky.sum() < max(FEWEST_SKY_PIXELS, LEAST_SKY_SHARE * usable.sum()):
            return None
        if np.sum(sky != before) < 0.005 * sky.sum():
            break
    lag = max(1, round(beam))
    grain = [roughness(np.where(sky, image, np.nan), order=1, lag=lag) for image in images]
    structure = np.nanmedian(noise / np.fmax(grain, floors))
    at_zero = np.median([np.mean(image[sky] < 0) for image in images]) > 0.2  # so not emission
    flat = structure < MOST_SKY_STRUCTURE and bright.any()
    isolated = sky.sum() > 0.8 * usable.sum() and smooth.max() - middle > 200 * spread
    return sky if at_zero or flat or (isolated and structure < 2 * MOST_SKY_STRUCTURE) else None


def combined_snr(images: Sequence[np.ndarray], levels: Iterable, noises: Iterable) -> np.ndarray:
    """The bands' signal-to-noise ratios, summed so that independent noise keeps unit variance."""
    total, count = np.zeros((2, *images[0].shape), np.float32)
    for image, level, noise in zip(images, levels, noises, strict=True):
        ratio = (image - level) / noise
        present = np.isfinite(ratio)
        total += np.where(present, ratio, 0)
        count += present
    return total / np.sqrt(np.maximum(count, 1))


def emitting_region(
    snr: np.ndarray, usable: np.ndarray, sky: np.ndarray | None, beam: float
) -> np.ndarray:
    """Where a smoothed map shows emission, grown by a beam.

    A cut on each pixel's own flux would select on S_IR and flatten the slope against CO.
    """
    spread = _smoothed_noise(beam)
    if sky is not None and (sky & usable).sum() >= FEWEST_SKY_PIXELS:
        # Background galaxies and cirrus are shared by the bands, and do not average away.
        snr = snr / max(robust_sd(snr[sky & usable]), 1)
        spread = max(robust_sd(_smoothed(snr, usable, beam)[sky & usable]), spread)
    # A map's edges are noisier than its middle, and their negative pixels give that away.
    local = 2 * ndimage.uniform_filter(np.minimum(snr, 0) ** 2, round(9 * beam))
    snr = snr / np.sqrt(np.maximum(local / 1.5, 1))
    smooth = _smoothed(np.minimum(snr, 6), usable, beam)  # capped, so bright peaks do not spread
    peaks = smooth > 6 * spread
    inner = peaks & ndimage.binary_erosion(usable, iterations=round(3 * beam))
    found = ndimage.binary_propagation(inner if inner.any() else peaks, mask=smooth > 4 * spread)
    region = usable & _grown(found & usable, beam)
    faint = region & (snr < 4)
    # If the faint pixels hold nothing even together, the source has a sharp edge and they are sky.
    if faint.sum() >= FEWEST_SKY_PIXELS and snr[faint].mean() < 0.3 and np.median(snr[found]) > 10:
        region &= ~faint
    return region


def _smoothed(image: np.ndarray, usable: np.ndarray, beam: float) -> np.ndarray:
    """By a Gaussian whose σ is one beam. Missing pixels count as zero, which tames noisy edges."""
    return ndimage.gaussian_filter(np.where(usable, image, 0), beam, mode="constant")


def _smoothed_noise(beam: float) -> float:
    return 1 / (2 * np.sqrt(np.pi) * beam)


def _grown(region: np.ndarray, beam: float) -> np.ndarray:
    return ndimage.binary_dilation(region, iterations=round(beam))


def _sample(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + values.size // SAMPLE_SIZE]
