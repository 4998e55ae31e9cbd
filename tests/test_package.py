import ast
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["physics", "data", "inference", "results", "survey", "plots", "app", "commands"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    imported = {
        name.split(".")[1]
        for path in (ROOT / "dustgas_app" / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom)
        for name in (f"{node.module}.{alias.name}" for alias in node.names)
        if name.startswith("dustgas_app.")
    }
    assert layer in imported and not imported & set(LAYERS[LAYERS.index(layer) + 1 :])


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_does_the_main_job_outside_the_checkout(source, tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv, package = shutil.which("uv"), f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, "env")
    run(uv, "pip", "install", "--python", "env", package)
    dustgas, python = (tmp_path / "env" / "bin" / name for name in ("dustgas", "python"))
    run(dustgas, "simulate", "demo", "--pixels", "100", "--out", "maps")
    assert "Converged" in run(dustgas, "fit", "maps", "--out", "fit.nc")
    page = "import dustgas_app as dg; dg.Explorer(dg.load('fit.nc')).__panel__().save('page.html')"
    run(python, "-c", page)
    assert "Population" in (tmp_path / "page.html").read_text("utf-8")
