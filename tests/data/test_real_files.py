"""Other people's files, against their published values."""

import csv

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS

import dustgas_app as dg
from tests.data.synthetic import SR, positions

NGC_891 = SkyCoord("02h22m33.4s +42d20m57s")
M_51 = SkyCoord("13h29m52.7s +47d11m43s")


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data"


@pytest.fixture(scope="module")
def ngc891(folder):
    return dg.load([p for p in (folder / "ngc891").iterdir() if p.name != "NGC891_l.fits"])


def janskys(data):
    return np.nansum(data.flux[data.mask], axis=0) * data.grid.pixel_size**2 * SR * 1e6


def test_ngc_891_has_dustpedias_totals(ngc891):
    np.testing.assert_allclose(janskys(ngc891), [264, 330, 167, 71.4, 25.3], rtol=0.07)
    assert not ngc891.warnings
    bright = dg.fit_chi2(
        ngc891.select((ngc891.flux > 3 * ngc891.error).all(axis=1)), colour_correction=False
    )
    assert bright["T"].median() == pytest.approx(20.5, abs=0.5)
    assert bright["beta"].median() == pytest.approx(1.9, abs=0.1)


def test_ngc_891_with_scuba(folder):
    data = dg.load(folder / "ngc891", files={"NGC891_l.fits": {"beam": 15.7}})
    per_beam = np.nansum(fits.getdata(folder / "ngc891" / "NGC891_l.fits"))
    assert janskys(data)[-1] == pytest.approx(per_beam * 3**2 / (1.1331 * 15.7**2), rel=0.05)
    # The PACS 160 map has a bright blemish at its edge.
    assert NGC_891.separation(positions(data)[data.mask]).arcmin.max() < 8


def test_the_hipe_product(folder):
    data = dg.load(folder / "headers" / "ngc891_spire_350.fits")
    assert janskys(data).item() == pytest.approx(69.5, rel=0.02)


def test_the_faint_smc_source_stands_out_in_a_few_beams(folder):
    data = dg.load(folder / "smc-bridge-f")
    detected = (data.flux[:, :5] > 3 * data.error[:, :5]).all(axis=1)
    assert 1 <= detected.sum() <= 6
    assert data.mask[detected].all()
    assert data.band_names[-1] == "LABOCA_870"


def test_m51s_two_spire_maps_differ_only_by_their_calibrations_once_matched(folder):
    """The files' own totals are 10% apart, as SPIRE's old and new beam areas are."""
    paths = [
        folder / "m51" / name
        for name in ("NGC5194_SPIRE_250.fits", "ngc5194_spire250_gauss21.fits")
    ]
    totals = []
    for path, to_janskys in zip(paths, (1, 6**2 * SR * 1e6), strict=True):
        values, cards = fits.getdata(path, header=True)
        at = WCS(cards, fix=False).pixel_to_world(*np.indices(values.shape)[::-1])
        totals.append(np.nansum(values[M_51.separation(at).arcmin < 8]) * to_janskys)
    renamed = {paths[1].name: {"band": "251um"}}  # so that both go onto one grid
    data = dg.load(paths, resolution=40, zero_level="none", files=renamed)
    data = data.select(M_51.separation(positions(data)).arcmin < 8)
    np.testing.assert_allclose(janskys(data), totals, rtol=0.01)
    assert np.corrcoef(data.flux[data.mask].T)[0, 1] > 0.995


@pytest.mark.parametrize(
    ("name", "error", "line"),
    [("12co21_ii", "12co21_ii_uc", "2-1"), ("12co10_mom0", "12co10_emom0", "1-0")],
)
def test_m51s_co_needs_its_unit_and_then_follows_the_dust(folder, name, error, line):
    dust, co, error = (
        folder / "m51" / f"ngc5194_{part}.fits" for part in ("spire250_gauss21", name, error)
    )
    with pytest.raises(dg.InputError, match="--co-unit"):
        dg.load([dust, co])
    data = dg.load([dust, co], co_unit="K km/s", co_error=error)
    both = np.isfinite(data.co)
    assert data.co_line == line
    assert np.corrcoef(data.co[both], data.flux[both, 0])[0, 1] > 0.9


