"""A table's columns, looked up by what they hold and read as numbers in a known unit."""

import re
from contextlib import suppress
from functools import cached_property

import numpy as np
from astropy import units as u
from astropy.coordinates import Angle
from astropy.table import Column, Table

from dustgas_app.data.observations import WARNING
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.tables import numbers
from dustgas_app.data.tables.cells import TypedTable
from dustgas_app.data.tables.columns import HOURS, Role, role_of, split_unit, standard_role
from dustgas_app.errors import InputError

TEXT_ROLES = ("name", "unit", "co_unit", "co_line", "source_type")
NUMERIC = ("value", "error")
REPEATABLE_ROLES = ("name", "ra", "dec")  # the first such column is used
SEXAGESIMAL = re.compile(r"\d[:hd°\s]\s*\d\d?(?!\d)")


class Sheet:
    def __init__(self, table: Table, options: LoadOptions) -> None:
        self.table, self.options = table, options
        self._typed = table if isinstance(table, TypedTable) else TypedTable()
        self.notes: list[str] = list(self._typed.notes)
        self.unused: list[str] = list(self._typed.unused)  # headings
        self.columns: dict[Role, Column] = {}
        for column in table.itercols():
            if (role := role_of(column.name, options.columns)) and column.ndim == 1:
                self._add(role, column)
            else:
                self.unused.append(column.name)
        for role in [role for role in self.columns if role.is_measurement]:
            if Role(role.what, "error") not in self and self._is_typed(role):
                self._part_errors(role)
        for standard, own in options.columns.items():
            if standard_role(standard) not in self.columns:
                raise InputError(f"It has no column {own!r}, which --column names")

    def __contains__(self, role: Role) -> bool:
        return role in self.columns

    def text(self, role: Role) -> np.ndarray:
        column = self.columns[role]
        cells = np.asarray(column)
        cells = np.strings.decode(cells, "utf-8", "replace") if cells.dtype.kind == "S" else cells
        cells = np.strings.strip(cells.astype(str))
        return np.where(np.ma.getmaskarray(column), "", cells)

    def constant(self, name: str) -> str | None:
        """The one value of a column such as `unit`, which repeats it on every row."""
        values = set(self.text(Role(name)).tolist()) - {""} if Role(name) in self else set()
        if len(values) > 1:
            raise InputError(f"Its {name} column must hold one value, not {sorted(values)[:3]}")
        return values.pop() if values else None

    def unit(self, role: Role) -> str | None:
        """As the file spells it."""
        column = self.columns[role]
        stated = column.meta.get("unit") or (column.unit and str(column.unit))
        return stated if stated and stated.strip("-") else split_unit(column.name)[1]

    def numbers(self, role: Role) -> np.ndarray:
        """NaN where blank."""
        column = self.columns[role]
        if self._is_typed(role):
            values = self._parsed(role)
        else:
            values = np.where(np.ma.getmaskarray(column), np.nan, np.asarray(column, float))
        if role.part == "value":
            values[self._limits(role)] = np.nan
        placeholder = np.isclose(values[:, None], numbers.SENTINELS, rtol=1e-7).any(axis=1)
        if placeholder.any():
            self.notes.append(f"{column.name}: {values[placeholder][0]:g} is read as a blank.")
        return np.where(placeholder | np.isinf(values), np.nan, values)

    def degrees(self, name: str) -> np.ndarray:
        """Of `ra` or `dec`, which may be sexagesimal."""
        role = Role(name)
        if self._is_typed(role) and any(map(SEXAGESIMAL.search, self.text(role).tolist())):
            return np.array([self._angle(name, *cell) for cell in enumerate(self.text(role))])
        unit, scale = self.unit(role) or "", 1.0
        with suppress(ValueError):  # otherwise degrees, however spelt
            scale = 15.0 if re.fullmatch(HOURS, unit.lower()) else u.Unit(unit).to(u.deg)
        return self.numbers(role) * scale

    def place(self, row: int | np.integer) -> str:
        return f"line {self._typed.lines[row]}" if self._typed.lines else f"row {row + 1}"

    def _add(self, role: Role, column: Column) -> None:
        if role in self.columns and role.what not in REPEATABLE_ROLES:
            raise InputError(
                f"Both {self.columns[role].name!r} and {column.name!r} could be {role}: choose "
                f"with --column {role}=HEADING"
            )
        self.columns.setdefault(role, column)

    def _is_typed(self, role: Role) -> bool:
        return self.columns[role].dtype.kind not in "iuf"

    def _part_errors(self, role: Role) -> None:
        """Cells such as "1.5 ± 0.2" become two columns."""
        column, cells = self.columns[role], self.text(role).tolist()
        if numbers.PLUS_MINUS.search("\n".join(cells)):
            pairs = [[*numbers.PLUS_MINUS.split(cell, maxsplit=1), ""][:2] for cell in cells]
            for part, values in zip(("value", "error"), np.transpose(pairs), strict=True):
                meta = {"unit": self.unit(role)}
                self.columns[Role(role.what, part)] = Column(values, column.name, meta=meta)

    def _angle(self, name: str, row: int, cell: str) -> float:
        if numbers.BLANK.fullmatch(cell):
            return np.nan
        with suppress(ValueError):
            if SEXAGESIMAL.search(cell):  # among hours, a plain number could be either
                return Angle(cell.replace(",", "."), u.hourangle if name == "ra" else u.deg).deg
        raise InputError(
            f"{name} on {self.place(row)} is {str(cell)[:40]!r}: write the whole column in "
            "degrees, or all of it as sexagesimal"
        )

    @cached_property
    def _decimal_mark(self) -> str:
        roles = [r for r in self.columns if r.what not in TEXT_ROLES and r.part in NUMERIC]
        typed = [role for role in roles if self._is_typed(role)]
        cells = (cell for role in typed for cell in self.text(role).tolist())
        spreadsheet = self._typed.delimiter in (";", "\t")
        return self.options.decimal or numbers.decimal_mark(cells, from_spreadsheet=spreadsheet)

    def _parsed(self, role: Role) -> np.ndarray:
        name, cells, mark = self.columns[role].name, self.text(role).tolist(), self._decimal_mark
        with suppress(ValueError):  # most columns need none of the slow care below
            if mark == "." and "_" not in "".join(cells):
                return np.array([float(cell or "nan") for cell in cells])
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = numbers.parse_number(cell, mark)
            except ValueError:
                raise InputError(
                    f"{name} on {self.place(row)} is {cell[:40]!r}, which is not a number with "
                    f"{mark!r} for its decimal mark: correct it, or leave it blank"
                ) from None
        return values

    def _limits(self, role: Role) -> np.ndarray:
        """The rows that are marked with < or >, in the cell itself or in a column of marks."""
        marked = np.zeros(len(self.table), bool)
        for holder in (role._replace(part=part) for part in ("value", "limit", "flag")):
            if holder in self and self._is_typed(holder):
                marked |= np.isin(self.text(holder).astype("U1"), list(numbers.LIMIT_MARKS))
        if marked.any():
            self.notes.append(
                f"{WARNING}{self.columns[role].name}: {marked.sum()} limits are read as blanks. "
                "Give the measured values instead, even if negative."
            )
        return marked
