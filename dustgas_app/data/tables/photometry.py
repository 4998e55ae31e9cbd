"""From a table's columns to fluxes, errors, CO and positions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from astropy import units as u

from dustgas_app.data import band_names, details, units
from dustgas_app.data.filter_curves import with_filter_curves
from dustgas_app.data.observations import WARNING, Observations
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.tables.cells import NO_BANDS
from dustgas_app.data.tables.columns import Role, line_in
from dustgas_app.data.tables.numbers import LIMIT_MARKS
from dustgas_app.data.tables.reading import read_table
from dustgas_app.data.tables.sheet import Sheet
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import Band


def load_table(path: Path, plain: Path, options: LoadOptions) -> Observations:
    """Every row is kept. `plain` is the unpacked copy of `path`."""
    sheet = Sheet(read_table(plain, options.columns, options.for_file(path).hdu), options)
    found = _bands(sheet)
    if not len(sheet.table):
        raise InputError("It has headings, but no rows")
    saved = _saved_details(sheet)
    known = {band.name: band for band in saved.pop("bands", ())}
    override = options.for_file(path).unit
    unit, flux, error = _dust(sheet, found, override)
    bands = with_filter_curves(tuple(known.get(b.name, b) for b in found), options.filter_curves)
    source = options.source or sheet.constant("source_type")
    extended = source != "point" if source else saved.get("extended", True)
    if unit == "Jy":
        sheet.notes.append(
            f"Flux densities are taken to be of {'extended' if extended else 'point'} sources, "
            "for their colour corrections (--source)."
        )
    label = f"{path.stem} (simulated)" if f"{details.TRUE}T" in sheet.unused else path.stem
    fields = {"label": label, **saved, **_co(sheet, saved.get("co_line")), **_places(sheet)}
    fields |= {"extended": extended, "history": (*saved.get("history", ()), *sheet.notes)}
    mask = np.ones(len(flux), bool)
    return Observations(bands=bands, flux=flux, error=error, mask=mask, unit=unit, **fields)


def _bands(sheet: Sheet) -> list[Band]:
    """By wavelength. A band that would not be fitted need not have errors: it is left out."""
    bands = []
    for (what, part), column in sheet.columns.items():
        if part == "error" and Role(what) not in sheet:
            sheet.notes.append(
                f"{WARNING}{column.name!r} holds errors, but no column holds the values: name it "
                f"with --column {Role(what)}=HEADING."
            )
        elif part == "value" and isinstance(what, Band):
            has_errors = Role(what, "error") in sheet or sheet.options.noise == "fractional"
            if has_errors or what.fitted_by_default:
                bands.append(what)
            else:
                sheet.unused.append(column.name)
    if not bands:
        raise InputError(NO_BANDS)
    if sheet.unused and details.TABLE_KEY not in sheet.table.meta:
        more = f" and {len(sheet.unused) - 8} more" if len(sheet.unused) > 8 else ""
        sheet.notes.append(f"Columns not used: {', '.join(sheet.unused[:8])}{more}.")
    return sorted(bands, key=lambda band: band.wavelength)


def _saved_details(sheet: Sheet) -> dict[str, Any]:
    if details.TABLE_KEY not in sheet.table.meta:
        return {}
    arrays = {column.name: np.asarray(column) for column in sheet.table.itercols()}
    return details.restore(sheet.table.meta[details.TABLE_KEY], arrays)


def _dust(
    sheet: Sheet, bands: list[Band], override: str | None
) -> tuple[Any, np.ndarray, np.ndarray]:
    options, kinds, pairs = sheet.options, {}, []
    fallback = sheet.constant("unit") or options.unit
    for band in bands:

        def factor(unit: u.UnitBase, band: Band = band) -> float:
            if unit == u.MJy:
                raise InputError("MJy could be meant for mJy or MJy/sr")
            if units.is_flux_density(unit):
                kinds["Jy"] = band.name
                return unit.to(u.Jy)
            kinds["MJy/sr"] = band.name
            area = band.beam_area
            conversion = units.to_brightness(unit, wavelength=band.wavelength, beam_area=area)
            if conversion.per_pixel:
                raise InputError(f"'{unit}' needs a pixel size, which a table lacks")
            return conversion.factor

        fraction = band.repeatability if options.noise == "fractional" else None
        values, errors = _measurements(sheet, band, factor, override, fallback, fraction)
        if options.errors_include_calibration and fraction is None:
            errors = _without_calibration(sheet, band, values, errors)
        if (flags := Role(band, "flag")) in sheet and band.fitted_by_default:
            flagged = ~np.isin(
                sheet.text(flags), ("", "0", "0.0", "False", *LIMIT_MARKS)
            ) & np.isfinite(values)
            if flagged.any():
                sheet.notes.append(
                    f"{WARNING}{band.name}: {flagged.sum()} flagged values are used."
                )
        pairs.append((values, errors))
    if len(kinds) > 1:
        raise InputError(
            f"{kinds['Jy']} is a flux density but {kinds['MJy/sr']} a surface brightness: use one "
            "kind throughout"
        )
    flux, error = np.transpose(pairs, (1, 2, 0))
    if not np.isfinite(flux).any():
        raise InputError("No row has a flux with a positive error")
    return next(iter(kinds)), flux, error


def _measurements(
    sheet: Sheet,
    what: Band | str,
    factor: Callable[[u.UnitBase], float],
    override: str | None,
    fallback: str | None,
    fraction: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Values and errors, converted. With `fraction`, the errors are that part of the values."""
    value, error = Role(what), Role(what, "error")
    heading, option = sheet.columns[value].name, "--co-unit" if what == "CO" else "--unit"

    def converted(role: Role, unit: str | None) -> np.ndarray:
        if unit is None:
            raise InputError(f"Column {heading!r} states no unit: give it with {option}")
        try:
            scale = factor(units.parse_unit(unit))
        except InputError as problem:
            mend = option if what == "CO" else "--unit FILE=UNIT"
            raise InputError(f"{heading}: {problem}: give the true unit with {mend}") from None
        if role == value:
            sheet.notes.append(f"{value} is column {heading!r}, in {unit} (× {scale:.5g}).")
        return sheet.numbers(role) * scale

    unit = override or sheet.unit(value) or fallback
    values = converted(value, unit)
    if fraction is not None:
        errors = fraction * np.abs(values)
    elif error not in sheet:
        also = "" if what == "CO" else ", or use --noise fractional"
        raise InputError(
            f"{heading!r} has no errors: name them with --column {error}=HEADING{also}"
        )
    elif sheet.unit(error) in ("%", "percent"):
        errors = sheet.numbers(error) / 100 * np.abs(values)
    else:
        errors = converted(error, override or sheet.unit(error) or unit)
    usable = np.isfinite(values) & (errors > 0)
    if (lost := np.flatnonzero(np.isfinite(values) & ~usable)).size:
        sheet.notes.append(
            f"{WARNING}{heading}: {lost.size} values have no positive error and are read as "
            f"blanks, the first on {sheet.place(lost[0])}."
        )
    return np.where(usable, values, np.nan), np.where(usable, errors, np.nan)


