"""Each of these compiles a model of its own."""

import numpy as np
import pytest

import dustgas_app as dg
from benchmarks import richer
from dustgas_app import plots
from dustgas_app.cli import main


@pytest.mark.slow
@pytest.mark.parametrize("name", ["broken", "two-temperature", "opaque", "mixture"])
def test_it_recovers_its_truth_and_is_saved_whole(name, tmp_path):
    data, truth = richer.simulate(name, np.random.default_rng(0), 128)
    dg.fit(data, max_sweeps=8000, **richer.SETTINGS[name]).save(tmp_path / "fit.nc")
    fit = dg.open_fit(tmp_path / "fit.nc")
    table = fit.summary().loc[list(truth)]
    assert fit.converged and (abs(table["mean"] - list(truth.values())) < 3.5 * table["sd"]).all()
    assert abs(fit.p_values().mean() - 0.5) < 0.05
    for plot in plots.t_beta(fit), plots.sed(fit, 0), plots.corner(fit):
        plots.save_figure(plot, tmp_path / "figure.png")
    assert main(["export", str(tmp_path / "fit.nc"), "--out", str(tmp_path)]) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "verdict"), [("broken", "prefer broken"), ("plain", "cannot tell")]
)
def test_prediction_finds_the_shape_or_says_that_it_cannot(name, verdict):
    data, _ = richer.simulate(name, np.random.default_rng(0), 500)
    fits = {rival: dg.fit(data, **richer.SETTINGS[rival]) for rival in ("plain", "broken")}
    assert verdict in dg.compare_predictions(fits).attrs["verdict"]


def test_the_command_prefers_the_right_prior(tmp_path, capsys):
    data = dg.simulate("demo", pixels=500)  # with 120, one odd pixel can decide it
    dg.fit(data).save(right := tmp_path / "right.nc")
    mistaken = {"priors": {"mean_beta": (2.0, 0.01)}, "fix_calibration": True}
    dg.fit(data, **mistaken).save(wrong := tmp_path / "wrong.nc")
    assert main(["compare", str(wrong), str(right)]) == 0
    assert f"prefer {right}" in capsys.readouterr().out


def test_fits_of_different_pixels_are_not_compared(small, small_fit):
    other = dg.fit(small, every=2, max_sweeps=20)
    with pytest.raises(dg.InputError, match="other pixels"):
        dg.compare_predictions({"all": small_fit, "half": other})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "kelly2012", "sed": "broken"}, "with joint"),
        ({"sed": "broken", "break_wavelength": 600}, "No band lies beyond"),
        ({"components": 3, "every": 6}, "at least 30"),
    ],
)
def test_refusals(small, settings, cause):
    with pytest.raises(dg.InputError, match=cause):
        dg.fit(small, **settings)
