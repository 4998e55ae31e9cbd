"""Finds the posterior's bulk, and the coordinates in which it is round."""

from concurrent.futures import Executor

import numpy as np

from dustgas_app.inference.anchor import make_anchor
from dustgas_app.inference.draws import CHAINS
from dustgas_app.inference.engine import Engine
from dustgas_app.inference.kernel import State, Sweeps, Tuning, mean_sed
from dustgas_app.inference.noise import Params
from dustgas_app.inference.watch import Watch

PROBE = 0.3  # in standard deviations, once the metric has settled
MAX_ROUNDS = 15
REACH = {"T": 4.0, "ln_T": 0.3, "beta": 0.8, "beta_change": 0.8}  # of an anchor in one round


def seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**32, size=(count, 2), dtype="u4")


def with_anchor(engine: Engine, tuning: Tuning, params: Params, u: np.ndarray) -> Tuning:
    anchor = make_anchor(engine.model, params, u, float(tuning.anchor.follow), engine.arrays)
    return tuning._replace(anchor=anchor)


def _with_ridge(engine: Engine) -> Tuning:
    """Follow the calibration's ridge as far as it, not chance, is what moves the mean T."""
    tuning, loading = engine.start_tuning, engine.arrays.loading
    if not (engine.model.follows_ridge and engine.model.population.hierarchical):
        return tuning
    sensitivity = np.median(tuning.anchor.jacobian[:, : len(loading)], axis=-1)
    ridge_variance = np.sum((np.linalg.pinv(sensitivity.T)[1] @ loading) ** 2)
    follow = ridge_variance / (ridge_variance + 0.2**2 / engine.arrays.live.sum())
    damped = loading @ loading.T + 0.003**2 * np.eye(len(loading))
    # The brightest pixels decide which way the ridge bends.
    anchor = tuning.anchor
    weight = engine.arrays.live * np.median(anchor.signal / anchor.sd, axis=0) ** 2
    lead = np.average(np.exp(-anchor.u[1]), weights=weight) - np.exp(-anchor.centre[1])
    return tuning._replace(
        anchor=anchor._replace(follow=follow),
        ridge=follow * np.linalg.solve(damped, loading).T,
        ridge_origin=mean_sed(engine.model, engine.start_params, lead, engine.arrays),
        ridge_lead=np.asarray(lead),
    )


def _bounded(metric: np.ndarray) -> np.ndarray:
    """A flat direction must not send a step far into the tails."""
    left, widths, right = np.linalg.svd(metric)
    return (left * widths.clip(max=2)) @ right


def _derivatives(
    engine: Engine, state: State, tuning: Tuning, seed: np.ndarray, pool: Executor
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and minus the Hessian, from moves under one seed that are always refused."""

    def probe(axes: np.ndarray) -> Sweeps:
        moves = engine.moves(len(axes), momentum=axes, step=PROBE, leapfrogs=1, seed=seed)
        return engine.run(state, moves, tuning).sweeps

    seen = list(pool.map(probe, np.array_split(np.eye(len(state.z)), CHAINS)))
    falls = np.vstack([part.gradient - part.end_gradient for part in seen])
    return seen[0].gradient[0], falls.astype(float) / PROBE


def approach(
    engine: Engine, rng: np.random.Generator, watch: Watch, pool: Executor
) -> tuple[State, Tuning]:
    """Newton's method on the shared parameters, with the pixels redrawn between steps."""
    state, tuning = engine.start, _with_ridge(engine)
    size = len(state.z)
    reach = np.array([[REACH.get(axis, 2.0)] for axis in engine.model.population.axes])
    stride = 0.5 if engine.model.calibration.long_ridge else 2  # flat tails invite a leap
    on_device = engine.to_device(tuning)
    for done in range(MAX_ROUNDS):
        watch(stage="Warming up", fraction=0.15 * (1 - 0.7**done))
        outcome = engine.run(state, engine.moves(2, pixel_steps=2, seed=seeds(rng, 2)), on_device)
        params = {name: values[-1] for name, values in outcome.sweeps.record.items()}
        step = np.nan_to_num(outcome.mode - tuning.anchor.u)
        step /= np.abs(step / reach).max(axis=0).clip(1)
        tuning = with_anchor(engine, tuning, params, tuning.anchor.u + step)
        on_device = engine.to_device(tuning)
        state = engine.run(
            outcome.state, engine.moves(1, pixel_steps=3, seed=seeds(rng, 1)), on_device
        ).state

        seed = seeds(rng, 1)
        gradient, hessian = _derivatives(engine, state, on_device, seed, pool)
        if not np.isfinite(hessian).all():
            tuning = tuning._replace(metric=tuning.metric / 4)
            continue
        curvatures, directions = np.linalg.eigh(hessian + hessian.T)
        whitening = directions / np.sqrt(np.abs(curvatures / 2).clip(1e-3))
        metric = _bounded(tuning.metric @ whitening)
        newton = np.linalg.solve(tuning.metric, metric).T @ gradient
        change = np.linalg.svdvals(np.linalg.solve(tuning.metric, metric))
        tuning = tuning._replace(metric=metric)
        on_device = on_device._replace(metric=engine.to_device(metric))
        if newton @ newton < 4 * size and np.abs(np.log(change)).max() < np.log(2.5):
            break
        newton /= max(1, np.abs(metric @ newton).max() / stride)
        lengths = [1, 0.4, 0.15, 0.05]
        search = engine.moves(4, momentum=newton, step=lengths, leapfrogs=1, threshold=0, seed=seed)
        state = engine.run(state, search, on_device).state
    return state, tuning


def _root(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.sqrt(values.clip(1e-12 * values.max()))) @ vectors.T


def adapted_metric(metric: np.ndarray, z: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """The geometric mean of the draws' covariance and the inverse of their gradients'.

    The two agree for a Gaussian. Otherwise the first is too wide for the narrow places, and the
    second too narrow for the tails. The nutpie sampler adapts in this way.
    """
    size = len(metric)

    def covariance(rows: np.ndarray) -> np.ndarray:
        trust = 3 * size  # draws' worth of the metric in hand
        return (rows.T @ rows + trust * np.eye(size)) / (len(rows) + trust)

    z, gradient = (values.reshape(-1, size).astype(float) for values in (z, gradient))
    spread = covariance(np.linalg.solve(metric, (z - z.mean(axis=0)).T).T)
    gradient = gradient @ metric
    # A visit to one narrow place must not set the scale for all.
    length = np.linalg.norm(gradient, axis=1, keepdims=True)
    gradient = np.nan_to_num(gradient / (length / (2.5 * np.nanmedian(length))).clip(1))
    stiffness = _root(covariance(gradient))
    return _bounded(
        metric @ np.linalg.solve(stiffness, _root(_root(stiffness @ spread @ stiffness)))
    )
