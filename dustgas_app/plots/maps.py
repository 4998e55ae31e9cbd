"""The sky, in pixel coordinates labelled from the WCS: Shetty's Figure 7, Kelly's 5 and 8."""

from typing import Any

import holoviews as hv
import numpy as np
from astropy import visualization
from matplotlib.colors import LinearSegmentedColormap
from scipy.ndimage import gaussian_filter

from dustgas_app.data.observations import Observations, mean_snr
from dustgas_app.plots import marks, style
from dustgas_app.plots.estimates import Estimates, Positions, Source
from dustgas_app.plots.layers import Layer, find_layer
from dustgas_app.plots.marks import Limits
from dustgas_app.plots.scatter import dot_style
from dustgas_app.plots.skyaxes import beam_and_scale, sky_ticks

# Each is applied after clipping, so none minds negative values.
STRETCHES = {
    "linear": visualization.LinearStretch(),
    "sqrt": visualization.SqrtStretch(),
    "asinh": visualization.AsinhStretch(0.05),
    "log": visualization.LogStretch(200),
}
CONTOURS = ("CO", "Column density")
BLANK = "#262B33"


def _palette(anchors: tuple[str, ...], stretch: str) -> list[str]:
    """The stretch bends the colours, so that the colour bar and readout keep true values."""
    steps = STRETCHES[stretch](np.linspace(0, 1, 256 if stretch == "linear" else 1024))
    colours = LinearSegmentedColormap.from_list("", anchors, 1024)(steps, bytes=True)
    return [f"#{bytes(colour[:3]).hex()}" for colour in colours]


def _on_sky(data: Observations) -> bool:
    return data.ra is not None and data.dec is not None


def sky_positions(data: Observations) -> Positions:
    """Map pixels; or for a table, RA and Dec; or failing those, S/N against row."""
    if data.grid is not None:
        return Positions.of(data.grid.x.astype(float), data.grid.y.astype(float))
    if data.ra is not None and data.dec is not None:
        wrapped = (data.ra + 180) % 360 - 180
        across_zero = np.nanmax(wrapped) - np.nanmin(wrapped) < np.nanmax(data.ra) - np.nanmin(
            data.ra
        )
        return Positions.of(wrapped if across_zero else data.ra, data.dec)
    return Positions.of(np.arange(len(data), dtype=float), mean_snr(data))


def sky_extent(data: Observations) -> tuple[Limits, Limits]:
    if data.grid is not None:
        return (-0.5, data.grid.shape[1] - 0.5), (-0.5, data.grid.shape[0] - 0.5)
    at = sky_positions(data)
    left, right = marks.span(at.x)
    return (right, left) if _on_sky(data) else (left, right), marks.span(at.y)


def closeup(data: Observations) -> tuple[Limits, Limits]:
    """The pixels to fit with some sky around them: a galaxy is often a small part of its map."""
    whole = sky_extent(data)
    if data.grid is None or not data.mask.any():
        return whole
    places = data.grid.x[data.mask], data.grid.y[data.mask]
    margin = max(4.0, 0.08 * max(map(np.ptp, places)))
    x, y = (
        (float(max(at.min() - margin, low)), float(min(at.max() + margin, high)))
        for at, (low, high) in zip(places, whole, strict=True)
    )
    return x, y


def picture(
    known: Estimates, layer: Layer, stretch: str | None, clip: float, contours: str | None
) -> list[Any]:
    """The layers of a map that do not depend on the view."""
    data, values = known.data, layer.values()
    stretch = stretch or ("asinh" if layer.kind == "brightness" else "linear")

    def limits(values: np.ndarray) -> Limits:
        return marks.span(values, clip=(100 - clip) / 2, pad=0)

    clim, anchors = limits(values), style.SEQUENTIAL
    colours: dict[str, Any] = {"clim": clim, "cmap": _palette(anchors, stretch)}
    if layer.kind == "difference":
        reach = max(map(abs, clim))
        colours = {"clim": (-reach, reach), "cmap": _palette(style.DIVERGING, "linear")}
    bar: dict[str, Any] = {
        "colorbar": True,
        "clabel": layer.label,
        "colorbar_opts": {
            "width": 10,
            "padding": 4,
            "title_text_font_style": "normal",
            "title_text_font_size": "12px",
            "bar_line_color": None,
        },
    }
    if data.grid is None:
        at = sky_positions(data)
        at = at.take(marks.thinned(len(at.rows), 10 * marks.MAX_DOTS))
        points = hv.Points((at.x, at.y, values[at.rows]), vdims="z")
        look = {"size": dot_style(len(at.rows))["size"] + 3, "line_color": style.GUIDE}
        return [points.opts(color="z", **look, **colours, **bar, backend="bokeh")]
    xlim, ylim = sky_extent(data)
    if values.ndim == 2:
        rgba = np.zeros((*data.grid.shape, 4), np.uint8)
        for channel, band in enumerate(values.T):
            scaled = visualization.ManualInterval(*limits(band))(np.nan_to_num(band))
            rgba[data.grid.y, data.grid.x, channel] = 255 * STRETCHES[stretch](scaled)
        rgba[data.grid.y, data.grid.x, 3] = 255
        image = marks.image(rgba, xlim, ylim)
    else:
        pixels = data.grid.image(values).astype(np.float32)
        image = marks.image(pixels, xlim, ylim, **colours, **bar)
    return [image, marks.paths(_contours(known, contours), "#FF9DD6", width=1, alpha=0.95)]


