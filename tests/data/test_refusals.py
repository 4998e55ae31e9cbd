"""Bad input gives one line that names the file and the cause, and nothing is lost."""

import gzip
import json

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

import dustgas_app as dg
from dustgas_app.data import limits
from tests.data.synthetic import contents, header, image, write


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("good") / "good.fits", image(header(side=60)), header(side=60)
    )


def refusal(inputs, **options):
    with pytest.raises(dg.InputError) as caught:
        dg.load(inputs, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda content: b"", "empty"),
        (lambda content: content[:9000], "truncated"),
        (lambda content: content[:1000], "truncated"),
        (lambda content: gzip.compress(content)[:9000], "damaged"),
        (lambda content: b"<html>404</html>", "not a FITS file"),
    ],
)
def test_damaged_files(tmp_path, good, change, cause):
    (path := tmp_path / "bad.fits").write_bytes(change(good.read_bytes()))
    message = refusal([good, path])
    assert "bad.fits" in message and cause in message
    assert dg.inspect(path).problem == message


@given(st.integers(0, 1400), st.binary(min_size=1, max_size=12))
def test_a_corrupted_header_loads_or_is_refused(tmp_path_factory, good, start, junk):
    content = bytearray(good.read_bytes())
    content[start : start + len(junk)] = junk
    (path := tmp_path_factory.getbasetemp() / "corrupt.fits").write_bytes(content)
    try:
        assert np.isfinite(dg.load(path).flux).all()
    except dg.InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ({"BUNIT": None}, "--unit"),
        ({"BUNIT": "Jy"}, "--unit"),
        ({"BUNIT": "MJY/BEAM"}, "mJy or MJy"),
        ({"CTYPE1": None, "CTYPE2": None}, "CTYPE1"),
        ({"CTYPE1": "RA---XYZ", "CTYPE2": "DEC--XYZ"}, "CTYPE"),
        ({"CDELT2": None}, "CDELT2"),
        ({"CDELT1": 0.0}, "CDELT1"),
        ({"CRVAL1": "00:00:02"}, "CRVAL1"),
        ({"EQUINOX": 0.0}, "EQUINOX"),
        ({"BUNIT": "Jy, K"}, "--unit"),
        ({"CRPIX2": None}, "CRPIX2"),
        ({"BMAJ": 24.9}, "--beam"),
        ({"CRVAL2": -41.0}, "does not overlap good.fits"),
        ({"WAVELNTH": 250.0}, "SPIRE_250 is given twice"),
    ],
)
def test_unusable_headers(tmp_path, good, cards, cause):
    path = write(
        tmp_path / "bad.fits", np.ones((60, 60)), header(side=60, **{"WAVELNTH": 350.0} | cards)
    )
    message = refusal([good, path])
    assert "bad.fits" in message and cause in message


def test_other_mistakes(tmp_path, good):
    assert "no such file" in refusal(tmp_path / "missing.fits")
    assert "good.fits: Its beam of 18.2″ is coarser" in refusal(good, resolution=12)
    assert "not one of the inputs" in refusal(good, files={"god.fits": {"beam": 20}})
    assert "choose from 0" in refusal(good, files={good: {"hdu": 3}})
    assert "no option 'resolutoin'" in refusal(good, resolutoin=40)
    assert "positive number" in refusal(good, resolution=float("nan"))
    assert "needs --distance" in refusal(good, resolution_pc=100)
    assert "blank" in refusal(write(tmp_path / "b.fits", np.zeros((60, 60)), header(side=60)))
    assert "--plane" in refusal(write(tmp_path / "c.fits", np.ones((2, 60, 60)), header(side=60)))


def test_limits_are_checked_before_reading(tmp_path, good, monkeypatch):
    cards = fits.getheader(good)
    cards.update(NAXIS1=90_000, NAXIS2=90_000)
    (tmp_path / "huge.fits").write_bytes(cards.tostring().encode())
    (tmp_path / "huge.fits.gz").write_bytes(gzip.compress(cards.tostring().encode()))
    assert "8,100,000,000 pixels is over the limit" in refusal(tmp_path / "huge.fits")
    assert "unpacked bytes is over the limit" in refusal(tmp_path / "huge.fits.gz")
    assert "--pixel-size" in refusal(good, pixel_size=0.001)
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0" * 5000))
    assert "unpacked bytes is over the limit" in refusal(tmp_path / "t.csv.gz")


@pytest.mark.parametrize("name", ["a.ecsv", "a.csv", "a.fits", "a.vot", "a.nc", "maps"])
def test_a_full_disk_keeps_the_old_files(tmp_path, name, full_disk):
    dg.save(dg.simulate("smc"), tmp_path / name)
    before, other = contents(tmp_path), dg.simulate("smc", seed=1)
    with (
        pytest.raises(dg.InputError, match=f"^Cannot write .*{name}.*: File too large$"),
        full_disk(),
    ):
        dg.save(other, tmp_path / name)
    assert contents(tmp_path) == before


def test_a_full_disk_while_unpacking_is_named(tmp_path, good, full_disk):
    (path := tmp_path / "a.fits.gz").write_bytes(gzip.compress(good.read_bytes()))
    with full_disk():
        assert "a.fits.gz: File too large" in refusal(path)


def test_a_users_own_file_in_the_output_folder_is_kept(tmp_path, good):
    (tmp_path / "CO.fits").write_bytes(good.read_bytes())
    with pytest.raises(dg.InputError, match=r"CO\.fits, which dustgas did not write"):
        dg.save(dg.simulate("smc"), tmp_path)
    assert contents(tmp_path) == {"CO.fits": good.read_bytes()}


def test_a_healpix_map_is_named_as_one(tmp_path):
    table = fits.BinTableHDU.from_columns([fits.Column("I_STOKES", "E", array=np.ones(12))])
    table.header["PIXTYPE"] = "HEALPIX"
    table.writeto(tmp_path / "planck.fits")
    assert "HEALPix" in refusal(tmp_path / "planck.fits")


def test_inputs_are_never_overwritten(tmp_path, good):
    (link := tmp_path / "link.fits").symlink_to(good)
    data, before = dg.load(good), good.read_bytes()
    for path in (good, link):
        with pytest.raises(dg.InputError, match="Will not overwrite"):
            dg.save(data, path)
    with pytest.raises(dg.InputError, match="is missing"):
        dg.save(data, tmp_path / "nowhere" / "a.ecsv")
    assert good.read_bytes() == before


def test_options_survive_json(good):
    options = dg.LoadOptions(co=good, velocity_range=(9, 1), files={good: {"beam": (30, 20, 5)}})
    assert dg.LoadOptions(**json.loads(json.dumps(options.to_dict()))) == options
