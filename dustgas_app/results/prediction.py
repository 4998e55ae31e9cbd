"""Compares models by how well they predict measurements that they have not seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dustgas_app.errors import InputError
from dustgas_app.results.fit import Fit
from dustgas_app.results.refits import refit_without

DECISIVE = 3.0  # standard errors
BANDS_KEPT = 2, 3, 4


def _hidden(fit: Fit, seed: int) -> np.ndarray:
    """Half of the pixels keep only a few bands: two test the population, and four the SED."""
    photometry, rng = fit.forward.photometry, np.random.default_rng(seed)
    present = np.isfinite(photometry.flux)
    order = np.where(present, rng.random(present.shape), np.inf).argsort(axis=0).argsort(axis=0)
    chosen = photometry.independent & (rng.random(len(fit.pixels)) < 0.5)
    return present & chosen & (order >= rng.choice(BANDS_KEPT, len(fit.pixels)))


def _verdict(table: pd.DataFrame) -> str:
    if not table["converged"].all():
        return "A refit has not converged, so do not use this comparison."
    best, rivals = table.index[0], table.iloc[1:]
    close = rivals.index[-rivals["difference"] <= DECISIVE * rivals["difference_sd"]]
    if len(close):
        return f"The data cannot tell {best} from {' or '.join(close)}."
    return f"The data prefer {best}, by more than {DECISIVE:g} standard errors."


def compare_predictions(fits: Mapping[str, Fit], *, seed: int = 0, **options: Any) -> pd.DataFrame:
    """Hide the same photometry from each of these fits of one dataset, refit, and score them.

    Returns a row for each, best first: `ln_score`, the summed log predictive density of the hidden
    values; its `difference` from the best; and `difference_sd`, from the scatter between pixels.
    `attrs["verdict"]` says what that means. `options` go to `fit`.
    """
    if len(fits) < 2:
        raise InputError("A comparison needs at least two fits")
    first = next(iter(fits.values()))
    known = first.forward.photometry
    for name, fit in fits.items():
        if not np.array_equal(fit.forward.photometry.flux, known.flux, equal_nan=True):
            raise InputError(f"{name} is of other pixels, bands or data than the first fit")
    hidden = _hidden(first, seed)
    if (tested := hidden.any(axis=0)).sum() < 10:
        raise InputError("Too few pixels have a band to spare for a comparison")
    scores, converged = {}, {}
    for name, fit in fits.items():
        refit = refit_without(fit, hidden, options)
        forward = refit.forward
        parts = [forward.ln_predictive(block, known) for block in forward.blocks()]
        scores[name] = np.hstack(parts).sum(axis=0, where=hidden)[tested]
        converged[name] = refit.converged
    by_pixel = pd.DataFrame(scores)
    gaps = by_pixel.sub(by_pixel[by_pixel.sum().idxmax()], axis=0)
    table = pd.DataFrame(
        {
            "ln_score": by_pixel.sum(),
            "difference": gaps.sum(),
            "difference_sd": gaps.std() * np.sqrt(len(gaps)),
            "converged": converged,
        }
    ).sort_values("ln_score", ascending=False)
    table.attrs["verdict"] = _verdict(table)
    return table
