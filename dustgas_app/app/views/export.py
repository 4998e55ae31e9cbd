"""The Export tab: results, figures, the workspace and a script."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from html import escape
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import panel as pn

import dustgas_app as dg
from dustgas_app import plots
from dustgas_app.app import theme
from dustgas_app.app.queues import CHORES, Job
from dustgas_app.app.script import script
from dustgas_app.app.state import State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.figures import FIGURES
from dustgas_app.app.views.words import trust_badges
from dustgas_app.app.workspace import save_workspace
from dustgas_app.data import writing
from dustgas_app.errors import InputError
from dustgas_app.plots.paper import FORMATS

Writer = Callable[[Path], Any]

# navigator.clipboard exists only on localhost and over HTTPS.
COPY = """
const box = document.body.appendChild(document.createElement("textarea"))
box.value = code.value
box.select()
document.execCommand("copy")
box.remove()
"""
RESULTS: dict[str, tuple[str, Callable[[Any, Path], Any]]] = {
    "fit.nc": ("Fit (netCDF)", lambda fit, path: fit.save(path)),
    "maps.fits": ("Maps (FITS)", dg.export_maps),
    "pixel_results.ecsv": ("Pixels (ECSV)", dg.export_pixels),
    "pixel_results.fits": ("Pixels (FITS)", dg.export_pixels),
    "summary.csv": ("Summary (CSV)", dg.export_summary),
    "summary.tex": ("Summary (LaTeX)", dg.export_summary),
}


def download(state: State, label: str, filename: str, writer: Callable[[], Writer]) -> Any:
    """`writer` reads the state at once; what it returns writes the file in a thread."""

    def write(write_to: Writer) -> BytesIO:
        with TemporaryDirectory(dir=state.scratch) as folder:
            write_to(path := Path(folder, str(button.filename)))
            return BytesIO(path.read_bytes())

    async def contents() -> BytesIO:
        try:
            return await asyncio.to_thread(write, writer())
        except InputError as error:
            state.complain(str(error))
            raise

    button = pn.widgets.FileDownload(callback=contents, label=label, filename=filename, margin=0)
    return button


class ExportTab(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figure = pn.widgets.Select(
            options=list(FIGURES), margin=0, sizing_mode="stretch_width", css_classes=["figure"]
        )
        self.formats = [
            download(state, kind.upper(), f"figure.{kind}", self._figure_writer) for kind in FORMATS
        ]
        self.preview = pn.pane.PNG(
            None, sizing_mode="stretch_both", margin=0, css_classes=["preview"]
        )
        self.hint = theme.html("", "empty", sizing_mode="stretch_both")
        self.badges = theme.html("")
        self.results, self.selections = self._results(), self._selections()
        self.code = pn.widgets.TextAreaInput(
            sizing_mode="stretch_both",
            margin=0,
            max_length=10**7,
            css_classes=["code"],
            stylesheets=[".bk-input-group {height: 100%}"],
        )
        self.copy = pn.widgets.Button(label="Copy as Python", margin=0)
        self.copy.js_on_click({"code": self.code}, code=COPY)
        self.copy.on_click(lambda _: state.tell("The script is on the clipboard."))
        self.script = download(
            state,
            "Download the script",
            "fit.py",
            lambda: partial(Path.write_text, data=str(self.code.value), encoding="utf-8"),
        )
        workspace = download(
            state,
            "Save the workspace",
            "workspace.zip",
            lambda: partial(save_workspace, state.workspace(), scratch=state.scratch),
        )
        reopen = '<span class="muted">Data, fits and selection. Reopen it on the Data tab.</span>'
        figures = theme.section(
            "Figures",
            theme.row(self.figure, *self.formats),
            self.preview,
            self.hint,
            sizing_mode="stretch_both",
            styles={"flex": "1 1 0"},
        )
        others = theme.column(
            theme.section(
                "Results",
                self.badges,
                theme.row(*self.results, classes="wrap"),
                styles={"flex": "none"},
            ),
            theme.section(
                "Selections", theme.row(*self.selections, classes="wrap"), styles={"flex": "none"}
            ),
            theme.section(
                "Workspace",
                theme.row(workspace, theme.html(reopen), classes="bar"),
                styles={"flex": "none"},
            ),
            theme.section(
                "Reproduce this fit",
                theme.row(self.copy, self.script),
                self.code,
                sizing_mode="stretch_both",
            ),
            classes="even",
        )
        self.layout = theme.row(figures, others, sizing_mode="stretch_both")
        self.follow(self._update, "shown", "data", "settings")
        self.follow(self._enable_selections, "data", "selection")
        self.follow(
            self._preview, "known", "focus", "pins", "map_style", "results", "hidden", "checked"
        )
        self.follow(self._preview, "value", source=self.figure)

    def _results(self) -> list[Any]:
        state = self.state

        def of_fit(export: Callable[[Any, Path], Any]) -> Writer:
            return partial(export, state.shown.fit)

        return [
            download(state, label, name, partial(of_fit, export))
            for name, (label, export) in RESULTS.items()
        ]

    def _selections(self) -> list[Any]:
        state = self.state
        return [
            download(
                state,
                "Pixels to fit (ECSV)",
                "pixels.ecsv",
                lambda: partial(writing.save, state.data),
            ),
            download(
                state,
                "Pixels to fit (DS9)",
                "to-fit.reg",
                lambda: partial(dg.export_regions, state.data),
            ),
            download(
                state,
                "Highlighted (DS9)",
                "highlighted.reg",
                lambda: partial(dg.export_regions, state.data.select(state.selection)),
            ),
        ]

    def _figure_writer(self) -> Writer:
        return partial(plots.save_figure, FIGURES[self.figure.value](self.state))

    def _update(self) -> None:
        result = self.state.shown
        ready = result is not None and not result.fit.provisional
        for button in (*self.results, self.copy, self.script):
            button.disabled = not ready or (button is self.results[1] and not result.fit.data.grid)
        self.badges.object = (
            trust_badges(self.state, result) or '<span class="muted">These need a fit.</span>'
        )
        self.code.value = script(result.fit, result.recipe) if ready else ""

    def _enable_selections(self) -> None:
        data = self.state.data
        table, to_fit, highlighted = self.selections
        table.disabled = not data.mask.any()
        to_fit.disabled = data.ra is None or not data.mask.any()
        highlighted.disabled = data.ra is None or not self.state.selection.any()

    def _preview(self) -> None:
        state = self.state
        state.jobs.cancel(*state.jobs.of_kind("preview"))
        try:
            plot, self.hint.object = FIGURES[self.figure.value](state), ""
        except InputError as reason:
            plot, self.hint.object = None, escape(str(reason))
        self.preview.visible, self.hint.visible = plot is not None, plot is None
        stem = "-".join(
            re.findall(r"\w+", self.figure.value.replace("β", "beta").replace("ρ", "rho"))
        )
        for button, kind in zip(self.formats, FORMATS, strict=True):
            button.param.update(disabled=plot is None, filename=f"{stem}.{kind}")

        def render(_: Job) -> bytes:
            plots.to_matplotlib(plot).savefig(picture := BytesIO(), dpi=170, bbox_inches="tight")
            return picture.getvalue()

        if plot is not None:
            show = partial(setattr, self.preview, "object")
            state.jobs.submit(
                CHORES, Job(name="The preview", kind="preview", work=render, on_done=show)
            )
