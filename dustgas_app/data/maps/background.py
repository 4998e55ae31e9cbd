"""Telling empty sky from emission. Images are on the common grid, NaN where missing."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from astropy.stats import sigma_clip
from scipy import ndimage

from dustgas_app.data.maps.noise import robust_sd, roughness

FEWEST_SKY_PIXELS = 20
LEAST_SKY_SHARE = 0.15
SOURCE_SIGMAS = 4.5
# The most that a flat sky's scatter exceeds its pixel-to-pixel roughness, and its expected noise.
# Herschel's confusion-limited sky gives about 1.8 and 3; turbulent clouds exceed one or the other.
FLAT_STRUCTURE, FLAT_EXCESS = 2.5, 4.0
ISOLATED_CONTRAST = 200
LONE_BAND_LEAD = 2.0  # σ; what one band alone shows is a glitch or a ragged edge, and not dust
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


def find_sky(
    images: Sequence[np.ndarray], expected: Sequence[float], usable: np.ndarray, beam: float
) -> np.ndarray | None:
    """The pixels of empty sky, or None if emission fills the field.

    `expected` is each band's noise as its own fine detail or error map predicts it, and `beam` is
    in pixels. The faint part of a field counts as sky only if it reaches below zero, or is flat
    beside something brighter, or is the slight cirrus round a far brighter source.
    """
    floors = [1e-6 * np.nanmax(np.abs(image)) for image in images]  # for maps without noise
    for share in (0.8, 0.3):  # the second start suits a source that covers most of the field
        if not (faint := _faint_part(images, floors, usable, beam, share)):
            continue
        sky, scatter, contrast = faint
        lag = max(1, round(beam))
        grain = [roughness(np.where(sky, image, np.nan), order=1, lag=lag) for image in images]
        structure = np.median(scatter / np.fmax(grain, floors))
        excess = np.median(scatter / np.fmax(expected, floors))
        at_zero = np.median([np.mean(image[sky] < 0) for image in images]) > 0.3
        flat = structure < FLAT_STRUCTURE and excess < FLAT_EXCESS and contrast > SOURCE_SIGMAS
        mostly_sky = sky.sum() > 0.6 * usable.sum()
        isolated = mostly_sky and contrast > ISOLATED_CONTRAST and structure < 2 * FLAT_STRUCTURE
        if at_zero or flat or isolated:
            return sky
    return None


def _faint_part(
    images: Sequence[np.ndarray], floors: list[float], usable: np.ndarray, beam: float, share: float
) -> tuple[np.ndarray, np.ndarray, float] | None:
    """Starting from the faintest `share` of the field, cut out sources until the rest is steady.

    Gives the rest, its scatter in each band, and how many σ the brightest source stands above it.
    """
    sky = usable
    for attempt in range(12):
        if sky.sum() < max(FEWEST_SKY_PIXELS, LEAST_SKY_SHARE * usable.sum()):
            return None
        found = [measure_sky(image[sky]) for image in images]
        scatter = np.fmax([s.scatter for s in found], floors)
        smooth = _smoothed(combined_snr(images, [s.level for s in found], scatter), usable, beam)
        if attempt == 0:
            sky = usable & (smooth <= np.quantile(_sample(smooth[usable]), share))
            continue
        smooth -= np.median(_sample(smooth[sky]))
        smooth /= max(robust_sd(_sample(smooth[sky])), _smoothed_noise(beam))
        bright = ndimage.binary_propagation(smooth > SOURCE_SIGMAS, mask=smooth > 2)
        sky, before = usable & ~_grown(bright, beam), sky
        if np.sum(sky != before) < 0.005 * sky.sum():
            break
    return sky, scatter, float(smooth.max())


def combined_snr(
    images: Sequence[np.ndarray], levels: Iterable, noises: Iterable, *, lead: float = np.inf
) -> np.ndarray:
    """The bands' signal-to-noise ratios, summed so that independent noise keeps unit variance.

    The best band counts for no more than `lead` above the second best.
    """
    total, count, best, second = np.zeros((4, *images[0].shape), np.float32)
    for image, level, noise in zip(images, levels, noises, strict=True):
        ratio = (image - level) / noise
        present = np.isfinite(ratio)
        ratio[~present] = 0
        total += ratio
        count += present
        np.maximum(second, np.minimum(best, ratio), out=second)
        np.maximum(best, ratio, out=best)
    total -= np.where(count > 2, np.maximum(best - second - lead, 0), 0)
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
        return region & ~faint
    return _without_sky(region, snr, smooth - np.minimum(snr, 6) / (2 * np.pi))


def _without_sky(region: np.ndarray, snr: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Sky left in the region would steepen the slope against CO, as a cut would flatten it.

    Half of it is negative, which gives its number. That many faint pixels go: those with the
    least emission `around` them, whatever their own noise.
    """
    doubtful = np.flatnonzero(region & (snr < 4))
    likeliest = doubtful[around.flat[doubtful].argsort()]
    region.flat[likeliest[: 2 * np.sum(region & (snr < 0))]] = False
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
