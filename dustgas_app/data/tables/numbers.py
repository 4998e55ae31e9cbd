"""Numbers as people type them."""

import re
from collections.abc import Iterable

import numpy as np

from dustgas_app.errors import InputError

BLANK = re.compile(r"(?i)|[-–—−.?*…]+|#?n[/.]?a\.?|nan|null|none|nd|n\.d\.|missing|\\nodata")
PLUS_MINUS = re.compile(r" ?(?:±|\+/?-|\\pm) ?")
LIMIT_MARKS = ("<", ">", "≤", "≥")
INFINITE = re.compile(r"[-+]?inf(inity)?")
SENTINELS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)
_EXPONENT = r"(?:e[-+]?\d+)?"
# A number written with each decimal mark, with or without its thousands grouped.
FORMS = {
    ".": re.compile(rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}"),
    ",": re.compile(rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}"),
}
_TIDY = str.maketrans({"−": "-", "–": "-", "d": "e", "’": None, "'": None})


def is_number(cell: str) -> bool:
    return any(form.fullmatch(_tidy(cell)) for form in FORMS.values())


def decimal_mark(cells: Iterable[str], *, from_spreadsheet: bool = False) -> str:
    """The mark that a table's cells agree on.

    "1,234" alone could be read either way. So could "1.234" beside whole numbers, if a spreadsheet
    wrote it.
    """
    doubtful: dict[str, str] = {}
    whole = False
    for cell in cells:
        fits = [mark for mark, form in FORMS.items() if form.fullmatch(_tidy(cell))]
        if len(fits) == 1:
            return fits[0]
        if fits:
            doubtful |= {mark: cell for mark in FORMS if mark in cell}
            whole |= cell.isdigit()
    if example := doubtful.get(",") or (from_spreadsheet and whole and doubtful.get(".")):
        raise InputError(f"{example!r} could have decimals or thousands: give --decimal . or ,")
    return "."


def parse_number(cell: str, mark: str) -> float:
    """NaN for a blank or a limit. Raises ValueError for anything else that is not a number."""
    if FORMS[mark].fullmatch(text := _tidy(cell)):
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))
    if BLANK.fullmatch(cell.strip()) or text.startswith(LIMIT_MARKS) or INFINITE.fullmatch(text):
        return np.nan
    raise ValueError(cell)


def _tidy(cell: str) -> str:
    """Without padding, spaces between thousands, or typographic minus signs."""
    return re.sub(r"(?<=\d)\s(?=\d{3}(?!\d))", "", cell.strip().lower().translate(_TIDY))
