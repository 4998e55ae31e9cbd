"""What a header and a file name say about band, unit and beam. Each answer names its source."""

import math
import re
from typing import NamedTuple

import numpy as np
from astropy.io import fits

from dustgas_app.data import band_names
from dustgas_app.data.band_names import CO_LINES, LENGTH_UNIT, NUMBER, nearest_band, to_microns
from dustgas_app.data.maps.coordinates import other_axis_values
from dustgas_app.data.maps.images import Image
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import BANDS, Band
from dustgas_app.physics.sed import LIGHT_SPEED

UNIT_CARDS = ("BUNIT", "SIGUNIT", "ZUNITS", "QTTY____", "BUNITS", "UNITS")
INSTRUMENT_CARDS = ("INSTRUME", "INSTRMNT", "FEBE", "CAMERA", "DETECTOR", "FILTER", "TELESCOP")
WAVELENGTH_CARDS = ("WAVELNTH", "WAVELEN", "WAVELENG", "WVLNGTH", "WAVE", "LAMBDA")
NAME_CARDS = ("FILTER", "BAND", "DETECTOR", "EXTNAME")
CATALOGUES = r"(?:ngc|ugc|ic|m|pgc|eso|hrs|vcc|cb|l|b|field|tile)"
FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
FILE_NAME = "the file name"


class Beam(NamedTuple):
    """A Gaussian: FWHMs in arcsec, and the major axis in degrees east of north."""

    major: float
    minor: float
    angle: float = 0.0

    @classmethod
    def of(cls, sizes: float | tuple[float, ...]) -> Beam:
        first, *rest = np.atleast_1d(sizes).tolist()
        beam = cls(first, *(rest or [first]))
        return beam if beam.major >= beam.minor else cls(beam.minor, beam.major, beam.angle + 90)

    @property
    def area(self) -> float:
        return 2 * math.pi * self.major * self.minor / FWHM_PER_SIGMA**2

    @property
    def covariance(self) -> np.ndarray:
        """Over (east, north), in arcsec²."""
        sin, cos = math.sin(math.radians(self.angle)), math.cos(math.radians(self.angle))
        axes = np.array([[sin, cos], [cos, -sin]]) * [self.major, self.minor] / FWHM_PER_SIGMA
        return axes @ axes.T

    def __str__(self) -> str:
        if math.isclose(self.major, self.minor, rel_tol=1e-3):
            return f"{self.major:.4g}″"
        return f"{self.major:.4g}″ × {self.minor:.4g}″ at {self.angle:.0f}°"


def text_of(header: fits.Header, key: str) -> str:
    """A card's value, less any comment that ended up inside the quotes."""
    value = header.get(key)
    return "" if value is None else re.sub(r"\s{2,}/.*", "", str(value)).strip()


def stated_unit(header: fits.Header) -> tuple[str, str] | None:
    return next(((text, key) for key in UNIT_CARDS if (text := text_of(header, key))), None)


