"""Lays a run out as the groups of a saved fit."""

from importlib.metadata import version

import numpy as np
import xarray as xr

from dustgas_app.data import storage
from dustgas_app.data.observations import Observations
from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.sampling import Run
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.quantities import PIXEL_QUANTITIES, POPULATION_QUANTITIES
from dustgas_app.results.derived import amounts, power_name, power_offset
from dustgas_app.results.intervals import summarise

FORMAT_VERSION = 1
# What the forward model needs besides the pixels, and its dimensions after `sample`.
PARAMETERS = {
    "mean": ("axis",),
    "factor": ("axis", "source"),
    "ln_calibration": ("band",),
    "excess_noise": (),
    "outlier_share": (),
}


def with_amounts(draws: xr.Dataset, data: Observations, settings: FitSettings) -> xr.Dataset:
    """The saved pixel draws, and the quantities that follow from them."""
    emissivity = settings.dust.log_emissivity(draws["T"].values, draws["beta"].values)
    power, rows = draws[power_name(data)].values, draws["pixel"].values
    derived = amounts(power, emissivity, data, rows, settings.dust)
    return draws.assign({name: (("sample", "pixel"), values) for name, values in derived.items()})


def _label(variable: xr.DataArray, name: str) -> xr.DataArray:
    quantity = (PIXEL_QUANTITIES | POPULATION_QUANTITIES).get(name)
    if quantity is None:
        return variable
    unit = f"dex({quantity.unit})" if quantity.logarithm else quantity.unit
    return variable.assign_attrs(long_name=quantity.symbol, units=unit)


def _pixel_summary(draws: xr.Dataset) -> xr.Dataset:
    columns = {
        f"{name}_{statistic}": _label(xr.DataArray(values.astype(float), dims="pixel"), str(name))
        for name, variable in draws.items()
        for statistic, values in summarise(variable.values).items()
    }
    return xr.Dataset(columns, {"pixel": draws["pixel"].values})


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
    u = np.moveaxis(draws.u.reshape(chains * kept, *draws.u.shape[2:]), 1, 0)
    pixels = problem.model.pixels({n: v[..., None] for n, v in params.items()}, u, problem.arrays)
    pixels[power_name(data)] = pixels.pop("log_s_ir") + offset
    origin = {
        "from_chain": ("sample", np.repeat(np.arange(chains), kept)),
        "from_draw": ("sample", np.tile(draws.kept_at, chains)),
    }
    pixel_draws = xr.Dataset(
        {name: (("sample", "pixel"), np.array(values, "f4")) for name, values in pixels.items()},
        {"pixel": photometry.rows, **origin},
    )
    parameters = xr.Dataset(
        {n: (("sample", *dims), params[n]) for n, dims in PARAMETERS.items() if n in params},
        bands | {"axis": list(problem.model.population.axes)},
    )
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
        "pixel_summary": _pixel_summary(with_amounts(pixel_draws, data, settings)),
        "pixel_draws": pixel_draws,
        "parameters": parameters,
        "chi2": chi2,
        storage.GROUP: storage.to_dataset(data),
    }
    return xr.DataTree.from_dict(groups)
