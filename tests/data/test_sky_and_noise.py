"""Zero levels, noise, masks and regions."""

import numpy as np
import pytest
from astropy import units as u
from regions import CircleSkyRegion
from scipy import ndimage

import dustgas_app as dg
from dustgas_app.data.clouds import turbulence
from tests.data import synthetic as sky
from tests.data.synthetic import assert_source_kept, header, image, write

SIDE = 300


def noise(beam_pixels=0.0, seed=1):
    values = np.random.default_rng(seed).normal(size=(SIDE, SIDE))
    values = ndimage.gaussian_filter(values, beam_pixels * sky.SIGMA, mode="wrap")
    return values / values.std()


def pulls(tmp_path, clean, added, **options):
    """The noise that reached each new pixel, over the noise stated for it."""
    data = dg.load(write(tmp_path / "a.fits", clean + added, header(side=SIDE)), **options)
    quiet = write(tmp_path / "b.fits", added, header(side=SIDE))
    real = dg.load(quiet, resolution=options.get("resolution"), zero_level="none").flux[:, 0]
    stated = np.sqrt(data.error[:, 0] ** 2 - (0.015 * data.flux[:, 0]) ** 2)
    return data, real / stated


@pytest.fixture(scope="module")
def source():
    return image(header(side=SIDE), noise=0)


@pytest.fixture(scope="module")
def cloud():
    """Emission everywhere, with structure on every scale down to the beam."""
    field = np.exp(0.7 * turbulence(SIDE, np.random.default_rng(3), index=3.2))
    return 20 * ndimage.gaussian_filter(field, 18.2 / 6 * sky.SIGMA)


@pytest.mark.parametrize("beam_pixels", [0, 18.2 / 6])
@pytest.mark.parametrize("offset", [-3.0, 25.0])
def test_zero_level_and_noise_come_from_empty_sky(tmp_path, source, beam_pixels, offset):
    data, pull = pulls(tmp_path, source + offset, 0.03 * noise(beam_pixels), resolution=36)
    assert_source_kept(data)
    assert pull.std() == pytest.approx(1, rel=0.1)
    assert data.sky_noise[0] == pytest.approx(data.flux[~data.mask].std(), rel=0.1)


@pytest.mark.parametrize("resolution", [None, 45])
def test_a_field_of_emission_keeps_its_signal(tmp_path, cloud, resolution):
    data, pull = pulls(tmp_path, cloud, noise(), resolution=resolution)
    assert data.flux.mean() == pytest.approx(cloud.mean(), rel=0.01)
    assert pull.std() == pytest.approx(1, rel=0.1)
    assert data.mask.all()
    assert "keep their own zero levels" in " ".join(data.warnings)


@pytest.mark.parametrize("beam_pixels", [0, 18.2 / 6])
@pytest.mark.parametrize("resolution", [None, 36, 72])
def test_error_maps_are_carried_to_the_new_pixels(tmp_path, cloud, beam_pixels, resolution):
    sigma = np.linspace(0.3, 1.5, SIDE) * np.ones((SIDE, 1))
    error = write(tmp_path / "e.fits", sigma * 1e6, header(side=SIDE, BUNIT="Jy/sr"))
    files = {"a.fits": {"error": error}}
    halves = [], []
    # Each half needs over 1,000 pixels, for its scatter to be known to 2%.
    for seed in range(1, 5 if resolution == 72 else 2):
        added = sigma * noise(beam_pixels, seed)
        data, pull = pulls(tmp_path, cloud, added, files=files, resolution=resolution)
        left = data.grid.x < data.grid.shape[1] / 2
        halves[0].extend(pull[left])
        halves[1].extend(pull[~left])
    assert [np.std(half) for half in halves] == pytest.approx([1, 1], rel=0.1)


def test_an_error_map_on_other_pixels_is_placed_by_its_wcs(tmp_path, cloud):
    sigma = np.linspace(0.3, 1.5, SIDE) * np.ones((SIDE, 1))
    error = write(tmp_path / "e.fits", sigma[:, ::-1], header(side=SIDE, CDELT1=1 / 600))
    _, pull = pulls(tmp_path, cloud, sigma * noise(), files={"a.fits": {"error": error}})
    assert pull.std() == pytest.approx(1, rel=0.1)


