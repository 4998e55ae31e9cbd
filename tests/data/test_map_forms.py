"""The same sky, written in each way that maps come, gives the same pixels."""

import gzip

import numpy as np
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.wcs import WCS
from radio_beam import Beam
from reproject import reproject_exact

import dustgas_app as dg
from tests.data import synthetic as sky
from tests.data.synthetic import SR, assert_source_kept, header, image, write

JY_PER_PIXEL = 1e6 * 36 * SR
JY_PER_SPIRE_BEAM = 1e6 * 469.35 * SR
TURN = np.radians(31)


@pytest.fixture(scope="module")
def plain():
    return image(header())


@pytest.mark.parametrize(
    ("cards", "scale"),
    [
        ({"BUNIT": "MJY/SR"}, 1),
        ({"BUNIT": "Jy/sr"}, 1e6),
        ({"BUNIT": "mJy/arcsec2"}, 1e9 * SR),
        ({"BUNIT": "W m-2 Hz-1 sr-1"}, 1e-20),
        ({"BUNIT": "MJy sr^{-1}"}, 1),
        ({"BUNIT": "JY/BEAM"}, JY_PER_SPIRE_BEAM),
        ({"BUNIT": "beam-1 mJy"}, 1e3 * JY_PER_SPIRE_BEAM),
        ({"BUNIT": "", "SIGUNIT": "Jy/pix              / Unit of the map"}, JY_PER_PIXEL),
        ({"BUNIT": None, "ZUNITS": "MJy/sr"}, 1),
        ({"BUNIT": None, "QTTY____": "Jy/beam"}, JY_PER_SPIRE_BEAM),
        ({"QTTY____": "Jy/beam"}, 1),
    ],
)
def test_units(tmp_path, plain, cards, scale):
    assert_source_kept(dg.load(write(tmp_path / "a.fits", plain * scale, header(**cards))))


