"""From observations to a `Fit`."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike
from dustgas_app.inference.checkpoint import Checkpoint
from dustgas_app.inference.chi2 import minimise
from dustgas_app.inference.engine import Engine
from dustgas_app.inference.photometry import choose_photometry
from dustgas_app.inference.problem import build_problem
from dustgas_app.inference.sampling import Run, sample
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.watch import Progress, Watch
from dustgas_app.results.assembly import assemble, describe
from dustgas_app.results.chi2_table import chi2_table
from dustgas_app.results.fit import Fit


def fit(
    data: Observations,
    model: str = "joint",
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: threading.Event | None = None,
    checkpoint: PathLike | None = None,
    **settings: Any,
) -> Fit:
    """Fit the pixels of `data.mask`. `settings` are the fields of `FitSettings`.

    Runs until every reported parameter has a bulk ESS of `ess` and R-hat < 1.01. At the cap on
    sweeps it returns a fit whose `converged` is False. Raises InputError for a problem that cannot
    be fitted, and Cancelled once `cancel` is set. `progress` is called in the caller's thread.
    A long run of the fast sampler keeps its state in the file `checkpoint`, and resumes from it.
    """
    options, watch = FitSettings.of({"model": model, **settings}), Watch(progress, cancel)
    watch()
    photometry = choose_photometry(data, options)
    minima = minimise(photometry, options.fixed_beta)
    problem = build_problem(photometry, minima, options)
    chi2 = chi2_table(data, photometry, minima, options)
    lay_out = partial(
        assemble, data=data, settings=options, photometry=photometry, problem=problem, chi2=chi2
    )

    def finish(run: Run, provisional: bool = True) -> Fit:
        return Fit(lay_out(run, provisional=provisional), data)

    resumable = options.sampler == "fast"
    run = sample(
        problem,
        options,
        watch,
        preview=finish,
        describe=partial(describe, problem, data, photometry.rows, options),
        checkpoint=Checkpoint(checkpoint, problem, options) if checkpoint and resumable else None,
    )
    watch(stage="Summarising", fraction=0.99)
    return finish(run, provisional=False)


def precompile(data: Observations, model: str = "joint", **settings: Any) -> None:
    """Compile what `fit` will need. Does nothing for a problem that `fit` would refuse."""
    try:
        options = FitSettings(model=model, **settings)
        photometry = choose_photometry(data, options)
        problem = build_problem(photometry, minimise(photometry, options.fixed_beta), options)
    except InputError:
        return
    Engine(problem).program.result()
