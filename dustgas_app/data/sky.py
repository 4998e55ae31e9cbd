"""Positions and sizes on the sky."""

import numpy as np
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_area

ARCSEC_PER_RADIAN = 180 * 3600 / np.pi
CHUNK = 2**19  # positions at once; astropy makes many copies of them


def tangent_wcs(
    centre: tuple[float, float], pixel_size: float, *, reference_pixel: tuple[float, float] = (0, 0)
) -> WCS:
    """A north-up ICRS grid with (RA, Dec) in degrees at the zero-based pixel (x, y)."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype = ["RA---TAN", "DEC--TAN"]
    wcs.wcs.radesys = "ICRS"
    wcs.wcs.crval = centre
    wcs.wcs.crpix = np.add(reference_pixel, 1)
    wcs.wcs.cdelt = [-pixel_size / 3600, pixel_size / 3600]
    wcs.wcs.set()
    return wcs


def pixel_size(wcs: WCS) -> float:
    """The side in arcsec of a square with a pixel's area."""
    return float(np.sqrt(proj_plane_pixel_area(wcs)) * 3600)


def ra_dec(wcs: WCS, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ICRS degrees of zero-based pixel positions."""
    ra, dec = np.empty(len(x)), np.empty(len(x))
    for start in range(0, len(x), CHUNK):
        part = slice(start, start + CHUNK)
        position = wcs.pixel_to_world(x[part], y[part]).icrs
        ra[part], dec[part] = position.ra.deg, position.dec.deg
    return ra, dec


def angular_size(parsecs: float, distance: float) -> float:
    """Arcsec subtended at a distance in Mpc."""
    return parsecs / (distance * 1e6) * ARCSEC_PER_RADIAN


def arcsec_per_pixel(wcs: WCS, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The local Jacobian, shape (..., 2, 2): (east, north) in arcsec per step in (x, y)."""

    def position(dx: float, dy: float) -> np.ndarray:
        return np.array(wcs.pixel_to_world_values(x + dx, y + dy))[[wcs.wcs.lng, wcs.wcs.lat]]

    columns = []
    for dx, dy in ((0.5, 0.0), (0.0, 0.5)):
        before, after = position(-dx, -dy), position(dx, dy)
        east = ((after[0] - before[0] + 180) % 360 - 180) * np.cos(
            np.radians((before + after)[1] / 2)
        )
        columns.append(np.stack([east, after[1] - before[1]], axis=-1))
    return 3600 * np.stack(columns, axis=-1)
