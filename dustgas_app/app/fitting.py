"""Running fits in the background, and keeping their results."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import dustgas_app as dg
from dustgas_app.app import picking
from dustgas_app.app.queues import COMPILING, FITS, Job
from dustgas_app.app.state import HIGHLIGHT, PICK, State, unused_name
from dustgas_app.app.workspace import Result, same_rows
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import FitSettings
from dustgas_app.plots import memo
from dustgas_app.plots.estimates import Estimates

PREVIEW_INTERVAL = 2.0  # seconds, at least
SETTLING = 1.5  # seconds without a change, before compiling for it
MAX_QUEUED = 8
MAX_KEPT = 30
SLOW_TO_SUMMARISE = 3000  # pixels


def default_name(data: Observations, settings: FitSettings) -> str:
    return f"{data.label or 'Fit'}, {settings.title}, {data.mask.sum():,} px"


def ready_to_draw(fit: Any) -> Any:
    """Do the first screen's slow sums here in the worker, so that no tab waits for them."""
    known = Estimates.of(fit)
    for name in fit.quantities:
        known.hb(name)
    if fit.hierarchical:
        memo.population_paths(fit)
        for pair in (
            [("log_co", "T")]
            if fit.data.co is not None
            else [(known.column, "beta"), (known.column, "T")]
        ):
            memo.binned(fit, *pair)
    return fit


def start_fit(state: State, name: str = "") -> None:
    """Queue a fit of the pixels and settings as they are now."""
    data, settings, recipe = state.data, state.settings, state.recipe
    if not data.mask.any():
        raise InputError("No pixels are picked: lasso some on the map")
    _check_queue(state)
    if len(state.results) >= MAX_KEPT:
        raise InputError(f"{MAX_KEPT} fits are kept already: delete one on the Compare tab")
    name = name.strip() or default_name(data, settings)

    def work(job: Job) -> Any:
        due = 0.0

        def report(progress: Any) -> None:
            nonlocal due
            job.stage, job.fraction = progress.stage, progress.fraction
            if progress.snapshot is not None and (start := time.monotonic()) > due:
                job.preview = ready_to_draw(progress.snapshot())
                now = time.monotonic()
                due = now + max(PREVIEW_INTERVAL, 10 * (now - start))  # a tenth of the time at most

        return ready_to_draw(dg.fit(data, **settings.changed(), progress=report, cancel=job.cancel))

    def preview(fit: Any) -> None:
        if same_rows(data, state.data):
            earlier = (
                state.shown.replaces if state.shown and state.shown.fit.provisional else state.shown
            )
            state.show(Result(name, fit, recipe, replaces=earlier))

    def failed(cause: str) -> None:
        _drop_preview(state)
        state.complain(cause)

    job = Job(
        name="The fit",
        kind="fit",
        work=work,
        on_preview=preview,
        on_failure=failed,
        on_done=lambda fit: keep(state, Result(name, fit, recipe)),
    )
    state.notice = None
    state.jobs.submit(FITS, job)
    state.param.trigger("fit_started")


def keep(state: State, result: Result) -> None:
    result.name = unused_name(result.name, state.results)
    state.results = (*state.results, result)
    if len(result.fit.pixels) > SLOW_TO_SUMMARISE:
        state.jobs.submit(COMPILING, Job(name="Summarising", work=lambda _: _warm(result.fit)))
    if not same_rows(result.fit.data, state.data):
        state.tell(f"“{result.name}” has finished. It is of other data: choose it under Fits.")
        return
    state.show(result)
    # Now the lasso explores the result, unless the user is already picking the next region.
    if state.target == PICK and not state.staleness(result) and not state.jobs.of_kind("fit"):
        state.param.update(target=HIGHLIGHT, mode="Replace")
    if state.focus not in result.fit.pixels:
        state.focus = picking.clearest(result.fit.data.select(result.fit.pixels))


def _warm(fit: Any) -> None:
    """The other tabs' slow sums."""
    known = Estimates.of(fit)
    for summarise in memo.residuals, memo.p_values, memo.relations:
        summarise(fit)
    for name in "beta", "T":
        memo.binned(fit, known.column, name)


def take_in(state: State, result: Result) -> None:
    """Keep and show a fit that was made elsewhere, with its data."""
    state.adopt(result.fit.data, result.recipe, settings=result.fit.settings)
    keep(state, result)


def cancel_fit(state: State) -> None:
    """Stop the running fit; the next in the queue then starts."""
    state.jobs.cancel(*state.jobs.of_kind("fit")[:1])
    _drop_preview(state)


def _drop_preview(state: State) -> None:
    if state.shown is not None and state.shown.fit.provisional:
        earlier = state.shown.replaces
        state.show(earlier if earlier in state.results else None)


def start_test(state: State, name: str, test: Callable[..., Any]) -> None:
    """Queue `holdout_test` or `zero_level_test` of the fit on show."""
    result = state.shown
    if result is None or result.fit.provisional:
        raise InputError(f"The {name} needs a finished fit")

    def done(outcome: Any) -> None:
        result.checks[name] = outcome
        state.param.trigger("checked")

    _start_refits(state, name, partial(test, result.fit), done)


def start_scoring(state: State) -> None:
    """Queue `compare_predictions` of the fits that are ticked."""
    fits = state.compared()
    score = partial(dg.compare_predictions, fits)
    keys = state.compared_keys()
    _start_refits(state, "comparison", score, lambda t: state.param.update(scores=(keys, t)))


def _start_refits(
    state: State, name: str, refit: Callable[..., Any], done: Callable[[Any], Any]
) -> None:
    def work(job: Job) -> Any:
        def report(progress: Any) -> None:
            job.stage, job.fraction = f"{name}: {progress.stage.lower()}", progress.fraction

        return refit(progress=report, cancel=job.cancel)

    _check_queue(state)
    state.jobs.submit(FITS, Job(name=f"The {name}", kind="fit", work=work, on_done=done))


def _check_queue(state: State) -> None:
    if len(state.jobs.of_kind("fit")) >= MAX_QUEUED:
        raise InputError(f"{MAX_QUEUED} jobs are queued already: wait for one, or cancel")


def rename(state: State, result: Result, name: str) -> None:
    if name.strip() and name.strip() != result.name:
        result.name = unused_name(name.strip(), state.results)
        state.param.trigger("results")


def delete(state: State, result: Result) -> None:
    state.results = tuple(other for other in state.results if other is not result)
    if state.shown is result:
        state.show(None)


def keep_compiled(state: State) -> None:
    """Compile for the pixels and settings on screen, while the user is still looking at them."""

    def precompile(*_: Any) -> None:
        data, settings = state.data, state.settings

        def work(job: Job) -> None:
            if not job.cancel.wait(SETTLING):
                dg.precompile(data, **settings.changed())

        job = Job(name="Compiling", kind="compile", work=work)
        state.jobs.submit(COMPILING, job, supersede=True)

    state.param.watch(precompile, ["data", "settings"])
    if state.shown is None:
        precompile()
