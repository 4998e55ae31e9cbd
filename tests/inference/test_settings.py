"""What users can ask of a fit. Each problem has at most 128 pixels, to share compiled code."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import dustgas_app as dg
from benchmarks import laws
from dustgas_app.inference.engine import padded_size


def test_a_seed_gives_one_result_even_beside_other_fits(small, small_fit):
    with ThreadPoolExecutor(2) as pool:
        same, other = pool.map(lambda seed: dg.fit(small, seed=seed), [0, 1])
    xr.testing.assert_identical(same.posterior, small_fit.posterior)
    xr.testing.assert_identical(same.pixel_summary, small_fit.pixel_summary)
    assert other.posterior["slope"][0, 0] != same.posterior["slope"][0, 0]


def test_a_narrow_prior_and_a_fixed_calibration_hold(small):
    fit = dg.fit(small, priors={"mean_beta": (1.45, 0.002)}, fix_calibration=True)
    assert fit.converged and (fit.posterior["calibration"] == 1).all()
    assert fit.posterior["mu_beta"].mean() == pytest.approx(1.45, abs=0.005)


def test_a_tighter_calibration_narrows_the_intercept(small, small_fit):
    fit = dg.fit(small, calibration={"PACS": 0.01, "SPIRE": 0.01})
    removed = np.sqrt(small_fit.posterior["intercept"].var() - fit.posterior["intercept"].var())
    assert np.log10(1.08) / 2 < removed < np.log10(1.10)  # a blend of the two instruments' priors
    assert (fit.calibration_prior["high"] < 1.05).all()


@pytest.mark.slow
def test_two_bands_and_every_other_pixel_with_beta_fixed(small):
    true = small.truth.pixels
    data = dg.observe(**{n: true[n] for n in ("T", "log_s_ir", "log_co")}, beta=1.32, sky_noise=0.5)
    data = replace(data, grid=small.grid)
    fit = dg.fit(data, bands=["PACS_100", "SPIRE_250"], fixed_beta=1.32, every=2)
    assert fit.converged and [band.name for band in fit.bands] == ["PACS_100", "SPIRE_250"]
    assert ((small.grid.x + small.grid.y)[fit.pixels] % 2 == 0).all() and len(fit.pixels) > 50
    assert fit.pixel_summary["beta_median"].values == pytest.approx(1.32)
    T = true["T"][fit.pixels]
    assert ((fit.pixel_summary["T_low"] < T) & (fit.pixel_summary["T_high"] > T)).mean() > 0.85


def test_gaps_negative_fluxes_and_non_detections_all_count():
    rng = np.random.default_rng(0)
    data, truth = laws.joint(rng, 128, snr=4)
    flux, co = np.where(rng.random(data.flux.shape) < 0.1, np.nan, data.flux), data.co.copy()
    co[:30], co[co < data.co_error] = np.nan, -0.1
    assert (flux < 0).any() and (co < 0).any()
    fit = dg.fit(replace(data, flux=flux, co=co))
    assert fit.converged and len(fit.pixels) == 128
    for name, row in fit.summary().loc[["slope", "mu_T", "mu_log_co"]].iterrows():
        assert abs(row["mean"] - truth[name]) < 3.5 * row["sd"]
    assert np.isfinite(fit.pixel_summary["log_co_median"]).all()


def test_shetty2016_says_how_many_values_it_left_out():
    data = dg.simulate("dataset-a")
    flux = data.flux.copy()
    flux[:3, 4] = [0, -1, -2]
    fit = dg.fit(replace(data, flux=flux), model="shetty2016", colour_correction=False)
    assert fit.converged and fit.notes[0].endswith("logarithms: 3.")


def test_one_pixel_has_the_posterior_that_quadrature_gives():
    data = laws.shetty2016(np.random.default_rng(0), 1, snr=15)[0]
    fit = dg.fit(data, model="shetty2016", fix_calibration=True, ess=3000)
    assert fit.converged and not fit.hierarchical and "too few pixels" in fit.verdict
    T, beta = (g.ravel() for g in np.meshgrid(np.geomspace(3, 100, 400), np.linspace(-1, 5, 400)))
    residual = np.log(data.flux / laws.flux_of(0 * T, T, beta))
    weight = np.exp(-5 * residual.var(axis=1) / (2 * np.log1p(1 / 15) ** 2))
    for name, values in ("T", T), ("beta", beta):
        mean = np.average(values, weights=weight)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=weight))
        assert fit.pixel_draws[name].mean() == pytest.approx(mean, abs=0.08 * sd)
        assert fit.pixel_draws[name].std() == pytest.approx(sd, rel=0.08)


def test_a_capped_run_is_marked_everywhere(small):
    fit = dg.fit(small, max_sweeps=30)
    assert not fit.converged and not fit.summary()["converged"].any()
    assert all("Not converged" in text for text in (repr(fit), fit._repr_html_()))


def test_progress_offers_provisional_fits_and_cancel_stops(small):
    cancel, seen = threading.Event(), []

    def watch(progress):
        if progress.snapshot:
            seen.append(progress.snapshot())
            cancel.set()

    with pytest.raises(dg.Cancelled):
        dg.fit(small, ess=50_000, progress=watch, cancel=cancel)
    assert [(fit.provisional, fit.converged) for fit in seen] == [(True, False)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"bands": ["PACS_100", "SPIRE_250"]}, "Too few bands.*fix β"),
        ({"bands": ["SPIRE_999"]}, "No band 'SPIRE_999'"),
        ({"model": "kelly"}, "use one of joint"),
        ({"ess": 0}, "ess must be"),
        ({"priors": {"mean_T": (20, 1)}}, "no prior 'mean_T'"),
        ({"priors": {"mean_beta": (2, -1)}}, "positive width"),
        ({"calibration": {"PACS": 10}}, "0.1 for 10%"),
        ({"calibration": {"MIPS": 0.1}}, "no calibration term 'MIPS'"),
        ({"fixed_beta": float("nan")}, "between -1 and 5"),
        ({"color_correction": False}, "no option 'color_correction'"),
    ],
)
def test_refusals_name_their_cause(small, settings, cause):
    with pytest.raises(dg.InputError, match=cause):
        dg.fit(small, **settings)


def test_data_that_cannot_be_fitted_are_refused(small):
    with pytest.raises(dg.InputError, match="No pixels"):
        dg.fit(small.select([]))
    with pytest.raises(dg.InputError, match="needs positive CO"):
        dg.fit(replace(small, co=None, co_error=None), model="shetty2016")
    many = np.broadcast_to(1.0, (2_000_001, 5))
    with pytest.raises(dg.InputError, match="over the limit"):
        dg.fit(laws.table(many, many))


@given(st.integers(1, 10**6))
def test_padding_wastes_little_on_a_large_map(count):
    assert count <= padded_size(count) <= max(4096, 1.25 * count)
