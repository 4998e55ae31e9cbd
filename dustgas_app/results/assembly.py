"""Lays a run out as the groups of a saved fit."""

from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from dustgas_app.data import storage
from dustgas_app.data.observations import Observations
from dustgas_app.inference.noise import Params
from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.sampling import Run
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.quantities import PIXEL_QUANTITIES, POPULATION_QUANTITIES
from dustgas_app.results.derived import amounts, power_name, power_offset
from dustgas_app.results.intervals import summarise, summarise_tally

FORMAT_VERSION = 1
# What the forward model needs besides the pixels, and its dimensions after `sample`.
PARAMETERS = {
    "mean": ("axis",),
    "factor": ("axis", "source"),
    "ln_calibration": ("band",),
    "excess_noise": (),
    "outlier_share": (),
    "cold_T": (),
    "cold_ratio": (),
    "filling": (),
    "component_weight": ("component",),
    "component_mean": ("component", "axis"),
    "component_factor": ("component", "axis", "source"),
}


def _fitted(problem: Problem, data: Observations, params: Params, u: np.ndarray) -> Params:
    """The pixel draws that are saved, each (sample, pixel), from u (sample, axis, pixel)."""
    by_sample = {name: values[..., None] for name, values in params.items()}
    pixels = problem.model.pixels(by_sample, u.swapaxes(0, 1), problem.arrays)
    pixels[power_name(data)] = pixels.pop("log_s_ir") + power_offset(data)
    return {name: np.array(values, "f4") for name, values in pixels.items()}


def _amounts(
    data: Observations, rows: np.ndarray, settings: FitSettings, params: Any, pixels: Any
) -> Params:
    shape = settings.shape
    point = [np.asarray(pixels[name]) for name in ("T", "beta", *shape.own)]
    point += [np.asarray(params[name])[:, None] for name in shape.shared]
    emissivity = shape.log_emissivity(settings.dust, *point)
    return amounts(np.asarray(pixels[power_name(data)]), emissivity, data, rows, settings.dust)


def describe(
    problem: Problem,
    data: Observations,
    rows: np.ndarray,
    settings: FitSettings,
    params: Params,
    u: np.ndarray,
) -> Params:
    """Every quantity of the pixels, for the sampler to tally."""
    pixels = _fitted(problem, data, params, u)
    return pixels | _amounts(data, rows, settings, params, pixels)


def with_amounts(
    draws: xr.Dataset, parameters: xr.Dataset, data: Observations, settings: FitSettings
) -> xr.Dataset:
    """The saved pixel draws, and the quantities that follow from them."""
    derived = _amounts(data, draws["pixel"].values, settings, parameters, draws)
    return draws.assign({name: (("sample", "pixel"), values) for name, values in derived.items()})


def _label(variable: xr.DataArray, name: str) -> xr.DataArray:
    quantity = (PIXEL_QUANTITIES | POPULATION_QUANTITIES).get(name)
    if quantity is None:
        return variable
    unit = f"dex({quantity.unit})" if quantity.logarithm else quantity.unit
    return variable.assign_attrs(long_name=quantity.symbol, units=unit)


def _pixel_summary(summaries: Params, rows: np.ndarray) -> xr.Dataset:
    columns = {
        f"{name}_{statistic}": _label(xr.DataArray(values.astype(float), dims="pixel"), name)
        for name, summary in summaries.items()
        for statistic, values in summary.items()
    }
    return xr.Dataset(columns, {"pixel": rows})


def assemble(
    run: Run,
    *,
    data: Observations,
    settings: FitSettings,
    photometry: Photometry,
    problem: Problem,
    chi2: xr.Dataset,
    provisional: bool,
) -> xr.DataTree:
    draws, offset = run.draws, power_offset(data)
    bands = {"band": [band.name for band in photometry.bands]}
    posterior = draws.reported().assign_coords(bands)
    if "intercept" in posterior:
        posterior["intercept"] = posterior["intercept"] + offset
    posterior = posterior.assign({name: _label(v, str(name)) for name, v in posterior.items()})

    chains, kept = draws.u.shape[:2]
    params = {
        name: values[:, draws.kept_at].reshape(chains * kept, *values.shape[2:])
        for name, values in draws.record.items()
    }
    pixels = _fitted(problem, data, params, draws.u.reshape(chains * kept, *draws.u.shape[2:]))
    origin = {
        "from_chain": ("sample", np.repeat(np.arange(chains), kept)),
        "from_draw": ("sample", np.tile(draws.kept_at, chains)),
    }
    pixel_draws = xr.Dataset(
        {name: (("sample", "pixel"), values) for name, values in pixels.items()},
        {"pixel": photometry.rows, **origin},
    )
    parameters = xr.Dataset(
        {n: (("sample", *dims), params[n]) for n, dims in PARAMETERS.items() if n in params},
        bands | {"axis": list(problem.model.population.axes)},
    )
    summaries = {name: summarise_tally(tally) for name, tally in draws.tallies.items()}
    if not summaries:
        every = pixels | _amounts(data, photometry.rows, settings, params, pixels)
        summaries = {name: summarise(values) for name, values in every.items()}
    stats = {name: (("chain", "draw"), values) for name, values in draws.stats.items()}
    attrs = {
        "format_version": FORMAT_VERSION,
        "created_by": f"dustgas {version('dustgas-app')}",
        "model": settings.model,
        "seed": settings.seed,
        "settings": settings.to_json(),
        "converged": int(run.convergence.meets(settings.ess) and not provisional),
        "provisional": int(provisional),
        "least_ess": run.convergence.ess,
        "greatest_r_hat": run.convergence.r_hat,
        "notes": "\n".join(problem.notes),
    }
    groups = {
        "/": xr.Dataset(attrs=attrs),
        "posterior": posterior,
        "diagnostics": run.diagnostics.assign_coords(bands),
        "sample_stats": xr.Dataset(stats, {n: posterior[n] for n in ("chain", "draw")}),
        "pixel_summary": _pixel_summary(summaries, photometry.rows),
        "pixel_draws": pixel_draws,
        "parameters": parameters,
        "chi2": chi2,
        storage.GROUP: storage.to_dataset(data),
    }
    return xr.DataTree.from_dict(groups)
