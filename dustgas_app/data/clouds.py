"""Cloud-like pictures on which simulated pixels are laid out."""

import numpy as np

from dustgas_app.data.observations import SkyGrid
from dustgas_app.data.sky import tangent_wcs


def turbulence(side: int, rng: np.random.Generator, *, index: float = 2.8) -> np.ndarray:
    """A (side, side) Gaussian field of unit variance whose power falls as k^−index."""
    k = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    amplitude = np.hypot(k, 3 / side) ** (-index / 2)
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) * amplitude, (side, side))
    return (field - field.mean()) / field.std()


def offsets(side: int) -> tuple[np.ndarray, np.ndarray]:
    """x and y of each pixel from the middle one, as fractions of half the side."""
    y, x = (np.indices((side, side)) - side // 2) / (side / 2)
    return x, y


def galaxy(side: int, rng: np.random.Generator, *, arms: float) -> np.ndarray:
    """The log brightness, on an arbitrary scale, of a tilted and clumpy disc with two arms."""
    x, y = offsets(side)
    along, across = 0.87 * x + 0.5 * y, (0.87 * y - 0.5 * x) / 0.8
    radius = np.hypot(along, across)
    winding = 2 * np.arctan2(across, along) - 5.5 * np.log(radius + 0.08)
    spiral = arms * np.cos(winding) * np.tanh(radius / 0.2)
    return -3.2 * radius - (radius / 0.8) ** 8 + spiral + 0.42 * turbulence(side, rng, index=2.6)


def arrange(
    brightness: np.ndarray, warmth: np.ndarray, log_s_ir: np.ndarray, T: np.ndarray
) -> np.ndarray:
    """A flat position in the pictures for each pixel, so that S_IR and T follow them.

    Only the order changes, so the pixels remain an exact sample of their population.
    """
    places = np.argsort(-brightness, axis=None)[: len(T)]
    pixels = np.argsort(-log_s_ir)
    position = np.empty(len(T), int)
    for tier in np.array_split(np.arange(len(T)), int(np.sqrt(len(T)))):
        alike, spots = pixels[tier], places[tier]
        position[alike[np.argsort(T[alike])]] = spots[np.argsort(warmth.flat[spots])]
    return position


def square_grid(side: int, centre: tuple[float, float], pixel_size: float) -> SkyGrid:
    """Every pixel of a square map round (RA, Dec) in degrees, at one pixel (arcsec) per beam."""
    y, x = np.indices((side, side)).reshape(2, -1)
    wcs = tangent_wcs(centre, pixel_size, reference_pixel=(side // 2, side // 2))
    return SkyGrid(wcs=wcs, shape=(side, side), y=y, x=x, beam=pixel_size, pixel_size=pixel_size)
