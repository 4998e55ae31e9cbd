"""Workspaces, and the script that reproduces a fit."""

import ast
import json
import shutil
import zipfile

import numpy as np
import pytest

import dustgas_app as dg
from dustgas_app.app import fitting, loading
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.script import loading_code, script
from dustgas_app.app.workspace import open_workspace


@pytest.fixture
def workspace(small_fit, tmp_path):
    explorer = dg.Explorer(small_fit, recipe=Recipe(simulation="demo"))
    explorer.selection, explorer.focus = [3, 5], small_fit.pixels[4]
    explorer.state.toggle_pin()
    explorer.state.configure(seed=7, priors={"sd_beta": 0.5})
    explorer.save(tmp_path / "work.zip")
    return tmp_path / "work.zip"


def test_a_workspace_reopens_beside_the_fits_already_there(workspace, small_fit):
    explorer = dg.Explorer(small_fit)
    explorer.open(workspace)
    first, second = explorer.fits
    assert second == f"{first} (2)" and explorer.fit is explorer.fits[second]
    assert explorer.fit.posterior.equals(small_fit.posterior)
    assert np.flatnonzero(explorer.selection).tolist() == [3, 5]
    assert explorer.state.pins == (explorer.focus,) == (small_fit.pixels[4],)
    assert explorer.state.settings == dg.FitSettings(seed=7, priors={"sd_beta": 0.5})


def test_tabs_that_open_on_one_workspace_stay_apart(workspace):
    shared = open_workspace(workspace)
    one, other = dg.Explorer(shared), dg.Explorer(shared)
    fitting.rename(one.state, one.state.shown, "mine")
    assert list(one.fits) == ["mine"] and list(other.fits) == [shared.shown.name] != ["mine"]


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 99},
        {"focus": 10**9},
        {"fits": None},
        {"recipe": {"files": [], "regions": [], "options": {"print(1), unit": "Jy"}}},
    ],
)
def test_a_damaged_workspace_is_refused_and_changes_nothing(workspace, small, damage):
    damaged = workspace.with_name("damaged.zip")
    with zipfile.ZipFile(workspace) as old, zipfile.ZipFile(damaged, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            is_manifest = name == "workspace.json"
            new.writestr(name, json.dumps(json.loads(content) | damage) if is_manifest else content)
    explorer = dg.Explorer(small)
    with pytest.raises(dg.InputError, match=r"damaged\.zip cannot be opened"):
        explorer.open(damaged)
    assert explorer.data is small and not explorer.fits


def test_the_script_reproduces_a_fit_of_uploads(small, maps, tmp_path, monkeypatch):
    explorer = dg.Explorer(small)
    state = explorer.state
    for path in maps:
        name = f"it's\n\"{path.name}"
        shutil.copy(path, tmp_path / name)
        loading.receive(state, name, path.read_bytes())
    explorer.wait()
    assert len(state.draft.files) == len(maps)
    explorer.mask = np.flatnonzero(explorer.mask)[:100]
    explorer.start_fit(seed=3, max_sweeps=60, dust=dg.DustProperties(kappa0=1.2))
    fit = explorer.wait()

    monkeypatch.chdir(tmp_path)
    exec(script(fit, state.shown.recipe), names := {})
    assert names["fit"].pixel_summary.equals(fit.pixel_summary)


def test_names_stay_text_in_a_script():
    name = "a'''\"\nimport os # .fits"
    draft = Recipe(files=(name,)).corrected(name, unit=name)
    call = ast.parse(loading_code(draft), mode="eval").body
    assert ast.literal_eval(call.args[0]) == [name]
    assert ast.literal_eval(call.keywords[0].value) == {name: {"unit": name}}


def test_removing_a_file_removes_what_refers_to_it():
    draft = Recipe(files=("a", "b", "c")).with_errors("b", "a").corrected("c", beam=20.0)
    assert draft.with_files(["a", "c"]).arguments() == {"files": {"c": {"beam": 20.0}}}
    assert draft.with_files(["a", "b"]).arguments() == {"files": {"a": {"error": "b"}}}
