"""Colour corrections, quoted ÷ true flux, as a smooth function of T and β."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dustgas_app.physics.bands import Band, response
from dustgas_app.physics.sed import Array, ln_intensity

T_TERMS, BETA_TERMS = 6, 3


def exact_ln_correction(band: Band, T: Array, beta: Array, *, extended: bool) -> np.ndarray:
    """ln(quoted ÷ true), by summing the SED over the filter curve."""
    T, beta = np.broadcast_arrays(np.asarray(T, float), np.asarray(beta, float))
    curve = response(band, extended)
    if curve is None:
        return np.zeros(T.shape)
    wavelength, weight = curve
    across = ln_intensity(wavelength, 0.0, T[..., None], beta[..., None])
    centre = ln_intensity(band.wavelength, 0.0, T, beta)
    return np.log(np.exp(across - centre[..., None]) @ weight)


def _coldness(T: Array) -> Array:
    """Like 1/T, but bounded, so that the polynomial cannot run away."""
    return 12 / (3 + T) - 0.5


@cache
def _coefficients(band: Band, extended: bool) -> np.ndarray:
    T, beta = (g.ravel() for g in np.meshgrid(np.geomspace(3, 300, 30), np.linspace(-1, 5, 7)))
    basis = np.polynomial.polynomial.polyvander2d(
        _coldness(T), beta - 2, [T_TERMS - 1, BETA_TERMS - 1]
    )
    # Most precise where dust is found.
    weight = np.select([T > 9, T > 6], [1, 0.2], 0.02) * np.where(abs(beta - 2) < 1.5, 1, 0.2)
    exact = exact_ln_correction(band, T, beta, extended=extended)
    solution = np.linalg.lstsq(basis * weight[:, None], exact * weight)[0]
    return solution.reshape(T_TERMS, BETA_TERMS)


@cache
def _reach(band: Band, extended: bool) -> float:
    curve = response(band, extended)
    return 0.0 if curve is None else np.sqrt(3 * np.cov(np.log(curve[0]), aweights=abs(curve[1])))


class Photometer(NamedTuple):
    """A set of bands as arrays, which predicts the fluxes that they would quote."""

    wavelength: Array  # (band,)
    coefficients: Array | None  # (T term, β term, band); None without colour corrections
    reach: Array = 0.0  # (band,): the half-width in ln λ of a box with the filter's variance

    @classmethod
    def of(
        cls, bands: Sequence[Band], *, extended: bool = True, colour_correction: bool = True
    ) -> Photometer:
        wavelength = np.array([band.wavelength for band in bands], float)
        if not colour_correction:
            return cls(wavelength, None)
        coefficients = np.stack([_coefficients(band, extended) for band in bands], axis=-1)
        return cls(wavelength, coefficients, np.array([_reach(band, extended) for band in bands]))

    def ln_correction(self, T: Array, beta: Array) -> Array:
        """ln(quoted ÷ true), shape (band, pixel), from T and β of shape (pixel,)."""
        if self.coefficients is None:
            return 0.0
        coldness, offset = _coldness(T), beta - 2
        total = 0.0
        for row in self.coefficients[::-1, :, :, None]:
            total = total * coldness + (row[0] + offset * (row[1] + offset * row[2]))
        return total

    def ln_flux(self, log_s_ir: Array, T: Array, beta: Array) -> Array:
        """ln of the quoted flux in MJy/sr, shape (band, pixel), from arrays of shape (pixel,)."""
        ln_true = ln_intensity(self.wavelength[:, None], log_s_ir, T, beta)
        return ln_true + self.ln_correction(T, beta)
