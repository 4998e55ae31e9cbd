"""A table file becomes an astropy Table. Cells that were typed as text stay text."""

import zipfile
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Table

from dustgas_app.data import limits
from dustgas_app.data.opening import first_bytes, read_lines
from dustgas_app.data.tables.cells import (
    HEADER_WITHIN,
    NO_BANDS,
    Rows,
    heading_score,
    table_from_rows,
    table_from_text,
)
from dustgas_app.errors import InputError
from dustgas_app.files import one_line


def read_table(path: Path, chosen: Mapping[str, str], hdu: int | str | None) -> Table:
    """`chosen` maps standard headings to the file's own."""
    limits.check_limit(path.stat().st_size, limits.MAX_TABLE_BYTES, "bytes of table", "split it")
    start = first_bytes(path)
    if start.startswith(b"SIMPLE"):
        return _read_fits(path, hdu)
    if b"<VOTABLE" in start:
        return _read_as(path, "votable", table_id=0, use_names_over_ids=True)
    if start.startswith(b"PK\x03\x04"):
        return table_from_rows(_sheet_rows(path, chosen), chosen)
    lines = read_lines(path)
    if next(filter(str.strip, lines), "").lstrip().startswith("# %ECSV"):
        return _read_as(lines, "ascii.ecsv")
    if any("Byte-by-byte Description" in line for line in lines[:HEADER_WITHIN]):
        return _read_as(lines, "ascii.cds")
    if path.suffix.lower() in (".tbl", ".ipac") and any(line[:1] == "|" for line in lines):
        return _read_as(lines, "ascii.ipac")
    return table_from_text(lines, chosen)


def _read_as(source: Path | list[str], kind: str, **options: object) -> Table:
    try:
        return Table.read(source, format=kind, **options)
    except (ValueError, KeyError, TypeError, IndexError) as error:
        name = kind.removeprefix("ascii.").upper()
        raise InputError(f"It is not a complete {name} table ({one_line(error)})") from None


def _read_fits(path: Path, hdu: int | str | None) -> Table:
    with fits.open(path, memmap=False) as hdus:
        first = next(number for number, found in enumerate(hdus) if not found.is_image)
        wanted = first if hdu is None else int(hdu) if str(hdu).isdigit() else hdu
        try:
            found = hdus[wanted]
        except KeyError, IndexError:
            raise InputError(f"It has no HDU {hdu}: its first table is in HDU {first}") from None
        if str(found.header.get("PIXTYPE", "")).upper() == "HEALPIX":
            raise InputError("It is a HEALPix map: cut out a flat one, with reproject_from_healpix")
        table = Table.read(found, unit_parse_strict="silent")
        # astropy's reading of a unit such as Jy/beam.km/s is not to be trusted.
        for column, described in zip(table.itercols(), found.columns, strict=True):
            column.meta["unit"] = described.unit
    return table


def _sheet_rows(path: Path, chosen: Mapping[str, str]) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(size, limits.MAX_TABLE_BYTES, "unpacked bytes", "save it as CSV")
        with path.open("rb") as stream:
            sheets = [
                [
                    ["" if cell is None else str(cell).strip() for cell in row]
                    for row in sheet.values
                ]
                for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True)
            ]
    except zipfile.BadZipFile, KeyError, OSError, SyntaxError:  # the last is broken XML
        raise InputError("It is not an Excel workbook: unzip it, or save it as CSV") from None
    found = []
    for rows in sheets:
        scores = [heading_score(cells, chosen) for cells in islice(rows, HEADER_WITHIN)]
        if any(scores):
            width = max(map(len, rows))
            numbered = [(n + 1, row + [""] * (width - len(row))) for n, row in enumerate(rows)]
            found.append(numbered[int(np.argmax(scores)) :])
    if len(found) != 1:
        raise InputError("Several sheets hold fluxes: save one as CSV" if found else NO_BANDS)
    return found[0]
