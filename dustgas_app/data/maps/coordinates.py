"""A map's world coordinates, or the card that makes them unusable."""

import re

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_scales

from dustgas_app.data.maps.images import Image
from dustgas_app.errors import InputError

SKY_AXIS = re.compile(r"RA(-|$)|DEC(-|$)|.LON|.LAT|..LN|..LT")
WCS_CARD = re.compile(r"(CRVAL|CRPIX|CDELT|CROTA)\d|(CD|PC)\d_\d")
AXIS_UNITS = {
    r"deg(rees?)?": "deg",
    r"arcsec(onds?|s)?": "arcsec",
    r"m(/s(ec)?|[ .]?s-1)": "m/s",
    r"km(/s(ec)?|[ .]?s-1)": "km/s",
    r"microns?|um": "um",
    **{unit.lower(): unit for unit in ("Hz", "kHz", "MHz", "GHz")},
}
LARGEST_PIXEL = 10.0  # degrees


def sky_axes(header: fits.Header) -> tuple[int, int]:
    """Which two axes, counted from 0 in FITS order, lie on the sky."""
    types = [str(header.get(f"CTYPE{n + 1}", "")).strip() for n in range(header["NAXIS"])]
    axes = [axis for axis, name in enumerate(types) if SKY_AXIS.match(name.upper())]
    if len(axes) != 2:
        raise _unusable(f"CTYPE1 = {types[0]!r} and CTYPE2 = {types[1]!r} are not sky axes")
    return axes[0], axes[1]


def celestial_wcs(image: Image) -> WCS:
    # Cards of two headers must not be mixed: a CD matrix in one would override the other's CDELT.
    header = _respelt(image.hdu.header if "CTYPE1" in image.hdu.header else image.header)
    numbers = [axis + 1 for axis in image.sky_axes]
    _check_cards(header, numbers)
    try:
        wcs = WCS(header, image.hdus, naxis=numbers)
        wcs.wcs.set()
    except (ValueError, MemoryError, KeyError) as error:  # wcslib reports some as MemoryError
        cause = str(error).strip().splitlines()[-1].rstrip(".")
        cards = "CDELT or CD" if "singular" in str(error) else "CTYPE, CUNIT and CRVAL"
        raise _unusable(f"see {cards} ({cause})") from None
    if wcs.wcs.lngtyp == "ELON" and wcs.wcs.cel.theta0 == 90:
        _ecliptic_to_equatorial(wcs)
    if wcs.wcs.lngtyp not in ("RA", "GLON"):
        raise _unusable(f"CTYPE{numbers[0]} = {wcs.wcs.ctype[0]!r} is not a supported frame")
    if wcs.wcs.radesys not in ("", "ICRS", "FK5", "FK4", "FK4-NO-E"):
        if wcs.wcs.equinox != 2000:
            raise _unusable(f"RADESYS = {wcs.wcs.radesys!r} is not a known frame")
        wcs.wcs.radesys = "FK5"  # a misspelling, or "J2000"
    if wcs.wcs.lngtyp == "RA" and wcs.wcs.radesys != "ICRS" and not 1800 < wcs.wcs.equinox < 2200:
        raise _unusable(f"EQUINOX = {wcs.wcs.equinox:g} is not a plausible year")
    for number, scale in zip(numbers, proj_plane_pixel_scales(wcs), strict=True):
        if not 0 < scale < LARGEST_PIXEL:
            raise _unusable(f"CDELT{number} or CD{number}_{number} gives pixels of {scale:g}°")
    middle = (np.array(image.shape[::-1]) - 1) / 2
    if not np.isfinite(position := wcs.wcs_pix2world(*middle, 0)).all():
        raise _unusable("CRPIX and CDELT put the middle of the map off the sky")
    if not np.isfinite(wcs.wcs_world2pix(*position, 0)).all():
        raise _unusable("CTYPE and the PV cards give a projection that cannot be inverted")
    return wcs


def other_axis_values(image: Image, axis: int) -> tuple[str, np.ndarray]:
    """The four-letter type of an axis that is not on the sky, and its values in SI units."""
    try:
        wcs = WCS(_respelt(image.header), image.hdus, naxis=[axis + 1])
        length = image.lengths[axis] if axis < len(image.lengths) else 1
        values = wcs.pixel_to_world_values(np.arange(length))
        return wcs.wcs.ctype[0][:4], wcs.wcs.cunit[0].si.scale * values
    except ValueError, MemoryError, KeyError:
        raise _unusable(f"see CTYPE{axis + 1} and CUNIT{axis + 1}") from None


def _ecliptic_to_equatorial(wcs: WCS) -> None:
    """Turn a zenithal projection about its centre. astropy would read ELON as right ascension."""
    axes, equinox = [wcs.wcs.lng, wcs.wcs.lat], np.nan_to_num(wcs.wcs.equinox, nan=2000)
    frame = {"frame": "barycentricmeanecliptic", "equinox": f"J{equinox}"}
    centre = SkyCoord(*wcs.wcs.crval[axes], unit="deg", **frame)
    pole = SkyCoord(0, 90, unit="deg").transform_to(centre.frame)
    wcs.wcs.lonpole -= centre.position_angle(pole).deg
    wcs.wcs.crval[axes] = centre.icrs.ra.deg, centre.icrs.dec.deg
    wcs.wcs.ctype = [t.replace("ELON", "RA--").replace("ELAT", "DEC-") for t in wcs.wcs.ctype]
    wcs.wcs.radesys = "ICRS"
    wcs.wcs.set()


def _respelt(header: fits.Header) -> fits.Header:
    """With the types and units of its axes, such as DEGREES and KM/S, as wcslib needs them."""
    header = header.copy()
    for key in {key for key in header if re.fullmatch(r"(CTYPE|CUNIT)\d", key)}:
        text = str(header[key] or "").strip()
        units = (
            unit for pattern, unit in AXIS_UNITS.items() if re.fullmatch(pattern, text.lower())
        )
        header[key] = text.upper() if key.startswith("CTYPE") else next(units, text)
    return header


def _check_cards(header: fits.Header, numbers: list[int]) -> None:
    """wcslib fills in a missing or mistyped card silently, and the map would land elsewhere."""
    for key, value in header.items():
        if WCS_CARD.fullmatch(key) and not isinstance(value, int | float):
            raise _unusable(f"{key} = {value!r} is not a number")
    for n in numbers:
        name = str(header[f"CTYPE{n}"]).strip()
        if len(name) < 8:
            raise _unusable(f"CTYPE{n} = {name!r} names no projection")
        for key in (f"CRVAL{n}", f"CRPIX{n}"):
            if key not in header:
                raise _unusable(f"{key} is missing")
        scales = [header.get(f"{kind}{n}_{m}") for kind in ("CD", "PC") for m in numbers]
        if not (any(scales[:2]) or header.get(f"CDELT{n}", any(scales[2:]))):
            raise _unusable(f"CDELT{n} is missing or zero, and there is no CD{n}_{n}")


def _unusable(cause: str) -> InputError:
    return InputError(f"Its WCS is unusable: {cause}. Correct the header")
