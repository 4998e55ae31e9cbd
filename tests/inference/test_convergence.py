from dataclasses import replace

import numpy as np
import pytest

import dustgas_app as dg
from benchmarks import laws

CATALOGUE = "catalogues/dustpedia_phangs.ecsv"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("pattern", "model"),
    [
        (CATALOGUE, "joint"),
        slow(CATALOGUE, "shetty2016"),
        slow(CATALOGUE, "kelly2012"),
        slow("ngc891/*0.fits", "joint"),
        slow("ngc891/*0.fits", "kelly2012"),
        slow("catalogues/hrs.ecsv", "joint"),
        slow("catalogues/hrs.ecsv", "kelly2012"),
    ],
)
def test_defaults_converge_near_the_least_squares_fits(shared, pattern, model):
    fit = dg.fit(dg.load(sorted((shared / "data").glob(pattern))), model=model)
    assert fit.converged
    for name, allowance in ("T", 2.0), ("beta", 0.2):
        mean = fit.posterior[f"mu_{name}"]
        assert abs(mean.mean() - fit.chi2[name].median()) < 3 * mean.std() + allowance


@pytest.mark.slow
@pytest.mark.parametrize("snr", [5, 30, 300])
@pytest.mark.parametrize("model", ["joint", "kelly2012"])
def test_defaults_converge_on_faint_and_bright_simulations(model, snr):
    data, truth = laws.LAWS[model](np.random.default_rng(snr), 128, snr)
    found = dg.fit(data, model=model).summary().loc["rho_T_beta"]
    assert found["converged"] and abs(found["mean"] - truth["rho_T_beta"]) < 3.5 * found["sd"]


@pytest.mark.slow
@pytest.mark.parametrize("band", range(5))
def test_kelly2012_converges_with_a_band_out_by_a_factor_of_two(band):
    data, truth = laws.kelly2012(np.random.default_rng(band), 120)
    scale = np.where(np.arange(5) == band, 0.5, 1) / truth["calibration"]
    data = replace(data, flux=data.flux * scale, error=data.error * scale)
    found = dg.fit(data, model="kelly2012").summary().loc["rho_T_beta"]
    assert found["converged"] and abs(found["mean"] - truth["rho_T_beta"]) < 3.5 * found["sd"]
