"""The app's behaviour, without a browser."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

import dustgas_app as dg
from dustgas_app.app import fitting, loading, picking
from dustgas_app.app.explorer import TABS
from dustgas_app.app.flags import as_controls
from dustgas_app.app.state import HIGHLIGHT
from dustgas_app.app.views.words import trust_badges


def rows(mask):
    return np.flatnonzero(mask).tolist()


def test_replace_add_subtract_and_undo(small):
    state = dg.Explorer(small).state
    state.pick([1, 2, 3], "Replace")
    state.pick([4], "Add")
    state.highlight([7, 8], "Replace")
    state.pick([2], "Subtract")
    assert (rows(state.data.mask), rows(state.selection)) == ([1, 3, 4], [7, 8])
    state.undo()
    state.undo()
    assert (rows(state.data.mask), rows(state.selection)) == ([1, 2, 3, 4], [])
    state.undo()
    state.undo()
    assert np.array_equal(state.data.mask, small.mask)
    with pytest.raises(dg.InputError, match="nothing to undo"):
        state.undo()


def test_thresholds(small):
    assert np.array_equal(picking.above(small, "CO S/N", 3), small.co / small.co_error > 3)
    with pytest.raises(dg.InputError, match="no CO"):
        picking.above(replace(small, co=None, co_error=None), "CO S/N", 3)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda state: state.configure(fixed_beta=1.8), "settings"),
        (lambda state: state.pick([0], "Add"), "pixels"),
        (lambda state: state.adopt(replace(state.data, error=2 * state.data.error), None), "data"),
    ],
)
def test_a_fit_is_never_shown_as_current_after_a_change(small_fit, change, reason):
    state = dg.Explorer(small_fit).state
    result = state.shown
    assert "✓ converged" in trust_badges(state, result)
    change(state)
    assert reason in state.staleness(result) and "✓" not in trust_badges(state, result)
    state.recall(result)
    assert state.shown is result and not state.staleness(result)


def test_fits_queue_and_a_failure_keeps_earlier_results(small, small_fit):
    explorer = dg.Explorer(small)
    explorer.start_fit("short", max_sweeps=20)
    explorer.start_fit("full", max_sweeps=None)
    fit = explorer.wait()
    assert fit.posterior.equals(small_fit.posterior) and explorer.state.target == HIGHLIGHT
    assert "not converged" in trust_badges(explorer.state, explorer.state.results[0])

    explorer.start_fit(bands=["PACS_100"])
    with pytest.raises(dg.InputError, match="band"):
        explorer.wait()
    assert list(explorer.fits) == ["short", "full"] and explorer.fit is fit


def test_cancel_brings_back_the_earlier_fit(small_fit):
    explorer = dg.Explorer(small_fit)
    state = explorer.state
    explorer.start_fit(ess=90_000)
    (job,) = state.jobs.of_kind("fit")
    while not state.shown.fit.provisional and not job.finished:
        job.cancel.wait(0.05)
        state.jobs.poll()
    assert explorer.fit is None and "provisional" in trust_badges(state, state.shown)
    fitting.cancel_fit(state)
    assert explorer.wait() is small_fit and len(explorer.fits) == 1


def test_a_bad_file_costs_nothing(small_fit, maps):
    state = dg.Explorer(small_fit).state
    loading.receive(state, "../cut.fits", maps[0].read_bytes()[:4000])
    state.jobs.wait()
    assert state.notice.error and state.notice.text.startswith("cut.fits")
    assert state.shown.fit is small_fit and state.data is small_fit.data
    assert [path.name for path in state.scratch.iterdir()] == ["uploads"]


@pytest.mark.parametrize("picked", [0, 1, 60])
def test_every_tab_opens_before_a_fit(small, picked):
    explorer = dg.Explorer(small.select(np.flatnonzero(small.mask)[:picked]))
    explorer.__panel__()
    for name in TABS:
        explorer._open_tab(name)
    assert explorer.state.notice is None
    assert bool(explorer._tabs["Overview"].views[0].hint.object) == (picked == 0)
    explorer.close()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Give its own with --beam.", "Give its own with “Beam”."),
        ("as in --band FILE=SPIRE_250", "as in “Band” = SPIRE_250"),
        ("Give --sky or --error", "Give “Draw background” or “Use as”"),
        ("--resolution-pc needs --distance", "“resolution [pc]” needs “Distance”"),
        ("--beam-area changes that; see m51--sky.fits and --sky.fits", None),
    ],
)
def test_messages_name_the_controls_that_there_are(message, shown):
    assert as_controls(message) == (shown or message)


def test_a_closed_explorer_is_released_with_its_uploads(small_fit):
    explorer = dg.Explorer(small_fit)
    explorer.__panel__()
    folder, state = explorer.state.scratch, weakref.ref(explorer.state)
    explorer.close()
    del explorer
    gc.collect()
    assert state() is None and not folder.exists()
