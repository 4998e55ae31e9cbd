"""A sky with one Gaussian source, drawn analytically on any grid and through any beam."""

import numpy as np
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS

SR = (np.pi / 180 / 3600) ** 2  # per arcsec²
SIGMA = 1 / np.sqrt(8 * np.log(2))  # per FWHM
CENTRE = SkyCoord(0.01, 41.0, unit="deg")  # so that every field lies across RA 0
SOURCE = CENTRE.spherical_offsets_by(50 * u.arcsec, -35 * u.arcsec)
FLUX = 40.0  # Jy
SIZE = 20.0  # the source's own σ, arcsec


def header(pixel=6.0, side=130, *, frame="icrs", projection="TAN", **cards):
    """Of a SPIRE 250 map in MJy/sr. A card given as None is left out."""
    names = {"galactic": ("GLON", "GLAT"), "barycentricmeanecliptic": ("ELON", "ELAT")}
    lon, lat = names.get(frame, ("RA--", "DEC-"))
    centre = CENTRE.transform_to(frame).spherical
    base = {
        "CTYPE1": f"{lon}-{projection}",
        "CTYPE2": f"{lat}-{projection}",
        "CRVAL1": centre.lon.deg,
        "CRVAL2": centre.lat.deg,
        "CRPIX1": (side + 1) / 2,
        "CRPIX2": (side + 1) / 2,
        "CDELT1": -pixel / 3600,
        "CDELT2": pixel / 3600,
        "BUNIT": "MJy/sr",
        "INSTRUME": "SPIRE",
        "WAVELNTH": 250.0,
    }
    result = fits.Header({"NAXIS": 2, "NAXIS1": side, "NAXIS2": side})
    result.update({key: value for key, value in (base | cards).items() if value is not None})
    return result


def brightness(positions, beam=(18.2, 18.2, 0.0), *, size=SIZE):
    """MJy/sr, through a beam of (major, minor, position angle)."""
    positions = positions.icrs
    away = SOURCE.separation(positions).arcsec
    turn = SOURCE.position_angle(positions).rad - np.radians(beam[2])
    major, minor = np.hypot(size, np.array(beam[:2]) * SIGMA)
    shape = np.exp(-0.5 * ((away * np.cos(turn) / major) ** 2 + (away * np.sin(turn) / minor) ** 2))
    return FLUX / 1e6 / (2 * np.pi * major * minor * SR) * shape


def image(cards, beam=(18.2, 18.2, 0.0), *, noise=0.01, size=SIZE, seed=0):
    y, x = np.indices((cards["NAXIS2"], cards["NAXIS1"]))
    wcs = WCS(cards, naxis=2)
    at = wcs.pixel_to_world(x, y)
    if wcs.wcs.lngtyp == "ELON":  # which astropy takes for right ascension
        at = SkyCoord(*wcs.pixel_to_world_values(x, y), unit="deg", frame="barycentricmeanecliptic")
    clean = brightness(at, beam, size=size)
    return clean + np.random.default_rng(seed).normal(0, noise, clean.shape)


def write(path, values, cards):
    fits.writeto(path, values, cards, overwrite=True)
    return path


def contents(folder):
    """Every file under a folder, by name."""
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def positions(data):
    return SkyCoord(data.ra, data.dec, unit="deg")


def assert_source_kept(data, values=None, *, size=SIZE):
    """Flux to 1%, position to a tenth of a pixel, and width to 2% on both axes."""
    values = data.flux[:, 0] if values is None else values
    east, north = (offset.arcsec for offset in SOURCE.spherical_offsets_to(positions(data)))
    pixel = data.grid.pixel_size
    width = np.sqrt(size**2 + (data.grid.beam * SIGMA) ** 2 + pixel**2 / 12)
    near = np.hypot(east, north) < 5 * width
    weights = values[near]
    np.testing.assert_allclose(weights.sum() * pixel**2 * SR * 1e6, FLUX, rtol=0.01)
    for offset in (east[near], north[near], (east + north)[near] / np.sqrt(2)):
        assert abs(np.average(offset, weights=weights)) < 0.1 * pixel
        np.testing.assert_allclose(np.average(offset**2, weights=weights) ** 0.5, width, rtol=0.02)
