"""Positions and sizes on the sky."""

import numpy as np
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_area

ARCSEC_PER_RADIAN = 180 * 3600 / np.pi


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
    position = wcs.pixel_to_world(x, y).icrs
    return position.ra.deg, position.dec.deg


def angular_size(parsecs: float, distance: float) -> float:
    """Arcsec subtended at a distance in Mpc."""
    return parsecs / (distance * 1e6) * ARCSEC_PER_RADIAN