@pytest.mark.filterwarnings("ignore:Invalid .BLANK")
def test_the_real_cube_is_integrated_as_astropy_would(folder, tmp_path):
    from astropy import units as u
    from radio_beam import Beam

    path = folder / "headers" / "NGC4047.co.smo7msk.fits.gz"
    cube, cards = fits.getdata(path, header=True)
    flat = WCS(cards, naxis=2, fix=False).to_header()
    flat.update(BUNIT="MJy/sr", BMAJ=cards["BMAJ"])
    fits.writeto(tmp_path / "pacs100.fits", np.ones(cube.shape[-2:]), flat)
    data = dg.load(tmp_path / "pacs100.fits", co=path)
    kelvins = Beam.from_fits_header(cards).jtok(cards["RESTFREQ"] * u.Hz).value
    assert data.band_names == ("PACS_100",)  # despite the rest frequency in its borrowed header
    assert "19 channels from 3220 to 3580 km/s" in " ".join(data.history)
    line = np.nansum(cube[0, 12:31])
    whole = line * kelvins * abs(cards["CDELT3"]) / 1e3 * (cards["CDELT2"] * 3600) ** 2
    assert np.nansum(data.co) * data.grid.pixel_size**2 == pytest.approx(whole, rel=0.05)


@pytest.mark.parametrize(
    ("name", "band", "beam", "problem"),
    [
        ("MagBridgeA_*", "ALMA_1331.15um", 43, None),
        ("NGC5584_*", "PACS_100", 6.9, None),
        ("gc_bolocam_*", "mono_1120um", 33, None),
        ("galactic_center_*", "CO(3-2)", None, "CTYPE1"),
    ],
)
def test_unrelated_headers(folder, name, band, beam, problem):
    info = dg.inspect(*(folder / "headers").glob(name))
    assert (info.band, info.beam) == (band, beam and pytest.approx(beam, rel=1e-3))
    assert problem in info.problem if problem else info.problem is None


def test_chi2_on_the_hrs_matches_the_published_fits(folder):
    path = folder / "catalogues" / "hrs.ecsv"
    table, found = Table.read(path), dg.fit_chi2(dg.load(path))
    assert np.nanmedian(np.abs(found["T"].values - table["published_T"])) < 0.3
    assert np.nanmedian(np.abs(found["beta"].values - table["published_beta"])) < 0.06
    as_points = dg.fit_chi2(dg.load(path, source="point"))
    assert np.nanmedian(np.abs(as_points["beta"].values - table["published_beta"])) > 0.06


def test_dustpedias_table_loads_once_its_unit_is_given(folder):
    (path,) = (folder / "catalogues").glob("DustPedia_*.csv")
    with pytest.raises(dg.InputError, match="--unit"):
        dg.load(path)
    data = dg.load(path, unit="Jy")
    five = [data.band_names.index(n) for n in dg.simulate("dataset-a").band_names]
    assert len(data) == data.mask.sum() == 875
    assert (data.flux > 3 * data.error)[:, five].all(axis=1).sum() == 279
    with path.open() as stream:
        row = next(row for row in csv.DictReader(stream) if row["name"] == "NGC0007")
    at = data.names.tolist().index("NGC0007")
    assert data.flux[at, five[0]] == float(row["PACS_100"]) < 0
    assert data.distance[at] == float(row["dist"])


def test_the_dust_and_co_catalogue(folder):
    data = dg.load(folder / "catalogues" / "dustpedia_phangs.ecsv")
    found = dg.fit_chi2(data)
    assert (len(data), data.unit, data.co_line) == (26, "MJy/sr", "2-1")
    assert [found.slope, found.intercept] == pytest.approx([0.78, -3.21], abs=0.02)
