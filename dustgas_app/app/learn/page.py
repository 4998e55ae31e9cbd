"""The Learn page: widgets and plots that show a `Classroom`."""

from html import escape
from importlib.resources import files
from typing import Any, ClassVar
from urllib.parse import urlencode

import panel as pn
import param

from dustgas_app.app import theme
from dustgas_app.app.canvas import Canvas
from dustgas_app.app.jobs import is_served
from dustgas_app.app.learn import figures, scoreboard
from dustgas_app.app.learn.classroom import Classroom
from dustgas_app.app.learn.controls import Choice, Control
from dustgas_app.app.learn.lesson import Lesson, Panel
from dustgas_app.app.learn.lessons import LESSONS
from dustgas_app.app.learn.links import link_fields, read_link
from dustgas_app.app.notebook import OfflineViewer

CSS = files(__package__).joinpath("learn.css").read_text(encoding="utf-8")
SAMPLE, REPEATS = "This sample", "All repeats"
KEY = '<span class="key">HB: hierarchical Bayes</span>'
NOTEBOOK_HEIGHT = 720


def _dressed(component: Any) -> Any:
    for part in theme.dressed(component).select(pn.viewable.Viewable):
        if theme.CSS in part.stylesheets and CSS not in part.stylesheets:
            part.stylesheets = [*part.stylesheets, CSS]
    return component


def _make_room(figure: Any) -> dict[str, Any]:
    figure.min_border_right = 14
    for axis in figure.axis:
        axis.ticker.update(desired_num_ticks=4, num_minor_ticks=0)
    return {}


class AddressBar(pn.reactive.ReactiveHTML):
    """Replaces the URL's query. Panel's `Location` would add to the history at every step."""

    query = param.Dict()

    _template = '<div id="address"></div>'
    _scripts: ClassVar[dict[str, Any]] = dict.fromkeys(
        ("render", "query"), "history.replaceState(null, '', '?' + new URLSearchParams(data.query))"
    )


class PlotCard:
    def __init__(self, name: str) -> None:
        self._canvas = Canvas(name, decorate=_make_room, min_height=200)
        self._title = theme.html("", "caption")
        self.layout = theme.column(self._title, self._canvas.pane, classes="card even tight")

    def show(self, panel: Panel | None) -> None:
        self.layout.visible = panel is not None
        if panel is None:
            return
        waiting = panel.plot is None
        self._title.object = escape(panel.title) + '<span class="faint">: needs HB</span>' * waiting
        # Hiding the old plot keeps its figure, which is quicker to update than to make.
        self._canvas.pane.styles = {
            "visibility": "hidden" if waiting else "visible",
            "font-size": "var(--bokeh-font-size)",  # the size of an em in its axes
        }
        if panel.plot is not None:
            self._canvas.show(figures.projected(panel.plot))


