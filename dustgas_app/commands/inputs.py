"""The options that commands share for reading and writing data. They mirror `LoadOptions`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from dustgas_app.data.options import CHOICES, LoadOptions, flag
from dustgas_app.errors import InputError

if TYPE_CHECKING:
    from dustgas_app.data.observations import Observations


def _number_or_path(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _beam(text: str) -> tuple[float, ...]:
    return tuple(float(part) for part in text.replace("x", ",").split(","))


# Option: (reader, placeholder, help).
PER_FILE: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "unit": (
        str,
        "UNIT",
        "alone, the unit of dust input that states none; with FILE=, a correction",
    ),
    "band": (str, "BAND", "such as SPIRE_250, SCUBA2_850, 1.1mm, 230GHz or CO"),
    "beam": (_beam, "FWHM", "in arcsec, or MAJOR,MINOR,ANGLE"),
    "beam_area": (float, "AREA", "in arcsec², to convert Jy/beam"),
    "hdu": (str, "HDU", "number or name"),
    "plane": (int, "N", "of a stack of images, from 0"),
    "error": (_number_or_path, "MAP", "a 1σ error map, or one number in the map's unit"),
    "error_hdu": (str, "HDU", "that holds the errors"),
    "kernel": (str, "FITS", "a kernel that takes the map to the target resolution"),
    "zero_level": (float, "LEVEL", "auto (the default), none, or MJy/sr to subtract"),
}


def add_input_options(parser: ArgumentParser, *, required: bool = True) -> None:
    """Adds the positional `inputs` too. With `required=False` it may be empty."""
    parser.add_argument(
        "inputs",
        nargs="+" if required else "*",
        metavar="INPUT",
        help="FITS maps (or their folder), one table, or a saved file",
    )
    add = parser.add_argument_group(
        "corrections", "FILE= is needed among several files"
    ).add_argument
    for name, (_, value, text) in PER_FILE.items():
        add(flag(name), dest=f"each_{name}", action="append", metavar=f"[FILE=]{value}", help=text)
    add("--filter-curve", action="append", metavar="BAND=FILE", help="columns of µm and response")

    add = parser.add_argument_group("CO").add_argument
    add("--co", metavar="FILE", help="a moment map or a cube")
    add("--co-unit", metavar="UNIT", help="such as 'K km/s'; wins over the file")
    add("--co-error", type=_number_or_path, metavar="MAP", help="an error map, or one number")
    add("--co-line", metavar="J", help="the transition, such as 2-1")
    add("--co-efficiency", type=float, metavar="ETA", help="for antenna temperatures")
    add("--velocity-range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of the line, km/s")

    add = parser.add_argument_group("preparation").add_argument
    add("--resolution", type=float, metavar="ARCSEC", help="FWHM; by default the coarsest beam")
    add("--resolution-pc", type=float, metavar="PC", help="needs --distance")
    add("--distance", type=float, metavar="MPC")
    add("--pixel-size", type=float, metavar="ARCSEC", help="by default the resolution")
    add("--sky", metavar="DS9", help="a region of empty sky; by default it is found")
    add("--noise", choices=CHOICES["noise"], help="fractional: Shetty's fixed 2%% and 1.5%%")
    add("--mask", choices=CHOICES["mask"], help="auto: smoothed emission; snr: Kelly's cut")
    add("--min-snr", type=float, metavar="X", help="for --mask snr, which it implies (default 2)")
    add("--include", metavar="DS9", help="fit only inside this region")
    add("--exclude", metavar="DS9", help="leave out this region")

    add = parser.add_argument_group("tables").add_argument
    add("--column", action="append", metavar="NAME=HEADING", help="such as SPIRE_250_err=unc3")
    add("--source", choices=("extended", "point"), help="for colour corrections (default extended)")
    add("--errors-include-calibration", action="store_true")
    add("--decimal", choices=(".", ","), help="for a table that could be read either way")


def add_data_output(parser: ArgumentParser) -> None:
    forms = "a table (.ecsv, .csv, .fits, .vot), everything (.nc), or a folder for FITS maps"
    parser.add_argument("--out", required=True, metavar="PATH", help=forms)


def options_from(args: Namespace) -> dict[str, Any]:
    """The keyword arguments of `load` that the command line gave."""
    given = {option.name: getattr(args, option.name, None) for option in fields(LoadOptions)}
    options = {name: v for name, v in given.items() if v is not None and v is not False}
    if args.min_snr is not None:
        options.setdefault("mask", "snr")
    for name, key in (("column", "columns"), ("filter_curve", "filter_curves")):
        for text in getattr(args, name) or ():
            left, _, right = text.partition("=")
            if not (left and right):
                raise InputError(f"{flag(name)} takes NAME=VALUE, not {text!r}")
            options.setdefault(key, {})[left] = right
    for name, (read, placeholder, _) in PER_FILE.items():
        for text in getattr(args, f"each_{name}") or ():
            file, _, value = text.rpartition("=")
            if not file and (name == "unit" or (name == "zero_level" and value in CHOICES[name])):
                options[name] = value
                continue
            if not file and len(args.inputs) != 1:
                raise InputError(f"Say which file {flag(name)} is for: FILE={placeholder}")
            try:
                own = options.setdefault("files", {}).setdefault(file or args.inputs[0], {})
                own[name] = read(value)
            except ValueError:
                raise InputError(f"{flag(name)} cannot use {value!r}: see --help") from None
    return options


def load_from(args: Namespace) -> Observations:
    """Load the input, and print its warnings on standard error."""
    from dustgas_app.data.load import load

    data = load(args.inputs, **options_from(args))
    for warning in data.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return data