def contour_levels(known: Estimates, contours: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The values to contour, shape (row,), and up to four round levels."""
    data = known.data
    if contours == "CO" and data.co is not None and data.co_error is not None:
        detected = data.co[data.co > 3 * data.co_error]
        if detected.size:
            levels = np.geomspace(np.percentile(detected, 30), np.percentile(detected, 99), 4)
            return data.co, np.unique([float(f"{level:.1g}") for level in levels])
    if contours == "Column density":
        values = known.best(known.column)
        if np.isfinite(values).any():
            return values, np.unique(np.nanpercentile(values, [30, 70, 90, 98]).round(1))
    return np.full(len(data), np.nan), np.empty(0)


def _contours(known: Estimates, contours: str | None) -> np.ndarray:
    grid = known.data.grid
    assert grid is not None
    values, levels = contour_levels(known, contours)
    image = grid.image(values)
    covered = np.isfinite(image)
    # A little smoothing keeps noise from filling a large map with specks.
    width = max(0.5, max(grid.shape) / 200)
    total, weight = (gaussian_filter(part, width) for part in (np.nan_to_num(image), 1.0 * covered))
    smooth = np.where(covered, total / np.maximum(weight, 1e-9), np.nan)
    return marks.contour_paths(np.arange(grid.shape[1]), np.arange(grid.shape[0]), smooth, levels)


def outline(data: Observations, mask: np.ndarray, label: str = "") -> Any:
    """The edges of the pixels in a mask; for a table, crosses on the rows outside it."""
    if data.grid is None:
        at = sky_positions(data)
        at = at.take(~mask[at.rows])
        cross: dict[str, Any] = {"marker": "x", "edge": style.TRUTH, "size": 11}
        return marks.dots(at.x, at.y, style.TRUTH, label, **cross)
    inside = np.pad(data.grid.image(mask) == 1, 1)
    row, column = np.nonzero(np.diff(inside, axis=1))
    upright = [column - 0.5, row - 1.5, column - 0.5, row - 0.5]
    row, column = np.nonzero(np.diff(inside, axis=0))
    level = [column - 1.5, row - 0.5, column - 0.5, row - 0.5]
    x0, y0, x1, y1 = np.concatenate([upright, level], axis=1)
    return marks.bars(x0, y0, x1, y1, "white", label, width=1.2, alpha=0.9)


def framed(known: Estimates, layers: list[Any], view: tuple[Limits, Limits] | None) -> hv.Overlay:
    """Adds the axes, beam and scale bar that suit a view."""
    data = known.data
    xlim, ylim = view or sky_extent(data)
    common: dict[str, Any] = {
        "xlim": xlim,
        "ylim": ylim,
        "title": known.caveat,
        "show_legend": False,
    }
    if data.grid is None and _on_sky(data):
        return marks.frame(layers, xlabel="RA [deg]", ylabel="Dec [deg]", **common)
    if data.grid is None:
        return marks.frame(layers, xlabel="Row of the table", ylabel="Mean S/N", **common)
    return marks.frame(
        layers + beam_and_scale(data.grid, xlim, ylim),
        xlabel="RA (ICRS)",
        ylabel="Dec (ICRS)",
        bgcolor=BLANK,
        yrotation=90,
        **sky_ticks(data.grid, xlim, ylim),
        **common,
    )


def sky(
    source: Source,
    layer: str | None = None,
    *,
    stretch: str | None = None,
    clip: float = 99.5,
    contours: str | None = None,
    view: tuple[Limits, Limits] | None = None,
) -> hv.Overlay:
    """A map of a band or of anything in `layers`, with the pixels to fit outlined.

    `stretch` is one of `STRETCHES`, `clip` the per cent of values within the colour range,
    `contours` one of `CONTOURS`, and `view` the x and y limits in pixels.
    """
    known = Estimates.of(source, least_squares="χ²" in (layer or "") or contours == CONTOURS[1])
    shown = picture(known, find_layer(known, layer), stretch, clip, contours)
    plot = framed(known, [*shown, outline(known.data, known.data.mask)], view)
    if known.data.grid is None:
        return plot
    (left, right), (bottom, top) = view or sky_extent(known.data)
    scale = 440 / max(right - left, top - bottom)
    size = {
        "frame_width": round(scale * (right - left)),
        "frame_height": round(scale * (top - bottom)),
    }
    return plot.opts(**size, width=None, height=None, backend="bokeh")
