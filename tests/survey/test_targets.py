"""The TOML file, as people type it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dustgas_app as dg
from dustgas_app.survey.targets import read_targets

CLEAN = """[defaults]
co_line = "2-1"
priors.sd_beta = 2
[targets."M 51"]
inputs = ["a.csv"]
priors.mean_beta = [2, 1]
properties.Z = 8
"""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("[defaults]\n", ""), "utf-8"),
        (CLEAN.replace('[targets."M 51"]', '[[target]]\nname = "M 51"'), "utf-8"),
        (CLEAN.replace('[targets."M 51"]', '[Target]\nName = "M 51"'), "utf-8"),
        (
            CLEAN.replace("co_line", "CO-line").replace('inputs = ["a.csv"]', 'input = "a.csv"'),
            None,
        ),
    ],
)
def test_forms(tmp_path, text, encoding):
    (tmp_path / "t.toml").write_text(text, encoding, newline="")
    (target,) = read_targets(tmp_path / "t.toml")
    assert (target.name, target.inputs, target.properties) == ("M 51", ("a.csv",), {"Z": 8})
    assert target.options == {"co_line": "2-1", "priors": {"sd_beta": 2, "mean_beta": [2, 1]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no targets"),
        ("[targets.NGC 891]", "line 1"),
        ('[NGC891]\ninputs = "a"', r'\[targets."NGC 891"\]'),
        ('[[targets]]\ninputs = "a"', "needs a name"),
        ("[targets.a]", "needs its files"),
        (CLEAN + "resoluton = 40", "did you mean resolution"),
        (CLEAN + "metallicity = 8.4", "properties.metallicity"),
        (CLEAN + "properties.slope_sd = 1", "name of a result"),
        (CLEAN + "properties.a.b = 1", "one number"),
        (CLEAN + '[targets.m_51]\ninputs = "b"', "rename one"),
        (CLEAN + '[targets.b]\ninputs = "b"\nproperties.z = "8,4"', "without quotes"),
    ],
)
def test_a_wrong_layout_is_refused_before_anything_is_written(tmp_path, text, cause):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(dg.InputError, match=f"t.toml: .*{cause}"):
        dg.run_survey(tmp_path / "t.toml")
    assert [path.name for path in tmp_path.iterdir()] == ["t.toml"]


TEXT = st.text("ab09 ./\\\"'#=,-é☉", min_size=1, max_size=8)


@given(name=TEXT, heading=TEXT, value=TEXT | st.floats(-1e30, 1e30))
def test_names_and_properties_reach_the_table_or_are_refused(
    tmp_path_factory, name, heading, value
):
    folder = tmp_path_factory.mktemp("names")
    key, column, cell = (json.dumps(x, ensure_ascii=False) for x in (name, heading, value))
    text = f'[targets.{key}]\ninputs = "none"\nproperties.{column} = {cell}'
    (folder / "t.toml").write_text(text, "utf-8")
    try:
        (target,) = read_targets(folder / "t.toml")
    except dg.InputError:
        assert name.strip()[:1] in ("", "#") or not heading.strip()
        return
    table = dg.run_survey(folder / "t.toml")
    assert (folder / target.file_name).resolve().parent == folder.resolve()
    assert table.index.tolist() == [" ".join(name.split())]
    assert {key: table[key].item() for key in table.attrs["properties"]} == target.properties
