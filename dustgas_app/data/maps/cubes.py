"""A CO cube becomes a moment map, with its noise from the line-free channels."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dustgas_app.data import band_names, limits
from dustgas_app.data.maps import headers
from dustgas_app.data.maps.coordinates import other_axis_values
from dustgas_app.data.maps.noise import robust_sd
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.sky import pixel_size
from dustgas_app.errors import InputError

LIGHT_SPEED = 299_792.458  # km/s
FEWEST_FREE_CHANNELS = 4
WHOLE = np.s_[:, :]


class Moment(NamedTuple):
    """Both maps are in the cube's unit × km/s."""

    values: np.ndarray
    error: np.ndarray | None  # None where the line-free channels are blanked
    correlation: float | None  # σ in pixels of the Gaussian that the noise is smoothed by
    note: str


def integrate(cube: SkyMap) -> Moment:
    """Reads one channel at a time."""
    area = math.prod(cube.image.shape)
    limits.check_limit(area, limits.MAX_CHANNEL_PIXELS, "pixels a channel", "use a moment map")
    velocity = _velocities(cube)
    width = np.abs(np.gradient(velocity))
    if chosen := cube.options.velocity_range:
        line = (chosen[0] <= velocity) & (velocity <= chosen[1])
        if not line.any():
            raise InputError(
                f"No channel is in --velocity-range {chosen[0]:g} {chosen[1]:g}: the cube spans "
                f"{velocity.min():g} to {velocity.max():g} km/s"
            )
        free = ~(line | _emitting_channels(cube, len(velocity)))
        free = free if free.sum() >= FEWEST_FREE_CHANNELS else ~line
    else:
        line = _emitting_channels(cube, len(velocity))
        free = ~line
        if not line.any():
            raise InputError("No line stands out: give its velocities with --velocity-range")
    if free.sum() < FEWEST_FREE_CHANNELS and not (cube.options.co_error or cube.own.error):
        raise InputError(
            f"Only {free.sum()} channels are free of the line, too few to measure the noise: "
            "narrow --velocity-range, or give --co-error"
        )
    total, seen = np.zeros(cube.image.shape), np.zeros(cube.image.shape, bool)
    for number, channel in _channels(cube, line):
        total += np.nan_to_num(channel) * width[number]
        seen |= np.isfinite(channel)
    error, correlation = _noise(cube, free, width[line])
    note = (
        f"{cube.path.name}: summed {line.sum()} channels from {velocity[line].min():.5g} to "
        f"{velocity[line].max():.5g} km/s ({'your range' if chosen else 'found automatically'})"
        + ("." if error is None else f", with noise from {free.sum()} line-free channels.")
    )
    return Moment(np.where(seen, total, np.nan), error, correlation, note)


def _channels(cube: SkyMap, wanted: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for number in np.flatnonzero(wanted).tolist():
        channel = cube.image.at_plane(number).blanked(WHOLE)
        yield number, np.where(np.isfinite(channel), channel, np.nan)


def _velocities(cube: SkyMap) -> np.ndarray:
    """Of each channel, in km/s."""
    axis, header = cube.image.stack_axis, cube.image.header
    assert axis is not None
    if not any(
        f"{key}{axis + 1}" in header for key in ("CDELT", f"CD{axis + 1}_", f"PC{axis + 1}_")
    ):
        raise InputError(f"CDELT{axis + 1}, the channel width, is missing. Correct the header")
    kind, values = other_axis_values(cube.image, axis)
    if kind in ("FREQ", "WAVE"):
        rest = headers.rest_frequency(header) or band_names.CO_LINES.get(cube.line or "", 0) * 1e9
        if not rest:
            raise InputError("It has no rest frequency (RESTFRQ): give --co-line")
        frequency = values if kind == "FREQ" else LIGHT_SPEED * 1e3 / values
        return LIGHT_SPEED * (1 - frequency / rest)
    if not header.get(f"CUNIT{axis + 1}") and np.ptp(values) < 50 * len(values):
        raise InputError(f"CUNIT{axis + 1} is missing, and m/s gives implausibly narrow channels")
    return values / 1e3


def _emitting_channels(cube: SkyMap, count: int) -> np.ndarray:
    """One padded run of channels, from the first to the last with an excess of positive peaks."""
    beam = cube.beam.major / pixel_size(cube.wcs)
    excess, mean = np.zeros(count), np.zeros(count)
    for number, channel in _channels(cube, np.ones(count, bool)):
        covered = np.isfinite(channel)
        if not covered.any():
            continue
        smooth = ndimage.uniform_filter(np.nan_to_num(channel), max(1, round(beam)))[covered]
        negative = smooth[smooth < 0]
        noise = robust_sd(np.concatenate([negative, -negative])) if negative.size > 10 else 0.0
        peaks = np.sum(smooth > 3 * noise) - np.sum(smooth < -3 * noise)
        beams = covered.sum() / max(beam, 1) ** 2
        excess[number] = peaks / max(beam, 1) ** 2 / np.sqrt(0.0027 * beams + 0.02)
        mean[number] = smooth.mean() / (noise or np.inf) * np.sqrt(beams)
    strength = np.maximum(excess, mean)
    line = ndimage.binary_propagation(strength > 6, mask=strength > 2)
    if line.any():
        first, last = np.flatnonzero(line)[[0, -1]]
        padding = 1 + (last - first) // 10
        line[max(first - padding, 0) : last + padding + 1] = True
    return line


def _noise(
    cube: SkyMap, free: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray | None, float | None]:
    """The 1σ map of a sum over channels of these widths, and the noise's correlation length."""
    power, count = np.zeros((2, *cube.image.shape))
    recent: dict[int, np.ndarray] = {}
    along_spectrum: dict[int, list[float]] = {1: [], 2: []}
    across_sky = []
    for number, channel in _channels(cube, free):
        power += np.nan_to_num(channel) ** 2
        count += np.isfinite(channel)
        across_sky += _correlation(channel[1:], channel[:-1])
        across_sky += _correlation(channel[:, 1:], channel[:, :-1])
        recent = {n: c for n, c in recent.items() if number - n <= 2}
        for earlier, other in recent.items():
            along_spectrum[number - earlier] += _correlation(channel, other)
        recent[number] = channel
    if count.max() < FEWEST_FREE_CHANNELS or not across_sky:
        return None, None
    # Hanning smoothing ties neighbouring channels together.
    weight = np.sum(widths**2)
    for lag, found in along_spectrum.items():
        weight += 2 * np.mean(found or [0.0]) * np.sum(widths[lag:] * widths[:-lag])
    error = np.sqrt(weight * power / np.where(count, count, np.nan))
    neighbours = float(np.mean(across_sky))  # exp(−1/4σ²)
    if neighbours <= 0.05:
        return error, 0.0
    return error, float(np.sqrt(-0.25 / np.log(min(neighbours, 0.9999))))


def _correlation(a: np.ndarray, b: np.ndarray) -> list[float]:
    """Of two images with zero mean: one number, or none if they share no pixel."""
    both = np.isfinite(a + b)
    a, b = a[both], b[both]
    return [float(a @ b / np.sqrt((a @ a) * (b @ b)))] if both.any() else []
