"""`Observations` to and from an xarray Dataset that netCDF holds without loss."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from dustgas_app.data.observations import Observations, SkyGrid, Truth
from dustgas_app.errors import InputError
from dustgas_app.files import one_line
from dustgas_app.physics.bands import Band

GROUP = "observed_data"
LAYOUT_VERSION = 1
ROW_UNITS = {"co": "K km/s", "co_error": "K km/s", "ra": "deg", "dec": "deg", "distance": "Mpc"}
TRUE = "true_"


def to_dataset(data: Observations) -> xr.Dataset:
    """Arrays become variables over `row` and `band`; the rest is JSON in the `details` attribute."""
    variables: dict[str, Any] = {
        "flux": (("row", "band"), data.flux, {"units": data.unit}),
        "error": (("row", "band"), data.error, {"units": data.unit}),
        "mask": ("row", data.mask.astype(np.int8)),
    }
    for name, unit in ROW_UNITS.items():
        if getattr(data, name) is not None:
            variables[name] = ("row", getattr(data, name), {"units": unit})
    if data.names is not None:
        variables["names"] = ("row", data.names.astype(str))
    if data.sky_noise is not None:
        variables["sky_noise"] = ("band", data.sky_noise, {"units": data.unit})
    details: dict[str, Any] = {
        "bands": [asdict(band) for band in data.bands],
        "extended": data.extended,
        "co_line": data.co_line,
        "label": data.label,
        "sources": data.sources,
        "history": data.history,
    }
    if grid := data.grid:
        variables |= {"y": ("row", grid.y), "x": ("row", grid.x)}
        details["grid"] = {
            "wcs": grid.wcs.to_header_string(relax=True),
            "shape": [int(side) for side in grid.shape],
            "beam": grid.beam,
            "pixel_size": grid.pixel_size,
        }
    if truth := data.truth:
        variables |= {TRUE + name: ("row", values) for name, values in truth.pixels.items()}
        details["truth"] = {
            "population": dict(truth.population),
            "calibration": dict(truth.calibration),
        }
    wavelength = np.array([band.wavelength for band in data.bands], float)
    return xr.Dataset(
        variables,
        coords={"band": list(data.band_names), "wavelength": ("band", wavelength, {"units": "um"})},
        attrs={"layout_version": LAYOUT_VERSION, "details": json.dumps(details, default=float)},
    )


def from_dataset(dataset: xr.Dataset) -> Observations:
    """The inverse of `to_dataset`."""
    if dataset.attrs["layout_version"] > LAYOUT_VERSION:
        raise InputError("It was saved by a newer dustgas: upgrade to read it")
    details = json.loads(dataset.attrs["details"])
    arrays = {str(name): variable.values for name, variable in dataset.data_vars.items()}
    fields: dict[str, Any] = {name: arrays.get(name) for name in (*ROW_UNITS, "sky_noise")}
    if "names" in arrays:
        fields["names"] = arrays["names"].astype(str)
    if grid := details.get("grid"):
        from astropy.io.fits import Header
        from astropy.wcs import WCS

        grid |= {"wcs": WCS(Header.fromstring(grid["wcs"])), "shape": tuple(grid["shape"])}
        fields["grid"] = SkyGrid(**grid, y=arrays["y"], x=arrays["x"])
    if truth := details.get("truth"):
        pixels = {k.removeprefix(TRUE): v for k, v in arrays.items() if k.startswith(TRUE)}
        fields["truth"] = Truth(pixels=pixels, **truth)
    return Observations(
        bands=tuple(_band(**band) for band in details["bands"]),
        flux=arrays["flux"],
        error=arrays["error"],
        mask=arrays["mask"].astype(bool),
        unit=dataset["flux"].attrs["units"],
        extended=details["extended"],
        co_line=details["co_line"],
        label=details["label"],
        sources=tuple(details["sources"]),
        history=tuple(details["history"]),
        **fields,
    )


def read_saved(path: Path) -> Observations:
    """The data inside a saved fit or simulation."""
    try:
        return from_dataset(xr.load_dataset(path, group=GROUP, engine="h5netcdf"))
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"It is not a complete file saved by dustgas ({one_line(error)})"
        ) from None


def _band(own_curve: list[list[float]] | None, **fields: Any) -> Band:
    curve = None if own_curve is None else tuple((x, y) for x, y in own_curve)
    return Band(own_curve=curve, **fields)
