"""Finding the table among the lines of a text file, or the rows of a worksheet."""

import csv
import re
from collections.abc import Iterator, Mapping

import numpy as np
from astropy.table import Column, Table, TableAttribute

from dustgas_app.data.observations import WARNING
from dustgas_app.data.tables.columns import is_unit, role_of, with_errors_named
from dustgas_app.data.tables.numbers import PLUS_MINUS, is_number
from dustgas_app.errors import InputError

DELIMITERS = (",", ";", "\t", "|", "&", " ")
HEADER_WITHIN = 200  # lines
LONGEST_HEADER = 20_000  # characters
NO_BANDS = (
    "No column is named as a band (such as SPIRE_250, F250 or S250): map them with --column, "
    "as in --column SPIRE_250=flux3"
)
Rows = list[tuple[int, list[str]]]  # line number and cells


class TypedTable(Table):
    """A table whose cells are still text."""

    lines = TableAttribute(default=())  # of each row in the file
    notes = TableAttribute(default=())  # what was skipped
    unused = TableAttribute(default=())  # headings
    delimiter = TableAttribute()


def heading_score(cells: list[str], chosen: Mapping[str, str]) -> int:
    """How much a row looks like headings. A row of data can hold numbers such as 250 too."""
    roles = [(cell, role_of(cell, chosen)) for cell in cells if cell]
    worded = {role for cell, role in roles if role and not is_number(cell)}
    bands = any(role and not isinstance(role.what, str) for _, role in roles)
    return len({role for _, role in roles if role}) if worded and bands else 0


def table_from_text(lines: list[str], chosen: Mapping[str, str]) -> TypedTable:
    number, delimiter, headings = _find_headings(lines, chosen)
    body = [""] * (number + 1) + lines[number + 1 :]
    for n, line in enumerate(body):
        if re.match(r"\s*#(?!N/A|\d|[A-Z/0]+[!?])", line):  # not a spreadsheet's error value
            bare = line.lstrip("# ")
            is_units = n == number + 1 and bare and _is_units(next(_split([bare], delimiter))[1])
            body[n] = bare if is_units else ""
    rows = list(_split(body, delimiter))
    if delimiter == " ":  # in aligned columns, single spaces can lie inside a name
        for n, (line_number, cells) in enumerate(rows):
            if len(cells) > len(headings):
                wide = re.split(r"\s{2,}|\t", body[line_number - 1].strip())
                rows[n] = line_number, wide if len(wide) == len(headings) else cells
    elif not headings[0] and max((len(cells) for _, cells in rows), default=0) < len(headings):
        headings = headings[1:]  # the delimiter only parted them from a comment mark
    table = table_from_rows([(number + 1, headings), *rows], chosen)
    table.delimiter = delimiter
    return table


def table_from_rows(rows: Rows, chosen: Mapping[str, str]) -> TypedTable:
    """The first row holds the headings. Only the columns that have a role are kept."""
    headings = rows[0][1]
    while not headings[-1]:
        headings = headings[:-1]
    units, notes = [""] * len(headings), []
    kept: Rows = []
    for line, cells in rows[1:]:
        filled = [cell for cell in cells if cell]
        rule = r"[-=:+]{3,}|\x1a" if kept else r"[-=:+]{3,}|\x1a|-"
        if all(re.fullmatch(rule, cell) for cell in filled) or cells[: len(headings)] == headings:
            continue  # empty, a rule, or the headings again
        if not kept and _is_units(cells) and len(cells) >= len(headings):
            units = [cell.strip("()[]") if cell[:1] in "([" else cell for cell in cells]
        elif _is_remark(filled, len(cells) == len(headings)):
            notes.append(
                f"{WARNING}Line {line} is not a source, and was skipped: {filled[0][:40]!r}."
            )
        elif len(cells) < len(headings) or any(cells[len(headings) :]):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but there are {len(headings)} headings: "
                "write nan for each blank, and put quotes round a name with spaces or commas"
            )
        else:
            kept.append((line, cells))
    table, unused = TypedTable(lines=[line for line, _ in kept], notes=notes), []
    for n, heading in enumerate(with_errors_named(headings, chosen)):
        if not role_of(heading, chosen):
            unused += [heading] if heading else []
        elif heading in table.colnames:
            raise InputError(f"Two columns are called {heading!r}: rename or remove one")
        else:
            cells_below = np.array([cells[n] for _, cells in kept], object)
            table[heading] = Column(cells_below, meta={"unit": units[n]})
    table.unused = unused
    return table


def _find_headings(lines: list[str], chosen: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The index of the line, and the delimiter, that name most columns; and the headings."""
    best, found = (0, 0, 0), None
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        heading = line[:LONGEST_HEADER].strip(" ").lstrip("#%! ")
        for delimiter in DELIMITERS:
            if delimiter == " ":  # keep "F250 (Jy)" together
                bracketed = r'(?<!\S)([^\s"]+ +(?:\([^)]{1,40}\)|\[[^]]{1,40}\]))'
                heading = re.sub(bracketed, r'"\1"', heading)
            if delimiter in (",", " ") or delimiter in heading:
                cells = next(_split([heading], delimiter), (0, []))[1]
                # Of equals, real headings are not commented out, or are the last comment.
                commented = line.lstrip().startswith("#")
                rank = heading_score(cells, chosen), int(not commented), number * commented
                if rank[0] and rank > best:
                    best, found = rank, (number, delimiter, cells)
        if found and best[1] and number > found[0] + 20:
            break
    if found is None:
        raise InputError(NO_BANDS)
    return found


def _split(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Line numbers from 1, and cells."""
    if delimiter == " ":
        lines = [PLUS_MINUS.sub("±", " ".join(line.split())).partition(" # ")[0] for line in lines]
    elif delimiter == "&":  # LaTeX
        lines = [re.sub(r"\\\\.*|\\hline|\\end\{.*|\$|\\(?=_)", "", line) for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} cannot be split into cells ({error})") from None


def _is_units(cells: list[str]) -> bool:
    return not any(map(is_number, cells)) and any(
        re.search("(?i)jy|km|deg|pc", cell) and is_unit(cell.strip("()[]")) for cell in cells
    )


def _is_remark(filled: list[str], full_width: bool) -> bool:
    """A footnote, or a row of totals."""
    if re.fullmatch(r"(?i)(grand |sub)?(totals?|sum|mean|average|median):?", filled[0]):
        return True
    if full_width and not (len(filled) == 1 and len(filled[0].split()) > 2):
        return False
    return not any(map(is_number, filled))
