"""Photometric bands: their wavelengths, beams, calibration and filter curves."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from dustgas_app.physics.sed import LIGHT_SPEED

FITTED_RANGE = (95.0, 1400.0)  # µm; shorter bands see warm dust, longer ones free-free emission


@dataclass(frozen=True, kw_only=True)
class Band:
    """One band. Uncertainties are fractions, at one standard deviation."""

    name: str
    wavelength: float  # µm
    instrument: str
    beam_fwhm: float | None = None  # arcsec
    beam_area: float | None = None  # arcsec², where a Gaussian of that FWHM would be wrong
    calibration: float = 0.2  # shared by the instrument's bands
    repeatability: float = 0.05  # also the calibration of this band alone
    curve: str | None = None  # name in astro-sedpy
    # A user's own curve: (µm, response to power) pairs. It replaces `curve`.
    own_curve: tuple[tuple[float, float], ...] | None = field(default=None, repr=False)
    quoted_index: float = -1.0  # fluxes are quoted for a source with S_ν ∝ ν^index

    @property
    def fitted_by_default(self) -> bool:
        return FITTED_RANGE[0] <= self.wavelength <= FITTED_RANGE[1]

    @property
    def has_colour_correction(self) -> bool:
        return self.curve is not None or self.own_curve is not None


def _pacs(wavelength: int, fwhm: float) -> Band:
    return Band(
        name=f"PACS_{wavelength}",
        wavelength=wavelength,
        instrument="PACS",
        beam_fwhm=fwhm,
        calibration=0.10,
        repeatability=0.02,
        curve=f"herschel_pacs_{wavelength}",
    )


def _spire(wavelength: int, fwhm: float, area: float) -> Band:
    return Band(
        name=f"SPIRE_{wavelength}",
        wavelength=wavelength,
        instrument="SPIRE",
        beam_fwhm=fwhm,
        beam_area=area,
        calibration=0.08,
        repeatability=0.015,
        curve=f"herschel_spire_{wavelength}",
    )


HERSCHEL = (
    _pacs(100, 6.9),
    _pacs(160, 11.3),
    _spire(250, 18.2, 469.35),
    _spire(350, 24.9, 831.27),
    _spire(500, 36.3, 1804.31),
)


def _mips(label: int, wavelength: float, fwhm: float) -> Band:
    return Band(
        name=f"MIPS_{label}",
        wavelength=wavelength,
        instrument="MIPS",
        beam_fwhm=fwhm,
        calibration=0.12,
        curve=f"spitzer_mips_{label}",
        quoted_index=2.0,  # a 10,000 K blackbody
    )


def _without_curves(
    instrument: str, calibration: float, beams: dict[int, float | None]
) -> list[Band]:
    return [
        Band(
            name=f"{instrument}_{wavelength}",
            wavelength=wavelength,
            instrument=instrument,
            beam_fwhm=fwhm,
            calibration=calibration,
        )
        for wavelength, fwhm in beams.items()
    ]


def _at_frequency(
    name: str, gigahertz: float, calibration: float, fwhm: float | None = None
) -> Band:
    return Band(
        name=name,
        wavelength=LIGHT_SPEED / 1e9 / gigahertz,
        instrument=name.partition("_")[0],
        beam_fwhm=fwhm,
        calibration=calibration,
    )


# Band number: (lowest, standard continuum, highest) frequency in GHz.
ALMA_RECEIVERS = {
    3: (84, 97.5, 116),
    4: (125, 145, 163),
    5: (163, 203, 211),
    6: (211, 233, 275),
    7: (275, 343.5, 373),
    8: (385, 405, 500),
    9: (602, 679, 720),
    10: (787, 875, 950),
}
# Label in µm: (GHz, FWHM in arcsec).
PLANCK_CHANNELS = {
    350: (857, 278),
    550: (545, 290),
    850: (353, 296),
    1380: (217, 301),
    2100: (143, 438),
    3000: (100, 581),
    4260: (70.4, 799),
    6810: (44.1, 1626),
    10600: (28.4, 1937),
}

BANDS = {
    band.name: band
    for band in (
        _pacs(70, 5.8),
        *HERSCHEL,
        _mips(24, 23.68, 6.0),
        _mips(70, 71.42, 18.0),
        _mips(160, 155.9, 38.0),
        *_without_curves("SCUBA", 0.2, {450: 8.5, 850: 14.5}),
        *_without_curves("SCUBA2", 0.12, {450: 9.8, 850: 14.6}),
        *_without_curves("LABOCA", 0.2, {870: 19.2}),
        *_without_curves("MAMBO", 0.2, {1200: 11.0}),
        *_without_curves("IRAS", 0.2, {25: None, 60: None, 100: None}),
        *_without_curves("WISE", 0.2, {22: 12.0}),
        *(_at_frequency(f"Planck_{n}", f, 0.07, fwhm) for n, (f, fwhm) in PLANCK_CHANNELS.items()),
        *(_at_frequency(f"ALMA_B{n}", f, 0.1) for n, (_, f, _) in ALMA_RECEIVERS.items()),
    )
}


def monochromatic(wavelength: float, instrument: str | None = None) -> Band:
    """A band known only by its wavelength in µm. With no instrument, it is calibrated alone."""
    label = f"{wavelength:.6g}um"
    relatives = [band for band in BANDS.values() if band.instrument == instrument]
    return Band(
        name=f"{instrument or 'mono'}_{label}",
        wavelength=float(f"{wavelength:.6g}"),  # so that the name gives the band back
        instrument=instrument or label,
        calibration=relatives[0].calibration if relatives else Band.calibration,
    )


@cache
def response(band: Band, extended: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Wavelengths (µm) and weights whose sum over S_ν is the flux that the instrument quotes.

    None for a band with no filter curve, which is treated as monochromatic.
    """
    if band.own_curve is not None:
        wavelength, transmission = np.array(band.own_curve).T
        weight = transmission * np.abs(np.gradient(1 / wavelength))
    elif band.curve is not None:
        from sedpy.observate import Filter

        curve = Filter(band.curve)
        wavelength = np.asarray(curve.wavelength, float) / 1e4
        # The curves are photon responses, so they are weighted by dν/ν.
        weight = curve.transmission * np.abs(np.gradient(np.log(wavelength)))
        if extended and band.instrument == "SPIRE":
            weight = weight * wavelength**2  # the beam's area grows across the band
    else:
        return None
    quoted_spectrum = (band.wavelength / wavelength) ** band.quoted_index
    return wavelength, weight / np.sum(weight * quoted_spectrum)
