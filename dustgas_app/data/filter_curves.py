"""A user's own filter curves, from files of wavelength and response."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dustgas_app.data.band_names import named_band
from dustgas_app.data.opening import about, read_lines
from dustgas_app.data.tables import numbers
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import Band

NEEDS = "A filter curve needs two columns, wavelength in µm and response"


def with_filter_curves(bands: tuple[Band, ...], files: Mapping[str, str]) -> tuple[Band, ...]:
    """`bands`, with the curves in `files` (by band) in place of their own."""
    by_name = {band.name: band for band in bands}
    for text, file in files.items():
        name = named_band(text).name
        if name not in by_name:
            raise InputError(f"--filter-curve names {name}, but the bands are {', '.join(by_name)}")
        with about(path := Path(file).expanduser()):
            by_name[name] = replace(by_name[name], own_curve=_read_curve(path, by_name[name]))
    return tuple(by_name.values())


def _read_curve(path: Path, band: Band) -> tuple[tuple[float, float], ...]:
    wavelength, response = _columns(read_lines(path))
    wavelength, order = np.unique(wavelength, return_index=True)
    response = np.maximum(response[order], 0)
    if not (np.isfinite(wavelength + response).all() and wavelength[0] > 0 and response.any()):
        raise InputError(f"{NEEDS}, both positive and with no blanks")
    centre = np.average(wavelength, weights=response)
    if not 0.7 < centre / band.wavelength < 1.4:
        raise InputError(f"{NEEDS}, but this one is centred at {centre:.4g}, far from {band.name}")
    return tuple(zip(wavelength.tolist(), response.tolist(), strict=True))


def _columns(lines: list[str]) -> np.ndarray:
    """Shape (2, point). The data begin at the first line that holds only numbers."""
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0].replace('"', "").strip(" \t,;")
        commas_part_cells = re.search(r",\s", line) or not re.search(r"[;\s]", line)
        cells = re.split(r"[,;\s]+" if commas_part_cells else r"[;\s]+", line)
        if line and (rows or (len(cells) > 1 and all(map(numbers.is_number, cells)))):
            rows[number] = cells
    if rows and min(rows) > 1 and re.search("(?i)hz|freq", lines[min(rows) - 2]):
        raise InputError(f"{NEEDS}, not frequency")
    mark = numbers.decimal_mark(cell for cells in rows.values() for cell in cells)
    points = []
    for number, cells in rows.items():
        try:
            wavelength, response = (numbers.parse_number(cell, mark) for cell in cells)
        except ValueError:
            raise InputError(f"{NEEDS}, but line {number} is {lines[number - 1][:40]!r}") from None
        points.append((wavelength, response))
    if len(points) < 3:
        raise InputError(f"{NEEDS}, with at least three rows")
    return np.transpose(points)
