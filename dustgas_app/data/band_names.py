"""From the ways that bands and CO lines are written to the bands and lines themselves."""

import re

from dustgas_app.errors import InputError
from dustgas_app.physics.bands import ALMA_RECEIVERS, BANDS, Band, monochromatic
from dustgas_app.physics.sed import LIGHT_SPEED

DUST_WAVELENGTHS = (20.0, 30_000.0)  # µm
HERSCHEL_WAVELENGTHS = (70, 100, 160, 250, 350, 500)
DETECTORS = {"psw": 250, "pmw": 350, "plw": 500, "blue": 70, "green": 100, "red": 160}
CO_LINES = {  # rest frequencies in GHz
    "1-0": 115.2712018,
    "2-1": 230.538,
    "3-2": 345.7959899,
    "4-3": 461.0407682,
    "5-4": 576.2679305,
    "6-5": 691.4730763,
    "7-6": 806.651806,
}
# Spellings, most specific first. "Herschel" leaves the choice of camera to the wavelength.
INSTRUMENTS = {
    r"scuba[-_ ]?2(?!\d\d(?!\d))": "SCUBA2",
    "scuba": "SCUBA",
    "pacs": "PACS",
    "spire": "SPIRE",
    "mips|spitzer": "MIPS",
    "laboca": "LABOCA",
    "mambo(?:[-_ ]?2(?!\\d))?": "MAMBO",
    "planck(?:[-_ ]?[hl]fi)?|[hl]fi": "Planck",
    "alma": "ALMA",
    "iras": "IRAS",
    "wise": "WISE",
    "herschel": "Herschel",
}
NUMBER = r"\d+(?:\.\d+)?"
LENGTH_UNIT = r"um|[µμ]m|microns?|micromet[a-z]+|mu|mm|millimet[a-z]+|ghz"


def find_band(text: str, *, assume_herschel: bool = False) -> Band | None:
    """The band that `text` names as a whole: "SPIRE 250", "PSW", "1.1mm", "ALMA band 6"...

    A bare 250 is SPIRE's band. So is "250um" if `assume_herschel`; otherwise it is monochromatic.
    """
    text = re.sub(r"(?i)^herschel[-_ /]*(?=pacs|spire)|^spitzer[-_ /]*(?=mips)", "", text.strip())
    instrument, rest = None, text.lower()
    for pattern, name in {**INSTRUMENTS, "mono": None}.items():
        if start := re.match(f"(?:{pattern})[-_ ./]*", rest):
            instrument, rest, assume_herschel = name, rest[start.end() :], False
            break
    if rest in DETECTORS and (instrument or rest.startswith("p")):
        return nearest_band(DETECTORS[rest], instrument or "SPIRE")
    if instrument in ("LABOCA", "MAMBO") and not rest:
        return next(band for band in BANDS.values() if band.instrument == instrument)
    if instrument == "ALMA" and (receiver := re.fullmatch(r"(?:b|band)?[-_ ]?(\d\d?)", rest)):
        return BANDS[f"ALMA_B{int(receiver[1])}"] if int(receiver[1]) in ALMA_RECEIVERS else None
    if not (size := re.fullmatch(rf"({NUMBER})[-_ ]?({LENGTH_UNIT})?", rest)):
        return None
    value, unit = float(size[1]), size[2]
    if instrument == "Planck" and not unit and f"Planck_{value:g}" not in BANDS:
        unit = "ghz"  # the channels are as often named by frequency
    if instrument == "ALMA" and not unit:
        return None
    if instrument is None and (assume_herschel or not unit):
        instrument = "Herschel"
    return nearest_band(to_microns(value, unit or "um"), instrument)


def named_band(text: str) -> Band:
    band = find_band(text)
    if band is None:
        raise InputError(
            f"{text!r} is not a band: give a name such as SPIRE_250, or a wavelength of "
            "20 µm to 30 mm such as 850um"
        )
    return band


def find_instrument(text: str) -> str | None:
    matches = (n for p, n in INSTRUMENTS.items() if re.search(f"(?i)(?<![a-z])(?:{p})", text))
    return next(matches, None)


def nearest_band(wavelength: float, instrument: str | None) -> Band | None:
    """The instrument's band at this wavelength (µm), or else a monochromatic one."""
    if not DUST_WAVELENGTHS[0] <= wavelength <= DUST_WAVELENGTHS[1]:
        return None
    if instrument == "Herschel":
        if round(wavelength) not in HERSCHEL_WAVELENGTHS:
            return monochromatic(wavelength)
        instrument = "PACS" if wavelength < 200 else "SPIRE"
    for band in BANDS.values():
        tunable = band.instrument == "ALMA"
        near = abs(wavelength / band.wavelength - 1) < 0.09
        if band.instrument == instrument and near and not tunable:
            return band
    return monochromatic(wavelength, instrument)


def to_microns(value: float, unit: str) -> float:
    unit = unit.lower()
    if unit == "ghz":
        return LIGHT_SPEED / (value * 1e9) if value else 0.0
    return value * 1000 if unit.startswith(("mm", "milli")) else value


def find_line(text: str) -> str | None:
    """The CO transition in text such as "12CO(2-1)", "co21" or "J=1-0"."""
    pattern = r"(?i)(?:^|(?<![a-z])co)[-_ (]*(?:j=?)?([1-7])(?:[-–_>]|to)*(\d)(?!\d)"
    lines = ("-".join(levels) for levels in re.findall(pattern, text))
    return next((line for line in lines if line in CO_LINES), None)


def named_line(text: str) -> str:
    line = find_line(text)
    if line is None:
        raise InputError(f"--co-line must be one of {', '.join(CO_LINES)}, not {text!r}")
    return line
