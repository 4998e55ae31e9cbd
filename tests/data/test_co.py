"""CO from moment maps and cubes."""

import numpy as np
import pytest
from astropy import units as u
from radio_beam import Beam
from scipy import ndimage

import dustgas_app as dg
from tests.data.synthetic import assert_source_kept, header, image, write

REST = 230.538e9
JY_PER_KELVIN = 1 / Beam(18.2 * u.arcsec).jtok(REST * u.Hz).value
VELOCITY = 500 + 10.0 * np.arange(40)
PROFILE = np.exp(-0.5 * ((VELOCITY - 690) / 20) ** 2) / (20 * np.sqrt(2 * np.pi))


def co_header(side=130, **cards):
    base = {"INSTRUME": None, "WAVELNTH": None, "BMAJ": 18.2 / 3600, "RESTFRQ": REST}
    return header(side=side, **base | cards)


@pytest.fixture(scope="module")
def dust(tmp_path_factory):
    cards = header(side=200)
    return write(tmp_path_factory.mktemp("dust") / "a.fits", image(cards), cards)


@pytest.mark.parametrize(
    ("unit", "scale", "options"),
    [
        ("K.KM/S", 1, {}),
        ("K KM/S", 1, {}),
        ("K m s-1", 1e3, {}),
        ("K (Tmb) km/s", 1, {}),
        ("Jy/beam.km/s", JY_PER_KELVIN, {}),
        ("mJy beam-1 km s-1", 1e3 * JY_PER_KELVIN, {}),
        ("K", 1, {"co_unit": "K km/s"}),
        ("K (TA*) km/s", 0.6, {"co_efficiency": 0.6}),
    ],
)
def test_moment_maps(tmp_path, dust, unit, scale, options):
    cards = co_header(BUNIT=unit)
    data = dg.load(dust, co=write(tmp_path / "m.fits", image(cards) * scale, cards), **options)
    assert_source_kept(data, data.co)
    assert data.co_line == "2-1"


@pytest.mark.parametrize(
    ("cards", "option"),
    [
        ({"BUNIT": "K"}, "--co-unit"),
        ({"BUNIT": None}, "--co-unit"),
        ({"BUNIT": ("K km/s", "Ta*")}, "--co-efficiency"),
        ({"BUNIT": "Jy/beam km/s", "RESTFRQ": None}, "--co-line"),
        ({"BUNIT": "K km/s", "BMAJ": None}, "--beam"),
    ],
)
def test_what_is_not_stated_is_asked_for(tmp_path, dust, cards, option):
    with pytest.raises(dg.InputError, match=f"^m.fits: .*{option}"):
        dg.load(dust, co=write(tmp_path / "m.fits", np.ones((130, 130)), co_header(**cards)))


@pytest.mark.parametrize(("name", "rest"), [("m.fits", 1.42e9), ("m_13co21_mom0.fits", None)])
def test_another_line_is_not_taken_for_co_unasked(tmp_path, dust, name, rest):
    cards = co_header(BUNIT="K km/s", RESTFRQ=rest)
    path = write(tmp_path / name, image(cards), cards)
    with pytest.raises(dg.InputError, match="a line other than"):
        dg.load([dust, path])
    data = dg.load(dust, co=path)
    assert_source_kept(data, data.co)


def test_a_cube_named_as_dust_is_not_integrated(tmp_path):
    cards = co_header(BUNIT="MJy/sr", CTYPE3="FREQ", CRVAL3=2.3e11, CDELT3=2e9, CRPIX3=1)
    path = write(tmp_path / "c.fits", np.stack([2 * image(cards), image(cards)]), cards)
    with pytest.raises(dg.InputError, match="--plane"):
        dg.load(path, files={path: {"band": "ALMA_B6"}})
    assert_source_kept(dg.load(path, files={path: {"band": "ALMA_B6", "plane": 1}}))


def test_blanked_or_faint_co_never_changes_the_mask(tmp_path, dust):
    cards = co_header(BUNIT="K km/s")
    values = image(cards)
    co = write(tmp_path / "m.fits", np.where(values > 50, values, 0), cards)
    data = dg.load([dust, co], co_error=0.5)
    np.testing.assert_array_equal(data.mask, dg.load(dust).mask)
    assert np.isnan(data.co[data.mask]).any()
    assert np.nanmin(data.co) > 50


@pytest.mark.parametrize(
    ("axis", "options"),
    [
        ({"CTYPE3": "VRAD", "CRVAL3": 5e5, "CDELT3": 1e4}, {}),
        ({"CTYPE3": "VELO-LSR", "CRVAL3": 500, "CDELT3": 10, "CUNIT3": "KM/S"}, {}),
        ({"CTYPE3": "VELOCITY", "CRVAL3": 5e5, "CDELT3": 1e4}, {"velocity_range": (780, 600)}),
        (
            {
                "CTYPE3": "FREQ",
                "CRVAL3": REST * (1 - 500 / 299792.458),
                "CDELT3": -REST / 29979.2458,
            },
            {"velocity_range": (600, 780)},
        ),
    ],
)
def test_cubes_are_integrated(tmp_path, dust, axis, options):
    values = PROFILE[:, None, None] * image(header(side=80), noise=0)
    values += np.random.default_rng(0).normal(0, 2e-4, values.shape)
    cards = co_header(80, BUNIT="JY/BEAM", CRPIX3=1, **axis)
    data = dg.load(dust, co=write(tmp_path / "c.fits", values * JY_PER_KELVIN, cards), **options)
    assert_source_kept(data, data.co)


@pytest.mark.parametrize("smoothing", [(0, 0, 0), (0.7, 1.29, 1.29)])
def test_a_cubes_noise_comes_from_its_line_free_channels(tmp_path, smoothing):
    # The dust fills the field, so no empty sky can correct the estimate.
    dust = write(tmp_path / "a.fits", np.full((160, 160), 9.0), header(side=160))
    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(40, 160, 160)), smoothing, mode="wrap"
    )
    cards = co_header(160, BUNIT="K", CTYPE3="VRAD", CRVAL3=5e5, CDELT3=1e4, CRPIX3=1)
    cube = write(tmp_path / "c.fits", noise + 30 * PROFILE[:, None, None], cards)
    data = dg.load(dust, co=cube, velocity_range=(600, 780), resolution=30)
    assert np.std((data.co - 30) / data.co_error) == pytest.approx(1, rel=0.1)
    with pytest.raises(dg.InputError, match="spans 500 to 890"):
        dg.load(dust, co=cube, velocity_range=(0, 100))
