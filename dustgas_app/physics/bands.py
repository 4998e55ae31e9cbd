"""Photometric bands: their wavelengths, beams, calibration and filter curves."""

from dataclasses import dataclass
from functools import cache

import numpy as np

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

    @property
    def fitted_by_default(self) -> bool:
        return FITTED_RANGE[0] <= self.wavelength <= FITTED_RANGE[1]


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
BANDS = {band.name: band for band in (_pacs(70, 5.8), *HERSCHEL)}


@cache
def response(band: Band, extended: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Wavelengths (µm) and weights whose sum over S_ν is the flux that the instrument quotes.

    None for a band with no filter curve, which is treated as monochromatic.
    """
    if band.curve is None:
        return None
    from sedpy.observate import Filter

    curve = Filter(band.curve)
    wavelength = np.asarray(curve.wavelength, float) / 1e4
    # The curves are photon responses, so they are weighted by dν/ν.
    weight = curve.transmission * np.abs(np.gradient(np.log(wavelength)))
    if extended and band.instrument == "SPIRE":
        weight = weight * wavelength**2  # the beam's area grows across the band
    # Fluxes are quoted for a spectrum with constant νS_ν.
    return wavelength, weight / np.sum(weight * wavelength / band.wavelength)
