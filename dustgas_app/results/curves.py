"""SED curves of χ² fits."""

import numpy as np
import xarray as xr

from dustgas_app.data.observations import Observations
from dustgas_app.physics.sed import ln_intensity
from dustgas_app.results.derived import power_name, power_offset


def chi2_sed(data: Observations, chi2: xr.Dataset, row: int, wavelengths: np.ndarray) -> np.ndarray:
    """The best fit's flux at `wavelengths` (µm), in the data's unit; NaN where it failed."""
    index = chi2.get_index("pixel").get_loc(row)
    power, T, beta = (chi2[name].values[index] for name in (power_name(data), "T", "beta"))
    return np.exp(ln_intensity(np.asarray(wavelengths), power - power_offset(data), T, beta))
