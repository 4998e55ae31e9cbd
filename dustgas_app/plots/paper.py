"""Any plot as a PNG, SVG or PDF file for a paper."""

from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, atomic_write
from dustgas_app.plots.marks import options

FORMATS = ("png", "svg", "pdf")
PIXELS_PER_INCH = 125  # so that a standard plot is a little over a journal's column
_MARKERS = {"circle": "o", "triangle": "^", "inverted_triangle": "v", "square": "s", "x": "x"}


def _plain(words: str) -> str:
    return words.replace("$", r"\$")  # names must not be read as mathematics


def _draw(axes: Any, element: Any) -> Any:
    """One of the elements of `marks`. HoloViews' own Matplotlib backend is not thread-safe."""
    look = options(element)
    common = {"alpha": look.get("alpha"), "label": _plain(element.label)}
    colours = {}
    if "cmap" in look:
        low, high = look["clim"]
        colours = {"cmap": ListedColormap(look["cmap"]), "vmin": low, "vmax": high}
    if isinstance(element, hv.Image):
        left, bottom, right, top = element.bounds.lbrt()
        extent = left, right, bottom, top
        return axes.imshow(
            element.data, extent=extent, aspect="auto", interpolation="none", **colours
        )
    x, y = element.dimension_values(0), element.dimension_values(1)
    if isinstance(element, hv.Labels):
        size = 0.62 * float(look["text_font_size"].removesuffix("px"))
        for *place, words in zip(x, y, element.dimension_values(2), strict=True):
            axes.text(
                *place, _plain(words), color=look["text_color"], size=size, ha="center", va="center"
            )
        return None
    if isinstance(element, hv.Area):
        return axes.fill_between(
            x, y, element.dimension_values(2), color=look["color"], lw=0, **common
        )
    if isinstance(element, hv.Curve):
        line = {"lw": 0.65 * look["line_width"], "ls": look["line_dash"], "solid_capstyle": "butt"}
        return axes.plot(x, y, color=look["color"], zorder=1, **line, **common)
    marker = _MARKERS[look.get("marker", "circle")]
    edge = {} if marker == "x" else {"edgecolors": look["line_color"] or "none"}
    colour = element.dimension_values(2) if colours else look["color"]
    size = (0.7 * look["size"]) ** 2
    return axes.scatter(
        x, y, size, colour, marker=marker, linewidths=0.7, **edge, **colours, **common
    )


def _panel(axes: Any, plot: hv.Overlay) -> None:
    look = options(plot)
    axes.set(xscale="log" if look.get("logx") else "linear")
    axes.set(yscale="log" if look.get("logy") else "linear", facecolor=look.get("bgcolor", "white"))
    for element in plot:
        drawn = _draw(axes, element)
        if options(element).get("colorbar"):
            bar = axes.figure.colorbar(drawn, cax=axes.inset_axes([1.02, 0, 0.035, 1]))
            bar.set_label(_plain(options(element)["clabel"]), size=9)
            bar.ax.tick_params(labelsize=8)
    axes.minorticks_on()
    for name, axis in ("x", axes.xaxis), ("y", axes.yaxis):
        axis.set_label_text(_plain(look[f"{name}label"]), size=9)
        if ticks := look.get(f"{name}ticks"):
            places, words = zip(*ticks, strict=True)
            rotation = look.get(f"{name}rotation", 0)
            centred = {"va": "center"} if name == "y" else {}
            axis.set_ticks(places, [_plain(w) for w in words], rotation=rotation, **centred)
            axis.set_ticks([], minor=True)
    axes.set(xlim=look["xlim"], ylim=look["ylim"])
    axes.tick_params(which="both", direction="in", top=True, right=True, labelsize=8)
    if look.get("bgcolor"):
        axes.set_aspect("equal")
        axes.tick_params(direction="out", top=False, right=False)
    if look.get("xaxis") == "bare":
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)
    axes.set_title(_plain(look["title"]), size=8, loc="right", color="0.3")
    if look.get("show_legend", True) and axes.get_legend_handles_labels()[0]:
        legend = axes.legend(fontsize=7.5, framealpha=0.85, edgecolor="none", markerscale=1.3)
        for handle in legend.legend_handles:
            handle.set_alpha(np.clip(2 * (handle.get_alpha() or 1), 0, 1))


def to_matplotlib(plot: hv.Overlay | hv.Layout) -> Figure:
    """A Matplotlib figure of any plot in this package, to restyle or save."""
    panels = list(plot) if isinstance(plot, hv.Layout) else [plot]
    heights = [options(panel).get("height") or 480 for panel in panels]
    size = (
        (options(panels[0]).get("width") or 600) / PIXELS_PER_INCH,
        sum(heights) / PIXELS_PER_INCH,
    )
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=[h - 50 for h in heights])
    for axes, panel in zip(grid[:, 0], panels, strict=True):
        _panel(axes, panel)
    return figure


def save_figure(plot: hv.Overlay | hv.Layout, path: PathLike) -> None:
    """Write a plot in the format that the name ends with: .png (300 dpi), .svg or .pdf."""
    if Path(path).suffix.lower()[1:] not in FORMATS:
        raise InputError(f"Cannot write {path}: end its name with .png, .svg or .pdf")
    with atomic_write(path) as draft:
        to_matplotlib(plot).savefig(draft, dpi=300, bbox_inches="tight")
