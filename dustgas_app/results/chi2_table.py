"""Per-pixel χ² fits as a table, with the least-squares line that Shetty et al. call RIME."""

from typing import Any

import numpy as np
import xarray as xr

from dustgas_app.data.observations import Observations
from dustgas_app.inference.chi2 import AT_BOUND, FAILED, GOOD, Minima, minimise
from dustgas_app.inference.photometry import Photometry, choose_photometry
from dustgas_app.inference.settings import FitSettings
from dustgas_app.results.derived import amounts, power_name, power_offset


def fit_chi2(data: Observations, **settings: Any) -> xr.Dataset:
    """Fit each pixel of `data.mask` alone. `settings` are those of `fit`.

    `flag` is 0 for a good fit, 1 at a bound and 2 for a failure. The attributes hold the counts
    of each, and the statistics of the good pixels under the names that a posterior uses.
    """
    options = FitSettings.of(settings)
    photometry = choose_photometry(data, options)
    return chi2_table(data, photometry, minimise(photometry, options.fixed_beta), options)


def chi2_table(
    data: Observations, photometry: Photometry, minima: Minima, settings: FitSettings
) -> xr.Dataset:
    def quantities(point: np.ndarray) -> dict[str, np.ndarray]:
        power, T, beta = point[0] + power_offset(data), np.exp(point[1]), point[2]
        emissivity = settings.dust.log_emissivity(T, beta)
        derived = amounts(power, emissivity, data, photometry.rows, settings.dust)
        return {"T": T, "beta": beta, power_name(data): power, **derived}

    step = 1e-6
    best = quantities(minima.point)
    nudged = [quantities(minima.point + step * axis[:, None]) for axis in np.eye(3)]
    columns = {"chi2": minima.chi2, "flag": minima.flag}
    for name, value in best.items():
        slope = np.stack([(other[name] - value) / step for other in nudged], axis=1)
        variance = (slope[:, None] @ minima.covariance @ slope[..., None]).ravel()
        columns |= {name: value, f"{name}_err": np.sqrt(np.abs(variance))}

    good = (minima.flag == GOOD) & photometry.independent
    attrs: dict[str, Any] = {
        "at_bound": int(np.sum(minima.flag == AT_BOUND)),
        "failed": int(np.sum(minima.flag == FAILED)),
    }
    if good.sum() >= 3:
        T, beta = best["T"][good], best["beta"][good]
        attrs |= {"mu_T": T.mean(), "sigma_T": T.std(ddof=1)}
        if settings.fixed_beta is None and T.std() > 0:
            attrs |= {"mu_beta": beta.mean(), "sigma_beta": beta.std(ddof=1)}
            attrs["rho_T_beta"] = np.corrcoef(T, beta)[0, 1]
    if photometry.co is not None:
        detected = good & (photometry.co > 0)
        attrs |= least_squares_line(
            np.log10(photometry.co[detected]), best[power_name(data)][detected]
        )
    variables = {name: ("pixel", values) for name, values in columns.items()}
    return xr.Dataset(variables, {"pixel": photometry.rows}, attrs)


def least_squares_line(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Regression that ignores measurement errors (Shetty et al. 2016, equation 15)."""
    if len(x) < 3 or np.ptp(x) == 0:
        return {}
    (slope, intercept), covariance = np.polyfit(x, y, 1, cov=True)
    slope_err, intercept_err = np.sqrt(np.diag(covariance))
    return {
        "slope": slope,
        "slope_err": slope_err,
        "intercept": intercept,
        "intercept_err": intercept_err,
        "scatter": float(np.std(y - slope * x, ddof=2)),
    }
