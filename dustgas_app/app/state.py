"""All that one tab knows. Views read it and call its methods; none knows of another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import param

import dustgas_app as dg
from dustgas_app.app import picking
from dustgas_app.app.access import Access
from dustgas_app.app.flags import as_controls
from dustgas_app.app.jobs import Jobs
from dustgas_app.app.queues import CHORES, Job
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.workspace import Result, Workspace, same_measurements, same_rows
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import FitSettings
from dustgas_app.plots import style
from dustgas_app.plots.estimates import Estimates

PICK, HIGHLIGHT, BACKGROUND, EXCLUDE = "Pixels to fit", "Highlight", "Background", "Exclude"
UNDO_STEPS = 30
INSTANT_CHI2 = 3000  # pixels; more go to a thread


class Notice(NamedTuple):
    text: str
    error: bool = False


class State(param.Parameterized):
    data = param.Parameter(doc="Observations, whose mask is the pixels to fit.")
    recipe = param.Parameter(doc="How `data` were made, if the app made them.")
    draft = param.Parameter(Recipe(), doc="The files and options to load next.")
    infos = param.Parameter({}, doc="What each of the draft's files was recognised as.")
    settings = param.Parameter(FitSettings(), doc="For the next fit.")

    results = param.Parameter((), doc="The finished fits.")
    shown = param.Parameter(doc="The Result in the plots, which may be provisional, or None.")
    known = param.Parameter(doc="The Estimates that the plots draw.")
    draw = param.Parameter(doc="The posterior draw to show, or None for the means.")

    selection = param.Parameter(doc="The mask of highlighted rows.")
    focus = param.Parameter(doc="The row whose SED is shown, or None.")
    pins = param.Parameter((), doc="Rows to compare with the focus.")
    target: Any = param.Selector(
        objects=[PICK, HIGHLIGHT, BACKGROUND, EXCLUDE], doc="What the map's lasso does."
    )
    mode: Any = param.Selector(objects=list(picking.MODES))

    map_style = param.Parameter({}, doc="The keyword arguments of `plots.sky` for the map on show.")
    hidden = param.Parameter(frozenset(), doc="The keys of the results left out of comparisons.")

    scores = param.Parameter(doc="The compared fits' keys, and their held-out scores; or None.")

    notice = param.Parameter(doc="A Notice for the user, or None.")
    fit_started = param.Event()
    checked = param.Event(doc="Fires when a slow test of a fit finishes.")

    def __init__(self, data: Observations, recipe: Recipe | None, access: Access) -> None:
        super().__init__()
        self.access = access
        self.jobs = Jobs(self.complain)
        self.history: list[tuple[str, Any]] = []
        self._scratch: TemporaryDirectory[str] | None = None
        self._chi2: Any = None
        self.adopt(data, recipe)

    @property
    def scratch(self) -> Path:
        """A private folder for uploads and exports, which goes when this object does."""
        self._scratch = self._scratch or TemporaryDirectory(prefix="dustgas-")
        return Path(self._scratch.name)

    def tell(self, text: str) -> None:
        self.notice = Notice(text)

    def complain(self, text: str) -> None:
        text = text.replace(f"{self.scratch}/uploads/", "")
        self.notice = Notice(as_controls(text), error=True)

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """For a user's action: bad input becomes a message, and changes nothing."""

        @wraps(action)
        def run(*arguments: Any) -> None:
            try:
                action(*arguments)
            except InputError as error:
                self.complain(str(error))

        return run

    def adopt(self, data: Observations, recipe: Recipe | None, **changes: Any) -> None:
        """Take new data. Fits are kept; one stays on show only while its rows still match."""
        if self.data is None or not same_rows(self.data, data):
            self.history.clear()
            nothing = np.zeros(len(data), bool)
            fresh = {"selection": nothing, "pins": (), "shown": None, "target": PICK}
            changes = fresh | {"focus": picking.clearest(data)} | changes
        if self.data is not None and self.data.band_names != data.band_names:
            changes.setdefault("settings", replace(self.settings, bands=None, calibration={}))
        self._change(data=data, recipe=recipe, **changes)

    def is_prepared(self) -> bool:
        """Whether the data on the map are what the draft would give."""
        return self.recipe == self.draft.portable(self.scratch / "uploads")

    def configure(self, **settings: Any) -> None:
        self._change(settings=replace(self.settings, **settings))

    def show(self, result: Result | None) -> None:
        self._change(shown=result)

    def show_draw(self, draw: int | None) -> None:
        self._change(draw=draw)

    def recall(self, result: Result) -> None:
        """Go back to a fit, with the data, pixels and settings that made it."""
        self.history.append(("mask", self.data.mask))
        self.adopt(result.fit.data, result.recipe, shown=result, settings=result.fit.settings)

    def _change(self, **changes: Any) -> None:
        """Apply changes together with the estimates that follow, so that views redraw once."""
        with param.parameterized.batch_call_watchers(self):
            refit = "data" in changes or "settings" in changes
            self.param.update(**changes)
            if refit:
                self._chi2 = None
            if self.shown is None:
                self._show_least_squares()
            elif self.known is None or (self.known.fit, self.known.draw) != (
                self.shown.fit,
                self.draw,
            ):
                self.jobs.cancel(*self.jobs.of_kind("chi2"))
                self.known = Estimates.of(self.shown.fit, self.draw)

    def _show_least_squares(self) -> None:
        data, settings = self.data, self.settings

        def work(_: object = None) -> Any:
            with suppress(InputError):  # Fit gives the reason, if it is pressed
                return dg.fit_chi2(data, **settings.changed())

        def done(chi2: Any) -> None:
            self._chi2 = chi2
            self.known = Estimates(data, chi2=chi2, settings=settings)

        self.jobs.cancel(*self.jobs.of_kind("chi2"))
        if self._chi2 is None and data.mask.sum() <= INSTANT_CHI2:
            self._chi2 = work()
        elif self._chi2 is None:
            self.jobs.submit(CHORES, Job(name="The χ² fit", kind="chi2", work=work, on_done=done))
        done(self._chi2)

    def staleness(self, result: Result) -> str:
        """Why a result no longer answers the question on screen; empty if it still does."""
        if not same_measurements(result.fit.data, self.data):
            return "the data have changed"
        if not np.array_equal(result.fit.data.mask, self.data.mask):
            return "the pixels to fit have changed"
        return "the settings have changed" if result.fit.settings != self.settings else ""

    def pick(self, rows: Any, mode: str | None = None) -> None:
        """Change the pixels to fit."""
        new = picking.as_mask(rows, self.data)
        self._remember("mask", self.data.mask)
        self._change(data=self.data.select(picking.combine(self.data.mask, new, mode or self.mode)))

    def highlight(self, rows: Any, mode: str | None = None) -> None:
        new = picking.as_mask(rows, self.data)
        self._remember("selection", self.selection)
        self.selection = picking.combine(self.selection, new, mode or self.mode)

    def choose(self, rows: Any) -> None:
        """Pick or highlight, whichever the map is set to do."""
        (self.highlight if self.target == HIGHLIGHT else self.pick)(rows)

    def outline_region(self, ra: np.ndarray, dec: np.ndarray) -> None:
        """Mark sky as background, or as excluded, for the next preparation."""
        kind = "background" if self.target == BACKGROUND else "exclude"
        self._remember("draft", self.draft)
        self.draft = self.draft.with_region(kind, ra, dec, self.mode)

    def _remember(self, what: str, value: Any) -> None:
        self.history[:] = [*self.history[1 - UNDO_STEPS :], (what, value)]

    def undo(self) -> None:
        if not self.history:
            raise InputError("There is nothing to undo")
        what, value = self.history.pop()
        if what == "mask":
            self._change(data=self.data.select(value))
        elif what == "draft":
            self.draft = replace(self.draft, regions=value.regions)
        else:
            self.selection = value

    def toggle_pin(self) -> None:
        if self.focus in self.pins:
            self.pins = tuple(row for row in self.pins if row != self.focus)
        elif len(self.pins) == len(style.OTHERS):
            raise InputError(f"At most {len(style.OTHERS)} pixels can be pinned: unpin one first")
        elif self.focus is not None:
            self.pins = (*self.pins, self.focus)

    def compared(self) -> dict[str, Any]:
        """The fits to overlay, by name. The first is the reference."""
        return {r.name: r.fit for r in self.results if r.key not in self.hidden}

    def compared_keys(self) -> dict[str, Any]:
        return {r.name: r.key for r in self.results if r.key not in self.hidden}

    def workspace(self) -> Workspace:
        return Workspace(
            data=self.data,
            recipe=self.recipe,
            settings=self.settings,
            results=self.results,
            shown=self.shown if self.shown in self.results else None,
            selection=self.selection,
            focus=self.focus,
            pins=self.pins,
        )

    def restore(self, saved: Workspace) -> None:
        """Open a workspace. Fits that are already here are kept beside its own."""
        results = list(self.results)
        for result in saved.results:
            result.name = unused_name(result.name, results)
            results.append(result)
        self.history.clear()
        self.adopt(
            saved.data,
            saved.recipe,
            results=tuple(results),
            target=HIGHLIGHT if saved.shown else PICK,
            **{
                name: getattr(saved, name)
                for name in ("settings", "shown", "selection", "focus", "pins")
            },
        )


def unused_name(name: str, results: Any) -> str:
    taken = {result.name for result in results}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(n for n in numbered if n not in taken)