@pytest.mark.parametrize(
    "cards",
    [
        {"CROTA2": 23.6},
        {"CDELT1": None, "CDELT2": None}
        | dict(
            zip(
                ["CD1_1", "CD1_2", "CD2_1", "CD2_2"],
                np.array([-np.cos(TURN), np.sin(TURN), np.sin(TURN), np.cos(TURN)]) / 600,
                strict=True,
            )
        ),
        {"CDELT1": 1 / 600},
        {"CDELT1": -4 / 3600, "NAXIS1": 190, "CRPIX1": 95},
        {
            "CDELT1": -6.0,
            "CDELT2": 6.0,
            "CRVAL1": 36.0,
            "CRVAL2": 41.0 * 3600,
            "CUNIT1": "arcsec",
            "CUNIT2": "arcsec",
        },
        {"CTYPE1": "DEC--TAN", "CTYPE2": "RA---TAN", "CRVAL1": 41.0, "CRVAL2": 0.01},
        {"frame": "galactic", "RADESYS": "FK5", "EQUINOX": 2000.0},
        {"frame": "galactic", "projection": "CAR"},
        {"frame": "barycentricmeanecliptic"},
        {"projection": "TPV", "PV1_1": 1.0, "PV2_1": 1.0},
        {"frame": "fk4", "EQUINOX": 1950.0},
        *({"projection": name} for name in ("GLS", "SFL", "ARC", "SIN", "NCP")),
        {"projection": "TAN-SIP", "A_ORDER": 2, "B_ORDER": 2, "A_2_0": 1e-4, "B_0_2": -1e-4},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
def test_coordinates(tmp_path, cards):
    cards = header(**cards)
    assert_source_kept(dg.load(write(tmp_path / "a.fits", image(cards), cards), resolution=36))


def test_axis_types_and_units_in_any_case(tmp_path, plain):
    cards = header(CTYPE1="ra---tan", CTYPE2="dec--tan", CUNIT1="DEGREES", CUNIT2="Degree")
    assert_source_kept(dg.load(write(tmp_path / "a.fits", plain, cards)))


def test_pixel_area_is_the_local_one_far_from_a_plate_carree_equator(tmp_path):
    cards = header(projection="CAR", CRVAL2=0.0, CRPIX2=65 - 41 * 600, BUNIT="Jy/pixel")
    values = image(cards) * JY_PER_PIXEL * np.cos(sky.SOURCE.dec.rad)
    assert_source_kept(dg.load(write(tmp_path / "a.fits", values, cards), resolution=36))


def hipe(values, cards):
    primary = fits.PrimaryHDU(header=fits.Header({"DETECTOR": "PSW", "INSTRUME": "SPIRE"}))
    del cards["INSTRUME"], cards["WAVELNTH"]
    coverage = fits.ImageHDU(np.ones_like(values), name="coverage")
    error = fits.ImageHDU(np.full_like(values, 0.01), name="error")
    return [primary, coverage, fits.ImageHDU(values, cards, name="image"), error]


def scanamorphos(values, cards):
    cards.update(PLANE1="signal map", PLANE2="error map", PLANE3="weight map")
    return [fits.PrimaryHDU(np.stack([values, values * 0 + 0.01, values * 0 + 9]), cards)]


def four_axes(values, cards):
    del cards["WAVELNTH"]
    cards.update(CTYPE3="FREQ", CRVAL3=1.2e12, CRPIX3=1, CDELT3=1e9, CTYPE4="STOKES")
    return [fits.PrimaryHDU(np.stack([values, -values])[:, None], cards)]


def sky_axes_last(values, cards):
    for key in ("CTYPE", "CRVAL", "CRPIX", "CDELT"):
        cards[f"{key}3"], cards[f"{key}2"] = cards[f"{key}2"], cards[f"{key}1"]
    cards.update(CTYPE1="STOKES", CRVAL1=1, CRPIX1=1, CDELT1=1)
    return [fits.PrimaryHDU(values[..., None], cards)]


def scaled_integers(values, cards):
    hdu = fits.PrimaryHDU(values.copy(), cards)
    hdu.scale("int32", bscale=0.004)
    return [hdu]


def tile_compressed(values, cards):
    return [fits.PrimaryHDU(), fits.CompImageHDU(values.astype("f4"), cards)]


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize(
    "layout", [hipe, scanamorphos, four_axes, sky_axes_last, scaled_integers, tile_compressed]
)
def test_layouts(tmp_path, plain, layout, in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr("dustgas_app.data.maps.images.READ_WHOLE_BELOW", 0)
    fits.HDUList(layout(plain, header())).writeto(tmp_path / "a.fits")
    data = dg.load(tmp_path / "a.fits")
    assert_source_kept(data)
    assert data.band_names == ("SPIRE_250",)
    assert data.flux.dtype.isnative
    assert any("errors from" in note for note in data.history) == (layout in (hipe, scanamorphos))


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda content: content.rstrip(b"\0").ljust(2880 + 130 * 130 * 8, b"\0"),
        lambda content: content.replace(b"LEFTOVR =", b"NAXIS3  ="),
        lambda content: content.replace(
            b"LEFTOVR =                    1", b"DATE    = 2011-03-04 unquoted '"[:30]
        ),
    ],
    ids=["gzip", "short last block", "leftover NAXIS3", "illegal card"],
)
def test_untidy_files(tmp_path, plain, change):
    path = write(tmp_path / "a.fits", plain, header(LEFTOVR=1))
    path.write_bytes(change(path.read_bytes()))
    assert_source_kept(dg.load(path))


@pytest.mark.parametrize(
    "cards",
    [
        {"BMAJ": 30 / 3600, "BMIN": 14 / 3600, "BPA": 40.0},
        {"BMAJ": 30 / 3600, "BMIN": 14 / 3600, "BPA": 40.0, "CROTA2": 50.0},
        {"HISTORY": "AIPS   CLEAN BMAJ=  8.3333E-03 BMIN=  3.8889E-03 BPA=  40.00"},
        {"HISTORY": "Fitted beam used in restoration: 30 by 14 (arcsec) at pa 40 (deg)"},
    ],
)
def test_an_elliptical_beam_becomes_round(tmp_path, cards):
    cards = header(pixel=4, side=170, BUNIT="Jy/beam", INSTRUME="ALMA", WAVELNTH=870, **cards)
    per_beam = 1e6 * Beam(30 * u.arcsec, 14 * u.arcsec).sr.value
    data = dg.load(write(tmp_path / "a.fits", image(cards, (30, 14, 40), size=8) * per_beam, cards))
    assert data.grid.beam == pytest.approx(30, rel=1e-3)
    assert_source_kept(data, size=8)


def test_a_point_source_has_one_colour_across_bands_and_grids(tmp_path):
    forms = {"pacs100": (1.5, 6.9), "pacs160": (3.0, 11.3), "spire500": (14.0, 36.3)}
    for name, (pixel, beam) in forms.items():
        cards = header(pixel, int(480 / pixel), INSTRUME=None, WAVELNTH=None, CROTA2=pixel)
        write(tmp_path / f"{name}.fits", image(cards, (beam, beam, 0), size=0), cards)
    data = dg.load(tmp_path, pixel_size=18)
    bright = data.flux[:, 2] > 0.2 * np.nanmax(data.flux[:, 2])
    np.testing.assert_allclose(data.flux[bright, :2] / data.flux[bright, 2:], 1, atol=0.01)
    assert_source_kept(data, size=0)


def test_a_smoothed_map_is_averaged_like_reproject_and_not_smoothed_again(tmp_path):
    cards = header(pixel=4, side=110, BMAJ=36 / 3600, CROTA2=20.0)
    values = image(cards, (36, 36, 0))
    data = dg.load(write(tmp_path / "a.fits", values, cards), zero_level="none")
    exact, _ = reproject_exact((values, WCS(cards)), data.grid.wcs, data.grid.shape)
    np.testing.assert_allclose(
        data.flux[:, 0], exact[data.grid.y, data.grid.x], rtol=0.01, atol=0.1
    )


def test_a_users_kernel_is_applied_with_its_own_pixel_size(tmp_path, plain):
    offsets = (np.arange(201) - 100) * 0.7
    profile = np.exp(-0.5 * offsets**2 / ((45**2 - 18.2**2) * sky.SIGMA**2))
    kernel = write(
        tmp_path / "k.fits", 7 * np.outer(profile, profile), fits.Header({"CD1_1": 0.7 / 3600})
    )
    # The header's beam is wrong, so a Gaussian in place of the kernel would fail.
    path = write(tmp_path / "a.fits", plain, header(BMAJ=44 / 3600))
    assert_source_kept(dg.load([path, kernel], resolution=45, files={"a.fits": {"kernel": kernel}}))


def test_resolution_in_parsecs(tmp_path, plain):
    data = dg.load(write(tmp_path / "a.fits", plain, header()), resolution_pc=100, distance=0.5)
    assert data.grid.beam == data.grid.pixel_size == pytest.approx(41.253, rel=1e-4)
    assert_source_kept(data)


def test_tiles_leave_no_seams(tmp_path, plain, monkeypatch):
    path = write(tmp_path / "a.fits", plain, header(CROTA2=10.0))
    whole = dg.load(path, resolution=40)
    monkeypatch.setattr("dustgas_app.data.maps.matching.TILE_SIDE", 30)
    monkeypatch.setattr("dustgas_app.data.maps.matching.STRIP_PIXELS", 500)
    np.testing.assert_allclose(dg.load(path, resolution=40).flux, whole.flux, atol=1e-3)


@pytest.mark.parametrize("blank", [np.nan, 0.0, -999.9, -1.7e38, -1234.0])
def test_holes_stripes_and_edges_are_missing_and_not_zero(tmp_path, blank):
    values = np.full((130, 130), 10.0)
    values[50:80, 50:80] = values[:, 20:23] = values[110:] = blank
    path = write(tmp_path / "a.fits", values.astype("f4"), header(BLANQ=-1234))
    path.write_bytes(path.read_bytes().replace(b"BLANQ", b"BLANK"))  # not legal for floats
    data = dg.load(path, resolution=36)
    np.testing.assert_allclose(data.flux, 10, rtol=1e-6)
    assert sky.CENTRE.separation(sky.positions(data)).arcsec.min() > 70
    assert data.mask.all()


@pytest.mark.parametrize(
    ("name", "cards", "band"),
    [
        ("a.fits", {"INSTRUME": "PACS", "FILTER": "160"}, "PACS_160"),
        ("a.fits", {"DETECTOR": "PLW                 / Name of the detector"}, "SPIRE_500"),
        ("a.fits", {"INSTRMNT": "PACS", "DETECTOR": "GREEN"}, "PACS_100"),
        ("a.fits", {"INSTRUME": "SCUBA-2", "WAVELEN": 0.00085}, "SCUBA2_850"),
        ("a.fits", {"INSTRUME": "MIPS", "WAVELEN": 155.9}, "MIPS_160"),
        ("a.fits", {"TELESCOP": "SOFIA", "WAVELNTH": 160.0}, "mono_160um"),
        ("a.fits", {"TELESCOP": "Planck", "FREQ": 353e9}, "Planck_850"),
        ("pacs160.fits", {"INSTRUME": "SPIRE", "WAVELNTH": 350.0}, "SPIRE_350"),
        ("NGC250_350.fits", {}, "SPIRE_350"),
        ("M100_PSW.fits", {}, "SPIRE_250"),
        ("m31_scuba2_450.fits", {}, "SCUBA2_450"),
        ("core_1.1mm.fits", {}, "mono_1100um"),
        ("IRAS16293_500um.fits", {}, "SPIRE_500"),
        ("ngc_100.fits", {}, None),
        ("pacs100_to_spire500.fits", {}, None),
    ],
)
def test_band_recognition(tmp_path, plain, name, cards, band):
    cards = header(**{"INSTRUME": None, "WAVELNTH": None, "BMAJ": 0.01} | cards)
    info = dg.inspect(write(tmp_path / name, plain, cards))
    assert info.band == band
    assert info.problem is None if band else "--band" in info.problem


def test_corrections_win_over_the_header_and_are_recorded(tmp_path, plain):
    decoy = fits.PrimaryHDU(plain * 0 + 1, header())
    wrong = fits.ImageHDU(plain * 1e6, header(BMAJ=0.01), name="mine")
    fits.HDUList([decoy, wrong]).writeto(path := tmp_path / "a.fits")
    files = {"a.fits": {"band": "laboca", "unit": "Jy/sr", "beam": 18.2, "hdu": "mine"}}
    data = dg.load(path, files=files, resolution=40)
    assert_source_kept(data)
    assert data.band_names == ("LABOCA_870",)
    assert "Jy/sr (from your setting) × 1e-06" in data.history[0]
    assert "No colour correction is made for LABOCA_870" in " ".join(data.history)
    info = dg.inspect(path)
    assert (info.kind, info.beam, info.hdu, info.hdus) == ("dust", 18.2, 0, (0, 1))
    assert info.evidence == {"band": "WAVELNTH", "unit": "BUNIT", "beam": "the band's own"}
