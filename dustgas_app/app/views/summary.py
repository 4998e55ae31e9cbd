"""The population parameters of the fit on show."""

from html import escape
from typing import Any

from dustgas_app.app import theme
from dustgas_app.app.state import State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.words import counted, number, subscripted, trust_badges
from dustgas_app.physics.quantities import POPULATION_QUANTITIES
from dustgas_app.plots import style
from dustgas_app.plots.matrix import MAIN_PARAMETERS


def summary_table(fit: Any) -> str:
    summary = fit.summary()
    true = fit.data.truth.population if fit.data.truth else {}
    first = [name for name in MAIN_PARAMETERS if name in summary.index]
    rows = []
    for name, row in summary.loc[[*first, *summary.index.difference(first, sort=False)]].iterrows():
        unit = style.unit(name) if name in POPULATION_QUANTITIES else ""
        short = f' <span class="muted">[{unit}]</span>' if 0 < len(unit) < 4 else ""
        symbol = subscripted(style.symbol(name)).replace("[", " ").replace("]", "")
        cells = [
            f'<span title="{escape(style.label(name))}">{symbol}{short}</span>',
            number(row["mean"], row["sd"]),
            f"{number(row['hpd_low'], row['sd'])} to {number(row['hpd_high'], row['sd'])}",
            *([number(true[name], row["sd"]) if name in true else ""] if true else []),
            number(row["ess"], 10),
            f'<span class="{"warn" * (row["r_hat"] >= 1.01)}">{number(row["r_hat"], 0.01)}</span>',
        ]
        rows.append(cells)
    return theme.table(["", "Mean", "95% HPD", *["Truth"] * bool(true), "ESS", "R-hat"], rows)


class Summary(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.heading = theme.html("", "clip", height=20)
        self.table = theme.html("", "scroll", "summary", sizing_mode="stretch_both")
        size = {"flex": "0 0 29%", "min-height": "150px"}
        self.layout = theme.column(self.heading, self.table, classes="card tight", styles=size)
        self.follow(self._fill, "known")
        self.follow(self._label, "shown", "data", "settings", "selection")

    def _fill(self) -> None:
        if self.state.shown is None:
            self.table.object = (
                '<p class="muted">Means, 95% intervals and convergence appear here after a fit.</p>'
            )
        else:
            self.table.object = summary_table(self.state.shown.fit)

    def _label(self) -> None:
        state, parts = self.state, []
        if state.shown is not None:
            fit = state.shown.fit
            parts.append(f"{fit.settings.title}, {counted(len(fit.pixels), fit.data)}")
        if state.selection.any():
            parts.append(f"{state.selection.sum():,} highlighted")
        self.heading.object = (
            f'<div class="line"><h2>Population</h2>{trust_badges(state, state.shown)}'
            f'<span class="muted">{" · ".join(parts)}</span></div>'
        )
