"""The fast sampler's compiled sweep.

A sweep draws the hidden values by Gibbs, moves every pixel by Metropolis in the transported
variable ε, and moves the shared parameters by Hamiltonian Monte Carlo with ε held fixed.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from dustgas_app.inference.anchor import Anchor
from dustgas_app.inference.blocks import blockwise
from dustgas_app.inference.gaussian import colour
from dustgas_app.inference.model import Arrays, Hidden, Model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.parameters import from_vector
from dustgas_app.inference.pixel_moves import Pixels, choose, move_pixels
from dustgas_app.inference.transport import Reading, least_squares, linearise, read
from dustgas_app.inference.xla import once
from dustgas_app.physics.sed import Array, namespace

MAX_SWEEPS = 256  # in one call


class Tuning(NamedTuple):
    """What the warm-up learns. It changes the speed, never the posterior."""

    anchor: Anchor
    ridge: Array  # (calibration error, band): see `shared_parameters`
    ridge_origin: Array  # (band,)
    ridge_lead: Array  # see `mean_sed`
    metric: Array  # (z, z): z = metric @ whitened


class Moves(NamedTuple):
    """The random numbers and lengths for up to MAX_SWEEPS sweeps, drawn by the caller."""

    count: Array
    pixel_steps: Array
    force: Array  # 1 for Hamiltonian dynamics, 0 to step in a straight line
    seed: Array  # (sweep, 2)
    momentum: Array  # (sweep, z)
    step: Array  # (sweep,)
    leapfrogs: Array
    slot: Array  # where the pixels are kept; past the end, they are not
    threshold: Array  # a move is taken if the log density gains more than this


class Sweeps(NamedTuple):
    """What each sweep saw. Gradients are in whitened coordinates."""

    z: Array
    gain: Array
    gradient: Array  # at the start of the move
    end_gradient: Array
    record: Params


class State(NamedTuple):
    z: Array
    u: Array
    mixing: Params


class Outcome(NamedTuple):
    state: State
    sweeps: Sweeps
    kept: Array  # (slot, axis, pixel)
    mode: Array  # (axis, pixel): the transport's, in the last sweep


def kept_slots(size: int) -> int:
    return max(1, min(64, 2**17 // size))


def mean_sed(model: Model, params: Params, lead: Array, arrays: Arrays) -> Array:
    """ln flux, shape (band,), at the population's centre with `lead` added to its 1/T."""
    centre = model.population.centre(params)
    if model.calibration.long_ridge:
        xp = namespace(centre)
        cooling = xp.log(xp.maximum(1 + lead * xp.exp(centre[1]), 0.1))
        centre = centre - cooling * (xp.arange(len(centre)) == 1)
    pixel = model.dust_pixels(centre[:, None], arrays)
    return model.ln_dust(params, pixel, arrays.photometer)[:, 0]


def shared_parameters(
    model: Model, z: Array, tuning: Tuning, arrays: Arrays
) -> tuple[Params, Array]:
    """The parameters at z, and their log prior.

    The data fix the mean SED times the calibration far better than either, which leaves a curved
    ridge. The last entries of z stand for that product. This is a shear, with unit Jacobian.
    """
    split = len(z) - len(tuning.ridge)
    params, ln_prior = from_vector(model.sample_source, z[:split], arrays)
    errors = z[split:]
    if model.follows_ridge:
        sed = mean_sed(model, params, tuning.ridge_lead, arrays)
        errors -= tuning.ridge @ (sed - tuning.ridge_origin)
    calibration, ln_calibration = from_vector(model.sample_calibration, errors, arrays)
    return params | calibration, ln_prior + ln_calibration


def _draw_hidden(
    model: Model, key: Array, params: Params, state: State, arrays: Arrays
) -> tuple[Hidden, Params]:
    population_key, noise_key = jax.random.split(key)
    residual, variance = model.residual(params, state.u, arrays)
    squared = jnp.minimum(residual**2 / variance, 1e20)
    counted = arrays.present * arrays.live

    def cycle(index: Array, drawn: tuple[Array, Params]) -> tuple[Array, Params]:
        weights_key, mixing_key = jax.random.split(jax.random.fold_in(noise_key, index))
        weights = model.noise.draw_weights(weights_key, drawn[1], squared)
        return weights, model.noise.draw_mixing(mixing_key, weights, counted, arrays.priors)

    # A share of outliers and its weights follow each other slowly, and a cycle is cheap.
    start = jnp.ones_like(squared if model.noise.weighted else squared[:1]), state.mixing
    weights, mixing = lax.fori_loop(0, 3 if state.mixing else 1, cycle, start)
    return Hidden(model.population.draw_hidden(population_key, params, state.u), weights), mixing


class _Held(NamedTuple):
    """What stays fixed for each pixel while the shared parameters move."""

    pixels: Pixels
    hidden: Hidden
    reading: Reading