class Learn(OfflineViewer):
    """Five lessons on χ² against HB.

    `link` is a URL's query, such as "lesson=slope&scatter=0". When served, the page's own is used.
    """

    def __init__(self, link: str | None = None) -> None:
        super().__init__()
        self._served = is_served()
        if link is None:
            link = urlencode({name: all[-1] for name, all in pn.state.session_args.items()})
        lesson, settings, self._mended = read_link(link)
        self.room = Classroom(lesson, settings)
        self._lesson: Lesson | None = None
        self._layout = self._build()
        self._redraw()
        self._may_compile = self._served
        if self._served:
            # Changes made before the browser connects can reach it out of order.
            pn.state.onload(self._follow_room)
            pn.state.on_session_destroyed(lambda _: self.room.jobs.close())
        else:
            self._follow_room()

    def _follow_room(self) -> None:
        self.room.param.watch(self._redraw, "changed")
        self.room.jobs.param.watch(self._report, "progress")
        self._redraw()
        self._report()

    def __panel__(self) -> pn.Column:
        return self._layout

    def _build(self) -> pn.Column:
        self._address = AddressBar(width=0, height=0, margin=0)
        self._text, self._table = theme.html("", "prose"), theme.html("", "numbers")
        self._notes = theme.html("", "notes")
        self._cards = [PlotCard(f"lesson-{place}") for place in range(3)]
        plots = theme.row(
            *(c.layout for c in self._cards), classes="even", sizing_mode="stretch_both"
        )
        numbers = theme.column(
            self._table, self._notes, classes="card tight results", sizing_mode="stretch_width"
        )
        stage = theme.column(plots, numbers, classes="even")
        body = theme.row(self._sidebar(), stage, classes="body even", sizing_mode="stretch_both")
        parts = [self._header(), self._link_notice(), self._text, body]
        size: dict[str, Any] = {"sizing_mode": "stretch_width", "height": NOTEBOOK_HEIGHT}
        if self._served:
            parts.append(self._address)
            size = {"sizing_mode": "stretch_both", "min_height": 600}
        return _dressed(
            theme.column(*parts, classes="explorer learn tight", min_width=1000, **size)
        )

    def _header(self) -> pn.Row:
        tabs = pn.widgets.RadioButtonGroup(
            options={f"{n}. {one.tab}": one.name for n, one in enumerate(LESSONS.values(), 1)},
            value=self.room.trial.lesson.name,
            margin=0,
            css_classes=["nav"],
        )
        tabs.param.watch(lambda event: self.room.open(event.new), "value")
        brand = '<a href="./" target="_blank">dustgas</a>' if self._served else "dustgas"
        return theme.row(
            theme.html(f"<h1>{brand}</h1>", width=90),
            tabs,
            theme.html(f"{KEY} &ensp; {theme.badge('simulated data', 'caution')}", "rightmost"),
            classes="header",
            height=50,
        )

    def _link_notice(self) -> pn.Row:
        words = escape(f"The link was adjusted: {'; '.join(self._mended)}.")
        notice = theme.row(classes="mended", visible=bool(self._mended))
        dismiss = theme.button("Dismiss", lambda: notice.param.update(visible=False))
        notice.objects = [theme.html(f'<p role="alert">{words}</p>', "notice"), dismiss]
        return notice

    def _sidebar(self) -> pn.Column:
        wide = {"sizing_mode": "stretch_width", "margin": 0}
        self._controls = theme.column(classes="controls", **wide)
        self._status = theme.html("", "status")
        self._repeat = theme.button("Repeat", self._start_or_stop, "primary", "even", **wide)
        self._view = pn.widgets.RadioButtonGroup(options=[SAMPLE, REPEATS], value=SAMPLE, **wide)
        self._view.param.watch(self._redraw, "value")
        buttons = theme.row(
            theme.button("New sample", self.room.resample, "even", **wide), self._repeat
        )
        parts = (
            self._controls,
            pn.Spacer(sizing_mode="stretch_both"),
            self._view,
            buttons,
            self._status,
        )
        return theme.column(*parts, classes="card padded sidebar")

    def _widget(self, control: Control) -> Any:
        value = self.room.trial.settings[control.name]
        common = {"label": control.label, "value": value, "css_classes": [f"set-{control.name}"]}
        common |= {"sizing_mode": "stretch_width", "margin": 0}
        if isinstance(control, Choice):
            options = {label: option for option, label in control.options.items()}
            widget: Any = pn.widgets.Select(options=options, **common)
        else:
            span = {"start": control.low, "end": control.high, "step": control.step}
            widget = pn.widgets.FloatSlider(**span, **common)

        def adjust(event: Any) -> None:
            self.room.adjust(**{control.name: control.read(str(event.new))[0]})

        widget.param.watch(adjust, "value")
        return _dressed(widget)

    def _start_or_stop(self) -> None:
        if self.room.repeating:
            self.room.stop()
        else:
            self.room.repeat()
            self._view.value = REPEATS

    def _redraw(self, *_: Any) -> None:
        trial, repeats = self.room.trial, self.room.repeats
        any_repeats = self.room.repeating or len(repeats) > 0
        if self._view.value == REPEATS and not any_repeats:
            self._view.value = SAMPLE  # which redraws
            return
        with pn.io.hold():
            if trial.lesson is not self._lesson:
                self._lesson, self._text.object = trial.lesson, f"<p>{trial.lesson.text}</p>"
                self._controls.objects = [self._widget(c) for c in trial.lesson.controls]
            self._view.disabled = not any_repeats
            self._address.query = link_fields(trial.lesson, trial.settings)
            if self._view.value == REPEATS:
                panels, table = repeats.panels(), scoreboard.repeats_table(repeats)
                notes = scoreboard.repeats_notes(repeats)
            else:
                panels, table = trial.lesson.panels(trial), scoreboard.sample_table(trial)
                notes = scoreboard.sample_notes(trial)
            self._table.object, self._notes.object = table, notes
            for card, panel in zip(self._cards, [*panels, None, None], strict=False):
                card.show(panel)
            self._status.object = scoreboard.status(self.room)

    def _report(self, *_: Any) -> None:
        self._status.object = scoreboard.status(self.room)
        self._repeat.label = "Stop" if self.room.repeating else "Repeat"
        if self._may_compile and not self.room.jobs.of_kind("fit") and self.room.trial.fits:
            self._may_compile = False
            self.room.compile_ahead()
