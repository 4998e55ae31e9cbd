"""One small table, saved and typed in many ways, gives the same numbers or says why not."""

import gzip

import numpy as np
import openpyxl
import pytest
from astropy.io import ascii
from astropy.table import Table

import dustgas_app as dg

PLAIN = """\
name,F100 (mJy),e_F100,F250 (mJy),e_F250
NGC 1,748.5,169,-46.5,34
Bé 2,2439.5,227,,
"""
FLUX = [[0.7485, -0.0465], [2.4395, np.nan]]
ERROR = [[0.169, 0.034], [0.227, np.nan]]
ROWS = PLAIN.partition("\n")[2]


@pytest.fixture
def load(tmp_path):
    def from_text(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dg.load(tmp_path / name, **options)

    return from_text


def assert_same(data):
    assert (data.band_names, data.unit) == (("PACS_100", "SPIRE_250"), "Jy")
    assert data.names.tolist() == ["NGC 1", "Bé 2"]
    np.testing.assert_allclose(data.flux, FLUX)
    np.testing.assert_allclose(data.error, ERROR)
    assert data.mask.all()


FORMS = {
    "plain": PLAIN,
    "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "Windows": PLAIN.encode("cp1252"),
    "Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "decimal commas": "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
    "thousands points": PLAIN.replace(",", ";").replace(".", ",").replace("2439", "2.439"),
    "thousands commas": PLAIN.replace("2439.5", '"2,439.5"'),
    "thousands spaces": PLAIN.replace("2439", "2\u202f439"),
    "typographic minus": PLAIN.replace("-", "−"),
    "Fortran exponent": PLAIN.replace("748.5", "7.485D+02"),
    "padding": PLAIN.replace(",", " , "),
    "title, empty rows, totals": f"Fluxes at 250 um,,,,\n\n{PLAIN},,,,\n\nTotal,3188,,,\n",
    "footnote": PLAIN + "Errors are one sigma\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "placeholders": PLAIN.replace(",,\n", ",-999,n/a\n"),
    "upper limit": PLAIN.replace(",,\n", ",<90,30\n"),
    "units row": "Name,S100,S100_err,S250,sigma250\n,mJy,mJy,[mJy],(mJy)\n" + ROWS,
    "units in names": "ID,f100_mJy,f100_mJy_err,PSW/mJy,dF250\n" + ROWS,
    "words": "Galaxy,100 µm (mJy),100 µm error,SPIRE 250 [mJy],Error 250\n" + ROWS,
    "bare errors": "name,F100 (mJy),err,F250 (mJy),err\n" + ROWS,
    "plus-minus": "name,F100 (mJy),F250 (mJy)\nNGC 1,748.5 ± 169,-46.5+/-34\nBé 2,2439.5±227,\n",
    "aligned": "# A table\n# name F100 (mJy) e_F100 F250 (mJy) e_F250\n"
    'NGC 1   748.5  169  -46.5  34\n"Bé 2" 2439.5 227 nan nan # no SPIRE\n',
    "savetxt with tabs": "#\t" + PLAIN.replace(",", "\t"),
    "Markdown": "".join(f"|{line}|\n" for line in PLAIN.replace(",", "|").splitlines()),
    "LaTeX": PLAIN.replace(",", " & ").replace("_", r"\_").replace("\n", " \\\\\n\\hline\n"),
    "VizieR": "#RESOURCE=1\n\nName\tF100\te_F100\tl_F250\tF250\te_F250\n \tmJy\tmJy\t \tmJy\tmJy\n"
    "---\t---\t---\t-\t---\t---\nNGC 1\t748.5\t169\t \t-46.5\t34\nBé 2\t2439.5\t227\t<\t90\t30\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(load, form):
    assert_same(load(FORMS[form]))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("t.ecsv", None), ("t.fits", None), ("t.vot", "votable"), ("t.tbl", "ascii.ipac")],
)
def test_astronomers_formats(tmp_path, name, kind):
    table = ascii.read(PLAIN.replace(" (mJy)", "").replace("é", "e"), format="csv")
    for column in table.colnames[1:]:
        table[column].unit = "mJy"
    table.write(tmp_path / name, format=kind)
    data = dg.load(tmp_path / name)
    np.testing.assert_allclose([data.flux, data.error], [FLUX, ERROR])
    assert data.names.tolist() == ["NGC 1", "Be 2"]


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    header = PLAIN.splitlines()[0].split(",")
    for row in (["Fluxes"], [], header, ["NGC 1", 748.5, 169, -46.5, 34], ["Bé 2", 2439.5, 227]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_same(dg.load(tmp_path / "t.xlsx"))


def test_options_supply_what_the_file_lacks(load):
    columns = {"PACS_100": "a", "PACS_100_err": "b", "SPIRE_250": "c", "SPIRE_250_err": "d"}
    assert_same(load("name,a,b,c,d\n" + ROWS, columns=columns, unit="mJy"))
    assert_same(load(PLAIN, unit="Jy"))  # the file's own unit wins
    assert_same(load(PLAIN.replace("mJy", "Jy"), files={"t.csv": {"unit": "mJy"}}))
    assert load("F250 (Jy);e_F250\n2.439;7\n", decimal=",").flux.item() == 2439
    assert load("F250 (Jy);e_F250\n2.439;7\n", decimal=".").flux.item() == 2.439
    assert load("F250 (Jy)\n200\n", noise="fractional").error.item() == pytest.approx(3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace(" (mJy)", ""), "states no unit: give it with --unit"),
        (PLAIN.upper(), "could mean mJy or MJy"),
        (PLAIN.replace("mJy", "MJy"), "mJy or MJy/sr"),
        (PLAIN.replace("F250 (mJy)", "F250 (mJys)"), "'mJys' is not understood"),
        (PLAIN.replace("F250 (mJy)", "F250 (MJy/sr)"), "one kind throughout"),
        (PLAIN.replace("e_F250", "other"), "--column SPIRE_250_err=HEADING"),
        (PLAIN.replace("e_F100", "S250"), "Both 'S250' and 'F250 .mJy.' could be SPIRE_250"),
        (PLAIN.replace("748.5", "about 700"), "line 2 is 'about 700'"),
        (PLAIN.replace("748.5", "748,5"), "Line 2 has 6 cells"),
        (PLAIN[:-7], "Line 3 has 2 cells"),
        ("F250 (Jy);e_F250\n2,439;7\n", "--decimal"),
        ("F250 (Jy);e_F250\n2.439;7\n", "--decimal"),
        ("F250 (Jy),e_F250\n#DIV/0!,1\n2,1\n", "line 2 is '#DIV/0!'"),
        ("F250 (Jy),e_F250\n", "no rows"),
        ("F250 (Jy),e_F250\n1,0\n", "positive error"),
        ("a,b\n1,2\n", "--column"),
        ("F250 (Jy),e_F250,CO,CO_err\n1,1,1,1\n", "--co-unit"),
        ("ra,dec,F250 (Jy),e_F250\n10:30:00,1,1,1\n15.5,1,1,1\n", "ra on line 3"),
        pytest.param('{"a":1,' * 200_000, "No column", id="one long line"),
    ],
)
def test_what_could_be_misread_is_refused(load, text, cause):
    with pytest.raises(dg.InputError, match=f"^t.csv: .*{cause}"):
        load(text)


