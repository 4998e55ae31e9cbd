"""Slow summaries of a fit, worked out once and forgotten with the fit."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dustgas_app.plots import marks


def per_fit(compute: Callable[..., Any]) -> Callable[..., Any]:
    results: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(fit: Any, *arguments: Any) -> Any:
        known = results.setdefault(fit, {})
        if arguments not in known:
            known[arguments] = compute(fit, *arguments)
        return known[arguments]

    return remembered


@per_fit
def pixel_means(fit: Any, name: str) -> np.ndarray:
    return fit.pixel_draws[name].values.mean(axis=0, dtype=float)


@per_fit
def binned(fit: Any, x: str, y: str) -> Any:
    return fit.binned(x, y)


@per_fit
def population_paths(fit: Any) -> np.ndarray:
    sample = fit.population_sample(50_000)
    return marks.enclosing(sample["T"], np.broadcast_to(sample["beta"], sample["T"].shape))


@per_fit
def residuals(fit: Any) -> Any:
    return fit.residuals()


@per_fit
def p_values(fit: Any) -> Any:
    return fit.p_values()


@per_fit
def relations(fit: Any) -> Any:
    return fit.relations()
