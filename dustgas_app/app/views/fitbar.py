"""The Fit button, a running fit's progress, and whether the result can be trusted."""

from html import escape
from typing import Any

import panel as pn

from dustgas_app.app import fitting, theme
from dustgas_app.app.queues import FITS
from dustgas_app.app.state import State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.settings import SettingsForm
from dustgas_app.app.views.words import counted, trust_badges


class FitBar(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.fit = theme.button(
            "Fit", state.guarded(lambda: fitting.start_fit(state)), "primary", "fit"
        )
        self.cancel = theme.button("Cancel", lambda: fitting.cancel_fit(state), visible=False)
        self.status = theme.html("", "clip", "status")
        self.fits = pn.widgets.Select(width=320, margin=0, css_classes=["fits"])
        self.fits.param.watch(self._chosen, "value")
        settings = theme.disclosure("Settings", self._settings, 620)
        parts = self.fit, settings, self.cancel, self.status, self.fits
        self.layout = theme.row(*parts, classes="actions", height=46)
        self._listing = False
        self.follow(self._update, "data", "shown", "settings")
        self.follow(self._update, "progress", source=state.jobs)
        self.follow(self._list, "results", "shown")

    def _settings(self) -> Any:
        form = SettingsForm(self.state)
        form.wake()
        return form.layout

    def _update(self) -> None:
        fits = self.state.jobs.of_kind("fit")
        pixels = counted(int(self.state.data.mask.sum()), self.state.data)
        self.fit.label = f"Fit {pixels}"
        self.cancel.visible = bool(fits)
        self.status.object = self._progress(fits) if fits else self._verdict()

    def _progress(self, fits: list[Any]) -> str:
        job = fits[0]
        words = (
            f"{job.stage[:1].upper()}{job.stage[1:]}, {job.fraction:.0%}"
            if job.stage
            else "Starting"
        )
        if not job.started:
            ahead = FITS.ahead_of(job)
            words = f"Queued behind {ahead} from other tabs" if ahead else "Queued"
        if len(fits) > 1:
            words += f" · {len(fits) - 1} more queued"
        badges = trust_badges(self.state, self.state.shown, only_doubts=True)
        return (
            f'<div class="line">{badges}{escape(words)}</div>'
            f'<div class="meter"><div style="width: {job.fraction:.0%}"></div></div>'
        )

    def _verdict(self) -> str:
        state, result = self.state, self.state.shown
        for kind in "load", "restore":
            if jobs := state.jobs.of_kind(kind):
                return f"{theme.badge('working', 'caution')}{escape(jobs[0].name)}…"
        if result is None:
            words = "Press Fit, or first lasso a region on the map. Load your own files under Data."
            if state.results:
                words = "Not fitted yet. Earlier fits are kept in the list on the right."
            return f'<div class="two-lines">{words}</div>'
        words = result.fit.verdict
        if reason := state.staleness(result):
            words = f"Since this fit, {reason}: press Fit to bring it up to date."
        words = escape(words)
        badges = trust_badges(state, result, only_doubts=True) or theme.badge("✓", "good")
        return f'<div class="two-lines" title="{words}">{badges}{words}</div>'

    def _list(self) -> None:
        state = self.state
        names = {f"Fit: {result.name}": result.key for result in state.results}
        shown = state.shown.key if state.shown in state.results else ""
        self._listing = True
        self.fits.param.update(
            options={"No fit shown": "", **names}, value=shown, visible=bool(names)
        )
        self._listing = False

    def _chosen(self, event: Any) -> None:
        if self._listing:
            return
        if result := next((r for r in self.state.results if r.key == event.new), None):
            self.state.recall(result)
        else:
            self.state.show(None)
