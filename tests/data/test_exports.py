"""A fit's exports, read back with the libraries that astronomers use."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.nddata import CCDData
from astropy.table import Table
from astropy.wcs import WCS
from radio_beam import Beam
from regions import Regions

import dustgas_app as dg
from dustgas_app.cli import main
from dustgas_app.results.export_latex import escape
from tests.data.synthetic import contents, positions


@pytest.fixture(scope="module")
def fit():
    return dg.fit(dg.simulate("demo", pixels=60), ess=50)


def altered(fit, *, converged=True, **changes):
    """The same posterior, with other data or another verdict."""
    tree = fit.tree.copy()
    tree.attrs = {**tree.attrs, "converged": int(converged)}
    return dg.Fit(tree, replace(fit.data, **changes))


def test_maps_land_on_the_inputs_sky(fit, tmp_path):
    paths = dg.export_maps(fit, tmp_path)
    assert {"T", "beta", "log_s_ir", "log_sigma_dust", "log_n_h", "log_co"} == {
        p.stem for p in paths
    }
    at = positions(fit.data)[fit.pixels]
    for path in paths:
        with fits.open(path) as hdus:
            hdus.verify("exception")
            for hdu, statistic in zip(hdus, ("median", "sd", "low", "high"), strict=True):
                found = hdu.data[WCS(hdu.header).world_to_array_index(at)]
                np.testing.assert_allclose(
                    found, fit.pixel_summary[f"{path.stem}_{statistic}"], 1e-6
                )
                assert np.isfinite(hdu.data).sum() == len(fit.pixels)
            beam = Beam.from_fits_header(hdus[0].header)
            assert beam.major.to_value("arcsec") == pytest.approx(fit.data.grid.beam)
            assert hdus[0].header["SIMULATE"] is True
    assert CCDData.read(tmp_path / "T.fits").unit == u.K
    assert u.Unit(fits.getval(tmp_path / "log_n_h.fits", "BUNIT")).physical_unit == u.cm**-2
    (single,) = dg.export_maps(fit, tmp_path / "all.fits")
    np.testing.assert_array_equal(
        fits.getdata(single, "T_ERROR"), fits.getdata(tmp_path / "T.fits", "ERROR")
    )


@pytest.mark.parametrize("suffix", [".ecsv", ".csv", ".fits", ".vot"])
def test_the_pixel_table(fit, tmp_path, suffix):
    table = Table.read(dg.export_pixels(fit, tmp_path / f"pixels{suffix}"))
    np.testing.assert_array_equal(table["pixel"], fit.pixels)
    np.testing.assert_array_equal(table["ra"], fit.data.ra[fit.pixels])
    np.testing.assert_allclose(table["beta_sd"], fit.pixel_summary["beta_sd"], rtol=1e-6)
    np.testing.assert_allclose(table["chi2_T"], fit.chi2["T"], rtol=1e-6)
    assert table["T_median"].unit == (None if suffix == ".csv" else u.K)


def test_the_summary(fit, tmp_path):
    table = pd.read_csv(dg.export_summary(fit, tmp_path / "s.csv"), index_col=0)
    pd.testing.assert_frame_equal(
        table, fit.summary(), check_names=False, check_dtype=False, rtol=1e-6
    )
    latex = dg.export_summary(fit, tmp_path / "s.tex").read_text("utf-8")
    rows = [line.split(" & ") for line in latex.splitlines() if " & $" in line][1:]
    means = [float(row[1].strip("$")) for row in rows]
    assert (np.abs(means - table["mean"]) < 0.06 * table["sd"]).all()


def test_a_users_text_stays_text(fit, tmp_path):
    assert escape(r"\input{x} 5% R&D_1 ρ Oph") == r"\textbackslash{}input\{x\} 5\% R\&D\_1 rho Oph"
    odd = altered(fit, label="ρ Oph\n}; circle(1,2,3)")
    dg.export_all(odd, tmp_path)
    assert fits.getval(tmp_path / "T.fits", "OBJECT") == "rho Oph }; circle(1,2,3)"
    shapes = Regions.read(tmp_path / "selection.reg")
    assert {type(shape).__name__ for shape in shapes} == {"PolygonSkyRegion"}


@pytest.mark.parametrize("as_map", [True, False])
def test_a_selection_comes_back_from_its_regions(tmp_path, as_map):
    data = dg.simulate("smc", pixels=30)
    data = data if as_map else replace(data, grid=None)
    region = dg.export_regions(data, tmp_path / "s.reg")
    (everything,) = dg.save(data.select(slice(None)), tmp_path / "all.nc")
    np.testing.assert_array_equal(dg.load(everything, include=region).mask, data.mask)
    first = Regions.read(region)[0]
    assert isinstance(first.vertices if as_map else first.center, SkyCoord)


@pytest.mark.parametrize("converged", [True, False])
def test_the_command_marks_every_file_with_convergence(fit, tmp_path, converged):
    altered(fit, converged=converged).save(tmp_path / "fit.nc")
    status = main(["export", str(tmp_path / "fit.nc"), "--out", str(tmp_path)])
    assert status == (0 if converged else 3)
    assert fits.getval(tmp_path / "beta.fits", "CONVERGE") is converged
    for name in ("pixel_results.ecsv", "summary.csv"):
        assert str(Table.read(tmp_path / name)["converged"][0]) == str(converged)
    for name in ("summary.tex", "selection.reg"):
        assert ("Not converged" in (tmp_path / name).read_text("utf-8")) != converged


def test_a_table_has_no_maps(fit, tmp_path):
    table = altered(fit, grid=None, ra=None, dec=None)
    assert {p.suffix for p in dg.export_all(table, tmp_path)} == {".ecsv", ".csv", ".tex"}
    with pytest.raises(dg.InputError, match="export its pixels"):
        dg.export_maps(table, tmp_path)


@pytest.mark.parametrize("name", ["T.fits", "summary.csv", "summary.tex", "selection.reg"])
def test_a_users_own_file_is_not_replaced(fit, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(dg.InputError, match="dustgas did not write"):
        dg.export_all(fit, tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_full_disk_keeps_the_earlier_exports(fit, tmp_path, full_disk):
    other = altered(fit, label="other")
    dg.export_all(fit, tmp_path)
    fit.save(tmp_path / "fit.nc")
    before = contents(tmp_path)
    for write in (lambda: dg.export_all(other, tmp_path), lambda: other.save(tmp_path / "fit.nc")):
        with pytest.raises(dg.InputError, match="File too large"), full_disk():
            write()
    assert contents(tmp_path) == before
    dg.export_all(other, tmp_path)
    assert fits.getval(tmp_path / "T.fits", "OBJECT") == "other"
