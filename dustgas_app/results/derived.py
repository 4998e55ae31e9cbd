"""From the numerics' T, β and log S_IR to the quantities that suit the data's unit."""

import math

import numpy as np

from dustgas_app.data.observations import Observations
from dustgas_app.physics.dust import PARSEC, SOLAR_LUMINOSITY, DustProperties


def power_name(data: Observations) -> str:
    return "log_f_ir" if data.unit == "Jy" else "log_s_ir"


def power_offset(data: Observations) -> float:
    """The numerics read each Jy as a MJy/sr, which is a source of 10⁻⁶ sr."""
    return -6.0 if data.unit == "Jy" else 0.0


def amounts(
    power: np.ndarray,
    log_emissivity: np.ndarray,
    data: Observations,
    rows: np.ndarray,
    dust: DustProperties,
) -> dict[str, np.ndarray]:
    """Columns, masses and luminosities from `power_name`'s values. The last axis is `rows`."""
    column = power - log_emissivity
    if data.unit != "Jy":
        return {"log_sigma_dust": column, "log_n_h": dust.log_column_density(column)}
    result = {"log_mass_per_d2": column + 12}  # pc² in a Mpc²
    if data.distance is not None and np.isfinite(data.distance[rows]).any():
        log_d2 = 2 * np.log10(data.distance[rows]).astype(power.dtype)
        sphere = math.log10(4 * math.pi * (1e6 * PARSEC) ** 2 / SOLAR_LUMINOSITY)
        result |= {"log_dust_mass": column + 12 + log_d2, "log_l_ir": power + sphere + log_d2}
    return result
