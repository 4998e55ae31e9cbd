"""The lessons' cloud, and measurements whose noise is a known share of each true flux."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dustgas_app.data.observations import Observations
from dustgas_app.data.observe import observe
from dustgas_app.data.simulate import Population
from dustgas_app.physics.bands import HERSCHEL, Band
from dustgas_app.physics.colour import Photometer

CLOUD = Population(
    mu_T=20.0,
    sigma_T=2.5,
    mu_beta=1.8,
    sigma_beta=0.25,
    rho_T_beta=0.0,
    mu_log_co=0.0,
    sigma_log_co=0.2,
    slope=1.2,
    intercept=-2.5,
)

# Tells `joint` what χ² takes for granted: that the stated errors are the whole noise.
EXACT_ERRORS = {"priors": {"excess_noise": 0.001, "outlier_share": 0.0001}}
NOTHING_HIDDEN = EXACT_ERRORS | {"fix_calibration": True}


def true_flux(pixels: Mapping[str, Any], bands: Sequence[Band] = HERSCHEL) -> np.ndarray:
    """In MJy/sr, shape (pixel, band)."""
    values = np.atleast_1d(pixels["log_s_ir"], pixels["T"], pixels["beta"])
    return np.exp(Photometer.of(bands).ln_flux(*values)).T


def measure(
    pixels: Mapping[str, Any],
    percent: float,
    rng: np.random.Generator,
    bands: Sequence[Band] = HERSCHEL,
    **options: Any,
) -> Observations:
    """With Gaussian noise and a perfect calibration, unless `options` for `observe` differ."""
    noise = percent / 100 * true_flux(pixels, bands)
    options = {"calibration": 1.0, "fractional_error": 0.0, "sky_noise": noise, **options}
    return observe(**pixels, bands=bands, seed=rng, **options)


def without_co(pixels: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values for name, values in pixels.items() if name != "log_co"}
