"""The map, and the controls for what it shows."""

from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import panel as pn
from bokeh import models

from dustgas_app.app import picking, theme
from dustgas_app.app.canvas import Canvas, Gestures
from dustgas_app.app.state import BACKGROUND, EXCLUDE, State
from dustgas_app.app.views.card import (
    View,
    add_markers,
    after_the_sed,
    focus_columns,
    highlight_columns,
)
from dustgas_app.app.views.words import trust_badges
from dustgas_app.app.workspace import same_measurements
from dustgas_app.data.observations import Observations, SkyGrid
from dustgas_app.data.sky import ra_dec
from dustgas_app.errors import InputError
from dustgas_app.plots import layers, maps, style
from dustgas_app.plots.estimates import Estimates

READOUT = """
const {ra, dec, width} = places.data
const {values, unit} = readout.data
const [x, y] = [Math.round(special_vars.x), Math.round(special_vars.y)]
const at = y * width[0] + x
const pad = (n, digits) => n.toFixed(digits).padStart(digits ? digits + 3 : 2, "0")
const sexagesimal = (angle, marks, digits) => {
  const seconds = Math.round(angle * 3600 * 10 ** digits) / 10 ** digits
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60]
  return parts.map((part, i) => pad(part, i == 2 ? digits : 0) + marks[i]).join("")
}
if (!isFinite(ra[0]?.[at])) return "not covered"
const here = values[0][at]
if (format == "value") return isFinite(here) ? `${here.toPrecision(4)} ${unit[0]}` : "no value"
const sign = dec[0][at] < 0 ? "−" : "+"
const hours = sexagesimal(ra[0][at] / 15, "hms", 1)
return `${hours} ${sign}${sexagesimal(Math.abs(dec[0][at]), "°′″", 0)}`
"""
NO_IMAGE: dict[str, Any] = {"image": [], "dw": [], "dh": []}


def _decorate(figure: Any) -> dict[str, Any]:
    sources = {
        "shade": models.ColumnDataSource(NO_IMAGE),
        "regions": models.ColumnDataSource({"xs": [], "ys": [], "colour": []}),
        "places": models.ColumnDataSource({"ra": [], "dec": [], "width": []}),
        "readout": models.ColumnDataSource({"values": [], "unit": []}),
    }
    gold = models.LinearColorMapper(palette=["#00000000", f"{style.HIGHLIGHT}C0"], low=0, high=1)
    shade = figure.image(
        "image", -0.5, -0.5, "dw", "dh", source=sources["shade"], color_mapper=gold, name="shade"
    )
    figure.patches(
        "xs",
        "ys",
        source=sources["regions"],
        color="colour",
        fill_alpha=0.2,
        line_width=2,
        line_dash="dashed",
        name="regions",
    )
    readout = models.CustomJSHover(
        args={name: sources[name] for name in ("places", "readout")}, code=READOUT
    )
    hover = models.HoverTool(
        renderers=[shade],
        tooltips="<div><b>$x{value}</b><br>$x{position}</div>",
        formatters={"$x": readout},
        visible=False,
    )
    figure.add_tools(hover)
    figure.min_border_left = 0
    return sources | add_markers(figure)


def _flat(grid: SkyGrid, values: Any) -> list[np.ndarray]:
    return [grid.image(values).astype(np.float32).ravel()]


