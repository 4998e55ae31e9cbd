"""What the map's lasso does, and the other ways to choose pixels."""

from typing import Any

import panel as pn

from dustgas_app.app import picking, theme
from dustgas_app.app.state import BACKGROUND, EXCLUDE, HIGHLIGHT, PICK, State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.upload import uploader
from dustgas_app.data import areas
from dustgas_app.errors import InputError


class Picker(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.target = pn.widgets.RadioButtonGroup(options=[PICK, HIGHLIGHT], margin=0)
        self.mode = pn.widgets.Select(
            options=list(picking.MODES), margin=0, width=88, css_classes=["mode"]
        )
        self.target.param.watch(lambda event: state.param.update(target=event.new), "value")
        self.mode.param.watch(lambda event: state.param.update(mode=event.new), "value")
        undo = theme.button("Undo", state.guarded(state.undo))
        more = theme.disclosure("More", self._more, 330)
        label = theme.html('<span class="muted">Lasso</span>', width=36)
        self.layout = theme.row(label, self.target, self.mode, undo, more, classes="bar wrap")
        self.follow(self._update, "target", "mode")

    def _update(self) -> None:
        target = self.state.target
        regions = target in (BACKGROUND, EXCLUDE)
        self.target.param.update(options=[PICK, target if regions else HIGHLIGHT], value=target)
        self.mode.value = self.state.mode

    def _more(self) -> Any:
        state = self.state
        quantity = pn.widgets.Select(options=list(picking.THRESHOLDS), width=118, margin=0)
        level = theme.FloatField(value=3, width=74, margin=0, css_classes=["threshold"])

        def set_all(rows: Any) -> None:
            (state.highlight if state.target == HIGHLIGHT else state.pick)(rows, "Replace")

        def current() -> Any:
            return state.selection if state.target == HIGHLIGHT else state.data.mask

        def by_threshold() -> None:
            if level.value is None:
                raise InputError("Enter a threshold")
            state.choose(picking.above(state.data, quantity.value, level.value))

        def by_region(name: str, content: bytes) -> None:
            data, text = state.data, content.decode("utf-8-sig", "replace") + "\n"
            if data.ra is None:
                raise InputError(f"{name}: these data have no sky positions to pick by")
            try:
                inside = (
                    areas.inside_grid(text, data.grid)
                    if data.grid
                    else areas.inside_positions(text, data.ra, data.dec)
                )
            except InputError as error:
                raise InputError(f"{name}: {str(error).removeprefix('region: ')}") from None
            if not inside.any():
                raise InputError(f"{name}: its regions hold none of these data")
            state.choose(inside)

        def fit_highlighted() -> None:
            if not state.selection.any():
                raise InputError("Nothing is highlighted: lasso some pixels in a plot first")
            state.pick(state.selection, "Replace")
            state.param.update(target=PICK, selection=state.selection & False)

        return theme.column(
            theme.row(
                theme.button("All", lambda: set_all(slice(None))),
                theme.button("None", lambda: set_all(None)),
                theme.button("Invert", lambda: set_all(~current())),
                theme.button("Pick the highlighted", state.guarded(fit_highlighted)),
            ),
            theme.html("<h2>By threshold</h2>"),
            theme.row(
                quantity,
                theme.html("&gt;", width=10),
                level,
                theme.button("Apply", state.guarded(by_threshold)),
                classes="bar",
            ),
            theme.html(
                '<p class="muted">A cut on a pixel\'s own flux selects on its brightness, and so '
                "flattens the slope against CO. Outlining a region does not.</p>"
            ),
            theme.html("<h2>From a DS9 region file</h2>"),
            uploader(state.guarded(by_region), multiple=False, css_classes=["regions"]),
            sizing_mode="stretch_width",
        )
