"""Grids of small panels. Each grid is one plot, which draws and links faster than dozens."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib.ticker import MaxNLocator

from dustgas_app.errors import InputError
from dustgas_app.plots import marks, style
from dustgas_app.plots.estimates import Estimates, Positions, Source
from dustgas_app.plots.marks import Limits
from dustgas_app.plots.scatter import dot_style

GAP = 0.03  # of a panel's side
MAIN_PARAMETERS = (
    *("mu_T", "sigma_T", "mu_beta", "sigma_beta", "rho_T_beta"),
    *("slope", "intercept", "scatter"),
)


def _place(values: Any, limits: Limits, cell: int) -> np.ndarray:
    """Values as coordinates in the panel that runs from `cell` to `cell + 1`; NaN beyond it."""
    share = (np.asarray(values, float) - limits[0]) / (limits[1] - limits[0])
    return np.where(abs(share - 0.5) < 0.5001, cell + GAP + (1 - 2 * GAP) * share, np.nan)


def _ticks(limits: Limits, cell: int) -> list[tuple[float, str]]:
    margin = 0.1 * (limits[1] - limits[0])  # keeps labels clear of the next panel's
    locator = MaxNLocator(2, steps=[1, 2, 5, 10], min_n_ticks=2)
    values = np.asarray(locator.tick_values(limits[0] + margin, limits[1] - margin))
    places = _place(values, limits, cell)
    return [
        (float(place), f"{round(value, 10) + 0:g}".replace("-", "−"))
        for place, value in zip(places, values, strict=True)
        if abs(place - cell - 0.5) < 0.4
    ]


def _boxes(cells: list[tuple[int, int]]) -> hv.Curve:
    corners = np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]]) * (1 - 2 * GAP) + GAP
    x, y = np.array(cells).T[:, :, None] + corners[:, None]
    return marks.lines(x, y, style.GUIDE, width=1)


def _joined(parts: list[Any]) -> np.ndarray:
    """Paths of shape (2, vertex) as one, with gaps between."""
    return np.hstack([np.c_[np.asarray(part), [np.nan, np.nan]] for part in parts])


class _Triangle:
    """Histograms down the diagonal, pairs below it and correlations above."""

    def __init__(self, samples: Mapping[str, np.ndarray]) -> None:
        self.samples, self.names, self.top = samples, list(samples), len(samples) - 1
        self.limits = {name: marks.span(values, clip=0.05) for name, values in samples.items()}
        self.pairs = list(combinations(self.names, 2))

    def x(self, name: str, values: Any) -> np.ndarray:
        return _place(values, self.limits[name], self.names.index(name))

    def y(self, name: str, values: Any) -> np.ndarray:
        return _place(values, self.limits[name], self.top - self.names.index(name))

    def points(self, values: Mapping[str, Any]) -> np.ndarray:
        """Shape (2, pair, point)."""
        pairs = [(a, b) for a, b in self.pairs if a in values and b in values]
        return np.array([[self.x(a, values[a]), self.y(b, values[b])] for a, b in pairs]).swapaxes(
            0, 1
        )

    def frame(self, layers: list[Any], labels: list[tuple[str, str]], title: str) -> hv.Overlay:
        count, top = len(self.names), self.top
        outlines = []
        for index, name in enumerate(self.names):
            x, height = marks.histogram(self.samples[name], self.limits[name], 24)
            outlines.append([self.x(name, x), _place(height, (0, 1.9 * height.max()), top - index)])
        above = [(self.names.index(b), top - self.names.index(a)) for a, b in self.pairs]
        below = [(self.names.index(a), top - self.names.index(b)) for a, b in self.pairs]
        correlations = [
            np.ma.corrcoef(np.ma.masked_invalid([self.samples[n] for n in pair]))[0, 1]
            for pair in self.pairs
        ]
        words = [
            "" if r is np.ma.masked else f"r = {r:z.2f}".replace("-", "−") for r in correlations
        ]
        centres = np.array(above).T + 0.5
        middles = np.arange(count) + 0.5
        symbols, units = zip(*labels, strict=True)
        layers = [
            _boxes(below + [(index, top - index) for index in range(count)]),
            *layers,
            marks.paths(_joined(outlines), style.HB),
            marks.text(centres[0], centres[1], words, style.MEASURED),
            marks.text(middles, middles[::-1] + 0.34, symbols, style.TRUTH),
            marks.text(middles, middles[::-1] + 0.17, units, style.MEASURED, size=10),
        ]
        ticks = [_ticks(self.limits[name], index) for index, name in enumerate(self.names)]
        rising = [_ticks(self.limits[name], top - index) for index, name in enumerate(self.names)]
        return marks.frame(
            layers,
            xlabel="",
            ylabel="",
            xlim=(0, count),
            ylim=(0, count),
            xticks=[tick for panel in ticks for tick in panel],
            yticks=[tick for panel in rising[:0:-1] for tick in panel],
            xrotation=45 * (count > 6),
            title=title,
            width=760,
            height=700,
        )


def _pixel_triangle(known: Estimates) -> _Triangle:
    return _Triangle({name: known.best(name) for name in known.main_quantities})


def pair_positions(known: Estimates) -> Positions:
    triangle = _pixel_triangle(known)
    rows = known.positions("T", "beta").rows
    x, y = triangle.points({name: values[rows] for name, values in triangle.samples.items()})
    at = Positions(np.tile(rows, len(x)), x.ravel(), y.ravel())
    return at.take(np.isfinite(at.x + at.y))


def pairs(source: Source, *, draw: int | None = None) -> hv.Overlay:
    """Every per-pixel quantity against every other, as in Shetty's Figures 3 and 14."""
    known = Estimates.of(source, draw)
    triangle = _pixel_triangle(known)
    rows = known.positions("T", "beta").rows
    rows = rows[marks.thinned(len(rows), 800)]
    x, y = triangle.points({name: values[rows] for name, values in triangle.samples.items()})
    means = triangle.points({name: [np.nanmean(v)] for name, v in triangle.samples.items()})
    colour, label = (style.CHI2, "χ²") if known.fit is None else (style.HB, "HB")
    layers = [
        marks.dots(x.ravel(), y.ravel(), colour, label, **dot_style(4 * len(rows))),
        marks.dots(
            means[0].ravel(), means[1].ravel(), "white", "Mean", size=8, alpha=1, edge=style.TRUTH
        ),
    ]
    labels = [(known.symbol(name), style.unit(name)) for name in triangle.names]
    return triangle.frame(layers, labels, known.caveat)


