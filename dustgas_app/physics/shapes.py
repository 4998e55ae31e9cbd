"""SED shapes: the modified blackbody, and three ways to depart from it.

A shape's own parameters follow log S_IR, T and β as arguments: first `own`, then `shared`.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dustgas_app.physics import sed
from dustgas_app.physics.colour import Photometer
from dustgas_app.physics.dust import DustProperties
from dustgas_app.physics.sed import HC_OVER_K, LIGHT_SPEED, LN10, Array, held, namespace

_NODES, _WEIGHTS = (values / 2 for values in np.polynomial.legendre.leggauss(6))


@dataclass(frozen=True)
class Shape:
    """The optically thin modified blackbody."""

    own: ClassVar[tuple[str, ...]] = ()  # fitted in each pixel
    shared: ClassVar[tuple[str, ...]] = ()  # positive, with one value for the whole map
    note: ClassVar[str] = ""
    saturates: ClassVar[bool] = False  # whether bright pixels differ in shape from faint ones

    def ln_flux(self, photometer: Photometer, *point: Array) -> Array:
        """ln of the quoted flux in MJy/sr, shape (band, pixel), from arrays of shape (pixel,)."""
        return photometer.ln_flux(*point)

    def log_emissivity(self, dust: DustProperties, T: Array, beta: Array, *rest: Array) -> Array:
        """log S_IR − log Σ_d."""
        return dust.log_emissivity(T, beta)


@dataclass(frozen=True)
class BrokenEmissivity(Shape):
    """The index is β + `beta_change` beyond a wavelength. A submillimetre excess is negative."""

    wavelength: float = 300.0  # µm
    own = ("beta_change",)
    note = "The break in emissivity is at one fixed wavelength for the whole map."

    def _ln_gain(self, T: Array, beta: Array, change: Array) -> Array:
        """ln of S_IR over that of the unbroken SED, by quadrature beyond the break."""
        xp = namespace(T, beta, change)
        ln_edge, ln_whole = xp.log(HC_OVER_K / self.wavelength / T), sed.ln_planck_integral(beta)
        total = 1.0
        for node, weight in zip((_NODES + 0.5).tolist(), _WEIGHTS.tolist(), strict=True):
            ln_part = (4 + beta) * ln_edge + (3 + beta) * math.log(node) - ln_whole
            ln_part += sed.ln_occupation(self.wavelength / node, T)
            total += weight * xp.exp(ln_part) * (xp.exp(change * math.log(node)) - 1)
        return held(xp.log(xp.maximum(total, 1e-3)))

    def ln_flux(self, photometer: Photometer, *point: Array) -> Array:
        log_s_ir, T, beta, change = point
        xp = namespace(*point)
        wavelength, reach = photometer.wavelength[:, None], photometer.reach + 1e-6
        past = xp.log(wavelength[:, 0] / self.wavelength)
        # The share of each band that lies past the break, and its mean distance past it.
        share = xp.clip((past + reach) / (2 * reach), 0, 1)
        mean_past = xp.maximum(past, share**2 * reach)
        ln_true = sed.ln_intensity(wavelength, log_s_ir, T, beta) - self._ln_gain(T, beta, change)
        correction = photometer.ln_correction(T, beta + share[:, None] * change)
        return ln_true - change * mean_past[:, None] + correction

    def log_emissivity(self, dust: DustProperties, T: Array, beta: Array, *rest: Array) -> Array:
        (change,) = rest
        past = max(0.0, math.log(LIGHT_SPEED / (1e9 * dust.nu0) / self.wavelength))
        ln_gain = self._ln_gain(T, beta, change) + change * past  # κ₀ stays the opacity at ν₀
        return dust.log_emissivity(T, beta) + ln_gain / LN10


@dataclass(frozen=True)
class TwoTemperatures(Shape):
    """Dust at T, and `cold_ratio` times as much at `cold_T`, with one β."""

    shared = ("cold_T", "cold_ratio")
    note = "The cold dust's temperature and mass ratio are shared by the whole map."

    def _ln_cold_over_warm(self, T: Array, beta: Array, cold_T: Array, ratio: Array) -> Array:
        xp = namespace(T, beta, cold_T, ratio)
        return xp.log(ratio) + (4 + beta) * xp.log(cold_T / T)

    def ln_flux(self, photometer: Photometer, *point: Array) -> Array:
        log_s_ir, T, beta, cold_T, ratio = point
        ln_cold = held(self._ln_cold_over_warm(T, beta, cold_T, ratio))
        cold = photometer.ln_flux(log_s_ir, cold_T, beta) + ln_cold
        return sed.ln_add(photometer.ln_flux(log_s_ir, T, beta), cold) - sed.ln_add(0, ln_cold)

    def log_emissivity(self, dust: DustProperties, T: Array, beta: Array, *rest: Array) -> Array:
        ln_gain = sed.ln_add(0, self._ln_cold_over_warm(T, beta, *rest)) - np.log1p(rest[1])
        return dust.log_emissivity(T, beta) + ln_gain / LN10


@dataclass(frozen=True)
class FiniteDepth(Shape):
    """f B_ν (1 − e^−τ), with τ = κ_ν Σ_d / f, for dust that fills a share f of the beam."""

    shared = ("filling",)
    saturates = True
    note = "The filling factor is shared by the whole map, and S_IR is before self-absorption."

    def ln_flux(self, photometer: Photometer, *point: Array) -> Array:
        log_s_ir, T, beta, filling = point
        xp, wavelength = namespace(*point), photometer.wavelength[:, None]
        ln_thin = sed.ln_intensity(wavelength, log_s_ir, T, beta)
        ln_depth = ln_thin - sed.ln_blackbody(wavelength, T) - xp.log(filling)
        depth = xp.exp(xp.clip(held(ln_depth), -20, 4))
        half = xp.tanh(depth / 2)  # gives 1 − e^−τ with no loss of precision
        escape = 2 * half / ((1 + half) * depth)
        saturated = xp.maximum(ln_depth - 4, 0)
        # Across a filter, saturation lowers β to a share of itself, and bends the spectrum.
        share = (1 - half) * depth / (2 * half)
        bend = beta**2 * share * (1 - depth - share) * xp.reshape(photometer.reach**2 / 6, (-1, 1))
        correction = photometer.ln_correction(T, share * beta) + bend
        return ln_thin + xp.log(escape) - saturated + correction


SHAPES = {
    "mbb": Shape,
    "broken": BrokenEmissivity,
    "two-temperature": TwoTemperatures,
    "opaque": FiniteDepth,
}
