"""A survey's plots and page."""

import holoviews as hv
import numpy as np
import pytest

import dustgas_app as dg
from dustgas_app.plots import marks, save_figure
from dustgas_app.plots.survey import survey
from dustgas_app.survey.run import default_folder
from tests.app import driver
from tests.app.conftest import browser, open_tab  # noqa: F401


@pytest.fixture
def table(finished):
    return dg.open_survey(default_folder(finished))


def series(plot):
    """The x and y of each set of points, by its label."""
    return {e.label: e.array([0, 1]).T.tolist() for e in plot if isinstance(e, hv.Points)}


def test_a_fit_that_did_not_converge_stands_apart(table, tmp_path):
    plot = survey(table, "metallicity", "slope")
    assert series(plot) == {
        "": [[8.2, 8.6], table["slope"][table["converged"]].tolist()],
        "not converged": [[8.4], [table["slope"]["hurried"]]],
    }
    assert marks.options(plot)["title"] == "simulated data; 1 of 4 targets not shown"
    save_figure(plot, tmp_path / "slope.svg")
    assert "not converged" in (tmp_path / "slope.svg").read_text("utf-8")


def test_intercepts_of_two_transitions_are_told_apart(table):
    table["co_line"] = ["1-0", "", "2-1", "1-0"]
    assert set(series(survey(table, y="intercept"))) == {"CO(1-0)", "CO(2-1)", "not converged"}
    assert set(series(survey(table, y="rho_T_beta"))) == {"", "not converged"}


def test_other_axes(table):
    assert marks.options(survey(table, "type"))["xticks"] == [(0, "Sb")]
    assert series(survey(table, "distance", log_x=True))[""][0] == [np.log10(3)]
    with pytest.raises(dg.InputError, match="usable distance"):
        survey(table.assign(distance=np.nan), "distance")
    with pytest.raises(dg.InputError, match="No target has a fitted"):
        survey(table, y="scatter")


@pytest.mark.slow
def test_the_page(moved, table, open_tab, tmp_path):  # noqa: F811
    folder = default_folder(moved)
    with driver.dustgas_serve(folder, folder=tmp_path) as url:
        tab = open_tab(url, ready="slope")
        for name in ("slope", "intercept", "rho_T_beta"):
            assert tab.column(name, "not converged", "x") == [8.4]
            assert tab.column(name, "not converged", "y") == [table[name]["hurried"]]
        assert "<b>two</b>" in tab.text(".targets")
        assert "No file matches" in tab.text(".targets")
        tab.choose(".against", "pixels")
        tab.until("plotColumns('slope', 'not converged')?.x[0] == 60")

        moved.write_text(moved.read_text().replace("targets.lost", "targets.missing"))
        dg.run_survey(moved)
        tab.press("Reload")
        tab.wait_for_text(".targets", "missing")
        (folder / "population.ecsv").write_text("broken")
        tab.press("Reload")
        tab.wait_for_text(".status", "population.ecsv")
        assert "missing" in tab.text(".targets")
