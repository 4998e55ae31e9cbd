import json
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_it_is_committed_without_outputs(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert code and all(not cell["outputs"] and cell["execution_count"] is None for cell in code)


# What each notebook's prose says of its results, as a cell to run after the last.
CLAIMS = {
    "1_quick_start": """
assert fit.converged and explorer.selection.sum() == 50
assert abs(summary["mean"] - summary["truth"]).div(summary["sd"]).max() < 3.5
""",
    "2_fits_to_maps": """
assert abs(summary["mean"] - summary["truth"]).div(summary["sd"]).max() < 3.5
assert fits.getdata(Path(OUTPUT, "T.fits")).shape == data.grid.shape
""",
    "3_chi2_against_hb": """
scores = runs[["bias", "coverage"]].mean()
assert fit.converged and runs.size()["HB"] >= 18
assert abs(scores.bias["HB"]) < 0.15 and scores.coverage["HB"] >= 0.8
assert scores.bias["χ²"] < -0.5 and scores.coverage["χ²"] == 0
""",
    "4_shetty2016": """
assert -0.3 < rime.rho_T_beta.mean() < -0.2 and abs(rime.slope.mean() - 1.14) < 0.01
assert abs(hb.rho_T_beta.mean()) < 0.07 and abs(hb.slope.mean() - 1.2) < 0.02
assert len(converged) >= 38 and abs(rime.sigma_T.mean() - 2.8) < 0.1
assert columns["HB, ours", "coverage"][["rho_T_beta", "sigma_beta", "slope"]].min() >= 0.85
assert abs(widths["Simulated 60% CO errors"] / widths["paper"] - 1) < 0.2
""",
    "5_kelly2012": """
assert rho["χ²"] < 0 < rho["truth"] and relations["spearman_T_beta"].quantile(0.025) > 0
assert relations["beta_on_N_slope_log_N"].quantile(0.975) < 0
assert test.attrs["hb_median"] < test.attrs["chi2_median"]
""",
}


@pytest.mark.slow
@each_notebook
def test_it_runs_and_finds_what_it_says(path, tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.stem]))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
