"""A survey's page: slope, intercept and ρ across its targets, over its table."""

from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn

from dustgas_app.app import theme
from dustgas_app.app.jobs import is_served
from dustgas_app.app.notebook import OfflineViewer
from dustgas_app.app.views.words import plus_minus
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike
from dustgas_app.plots import marks, style
from dustgas_app.plots.survey import ERROR_SUFFIX, survey
from dustgas_app.survey.table import CONVERGED, WAITING, open_survey, tally

PARAMETERS = {"slope": "Slope", "intercept": "Intercept", "rho_T_beta": "ρ(T, β)"}
RESULTS = ("mu_T", "mu_beta", "mu_log_co", "scatter", "pixels")  # also offered as the x axis
NOTEBOOK_HEIGHT = 720
ROWS_CSS = "td:last-child, th:last-child { text-align: left; white-space: normal; width: 40%; }"


class Across:
    """One parameter's plot."""

    def __init__(self, parameter: str) -> None:
        self.parameter = parameter
        self.heading = theme.html("", "clip", height=22)
        self.hint = theme.html("", "empty", sizing_mode="stretch_both", visible=False)
        self.pane = pn.pane.HoloViews(
            None, backend="bokeh", linked_axes=False, sizing_mode="stretch_both", margin=0
        )
        parts = self.heading, self.pane, self.hint
        self.layout = theme.column(*parts, classes=f"card even tight {parameter}")

    def show(self, table: pd.DataFrame, x: str, log_x: bool) -> None:
        caption = hint = ""
        try:
            plot = survey(table, x, self.parameter, log_x=log_x)
            caption = marks.options(plot)["title"]
            live = {"responsive": True, "width": None, "height": None, "title": ""}
            hooks = [marks.plain_axes, self._equip]
            self.pane.object = plot.opts(**live, hooks=hooks, toolbar="right", backend="bokeh")
        except InputError as reason:
            hint = escape(str(reason))
        self.hint.object, self.hint.visible, self.pane.visible = hint, bool(hint), not hint
        self.heading.object = (
            f'<div class="line"><h2>{PARAMETERS[self.parameter]}</h2>'
            f'<span class="muted">{escape(caption)}</span></div>'
        )

    def _equip(self, plot: Any, _: Any) -> None:
        plot.state.name, plot.state.toolbar.logo = self.parameter, None


class SurveyView(OfflineViewer):
    """The results in a folder that `run_survey` wrote, or is still writing."""

    def __init__(self, folder: PathLike) -> None:
        super().__init__()
        self.folder, self.table = Path(folder).expanduser().absolute(), open_survey(folder)
        self.column = pn.widgets.Select(width=200, margin=0, css_classes=["against"])
        self.log_x = pn.widgets.Checkbox(label="Logarithm", width=90, margin=0)
        self.cards = [Across(parameter) for parameter in PARAMETERS]
        self._status = theme.html("", "status", "clip")
        self._rows = theme.html(
            "", "scroll", "targets", sizing_mode="stretch_both", stylesheets=[ROWS_CSS]
        )
        self._fill()
        for widget in self.column, self.log_x:
            widget.param.watch(self._draw, "value")
        self._layout = self._build()

    def __panel__(self) -> pn.Column:
        return self._layout

    def reload(self) -> None:
        """Read the table again. If that fails, what is shown stays."""
        try:
            self.table = open_survey(self.folder)
        except InputError as error:
            self._status.object = f'<div class="line warn">{escape(str(error))}</div>'
        else:
            self._fill()

    def _build(self) -> pn.Column:
        header = theme.row(
            theme.html("<h1>dustgas</h1>", width=80),
            theme.html(f'<div class="line">Survey: {escape(self.folder.name)}</div>', "clip"),
            classes="header",
            height=42,
        )
        actions = theme.row(
            theme.html("Plot against", width=70),
            self.column,
            self.log_x,
            self._status,
            theme.button("Reload", self.reload),
            classes="actions",
            height=32,
        )
        fill = {"sizing_mode": "stretch_both"}
        body = theme.column(
            theme.row(*(card.layout for card in self.cards), styles={"flex": "3 1 0"}, **fill),
            theme.column(self._rows, classes="card", styles={"flex": "2 1 0"}),
            classes="body",
        )
        served = is_served()
        size = fill if served else {"sizing_mode": "stretch_width", "height": NOTEBOOK_HEIGHT}
        page = theme.column(header, actions, body, classes="explorer", min_height=560, **size)
        return theme.dressed(page)

    def _fill(self) -> None:
        table, own = self.table, self.table.attrs["properties"]
        errors = [name + ERROR_SUFFIX for name in own]
        own = sorted((name for name in own if name not in errors), key="distance".__eq__)
        options = {name: name for name in own} | {"target": "name"}
        options |= {style.symbol(name): name for name in RESULTS if name in table}
        chosen = self.column.value
        chosen = chosen if chosen in options.values() else next(iter(options.values()))
        self.column.param.update(options=options, value=chosen)
        simulated = theme.badge("simulated data", "caution") * bool(table["simulated"].any())
        self._status.object = (
            f'<div class="line">{simulated}<span class="muted">{tally(table)}. '
            "Points are posterior means, with 95% intervals.</span></div>"
        )
        self._rows.object = targets_table(table, own)
        self._draw()

    def _draw(self, *_: Any) -> None:
        x = self.column.value
        self.log_x.disabled = x == "name" or not pd.api.types.is_numeric_dtype(self.table[x])
        with pn.io.hold():
            for card in self.cards:
                card.show(self.table, x, self.log_x.value)


def targets_table(table: pd.DataFrame, properties: list[str]) -> str:
    parameters = [name for name in PARAMETERS if name in table]
    rows = [
        [
            escape(str(name)),
            _badge(row),
            *(_cell(row[key]) for key in properties),
            *(plus_minus(row[p], row[f"{p}_sd"]) if pd.notna(row[p]) else "" for p in parameters),
            f"{row['pixels']:,}" if row["pixels"] else "",
            escape(row["file"]),
            escape(f"{_doubt(row)} {row['warnings']}"),
        ]
        for name, row in table.iterrows()
    ]
    titles = [*map(escape, properties), *(PARAMETERS[name] for name in parameters)]
    return theme.table(["Target", "", *titles, "Pixels", "Fit", "Notes"], rows)


def _doubt(row: pd.Series) -> str:
    """The message, unless it says only that all is well."""
    is_well = row["converged"] and not row["concerns"] and pd.notna(row.get("mu_T"))
    return "" if is_well else row["message"]


def _badge(row: pd.Series) -> str:
    if row["converged"] and row["concerns"]:
        return theme.badge("check the model", "caution")
    return theme.badge(row["status"], {CONVERGED: "good", WAITING: ""}.get(row["status"], "bad"))


def _cell(value: Any) -> str:
    return (
        "" if pd.isna(value) else f"{value:g}" if isinstance(value, float) else escape(str(value))
    )
