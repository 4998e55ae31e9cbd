"""A population parameter across the targets of a survey."""

from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from dustgas_app.errors import InputError
from dustgas_app.plots import marks, style

MOST_NAMES = 20  # written beside their points
ERROR_SUFFIX = "_err"


def survey(
    table: pd.DataFrame, x: str = "name", y: str = "slope", *, log_x: bool = False
) -> hv.Overlay:
    """Means and 95% HPD intervals of `y` against the column `x` of a table from `open_survey`.

    A column `x_err` gives horizontal bars. Fits that did not converge are grey crosses.
    """
    table = table.reset_index()
    if x not in table:
        raise InputError(f"The survey has no column {x!r}")
    if f"{y}_low" not in table:
        raise InputError(f"No target has a fitted {style.symbol(y)}.")
    fitted = table[np.isfinite(table[y])]
    places, axis = _horizontal(fitted, x, log_x)
    shown = pd.concat([fitted[["name", "converged", "simulated"]], places], axis=1).assign(
        y=fitted[y], low=fitted[f"{y}_low"], high=fitted[f"{y}_high"], kind=_kinds(fitted, y)
    )
    shown = shown[np.isfinite(shown["x"])]
    if shown.empty:
        raise InputError(f"No target has both a fitted {style.symbol(y)} and a usable {x}.")
    trusted, doubtful = shown[shown["converged"]], shown[~shown["converged"]]
    layers = []
    for (kind, part), colour in zip(trusted.groupby("kind"), cycle((style.HB, *style.OTHERS))):
        layers += _series(part, colour, str(kind), "circle")
    if len(doubtful):
        layers += _series(doubtful, style.GUIDE, "not converged", "x")
    xlim = marks.span(shown["x"], shown["left"], shown["right"], pad=0.12)
    # The intervals of a fit that did not converge can be wide enough to flatten the rest.
    ylim = marks.span(shown["y"], trusted["low"], trusted["high"], pad=0.1)
    if x != "name" and len(shown) <= MOST_NAMES:
        above = np.minimum(shown["high"] + 0.025 * np.ptp(ylim), ylim[1] - 0.03 * np.ptp(ylim))
        layers.append(marks.text(shown["x"], above, shown["name"], style.MEASURED, size=11))
    caveats = ["simulated data"] * bool(shown["simulated"].any())
    if left_out := len(table) - len(shown):
        caveats.append(f"{left_out} of {len(table)} targets not shown")
    per_source = y == "intercept" and (fitted["unit"] != "MJy/sr").any()
    ylabel = style.symbol(y) if per_source else style.label(y)
    title = "; ".join(caveats)
    return marks.frame(layers, ylabel=ylabel, xlim=xlim, ylim=ylim, title=title, **axis)


def _horizontal(table: pd.DataFrame, x: str, log_x: bool) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Columns `x`, `left` and `right`, and the options of the axis. Text becomes categories."""
    column, label = table[x], style.label(x)
    if not pd.api.types.is_numeric_dtype(column):
        codes, words = pd.factorize(column.mask(column == ""), sort=x != "name")
        at = pd.Series(np.where(codes < 0, np.nan, codes), table.index)
        axis = {"xticks": list(enumerate(words)), "xrotation": 90 * (len(words) > 6)}
        return pd.DataFrame({"x": at, "left": at, "right": at}), axis | {"xlabel": label}
    at, error = column.astype(float), table.get(x + ERROR_SUFFIX, 0.0)
    error = pd.to_numeric(error, errors="coerce")
    places = pd.DataFrame({"x": at, "left": at - error, "right": at + error})
    if log_x:
        return np.log10(places.where(places > 0)), {"xlabel": f"log {label}"}
    return places, {"xlabel": label}


def _kinds(table: pd.DataFrame, y: str) -> pd.Series:
    """What keeps targets from being compared directly: empty if they are all alike."""
    parts = [table["model"]]
    if y in ("slope", "intercept", "scatter", "mu_log_co"):
        parts += ["CO(" + table["co_line"].replace("", "?") + ")", table["unit"]]
    differing = [part for part in parts if part.nunique() > 1]
    return pd.Series([", ".join(p[row] for p in differing) for row in table.index], table.index)


def _series(part: pd.DataFrame, colour: str, label: str, marker: str) -> list[Any]:
    dots = marks.dots(part["x"], part["y"], colour, label, size=9, alpha=1, marker=marker)
    named = dots.add_dimension("name", 0, part["name"].to_numpy(object), vdim=True)
    hover = {"tools": ["hover"], "hover_tooltips": [("target", "@name"), ("mean", "@y")]}
    return [
        marks.bars(part["x"], part["low"], part["x"], part["high"], colour),
        marks.bars(part["left"], part["y"], part["right"], part["y"], colour),
        named.opts(**marks.options(dots) | hover | {"line_color": colour}, backend="bokeh"),
    ]
