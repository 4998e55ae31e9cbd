"""Chains of NumPyro's own NUTS, as a slow reference for the fast sampler."""

from concurrent.futures import Executor
from typing import Any

import jax
import numpy as np
from numpyro.infer import NUTS, init_to_value

from dustgas_app.inference.draws import CHAINS, stack_chains
from dustgas_app.inference.model import TRACING
from dustgas_app.inference.noise import Params
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.store import DrawStore
from dustgas_app.inference.watch import Watch

WARMUP = 500


class NutsChains:
    def __init__(
        self, problem: Problem, settings: FitSettings, pool: Executor, watch: Watch
    ) -> None:
        self.pool, self.watch = pool, watch
        watch(stage="Compiling")
        start = problem.start | {"u": problem.start_pixels.T}
        with jax.enable_x64(True), TRACING:
            start, arguments = jax.tree.map(jax.numpy.asarray, (start, (problem.arrays,)))
            kernel = NUTS(problem.model, init_strategy=init_to_value(values=start))
            keys = jax.random.split(jax.random.PRNGKey(settings.seed), CHAINS)
            first = kernel.init(keys[0], WARMUP, model_args=arguments)
            self.states = [first._replace(rng_key=key) for key in keys]

            def step(state: Any) -> tuple[Any, Params]:
                state = kernel.sample(state, arguments, {})
                return state, kernel.postprocess_fn(arguments, {})(state.z)

            lowered = jax.jit(step).lower(first)
        self._step = lowered.compile()

    def warm_up(self) -> None:
        for done in range(WARMUP):
            self.watch(stage="Warming up", fraction=0.2 * done / WARMUP)
            self._iterate()

    def _iterate(self) -> tuple[Params, Params]:
        def one(state: Any) -> tuple[Any, Params]:
            with jax.enable_x64(True):
                state, sites = self._step(state)
                stats = {
                    "acceptance_rate": state.accept_prob,
                    "n_steps": state.num_steps,
                    "diverging": state.diverging,
                }
                return state, jax.tree.map(lambda x: np.asarray(x)[None], (sites, stats))

        states, seen = zip(*self.pool.map(one, self.states), strict=True)
        self.states = list(states)
        return stack_chains(list(seen))

    def advance(self, store: DrawStore, most: int) -> None:
        sites, stats = self._iterate()
        prefix = "record/"
        record = {n.removeprefix(prefix): v for n, v in sites.items() if n.startswith(prefix)}
        store.add(record, stats, sites["pixels"])

    def refine(self, store: DrawStore) -> None:
        """Stock NUTS adapts only in its warm-up."""

    def retune(self, store: DrawStore) -> bool:
        return False
