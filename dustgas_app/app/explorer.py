"""The app as one Panel viewable, for a server or a notebook cell."""

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import panel as pn

import dustgas_app as dg
from dustgas_app.app import fitting, theme
from dustgas_app.app.access import Access
from dustgas_app.app.jobs import is_served
from dustgas_app.app.notebook import OfflineViewer
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.state import State
from dustgas_app.app.views import checks, compare, export, inputs, relations
from dustgas_app.app.views.card import View
from dustgas_app.app.views.fitbar import FitBar
from dustgas_app.app.views.picker import Picker
from dustgas_app.app.views.sky import SkyView
from dustgas_app.app.views.summary import Summary
from dustgas_app.app.workspace import Result, Workspace, open_workspace, save_workspace
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike

# Each is built when it is first opened.
TABS: dict[str, Callable[[State], View]] = {
    "Data": inputs.data_tab,
    "Overview": relations.overview,
    "Relations": relations.more_relations,
    "Pairs": relations.pair_plot,
    "Population": checks.population,
    "Checks": checks.checks,
    "Compare": compare.compare,
    "Export": export.ExportTab,
}
NOTEBOOK_HEIGHT = 760


class Explorer(OfflineViewer):
    """The dashboard, on `Observations`, on a `Fit`, or by default on a simulated galaxy.

    `mask`, `selection`, `focus`, `data` and `fit` can be read and set while it is on show.
    """

    def __init__(
        self,
        data: Any = None,
        *,
        recipe: Recipe | None = None,
        access: Access | None = None,
        links: dict[str, str] | None = None,
    ) -> None:
        super().__init__()
        if data is None:
            data, recipe = dg.simulate("demo"), Recipe(simulation="demo")
        saved = None if isinstance(data, Observations) else data
        if saved is not None and not isinstance(saved, Workspace | dg.Fit):
            raise InputError("Explorer takes what load, simulate, fit or open_fit returns")
        data = saved.data if saved else data
        access = access or Access(anywhere=not is_served())
        self.state = State(data, recipe and recipe.giving(data), access)
        if recipe is not None and recipe.files:
            self.state.draft = recipe
        if isinstance(saved, Workspace):
            self.state.restore(saved.copy())
        elif saved is not None:
            self.fit = saved
        self._links = links or {}
        self._tabs: dict[str, View] = {}
        self._layout: pn.Column | None = None

    @property
    def data(self) -> Observations:
        """The data on the map. Their mask is the pixels to fit."""
        return self.state.data

    @data.setter
    def data(self, data: Observations) -> None:
        self.state.adopt(data, None)

    @property
    def mask(self) -> np.ndarray:
        """The pixels to fit. Set it to a boolean mask or to row indices."""
        return self.state.data.mask

    @mask.setter
    def mask(self, rows: Any) -> None:
        self.state.pick(rows, "Replace")

    @property
    def selection(self) -> np.ndarray:
        """The mask of highlighted rows. Set it to a boolean mask, row indices or None."""
        return self.state.selection.copy()

    @selection.setter
    def selection(self, rows: Any) -> None:
        self.state.highlight(rows, "Replace")

    @property
    def focus(self) -> int | None:
        """The row whose SED is shown."""
        return self.state.focus

    @focus.setter
    def focus(self, row: int | None) -> None:
        if row is not None and not 0 <= row < len(self.data):
            raise InputError(f"There is no row {row}: the data have {len(self.data):,}")
        self.state.focus = None if row is None else int(row)

    @property
    def fit(self) -> Any:
        """The finished fit on show, or None. Setting it keeps and shows that fit, with its data."""
        shown = self.state.shown
        return shown.fit if shown is not None and not shown.fit.provisional else None

    @fit.setter
    def fit(self, fit: Any) -> None:
        if fit is None:
            self.state.show(None)
        else:
            fitting.take_in(self.state, Result(fitting.default_name(fit.data, fit.settings), fit))

    @property
    def fits(self) -> dict[str, Any]:
        """Every kept fit, by name."""
        return {result.name: result.fit for result in self.state.results}

    def start_fit(self, name: str = "", **settings: Any) -> None:
        """Press Fit, after changing any of the keyword arguments of `fit`. Returns at once."""
        self.state.configure(**settings)
        fitting.start_fit(self.state, name)

    def wait(self) -> Any:
        """Block until the background work is done, and return `fit`. Raises if a job fails."""
        before = self.state.notice
        self.state.jobs.wait()
        if (notice := self.state.notice) is not before and notice and notice.error:
            raise InputError(notice.text)
        return self.fit

    def save(self, path: PathLike) -> None:
        """Write the workspace: the data, every fit, the settings and the selection."""
        save_workspace(self.state.workspace(), path, self.state.scratch)

    def open(self, path: PathLike) -> None:
        """Reopen a workspace, keeping the fits that are already here."""
        self.state.restore(open_workspace(path))

    def close(self) -> None:
        """Cancel the background work."""
        self.state.jobs.close()

    def __panel__(self) -> pn.Column:
        if self._layout is None:
            self._layout = self._build()
            fitting.keep_compiled(self.state)
        return self._layout

    def _build(self) -> pn.Column:
        state = self.state
        bar, picker, sky, summary = FitBar(state), Picker(state), SkyView(state), Summary(state)
        for view in bar, picker, sky, summary:
            view.wake()
        sky_card = theme.column(sky.controls, picker.layout, sky.layout, classes="card even")
        left = theme.column(sky_card, summary.layout, styles={"flex": "36 1 0", "gap": "6px"})
        self._pages = theme.column(classes="tight", styles={"flex": "64 1 0"})
        self._open_tab("Overview")
        body = theme.row(left, self._pages, classes="body even", sizing_mode="stretch_both")
        size = {"sizing_mode": "stretch_both", "min_height": 620, "min_width": 1000}
        if not is_served():
            size = {"sizing_mode": "stretch_width", "height": NOTEBOOK_HEIGHT, "min_width": 1000}
        parts = self._header(), bar.layout, body, self._toast()
        return theme.dressed(theme.column(*parts, classes="explorer tight", **size))

    def _open_tab(self, name: str) -> None:
        for other, view in self._tabs.items():
            view.wake(other == name)
            view.layout.visible = other == name
        if name not in self._tabs:
            view = self._tabs[name] = TABS[name](self.state)
            view.wake()
            self._pages.append(theme.dressed(view.layout))

    def _header(self) -> pn.Row:
        title = theme.html("", "clip", "dataset")
        tabs = pn.widgets.RadioButtonGroup(
            options=list(TABS), value="Overview", margin=0, css_classes=["nav"]
        )
        tabs.param.watch(lambda event: self._open_tab(event.new), "value")

        def name_data(*_: Any) -> None:
            data = self.state.data
            simulated = theme.badge("simulated", "caution") if data.is_simulated else ""
            warned = theme.badge("warnings under Data", "caution") * bool(data.warnings)
            title.object = f'<div class="line">{simulated}{warned}{escape(data.label)}</div>'

        def show_plots(*_: Any) -> None:
            if tabs.value in ("Data", "Export"):
                tabs.value = "Overview"

        name_data()
        self.state.param.watch(name_data, "data")
        self.state.param.watch(show_plots, "fit_started")
        links = [
            theme.html(f'<a href="{url}" target="_blank">{label} ↗</a>', "link", width=52)
            for label, url in self._links.items()
        ]
        brand = theme.html("<h1>dustgas</h1>", width=78)
        return theme.row(brand, title, tabs, *links, classes="header", height=42)

    def _toast(self) -> pn.Row:
        words = theme.html("", "notice")
        dismiss = theme.button("Dismiss", lambda: self.state.param.update(notice=None))
        toast = theme.row(words, dismiss, classes="toast", visible=False)

        def update(event: Any) -> None:
            if (notice := event.new) is not None:
                words.object = f'<p role="alert" style="margin: 0">{escape(notice.text)}</p>'
                toast.css_classes = ["spaced", "toast", *["error"] * notice.error]
            toast.visible = notice is not None

        self.state.param.watch(update, "notice")
        return toast
