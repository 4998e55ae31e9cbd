from dataclasses import replace

import arviz
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dustgas_app as dg
from benchmarks import laws
from dustgas_app.results.intervals import summarise

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(rngs, st.integers(5, 400))
def test_intervals_are_arvizs(rng, count):
    draws = rng.lognormal(size=(count, 1))
    found = summarise(draws)
    assert [found["low"][0], found["high"][0]] == arviz.hdi(draws[:, 0], 0.95).tolist()
    assert found["median"] == pytest.approx(np.median(draws))


def test_the_pixels_intervals_hold_their_truth(small, small_fit):
    table = small_fit.pixel_summary
    for name, truth in small.truth.pixels.items():
        truth = truth[small_fit.pixels]
        assert ((table[f"{name}_low"] < truth) & (truth < table[f"{name}_high"])).mean() > 0.85


def test_relations_are_scipys_in_each_draw(small_fit):
    found, draw = small_fit.relations().isel(sample=7), small_fit.pixel_draws.isel(sample=7)
    T, beta, log_n = (draw[name].values.astype(float) for name in ("T", "beta", "log_n_h"))
    assert found["spearman_T_beta"] == pytest.approx(stats.spearmanr(T, beta).statistic)
    line = stats.linregress(draw["log_co"], np.log10(T))
    assert found["log_T_on_co_slope_log_co"] == pytest.approx(line.slope, rel=1e-3)
    plane, (left,), *_ = np.linalg.lstsq(np.c_[log_n, np.log10(T), 0 * T + 1], beta)
    ours = [
        found[f"beta_on_N_T_{n}"] for n in ("slope_log_N", "slope_log_T", "intercept", "scatter")
    ]
    assert ours == pytest.approx([*plane, np.sqrt(left / (len(T) - 3))], rel=1e-3)


def test_binned_medians_follow_the_true_trend(small, small_fit):
    truth = {name: values[small_fit.pixels] for name, values in small.truth.pixels.items()}
    groups = np.array_split(truth["T"][truth["log_co"].argsort()], 3)
    found = small_fit.binned("log_co", "T", bins=3)
    miss = found["median"] - [np.median(group) for group in groups]
    assert (miss.abs() < found["high"] - found["low"]).all()


def test_predictions_bracket_the_data(small, small_fit):
    p = small_fit.p_values()
    assert abs(p.mean() - 0.5) < 0.05 and ((p < 0.01) | (p > 0.99)).mean() < 0.02
    assert 0.4 < small_fit.residuals().std() < 1
    row = small_fit.pixels[small.flux[small_fit.pixels, 2].argmax()]
    assert np.median(small_fit.predictive(row), axis=0) == pytest.approx(small.flux[row], rel=0.1)


def test_a_wild_value_is_exposed_and_ignored(small, small_fit):
    flux, at = small.flux.copy(), small.flux[small_fit.pixels, 2].argmax()
    flux[small_fit.pixels[at], 3] *= 5
    fit = dg.fit(replace(small, flux=flux))
    assert fit.converged and fit.p_values()[at, 3] > 0.98
    before, after = (f.pixel_summary.isel(pixel=at) for f in (small_fit, fit))
    assert abs(after["T_median"] - before["T_median"]) < before["T_sd"]


def test_wild_co_values_are_ignored_from_the_start(small, small_fit):
    co = small.co.copy()
    co[small_fit.pixels[[10, 50, 90]]] = 30, 300, 3000
    fit = dg.fit(replace(small, co=co), max_sweeps=2500)
    before, after = (f.summary().loc["slope"] for f in (small_fit, fit))
    assert fit.converged and abs(after["mean"] - before["mean"]) < before["sd"]
    assert fit.pixel_summary["log_co_median"].max() < 1


def test_a_band_in_the_wrong_unit_is_not_called_good(small, small_fit):
    scale = [1, 1, 1, 1.6, 1]
    fit = dg.fit(replace(small, flux=small.flux * scale, error=small.error * scale))
    assert not small_fit.concerns and "SPIRE_350" in fit.verdict


def test_two_bands_of_one_instrument_that_disagree_are_not_called_good(small):
    scale = [1, 1, 1.1, 0.9, 1.1]  # each within SPIRE's prior
    fit = dg.fit(replace(small, flux=small.flux * scale, error=small.error * scale))
    assert "relative to" in fit.verdict and "SPIRE_350" in fit.verdict


def test_hb_predicts_hidden_photometry_better_than_chi2(small_fit):
    test = dg.holdout_test(small_fit, fraction=0.2)
    assert test.converged and 80 < test.sizes["hidden"] < 140
    assert test.hb_median < test.chi2_median


def test_a_zero_level_trial_is_a_fit_of_the_shifted_maps(small, small_fit):
    none = dict.fromkeys(small.band_names, 0.0)
    measured, trial = dg.zero_level_test(small_fit, sd=none | {"SPIRE_500": 0.3}, trials=1).iloc
    offsets = [trial[f"offset[{name}]"] for name in small.band_names]
    assert np.flatnonzero(offsets).tolist() == [4]
    shifted = dg.fit(replace(small, flux=small.flux + offsets))
    for row, fit in (measured, small_fit), (trial, shifted):
        assert row["mu_beta"] == pytest.approx(fit.posterior["mu_beta"].values.mean())


def test_a_difference_adds_the_two_variances(small_fit):
    other = dg.fit(laws.joint(np.random.default_rng(0), 100)[0])
    found, first, second = dg.compare(small_fit, other), small_fit.posterior, other.posterior
    sd = np.hypot(first["slope"].std(), second["slope"].std()).item()
    assert found["slope"].std().item() == pytest.approx(sd, rel=0.08)
    assert abs(found["slope"].mean() - first["slope"].mean() + second["slope"].mean()) < 0.1 * sd
    assert "intercept" not in found and "transitions" in found.notes
