"""The app under `panel serve` and in JupyterLab, in real Chromium."""

import nbformat
import numpy as np
import pytest

from tests.app import driver


@pytest.mark.slow
def test_panel_serve(open_tab, maps, tmp_path):
    folder = maps[0].parent
    command = "-m", "panel", "serve", "dustgas_app/dashboard.py", "--address", "127.0.0.1"
    with driver.serving(*command, folder=tmp_path, last=("--args", "--data-folder", folder)) as url:
        tab = open_tab(f"{url}/dashboard")
        tab.wait_for_text(".dataset", "simulated")
        tab.press("Data")
        tab.add_path("..")
        tab.wait_for_text(".notice", "outside this server's data folder")
        tab.add_path("*.fits")
        tab.wait_for_text(".history", "CO.fits")
        tab.fit()
        tab.wait_for_fit()
        tab.wait_for_count("co_ir", "HB", "> 50")
        tab.close()
        assert "Traceback" not in (tmp_path / "server.log").read_text()


@pytest.mark.slow
def test_jupyterlab(open_tab, small, tmp_path):
    rows = np.flatnonzero(small.mask)
    cells = [
        "import dustgas_app as dg\n(explorer := dg.Explorer(dg.simulate('demo', pixels=120)))",
        "print('Read', explorer.selection.sum(), explorer.fit.converged)\n"
        f"explorer.selection = {rows[:7].tolist()}\nexplorer.focus = {rows[3]}",
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel
    )
    nbformat.write(notebook, tmp_path / "explore.ipynb")

    def run_cell(number):
        tab.page.evaluate(
            f"""() => {{
              jupyterapp.shell.currentWidget.content.activeCellIndex = {number}
              jupyterapp.commands.execute('notebook:run-cell')
            }}"""
        )

    with driver.jupyterlab(tmp_path) as url:
        tab = open_tab(url("explore.ipynb"), size=(1600, 1300), ready=None)
        tab.until(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        run_cell(0)
        tab.wait_for_plot("sky")
        tab.fit()
        tab.wait_for_fit()
        tab.wait_for_count("t_beta", "HB", f"== {len(rows)}")

        tab.settle("sky")
        left, bottom = (int(np.median(at[rows])) - 0.5 for at in (small.grid.x, small.grid.y))
        tab.lasso("sky", left, left + 3, bottom, bottom + 2)
        x, y = small.grid.x[rows] - left, small.grid.y[rows] - bottom
        fitted = np.sum((x > 0) & (x < 3) & (y > 0) & (y < 2))
        tab.wait_for_count("co_ir", "highlight", f"== {fitted}")
        run_cell(1)
        tab.page.get_by_text("Read 6 True").wait_for()
        tab.wait_for_count("co_ir", "highlight", "== 7")
        tab.wait_for_text(".sed", f"SED of pixel {rows[3]}")
        tab.press("Population")
        tab.wait_for_plot("traces")
        tab.close()
