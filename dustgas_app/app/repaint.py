"""Puts new values into a figure that HoloViews has rendered: far quicker than its own update."""

from typing import Any

import holoviews as hv
import numpy as np

from dustgas_app.plots.marks import options

SHORT = 60
_FREE_IN_FRAME = {"xlim", "ylim", "xlabel", "ylabel", "xticks", "yticks", "title", "hooks"}
_FREE_IN_LAYER: dict[type, set[str]] = {
    hv.Points: {"size", "alpha", "cmap", "clim", "clabel"},
    hv.Image: {"cmap", "clim", "clabel"},
    hv.RGB: set(),
    hv.Curve: set(),
    hv.Area: set(),
    hv.Labels: set(),
}


def structure(plot: hv.Overlay) -> list[Any]:
    """All that `repaint` cannot change. It knows only the elements of `marks`."""

    def fixed(part: Any, free: set[str]) -> dict[str, Any]:
        return {k: v != [] if k in free else v for k, v in options(part).items()}

    layers = [
        (type(layer), layer.label, fixed(layer, _FREE_IN_LAYER[type(layer)]))
        if type(layer) in _FREE_IN_LAYER
        else object()
        for layer in plot
    ]
    return [fixed(plot, _FREE_IN_FRAME), *layers]


def _columns(layer: Any, subplot: Any) -> dict[str, Any]:
    if isinstance(layer, hv.Image):
        left, bottom, right, top = layer.bounds.lbrt()
        pixels = np.ascontiguousarray(layer.data[::-1])
        image = pixels if pixels.ndim == 2 else pixels.view(np.uint32)[..., 0]
        place = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
        return {"image": [image], **place}
    if isinstance(layer, hv.Area):
        return subplot.get_data(layer, {}, {})[0]
    columns = dict(layer.data) if isinstance(layer.data, dict) else layer.columns()
    if "z" in columns:
        columns["color"] = columns.pop("z")
    # An array travels in two frames of its own, which is slower for a few numbers than text.
    return {name: v.tolist() if len(v) <= SHORT else v for name, v in columns.items()}


def _is_unchanged(old: Any, layer: Any) -> bool:
    if layer.id != old.id or not isinstance(layer.data, dict):
        return layer is old
    return all(np.array_equal(v, old.data[k], equal_nan=True) for k, v in layer.data.items())


def repaint(rendered: Any, before: hv.Overlay, plot: hv.Overlay) -> None:
    """Make `rendered`, HoloViews' plot of `before`, show another of the same `structure`."""
    figure, look = rendered.state, options(plot)
    for name, axis in ("x", figure.xaxis[0]), ("y", figure.yaxis[0]):
        if look.get(f"{name}axis") == "bare":
            continue
        axis.axis_label = look[f"{name}label"]
        if ticks := look.get(f"{name}ticks"):
            axis.ticker.ticks = [place for place, _ in ticks]
            axis.major_label_overrides = dict(ticks)
    for subplot, old, layer in zip(rendered.subplots.values(), before, plot, strict=True):
        if _is_unchanged(old, layer):
            continue
        handles, style = subplot.handles, options(layer)
        handles["source"].data = _columns(layer, subplot)
        if isinstance(layer, hv.Points):
            alpha = style.get("alpha", 1)
            handles["glyph"].update(size=style["size"], fill_alpha=alpha, line_alpha=alpha)
        if "cmap" in style:
            low, high = style["clim"]
            handles["colorbar"].color_mapper.update(palette=style["cmap"], low=low, high=high)
            handles["colorbar"].title = style["clabel"]
