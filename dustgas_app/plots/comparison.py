"""Several fits on one pair of axes, as Shetty's Figures 8 and 11-13 show the LMC and SMC."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import cycle
from typing import Any

import holoviews as hv
import numpy as np

import dustgas_app as dg
from dustgas_app.errors import InputError
from dustgas_app.plots import marks, scatter, style
from dustgas_app.plots.estimates import Estimates

COLOURS = (style.HB, *style.OTHERS)


def colours(fits: Mapping[str, Any]) -> dict[str, str]:
    return dict(zip(fits, cycle(COLOURS)))


def _caveat(fits: Mapping[str, Any]) -> str:
    caveats = {name: Estimates.of(fit).caveat for name, fit in fits.items()}
    return "; ".join(f"{name}: {caveat}" for name, caveat in caveats.items() if caveat)


def overlay(fits: Mapping[str, Any], x: str = "T", y: str = "beta") -> hv.Overlay:
    """The pixels of named fits, each with its population contour, lines or binned trend."""
    known = {name: Estimates.of(fit) for name, fit in fits.items()}
    known = {name: k for name, k in known.items() if {x, y} <= {*k.quantities, k.fitted_power}}
    if not known:
        raise InputError(f"None of these fits has both {style.symbol(x)} and {style.symbol(y)}")
    if len(fits) > len(COLOURS):
        raise InputError(
            f"At most {len(COLOURS)} fits can be told apart in one plot: leave some out"
        )
    points, models, places = [], [], []
    for name, one in known.items():
        at, fit, colour = one.positions(x, y), fits[name], colours(fits)[name]
        places.append(at)
        points.append(scatter.cloud(at, colour, name, alpha=0.45))
        if (x, y) == ("T", "beta") and fit.hierarchical:
            models.append(scatter.population_contour(fit, colour))
        elif (x, y) == ("log_co", fit.power_name) and fit.has_line:
            models.append(scatter.posterior_lines(fit, np.array(marks.span(at.x)), colour))
        else:
            models += scatter.binned_trend(one, x, y, colour)
    xlabels, ylabels = ({one.label(axis) for one in known.values()} for axis in (x, y))
    return marks.frame(
        points + models,
        xlabel=xlabels.pop() if len(xlabels) == 1 else style.label(x),
        ylabel=ylabels.pop() if len(ylabels) == 1 else style.label(y),
        xlim=marks.span(*(at.x for at in places)),
        ylim=marks.span(*(at.y for at in places)),
        title=_caveat({name: fits[name] for name in known}),
    )


def differences(fits: Mapping[str, Any]) -> dict[str, Any]:
    """`compare` of each later fit with the first, for those that share a parameter with it."""
    first, *others = fits
    found = {}
    for name in others:
        with suppress(InputError):
            found[name] = dg.compare(fits[name], fits[first])
    return found


def difference(fits: Mapping[str, Any], parameter: str = "slope") -> hv.Overlay:
    """The posterior of each later fit's "slope", "intercept" or "rho_T_beta", less the first's."""
    draws = {name: d[parameter].values for name, d in differences(fits).items() if parameter in d}
    if not draws:
        raise InputError(f"These fits have no {style.symbol(parameter)} that can be compared.")
    xlim = marks.span([0], *draws.values(), pad=0.1)
    outlines = {
        name: marks.histogram(values, marks.span(values), 24) for name, values in draws.items()
    }
    top = 1.1 * max(heights.max() for _, heights in outlines.values())
    layers = [
        marks.lines(*outline, colours(fits)[name], name, width=2)
        for name, outline in outlines.items()
    ]
    return marks.frame(
        [marks.lines([0, 0], [0, top], style.GUIDE, dash="dashed"), *layers],
        xlabel=style.with_unit(
            f"Δ {style.symbol(parameter)}", style.unit(parameter, difference=True)
        ),
        ylabel="Density",
        xlim=xlim,
        ylim=(0, top),
        title=_caveat(fits),
    )
