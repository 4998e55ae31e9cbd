"""A table's columns, looked up by what they hold and read as numbers in a known unit."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from astropy import units as u
from astropy.table import Column, Table

from dustgas_app.data.observations import WARNING
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.tables import numbers
from dustgas_app.data.tables.columns import Role, role_of, split_unit, standard_role
from dustgas_app.errors import InputError

TEXT_ROLES = ("name", "unit", "co_unit", "co_line")


class Sheet:
    def __init__(self, table: Table, options: LoadOptions) -> None:
        self.table, self.options = table, options
        self.notes: list[str] = list(table.meta.get("notes", ())) if "lines" in table.meta else []
        self.columns: dict[Role, Column] = {}
        for column in table.itercols():
            role = role_of(column.name, options.columns)
            if role in self.columns and role.what != "name":
                raise InputError(
                    f"Both {self.columns[role].name!r} and {column.name!r} could be {role}: choose "
                    f"with --column {role}=HEADING"
                )
            if role and column.ndim == 1:
                self.columns.setdefault(role, column)
        for standard, own in options.columns.items():
            if standard_role(standard) not in self.columns:
                raise InputError(f"It has no column {own!r}, which --column names")

    def __contains__(self, role: Role) -> bool:
        return role in self.columns

    def text(self, role: Role) -> np.ndarray:
        column = self.columns[role]
        cells = np.strings.strip(np.asarray(column).astype(str))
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
        if column.dtype.kind in "iuf":
            values = np.where(np.ma.getmaskarray(column), np.nan, np.asarray(column, float))
        else:
            values = self._parsed(role)
        placeholder = np.isclose(values[:, None], numbers.SENTINELS, rtol=1e-7).any(axis=1)
        if placeholder.any():
            self.notes.append(f"{column.name}: {values[placeholder][0]:g} is read as a blank.")
        return np.where(placeholder | np.isinf(values), np.nan, values)

    def degrees(self, name: str) -> np.ndarray:
        """Of `ra` or `dec`, which may be sexagesimal."""
        from astropy.coordinates import Angle

        role = Role(name)
        if self.columns[role].dtype.kind not in "iuf":
            cells = self.text(role)
            if any(len(cell.replace(":", " ").split()) > 1 or "m" in cell for cell in cells):
                angles = np.full(len(cells), np.nan)
                try:
                    unit = u.hourangle if name == "ra" else u.deg
                    angles[cells != ""] = Angle(cells[cells != ""], unit).deg
                except ValueError:
                    raise InputError(f"{name} is in neither degrees nor sexagesimal") from None
                return angles
        scale = 1.0
        with suppress(ValueError, TypeError):  # otherwise degrees, however spelt
            scale = u.Unit(self.unit(role)).to(u.deg)
        return self.numbers(role) * scale

    def place(self, row: int) -> str:
        lines = self.table.meta.get("lines")
        return f"line {lines[row]}" if lines else f"row {row + 1}"

    @cached_property
    def _decimal_mark(self) -> str:
        roles = [r for r in self.columns if r.what not in TEXT_ROLES and r.part != "flag"]
        typed = [role for role in roles if self.columns[role].dtype.kind not in "iuf"]
        cells = (cell for role in typed for cell in self.text(role).tolist())
        return self.options.decimal or numbers.decimal_mark(cells)

    def _parsed(self, role: Role) -> np.ndarray:
        name, cells, mark = self.columns[role].name, self.text(role).tolist(), self._decimal_mark
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = numbers.parse_number(cell, mark)
            except ValueError:
                raise InputError(
                    f"{name} on {self.place(row)} is {cell[:40]!r}, which is not a number with "
                    f"{mark!r} for its decimal mark: correct it, or leave it blank"
                ) from None
        if count := sum(bool(numbers.LIMIT.match(cell)) for cell in cells):
            self.notes.append(
                f"{WARNING}{name}: {count} limits are read as blanks. Give the measured values "
                "instead, even if negative."
            )
        return values
