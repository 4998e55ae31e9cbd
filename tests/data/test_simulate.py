"""Simulated data hold what the papers' tables say, and survive being written."""

import numpy as np
import pytest
from astropy import units as u
from astropy.modeling.models import BlackBody

import dustgas_app as dg
from dustgas_app.data.simulate import SIMULATIONS


@pytest.mark.parametrize(
    ("name", "T", "beta", "rho", "line"),
    [
        ("dataset-a", (25.0, 2.1), (1.98, 0.30), 0.47, (1.5, -2.0)),
        ("dataset-b", (25.3, 2.2), (1.24, 0.33), 0.0, (1.2, -2.0)),
        ("lmc", (24.3, 4.3), (1.32, 0.28), -0.74, (1.25, -2.5)),
        ("smc", (25.7, 1.8), (0.99, 0.10), -0.15, (1.47, -2.1)),
    ],
)
def test_populations(name, T, beta, rho, line):
    data = dg.simulate(name, pixels=10_000)
    true = {key: values[data.mask] for key, values in data.truth.pixels.items()}
    for key, (mean, sd) in {"T": T, "beta": beta}.items():
        assert [true[key].mean(), true[key].std()] == pytest.approx([mean, sd], abs=0.04 * sd)
    assert np.corrcoef(true["T"], true["beta"])[0, 1] == pytest.approx(rho, abs=0.04)
    np.testing.assert_allclose(np.polyfit(true["log_co"], true["log_s_ir"], 1), line)


@pytest.mark.parametrize("name", SIMULATIONS)
def test_fluxes_scatter_about_astropys_blackbody_by_their_errors(name):
    data = dg.simulate(name, pixels=2000, colour_correction=False)
    true = {key: values[data.mask, None] for key, values in data.truth.pixels.items()}
    nu = ([band.wavelength for band in data.bands] * u.um).to(u.GHz, u.spectral())
    opacity = 0.9 * (nu.value / 230) ** true["beta"] * u.cm**2 / u.g
    model = (
        10 ** true["log_sigma_dust"] * u.M_sun / u.pc**2 * opacity * BlackBody(true["T"] * u.K)(nu)
    )
    model = model.to_value("MJy/sr") * [data.truth.calibration[n] for n in data.band_names]
    pulls = (data.flux[data.mask] - model) / data.error[data.mask]
    np.testing.assert_allclose(np.median(pulls, axis=0), 0, atol=0.12)
    np.testing.assert_allclose(pulls.std(axis=0), 1, rtol=0.1)
    assert "simulated" in data.label.lower()


def test_the_demo_has_something_for_every_plot():
    data = dg.simulate("demo")
    true = {key: values[data.mask] for key, values in data.truth.pixels.items()}
    assert np.std(true["log_s_ir"] - 1.25 * true["log_co"]) == pytest.approx(0.15, abs=0.01)
    assert np.corrcoef(true["T"], true["log_co"])[0, 1] > 0.3
    assert 0.02 < np.mean((data.co < 2 * data.co_error)[data.mask]) < 0.3
    image = data.grid.image(data.truth.pixels["log_s_ir"])
    both = np.isfinite(image[1:] + image[:-1])
    assert np.corrcoef(image[1:][both], image[:-1][both])[0, 1] > 0.5  # clouds, and not noise


def test_the_seed_fixes_the_data():
    first, again, other = (dg.simulate("smc", seed=seed).flux for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["lmc", "demo"])
def test_written_maps_load_as_the_same_galaxy(tmp_path, name):
    data = dg.simulate(name, pixels=400)
    dg.save(data, tmp_path)
    again = dg.load(tmp_path)
    np.testing.assert_allclose([again.ra, again.dec], [data.ra, data.dec], atol=1e-8)
    assert (np.abs(again.flux - data.flux) < 0.2 * data.sky_noise).all()  # the zero levels
    np.testing.assert_allclose(again.error, data.error, rtol=0.1)
    np.testing.assert_allclose(again.co, data.co, atol=1e-9)
    assert np.sum(again.mask != data.mask) < 0.03 * 400
    assert again.is_simulated
    assert again.co_line == "1-0"


@pytest.mark.parametrize("name", ["a.ecsv", "a.nc", "folder"])
def test_the_truth_is_saved_too(tmp_path, name):
    data = dg.simulate("dataset-a")
    dg.save(data, tmp_path / name)
    truth = dg.load(tmp_path / name).truth
    np.testing.assert_array_equal(truth.pixels["T"], data.truth.pixels["T"])
    assert truth.population == data.truth.population
