from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dustgas_app as dg
from benchmarks import laws
from benchmarks.chi2 import scipy_loop


def noiseless(T, beta, log_s_ir=-3.0):
    flux = laws.flux_of(*np.broadcast_arrays(*np.atleast_1d(log_s_ir, T, beta)))
    return laws.table(flux, 0.05 * flux)


@given(st.floats(6, 80), st.floats(-0.5, 4.5), st.floats(-8, 2), st.sampled_from(dg.MODELS))
def test_a_noiseless_pixel_gives_back_its_parameters(T, beta, log_s_ir, model):
    found = dg.fit_chi2(noiseless(T, beta, log_s_ir), model=model)
    point = [found[name].item() for name in ("T", "beta", "log_s_ir")]
    assert point == pytest.approx([T, beta, log_s_ir], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("snr", [2, 20])
def test_scipy_finds_no_deeper_minimum_from_several_starts(snr):
    data, _ = laws.joint(np.random.default_rng(snr), 30, snr)
    chi2, *_ = scipy_loop(data, starts=[(8, 3.0), (20, 1.8), (60, 0.5)])
    found = dg.fit_chi2(data)
    fitted = found["flag"].values < 2
    assert fitted.sum() > 25
    assert (found["chi2"].values[fitted] < chi2[fitted] + 1e-3).all()


def test_the_errors_are_the_scatter_of_repeated_measurements():
    one = noiseless(np.full(4000, 20.0), 1.8)
    noise = 0.01 * one.flux
    noisy = one.flux + noise * np.random.default_rng(0).normal(size=noise.shape)
    found = dg.fit_chi2(replace(one, flux=noisy, error=noise))
    for name in ("T", "beta", "log_s_ir", "log_sigma_dust"):
        assert np.median(found[f"{name}_err"]) == pytest.approx(found[name].values.std(), rel=0.05)


def test_failures_and_bounds_are_flagged_and_counted():
    data = noiseless([20.0, 20, 20, 200], 1.8)
    flux = data.flux.copy()
    flux[1], flux[2, 2:] = -flux[1], np.nan
    found = dg.fit_chi2(replace(data, flux=flux))
    assert found["flag"].values.tolist() == [0, 2, 2, 1]
    assert (found.failed, found.at_bound) == (2, 1)
    assert found["T"].isnull().values.tolist() == [False, True, True, False]


def test_the_line_is_ordinary_least_squares():
    data = dg.simulate("dataset-b")
    found = dg.fit_chi2(data)
    line = stats.linregress(np.log10(data.co), found["log_s_ir"])
    ours = [found.slope, found.intercept, found.slope_err]
    assert ours == pytest.approx([line.slope, line.intercept, line.stderr])