def _parameters(fit: Any, names: tuple[str, ...]) -> list[str]:
    found = [n for n in names if n in fit.posterior and float(fit.posterior[n].std()) > 1e-9]
    if len(found) < 2:
        raise InputError("This fit has no population: that needs at least 10 pixels")
    return found


def corner(fit: Any, names: tuple[str, ...] = MAIN_PARAMETERS) -> hv.Overlay:
    """The 68% and 95% regions of each pair of population parameters, and any truth."""
    draws = {name: fit.posterior[name].values.ravel() for name in _parameters(fit, names)}
    triangle = _Triangle(draws)
    truth = fit.data.truth.population if fit.data.truth else {}
    truth = {name: [value] for name, value in truth.items() if name in draws}
    for name, value in truth.items():
        triangle.limits[name] = marks.span(draws[name], value)
    regions = []
    for a, b in triangle.pairs:
        x, y = marks.enclosing(draws[a], draws[b])
        regions.append([triangle.x(a, x), triangle.y(b, y)])
    layers = [marks.paths(_joined(regions), style.HB, "HB 68, 95%")]
    if len(truth) > 1:
        x, y = triangle.points(truth).reshape(2, -1)
        layers.append(marks.dots(x, y, style.TRUTH, "Truth", marker="square", size=5, alpha=1))
    units = {name: style.unit(name) for name in draws} | {"intercept": "cgs"}  # to fit the panel
    labels = [(style.symbol(name), units[name]) for name in draws]
    return triangle.frame(layers, labels, Estimates.of(fit).caveat)


def traces(fit: Any, names: tuple[str, ...] = MAIN_PARAMETERS) -> hv.Overlay:
    """Each chain of each population parameter. Converged chains overlap and do not drift."""
    found = _parameters(fit, names)[::-1]
    draws = [fit.posterior[name].transpose("chain", "draw").values for name in found]
    chains, length = draws[0].shape
    steps = np.unique(np.linspace(0, length - 1, 300).astype(int))
    limits = [(low, high + 0.35 * (high - low)) for low, high in map(marks.span, draws)]
    placed = np.array([_place(d[:, steps], limits[row], row) for row, d in enumerate(draws)])
    colours = (style.HB, *style.OTHERS)
    rows = np.arange(len(found))
    layers = [
        marks.lines(steps, placed[:, chain], colours[chain], f"Chain {chain + 1}", width=0.8)
        for chain in range(min(chains, len(colours)))
    ]
    words = [style.label(name) for name in found]
    layers.append(marks.bars(0, rows, length, rows, style.GUIDE, width=1))
    layers.append(marks.text(np.full(len(rows), length / 2), rows + 0.87, words, style.TRUTH))
    return marks.frame(
        layers,
        xlabel="Draw",
        ylabel="",
        xlim=(0, length),
        ylim=(0, len(found)),
        yticks=[tick for row in range(len(found)) for tick in _ticks(limits[row], row)],
        title=Estimates.of(fit).caveat,
        height=700,
    )
