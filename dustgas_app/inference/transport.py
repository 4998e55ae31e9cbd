"""The change of variables that frees the pixels from the shared parameters.

Given the parameters, each pixel's posterior is close to a small Gaussian, which one Gauss-Newton
step from an anchor finds. The sampler works on the ε that this Gaussian makes standard normal.
That is exact however poor the Gaussian is; when it is good, ε hardly depends on the parameters.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from dustgas_app.inference.gaussian import LeastSquares
from dustgas_app.inference.model import Arrays, Hidden, Model
from dustgas_app.inference.noise import Params
from dustgas_app.physics.sed import Array

CURVED = slice(1, 3)  # the axes along which the Jacobian changes
PROBE = 0.03  # for differences


class Anchor(NamedTuple):
    """The model near one point for each pixel. Rows are as `Model.ln_source` gives them."""

    u: Array  # (axis, pixel)
    ln_source: Array  # (row, pixel)
    jacobian: Array  # (axis, row, pixel)
    curvature: Array  # (curved axis, axis, row, pixel)
    ln_signal: Array  # (row, pixel), with the calibration of the moment
    centre: Array  # (axis,): the population's at that moment
    follow: Array  # the share of a shift in that centre which the pixels follow


def make_anchor(model: Model, params: Params, u: np.ndarray, follow: float, arrays: Arrays) -> Anchor:
    """In NumPy, so that none of this has to be compiled."""
    u = np.asarray(u, float)
    axes = np.eye(len(u), dtype=int)

    @cache
    def at(*steps: int) -> np.ndarray:
        return model.ln_source(params, u + PROBE * np.array(steps)[:, None], arrays)

    def slope(start: np.ndarray, axis: np.ndarray) -> np.ndarray:
        return (at(*start + axis) - at(*start - axis)) / (2 * PROBE)

    origin = 0 * axes[0]
    ln_source, slopes = at(*origin), np.stack([slope(origin, axis) for axis in axes])
    curved = axes[CURVED] if model.follows_ridge else []
    curvature = np.zeros((len(curved), *slopes.shape))
    for (i, one), (j, other) in product(enumerate(curved), repeat=2):
        if i == j:
            curvature[i, CURVED][j] = (at(*one) - 2 * ln_source + at(*-one)) / PROBE**2
        else:
            curvature[i, CURVED][j] = (slope(one, other) - slope(-one, other)) / (2 * PROBE)
    gain, offset = model.response(params)
    return Anchor(
        u=u,
        ln_source=ln_source,
        jacobian=slopes,
        curvature=curvature,
        ln_signal=gain * ln_source + offset,
        centre=model.population.centre(params),
        follow=np.asarray(follow),
    )


def linearise(
    model: Model, params: Params, hidden: Hidden, anchor: Anchor, arrays: Arrays
) -> tuple[Array, LeastSquares]:
    """A point for each pixel, and the Gaussian that approximates the posterior of u − point."""
    point, ln_source, jacobian = anchor.u, anchor.ln_source, anchor.jacobian
    if model.follows_ridge:
        shift = anchor.follow * (model.population.centre(params) - anchor.centre)
        point = point + shift[:, None]
        ln_source = model.ln_source(params, point, arrays)
        jacobian = jacobian + sum(s * c for s, c in zip(shift[CURVED], anchor.curvature, strict=True))
    gain, offset = model.response(params)

    # Each measurement is read as a Gaussian in ln flux, where the SED is nearly linear.
    reference = anchor.ln_signal
    expected, slope = jax.jvp(model.noise.expected, (reference,), (jnp.ones_like(reference),))
    variance = model.noise.variance(params, expected, arrays.width, arrays.is_dust)
    weight = arrays.present * hidden.weights * (gain * slope) / variance
    miss = arrays.measured - expected + slope * (reference - gain * ln_source - offset)
    prior = model.population.linearise(params, hidden.population, point)
    return point, LeastSquares(jacobian, weight * gain * slope, weight * miss, *prior)
