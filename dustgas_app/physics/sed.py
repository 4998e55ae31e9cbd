"""The modified blackbody (Shetty et al. 2016, equations 1-3), for NumPy and JAX arrays alike.

Wavelengths are in µm, temperatures in K, intensities in MJy/sr and S_IR in erg s⁻¹ cm⁻² sr⁻¹.
`log` is base 10 and `ln` is natural. Working in logs keeps every value within float32.
"""

import math
from typing import Any

import numpy as np

Array = Any  # NumPy or JAX

LN10 = math.log(10)
LIGHT_SPEED = 2.99792458e14  # µm Hz
HC_OVER_K = 14387.768775  # µm K
LN_CGS_PER_MJY = -17 * LN10
LN_PLANCK_AT_1_MICRON = math.log(3.9728917e13)  # 2hν³/c²


def namespace(*arrays: Array) -> Any:
    """`jax.numpy` if any argument belongs to JAX, else NumPy."""
    for array in arrays:
        if not isinstance(array, np.ndarray | np.generic | float | int):
            return array.__array_namespace__()
    return np


def held(values: Array) -> Array:
    """The same values, computed once. XLA repeats cheap arithmetic at each use, but no division."""
    return values if namespace(values) is np else values / (1 + 0 * values)


def ln_add(a: Array, b: Array) -> Array:
    """ln(eᵃ + eᵇ). XLA's own `logaddexp` is slower."""
    xp, gap = namespace(a, b), held(b - a)
    return a + xp.where(gap > 20, gap, xp.log(1 + xp.exp(xp.minimum(gap, 20))))


def ln_planck_integral(beta: Array) -> Array:
    """ln ∫ x^(3+β)/(eˣ−1) dx = ln Γ(4+β) ζ(4+β), to 2e-6 for β ≥ −2.

    The series are several times cheaper to differentiate than the library functions. The
    integral diverges at β = −3, so it is held constant below −2.9.
    """
    xp = namespace(beta)
    s = 4 + xp.maximum(beta, -2.9)
    z = s + 1
    stirling = (z - 0.5) * xp.log(z) - z + 0.5 * math.log(2 * math.pi)
    stirling += (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z
    half = xp.exp(-math.log(2) * s)
    euler_maclaurin = 4 / (s - 1) + 0.5 + s / 48 - s * z * (s + 2) / 47500
    zeta = 1 + half + xp.exp(-math.log(3) * s) + half * half * euler_maclaurin
    return stirling + xp.log(zeta / s)


def ln_occupation(wavelength: Array, T: Array) -> Array:
    """ln 1/(e^(hν/kT) − 1)."""
    xp = namespace(wavelength, T)
    x = (HC_OVER_K / wavelength) * (1 / T)
    return -x - xp.log(1 - xp.exp(-x))


def ln_blackbody(wavelength: Array, T: Array) -> Array:
    """ln B_ν."""
    scale = LN_PLANCK_AT_1_MICRON - 3 * namespace(wavelength).log(wavelength)
    return scale + ln_occupation(wavelength, T)


def ln_intensity(wavelength: Array, log_s_ir: Array, T: Array, beta: Array) -> Array:
    """ln S_ν of the modified blackbody whose integral over frequency is S_IR. Broadcasts."""
    xp = namespace(wavelength, log_s_ir, T, beta)
    per_pixel = LN10 * log_s_ir - ln_planck_integral(beta)
    per_band = xp.log(wavelength / LIGHT_SPEED) - LN_CGS_PER_MJY
    ln_x = xp.log(HC_OVER_K / wavelength) - xp.log(T)
    return per_pixel + per_band + (4 + beta) * ln_x + ln_occupation(wavelength, T)