def _ln_gain(
    model: Model, params: Params, held: _Held, anchor: Anchor, arrays: Arrays
) -> tuple[Array, Array]:
    """How far the pixels' log density in ε has risen at these parameters, and their u."""
    pixels, hidden, reading = held
    tangent = linearise(model, params, hidden.population, anchor, arrays)
    terms = least_squares(model, params, tangent, reading, arrays)
    straight, ln_jacobian = colour(terms, pixels.epsilon)
    offset, ln_stretch = anchor.bend.forward(straight)
    u = once(tangent.point + offset)
    density = model.ln_pixel_density(params, hidden, u, arrays) + ln_jacobian + ln_stretch
    # Summing each pixel's change, not its value, keeps float32 precise at any size.
    return arrays.live @ (density - pixels.ln_density), u


def run_sweeps(model: Model, state: State, moves: Moves, tuning: Tuning, arrays: Arrays) -> Outcome:
    """One program serves the warm-up and the sampling, since compiling takes longer than either."""
    size = len(arrays.live)

    def sweep(index: Array, carried: tuple[Outcome, Params]) -> tuple[Outcome, Params]:
        (state, sweeps, kept, _), params = carried
        z, u, _ = state
        hidden_key, pixel_key = jax.random.split(jax.random.wrap_key_data(moves.seed[index]))
        hidden, mixing = _draw_hidden(model, hidden_key, params, state, arrays)

        def move(block: Array, hidden: Hidden, u: Array, anchor: Anchor, arrays: Arrays) -> tuple:
            key = jax.random.fold_in(pixel_key, block)
            pixels, mode = move_pixels(
                model, key, params | mixing, hidden, u, moves.pixel_steps, anchor, arrays
            )
            reading = read(model, pixels.weights, anchor, arrays)
            return (_Held(pixels, hidden._replace(weights=pixels.weights), reading), mode), ()

        (held, mode), _ = blockwise(move, size, hidden, u, tuning.anchor, arrays)
        u = held.pixels.u

        def ln_posterior(z: Array) -> tuple[Array, Array, tuple[Array, Params]]:
            """Its value and its gradient, with the pixels and parameters at z."""
            shared = partial(shared_parameters, model, tuning=tuning, arrays=arrays)
            (params, ln_prior), backward = jax.vjp(shared, z)

            def gain(_: Array, *pixelwise: Any) -> tuple:
                with_slope = jax.value_and_grad(partial(_ln_gain, model), has_aux=True)
                (value, u), slope = with_slope(params, *pixelwise)
                return u, (value, slope)

            u, (value, slope) = blockwise(gain, size, held, tuning.anchor, arrays)
            (gradient,) = backward((slope, jnp.ones_like(value)))
            return ln_prior + value, gradient, (u, params)

        step, last, momentum = moves.step[index], moves.leapfrogs[index], moves.momentum[index]

        def leapfrog(count: Array, path: tuple) -> tuple:
            z, momentum, first, *_ = path
            z += jnp.where(count == 0, 0, step) * (tuning.metric @ momentum)
            value, gradient, moved = ln_posterior(z)
            gradient = gradient @ tuning.metric
            kick = moves.force * step * jnp.where((count == 0) | (count == last), 0.5, 1)
            here = (value, gradient)
            return z, momentum + kick * gradient, choose(count == 0, here, first), here, moved

        blank = (jnp.zeros((), z.dtype), jnp.zeros_like(z))
        path = lax.fori_loop(0, last + 1, leapfrog, (z, momentum, blank, blank, (u, params)))
        new_z, new_momentum, (value, gradient), (new_value, end_gradient), moved = path
        gain = new_value - value + (momentum @ momentum - new_momentum @ new_momentum) / 2
        z, u, params = choose(gain > moves.threshold[index], (new_z, *moved), (z, u, params))

        record, recorded_u = model.record(params | mixing, u, arrays)
        seen = Sweeps(z, gain, gradient, end_gradient, record)
        sweeps = jax.tree.map(lambda every, one: every.at[index].set(one), sweeps, seen)
        kept = kept.at[moves.slot[index]].set(recorded_u, mode="drop")
        return Outcome(State(z, u, mixing), sweeps, kept, mode), params

    z, u, mixing = state
    params, _ = shared_parameters(model, z, tuning, arrays)
    one = Sweeps(z, z[0], z, z, model.record(params | mixing, u, arrays)[0])
    sweeps = jax.tree.map(lambda x: jnp.broadcast_to(x, (MAX_SWEEPS, *x.shape)), one)
    kept = jnp.zeros((kept_slots(u.shape[1]), *u.shape), u.dtype)
    return lax.fori_loop(0, moves.count, sweep, (Outcome(state, sweeps, kept, u), params))[0]
