"""The few HoloViews elements from which every plot is made, already styled."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import contourpy
import holoviews as hv
import holoviews.plotting.bokeh  # registers the options used below
import numpy as np
from scipy.ndimage import gaussian_filter

Limits = tuple[float, float]
MAX_DOTS = 2000  # a browser without a GPU slows down beyond this


def options(plot: Any) -> dict[str, Any]:
    """The options that were set on an element or overlay."""
    look, style = (
        hv.Store.lookup_options("bokeh", plot, group, defaults=False) for group in ("plot", "style")
    )
    return look.kwargs | style.kwargs


def _styled(element: Any, **style: Any) -> Any:
    return element.opts(**style, show_legend=bool(element.label), backend="bokeh")


@lru_cache(maxsize=256)
def _template(kind: type, label: str, **style: Any) -> Any:
    extra = {"vdims": ["y", "y2"]} if kind is hv.Area else {}
    return _styled(kind([], label=label, datatype=["dictionary"], **extra), **style)


def _element(kind: type, columns: dict[str, Any], label: str, **style: Any) -> Any:
    """A copy of an empty twin, since building and styling one takes far longer."""
    twin = _template(kind, label, **style)
    element: Any = object.__new__(kind)
    vars(element).update(vars(twin), data=columns, _id=None, _plot_id=id(element))
    element.id = twin.id  # which keeps the options alive
    return element


def thinned(count: int, most: int = MAX_DOTS) -> np.ndarray:
    """At most `most` indices below `count`: a fair sample, and always the same one."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def dots(
    x: Any,
    y: Any,
    colour: str,
    label: str = "",
    *,
    size: float = 4,
    alpha: float = 0.7,
    marker: str = "circle",
    edge: str | None = None,
) -> hv.Points:
    columns = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    style = {"color": colour, "line_color": edge, "size": size, "alpha": alpha, "marker": marker}
    return _element(hv.Points, columns, label, **style)


def lines(
    x: Any,
    y: Any,
    colour: str,
    label: str = "",
    *,
    width: float = 1.5,
    alpha: float = 1,
    dash: str = "solid",
) -> hv.Curve:
    """One line, or one for each row of arrays that broadcast to (line, vertex)."""
    x, y = (
        np.column_stack([part, np.full(len(part), np.nan)]).ravel()
        for part in np.broadcast_arrays(np.atleast_2d(x), np.atleast_2d(y))
    )
    style = {"color": colour, "line_width": width, "alpha": alpha, "line_dash": dash}
    return _element(hv.Curve, {"x": x, "y": y}, label, **style)


def paths(xy: np.ndarray, colour: str, label: str = "", **style: Any) -> hv.Curve:
    """Lines from an array of shape (2, vertex)."""
    return lines(xy[0], xy[1], colour, label, **style)


def bars(x0: Any, y0: Any, x1: Any, y1: Any, colour: str, label: str = "", **style: Any) -> Any:
    """Straight segments, such as error bars."""
    x0, y0, x1, y1 = np.broadcast_arrays(*map(np.atleast_1d, (x0, y0, x1, y1)))
    return lines(np.column_stack([x0, x1]), np.column_stack([y0, y1]), colour, label, **style)


def band(x: Any, low: Any, high: Any, colour: str, label: str = "", *, alpha: float = 0.2) -> Any:
    x, low, high = (np.asarray(part, float) for part in np.broadcast_arrays(x, low, high))
    columns = {"x": x, "y": low, "y2": high}
    return _element(hv.Area, columns, label, color=colour, alpha=alpha, line_alpha=0)


def text(x: Any, y: Any, words: Sequence[str], colour: str, *, size: int = 12) -> hv.Labels:
    labels = hv.Labels((np.asarray(x, float), np.asarray(y, float), list(words)), vdims="text")
    return _styled(labels, text_color=colour, text_font_size=f"{size}px")


def image(values: np.ndarray, xlim: Limits, ylim: Limits, **style: Any) -> Any:
    """An array of shape (y, x) or (y, x, RGBA) whose first row is at the bottom, as in FITS."""
    kind = hv.Image if values.ndim == 2 else hv.RGB
    return _styled(kind(values[::-1], bounds=(xlim[0], ylim[0], xlim[1], ylim[1])), **style)


def density(x: np.ndarray, y: np.ndarray, xlim: Limits, ylim: Limits, colour: str) -> Any:
    """A 2-D histogram, for more points than can be drawn."""
    counts = np.histogram2d(y, x, bins=80, range=(ylim, xlim))[0]
    shade = np.empty((*counts.shape, 4), np.uint8)
    shade[..., :3] = list(bytes.fromhex(colour[1:]))
    shade[..., 3] = 230 * np.sqrt(counts / max(counts.max(), 1))
    return image(shade, xlim, ylim)


