"""Bands, units, numbers and filter curves, and random input to the readers."""

import math
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dustgas_app as dg
from dustgas_app.data import units
from dustgas_app.data.band_names import find_band, find_line
from dustgas_app.data.tables import numbers
from dustgas_app.data.tables.columns import Role, role_of
from dustgas_app.physics.bands import BANDS, response


@pytest.mark.parametrize("band", BANDS.values(), ids=list(BANDS))
def test_every_band_is_found_by_its_name(band):
    assert find_band(band.name.upper()) == find_band(band.name.replace("_", " ")) == band
    assert role_of(f"e_{band.name}", {}) == Role(band, "error")


@pytest.mark.parametrize(
    ("text", "wavelength"),
    [
        ("SCUBA-2 850", 850),
        ("laboca", 870),
        ("MAMBO-2", 1200),
        ("Planck 353", 849.3),
        ("Planck 857GHz", 349.8),
        ("ALMA band 7", 872.8),
        ("230 GHz", 1303.4),
        ("1.1mm", 1100),
    ],
)
def test_bands_beyond_herschel(text, wavelength):
    assert find_band(text).wavelength == pytest.approx(wavelength, abs=0.1)


@pytest.mark.parametrize("text", ["CO(2-1)", "12co21", "J=2-1", "2–1", "2->1"])
def test_transitions(text):
    assert find_line(text) == "2-1"


@pytest.mark.parametrize(
    ("unit", "wavelength", "expected"),
    [
        ("Jy/beam", 250, 90.65),
        ("mJy/arcsec²", 250, 42.545),
        ("mK_RJ", 1000, 2 * 1.380649e-23 / 1e-6 * 1e20 * 1e-3),  # 2kT/λ²
        ("uK_CMB", 2997.92458, 238.8e-6),  # dB/dT at 100 GHz
    ],
)
def test_known_conversions(unit, wavelength, expected):
    found = units.to_brightness(units.parse_unit(unit), wavelength=wavelength, beam_area=469.35)
    assert found.factor == pytest.approx(expected, rel=1e-3)


def test_a_jansky_per_pixel():
    found = units.to_brightness(units.parse_unit("Jy/pix"), wavelength=160, beam_area=None)
    assert found.per_pixel
    assert found.factor / 3.2**2 == pytest.approx(4154.8, rel=1e-4)


@given(
    st.sampled_from([("", 1), ("m", 1e-3), ("µ", 1e-6), ("M", 1e6)]),
    st.sampled_from(["Jy", "JY", "jy", "Jansky"]),
    st.sampled_from(["/{}", " / {}", " per {}", " {}-1", ".{}^-1", " {}^{{-1}}"]),
    st.sampled_from(["sr", "SR", "beam", "BEAM", "pixel"]),
)
@settings(max_examples=150)
def test_a_prefix_is_never_misread(prefix, jansky, per, area):
    text = prefix[0] + jansky + per.format(area)
    plain = units.parse_unit(f"Jy/{area.lower()}")
    if text.startswith("mjy" if area.lower() == "sr" else "MJY"):
        with pytest.raises(dg.InputError, match="mJy or MJy"):
            units.parse_unit(text)
    else:
        assert units.parse_unit(text).to(plain) == pytest.approx(prefix[1])


@given(st.floats(-1e9, 1e9), st.sampled_from([".2f", ",.2f", ".5e", ",.4f"]), st.booleans())
@settings(max_examples=150)
def test_numbers_read_as_they_were_written(value, form, european):
    text = format(value, form)
    cell = text.translate(str.maketrans(".,", ",.")) if european else text
    assert numbers.parse_number(cell, numbers.decimal_mark([cell])) == float(text.replace(",", ""))


PIECES = 'F250 e_ Jy mJy K km/s beam ( ) [ ] / . , ; 0 1 2.5 1e400 - ± ra dec : CO dex # " ^ nan &'
jumble = st.lists(st.sampled_from([*PIECES.split(), " ", "\t"]), max_size=7).map("".join)


@given(jumble | st.text(max_size=12))
@settings(max_examples=300)
def test_any_unit_converts_or_is_refused(text):
    with suppress(dg.InputError):
        found = units.to_brightness(units.parse_unit(text), wavelength=250, beam_area=400)
        assert 0 < found.factor < math.inf


@given(st.lists(jumble, min_size=6, max_size=6), st.sampled_from(",;\t &"), st.integers(0, 5))
@settings(max_examples=150)
def test_any_table_loads_or_is_refused(tmp_path_factory, cells, delimiter, spoilt):
    row = ["2", "1", "10.5", "3", "4", "1"]
    row[spoilt] = cells[0]
    rows = [["F250_Jy", "e_F250", "ra", "dec", cells[1], cells[2]], row, cells[3:] * (spoilt == 0)]
    path = tmp_path_factory.getbasetemp() / "jumble.txt"
    path.write_text("\n".join(map(delimiter.join, rows)), "utf-8")
    try:
        data = dg.load(path)
    except dg.InputError as error:
        assert "\n" not in str(error)
        assert "damaged" not in str(error)
    else:
        assert np.array_equal(np.isfinite(data.flux), data.error > 0)


@pytest.fixture
def with_curve(tmp_path):
    def load(text):
        (tmp_path / "t.csv").write_text("S850 (Jy),e_S850\n1,0.1\n")
        (tmp_path / "curve.txt").write_text(text)
        return dg.load(tmp_path / "t.csv", filter_curves={"850um": tmp_path / "curve.txt"})

    return load


@pytest.mark.parametrize(
    ("title", "row"), [("", "{} 0.5"), ("# µm R", "{},0.5"), ("Filter\nµm;R", "{};0,5;")]
)
def test_a_users_filter_curve_sets_the_colour_correction(with_curve, title, row):
    data = with_curve("\n".join([title, *(row.format(w) for w in range(700, 1001))]))
    wavelength, weight = response(data.bands[0], True)
    # For a flat response to power, ∫ν⁴ dν ÷ ∫ν⁻¹ dν, with ν in units of the band's.
    low, high = 850 / 1000, 850 / 700
    expected = (high**5 - low**5) / 5 / math.log(high / low)
    assert weight @ (850 / wavelength) ** 4 == pytest.approx(expected, rel=2e-3)
    assert "No colour correction" not in " ".join(data.history)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("8e6 1\n8.5e6 1\n9e6 1", "far from"),
        ("GHz R\n800 1\n850 1\n900 1", "not frequency"),
        ("800 1\n850 high\n900 1", "line 2"),
        ("", "three rows"),
    ],
)
def test_unusable_filter_curves(with_curve, text, cause):
    with pytest.raises(dg.InputError, match=f"^curve.txt: .*{cause}"):
        with_curve(text)
