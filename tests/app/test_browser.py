"""`dustgas serve`, used in real Chromium."""

import re
import shutil

import numpy as np
import pytest
from astropy.io import fits
from playwright.sync_api import expect

import dustgas_app as dg
from tests.app import driver

SCATTERS = ("t_beta", "co_ir", "t_co")
MARKUP = "<img src=x onerror=console.error(1)>"


@pytest.fixture(scope="module")
def url(browser, small, tmp_path_factory):
    from dustgas_app.data.writing import save

    folder = tmp_path_factory.mktemp("server")
    with driver.dustgas_serve(*save(small, folder / "small.nc"), folder=folder) as address:
        yield address
        assert "Traceback" not in (folder / "server.log").read_text()


def wait_for_pixels(tab, count):
    tab.wait_for_text(".fit", f"Fit {count:,} pixels")


def set_samples(tab, count):
    tab.press("Settings ▾")
    field = tab.page.get_by_label("Effective samples")
    field.fill(str(count))
    field.press("Enter")
    tab.press("Close")


def test_drop_lasso_fit_cancel_refit_and_explore(open_tab, url, maps, tmp_path):
    data, tab = dg.load(maps), open_tab(url)
    x, y = data.grid.x, data.grid.y
    tab.press("Data")
    tab.drop(*maps)
    tab.wait_for_text(".history", "CO.fits")
    wait_for_pixels(tab, data.mask.sum())
    bands = tab.page.locator(".file .band input").evaluate_all("all => all.map(i => i.value)")
    assert sorted(bands) == ["CO(1-0)", *data.band_names]

    # A bad file is named, as text, and costs nothing.
    (bad := tmp_path / f"{MARKUP}.fits").write_text("not FITS")
    tab.drop(bad)
    tab.wait_for_text(".notice", f"{MARKUP}.fits: It is not a FITS file")
    tab.press("Dismiss")
    assert tab.page.locator(".file").count() == len(maps)

    left, bottom = (int(np.median(at[data.mask])) - 4.5 for at in (x, y))
    picked = (x > left) & (x < left + 9) & (y > bottom) & (y < bottom + 8)
    tab.settle("sky")
    tab.lasso("sky", left, left + 9, bottom, bottom + 8)
    wait_for_pixels(tab, picked.sum())

    # This fit would run for minutes. The page stays live meanwhile, and nothing of it is kept.
    set_samples(tab, 90_000)
    tab.fit()
    tab.wait_for_text(".t_beta", "provisional")
    tab.wait_for_count("t_beta", "HB", f"== {picked.sum()}")
    tab.click("sky", left + 0.5, bottom + 0.5)
    tab.wait_for_text(".sed", f"SED of pixel {np.flatnonzero(picked)[0]}")
    tab.press("Cancel")
    tab.wait_for_text(".status", "Press Fit")
    tab.until("plotColumns('t_beta', 'χ²') && !plotColumns('t_beta', 'HB')")

    set_samples(tab, 400)
    tab.fit()
    tab.wait_for_fit()
    tab.press("Export")
    fit = dg.open_fit(tab.download("Fit (netCDF)", tmp_path))
    assert fit.converged and np.array_equal(fit.data.mask, picked)
    with fits.open(tab.download("Maps (FITS)", tmp_path)) as hdus:
        assert np.isfinite(hdus["T"].data).sum() == picked.sum()
    assert tab.download("PDF", tmp_path).read_bytes().startswith(b"%PDF")
    tab.press("Overview")
    tab.settle("sky", "sed", *SCATTERS)
    means = fit.pixel_draws.mean("sample")
    T, beta = means["T"].values, means["beta"].values
    for plot, names in zip(SCATTERS, ("T beta", "log_co log_s_ir", "log_co T"), strict=True):
        for axis, name in zip("xy", names.split(), strict=True):
            assert tab.column(plot, "HB", axis) == pytest.approx(means[name].values, abs=1e-3)
    assert f"{fit.posterior['slope'].mean():.2f}"[:3] in tab.text(".summary")

    # A click in a scatter plot shows that pixel's SED, and rings it on the map.
    hottest = fit.pixels[T.argmax()]
    tab.click("t_beta", T.max(), beta[T.argmax()])
    tab.wait_for_text(".sed", f"SED of pixel {hottest}")
    tab.until(f"plotColumns('sky', 'focus').x[0] == {x[hottest]}")
    tab.until(f"Math.abs(plotColumns('sed', 'Data').y[2] / {data.flux[hottest, 2]} - 1) < 1e-6")
    assert len(tab.column("sed", "HB", "y")) > 1000

    # A box in one scatter highlights the same pixels everywhere.
    ordered = np.sort(T)[10:-10]
    cut = (ordered[:-1] + np.diff(ordered) / 2)[np.diff(ordered).argmax()]
    (_, right), (low, high) = tab.axes("t_beta")["limits"]
    tab.use_tool("t_beta", "BoxSelectTool")
    tab.trace("t_beta", [(cut, low + 0.01 * (high - low)), (right, high)])
    tab.page.mouse.up()
    for plot in SCATTERS:
        tab.wait_for_count(plot, "highlight", f"== {np.sum(cut < T)}")
    assert tab.column("t_co", "highlight", "y") == pytest.approx(T[cut < T], abs=1e-3)
    assert tab.shaded() == np.sum(cut < T)

    # So does a lasso on the map, which now leaves the pixels to fit alone.
    tab.lasso("sky", left, left + 3, bottom, bottom + 2)
    tab.wait_for_count("co_ir", "highlight", "== 6")
    wait_for_pixels(tab, picked.sum())

    tab.page.reload()
    tab.wait_for_fit()
    tab.wait_for_count("t_beta", "HB", f"== {picked.sum()}")


