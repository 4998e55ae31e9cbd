import shutil

import pytest

import dustgas_app as dg

TARGETS = """
[defaults]
model = "shetty2016"
ess = 100

[targets."NGC 1"]
inputs = "tables/one.ecsv"
properties.metallicity = 8.2

[targets.lost]
inputs = "tables/none*.ecsv"
properties.metallicity = 8.3

[targets."<b>two</b>"]
inputs = ["tables/tw*.ecsv"]
distance = 3
properties = { metallicity = 8.6, type = "Sb" }

[targets.hurried]
inputs = "tables/one.ecsv"
ess = 50000
max_sweeps = 40
properties.metallicity = 8.4
"""


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The TOML file of a survey that has been run. Its fits share one compiled model."""
    folder = tmp_path_factory.mktemp("survey")
    (folder / "tables").mkdir()
    for seed, name in enumerate(("one", "two")):
        dg.save(dg.simulate("dataset-a", seed=seed, pixels=60), folder / "tables" / f"{name}.ecsv")
    (folder / "galaxies.toml").write_text(TARGETS)
    dg.run_survey(folder / "galaxies.toml")
    return folder / "galaxies.toml"


@pytest.fixture
def moved(finished, tmp_path):
    """A copy of it, elsewhere, that a test may change."""
    return shutil.copytree(finished.parent, tmp_path / "moved [1]") / finished.name