@pytest.mark.parametrize(
    "place",
    [
        "RAJ2000;DEJ2000\n157.5;-0.5",
        "R.A. (h);Dec.\n10.5;-0.5",
        "ra;dec\n10:30:00,0;-00:30:00,0",
        "RA (J2000);Dec (J2000)\n10h30m00s;-00°30′00″",
        "_RAJ2000;_DEJ2000;RAJ2000;DEJ2000\n157.5;-0.5;10 30 00;-00 30 00",
    ],
)
def test_positions(load, place):
    data = load("F250 (Jy);e_F250;" + place.replace("\n", "\n2;1;"))
    assert (data.ra.item(), data.dec.item()) == pytest.approx((157.5, -0.5))


def test_b1950_positions_are_not_taken_for_icrs(load):
    data = load("RA (B1950),Dec (B1950),F250 (Jy),e_F250\n1,2,3,1\n")
    assert data.ra is None
    assert "Columns not used: RA (B1950), Dec (B1950)." in data.history


def test_surface_brightness_and_co(load):
    data = load("S250 (Jy/beam),S250_err (%),I_CO(2-1) [K m/s],e_ICO\n2,10,-300,500\n")
    assert (data.unit, data.co_line) == ("MJy/sr", "2-1")
    found = [data.flux.item(), data.error.item(), data.co.item(), data.co_error.item()]
    assert found == pytest.approx([2 * 90.65, 0.2 * 90.65, -0.3, 0.5], rel=1e-4)


def test_an_error_without_its_values_is_pointed_out(load):
    data = load(PLAIN.replace("F250 (mJy)", "Flx250"))
    assert "--column SPIRE_250=HEADING" in data.warnings[0]


def test_calibration_is_taken_out_of_errors_on_request(load):
    data = load("F250 (Jy),e_F250\n100,10\n100,8\n", errors_include_calibration=True)
    np.testing.assert_allclose(data.error[:, 0], [6, 1.5])  # √(10² − 8²), and the repeatability


def test_flux_densities_give_masses_and_never_surface_densities(load):
    from astropy import units as u
    from astropy.modeling.models import BlackBody

    wavelengths = [110, 170, 260, 360, 510]
    nu = (wavelengths * u.um).to(u.GHz, u.spectral())
    opacity = 0.9 * (nu / (230 * u.GHz)) ** 1.8 * u.cm**2 / u.g
    flux = 1e7 * u.M_sun * opacity * BlackBody(22 * u.K)(nu) * u.sr / (17 * u.Mpc) ** 2
    header = ",".join(f"F{w} (mJy),e_F{w}" for w in wavelengths)
    row = ",".join(f"{f},{f / 20}" for f in flux.to_value("mJy"))
    found = dg.fit_chi2(load(f"D (kpc),{header}\n17000,{row}\n"))
    assert found["log_dust_mass"].item() == pytest.approx(7, abs=1e-3)
    assert "log_l_ir" in found
    assert not {"log_sigma_dust", "log_n_h", "log_s_ir"} & set(found)


@pytest.mark.parametrize("suffix", [".ecsv", ".csv", ".fits", ".vot", ".nc"])
def test_a_saved_table_loads_the_same(load, tmp_path, suffix):
    data = load(PLAIN.replace("é", "e"), source="point", distance=3.5)
    again = dg.load(dg.save(data, tmp_path / f"again{suffix}"))
    np.testing.assert_array_equal([again.flux, again.error], [data.flux, data.error])
    assert (again.unit, again.extended, again.distance.tolist()) == ("Jy", False, [3.5, 3.5])


def test_a_name_is_not_saved_as_a_formula(load, tmp_path):
    dg.save(load(PLAIN.replace("NGC 1", "=1+1")), tmp_path / "out.csv")
    assert Table.read(tmp_path / "out.csv")["name"][0] == "'=1+1"
