"""Relations among the pixels, measured once in each draw so that each has a posterior."""

import numpy as np
import pandas as pd
import xarray as xr

from dustgas_app.results.intervals import summarise


def _ranks(values: np.ndarray) -> np.ndarray:
    ranks = np.empty(values.shape, "f4")
    np.put_along_axis(ranks, values.argsort(axis=1), np.arange(values.shape[1]), axis=1)
    return ranks


def spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rank correlation along the rows of (sample, pixel) arrays with no ties."""
    count = x.shape[1]
    return 1 - 6 * ((_ranks(x) - _ranks(y)) ** 2).sum(axis=1, dtype=float) / (count**3 - count)


def regress(name: str, y: np.ndarray, **predictors: np.ndarray) -> dict[str, np.ndarray]:
    """Least squares in each row of (sample, pixel) arrays."""
    columns = np.stack(np.broadcast_arrays(*predictors.values(), y), axis=1)
    means = columns.mean(axis=2, dtype=float)
    columns -= means[..., None]
    products = (columns @ columns.swapaxes(1, 2)).astype(float)
    slopes = (np.linalg.pinv(products[:, :-1, :-1]) @ products[:, :-1, -1:])[..., 0]
    left = products[:, -1, -1] - (slopes * products[:, :-1, -1]).sum(axis=1)
    result = {f"{name}_slope_{key}": slopes[:, i] for i, key in enumerate(predictors)}
    result[f"{name}_intercept"] = means[:, -1] - (slopes * means[:, :-1]).sum(axis=1)
    result[f"{name}_scatter"] = np.sqrt(left.clip(0) / (y.shape[1] - columns.shape[1]))
    return result


def relations(
    T: np.ndarray, beta: np.ndarray | None, log_n: np.ndarray, log_co: np.ndarray | None
) -> xr.Dataset:
    """As in Kelly et al. (2012). `log_co` may be the measured values, with NaN for the unknown."""
    log_T, result = np.log10(T), {}
    if beta is not None:
        result["spearman_T_beta"] = spearman(T, beta)
        result |= regress("beta_on_N", beta, log_N=log_n)
        result |= regress("beta_on_N_T", beta, log_N=log_n, log_T=log_T)
    if log_co is not None and (known := np.isfinite(log_co[0])).sum() > 2:
        result |= regress("log_T_on_co", log_T[:, known], log_co=log_co[:, known])
    return xr.Dataset({name: ("sample", values) for name, values in result.items()})


def binned(x: np.ndarray, y: np.ndarray, bins: int | None) -> pd.DataFrame:
    """Medians of y in bins of x that hold equal numbers, and their 95% band over the draws."""
    x, y = np.broadcast_arrays(x, y)
    known = np.isfinite(x[0]) & np.isfinite(y[0])
    if not known.any():
        return pd.DataFrame(columns=["x", "median", "low", "high"], dtype=float)
    x, y = x[:, known], y[:, known]
    count = bins or int(np.clip(np.sqrt(known.sum()) / 2, 3, 12))
    groups = np.array_split(x.argsort(axis=1), min(count, known.sum()), axis=1)
    centres, medians = (
        np.stack([np.median(np.take_along_axis(v, g, axis=1), axis=1) for g in groups], axis=1)
        for v in (x, y)
    )
    table = pd.DataFrame({"x": np.median(centres, axis=0), **summarise(medians)})
    return table.drop(columns="sd")
