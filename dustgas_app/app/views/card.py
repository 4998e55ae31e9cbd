"""A titled plot that follows the state, and rests while it is out of sight."""

from collections.abc import Callable
from html import escape
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn
from bokeh.models import ColumnDataSource

from dustgas_app.app import picking, theme
from dustgas_app.app.canvas import Canvas, Gestures
from dustgas_app.app.jobs import call_later, is_served
from dustgas_app.app.state import State
from dustgas_app.app.views.words import trust_badges
from dustgas_app.errors import InputError
from dustgas_app.plots import marks, style
from dustgas_app.plots.estimates import Positions
from dustgas_app.plots.scatter import dot_style


class View:
    """Calls its methods as the state changes; while asleep, only notes which are owed."""

    layout: Any

    def __init__(self, state: State) -> None:
        self.state = state
        self._awake = False
        self._owed: dict[Callable[[], None], None] = {}

    def follow(self, update: Callable[[], Any], *names: str, source: Any = None) -> None:
        def changed(*_: Any) -> None:
            if self._awake:
                update()
            else:
                self._owed[update] = None

        (source or self.state).param.watch(changed, list(names))
        changed()

    def wake(self, awake: bool = True) -> None:
        self._awake = awake
        while awake and self._owed:
            update = next(iter(self._owed))
            del self._owed[update]
            update()


class Group(View):
    """Views that wake together."""

    def __init__(self, state: State, layout: Any, *views: View) -> None:
        super().__init__(state)
        self.layout, self.views = layout, views

    @classmethod
    def grid(cls, state: State, *views: View) -> Group:
        """Two by two."""
        rows = ([view.layout for view in pair] for pair in (views[:2], views[2:]))
        size = {"classes": "even", "sizing_mode": "stretch_both"}
        return cls(state, theme.column(*(theme.row(*row, **size) for row in rows)), *views)

    def wake(self, awake: bool = True) -> None:
        super().wake(awake)
        for view in self.views:
            view.wake(awake)


class Card(View):
    """`draw` returns a caption (HTML) and a plot, or raises InputError with a hint."""

    def __init__(
        self,
        state: State,
        name: str,
        title: str = "",
        draw: Callable[[], tuple[str, hv.Overlay]] | None = None,
        *,
        depends: tuple[str, ...] = ("known",),
        tools: tuple[Any, ...] = (),
        canvas: Canvas | None = None,
        flagged: bool = True,
    ) -> None:
        super().__init__(state)
        self.title, self.caption, self._draw, self._flagged = title, "", draw, flagged
        self.canvas = canvas or Canvas(name, Gestures())
        self.heading = theme.html("", "clip", height=38)
        self.hint = theme.html("", "empty", sizing_mode="stretch_both", visible=False)
        self.body = theme.column(self.canvas.pane, classes="tight")
        parts = [self.heading, self.body, self.hint]
        if tools:  # over the title's line, which leaves the caption the whole width
            parts.append(theme.row(*tools, classes="tools bar", sizing_mode=None))
        self.layout = theme.column(*parts, classes=f"card even tight {name}")
        self.follow(self.redraw, *depends)
        self.follow(self.relabel, "shown", "data", "settings")

    def draw(self) -> None:
        assert self._draw is not None
        self.caption, plot = self._draw()
        self.canvas.show(plot)

    def redraw(self) -> None:
        try:
            self.draw()
            self.hint.object = ""
        except InputError as reason:
            self.caption, self.hint.object = "", escape(str(reason))
        self.body.visible, self.hint.visible = not self.hint.object, bool(self.hint.object)
        self.relabel()

    def relabel(self) -> None:
        badges = trust_badges(self.state, self.state.shown, only_doubts=True) * self._flagged
        self.heading.object = (
            f'<div class="line"><h2>{self.title}</h2>{badges}</div>'
            f'<div class="line muted" style="line-height: 16px">{self.caption}</div>'
        )


def after_the_sed(mark: Callable[[], None]) -> Callable[[], None]:
    """A click moves a ring in every plot. The SED should not wait for those to repaint."""
    return lambda: call_later(0.04, mark) if is_served() and pn.state.loaded else mark()


def add_markers(figure: Any) -> dict[str, Any]:
    """Highlighted, pinned and focused pixels, on a layer that repaints without the plot."""
    sources = {
        "highlight": ColumnDataSource({"x": [], "y": [], "size": []}),
        "focus": ColumnDataSource({"x": [], "y": [], "colour": []}),
    }
    gold = {"fill_color": style.HIGHLIGHT, "line_color": "#4A3B00", "line_width": 0.5}
    figure.scatter(
        "x",
        "y",
        size="size",
        source=sources["highlight"],
        name="highlight",
        level="overlay",
        **gold,
    )
    ring = {"size": 12, "fill_color": None, "source": sources["focus"], "level": "overlay"}
    figure.scatter("x", "y", line_color="white", line_width=5, **ring)
    figure.scatter("x", "y", line_color="colour", line_width=2.2, name="focus", **ring)
    return sources


def highlight_columns(at: Positions, selection: np.ndarray) -> dict[str, Any]:
    chosen = at.take(selection[at.rows])
    chosen = chosen.take(marks.thinned(len(chosen.rows)))
    size = np.full(len(chosen.rows), dot_style(len(at.rows))["size"] + 0.8, np.float32)
    return {"x": chosen.x.astype(np.float32), "y": chosen.y.astype(np.float32), "size": size}


def focus_columns(at: Positions, state: State) -> dict[str, Any]:
    colours = {state.focus: style.TRUTH} | dict(zip(state.pins, style.OTHERS, strict=False))
    ringed = at.take(np.isin(at.rows, [row for row in colours if row is not None]))
    return {"x": ringed.x, "y": ringed.y, "colour": [colours[row] for row in ringed.rows]}


class LinkedCard(Card):
    """A plot of pixels, whose lasso highlights and whose click focuses, in every view.

    `draw` returns a title, a caption, the plot, and where in it each row lies.
    """

    def __init__(
        self,
        state: State,
        name: str,
        draw: Callable[[], tuple[str, str, hv.Overlay, Positions]],
        **options: Any,
    ) -> None:
        self.at = Positions.of(np.empty(0), np.empty(0))
        self._draw_linked = draw
        canvas = Canvas(name, Gestures(self._clicked, self._enclosed), add_markers)
        super().__init__(state, name, canvas=canvas, **options)
        self.follow(self._mark_selection, "selection")
        self.follow(after_the_sed(self._mark_focus), "focus", "pins")

    def draw(self) -> None:
        self.at = self.at.take(slice(0))
        self.title, self.caption, plot, self.at = self._draw_linked()
        self.canvas.show(plot)
        self._mark_selection()
        self._mark_focus()

    def _mark_selection(self) -> None:
        if len(self.at.rows) and self.at.rows.max() < len(self.state.selection):
            self.canvas.mark(highlight=highlight_columns(self.at, self.state.selection))

    def _mark_focus(self) -> None:
        self.canvas.mark(focus=focus_columns(self.at, self.state))

    def _clicked(self, x: float, y: float) -> None:
        if (row := picking.nearest(self.at, x, y, self.canvas.view())) is not None:
            self.state.focus = row

    def _enclosed(self, polygon: np.ndarray) -> None:
        self.state.highlight(picking.within(self.at, polygon))