def test_an_error_map_that_understates_the_sky_is_rescaled(tmp_path, source):
    data, pull = pulls(tmp_path, source, noise(), files={"a.fits": {"error": 0.1}})
    assert pull.std() == pytest.approx(1, rel=0.1)
    assert "to match the scatter of empty sky" in " ".join(data.history)


def test_a_chosen_sky_region_and_a_given_level(tmp_path, source):
    values = source + 4 + 0.02 * noise()
    values[:100] += 7  # a step that is not the sky under the source
    path = write(tmp_path / "a.fits", values, header(side=SIDE))
    (tmp_path / "sky.reg").write_text('fk5\r\ncircle(00:00:02.4,+41:08:00,300")\r\n')
    assert_source_kept(dg.load(path, sky=tmp_path / "sky.reg"))
    assert_source_kept(dg.load(path, files={path: {"zero_level": 4}}))


def test_fractional_errors_ignore_the_noise(tmp_path, cloud):
    data = dg.load(
        write(tmp_path / "a.fits", cloud + noise(), header(side=SIDE)), noise="fractional"
    )
    np.testing.assert_allclose(data.error, 0.015 * data.flux)


@pytest.fixture(scope="module")
def faint(tmp_path_factory):
    """A wide source that fades into the noise."""
    cards = header(side=SIDE)
    values = image(cards, size=150, noise=3)
    return write(tmp_path_factory.mktemp("faint") / "a.fits", values, cards)


def test_the_default_mask_does_not_select_on_a_pixels_own_flux(faint):
    def bias(data):
        residual = data.flux[:, 0] - sky.brightness(sky.positions(data), size=150)
        edge = data.mask & (sky.brightness(sky.positions(data), size=150) < 2 * data.sky_noise)
        return residual[edge].mean() / data.sky_noise[0]

    default, cut = dg.load(faint), dg.load(faint, mask="snr")
    assert default.mask[sky.brightness(sky.positions(default), size=150) > 2].all()
    assert default.mask.mean() < 0.25
    assert abs(bias(default)) < 0.2 < 1 < bias(cut)
    np.testing.assert_array_equal(cut.mask, cut.flux[:, 0] / cut.error[:, 0] > 2)


def test_a_blemish_in_one_band_is_not_taken_for_emission(tmp_path):
    cards = header(side=SIDE, WAVELNTH=None, BMAJ=18.2 / 3600)
    source = image(cards, noise=0)
    for seed, band in enumerate((250, 350, 500)):
        values = source + noise(seed=seed)
        values[40:52, 40:52] += 50 * (band == 350)
        write(tmp_path / f"spire{band}.fits", values, cards)
    data = dg.load(tmp_path)
    distance = sky.SOURCE.separation(sky.positions(data)).arcsec
    assert data.mask[distance < 60].all()
    assert distance[data.mask].max() < 200


def test_regions_include_and_exclude(faint):
    hole = CircleSkyRegion(sky.SOURCE.galactic, 60 * u.arcsec)
    ring = f'icrs; circle({sky.SOURCE.ra.deg},{sky.SOURCE.dec.deg},200")'
    data = dg.load(faint, include=ring, exclude=hole, mask="all")
    radius = sky.SOURCE.separation(sky.positions(data)).arcsec
    np.testing.assert_array_equal(data.mask, (radius > 60) & (radius < 200))
    both = ring + f'; -circle({sky.SOURCE.ra.deg},{sky.SOURCE.dec.deg},60")'
    np.testing.assert_array_equal(dg.load(faint, include=both, mask="all").mask, data.mask)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image\ncircle(10,10,5)\n", "image coordinates"),
        ('fk5\ncircle(0,41,50")\ncirkle(0,41,5")\n', "not a DS9 region"),
        ("fk5\npoint(0,41)\n", "no circle"),
        ('fk5\ncircle(180,-41,50")\n', "No pixel is left"),
    ],
)
def test_unusable_regions(faint, text, cause):
    with pytest.raises(dg.InputError, match=cause):
        dg.load(faint, include=text)