def test_two_tabs_fit_at_once_and_stay_apart(open_tab, url, small):
    slow, quick = open_tab(url), open_tab(url)
    set_samples(slow, 90_000)
    slow.fit()
    slow.wait_for_text(".status", "provisional")

    quick.press("More ▾")
    quick.page.locator(".threshold input").fill("20")
    quick.press("Apply")
    bright = np.sum(np.mean(small.flux / small.error, axis=1) > 20)
    wait_for_pixels(quick, bright)
    quick.press("Close")
    quick.fit()
    quick.wait_for_fit()
    quick.wait_for_count("t_beta", "HB", f"== {bright}")

    assert "provisional" in slow.text(".status")
    slow.wait_for_count("t_beta", "HB", f"== {small.mask.sum()}")
    slow.press("Cancel")
    slow.wait_for_text(".status", "Press Fit")


def test_a_slow_click_and_a_quick_second_one_both_count(open_tab, url, small):
    tab, rows = open_tab(url), np.flatnonzero(small.mask)[[20, 60, 100]]
    tab.settle("sky")
    slow, first, second = ((small.grid.x[row], small.grid.y[row]) for row in rows)
    tab.click("sky", *slow, delay=500)
    tab.wait_for_text(".sed", f"SED of pixel {rows[0]}")
    tab.click("sky", *first)
    tab.click("sky", *second)
    tab.wait_for_text(".sed", f"SED of pixel {rows[2]}")


def test_reset_all_leaves_the_optional_settings_blank(open_tab, url):
    tab = open_tab(url)
    tab.press("Settings ▾")
    beta = tab.page.get_by_label("Fix β at")
    beta.fill("1.8")
    beta.press("Enter")
    tab.page.get_by_label("Fit one pixel in").fill("2")
    tab.press("Reset all")
    expect(beta).to_have_value("")
    expect(tab.page.get_by_label("Fit one pixel in")).to_have_value("1")


@pytest.mark.slow
def test_every_tab_of_two_saved_fits(open_tab, url, small, small_fit, tmp_path):
    half = small.select(np.flatnonzero(small.mask)[::2])
    explorer = dg.Explorer(dg.fit(half))
    explorer.fit = small_fit
    explorer.state.results[0].name = MARKUP
    explorer.save(tmp_path / "work.zip")
    tab = open_tab(url, size=(1366, 768))
    tab.press("Data")
    tab.drop(tmp_path / "work.zip")
    tab.wait_for_fit()

    # The zoom survives a change of map, and the readout gives the pixel's value and place.
    tab.settle("sky")
    row = small_fit.pixels[60]
    place = small.grid.x[row], small.grid.y[row]
    whole = tab.axes("sky")["limits"]
    tab.page.mouse.move(*tab.on_screen("sky", [place])[0])
    tab.page.mouse.wheel(0, -300)
    tab.until(f"plotView('sky').model.x_range.start > {whole[0][0] + 1}")
    tab.settle("sky")
    zoomed = tab.axes("sky")["limits"]
    tab.choose(".layer", "HB T")
    tab.until("plotView('sky')?.model.right.some(bar => bar.title == 'HB T [K]')")
    tab.settle("sky")
    centres = [np.mean(limits, axis=1) for limits in (tab.axes("sky")["limits"], zoomed)]
    assert centres[0] == pytest.approx(centres[1], abs=0.01)
    assert np.ptp(tab.axes("sky")["limits"][1]) == pytest.approx(np.ptp(zoomed[1]), rel=0.1)
    tab.page.mouse.move(*tab.on_screen("sky", [place])[0], steps=2)
    readout = tab.page.get_by_text(f"{small_fit.pixel_summary['T_median'].values[60]:.4g} K").first
    assert re.search(rf"05h\d\dm.* −{int(-small.dec[row])}°", readout.locator("..").inner_text())

    tab.press("Relations")
    tab.wait_for_plot("beta_n")
    assert tab.axes("beta_n")["labels"] == ["log N(H) [cm⁻²]", "β"]
    means = tab.column("beta_n", "HB", "y")
    tab.press("One random draw")
    tab.wait_for_text(".beta_n", "posterior draw")
    tab.until(f"plotColumns('beta_n', 'HB').y[0] != {means[0]}")
    for name, plot in ("Pairs", "pairs"), ("Population", "traces"), ("Checks", "calibration"):
        tab.press(name)
        tab.wait_for_plot(plot)
    tab.press("Run")
    tab.wait_for_text(".holdout", "Median miss")
    tab.press("Compare")
    tab.wait_for_text(".delta_slope", "P(> 0)")
    assert tab.page.locator(".kept .name input").first.input_value() == MARKUP
    tab.press("Compare by held-out prediction")
    tab.wait_for_text(".notice", "other pixels")

    # Changing the pixels makes the result stale wherever it is shown, and undoing mends it.
    tab.press("Overview")
    tab.press("Pixels to fit")
    tab.choose(".mode", "Subtract")
    tab.settle("sky")
    tab.click("sky", *place)
    tab.wait_for_text(".status", "the pixels to fit have changed")
    tab.wait_for_text(".co_ir", "stale")
    tab.press("Undo")
    tab.wait_for_fit()
    assert tab.page.evaluate("document.documentElement.scrollHeight") <= 768


