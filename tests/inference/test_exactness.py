"""The fast sampler against references that share none of its moves."""

import json

import jax
import pytest
from numpyro.distributions import LKJCholesky

import dustgas_app as dg
from benchmarks.agreement import case, disagreement
from dustgas_app.inference import blocks, pixel_moves, problem, programs
from dustgas_app.inference.model import build_model
from dustgas_app.inference.populations import Population

LIMIT = 4.5  # standard errors, which the largest of 75 comparisons passes once in 2,000 runs
MANY = {"pixels": 1000}


def test_shetty2016_matches_the_reference_posterior(shared):
    data = dg.load(shared / "reference" / "dataset_a.ecsv")
    reference = json.loads((shared / "reference" / "dataset_a_posterior.json").read_text())
    found = dg.fit(data, model="shetty2016", colour_correction=False, ess=2000).summary()
    assert len(reference) == 9 and found["converged"].all()
    for name, known in reference.items():
        assert found["mean"][name] == pytest.approx(known["mean"], abs=0.15 * known["sd"])
        assert found["sd"][name] == pytest.approx(known["sd"], rel=0.12)


@pytest.fixture(scope="module")
def nuts():
    fits = {}

    def fit(name):
        if name not in fits:
            data, settings = case(name)
            fits[name] = dg.fit(data, sampler="nuts", ess=150, max_sweeps=5000, **settings)
        assert fits[name].converged
        return fits[name]

    return fit


def fast(name):
    data, settings = case(name)
    return dg.fit(data, ess=1000, max_sweeps=6000, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["joint", "shetty2016", "alone"])  # NUTS is too slow on kelly2012
def test_it_agrees_with_stock_nuts(name, nuts):
    assert disagreement(fast(name), nuts(name)).max() < LIMIT


@pytest.mark.slow
def test_the_kernel_for_large_maps_agrees_with_stock_nuts(nuts, monkeypatch, tmp_path):
    reference = nuts("joint")
    monkeypatch.setattr(programs, "_programs", {})
    monkeypatch.setattr(programs, "TRACES", tmp_path)
    monkeypatch.setattr(blocks, "WHOLE", 0)
    monkeypatch.setattr(blocks, "BLOCK", 16)
    monkeypatch.setattr(problem, "build_model", lambda *a, **k: build_model(*a, **k | MANY))
    assert disagreement(fast("joint"), reference).max() < LIMIT


@pytest.mark.slow
def test_a_wrong_kernel_is_caught(nuts, monkeypatch, tmp_path):
    """Without the proposal's density, the pixels' Metropolis step has the wrong target."""
    monkeypatch.setattr(pixel_moves, "ln_proposal", lambda epsilon: 0 * epsilon[0])
    monkeypatch.setattr(programs, "_programs", {})
    monkeypatch.setattr(programs, "TRACES", tmp_path)
    assert disagreement(fast("joint"), nuts("joint")).max() > LIMIT


def test_the_reordered_correlation_keeps_its_prior():
    population = Population(("log_s_ir", "ln_T", "beta", "log_co"), reorders_co=True)
    law = LKJCholesky(4, 2.0)
    for factor in law.sample(jax.random.PRNGKey(0), (3,)):
        reordered = population._reordered(factor)
        assert (reordered != factor).any() and law.support(reordered)
        assert law.log_prob(reordered) == law.log_prob(factor)
        assert (population._reordered(reordered) == factor).all()
