"""`Observations` to and from an xarray Dataset that netCDF holds without loss."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import xarray as xr

from dustgas_app.data import details
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, atomic_write, one_line

GROUP = "observed_data"
LAYOUT_VERSION = 1
ROW_UNITS = {"co": "K km/s", "co_error": "K km/s", "ra": "deg", "dec": "deg", "distance": "Mpc"}


def to_dataset(data: Observations) -> xr.Dataset:
    """Arrays become variables over `row` and `band`; the rest is the `details` attribute."""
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
    variables |= {name: ("row", values) for name, values in details.row_arrays(data).items()}
    wavelength = np.array([band.wavelength for band in data.bands], float)
    return xr.Dataset(
        variables,
        coords={"band": list(data.band_names), "wavelength": ("band", wavelength, {"units": "um"})},
        attrs={"layout_version": LAYOUT_VERSION, "details": details.describe(data)},
    )


def from_dataset(dataset: xr.Dataset) -> Observations:
    """The inverse of `to_dataset`."""
    if dataset.attrs["layout_version"] > LAYOUT_VERSION:
        raise InputError("It was saved by a newer dustgas: upgrade to read it")
    arrays = {str(name): variable.values for name, variable in dataset.data_vars.items()}
    fields: dict[str, Any] = {name: arrays.get(name) for name in (*ROW_UNITS, "sky_noise")}
    if "names" in arrays:
        fields["names"] = arrays["names"].astype(str)
    return Observations(
        flux=arrays["flux"],
        error=arrays["error"],
        mask=arrays["mask"].astype(bool),
        unit=dataset["flux"].attrs["units"],
        **fields,
        **details.restore(dataset.attrs["details"], arrays),
    )


def holds_fit(file: PathLike) -> bool:
    """Prepared data are saved as netCDF too."""
    path = Path(file).expanduser()
    if not path.is_file() or not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as saved:
        return "posterior" in saved


def write_groups(groups: Mapping[str, xr.Dataset], path: PathLike, protect: Iterable[str]) -> None:
    """Write one netCDF file, atomically."""
    content = io.BytesIO()  # HDF5 does not survive a full disk
    with h5netcdf.File(content, "w") as file:
        for name, dataset in groups.items():
            # Beside a Dask client, `to_netcdf` asks for a lock that a buffer cannot have.
            dataset.dump_to_store(xr.backends.H5NetCDFStore(file, group=name, mode="w"))
    with atomic_write(path, protect=protect) as draft:
        draft.write_bytes(content.getvalue())


def read_saved(path: Path) -> Observations:
    """The data inside a saved fit or simulation."""
    try:
        return from_dataset(xr.load_dataset(path, group=GROUP, engine="h5netcdf"))
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"It is not a complete file saved by dustgas ({one_line(error)})"
        ) from None
