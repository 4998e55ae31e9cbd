"""`Observations` as files that `load`, and other programs, read."""

import io
import os
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy import units as u
from astropy.io import fits
from astropy.table import Column, Table

from dustgas_app.data import details
from dustgas_app.data.band_names import CO_LINES
from dustgas_app.data.observations import Observations, SkyGrid
from dustgas_app.errors import InputError
from dustgas_app.files import (
    CREATOR,
    PathLike,
    atomic_write,
    check_destination,
    check_ours,
    make_folder,
)

TABLE_FORMATS = {
    ".ecsv": "ascii.ecsv",
    ".csv": "ascii.csv",
    ".fits": "fits",
    ".vot": "votable",
    ".xml": "votable",
}
TABLE_IN_FOLDER = "pixels.ecsv"
SPELT_OUT = str.maketrans(
    {"″": " arcsec", "°": " deg", "µ": "u", "×": "x", "±": "+/-", "≤": "<=", "≥": ">="}
    | dict.fromkeys("–—−", "-")
    | dict.fromkeys("‘’′", "'")
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def save(data: Observations, path: PathLike) -> list[Path]:
    """By suffix: the masked rows as a table, everything as `.nc`, or a folder of FITS maps."""
    path = Path(path).expanduser()
    if _is_folder(path):
        if data.grid:
            return write_maps(data, path)
        return save(data, check_ours(make_folder(path) / TABLE_IN_FOLDER))
    if path.suffix.lower() == ".nc":
        from dustgas_app.data.storage import GROUP, to_dataset, write_groups

        write_groups({GROUP: to_dataset(data)}, path, data.sources)
        return [path]
    table = pixel_table(data)
    if table_format(path) == "ascii.ecsv":
        table.meta[details.TABLE_KEY] = details.describe(replace(data, sources=()))
    else:
        if data.co_line:
            table["co_line"] = f"CO({data.co_line})"
        if not data.extended:
            table["dustgas_source"] = "point"
    if table_format(path) == "ascii.csv":  # which has nowhere else to keep them
        table["unit"] = data.unit
        if data.co is not None:
            table["co_unit"] = "K km/s"
    return [write_table(table, path, protect=data.sources)]


def check_output(path: PathLike) -> None:
    """Refuse, before any long work, a path that `save` would refuse."""
    path = Path(path).expanduser()
    if not _is_folder(path):
        if path.suffix.lower() != ".nc":
            table_format(path)
        check_destination(path)


def _is_folder(path: Path) -> bool:
    return not path.suffix or os.path.isdir(path)  # noqa: PTH112, which takes any name


def pixel_table(data: Observations) -> Table:
    """The masked rows: each band and its error, then CO, positions, and the truth if known."""
    rows = np.flatnonzero(data.mask)
    table = Table(meta={"co_line": data.co_line} if data.co_line else {})
    if data.names is not None:
        table["name"] = data.names[rows]
    for band, flux, error in zip(data.bands, data.flux.T, data.error.T, strict=True):
        table[band.name] = Column(flux[rows], unit=data.unit)
        table[f"{band.name}_err"] = Column(error[rows], unit=data.unit)
    for name, values, unit in (
        ("CO", data.co, "K km/s"),
        ("CO_err", data.co_error, "K km/s"),
        ("ra", data.ra, "deg"),
        ("dec", data.dec, "deg"),
        ("distance", data.distance, "Mpc"),
        *((name, values, None) for name, values in details.row_arrays(data).items()),
    ):
        if values is not None:
            table[name] = Column(values[rows], unit=unit)
    return table


def table_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in TABLE_FORMATS:
        raise InputError(f"Cannot write {path}: a table's name ends in {', '.join(TABLE_FORMATS)}")
    return TABLE_FORMATS[suffix]


def write_table(table: Table, path: PathLike, *, protect: Iterable[PathLike] = ()) -> Path:
    kind, table = table_format(path), table.copy(copy_data=False)
    for name in [column.name for column in table.itercols() if column.dtype.kind == "U"]:
        if kind == "ascii.csv":
            table[name] = [as_spreadsheet_text(text) for text in table[name]]
        elif kind == "fits":
            table[name] = [as_fits_text(text) for text in table[name]]
    for column in table.itercols():
        # Only ECSV has a way to write the unit of a logarithm.
        if kind != "ascii.ecsv" and str(column.unit).startswith("dex"):
            column.description, column.unit = f"{column.description or ''} [{column.unit}]", None
    if kind == "fits":
        table.meta = {key: as_fits_text(value) for key, value in table.meta.items()}
    with atomic_write(path, protect=protect) as draft:
        if kind.startswith("ascii"):
            with draft.open("w", encoding="utf-8", newline="") as stream:
                table.write(stream, format=kind)
        elif kind == "fits":
            write_fits(fits.HDUList([fits.PrimaryHDU(), fits.table_to_hdu(table)]), draft)
        else:
            table.write(draft, format=kind)
    return Path(path).expanduser()


def as_spreadsheet_text(text: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def as_fits_text(text: str) -> str:
    """FITS holds printable ASCII only."""
    letters = unicodedata.normalize("NFKD", text.translate(SPELT_OUT))
    return "".join(map(_in_ascii, " ".join(letters.split())))


def _in_ascii(character: str) -> str:
    if " " <= character <= "~":
        return character
    if (name := unicodedata.name(character, "")).startswith("GREEK"):
        letter = name.split()[-1]
        return letter.title() if character.isupper() else letter.lower()
    return "" if unicodedata.combining(character) else character.encode("unicode_escape").decode()


def sky_header(grid: SkyGrid, unit: str, cards: Mapping[str, object]) -> fits.Header:
    """WCS, beam and unit."""
    header = grid.wcs.to_header(relax=True)
    header["BUNIT"] = unit
    header["BMAJ"] = header["BMIN"] = grid.beam / 3600, "[deg] FWHM"
    header["BPA"] = 0.0
    header["CREATOR"] = CREATOR
    for key, value in cards.items():
        header[key] = as_fits_text(value) if isinstance(value, str) else value
    return header


def write_images(
    images: Mapping[str, fits.HDUList], folder: PathLike, *, protect: Iterable[PathLike]
) -> list[Path]:
    """Each as `folder/NAME.fits`. A failure in any leaves all the old files as they were.

    The user did not choose these names, so only maps that dustgas wrote are replaced.
    """
    folder = make_folder(folder)
    paths = [
        check_ours(check_destination(folder / f"{name}.fits", protect=protect)) for name in images
    ]
    with ExitStack() as drafts:
        for path, hdus in zip(paths, images.values(), strict=True):
            write_fits(hdus, drafts.enter_context(atomic_write(path)))
    return paths


def write_fits(hdus: fits.HDUList, draft: Path) -> None:
    """By way of memory, because astropy and numpy hide the cause of a failed write."""
    content = io.BytesIO()
    hdus.writeto(content, output_verify="silentfix")
    draft.write_bytes(content.getvalue())


def write_maps(data: Observations, folder: PathLike) -> list[Path]:
    """A FITS map per band and one of CO; for a simulation, also `truth.ecsv`."""
    grid = data.grid
    assert grid is not None
    common = {"OBJECT": data.label, details.SIMULATED_CARD: data.is_simulated}
    images = {}

    def add(name: str, values: np.ndarray, noise: np.ndarray, unit: str, **cards: object) -> None:
        header = sky_header(grid, u.Unit(unit).to_string("fits"), common | cards)
        error = fits.ImageHDU(grid.image(noise), header, name="ERROR")
        images[name] = fits.HDUList([fits.PrimaryHDU(grid.image(values), header), error])

    for band, flux, error in zip(data.bands, data.flux.T, data.error.T, strict=True):
        # Loading adds the repeatability again.
        noise = np.sqrt(np.maximum(error**2 - (band.repeatability * flux) ** 2, 0))
        add(band.name, flux, noise, data.unit, FILTER=band.name)
    if data.co is not None and data.co_error is not None:
        line = {"RESTFRQ": CO_LINES[data.co_line] * 1e9} if data.co_line else {}
        add("CO", data.co, data.co_error, "K km/s", **line)
    truth = check_ours(Path(folder, "truth.ecsv")) if data.truth else None
    paths = write_images(images, folder, protect=data.sources)
    return paths + (save(data, truth) if truth else [])
