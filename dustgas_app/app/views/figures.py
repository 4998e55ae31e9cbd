"""Every figure that can be saved, by name. Each raises InputError if it cannot be drawn yet."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from dustgas_app import plots
from dustgas_app.app.state import State
from dustgas_app.app.views import checks, compare
from dustgas_app.app.views.relations import estimates
from dustgas_app.errors import InputError


def _sed(state: State) -> Any:
    if state.focus is None:
        raise InputError("Click a pixel first, to choose whose SED to draw.")
    return plots.sed(state.known, state.focus, pins=state.pins)


def _holdout(state: State) -> Any:
    checks.shown_fit(state)
    if (test := state.shown.checks.get(checks.HOLDOUT)) is None:
        raise InputError("Run the hold-out test on the Checks tab first.")
    return plots.holdout(test, state.known.caveat)


def _of_pixels(plot: Callable[[Any], Any], state: State) -> Any:
    return plot(estimates(state))


def _of_fit(plot: Callable[[Any], Any], state: State) -> Any:
    return plot(checks.shown_fit(state))


FIGURES: dict[str, Callable[[State], Any]] = {
    "T–β": lambda state: plots.t_beta(estimates(state), pins=state.pins),
    "CO–IR": partial(_of_pixels, plots.co_ir),
    "SED": _sed,
    "T–CO": partial(_of_pixels, plots.t_co),
    "Map, as shown": lambda state: plots.sky(
        replace(state.known, data=state.data), **state.map_style
    ),
    "Dust–CO": partial(_of_pixels, plots.sigma_co),
    "β–N": partial(_of_pixels, plots.beta_n),
    "T–N": partial(_of_pixels, plots.t_n),
    "All pairs": partial(_of_pixels, plots.pairs),
    "Population corner": partial(_of_fit, plots.corner),
    "Traces": partial(_of_fit, plots.traces),
    "Calibration": partial(_of_fit, plots.calibration),
    "Predictive check": partial(_of_fit, plots.predictive_check),
    "Hold-out test": _holdout,
    **{f"Compared: {pair}": partial(compare.overlaid, pair=pair) for pair in compare.PAIRS},
    **{
        f"Difference in {label}": partial(compare.difference, parameter=name)
        for name, label in compare.PARAMETERS.items()
    },
}
