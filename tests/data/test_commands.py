"""`dustgas prepare` and `dustgas simulate`, and the options that every command shares."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import dustgas_app as dg
from dustgas_app.cli import main
from dustgas_app.commands.inputs import add_input_options, options_from
from tests.data.synthetic import assert_source_kept, contents, header, image, write


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_simulate_then_prepare(capsys):
    assert main(["simulate", "smc", "--seed", "2", "--pixels", "90", "--out", "maps"]) == 0
    maps = [str(path) for path in Path("maps").glob("*.fits")]  # a wildcard catches CO.fits too
    assert main(["prepare", *maps, "--co", "maps/CO.fits", "--out", "pixels.ecsv"]) == 0
    table, truth = Table.read("pixels.ecsv"), dg.simulate("smc", seed=2, pixels=90)
    assert [table[name].unit for name in ("PACS_100", "SPIRE_500_err", "CO", "ra")] == [
        "MJy/sr",
        "MJy/sr",
        "K km/s",
        "deg",
    ]
    np.testing.assert_allclose(table["SPIRE_250"], truth.flux[truth.mask, 2], rtol=1e-3)
    assert "SPIRE_250.fits: SPIRE_250 (from FILTER)" in capsys.readouterr().out
    assert "subtracted a zero level" in " ".join(dg.load("pixels.ecsv").history)


def test_corrections_reach_the_map():
    cards = header(BUNIT=None, INSTRUME=None, WAVELNTH=None)
    write("a b.fits", image(cards) * 1e6, cards)
    options = "--band 1.1mm --beam 18.2 --unit Jy/sr --hdu 0 --resolution 40 --out a.nc"
    assert main(["prepare", "a b.fits", *options.split()]) == 0
    assert_source_kept(data := dg.load("a.nc"))
    assert data.band_names == ("mono_1100um",)


def test_the_command_line_becomes_the_options_of_load():
    add_input_options(parser := ArgumentParser())
    line = (
        "a.fits b.fits --unit Jy/sr --unit b.fits=K_CMB --beam a.fits=30,20,45 --min-snr 3 "
        "--zero-level none --zero-level b.fits=-0.5 --velocity-range -40 60 --co-error 0.2 "
        "--column SPIRE_250=f3"
    )
    assert options_from(parser.parse_args(line.split())) == {
        "unit": "Jy/sr",
        "zero_level": "none",
        "mask": "snr",
        "min_snr": 3,
        "velocity_range": [-40, 60],
        "co_error": 0.2,
        "columns": {"SPIRE_250": "f3"},
        "files": {
            "a.fits": {"beam": (30, 20, 45)},
            "b.fits": {"unit": "K_CMB", "zero_level": -0.5},
        },
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("prepare missing.fits --out a.ecsv", "no such file"),
        ("prepare missing.fits --out a.docx", "a table's name ends in"),
        ("prepare t.csv --out a.ecsv", "--unit"),
        ("prepare t.csv --unit Jy --out t.csv", "Will not overwrite the input"),
        ("prepare t.csv t.csv --beam 3 --out a.ecsv", "Say which file"),
        ("prepare t.csv --beam wide --out a.ecsv", "cannot use 'wide'"),
        ("prepare t.csv --column F250 --out a.ecsv", "NAME=VALUE"),
        ("simulate m31 --out a.ecsv", "choose from demo"),
        ("simulate lmc --pixels 1000000000 --out a.ecsv", "--pixels"),
        ("simulate smc --out t.csv/maps", "Cannot make the folder"),
        ("export t.csv --out results", "not a readable saved fit"),
    ],
)
def test_bad_input_exits_with_one_line_and_writes_nothing(tmp_path, capsys, line, cause):
    Path("t.csv").write_text("F250,e_F250\n2,1\n")
    before = contents(tmp_path)
    assert main(line.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert contents(tmp_path) == before