def contour_paths(x: Any, y: Any, z: np.ndarray, levels: Iterable[float]) -> np.ndarray:
    """The x and y of the contours of z(y, x), shape (2, vertex), with NaN between paths."""
    if min(z.shape) < 2:
        return np.empty((2, 0))
    tracer = contourpy.contour_generator(x, y, np.ma.masked_invalid(z))
    gap = np.full((1, 2), np.nan)
    paths: list[Any] = [path for level in levels for path in tracer.lines(level)]
    return np.concatenate([gap, *(part for path in paths for part in (path, gap))]).T


def enclosing(x: np.ndarray, y: np.ndarray, shares: Sequence[float] = (0.68, 0.95)) -> np.ndarray:
    """Contours of a kernel density estimate that enclose these shares of a sample."""
    good = np.isfinite(x) & np.isfinite(y)
    if good.sum() < 10:
        return np.empty((2, 0))
    sample = np.stack([x[good], y[good]])
    # Smoothing a whitened sample keeps a tight correlation tight.
    centre = np.median(sample, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(np.cov(sample))
    scale = axes * np.sqrt(np.maximum(variances, 1e-20))
    kernel = 1.6 * good.sum() ** (-1 / 6)  # wider than Scott's rule, which leaves tails ragged
    white = np.linalg.solve(scale, sample - centre) / np.hypot(1, kernel)  # keeps the variance
    edges = np.linspace(-5, 5, 101)
    counts = np.histogram2d(white[1], white[0], bins=(edges, edges))[0]
    smooth = gaussian_filter(counts, kernel / np.hypot(1, kernel) / (edges[1] - edges[0]))
    ordered = np.sort(smooth, axis=None)[::-1]
    levels = np.interp(shares, np.cumsum(ordered) / ordered.sum(), ordered)
    middles = (edges[1:] + edges[:-1]) / 2
    return scale @ contour_paths(middles, middles, smooth, levels) + centre


def histogram(values: np.ndarray, limits: Limits, bins: int = 30) -> tuple[np.ndarray, np.ndarray]:
    """The outline of a histogram, as x and probability density."""
    counts, edges = np.histogram(values[np.isfinite(values)], bins, limits)
    heights = counts / counts.sum().clip(1) / (edges[1] - edges[0])
    return np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])


def span(*samples: Any, clip: float = 0.0, pad: float = 0.06) -> Limits:
    """Limits around every sample, less `clip` per cent at each end."""
    ends = [
        np.percentile(finite, [clip, 100 - clip])
        for sample in samples
        if (finite := np.asarray(sample, float)[np.isfinite(sample)]).size
    ]
    if not ends:
        return 0.0, 1.0
    low, high = float(np.min(ends)), float(np.max(ends))
    margin = pad * (high - low) if high > low else 0.05 * abs(low) or 0.5
    return low - margin, high + margin


def frame(
    layers: Iterable[Any], *, xlabel: str, ylabel: str, xlim: Limits, ylim: Limits, **more: Any
) -> hv.Overlay:
    """Layers on one pair of axes."""
    defaults = {
        "title": "",
        "width": 560,
        "height": 420,
        "shared_axes": False,  # HoloViews would link every axis that is called x
        "legend_position": "top",
        "legend_opts": {
            "label_text_font_size": "11px",
            "border_line_alpha": 0,
            "click_policy": "hide",
            "glyph_width": 14,
            "glyph_height": 14,
            "label_height": 14,
            "label_width": 0,
            "label_standoff": 3,
            "spacing": 9,
            "padding": 0,
            "margin": 0,
            "location": "top_left",
        },
        "fontsize": {"labels": "12px", "ticks": "11px", "title": "12px"},
        "hooks": [plain_axes],
    }
    axes = {"xlabel": xlabel, "ylabel": ylabel, "xlim": xlim, "ylim": ylim}
    empty = hv.Overlay([]).opts(**defaults | axes | more, backend="bokeh")
    return hv.Overlay(list(layers), id=empty.id)  # `opts` here would copy every layer's options


def plain_axes(plot: Any, _: Any) -> None:
    """A closed frame, upright labels and inward ticks, as in a journal."""
    figure = plot.state
    figure.output_backend = "canvas"  # WebGL is several times slower without a GPU
    figure.outline_line_color = "#52606D"
    for axis in figure.axis:
        axis.update(axis_label_text_font_style="normal", axis_label_standoff=3)
        axis.update(major_tick_in=5, major_tick_out=0, minor_tick_in=3, minor_tick_out=0)
        axis.update(axis_line_color="#52606D", major_label_standoff=5)
    if np.isclose(plot.yrotation or 0, 90):
        figure.yaxis.major_label_orientation = "parallel"  # centres the labels on their ticks
    for legend in figure.legend:
        legend.orientation = "horizontal"
