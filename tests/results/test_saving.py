import shutil
from pathlib import Path

import arviz
import h5py
import numpy as np
import pytest
import xarray as xr

import dustgas_app as dg
from dustgas_app.cli import main

FORMAT_1 = Path(__file__).with_name("format1.nc")


@pytest.fixture(scope="module")
def saved(small_fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "fit.nc"
    small_fit.save(path)
    return path


def test_a_fit_comes_back_whole_and_outlives_its_file(small_fit, saved, tmp_path):
    again = dg.open_fit(copy := Path(shutil.copy(saved, tmp_path)))
    copy.unlink()
    again.save(copy)
    xr.testing.assert_equal(again.tree, small_fit.tree)
    assert again.settings == small_fit.settings and again.verdict == small_fit.verdict
    assert again.data.grid.wcs.wcs.crval == pytest.approx(small_fit.data.grid.wcs.wcs.crval)


def test_arviz_opens_it_and_finds_the_same_diagnostics(small_fit, saved):
    theirs = arviz.summary(arviz.from_netcdf(saved), round_to="none").loc["slope"]
    ours = small_fit.summary().loc["slope"]
    assert [ours["ess"], ours["r_hat"]] == pytest.approx([theirs["ess_bulk"], theirs["r_hat"]])


def test_format_1_still_opens():
    """The file is a fit of 12 simulated pixels. Never regenerate it."""
    fit = dg.open_fit(FORMAT_1)
    assert (fit.tree.attrs["format_version"], len(fit.pixels), fit.converged) == (1, 12, True)
    with h5py.File(FORMAT_1) as file:
        assert fit.summary()["mean"]["mu_T"] == pytest.approx(file["posterior/mu_T"][:].mean())
    row = fit.pixels[fit.data.flux[fit.pixels, 2].argmax()]
    assert np.median(fit.predictive(row), axis=0) == pytest.approx(fit.data.flux[row], rel=0.1)


def test_a_newer_or_broken_file_is_refused(small_fit, saved, tmp_path):
    tree = small_fit.tree.copy()
    tree.attrs["format_version"] = 99
    tree.to_netcdf(tmp_path / "new.nc", engine="h5netcdf")
    (tmp_path / "cut.nc").write_bytes(saved.read_bytes()[:5000])
    for name, cause in ("new.nc", "newer dustgas"), ("cut.nc", "cut.nc is not a readable"):
        with pytest.raises(dg.InputError, match=cause):
            dg.open_fit(tmp_path / name)


def test_the_command_reruns_a_saved_fit_exactly(small_fit, saved, tmp_path, capsys):
    assert main(["fit", str(saved), "--out", str(tmp_path / "again.nc")]) == 0
    xr.testing.assert_equal(dg.open_fit(tmp_path / "again.nc").posterior, small_fit.posterior)
    assert "Converged" in capsys.readouterr().out


def test_the_command_fits_prepared_data_saved_as_netcdf(small, small_fit, tmp_path):
    dg.save(small, prepared := tmp_path / "pixels.nc")
    out = tmp_path / "fit.nc"
    assert main(["fit", str(prepared), "--out", str(out)]) == 0
    xr.testing.assert_allclose(dg.open_fit(out).posterior, small_fit.posterior)


def test_the_commands_exit_status(saved, tmp_path, capsys):
    out, before = tmp_path / "short.nc", saved.read_bytes()
    options = ["--max-sweeps", "30", "--prior", "mean_beta=2,0.3", "--calibration", "PACS=0.05"]
    assert main(["fit", str(saved), *options, "--out", str(out)]) == 3
    short = dg.open_fit(out)
    assert not short.converged and short.settings.priors == {"mean_beta": (2, 0.3)}
    assert main(["fit", str(saved), "--out", str(saved)]) == 2
    assert main(["fit", str(tmp_path / "absent.fits"), "--out", str(out)]) == 2
    assert saved.read_bytes() == before and "absent.fits" in capsys.readouterr().err