def _without_calibration(
    sheet: Sheet, band: Band, values: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """The table's smallest fractional error bounds the calibration term that it can hold."""
    size = np.abs(values)
    included = np.min(errors[size > 0] / size[size > 0], initial=band.calibration)
    sheet.notes.append(f"{band.name}: took {included:.1%} for calibration out of the errors.")
    floor = np.minimum(band.repeatability * size, errors)
    return np.sqrt(np.maximum(errors**2 - (included * size) ** 2, floor**2))


def _co(sheet: Sheet, saved_line: str | None) -> dict[str, Any]:
    if Role("CO") not in sheet:
        return {"co_line": None}
    options, meta = sheet.options, sheet.table.meta
    stated = saved_line or sheet.constant("co_line") or meta.get("co_line") or meta.get("CO_LINE")
    line = band_names.find_line(str(stated or "")) or line_in(sheet.columns[Role("CO")].name)

    def factor(unit: u.UnitBase) -> float:
        if not unit.is_equivalent(u.K * units.SPEED):
            raise InputError(f"'{unit}' is not a line intensity such as K km/s")
        return unit.to(u.K * units.SPEED)

    co, error = _measurements(sheet, "CO", factor, options.co_unit, sheet.constant("co_unit"))
    line = band_names.named_line(options.co_line) if options.co_line else line
    return {"co": co, "co_error": error, "co_line": line}


def _places(sheet: Sheet) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if Role("name") in sheet:
        fields["names"] = sheet.text(Role("name"))
    if Role("ra") in sheet and Role("dec") in sheet:
        fields["ra"], fields["dec"] = sheet.degrees("ra"), sheet.degrees("dec")
        if (bad := np.flatnonzero(np.abs(fields["dec"]) > 90)).size:
            raise InputError(f"dec on {sheet.place(bad[0])} is beyond 90°")
    if (role := Role("distance")) in sheet and not sheet.options.distance:
        unit = sheet.unit(role)
        if unit is None:
            sheet.notes.append(f"{WARNING}The distances state no unit, and are read as Mpc.")
        try:
            scale = u.Unit((unit or "Mpc").lower().replace("mpc", "Mpc")).to(u.Mpc)
        except ValueError:
            raise InputError(f"Its distances are in {unit!r}: use Mpc, or --distance") from None
        sheet.notes.append(f"The distance is column {sheet.columns[role].name!r}.")
        distance = sheet.numbers(role) * scale
        fields["distance"] = np.where(distance > 0, distance, np.nan)
    return fields
