"""Metropolis moves of all pixels at once, given the shared parameters.

A pixel with a suspect measurement has two modes: one that believes it and one that does not.
Gibbs cannot cross between them, so each move also proposes a new weight for one measurement.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from dustgas_app.inference.anchor import Anchor
from dustgas_app.inference.gaussian import Gaussian
from dustgas_app.inference.model import Arrays, Hidden, Model
from dustgas_app.inference.noise import Params, positive_uniform
from dustgas_app.inference.transport import Tangent, least_squares, linearise, read
from dustgas_app.inference.xla import once, sum_rows
from dustgas_app.physics.sed import Array


class Doubt(NamedTuple):
    """How each measurement sits with what the pixel's other measurements predict."""

    squared: Array  # (row, pixel): its squared standard residual
    chance: Array  # of being the one whose weight is redrawn


class Pixels(NamedTuple):
    u: Array
    epsilon: Array
    ln_density: Array  # (pixel,), in ε
    weights: Array
    doubt: Doubt | None  # None where the noise has no weights


def choose(condition: Array, new: Array, old: Array) -> Array:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), new, old)


def ln_proposal(epsilon: Array) -> Array:
    """Log density of the independent proposal: a standard normal with a tenth twice as wide."""
    squared = sum_rows(epsilon**2)
    return -squared / 8 + jnp.log(0.1 / 2 ** len(epsilon) + 0.9 * jnp.exp(-3 * squared / 8))


def _doubt(
    model: Model, params: Params, tangent: Tangent, change: Array, spread: Array, arrays: Arrays
) -> Doubt:
    signal = model.noise.expected(tangent.ln_signal + tangent.gain * change.clip(-10, 10))
    variance = model.noise.variance(params, signal, arrays.width, arrays.is_dust)
    miss = (arrays.measured - signal) ** 2
    surprise = jnp.fmin(miss / (variance + (tangent.gain * signal) ** 2 * spread), 20)
    score = arrays.present * (0.3 + surprise) ** 2
    return Doubt(jnp.fmin(miss / variance, 1e12), score / sum_rows(score))


def _ln_redraw(model: Model, params: Params, doubt: Doubt, row: Array, weights: Array) -> Array:
    """ln of the chance of proposing these weights, less the terms that `ln_pixel_density` omits.

    The proposal is the weight's own conditional law, at a residual of zero or that of `doubt`.
    """
    squared, chance, weight = (sum_rows(row * values) for values in (*doubt, weights))
    law = model.noise.standard_distribution(params)
    doubting = -weight * squared / 2 - law.log_prob(jnp.sqrt(squared))
    return jnp.log(chance) + jnp.logaddexp(doubting, -law.log_prob(jnp.zeros((), squared.dtype)))


def move_pixels(
    model: Model,
    key: Array,
    params: Params,
    hidden: Hidden,
    u: Array,
    steps: Array,
    anchor: Anchor,
    arrays: Arrays,
) -> tuple[Pixels, Array]:
    """The pixels after `steps` moves, and the transport's mode before them."""
    tangent = linearise(model, params, hidden.population, anchor, arrays)

    def approximate(weights: Array) -> tuple[Gaussian, Any]:
        terms = least_squares(model, params, tangent, read(model, weights, anchor, arrays), arrays)
        gaussian = Gaussian.of(terms)
        if not model.noise.weighted:
            return gaussian, None
        return gaussian, _doubt(model, params, tangent, *gaussian.leave_one_out(terms), arrays)

    def ln_density(u: Array, weights: Array) -> Array:
        return model.ln_pixel_density(params, hidden._replace(weights=weights), u, arrays)

    def step(index: Array, current: Pixels) -> Pixels:
        """Mostly independent proposals; short steps free a pixel that the Gaussian fits badly."""
        step_key = jax.random.fold_in(key, index)
        draws = positive_uniform(step_key, (len(u) + 2 + 2 * model.noise.weighted, u.shape[1]))
        normal = 2**0.5 * lax.erf_inv(2 * draws[: len(u)] - 1 - 2.0**-23)
        kind, threshold, *spare = draws[len(u) :]
        walk = kind < 0.1
        epsilon = jnp.where(kind < 0.19, 2, 1) * normal
        epsilon = once(jnp.where(walk, current.epsilon + 100 * kind**2 * normal, epsilon))
        gain = ln_proposal(current.epsilon) - ln_proposal(epsilon)

        weights, gaussian, doubt = current.weights, first, None
        if current.doubt is not None:
            chance = current.doubt.chance
            passed = sum(sum(chance[:k]) < spare[0] for k in range(1, len(chance)))
            row = np.arange(len(chance))[:, None] == passed
            squared = sum_rows(row * current.doubt.squared) * (spare[1] < 0.5)
            drawn = model.noise.draw_weights(jax.random.fold_in(step_key, 0), params, squared)
            weights = once(jnp.where(row & ~walk, once(drawn), weights))
            gaussian, doubt = approximate(weights)
            gain += _ln_redraw(model, params, doubt, row, current.weights)
            gain -= _ln_redraw(model, params, current.doubt, row, weights)

        offset, ln_stretch = anchor.bend.forward(gaussian.colour(epsilon))
        trial_u = once(tangent.point + offset)
        density = ln_density(trial_u, weights) + gaussian.ln_jacobian + ln_stretch
        gain = jnp.where(walk, 0, gain) + density - current.ln_density
        trial = Pixels(trial_u, epsilon, density, weights, doubt)
        return choose(once(gain - jnp.log(threshold)) > 0, trial, current)

    first, doubt = approximate(hidden.weights)
    straight = anchor.bend.inverse(u - tangent.point)
    density = ln_density(u, hidden.weights) + first.ln_jacobian + anchor.bend.forward(straight)[1]
    start = Pixels(u, first.whiten(straight), density, hidden.weights, doubt)
    return lax.fori_loop(0, steps, step, start), tangent.point + first.colour(0.0)
