"""Each plot holds the numbers that it says it does."""

import gc
from dataclasses import replace

import holoviews as hv
import numpy as np
import pytest
from astropy.coordinates import Angle

import dustgas_app as dg
from dustgas_app import plots
from dustgas_app.app.views.figures import FIGURES
from dustgas_app.plots import marks, style
from dustgas_app.plots.estimates import Estimates
from dustgas_app.plots.layers import layers


def layer(plot, label):
    return next(part for part in plot if part.label == label)


def test_a_mark_is_an_ordinary_element_that_shares_nothing_with_its_like():
    one, other = (marks.dots([1, top], [3, 4], style.HB, "HB") for top in (2, 9))
    plain = hv.Points(([1.0, 2.0], [3.0, 4.0]))
    assert one.dframe().equals(plain.dframe()) and one.dataset.dframe().equals(plain.dframe())
    assert (one.range("x"), other.range("x")) == ((1, 2), (1, 9))
    assert len(one.select(x=(0, 1.5))) == 1
    one.opts(color="red", backend="bokeh")
    assert [marks.options(mark)["color"] for mark in (one, other)] == ["red", style.HB]
    marks._template.cache_clear()
    gc.collect()
    assert marks.options(other)["color"] == style.HB


def test_t_beta_holds_hb_chi2_and_truth_in_their_colours(small, small_fit):
    plot, chi2 = plots.t_beta(small_fit), small_fit.chi2
    expected = {
        "HB": (small_fit.pixel_draws["T"].mean("sample"), style.HB),
        "χ²": (chi2["T"][chi2["flag"] == 0], style.CHI2),
        "Truth": (small.truth.pixels["T"][small.mask], style.TRUTH),
    }
    for label, (T, colour) in expected.items():
        np.testing.assert_allclose(layer(plot, label)["x"], T, rtol=1e-5)
        assert marks.options(layer(plot, label))["color"] == colour
    one_draw = layer(plots.t_beta(small_fit, draw=3), "HB")["y"]
    np.testing.assert_allclose(one_draw, small_fit.pixel_draws["beta"][3])


def test_the_lines_are_posterior_draws(small_fit):
    x, y = layer(plots.co_ir(small_fit), "HB lines").array().reshape(-1, 3, 2).T
    slopes = (y[1] - y[0]) / (x[1] - x[0])
    draws = small_fit.posterior["slope"].values.ravel()
    assert np.abs(slopes[:, None] - draws).min(axis=1).max() < 1e-6


def test_contours_enclose_their_share():
    from matplotlib.path import Path

    sample = np.random.default_rng(0).multivariate_normal(
        [20, 2], [[9, -0.85], [-0.85, 0.09]], 20_000
    )
    for share in 0.68, 0.95:
        outline = marks.enclosing(*sample.T, [share]).T
        inside = Path(outline[np.isfinite(outline[:, 0])]).contains_points(sample)
        assert inside.mean() == pytest.approx(share, abs=0.015)


def test_the_map_is_the_right_way_up_with_true_ticks(small):
    plot = plots.sky(small, "PACS_100")
    image, look = next(iter(plot)), marks.options(plot)
    row = small.flux[:, 0].argmax()
    assert image[small.grid.x[row], small.grid.y[row]] == pytest.approx(small.flux[row, 0])
    assert len(look["xticks"]) >= 2
    for x, words in look["xticks"]:
        ra, _ = small.grid.wcs.pixel_to_world_values(x, look["ylim"][0])
        assert Angle(words).deg == pytest.approx(ra, abs=1e-3)


def test_every_map_has_a_value_for_each_fitted_pixel(small_fit):
    found = layers(Estimates.of(small_fit))
    assert {"CO", "Three-colour", "HB T uncertainty", "χ² − HB β", "Residual SPIRE 500"} < set(
        found
    )
    for name, shown in found.items():
        assert np.isfinite(shown.values()[small_fit.pixels]).mean() > 0.9, name


def test_a_negative_flux_is_an_upper_limit_on_a_log_axis(small):
    flux, row = small.flux.copy(), np.flatnonzero(small.mask)[0]
    flux[row, 4] = -0.1
    spectrum, _ = plots.sed(replace(small, flux=flux), row)
    low, high = marks.options(spectrum)["ylim"]
    limit = list(spectrum)[-1]["y"][4]
    assert 0 < low < limit < high and limit == 2 * small.error[row, 4]


def test_an_unconverged_fit_says_so_in_every_figure(small, small_fit):
    explorer = dg.Explorer(small_fit)
    explorer.fit = dg.fit(small, max_sweeps=20)
    for name, draw in FIGURES.items():
        if name != "Hold-out test":
            figure = plots.to_matplotlib(draw(explorer.state))
            assert "NOT CONVERGED" in figure.axes[0].get_title("right"), name


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_saving_takes_names_as_text(small_fit, tmp_path, kind, start):
    plots.save_figure(plots.overlay({r"$\bad$ <b>": small_fit}), path := tmp_path / f"a.{kind}")
    assert path.read_bytes().startswith(start)


def test_refusals_say_why(small, small_fit, tmp_path):
    with pytest.raises(dg.InputError, match="needs CO"):
        plots.co_ir(replace(small, co=None, co_error=None))
    with pytest.raises(dg.InputError, match="choose from"):
        plots.sky(small, "colour")
    with pytest.raises(dg.InputError, match=r"\.png, \.svg or \.pdf"):
        plots.save_figure(plots.t_beta(small_fit), tmp_path / "a.doc")
