"""The parts of `Observations` that are not photometry, in a form that a file can carry."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from dustgas_app.data.observations import Observations, SkyGrid, Truth
from dustgas_app.physics.bands import Band

TRUE = "true_"
SIMULATED_CARD = "SIMULATE"  # true in the header of a simulated map
TABLE_KEY = "dustgas"  # where an ECSV table keeps the description


def describe(data: Observations) -> str:
    """As JSON. `row_arrays` gives the rest."""
    details: dict[str, Any] = {
        "bands": [asdict(band) for band in data.bands],
        "extended": data.extended,
        "co_line": data.co_line,
        "label": data.label,
        "sources": data.sources,
        "history": data.history,
    }
    if grid := data.grid:
        details["grid"] = {
            "wcs": grid.wcs.to_header_string(relax=True),
            "shape": [int(side) for side in grid.shape],
            "beam": grid.beam,
            "pixel_size": grid.pixel_size,
        }
    if truth := data.truth:
        details["truth"] = {
            "population": dict(truth.population),
            "calibration": dict(truth.calibration),
        }
    return json.dumps(details, default=float)


def row_arrays(data: Observations) -> dict[str, np.ndarray]:
    """Grid positions and true values, each of shape (row,)."""
    arrays = {"y": data.grid.y, "x": data.grid.x} if data.grid else {}
    if data.truth:
        arrays |= {TRUE + name: values for name, values in data.truth.pixels.items()}
    return arrays


def restore(description: str, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Keyword arguments of `Observations`. A grid or truth whose arrays are gone is left out."""
    details = json.loads(description)
    grid, truth = details.pop("grid", None), details.pop("truth", None)
    details["bands"] = tuple(_band(**band) for band in details["bands"])
    details |= {name: tuple(details[name]) for name in ("sources", "history")}
    if grid and "x" in arrays and "y" in arrays:
        from astropy.io.fits import Header
        from astropy.wcs import WCS

        grid |= {"wcs": WCS(Header.fromstring(grid["wcs"])), "shape": tuple(grid["shape"])}
        details["grid"] = SkyGrid(**grid, y=arrays["y"], x=arrays["x"])
    pixels = {k.removeprefix(TRUE): v for k, v in arrays.items() if k.startswith(TRUE)}
    if truth and pixels:
        details["truth"] = Truth(pixels=pixels, **truth)
    return details


def _band(own_curve: list[list[float]] | None, **fields: Any) -> Band:
    curve = None if own_curve is None else tuple((x, y) for x, y in own_curve)
    return Band(own_curve=curve, **fields)
