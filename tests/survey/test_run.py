"""Running a survey, and running it again."""

import pandas as pd
import pytest
from astropy.table import Table

import dustgas_app as dg
from dustgas_app.cli import main
from dustgas_app.survey import is_survey, job
from dustgas_app.survey.run import default_folder
from dustgas_app.survey.targets import read_targets


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def refitted(targets):
    """Runs the survey. Gives its table, and the targets whose fits were written anew."""

    def stamps():
        return {p.name: p.stat().st_mtime_ns for p in default_folder(targets).glob("*.nc")}

    before, table = stamps(), dg.run_survey(targets)
    changed = [name for name, stamp in stamps().items() if before.get(name) != stamp]
    return table, table.index[table["file"].isin(changed)].tolist()


def test_each_row_is_that_of_a_fit_made_alone(finished):
    folder = default_folder(finished)
    table = dg.open_survey(folder)
    assert is_survey(folder) and not is_survey(finished.parent)
    assert table["status"].to_dict() == {
        "NGC 1": "converged",
        "lost": "failed",
        "<b>two</b>": "converged",
        "hurried": "not converged",
    }
    assert table["converged"].tolist() == [True, False, True, False]
    assert table["metallicity"].tolist() == [8.2, 8.3, 8.6, 8.4]
    assert table.attrs["properties"] == ["metallicity", "distance", "type"]
    assert "No file matches" in table.loc["lost", "message"]
    row = table.loc["<b>two</b>"]
    alone = dg.fit(dg.load(finished.parent / "tables/two.ecsv"), "shetty2016", ess=100).summary()
    for name in ("slope", "intercept", "rho_T_beta"):
        found = row[[name, f"{name}_sd", f"{name}_low", f"{name}_high"]].tolist()
        assert found == pytest.approx(alone.loc[name, ["mean", "sd", "hpd_low", "hpd_high"]].values)
    saved = dg.open_fit(folder / row["file"])
    assert saved.summary().loc["slope", "mean"] == pytest.approx(row["slope"])
    assert saved.data.label == "<b>two</b> (simulated)"
    assert Table.read(folder / "population.ecsv")["mu_T_sd"].unit == "K"


def test_what_is_done_is_skipped_even_after_a_move(finished, moved):
    (moved.parent / "tables/one.ecsv").touch()
    edit(moved, "metallicity = 8.2", "metallicity = 8.0")
    edit(moved, "ess = 100", "ess = 100\nseed = 0")
    table, again = refitted(moved)
    assert again == []
    assert table.loc["NGC 1", "metallicity"] == 8.0
    first = dg.open_survey(default_folder(finished))
    pd.testing.assert_series_equal(table["slope"], first["slope"])


def test_a_changed_file_or_setting_is_fitted_again(moved):
    dg.save(dg.simulate("dataset-a", seed=5, pixels=50), moved.parent / "tables/two.ecsv")
    edit(moved, "max_sweeps = 40", "max_sweeps = 50")
    table, again = refitted(moved)
    assert again == ["<b>two</b>", "hurried"]
    assert table.loc["<b>two</b>", "pixels"] == 50


def test_every_file_that_an_option_names_counts(tmp_path):
    names = ["maps/a.fits", "co.fits", "err.fits", "kernel.fits", "sky.reg", "curve.txt"]
    (tmp_path / "maps").mkdir()
    for name in names:
        (tmp_path / name).write_text("old")
    (path := tmp_path / "t.toml").write_text(
        """[targets.a]
        inputs = "maps"
        co = "co.fits"
        co_error = "err.fits"
        sky = "sky.reg"
        exclude = "icrs; circle(1, 2, 3)"
        files."a.fits".kernel = "kernel.fits"
        filter_curves.LABOCA = "curve.txt"
        """
    )
    (target,) = read_targets(path)
    seen = {job.plan(target, tmp_path).fingerprint}
    for name in [*names, "maps/b.fits"]:
        (tmp_path / name).write_text("new")
        seen.add(job.plan(target, tmp_path).fingerprint)
    assert len(seen) == len(names) + 2


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('model = "best"', "Unknown model"),
        ('colour_correction = "false"', "unquoted true or false"),
        ("seed = true", "cannot be true or false"),
        ("priors = 3", "wrong form"),
        ('bands = ["PACS_100"]', "band"),
        ('exclude = "gone.reg"', "gone.reg"),
    ],
)
def test_a_failed_target_shows_no_old_numbers_and_loses_nothing(moved, setting, cause):
    edit(moved, "distance = 3", f"distance = 3\n{setting}")
    table, again = refitted(moved)
    assert table["status"].tolist() == ["converged", "failed", "failed", "not converged"]
    assert cause in table.loc["<b>two</b>", "message"]
    assert pd.isna(table.loc["<b>two</b>", "slope"])
    edit(moved, setting, "")
    table, later = refitted(moved)
    assert (again, later, table["converged"].sum()) == ([], [], 2)


def test_an_interrupted_survey_keeps_what_it_finished(moved):
    def interrupt(line):
        if "two" in line:
            raise KeyboardInterrupt

    edit(moved, "ess = 100", "ess = 100\nseed = 1")
    with pytest.raises(KeyboardInterrupt):
        dg.run_survey(moved, report=interrupt)
    assert dg.open_survey(default_folder(moved))["status"]["hurried"] == "waiting"
    assert refitted(moved)[1] == ["hurried"]


def test_a_users_own_files_are_not_replaced(moved):
    folder = default_folder(moved)
    (folder / "NGC_1.nc").write_text("mine")
    assert "Will not overwrite" in dg.run_survey(moved).loc["NGC 1", "message"]
    (folder / "population.ecsv").write_text("mine")
    with pytest.raises(dg.InputError, match="Will not overwrite"):
        dg.run_survey(moved)
    assert {(folder / name).read_text() for name in ("NGC_1.nc", "population.ecsv")} == {"mine"}


def test_the_commands_exit_status(moved, capsys):
    assert main(["survey", str(moved)]) == 2
    printed = capsys.readouterr()
    assert "2 converged, 1 failed, 1 not converged" in printed.out
    assert [line.split(": ")[1] for line in printed.err.splitlines()] == ["lost", "hurried"]
    head, _, rest = moved.read_text().partition("[targets.lost]")
    moved.write_text(head + rest[rest.index("[targets.hurried]") :])
    assert main(["survey", str(moved)]) == 3
    moved.write_text(head)
    assert main(["survey", str(moved)]) == 0
