"""The calibration error that mimics a change in T, which a large map must not learn."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpyro import handlers

import dustgas_app as dg
from benchmarks import laws
from dustgas_app.inference.calibration import InstrumentAndBandCalibration
from dustgas_app.inference.cut import find_cut
from dustgas_app.inference.mixture import MixturePopulation
from dustgas_app.physics.bands import HERSCHEL


def cut_of(rng, bands, scale=1):
    def ln_flux(u):
        return np.log(laws.flux_of(u[0], np.exp(u[1]), u[2]).T[bands])

    u = rng.normal([-3, rng.uniform(2.6, 3.5), 1.7], [0.4, 0.15, 0.25], (300, 3)).T
    loading = scale * InstrumentAndBandCalibration().loading([HERSCHEL[i] for i in bands], {})
    return find_cut(ln_flux, u, loading), ln_flux, u, loading


@given(
    st.integers(0, 2**32).map(np.random.default_rng),
    st.sets(st.integers(0, 4), min_size=3).map(sorted),
)
def test_it_moves_T_and_keeps_the_fluxes_and_the_prior(rng, bands):
    (cut, basis), ln_flux, u, loading = cut_of(rng, bands)
    step = 0.1 * (cut.shift[:, None] + cut.stretch @ u)
    left = ln_flux(u + step) + 0.1 * cut.ln_calibration[:, None] - ln_flux(u)
    of_T_alone = ln_flux(u + step * [[0], [1], [0]]) - ln_flux(u)
    assert np.sqrt(np.mean(left**2)) < 0.05 * np.sqrt(np.mean(of_T_alone**2))
    parts = np.column_stack([loading @ basis, cut.ln_calibration])
    assert parts @ parts.T == pytest.approx(loading @ loading.T)


def test_a_fixed_calibration_leaves_nothing_to_cut():
    assert cut_of(np.random.default_rng(0), [0, 1, 2, 3, 4], scale=0)[0] is None


def test_a_mapped_mixture_is_the_law_of_the_mapped_pixels():
    population, rng = MixturePopulation(("log_s_ir", "ln_T", "beta"), 3), np.random.default_rng(0)
    priors = {n: np.array(v) for n, v in dg.FitSettings(components=3).default_priors.items()}
    params = handlers.seed(population.sample_parameters, 0)(priors)
    matrix, shift = np.eye(3) + 0.1 * rng.normal(size=(3, 3)), rng.normal(size=3)
    u = population.distribution(params).sample(jax.random.key(0), (20,))
    after = population.distribution(params | population.mapped(params, matrix, shift))
    expected = population.distribution(params).log_prob(u) - np.linalg.slogdet(matrix)[1]
    assert np.allclose(after.log_prob(u @ matrix.T + shift), expected, atol=0.01)


@pytest.mark.slow
def test_it_matches_the_full_posterior_where_the_data_say_little_of_that_error():
    data, _ = laws.joint(np.random.default_rng(0), 128)
    full, cut = (dg.fit(data, cut_above=n, ess=2000) for n in (2000, 10))
    assert cut.notes and not full.notes
    ours, exact = cut.summary(), full.summary()
    assert (abs(ours["mean"] - exact["mean"]) < 0.25 * exact["sd"]).all()
    assert ours["sd"].values == pytest.approx(exact["sd"].values, rel=0.12)
    widths = [fit.pixel_summary["T_sd"].values.mean() for fit in (cut, full)]
    assert widths[0] == pytest.approx(widths[1], rel=0.05)  # each is good to about 2%


@pytest.mark.slow
def test_the_demo_as_it_opens_has_no_bias_in_T_or_beta():
    """The full posterior misses each by over 2 sd on average."""
    misses = []
    for seed in range(3):
        data = dg.simulate("demo", seed=seed)
        found = dg.fit(data).summary().loc[["mu_T", "mu_beta"]]
        misses.append((found["mean"] - found.index.map(data.truth.population)) / found["sd"])
    assert np.abs(np.mean(misses, axis=0)).max() < 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["demo", "lmc"])
def test_a_large_map_whose_T_is_not_log_normal_gives_its_truth(name):
    data = dg.simulate(name, pixels=8000)
    fit = dg.fit(data, max_sweeps=3000)
    assert fit.converged and not fit.concerns
    for parameter, row in fit.summary().loc[["mu_T", "mu_beta", "slope", "intercept"]].iterrows():
        assert abs(row["mean"] - data.truth.population[parameter]) < 3.5 * row["sd"]
