"""One quantity against another, pixel by pixel: Shetty's Figures 5, 6 and 11-13, Kelly's 6, 9."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from dustgas_app.errors import InputError
from dustgas_app.plots import marks, memo, style
from dustgas_app.plots.estimates import Estimates, Positions, Source

MAX_INTERVALS = 120
POSTERIOR_LINES = 30


def dot_style(count: int) -> dict[str, Any]:
    """Smaller and fainter as they crowd."""
    size = float(np.interp(np.log10(max(count, 1)), [1.5, 3.3], [7, 3.2]))
    return {"size": round(size, 1), "alpha": 0.8 if count < 300 else 0.55}


def cloud(at: Positions, colour: str, label: str, **changes: Any) -> hv.Points:
    shown = at.take(marks.thinned(len(at.rows)))
    return marks.dots(shown.x, shown.y, colour, label, **dot_style(len(at.rows)) | changes)


def _plot(known: Estimates, x: str, y: str, under: list[Any], over: list[Any]) -> hv.Overlay:
    """The χ², true and HB pixels, between the layers that are particular to one plot."""
    hb, chi2, truth = (
        Positions.of(values(x), values(y))
        for values in (known.hb, known.least_squares, known.truth)
    )
    # χ² has far outliers, which would squeeze everything else into a corner.
    xlim, ylim = (
        marks.span(
            marks.span(hb[axis], truth[axis], clip=0.02, pad=0) if len(hb.rows) else [],
            marks.span(chi2[axis], clip=1.5 * (len(chi2.rows) > 60), pad=0)
            if len(chi2.rows)
            else [],
        )
        for axis in (1, 2)
    )
    layers = []
    main, colour = (chi2, style.CHI2) if known.fit is None else (hb, style.HB)
    if len(main.rows) > marks.MAX_DOTS:
        layers.append(marks.density(main.x, main.y, xlim, ylim, colour))
    layers += under
    if known.chi2 is not None:
        faint = {"alpha": 0.45} if len(hb.rows) > 300 else {}
        layers.append(cloud(chi2, style.CHI2, "χ²", marker="triangle", **faint))
    if len(truth.rows):
        size = 0.5 * dot_style(len(truth.rows))["size"]
        layers.append(cloud(truth, style.TRUTH, "Truth", marker="square", size=size))
    if known.fit is not None:
        layers.append(cloud(hb, style.HB, "HB"))
    labels = {"xlabel": known.label(x), "ylabel": known.label(y)}
    return marks.frame(layers + over, **labels, xlim=xlim, ylim=ylim, title=known.caveat)


def intervals(known: Estimates, x: str, y: str, colour: str, label: str = "") -> hv.Curve:
    """The 95% HPD intervals of a fair sample of the fitted pixels."""
    rows = known.positions(x, y).rows
    rows = rows[marks.thinned(len(rows), MAX_INTERVALS)]
    at_x, at_y = known.hb(x)[rows], known.hb(y)[rows]
    left, right, bottom, top = (
        known.statistic(name, end)[rows] for name in (x, y) for end in ("low", "high")
    )
    ends = np.concatenate([[left, at_y, right, at_y], [at_x, bottom, at_x, top]], axis=1)
    x0, y0, x1, y1 = ends
    return marks.bars(x0, y0, x1, y1, colour, label, width=1, alpha=0.35)


def population_contour(fit: Any, colour: str, label: str = "") -> hv.Curve:
    """Encloses 68% and 95% of the fitted population in T and β."""
    x, y = memo.population_paths(fit)
    return marks.lines(x, y, colour, label, width=1.8)


def posterior_lines(fit: Any, x: np.ndarray, colour: str, label: str = "") -> hv.Curve:
    slope, intercept = (fit.posterior[name].values.ravel() for name in ("slope", "intercept"))
    draws = marks.thinned(len(slope), POSTERIOR_LINES)[:, None]
    return marks.lines(x, intercept[draws] + slope[draws] * x, colour, label, width=0.8, alpha=0.8)


def binned_trend(known: Estimates, x: str, y: str, colour: str, label: str = "") -> list[Any]:
    """The median of y in bins of x, with its 95% band from the pixel draws."""
    if known.fit is None or not known.fit.hierarchical:
        return []
    bins = memo.binned(known.fit, x, y)
    return [
        marks.band(bins["x"], bins["low"], bins["high"], colour, alpha=0.35),
        marks.lines(bins["x"], bins["median"], colour, label, width=2.2),
    ]


def _with_co(source: Source, draw: int | None) -> Estimates:
    known = Estimates.of(source, draw)
    if known.data.co is None:
        raise InputError("This plot needs CO, and these data have none")
    return known


def t_beta(source: Source, *, draw: int | None = None, pins: Sequence[int] = ()) -> hv.Overlay:
    """β against T: HB, χ², the population's 68% and 95% contours, and any truth.

    Pixels are at their posterior means, or at posterior draw number `draw`. The rows in `pins`
    show their own posteriors.
    """
    known = Estimates.of(source, draw)
    under, over = [], []
    if known.fit is not None and known.fit.hierarchical:
        over.append(population_contour(known.fit, style.TREND, "Population 68, 95%"))
    elif known.fit is not None:
        under.append(intervals(known, "T", "beta", style.HB, "95% HPD"))
    for row, colour in zip(pins, style.OTHERS, strict=False):
        if known.fit is not None and row in known.fit.pixels:
            draws = known.fit.pixel_draws.isel(pixel=np.flatnonzero(known.fit.pixels == row)[0])
            over.append(
                marks.paths(
                    marks.enclosing(draws["T"].values, draws["beta"].values), colour, width=2
                )
            )
    return _plot(known, "T", "beta", under, over)


def co_ir(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """log S_IR against log I_CO: posterior lines, ±1σ of scatter, pixels and the χ² line."""
    known = _with_co(source, draw)
    fit, y = known.fit, known.fitted_power
    x = np.array(marks.span(known.best("log_co"), pad=0.03))
    under, over = [], []
    if fit is not None and fit.has_line and "scatter" in fit.posterior:
        mean = fit.posterior[["slope", "intercept", "scatter"]].mean()
        line, scatter = float(mean.intercept) + float(mean.slope) * x, float(mean.scatter)
        under.append(marks.band(x, line - scatter, line + scatter, style.HB, "Scatter", alpha=0.15))
    if fit is not None:
        under.append(intervals(known, "log_co", y, style.HB))
    if known.chi2 is not None and np.isfinite(known.chi2.attrs.get("slope", np.nan)):
        line = known.chi2.attrs["intercept"] + known.chi2.attrs["slope"] * x
        over.append(marks.lines(x, line, style.CHI2, "χ² line", width=2.2, dash="dashed"))
    if fit is not None and fit.has_line:
        over.append(posterior_lines(fit, x, style.TREND, "HB lines"))
    return _plot(known, "log_co", y, under, over)


def relation(source: Source, x: str, y: str, *, draw: int | None = None) -> hv.Overlay:
    """Any per-pixel quantity against another, with binned medians and their 95% band."""
    known = _with_co(source, draw) if "log_co" in (x, y) else Estimates.of(source, draw)
    return _plot(known, x, y, [], binned_trend(known, x, y, style.TREND, "Binned median, 95%"))


def t_co(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """T against log I_CO."""
    return relation(source, "log_co", "T", draw=draw)


def sigma_co(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """log Σ_d against log I_CO."""
    known = Estimates.of(source, draw)
    return relation(known, "log_co", known.amount)


def beta_n(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """β against log N(H)."""
    known = Estimates.of(source, draw)
    return relation(known, known.column, "beta")


def t_n(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """T against log N(H)."""
    known = Estimates.of(source, draw)
    return relation(known, known.column, "T")
