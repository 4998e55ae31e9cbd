"""A table file becomes an astropy Table. Cells that were typed as text stay text."""

import csv
import re
import zipfile
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.table import Column, Table

from dustgas_app.data import limits
from dustgas_app.data.observations import WARNING
from dustgas_app.data.opening import first_bytes
from dustgas_app.data.tables.columns import is_unit, role_of
from dustgas_app.errors import InputError
from dustgas_app.files import one_line

DELIMITERS = (",", ";", "\t", "|", " ")
HEADER_WITHIN = 200  # lines
NO_BANDS = (
    "No column is named as a band (such as SPIRE_250, F250 or S250): map them with --column, "
    "as in --column SPIRE_250=flux3"
)
Rows = list[tuple[int, list[str]]]  # line number and cells


def read_table(path: Path, chosen: Mapping[str, str], hdu: int | str | None) -> Table:
    """`meta["lines"]` holds each row's line in the file, and `meta["notes"]` what was skipped."""
    limits.check_limit(path.stat().st_size, limits.MAX_TABLE_BYTES, "bytes of table", "split it")
    start = first_bytes(path)
    if start.startswith(b"SIMPLE"):
        return _read_fits(path, hdu)
    if b"<VOTABLE" in start:
        return _read_as(path, "votable", table_id=0, use_names_over_ids=True)
    if start.startswith(b"PK\x03\x04"):
        return _from_rows(_sheet_rows(path, chosen), chosen)
    from charset_normalizer import from_path

    text = str(
        from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best() or ""
    )
    if not text.strip() or "\0" in text:
        raise InputError("It is not a FITS file, a table or a saved fit")
    lines = re.split(r"\r\n|\r|\n", text.lstrip("\ufeff"))
    if text.lstrip("\ufeff \r\n").startswith("# %ECSV"):
        return _read_as(lines, "ascii.ecsv")
    if "Byte-by-byte Description" in text:
        return _read_as(lines, "ascii.cds")
    if path.suffix.lower() in (".tbl", ".ipac"):
        return _read_as(lines, "ascii.ipac")
    return _from_rows(_text_rows(lines, chosen), chosen)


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
        except (KeyError, IndexError):
            raise InputError(f"It has no HDU {hdu}: its first table is in HDU {first}") from None
        table = Table.read(found, unit_parse_strict="silent")
        # astropy's reading of a unit such as Jy/beam.km/s is not to be trusted.
        for column, described in zip(table.itercols(), found.columns, strict=True):
            column.meta["unit"] = described.unit
    return table


def _score(cells: list[str], chosen: Mapping[str, str]) -> int:
    """How much a row looks like headings. A row of data can hold numbers such as 250 too."""
    roles = [(cell, role_of(cell, chosen)) for cell in cells if cell]
    worded = {role for cell, role in roles if role and not _is_number(cell)}
    bands = any(role and not isinstance(role.what, str) for _, role in roles)
    return len({role for _, role in roles if role}) if worded and bands else 0


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]*\d[\d.,]*([eEdD][-+]?\d+)?", cell))


def _split(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Line numbers from 1, and cells. A comment is one cell."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} cannot be split into cells ({error})") from None


def _text_rows(lines: list[str], chosen: Mapping[str, str]) -> Rows:
    """The rows from the headings on. The line and delimiter that name most columns win."""
    best, found = (0, 0), None
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        heading = line.strip(" ").lstrip("#%! ")
        for delimiter in DELIMITERS:
            if delimiter == " ":  # keep "F250 (Jy)" together
                heading = re.sub(r'(?<!")\b(\S+ +(?:\([^)]*\)|\[[^]]*\]))', r'"\1"', heading)
            if delimiter in heading or delimiter == ",":
                cells = next(_split([heading[:100_000]], delimiter), (0, []))[1]
                # Of equals, real headings come after a title, and are not commented out.
                rank = _score(cells, chosen), int(not line.lstrip().startswith("#"))
                if rank[0] and (rank > best or (rank == best and not rank[1])):
                    best, found = rank, (number, delimiter, cells)
        if found and number > found[0] + 20:
            break
    if found is None:
        raise InputError(NO_BANDS)
    number, delimiter, headings = found
    body = [""] * (number + 1) + lines[number + 1 :]
    for n, line in enumerate(body):
        if re.match(r"\s*#(?!N/A|\d)", line):
            units = n == number + 1 and _is_units(next(_split([line.lstrip("# ")], delimiter))[1])
            body[n] = line.lstrip("# ") if units else ""
    return [(number + 1, headings), *_split(body, delimiter)]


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
    except (zipfile.BadZipFile, KeyError, OSError):
        raise InputError("It is not an Excel workbook: unzip it, or save it as CSV") from None
    found = []
    for rows in sheets:
        scores = [_score(cells, chosen) for cells in islice(rows, HEADER_WITHIN)]
        if any(scores):
            width = max(map(len, rows))
            numbered = [(n + 1, row + [""] * (width - len(row))) for n, row in enumerate(rows)]
            found.append(numbered[int(np.argmax(scores)) :])
    if len(found) != 1:
        raise InputError("Several sheets hold fluxes: save one as CSV" if found else NO_BANDS)
    return found[0]


def _is_units(cells: list[str]) -> bool:
    return not any(map(_is_number, cells)) and any(
        re.search("(?i)jy|km", cell) and is_unit(cell.strip("()[]")) for cell in cells
    )


def _from_rows(rows: Rows, chosen: Mapping[str, str]) -> Table:
    headings = rows[0][1]
    while not headings[-1]:
        headings = headings[:-1]
    used = [n for n, heading in enumerate(headings) if heading and role_of(heading, chosen)]
    units, notes = [""] * len(headings), []
    kept: Rows = []
    for line, cells in rows[1:]:
        filled = [cell for cell in cells if cell]
        if (
            all(re.fullmatch(r"[-=:+]{3,}|\x1a", c) for c in filled)
            or cells[: len(headings)] == headings
        ):
            continue  # empty, a rule, or the headings again
        if not kept and _is_units(cells) and len(cells) >= len(headings):
            units = [cell.strip("()[]") if cell[:1] in "([" else cell for cell in cells]
        elif _is_remark(cells, len(headings)):
            notes.append(
                f"{WARNING}Line {line} is not a source, and was skipped: {filled[0][:40]!r}."
            )
        elif len(cells) < len(headings) or any(cells[len(headings) :]):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but there are {len(headings)} headings"
            )
        else:
            kept.append((line, cells))
    table = Table(meta={"lines": [line for line, _ in kept], "notes": notes})
    for n in used:
        if headings[n] in table.colnames:
            raise InputError(f"Two columns are called {headings[n]!r}: rename or remove one")
        cells_below = np.array([cells[n] for _, cells in kept], object)
        table[headings[n]] = Column(cells_below, meta={"unit": units[n]})
    return table


def _is_remark(cells: list[str], width: int) -> bool:
    """A footnote, or a row of totals."""
    first = next(cell for cell in cells if cell)
    if re.fullmatch(r"(?i)(grand |sub)?(totals?|sum|mean|average|median):?", first):
        return True
    alone = sum(map(bool, cells)) == 1 and not _is_number(first)
    return (alone and len(first.split()) > 2) or (
        len(cells) != width and not any(map(_is_number, cells))
    )
