"""Runs chains until their own diagnostics pass, or a cap is reached."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dustgas_app.inference.checkpoint import Checkpoint
from dustgas_app.inference.draws import CHAINS, Convergence, Draws, diagnose
from dustgas_app.inference.fast_chains import FastChains
from dustgas_app.inference.nuts_chains import NutsChains
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.store import Describe, DrawStore
from dustgas_app.inference.watch import Watch

SLOW = 0.06  # effective draws per sweep, below which the sampler changes tactics
MAX_RETUNES = 3
YOUNG = 300  # sweeps: the first diagnosis comes by then, and the metric may still be refined
TALLIED = 20_000  # pixels, above which too few draws are kept to summarise them


class Run(NamedTuple):
    draws: Draws
    diagnostics: xr.Dataset
    convergence: Convergence


def _capacity(problem: Problem, settings: FitSettings) -> int:
    """Pixel draws to keep for each chain; thinning leaves between half of them and all."""
    if not problem.model.population.hierarchical:
        return max(2000, 4 * settings.ess)  # convergence is judged on these
    return int(np.clip(2_000_000 // problem.size, 40, 500))


def _judge(problem: Problem, store: DrawStore, *, pixels: bool) -> Run:
    hierarchical = problem.model.population.hierarchical
    draws = store.draws(pixels=pixels or not hierarchical)
    diagnostics = [diagnose(draws.reported())]
    if not hierarchical:
        diagnostics.append(diagnose(xr.Dataset({"u": (("chain", "draw", "axis", "row"), draws.u)})))
    return Run(draws, diagnostics[0], Convergence.of(*diagnostics))


def sample(
    problem: Problem,
    settings: FitSettings,
    watch: Watch,
    *,
    preview: Callable[[Run], Any],
    describe: Describe,
    checkpoint: Checkpoint | None,
) -> Run:
    """`preview` turns an unfinished run into what `Progress.snapshot` returns."""

    def snapshot(store: DrawStore) -> Any:
        return preview(_judge(problem, store, pixels=True))

    new_store = partial(
        DrawStore, _capacity(problem, settings), describe if problem.size > TALLIED else None
    )
    saved = checkpoint.read() if checkpoint else None
    kind: Any = FastChains if settings.sampler == "fast" else NutsChains
    with ThreadPoolExecutor(CHAINS, thread_name_prefix="dustgas-chain") as pool:
        chains, store = kind(problem, settings, pool, watch), new_store()
        if saved:
            chains.restore(saved["chains"])
            store.restore(saved["store"])
            goal, left, retunes = saved["plan"].tolist()
        else:
            chains.warm_up()
            goal = int(np.clip(settings.ess // 2, 100, YOUNG))
            left, retunes = settings.sweep_cap, 0
        shown, expected = 0.2, 2.0 * goal
        while True:
            goal = min(goal, left)
            while store.length < goal:
                chains.advance(store, goal - store.length)
                if checkpoint and checkpoint.is_due:
                    state = {"chains": chains.state(), "store": store.state()}
                    checkpoint.write(state | {"plan": [goal, left, retunes]})
                shown = max(shown, 0.2 + 0.78 * store.length / max(expected, goal))
                watch(stage="Sampling", fraction=shown)
                if store.length >= 20:
                    watch(snapshot=partial(snapshot, store.copy()))
            run = _judge(problem, store, pixels=False)
            ess = run.convergence.ess
            watch(ess=ess)
            if run.convergence.meets(settings.ess) or goal == left:
                return run._replace(draws=store.draws())
            slow = ess < SLOW * CHAINS * goal / 2**retunes
            if slow and retunes < MAX_RETUNES and left > 3 * goal and chains.retune(store):
                left, goal, retunes = left - goal, 2 * goal, retunes + 1
                store, expected = new_store(), 3 * goal
            else:
                if goal <= YOUNG and not retunes:
                    chains.refine(store)
                expected = goal * max(1.2, 1.08 * settings.ess / max(ess, 1))
                goal = int(min(expected, 8 * goal if ess > 100 else 2 * goal))
