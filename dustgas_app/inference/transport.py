"""The change of variables that frees the pixels from the shared parameters.

Given the parameters, each pixel's posterior is close to a small Gaussian, which one Gauss-Newton
step from an anchor finds. The sampler works on the ε that this Gaussian makes standard normal.
That is exact however poor the Gaussian is; when it is good, ε hardly depends on the parameters.
"""

from typing import NamedTuple

import jax.numpy as jnp

from dustgas_app.inference.anchor import Anchor
from dustgas_app.inference.gaussian import LeastSquares, colour
from dustgas_app.inference.model import Arrays, Model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.xla import once
from dustgas_app.physics.sed import Array


class Reading(NamedTuple):
    """Each measurement, read as a Gaussian in ln flux, where the SED is nearly linear."""

    signal: Array  # (row, pixel): where the noise law is linearised
    ln_target: Array
    weights: Array


class Tangent(NamedTuple):
    """The model at one set of shared parameters, linearised about a point for each pixel."""

    point: Array  # (axis, pixel)
    ln_signal: Array  # (row, pixel)
    jacobian: Array  # (axis, row, pixel), before the gain
    gain: Array  # (row, 1)
    prior: tuple[Array, Array]


def read(model: Model, weights: Array, anchor: Anchor, arrays: Arrays) -> Reading:
    if model.noise.logarithmic:
        return Reading(arrays.measured, arrays.measured, arrays.present * weights)
    # A measurement that is believed draws the signal toward itself, wherever the anchor is.
    reach = 2 * anchor.sd / jnp.sqrt(weights)
    signal = jnp.clip(anchor.signal, arrays.measured - reach, arrays.measured + reach)
    signal = jnp.maximum(signal, jnp.minimum(anchor.signal, anchor.sd))
    return Reading(signal, jnp.log(signal) + arrays.measured / signal - 1, arrays.present * weights)


def linearise(
    model: Model, params: Params, hidden: Array, anchor: Anchor, arrays: Arrays
) -> Tangent:
    """`hidden` is the population's. The points follow its centre along the calibration's ridge."""
    gain, offset = model.response(params)

    def tangent(point: Array, ln_source: Array, jacobian: Array) -> Tangent:
        prior = model.population.linearise(params, hidden, point)
        return Tangent(point, gain * ln_source + offset, jacobian, gain, prior)

    def shifted(shift: Array) -> Tangent:
        point = once(anchor.u + shift)
        return tangent(point, model.ln_source(params, point, arrays), anchor.jacobian_at(shift))

    if not model.follows_ridge:
        return tangent(anchor.u, anchor.ln_source, anchor.jacobian)
    shift = anchor.follow * (model.population.centre(params) - anchor.centre)[:, None]
    if model.calibration.long_ridge:
        # Far along it, bright pixels leave the tangent by many times their noise. They keep
        # their distance from the centre in 1/T, and Gauss-Newton steps find the rest.
        extra = jnp.expm1((anchor.u[1] - anchor.centre[1]).clip(-1, 1)) * shift[1]
        is_T = jnp.arange(len(shift))[:, None] == 1
        shift = once(shift + is_T * extra * (1 + (extra + shift[1]) / 2))
    if model.calibration.long_ridge or model.shape.saturates:
        reading = read(model, anchor.weights, anchor, arrays)
        for _ in range(3 if model.has_bright_pixels else 1):
            terms = least_squares(model, params, shifted(shift), reading, arrays)
            shift = once(shift + anchor.bend.forward(colour(terms, 0 * anchor.u)[0])[0])
    return shifted(shift)


def least_squares(
    model: Model, params: Params, tangent: Tangent, reading: Reading, arrays: Arrays
) -> LeastSquares:
    """The Gaussian that approximates the posterior of u − point, before the bend."""
    variance = model.noise.variance(params, reading.signal, arrays.width, arrays.is_dust)
    weight = reading.weights * tangent.gain * model.noise.slope(reading.signal) ** 2 / variance
    pull = once(weight * (reading.ln_target - tangent.ln_signal))
    return LeastSquares(tangent.jacobian, weight * tangent.gain, pull, *tangent.prior)
