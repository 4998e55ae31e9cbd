"""Differences between two fits."""

import numpy as np
import xarray as xr

from dustgas_app.errors import InputError
from dustgas_app.results.fit import Fit

COMPARED = ("slope", "intercept", "rho_T_beta")


def compare(first: Fit, second: Fit) -> xr.Dataset:
    """Draws of `first` − `second` in slope, intercept and ρ, taking the fits as independent.

    Intercepts are compared only for one CO transition and one unit. The attribute `notes` says
    what was left out, and whether either fit cannot be trusted.
    """
    names = [name for name in COMPARED if name in first.posterior and name in second.posterior]
    notes = []
    lines, units = ({getattr(f.data, key) for f in (first, second)} for key in ("co_line", "unit"))
    if "intercept" in names and (len(lines) > 1 or len(units) > 1):
        names.remove("intercept")
        notes.append("Intercepts are not compared, as the CO transitions or the units differ.")
    if not names:
        raise InputError("These fits have no slope, intercept or ρ in common")
    converged = first.converged and second.converged
    if not converged:
        notes.append("One of the fits has not converged, so do not use these numbers.")
    # Fits with one seed share random numbers, so their draws are paired at random.
    picks = np.random.default_rng(0).random((2, 4000))

    def draws(fit: Fit, name: str, pick: np.ndarray) -> np.ndarray:
        values = fit.posterior[name].values.ravel()
        return values[(pick * len(values)).astype(int)]

    differences = {
        n: ("sample", draws(first, n, picks[0]) - draws(second, n, picks[1])) for n in names
    }
    return xr.Dataset(differences, attrs={"notes": " ".join(notes), "converged": int(converged)})
