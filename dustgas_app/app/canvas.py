"""A HoloViews plot that updates in place, keeps its zoom, and reports gestures."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import panel as pn
from bokeh import events, models

from dustgas_app.app.repaint import repaint, structure
from dustgas_app.plots import marks
from dustgas_app.plots.marks import Limits

View = tuple[Limits, Limits]


@dataclass
class Gestures:
    """What to call for a click at (x, y), a polygon (vertex, 2), and a change of view."""

    click: Callable[[float, float], None] | None = None
    enclose: Callable[[np.ndarray], None] | None = None
    moved: Callable[[], None] | None = None


def _in_one_message(handler: Callable[[Any], None]) -> Callable[[Any], None]:
    """So that the browser repaints once for a gesture, and not once for each view."""

    def handle(event: Any) -> None:
        # Panel delays widgets' changes, so a busy server could take a lasso before its new mode.
        if (document := pn.state.curdoc) and document in pn.state._change_callbacks:
            document.add_timeout_callback(lambda: handle(event), 20)
            return
        with pn.io.unlocked():
            handler(event)

    return handle


def _weakly(method: Callable[..., None]) -> Callable[..., None]:
    """HoloViews keeps options in a global store, where a method would keep its whole tab alive."""
    reference = weakref.WeakMethod(method)
    return lambda *arguments: (alive := reference()) and alive(*arguments)  # type: ignore[return-value]


class _Rendered(NamedTuple):
    plot: Any  # HoloViews' own, whose `state` is the Bokeh figure
    sources: dict[str, Any]  # of the marks


class Canvas:
    """Besides the plot it draws `marks`, such as a highlight, which change without it.

    `decorate(figure)` adds their renderers to a new figure and returns their sources by name.
    """

    def __init__(
        self,
        name: str,
        gestures: Gestures | None = None,
        decorate: Callable[[Any], dict[str, Any]] | None = None,
        **params: Any,
    ) -> None:
        self.name, self._gestures, self._decorate = name, gestures, decorate
        params = {"sizing_mode": "stretch_both", "margin": 0} | params
        self.pane = pn.pane.HoloViews(None, backend="bokeh", linked_axes=False, **params)
        self.square_pixels = False
        self.zoom: View | None = None
        self._home: View = (0, 1), (0, 1)
        self._aspect = 1.0
        self._ranging = False
        self._marks: dict[str, dict[str, Any]] = {}
        self._rendered: list[_Rendered] = []  # a notebook may show the app twice
        self._structure: list[Any] = []
        self._look: dict[str, Any] = {}
        self._plot: Any = None  # the pane keeps the first of its structure

    def _fitted(self, view: View) -> View:
        """Widened to the shape of the frame, where pixels must be square."""
        if not self.square_pixels:
            return view
        centre, (width, height) = np.mean(view, axis=1), np.ptp(view, axis=1)
        half = max(width / self._aspect, height) / 2 * np.array([self._aspect, 1])
        (left, bottom), (right, top) = (centre - half).tolist(), (centre + half).tolist()
        return (left, right), (bottom, top)

    def view(self, home: View | None = None) -> View:
        return self._fitted(self.zoom or home or self._home)

    def show(self, plot: hv.Overlay, home: View | None = None) -> None:
        look = marks.options(plot)
        if any(look[axis] != self._look.get(axis) for axis in ("xlabel", "ylabel")):
            self.zoom = None
        self._look, self._home = look, home or (look["xlim"], look["ylim"])
        before, self._plot = self._plot, plot
        if self._structure != (new := structure(plot)):
            self._structure, self._rendered = new, []
            live = {name: value for name, value in look.items() if name not in ("width", "height")}
            live |= {"responsive": True, "title": "", "hooks": [_weakly(self._hook)]}
            plot = hv.Overlay(list(plot)).opts(**live, default_tools=[], backend="bokeh")
            self.pane.object = plot
            return
        with pn.io.unlocked():
            for rendered in self._rendered:
                repaint(rendered.plot, before, plot)
                self._set_ranges(rendered.plot.state)
        pn.io.push_notebook(self.pane)

    def mark(self, **columns: dict[str, Any]) -> None:
        self._marks |= columns
        with pn.io.unlocked():
            for rendered in self._rendered:
                for name, data in columns.items():
                    rendered.sources[name].data = data
        pn.io.push_notebook(self.pane)

    def _hook(self, plot: Any, element: Any) -> None:
        repaint(plot, self.pane.object, self._plot)
        marks.plain_axes(plot, element)
        self._equip(figure := plot.state)
        self._set_ranges(figure)
        sources = self._decorate(figure) if self._decorate else {}
        for name, data in self._marks.items():
            sources[name].data = data
        self._rendered.append(_Rendered(plot, sources))

    def _set_ranges(self, figure: Any) -> None:
        self._ranging = True
        for span, shown, home in zip(
            (figure.x_range, figure.y_range), self.view(), self._fitted(self._home), strict=True
        ):
            span.update(start=shown[0], end=shown[1], reset_start=home[0], reset_end=home[1])
        self._ranging = False

    def _equip(self, figure: Any) -> None:
        figure.update(name=self.name, x_range=models.Range1d(), y_range=models.Range1d())
        figure.update(min_border_left=52, min_border_right=6, min_border_top=3, min_border_bottom=3)
        figure.update(
            stylesheets=["div { --outline-width: 0; }"],
            tools=[],
            toolbar_location=None,
            lod_threshold=None,
        )
        if self._gestures is None:
            return
        lasso = models.LassoSelectTool(renderers=[], continuous=False)
        box = models.BoxSelectTool(renderers=[], continuous=False)
        wheel = models.WheelZoomTool(zoom_on_axis=not self.square_pixels, maintain_focus=False)
        pan = models.PanTool()
        selecting = [lasso, box] if self._gestures.enclose else []
        figure.add_tools(*selecting, pan, wheel, models.ResetTool())
        figure.toolbar.update(logo=None, active_drag=[*selecting, pan][0], active_scroll=wheel)
        figure.toolbar_location = "right"
        for click in events.Tap, events.DoubleTap, events.PressUp:  # also a quick or a slow one
            figure.on_event(click, _in_one_message(self._clicked))
        figure.on_event(events.SelectionGeometry, _in_one_message(self._enclosed))
        figure.on_event(events.RangesUpdate, _in_one_message(self._zoomed))
        # That event comes half a second after the wheel stops, and a redraw may come sooner.
        for span, end in product((figure.x_range, figure.y_range), ("start", "end")):
            span.on_change(end, lambda attr, old, new: self._zooming(figure))
        if self.square_pixels:
            for side in "inner_width", "inner_height":
                figure.on_change(side, lambda attr, old, new: self._resized(figure))

    def _clicked(self, event: Any) -> None:
        (left, right), (bottom, top) = map(sorted, self.view())
        inside = event.x is not None and left <= event.x <= right and bottom <= event.y <= top
        if self._gestures and self._gestures.click and inside:
            self._gestures.click(event.x, event.y)

    def _enclosed(self, event: Any) -> None:
        shape = event.geometry
        if not event.final or not self._gestures or not self._gestures.enclose:
            return
        if shape["type"] == "rect":
            x = [shape[corner] for corner in ("x0", "x1", "x1", "x0")]
            y = [shape[corner] for corner in ("y0", "y0", "y1", "y1")]
        elif shape["type"] == "poly":
            x, y = (
                list(v.values()) if isinstance(v, dict) else v for v in (shape["x"], shape["y"])
            )
        else:
            return
        if len(x) >= 3:
            self._gestures.enclose(np.column_stack([x, y]).astype(float))

    def _note_zoom(self, view: View) -> None:
        self.zoom = None if np.allclose(view, self._fitted(self._home)) else view

    def _zooming(self, figure: Any) -> None:
        if not self._ranging:
            x, y = figure.x_range, figure.y_range
            self._note_zoom(((x.start, x.end), (y.start, y.end)))

    def _zoomed(self, event: Any) -> None:
        self._note_zoom(((event.x0, event.x1), (event.y0, event.y1)))
        if self._gestures and self._gestures.moved:
            self._gestures.moved()

    def _resized(self, figure: Any) -> None:
        try:
            width, height = figure.inner_width, figure.inner_height
        except ValueError:  # the browser has sent only one of them so far
            return
        if min(width, height) > 0 and abs(width / height / self._aspect - 1) > 0.004:
            self._aspect = width / height
            if self._gestures and self._gestures.moved:
                self._gestures.moved()
