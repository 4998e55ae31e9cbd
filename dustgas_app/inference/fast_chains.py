"""Chains of the fast sampler, each in a thread of its own."""

import json
import math
from concurrent.futures import Executor, wait
from dataclasses import replace
from typing import Any

import numpy as np

from dustgas_app.inference import warmup
from dustgas_app.inference.checkpoint import leaves_of, shaped_like
from dustgas_app.inference.draws import CHAINS, Draws, stack_chains
from dustgas_app.inference.engine import Engine
from dustgas_app.inference.kernel import MAX_SWEEPS, Moves, Outcome, kept_slots
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.store import DrawStore
from dustgas_app.inference.watch import Watch

TARGET_ACCEPTANCE = 0.85
STALLED_STEP = 0.2  # a sign that the brightest pixels are not being followed closely enough
MAX_STEP, MAX_LEAPFROGS = 0.8, 24
HUGE_MAP = 250_000  # pixels


class FastChains:
    def __init__(
        self, problem: Problem, settings: FitSettings, pool: Executor, watch: Watch
    ) -> None:
        self.problem, self.pool, self.watch = problem, pool, watch
        self._compile(precise=False)
        self.rng = np.random.default_rng(settings.seed)
        model = problem.model
        # Past a quarter turn, so that successive draws are anticorrelated.
        # That raises the bulk ESS but not the tails', which R-hat waits for in a short run.
        self.duration = 3.0 if model.is_awkward else 2.4 if settings.ess > 1000 else 2.0
        self.pixel_steps = 8 if not model.population.hierarchical else 1
        if not problem.arrays.live.all():
            self.pixel_steps += 3  # only these moves keep the other pixels up with the population
        elif problem.size > HUGE_MAP and model.noise.weighted:
            self.pixel_steps += 2  # a few doubtful measurements would hold up the outlier share

    def _compile(self, *, precise: bool) -> None:
        model = replace(self.problem.model, has_bright_pixels=precise)
        self.engine = Engine(replace(self.problem, model=model))
        while wait([self.engine.program], timeout=0.1).not_done:
            self.watch(stage="Compiling")

    def _find_bulk(self) -> None:
        state, self.tuning = warmup.approach(self.engine, self.rng, self.watch, self.pool)
        self.on_device = self.engine.to_device(self.tuning)
        self.states, self.step = [state] * CHAINS, 0.7
        self._scatter()
        self._tune_step(rounds=3)

    def _rescue(self) -> bool:
        """Start again with a more precise map, if the step has stalled for want of one."""
        model = self.engine.model
        stalled = self.step < STALLED_STEP and model.calibration.long_ridge
        if not stalled or model.has_bright_pixels:
            return False
        self._compile(precise=True)
        self.warm_up()
        return True

    @property
    def _is_far_from_gaussian(self) -> bool:
        return self.engine.arrays.live.sum() <= 512 or self.engine.model.is_awkward

    def warm_up(self) -> None:
        self._find_bulk()
        if self._rescue():
            return
        if self._is_far_from_gaussian:  # so its shape is learnt by running
            for length in (60, 150):
                self._learn(self._trial(length))
            self._rescue()

    def state(self) -> dict[str, Any]:
        scalars = [self.step, self.duration, self.pixel_steps, self.rng.bit_generator.state]
        return {
            "scalars": json.dumps(scalars),
            "arrays": leaves_of((self.states, self.tuning)),
            "precise": self.engine.model.has_bright_pixels,
        }

    def restore(self, state: dict[str, Any]) -> None:
        if state["precise"]:
            self._compile(precise=True)
        scalars = json.loads(state["scalars"].item())
        self.step, self.duration, self.pixel_steps, self.rng.bit_generator.state = scalars
        template = [self.engine.start] * CHAINS, self.engine.start_tuning
        self.states, self.tuning = shaped_like(template, state["arrays"])
        self.on_device = self.engine.to_device(self.tuning)

    def _run(self, moves: list[Moves]) -> list[Outcome]:
        self.watch()
        tunings = [self.on_device] * CHAINS
        outcomes = list(self.pool.map(self.engine.run, self.states, moves, tunings))
        self.states = [outcome.state for outcome in outcomes]
        return outcomes

    def _scatter(self) -> None:
        """R-hat can only tell if the chains start apart."""
        size = len(self.states[0].z)
        self._run(
            [
                self.engine.moves(
                    1,
                    seed=warmup.seeds(self.rng, 1),
                    momentum=self.rng.standard_normal(size),
                    step=1.5,
                    leapfrogs=1,
                    threshold=-5 * size,
                )
                for _ in self.states
            ]
        )

    def _trial(self, length: int) -> DrawStore:
        store = DrawStore(capacity=32)
        while store.length < length:
            self.advance(store, length - store.length)
        return store

    def _move_anchor(self, draws: Draws) -> None:
        params = {name: v[:, draws.kept_at].mean((0, 1)) for name, v in draws.record.items()}
        u = draws.u.mean((0, 1)).take(np.arange(self.engine.size), axis=-1, mode="wrap")
        self.tuning = warmup.with_anchor(self.engine, self.tuning, params, u)
        self.on_device = self.engine.to_device(self.tuning)

    def _tune_step(self, rounds: int) -> None:
        length = 8 if self.engine.size > 512 else 20
        for done in range(rounds + 8):
            draws = self._trial(length).draws()
            acceptance = draws.stats["acceptance_rate"].mean()
            if acceptance < 0.3:  # more often a stale anchor than a long step
                self._move_anchor(draws)
            # The rejection rate grows as the square of the step.
            ratio = math.sqrt((1 - TARGET_ACCEPTANCE) / (1.001 - acceptance))
            change = np.clip(ratio, 0.4, 2.5 if acceptance > 0.95 else 1.25)
            self.step = min(MAX_STEP, self.step * float(change) ** (1 if done < 2 else 0.7))
            settled = acceptance > 0.6 and (acceptance < 0.95 or self.step > MAX_STEP / 2)
            if done + 1 >= rounds and settled:
                break
        # Whole steps may overshoot the duration, and a width about zero then mixes half as fast.
        self.step = min(self.step, self.duration / self.leapfrogs)

    @property
    def leapfrogs(self) -> int:
        return min(MAX_LEAPFROGS, max(2, round(self.duration / self.step)))

    def advance(self, store: DrawStore, most: int) -> None:
        """Add up to `most` draws, in a call short enough to cancel."""
        engine, rng, leapfrogs = self.engine, self.rng, self.leapfrogs
        budget = max(1, 500_000 // (engine.size * (leapfrogs + 2)))
        count = min(most, MAX_SWEEPS, budget, kept_slots(engine.size) * store.stride)
        wanted = store.wanted(count)
        moves = []
        for _ in self.states:
            # A few short steps let a chain out of a narrow place.
            jitter = rng.uniform(0.7, 1.25, count) * np.where(rng.random(count) < 0.06, 0.3, 1)
            moves.append(
                engine.moves(
                    count,
                    pixel_steps=self.pixel_steps,
                    force=1,
                    seed=warmup.seeds(rng, count),
                    momentum=rng.standard_normal((count, len(self.tuning.metric))),
                    step=self.step * jitter,
                    leapfrogs=leapfrogs,
                    slot=np.where(wanted, wanted.cumsum() - 1, MAX_SWEEPS),
                    threshold=-rng.standard_exponential(count),
                )
            )
        outcomes = self._run(moves)
        sweeps = stack_chains([outcome.sweeps for outcome in outcomes])
        stats = {
            "acceptance_rate": np.nan_to_num(np.exp(np.minimum(sweeps.gain, 0))),
            "n_steps": np.full(sweeps.gain.shape, leapfrogs),
        }
        kept = np.stack([outcome.kept[: wanted.sum(), :, : engine.count] for outcome in outcomes])
        gradient = sweeps.gradient @ np.linalg.inv(self.tuning.metric)  # in z: the metric changes
        store.add(sweeps.record | {"z": sweeps.z, "gradient": gradient}, stats, kept)

    def refine(self, store: DrawStore) -> None:
        """Correct a metric that came from the curvature at one point. The draws stay valid."""
        if not self._is_far_from_gaussian:
            self._adapt_metric(store)

    def _adapt_metric(self, store: DrawStore) -> None:
        record = store.draws(pixels=False).record
        metric = warmup.adapted_metric(self.tuning.metric, record["z"], record["gradient"])
        self.tuning = self.tuning._replace(metric=metric)
        self.on_device = self.on_device._replace(metric=self.engine.to_device(metric))

    def _learn(self, store: DrawStore) -> None:
        self._adapt_metric(store)
        self._move_anchor(store.draws())
        self._tune_step(rounds=3)

    def retune(self, store: DrawStore) -> bool:
        """Learn from a run that mixed slowly. True means that its draws are now warm-up."""
        self.pixel_steps += 1
        self.duration *= 1.3
        self._learn(store)
        self._rescue()
        return True
