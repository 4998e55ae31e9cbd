"""The one door for files: FITS maps, a table or a saved file."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dustgas_app.data import areas
from dustgas_app.data.maps.assemble import load_maps
from dustgas_app.data.maps.images import image_numbers, open_unpacked
from dustgas_app.data.observations import WARNING, Observations, mean_snr
from dustgas_app.data.opening import FITS_SUFFIXES, about, format_of, unpacked
from dustgas_app.data.options import LoadOptions, flag, names_file
from dustgas_app.data.writing import TABLE_IN_FOLDER
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike

Kind = Literal["map", "table", "saved"]

CO_MAP_OPTIONS = ("co_error", "co_efficiency", "velocity_range")
MAP_OPTIONS = (*CO_MAP_OPTIONS, "resolution", "resolution_pc", "pixel_size", "sky", "zero_level")
TABLE_OPTIONS = ("columns", "source", "errors_include_calibration", "decimal")
IDLE_OPTIONS = {
    "map": TABLE_OPTIONS,
    "table": MAP_OPTIONS,
    "saved": (*MAP_OPTIONS, *TABLE_OPTIONS, "unit", "co_unit", "co_line", "noise", "filter_curves"),
}


def load(inputs: PathLike | Iterable[PathLike], **options: Any) -> Observations:
    """Read FITS maps (or a folder of them), one table, or one saved file.

    The options are the fields of `LoadOptions`, such as `co="co.fits"`, `resolution=45` or
    `files={"scuba.fits": {"beam": 15.7}}`. Anything unusable raises `InputError`.
    """
    settings = LoadOptions.of(options)
    paths = _paths(inputs, settings)
    with ExitStack() as stack:
        plain = {path: stack.enter_context(unpacked(path)) for path in paths}
        kinds = {path: kind_of(path, plain[path], settings) for path in paths}
        path = next((path for path in paths if kinds[path] != "map"), paths[0])
        kind = kinds[path]
        if kind == "map":
            data = load_maps([(path, plain[path]) for path in paths], settings)
        elif len(paths) > 1:
            what = "a saved file" if kind == "saved" else "not a FITS image"
            raise InputError(f"{path.name}: It is {what}, so it cannot be loaded with other files")
        else:
            data = read_whole(path, plain[path], kind, settings)
    data = _masked(data, settings)
    if settings.distance:
        data = replace(data, distance=np.full(len(data), float(settings.distance)))
    sources = [str(path.resolve()) for path in files_read(paths, settings)]
    return replace(
        data,
        sources=tuple(dict.fromkeys((*data.sources, *sources))),
        history=tuple(dict.fromkeys((*data.history, *_remarks(data, kind, settings)))),
    )


def files_read(inputs: Iterable[PathLike], options: LoadOptions) -> list[Path]:
    """Every file that `load` opens: those in a folder, and those that the options name."""
    return [*_paths(inputs, options), *_side_files(options)]


def kind_of(path: Path, plain: Path, options: LoadOptions) -> Kind:
    """What a file holds. `plain` is its unpacked copy."""
    with about(path), ExitStack() as stack:
        if (found := format_of(plain)) != "fits":
            return "saved" if found == "saved" else "table"
        hdus = open_unpacked(plain, stack)
        tables = [n for n, hdu in enumerate(hdus) if not hdu.is_image]
        wanted = str(options.for_file(path).hdu).upper()
        named = any(wanted in (str(n), hdus[n].name) for n in tables)
        return "table" if named or (tables and not image_numbers(hdus)) else "map"


def read_whole(path: Path, plain: Path, kind: Kind, options: LoadOptions) -> Observations:
    """A table or a saved file. Their readers are imported here, as maps have no use for them."""
    with about(path):
        if kind == "saved":
            from dustgas_app.data.storage import read_saved

            return read_saved(plain)
        from dustgas_app.data.tables.photometry import load_table

        return load_table(path, plain, options)


def _paths(inputs: PathLike | Iterable[PathLike], options: LoadOptions) -> list[Path]:
    paths = []
    for name in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = Path(name).expanduser()
        with about(path):
            if not path.is_dir():
                paths.append(path)
            elif found := [p for p in path.glob("[!.]*") if FITS_SUFFIXES & _suffixes(p)]:
                paths += sorted(found)
            elif (path / TABLE_IN_FOLDER).is_file():
                paths.append(path / TABLE_IN_FOLDER)
            else:
                raise InputError("The folder holds no FITS files")
    if not paths:
        raise InputError("No input was given: name FITS maps, a table or a saved file")
    # A wildcard also catches the files that the options name.
    side = {path.resolve() for path in _side_files(options)}
    paths = [path for path in paths if path.resolve() not in side] or paths
    if options.co and not any(names_file(options.co, path) for path in paths):
        paths.append(Path(options.co).expanduser())
    for name in options.files:
        if not any(names_file(name, path) for path in paths):
            raise InputError(f"Options were given for {name}, which is not one of the inputs")
    return paths


def _suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes[-2:]}


def _side_files(options: LoadOptions) -> list[Path]:
    names = [options.co_error, *options.filter_curves.values()]
    names += [name for own in options.files.values() for name in (own.error, own.kernel)]
    regions = [areas.region_file(r) for r in (options.sky, options.include, options.exclude) if r]
    return [Path(n).expanduser() for n in names if isinstance(n, str)] + [r for r in regions if r]


def _masked(data: Observations, options: LoadOptions) -> Observations:
    mask, history = data.mask, list(data.history)
    if options.mask == "snr":
        mask = mask & (mean_snr(data) > options.min_snr)
        history.append(f"The mask holds the pixels with a mean S/N above {options.min_snr:g}.")
    for name in ("include", "exclude"):
        if not (region := getattr(options, name)):
            continue
        if data.grid:
            inside = areas.inside_grid(region, data.grid)
        elif data.ra is not None and data.dec is not None:
            inside = areas.inside_positions(region, data.ra, data.dec)
        else:
            raise InputError(f"{flag(name)} needs positions, but the table has no ra and dec")
        mask = mask & (inside if name == "include" else ~inside)
        history.append(f"The {flag(name)} region covers {inside.sum()} pixels.")
        if not inside.any():
            history.append(f"{WARNING}The {flag(name)} region lies off the data.")
    if not mask.any():
        raise InputError("No pixel is left to fit: see --include, --exclude, --mask and --min-snr")
    return replace(data, mask=mask, history=tuple(history))


def _remarks(data: Observations, kind: Kind, options: LoadOptions) -> list[str]:
    remarks = []
    if plain := [band.name for band in data.bands if not band.has_colour_correction]:
        remarks.append(
            f"No colour correction is made for {', '.join(plain)}, for want of a filter curve "
            "(--filter-curve)."
        )
    if off := [band.name for band in data.bands if not band.fitted_by_default]:
        remarks.append(f"Switched off, being outside 100 µm to 1.3 mm: {', '.join(off)}.")
    if data.co is not None and data.co_line is None:
        remarks.append(f"{WARNING}The CO transition is not known. Give it with --co-line.")
    defaults = LoadOptions()
    idle = IDLE_OPTIONS[kind] + (CO_MAP_OPTIONS if data.co is None else ())
    idle += () if options.mask == "snr" else ("min_snr",)
    if unused := [
        flag(n) for n in dict.fromkeys(idle) if getattr(options, n) != getattr(defaults, n)
    ]:
        remarks.append(f"{WARNING}This input has no use for {', '.join(unused)}.")
    return remarks