@pytest.mark.slow
def test_two_models_are_scored_by_held_out_prediction(open_tab, url, small, small_fit, tmp_path):
    explorer = dg.Explorer(small_fit)
    explorer.fit = dg.fit(small, priors={"sd_beta": 0.002})
    for result, name in zip(explorer.state.results, ["free", "one β"], strict=True):
        result.name = name
    explorer.save(tmp_path / "work.zip")
    tab = open_tab(url)
    tab.press("Data")
    tab.drop(tmp_path / "work.zip")
    tab.wait_for_fit()
    tab.press("Compare")
    tab.press("Compare by held-out prediction")
    tab.wait_for_text(".scores", dg.compare_predictions(explorer.fits).attrs["verdict"])
    assert re.search(r"for one β: −\d+ ± \d+", tab.text(".scores"))
    tab.page.locator(".kept input[type=checkbox]").last.uncheck()
    tab.page.locator(".scores").get_by_text("Log score").wait_for(state="detached")


def test_clearing_the_files_leaves_their_options_blank(open_tab, url, maps):
    tab = open_tab(url)
    tab.press("Data")
    tab.add_path(maps[0].parent)
    tab.wait_for_text(".history", "The common grid")
    distance = tab.page.get_by_label("Distance [Mpc]")
    distance.fill("9.6")
    distance.press("Enter")
    tab.page.get_by_text("not applied yet").wait_for()
    tab.press("Clear")
    expect(distance).to_have_value("")


def test_a_table_whose_unit_is_unclear_can_be_corrected(open_tab, url, tmp_path):
    columns = [f"F{band}{part} (MJY)" for band in (160, 250, 500) for part in ("", "_err")]
    (table := tmp_path / "fluxes.csv").write_text(",".join(columns) + "\n90,4,50,3,8,1\n")
    tab = open_tab(url)
    tab.press("Data")
    tab.add_path(table)
    tab.wait_for_text(".notice", "give the true unit with “Unit”")
    tab.press("Dismiss")
    unit = tab.page.locator(".file .unit input")
    unit.fill("mJy")
    unit.press("Enter")
    tab.page.locator(".files").get_by_text("true unit").wait_for(state="detached")
    tab.press("Prepare")
    tab.wait_for_text(".history", "in mJy (× 0.001)")
    expect(unit).to_have_value("mJy")


def test_a_correction_and_a_drawn_region_are_applied(open_tab, url, maps, tmp_path):
    for path in maps:
        shutil.copy(path, tmp_path)
    fits.delval(tmp_path / "SPIRE_500.fits", "BUNIT")
    tab = open_tab(url)
    tab.press("Data")
    tab.add_path(tmp_path)
    tab.wait_for_text(".notice", "SPIRE_500.fits: It states no unit")
    tab.press("Dismiss")
    unit = tab.page.locator(".file .unit input").last
    unit.fill("MJy/sr")
    unit.press("Enter")
    tab.page.locator(".files").get_by_text("It states no unit").wait_for(state="detached")
    tab.press("Prepare")
    tab.wait_for_text(".history", "MJy/sr (from your setting)")

    data = dg.load(maps)
    x, y = (at[data.mask] for at in (data.grid.x, data.grid.y))
    left, bottom = int(np.median(x)) - 0.5, int(np.median(y)) - 0.5
    tab.press("Draw exclusion")
    tab.settle("sky")
    tab.lasso("sky", left, left + 3, bottom, bottom + 3)
    tab.page.get_by_text("not applied yet").wait_for()
    tab.press("Prepare")
    inside = (x > left) & (x < left + 3) & (y > bottom) & (y < bottom + 3)
    assert inside.any()
    wait_for_pixels(tab, np.sum(~inside))