class SkyView(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        gestures = Gestures(
            state.guarded(self._clicked), state.guarded(self._enclosed), self._frame
        )
        self.canvas = Canvas("sky", gestures, _decorate)
        self.layer = pn.widgets.Select(margin=0, sizing_mode="stretch_width", css_classes=["layer"])
        small = {"margin": 0, "sizing_mode": "stretch_width"}
        self.stretch = pn.widgets.Select(
            label="Stretch", options=["automatic", *maps.STRETCHES], **small
        )
        clips = {f"{clip:g}%": clip for clip in (100.0, 99.9, 99.5, 99.0, 98.0, 95.0, 90.0)}
        self.clip = pn.widgets.Select(
            label="Clip to the central", options=clips, value=99.5, **small
        )
        self.contours = pn.widgets.Select(
            label="Contours", options=["None", *maps.CONTOURS], **small
        )
        self.note = theme.html("", "clip", height=20)
        display = theme.disclosure(
            "Display",
            lambda: theme.column(
                self.stretch, self.clip, self.contours, sizing_mode="stretch_width"
            ),
            200,
        )
        blink = theme.button("Blink", self._blink)
        self.controls = theme.row(self.layer, blink, display, classes="bar")
        self.layout = theme.column(self.canvas.pane, self.note, classes="tight")
        self._data: Any = None
        self._style: dict[str, Any] = {}
        self._last_layer: str | None = None
        self._listing = False
        self.follow(self._redraw, "known", "data")
        self.follow(self._mark_selection, "selection")
        self.follow(after_the_sed(self._mark_focus), "focus", "pins")
        self.follow(self._mark_regions, "draft", "data")
        self.follow(self._annotate, "shown", "settings")
        for widget in self.layer, self.stretch, self.clip, self.contours:
            widget.param.watch(self._restyle, "value")

    def _restyle(self, event: Any) -> None:
        if not self._listing:
            if event.obj is self.layer:
                self._last_layer = event.old
            self._redraw()

    def _blink(self) -> None:
        if self._last_layer in self.layer.options:
            self.layer.value = self._last_layer
        else:
            self.state.tell("Choose a second map first. Blink then flips between the last two.")

    def _redraw(self) -> None:
        data = self.state.data
        self.known = replace(self.state.known, data=data)
        last = self._data
        if last is None or data.grid is not last.grid or not same_measurements(data, last):
            self._lay_out(data)
        found = layers.layers(self.known)
        self._listing = True
        name = self.layer.value if self.layer.value in found else layers.default_layer(self.known)
        self.layer.param.update(options=list(found), value=name)
        self._listing = False
        stretch = None if self.stretch.value == "automatic" else self.stretch.value
        look = {"stretch": stretch, "clip": self.clip.value, "contours": self.contours.value}
        # A large map is slow to send, so a pick or a fit leaves a picture of the data alone.
        if self._style != (chosen := {"layer": name, **look}) or self._from_estimates():
            self._style, self._picture = chosen, maps.picture(self.known, found[name], **look)
            self._mark_readout(found[name])
        self._outline = maps.outline(data, data.mask)
        self._frame()
        self._annotate()

    def _lay_out(self, data: Observations) -> None:
        if self._data is None or maps.sky_extent(data) != maps.sky_extent(self._data):
            self.canvas.zoom = None
        self._data, self._style = data, {}
        self._home, self.at = maps.closeup(data), maps.sky_positions(data)
        self.canvas.square_pixels = data.grid is not None
        if data.grid is not None:
            sky = {"ra": _flat(data.grid, data.ra), "dec": _flat(data.grid, data.dec)}
            self.canvas.mark(places={**sky, "width": [data.grid.shape[1]]})
        self._mark_selection()
        self._mark_focus()

    def _from_estimates(self) -> bool:
        measured = layers.layers(Estimates(self.state.data))
        return self.layer.value not in measured or self.contours.value == maps.CONTOURS[1]

    def _frame(self) -> None:
        home, shown = self._home, [*self._picture, self._outline]
        self.canvas.show(maps.framed(self.known, shown, self.canvas.view(home)), home)
        self.state.map_style = self._style | {"view": self.canvas.zoom or home}

    def _annotate(self) -> None:
        state, name = self.state, self.layer.value
        parts = [
            "Outlined: to fit" if state.data.grid else "Crossed out: not to be fitted",
            "gold: highlighted",
        ]
        if name == layers.THREE_COLOUR:
            parts = [layers.layers(self.known)[name].label]
        if len(levels := maps.contour_levels(self.known, self.contours.value)[1]):
            unit = (
                style.unit("log_co")
                if self.contours.value == "CO"
                else style.label(self.known.column)
            )
            parts = [f"Contours: {', '.join(f'{level:g}' for level in levels)} {unit}"]
        badges = trust_badges(state, state.shown, only_doubts=True) * self._from_estimates()
        self.note.object = f'<div class="line muted">{badges}{escape(" · ".join(parts))}</div>'

    def _mark_readout(self, layer: layers.Layer) -> None:
        data = self.known.data
        if data.grid is not None:
            values = layer.values()
            unit = layer.label.partition("[")[2].removesuffix("]")
            if values.ndim == 2:
                values, unit = values[:, 0], f"{style.unit_text(data.unit)} (red)"
            self.canvas.mark(readout={"values": _flat(data.grid, values), "unit": [unit]})

    def _mark_selection(self) -> None:
        data, selection = self.state.data, self.state.selection
        if data.grid is None:
            self.canvas.mark(highlight=highlight_columns(self.at, selection), shade=NO_IMAGE)
            return
        image = (data.grid.image(selection) == 1).astype(np.uint8)
        shade = {"image": [image], "dw": [image.shape[1]], "dh": [image.shape[0]]}
        self.canvas.mark(shade=shade, highlight={"x": [], "y": [], "size": []})

    def _mark_focus(self) -> None:
        self.canvas.mark(focus=focus_columns(self.at, self.state))

    def _mark_regions(self) -> None:
        grid = self.state.data.grid
        regions = self.state.draft.regions if grid is not None else ()
        places = [grid.wcs.world_to_pixel_values(region.ra, region.dec) for region in regions]
        colours = [style.OTHERS[3] if r.kind == "background" else style.OTHERS[2] for r in regions]
        columns = {"xs": [x for x, _ in places], "ys": [y for _, y in places], "colour": colours}
        self.canvas.mark(regions=columns)

    def _clicked(self, x: float, y: float) -> None:
        state = self.state
        if (row := picking.nearest(self.at, x, y, self.canvas.view())) is None:
            return
        state.focus = row
        if state.mode != "Replace" and state.target not in (BACKGROUND, EXCLUDE):
            state.choose([row])

    def _enclosed(self, polygon: np.ndarray) -> None:
        state = self.state
        if state.target not in (BACKGROUND, EXCLUDE):
            state.choose(picking.within(self.at, polygon))
        elif state.data.grid is None or not state.draft.files:
            raise InputError(
                "Background and exclusion regions apply to maps loaded from FITS files"
            )
        else:
            state.outline_region(*ra_dec(state.data.grid.wcs, *polygon.T))