def stated_beam(image: Image) -> tuple[Beam, str] | None:
    header = image.header
    if major := _number(header, "BMAJ"):
        arcsec = 1 if "arcsec" in header.comments["BMAJ"].lower() else 3600
        minor = _number(header, "BMIN") or major
        if min(major, minor) > 0:
            return Beam.of((major * arcsec, minor * arcsec, _number(header, "BPA") or 0)), "BMAJ"
    if "BEAMS" in image.hdus:  # CASA's table of one beam per channel
        from radio_beam import Beams

        beams = Beams.from_fits_bintable(image.hdus["BEAMS"])
        typical = beams[int(np.argsort(beams.major)[len(beams) // 2])]
        sizes = typical.major.to_value("arcsec"), typical.minor.to_value("arcsec")
        return Beam.of((*sizes, typical.pa.to_value("deg"))), "the BEAMS table"
    # radio-beam reads the same lines by word position, and so fails once they are wrapped.
    history = " ".join(" ".join(map(str, header.get("HISTORY", ()))).split())
    value = r"\s*([-+]?[\d.]+(?:E[-+]?\d+)?)"
    patterns = {
        rf"BMAJ\s*={value},? BMIN\s*={value}(?:,? BPA\s*={value})?": 3600,  # AIPS
        rf"restoration:{value} by{value} \(arcsec\) at pa{value}": 1,  # CASA
        rf"Beam ={value} x{value} arcsec, pa ={value}": 1,  # Miriad
    }
    found = [(m, s) for p, s in patterns.items() for m in re.finditer(p, history, re.IGNORECASE)]
    if not found:
        return None
    last, arcsec = max(found, key=lambda pair: pair[0].start())
    return Beam.of(
        (float(last[1]) * arcsec, float(last[2]) * arcsec, float(last[3] or 0))
    ), "HISTORY"


def stated_band(image: Image) -> tuple[Band, str] | None:
    """Cards come before the file name. A wavelength with no telescope at all may be Herschel's."""
    header, name = image.header, image.path.name
    texts = [*(text_of(header, key) for key in INSTRUMENT_CARDS)]
    instrument = next(filter(None, map(band_names.find_instrument, texts)), None)
    if instrument is None and not (text_of(header, "TELESCOP") and text_of(header, "INSTRUME")):
        instrument = band_names.find_instrument(name)
    if instrument in ("IRAS", "WISE") and not any(texts):
        instrument = None  # as likely to be part of the object's name
    anonymous = not (instrument or text_of(header, "TELESCOP") or text_of(header, "INSTRUME"))
    instrument = "Herschel" if anonymous else instrument
    for key in WAVELENGTH_CARDS:
        if (wavelength := _wavelength(header, key)) and (b := nearest_band(wavelength, instrument)):
            return b, key
    for key in NAME_CARDS:
        text = text_of(header, key)
        if text and (band := _band_called(text, instrument)):
            return band, key
    named = _band_in_name(name, instrument)
    if (frequency := _frequency(image)) and (
        band := nearest_band(LIGHT_SPEED / frequency[0], instrument)
    ):
        # A dust map that was regridded onto a CO map's header keeps that line's rest frequency.
        impossible = instrument in ("PACS", "SPIRE", "MIPS") and band.name not in BANDS
        gainsaid = named and abs(named.wavelength / band.wavelength - 1) > 0.2
        if not (impossible or (gainsaid and frequency[1].startswith("REST"))):
            return band, frequency[1]
    if instrument in ("LABOCA", "MAMBO"):
        return band_names.named_band(instrument), "the instrument's name"
    return (named, FILE_NAME) if named else None


def rest_frequency(header: fits.Header) -> float | None:
    """In Hz."""
    return _number(header, "RESTFRQ") or _number(header, "RESTFREQ")


def stated_line(image: Image) -> tuple[str, str] | None:
    if frequency := rest_frequency(image.header):
        for line, gigahertz in CO_LINES.items():
            if abs(frequency / 1e9 / gigahertz - 1) < 0.03:  # some headers give it redshifted
                return line, "the rest frequency"
        return None
    for key in ("LINE", "TRANSITI", "MOLECULE", "BAND"):
        if found := band_names.find_line(text_of(image.header, key)):
            return found, key
    found = band_names.find_line("_" + image.path.name)
    return (found, FILE_NAME) if found else None


def _number(header: fits.Header, key: str) -> float | None:
    text = text_of(header, key)
    try:
        return float(text) if text else None
    except ValueError:
        return None


def _wavelength(header: fits.Header, key: str) -> float | None:
    """In µm. A number with no unit is in metres if tiny, as the FITS standard has it."""
    text = text_of(header, key)
    if not (found := re.match(rf"(?i)({NUMBER}(?:e[-+]?\d+)?)\s*({LENGTH_UNIT})?", text)):
        return None
    comment = header.comments[key]
    if re.search(r"(?i)angstrom|\bnm\b|nanomet", text + " " + comment):
        return None
    unit = re.search(rf"(?i)(?<![a-z])({LENGTH_UNIT})(?![a-z])", f"{found[2] or ''} {comment}")
    value = float(found[1])
    return to_microns(value, unit[1]) if unit else value * 1e6 if value < 0.04 else value


def _frequency(image: Image) -> tuple[float, str] | None:
    for axis in range(max(len(image.lengths), 4)):
        if image.axis_type(axis).startswith(("FREQ", "WAVE")):
            try:
                kind, values = other_axis_values(image, axis)
            except InputError:
                continue
            value = float(values[image.plane if axis == image.stack_axis else 0])
            if value > 0:
                return value if kind == "FREQ" else LIGHT_SPEED / 1e6 / value, f"CRVAL{axis + 1}"
    for key in ("FREQ", "FREQUENC", "RESTFRQ", "RESTFREQ"):
        if (value := _number(image.header, key) or 0) > 0:
            return value * 1e9 if value < 1e5 else value, key
    return None


def _band_called(text: str, instrument: str | None) -> Band | None:
    if band_names.find_instrument(text) or text.lower() in ("psw", "pmw", "plw"):
        return band_names.find_band(text)
    return band_names.find_band(f"{instrument or 'mono'} {text}")


def _band_in_name(name: str, instrument: str | None) -> Band | None:
    name = name.lower()
    size = rf"{NUMBER}[-_]?(?:{LENGTH_UNIT})(?![a-z])"
    cameras = "|".join(p for p, n in band_names.INSTRUMENTS.items() if n not in ("IRAS", "WISE"))
    herschel = "|".join(map(str, band_names.HERSCHEL_WAVELENGTHS))
    uncatalogued = re.sub(rf"(?<![a-z]){CATALOGUES}[-_ ]?\d+", "", name)
    for pattern, text in (
        (rf"(?:{cameras}|mono)[-_. ]?(?:{size}|(?:band|b)?\d+|blue|green|red)", name),
        (r"(?<![a-z])(?:iras|wise)[-_]?\d{2,3}(?!\d)|(?<![a-z])p[sml]w(?![a-z])", name),
        (rf"(?<![\d]){size}", re.sub(r"\d\.(?=\d{3})", "_", name)),
        (rf"(?<![a-z\d])[fs]?({herschel}|24|450|850|870)(?![a-z\d])", uncatalogued),
    ):
        words = [m[m.lastindex or 0] for m in re.finditer(pattern, text)]
        bands = {band for word in words if (band := _band_called(word, instrument))}
        if bands:  # two bands, as in "pacs100_to_spire500", settle nothing
            return bands.pop() if len(bands) == 1 else None
    return None
