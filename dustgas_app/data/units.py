"""Units as astronomers spell them, and their conversion to MJy/sr, Jy and K km/s."""

import re
import unicodedata
import warnings
from contextlib import suppress
from typing import NamedTuple

from astropy import units as u

from dustgas_app.errors import InputError

_KELVINS: dict[str, u.UnitBase] = {}  # with their prefixes, such as uK_CMB
K_CMB, K_RJ = (u.def_unit(name, prefixes=True, namespace=_KELVINS) for name in ("K_CMB", "K_RJ"))
CMB_TEMPERATURE = 2.7255 * u.K
BRIGHTNESS = u.MJy / u.sr
SPEED = u.km / u.s

ANTENNA_TEMPERATURE = re.compile(r"(?i)(?<![a-z])t_?a(?![a-z])|antenna")
_SCALE = re.compile(r"(?i)[(\[,_ ]*(?<![a-z])(t_?(mb|a|b|r)\*?|mb)(?![a-z])\s*[)\]]?")
_VELOCITY = re.compile(
    r"(?i)[-.*x· ]{0,3}(k?m)\s*(/\s*s(ec)?|[.* ]?s\s*(\^|\*\*)?\(?-1\)?)(?![a-z])"
)
_TYPESET = str.maketrans("−", "-", "{}$")
_SPELLINGS = {
    r"(?i)janskys?|jy": "Jy",
    r"(?i)[µμ]|micro|u(?=jy)": "u",
    r"(?i)milli": "m",
    r"(?i)\s+per\s+": "/",
    r"(?i)\b(beam|bm|b)(?![a-z\d])": "beam",
    r"(?i)\b(pixels?|pix|px)(?![a-z])": "pix",
    r"(?i)\b(steradian|sterad|ster|str|sr)(?![a-z])": "sr",
    r'(?i)arcsec(onds?)?|"': "arcsec",
    r"(?i)arcmin(utes?)?": "arcmin",
    r"(?i)sq(uare|\.)?[ _]?(arc[a-z]+)": r"\g<2>2",
    r"(?i)\b(k|kelvin)\b": "K",
    r"(?i)k[_ ]?cmb": "K_CMB",
    r"(?i)k[_ ]?rj": "K_RJ",
}


class Conversion(NamedTuple):
    factor: float
    per_pixel: bool = False  # the result is still to be divided by the pixel's area in arcsec²


def parse_unit(text: str) -> u.UnitBase:
    """Read a unit in any common spelling, without confusing mJy and MJy."""
    bare = re.sub(r"\s{2,}/\s.*|\s/\s*[A-Za-z]{3,} [A-Za-z]{2,}.*", "", text)  # a FITS comment
    bare = unicodedata.normalize("NFKC", bare).translate(_TYPESET)
    bare = _SCALE.sub(" ", re.sub(r"^\[(.*)\]$", r"\1", bare.strip(" '")))
    _check_prefix(bare)
    # Taken out first, because astropy reads Jy/beam.km/s as Jy/(beam km s).
    velocity = _VELOCITY.search(bare)
    bare = _VELOCITY.sub(" ", bare)
    for pattern, spelling in _SPELLINGS.items():
        bare = re.sub(pattern, spelling, bare)
    with (
        u.add_enabled_units(_KELVINS),
        warnings.catch_warnings(action="ignore", category=u.UnitsWarning),
        suppress(ValueError, u.UnitsError),
    ):
        unit = u.Unit(bare.strip(" .*"))
        if isinstance(unit, u.UnitBase) and unit.bases and unit.scale > 0:
            return unit * u.Unit(velocity[1].lower()) / u.s if velocity else unit
    raise InputError(f"The unit {text!r} is not understood")


def is_flux_density(unit: u.UnitBase) -> bool:
    return unit.is_equivalent(u.Jy)


def is_integrated(unit: u.UnitBase) -> bool:
    """Whether this is the unit of a line summed over velocity."""
    return (unit / SPEED).is_equivalent((u.K, u.Jy, BRIGHTNESS, u.Jy / u.beam, u.Jy / u.pix))


def to_brightness(unit: u.UnitBase, *, wavelength: float, beam_area: float | None) -> Conversion:
    """To MJy/sr, for a band at `wavelength` (µm) with a beam of `beam_area` (arcsec²)."""
    centre = wavelength * u.um
    if unit.is_equivalent(BRIGHTNESS):
        return Conversion(unit.to(BRIGHTNESS))
    if unit.is_equivalent(u.Jy / u.pix):
        return Conversion((unit * u.pix / u.arcsec**2).to(BRIGHTNESS), per_pixel=True)
    if unit.is_equivalent(u.Jy / u.beam) and beam_area:
        return Conversion((unit * u.beam / u.arcsec**2).to(BRIGHTNESS) / beam_area)
    if unit.is_equivalent(K_RJ):
        return Conversion(unit.to(K_RJ) * _brightness_per_kelvin(wavelength))
    if unit.is_equivalent(K_CMB):
        law = u.thermodynamic_temperature(centre.to(u.Hz, u.spectral()), CMB_TEMPERATURE)
        return Conversion(unit.to(K_CMB) * u.K.to(BRIGHTNESS, equivalencies=law))
    raise InputError(f"'{unit}' is not a surface brightness such as MJy/sr, Jy/beam or Jy/pixel")


def to_line_intensity(
    unit: u.UnitBase, *, wavelength: float | None, beam_area: float | None
) -> Conversion:
    """To K km/s, for a line with a rest `wavelength` in µm."""
    if not is_integrated(unit):
        raise InputError(f"'{unit}' is not a line intensity such as K km/s or Jy/beam km/s")
    if unit.is_equivalent(u.K * SPEED):
        return Conversion(unit.to(u.K * SPEED))
    if wavelength is None:
        raise InputError(f"'{unit}' needs a rest frequency, which --co-line supplies")
    factor, per_pixel = to_brightness(unit / SPEED, wavelength=wavelength, beam_area=beam_area)
    return Conversion(factor / _brightness_per_kelvin(wavelength), per_pixel)


def _brightness_per_kelvin(wavelength: float) -> float:
    frequency = (wavelength * u.um).to(u.Hz, u.spectral())
    return u.K.to(BRIGHTNESS, equivalencies=u.brightness_temperature(frequency))


def _check_prefix(text: str) -> None:
    """In all capitals or all small letters the M says nothing, unless it agrees with custom."""
    per_steradian = bool(re.search(r"(?i)\bs(te?)?r", text))
    if "mjy" in text if per_steradian else "MJY" in text:
        raise InputError(f"The unit {text.strip()!r} could mean mJy or MJy")
