"""What a whole galaxy needs, tried on a small map."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import dustgas_app as dg
from dustgas_app.inference import checkpoint, sampling
from dustgas_app.inference.tally import Tally
from dustgas_app.results.intervals import summarise, summarise_tally


@given(st.integers(0, 2**32).map(np.random.default_rng), st.floats(0.01, 0.4))
def test_a_tally_gives_the_summary_of_all_its_draws(rng, skew):
    draws = rng.lognormal(3, skew, size=(1500, 4))
    tally = Tally.around(draws[:20])
    tally.add(draws)
    found, exact = summarise_tally(tally), summarise(draws)
    assert found["sd"] == pytest.approx(exact["sd"])
    assert (abs(found["median"] - exact["median"]) < 0.06 * exact["sd"]).all()
    inside = (found["low"] < draws) & (draws < found["high"])
    assert inside.mean(axis=0) == pytest.approx(0.95, abs=0.012)
    assert found["high"] - found["low"] == pytest.approx(exact["high"] - exact["low"], rel=0.08)


@pytest.fixture
def tallied(monkeypatch):
    monkeypatch.setattr(sampling, "TALLIED", 0)
    monkeypatch.setattr(sampling, "_capacity", lambda *_: 40)


def test_a_tallied_fit_summarises_more_than_the_draws_that_it_keeps(small, small_fit, tallied):
    fit = dg.fit(small)
    assert fit.pixel_draws.sizes["sample"] <= 80 and fit.quantities == small_fit.quantities
    for name in fit.quantities:
        ours, usual = (f.pixel_summary for f in (fit, small_fit))
        miss = (ours[f"{name}_median"] - usual[f"{name}_median"]) / usual[f"{name}_sd"]
        assert np.sqrt(np.mean(miss**2)) < 0.12  # the kept draws alone would give 0.16 or more


def test_an_interrupted_fit_resumes_to_the_same_result(small, tallied, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    path, cancel, stages = tmp_path / "state", threading.Event(), set()
    whole = dg.fit(small)
    with pytest.raises(dg.Cancelled):
        dg.fit(small, checkpoint=path, cancel=cancel, progress=lambda p: p.ess and cancel.set())
    resumed = dg.fit(small, checkpoint=path, progress=lambda p: stages.add(p.stage))
    assert "Sampling" in stages and "Warming up" not in stages
    xr.testing.assert_identical(resumed.tree, whole.tree)

    dg.fit(small, seed=1, checkpoint=path, max_sweeps=20, progress=lambda p: stages.add(p.stage))
    assert "Warming up" in stages


def test_a_users_file_is_not_taken_for_a_checkpoint(small, tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(dg.InputError, match="not a checkpoint"):
        dg.fit(small, checkpoint=path)
    assert path.read_text() == "mine"


def test_oversampling_does_not_shrink_the_populations_errors():
    coarse = dg.simulate("demo", pixels=30)
    grid, rows = coarse.grid, np.arange(len(coarse)).repeat(4)
    fine_grid = replace(
        grid,
        x=2 * grid.x[rows] + np.arange(len(rows)) % 2,
        y=2 * grid.y[rows] + np.arange(len(rows)) // 2 % 2,
        pixel_size=grid.beam / 2,
    )
    names = ("flux", "error", "mask", "co", "co_error", "ra", "dec")
    fine = replace(
        coarse, grid=fine_grid, truth=None, **{n: getattr(coarse, n)[rows] for n in names}
    )
    one, four = dg.fit(coarse, ess=1000), dg.fit(fine, ess=1000)
    assert four.converged and len(four.pixels) == 120 and "30 beam-spaced" in four.notes[0]
    for name in ("slope", "rho_T_beta", "sigma_T"):
        sd = one.posterior[name].values.std()
        assert four.posterior[name].values.std() == pytest.approx(sd, rel=0.15)
    widths = four.pixel_summary["T_sd"].values.reshape(30, 4)
    assert np.median(widths[:, 1:] / widths[:, :1]) == pytest.approx(1, abs=0.05)
