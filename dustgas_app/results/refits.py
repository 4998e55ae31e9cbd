"""Checks that alter the data and fit again (Kelly et al. 2012)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dustgas_app.data.observations import check_loaded
from dustgas_app.errors import InputError
from dustgas_app.results import fitting
from dustgas_app.results.derived import power_offset
from dustgas_app.results.fit import Fit


def _refit(fit: Fit, flux: np.ndarray, options: dict[str, Any]) -> Fit:
    return fitting.fit(replace(fit.data, flux=flux), **fit.settings.changed() | options)


def refit_without(fit: Fit, hidden: np.ndarray, options: dict[str, Any]) -> Fit:
    """`hidden` is a mask of shape (fitted band, fitted pixel)."""
    (band, pixel), flux = np.nonzero(hidden), fit.data.flux.copy()
    columns = np.array([fit.data.band_names.index(one.name) for one in fit.bands])
    flux[fit.pixels[pixel], columns[band]] = np.nan
    refit = _refit(fit, flux, options)
    if refit.bands != fit.bands:
        raise InputError("A whole band was hidden: this test needs more pixels")
    return refit


def holdout_test(fit: Fit, *, fraction: float = 0.1, seed: int = 0, **options: Any) -> xr.Dataset:
    """Hide some photometry, refit, and compare how well HB and χ² predict it.

    A pixel keeps as many bands as χ² needs. Returns a row for each hidden value, with `hb` and
    `chi2` as (predicted − measured) ÷ error; the attributes `hb_median` and `chi2_median` are their
    median sizes where both exist. `options` go to `fit`.
    """
    if not 0 < fraction <= 0.5:
        raise InputError("The hidden fraction must lie between 0 and 0.5")
    photometry = fit.forward.photometry
    present = np.isfinite(photometry.flux)
    draw = np.where(present, np.random.default_rng(seed).random(present.shape), np.inf)
    spare = present.sum(axis=0) - (3 if fit.settings.fixed_beta is None else 2)
    hidden = (draw < fraction) & (draw.argsort(axis=0).argsort(axis=0) < spare)
    if not hidden.any():
        raise InputError("There is no measurement to spare: a hold-out test needs more data")
    refit, (band, pixel) = refit_without(fit, hidden, options), np.nonzero(hidden)
    names = np.array([b.name for b in fit.bands])[band]

    forward, chi2 = refit.forward, refit.chi2
    ln_hb = np.hstack([np.median(forward.ln_signal(b), axis=1) for b in forward.blocks()])
    power = chi2[fit.power_name].values - power_offset(fit.data)
    ln_chi2 = photometry.photometer.ln_flux(power, chi2["T"].values, chi2["beta"].values)
    misses = {
        name: ((np.exp(ln_flux) - photometry.flux) / photometry.error)[band, pixel]
        for name, ln_flux in (("hb", ln_hb), ("chi2", ln_chi2))
    }
    both = np.isfinite(misses["chi2"])
    attrs = {f"{name}_median": np.median(np.abs(miss[both])) for name, miss in misses.items()}
    return xr.Dataset(
        {name: ("hidden", miss) for name, miss in misses.items()},
        {"pixel": ("hidden", fit.pixels[pixel]), "band": ("hidden", names)},
        attrs | {"converged": int(refit.converged)},
    )


def zero_level_test(
    fit: Fit,
    *,
    sd: Mapping[str, float] | None = None,
    trials: int = 3,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Add a random offset to each band and refit, to show what a wrong zero level would do.

    `sd` gives the offsets' sizes by band, in the data's unit. The default is a map's sky noise, or
    a table's smallest error. Returns posterior means: a row for the fit, then one for each trial.
    """
    data = fit.data
    check_loaded(sd or (), data)
    floor = data.sky_noise if data.sky_noise is not None else np.fmin.reduce(data.error[fit.pixels])
    sizes = [(sd or {}).get(n, size) for n, size in zip(data.band_names, floor, strict=True)]
    offsets = np.random.default_rng(seed).normal(size=(trials, len(sizes))) * np.nan_to_num(sizes)
    rows = {}
    for trial, offset in enumerate([0 * offsets[0], *offsets]):
        result = _refit(fit, data.flux + offset, options) if trial else fit
        rows[f"trial {trial}" if trial else "as measured"] = {
            **result.summary()["mean"],
            **{f"offset[{name}]": x for name, x in zip(data.band_names, offset, strict=True)},
            "converged": result.converged,
        }
    return pd.DataFrame.from_dict(rows, orient="index")
