"""Tables of the model near one point for each pixel, made in NumPy so that none is compiled."""

from functools import cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from dustgas_app.inference.bend import Bend
from dustgas_app.inference.model import Arrays, Model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.xla import once
from dustgas_app.physics.sed import Array

PROBE = 0.03  # for differences


class Anchor(NamedTuple):
    """Rows are as `Model.ln_source` gives them. The curved axes are T and, if it is free, β."""

    u: Array  # (axis, pixel)
    ln_source: Array  # (row, pixel)
    jacobian: Array  # (axis, row, pixel)
    curvature: Array  # (curved axis, curved axis, row, pixel)
    third: Array  # (row, pixel): the third derivative in T
    bend: Bend
    signal: Array  # (row, pixel): the expected measurement, with the calibration of the moment
    sd: Array
    weights: Array  # (row, pixel): near 1, but small for a wild measurement
    centre: Array  # (axis,): the population's at that moment
    follow: Array  # the share of a shift in that centre which the pixels follow

    def jacobian_at(self, shift: Array) -> Array:
        slopes = list(self.jacobian)
        for axis, curvature in enumerate(self.curvature, 1):
            slopes[axis] += sum(s * c for s, c in zip(shift[1:], curvature, strict=False))
        # Like shift²/2, but exact on the Wien side, where the slope goes as 1/T.
        slopes[1] += self.third * once(jnp.expm1(-shift[1]) + shift[1])
        return jnp.stack(slopes)


def make_anchor(model: Model, params: Params, u: Array, follow: float, arrays: Arrays) -> Anchor:
    u = np.asarray(u, float)
    axes = np.eye(len(u), dtype=int)
    curved = axes[1 : 2 + ("beta" in model.population.axes)]

    @cache
    def at(*steps: int) -> np.ndarray:
        return model.ln_source(params, u + PROBE * np.array(steps)[:, None], arrays)

    def derivative(*along: np.ndarray) -> Array:
        corners = product((1, -1), repeat=len(along))
        total = sum(np.prod(signs) * at(*np.dot(signs, along)) for signs in corners)
        return total / (2 * PROBE) ** len(along)

    ln_source, jacobian = at(*0 * axes[0]), np.stack([derivative(axis) for axis in axes])
    curvature = np.array([[derivative(one, other) for one in curved] for other in curved])
    gain, offset = model.response(params)
    signal = model.noise.expected(gain * ln_source + offset)
    variance = model.noise.variance(params, signal, arrays.width, arrays.is_dust)

    # The bend cancels as much of the SED's curvature as the data, and not the population, ask.
    weighted = jacobian * arrays.present * (gain * model.noise.slope(signal)) ** 2 / variance
    prior, _ = model.population.linearise(params, np.ones(u.shape[1]), u)
    precision = np.einsum("irp,jrp->pij", weighted, jacobian) + np.moveaxis(prior, -1, 0)
    pairs = combinations_with_replacement(range(len(curved)), 2)
    second_order = np.stack([curvature[i, j] / (1 + (i == j)) for i, j in pairs])
    pull = np.einsum("irp,trp->pit", weighted, second_order)
    return Anchor(
        u=u,
        ln_source=ln_source,
        jacobian=jacobian,
        curvature=curvature,
        third=derivative(*[axes[1]] * 3),
        bend=Bend.of(-np.linalg.solve(precision, pull).T),
        signal=signal,
        sd=np.sqrt(variance),
        weights=1 / (1 + (arrays.measured - signal) ** 2 / (9 * variance + (0.1 * signal) ** 2)),
        centre=model.population.centre(params),
        follow=np.asarray(follow),
    )
