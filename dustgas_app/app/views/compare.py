"""The Compare tab: named fits overlaid, and the posterior of their differences."""

from functools import partial
from html import escape
from typing import Any

import numpy as np
import panel as pn

from dustgas_app import plots
from dustgas_app.app import fitting, theme
from dustgas_app.app.canvas import Canvas
from dustgas_app.app.state import State
from dustgas_app.app.views.card import Card, Group
from dustgas_app.app.views.words import mean_and_sd, trust_badges
from dustgas_app.app.workspace import Result
from dustgas_app.errors import InputError
from dustgas_app.plots import comparison
from dustgas_app.plots.estimates import Estimates

PAIRS = {
    "T–β": ("T", "beta"),
    "CO–IR": ("log_co", "fitted_power"),
    "T–CO": ("log_co", "T"),
    "Dust–CO": ("log_co", "amount"),
    "β–N": ("column", "beta"),
    "T–N": ("column", "T"),
}
PARAMETERS = {"slope": "slope", "intercept": "intercept", "rho_T_beta": "ρ(T, β)"}


def overlaid(state: State, pair: str) -> Any:
    if not (fits := state.compared()):
        raise InputError(
            "Every fit is kept here. Fit two regions, models or galaxies to compare them."
        )
    first = Estimates.of(next(iter(fits.values())))
    return plots.overlay(fits, *(getattr(first, name, name) for name in PAIRS[pair]))


def difference(state: State, parameter: str) -> Any:
    if len(fits := state.compared()) < 2:
        raise InputError("Needs two fits.")
    return plots.difference(fits, parameter)


def _doubts(state: State) -> str:
    unconverged = any(not fit.converged for fit in state.compared().values())
    return theme.badge("includes a fit that has not converged", "bad") * unconverged


def _bare(plot: Any) -> Any:
    """The list of fits is the legend."""
    return plot.opts(show_legend=False, backend="bokeh")


def _overlay_card(state: State, name: str, default: str) -> Card:
    pair = pn.widgets.Select(options=list(PAIRS), value=default, width=96, margin=0)

    def draw() -> tuple[str, Any]:
        plot = _bare(overlaid(state, pair.value))
        lines = {fit.data.co_line for fit in state.compared().values() if fit.data.co is not None}
        mixed = "log_co" in PAIRS[pair.value] and len(lines) > 1
        return _doubts(state) + (
            "The CO transitions differ" if mixed else "Posterior means of the pixels"
        ), plot

    card = Card(
        state, name, "Overlay", draw, depends=("results", "hidden"), tools=(pair,), flagged=False
    )
    card.follow(card.redraw, "value", source=pair)
    return card


def _difference_card(state: State, parameter: str) -> Card:
    def draw() -> tuple[str, Any]:
        plot = _bare(difference(state, parameter))
        colours = comparison.colours(state.compared())
        parts = [
            f'<span style="color: {colours[name]}">●</span> {mean_and_sd(draws)}, '
            f"P(&gt; 0) = {np.mean(draws > 0):.2f}"
            for name, found in comparison.differences(state.compared()).items()
            if parameter in found and len(draws := found[parameter].values)
        ]
        return _doubts(state) + " ".join(parts), plot

    title = f"Δ {PARAMETERS[parameter]}, from the first"
    return Card(
        state,
        f"delta_{parameter}",
        title,
        draw,
        depends=("results", "hidden"),
        flagged=False,
        canvas=Canvas(f"delta_{parameter}"),
    )


def _fit_row(state: State, result: Result, colour: str) -> pn.Row:
    def include(event: Any) -> None:
        state.hidden = state.hidden - {result.key} if event.new else state.hidden | {result.key}

    ticked = pn.widgets.Checkbox(value=result.key not in state.hidden, margin=0, width=18)
    ticked.param.watch(include, "value")
    name = pn.widgets.TextInput(
        value=result.name, width=300, margin=0, max_length=80, css_classes=["name"]
    )
    name.param.watch(lambda event: fitting.rename(state, result, event.new), "value")
    fit = result.fit
    about = f"{fit.settings.title}, {len(fit.pixels):,} px, {fit.data.label}"
    badges = trust_badges(state, result, stale=False)
    delete = theme.button(
        "Delete", lambda: _confirm(delete, partial(fitting.delete, state, result)), "small"
    )
    return theme.row(
        ticked,
        theme.html(f'<span style="color: {colour}; font-size: 18px">●</span>', width=14),
        name,
        theme.html(
            f'<div class="line">{badges}<span class="muted">{escape(about)}</span></div>', "clip"
        ),
        theme.button("Show", partial(state.recall, result), "small"),
        delete,
        classes="bar kept",
    )


def _confirm(button: Any, action: Any) -> None:
    if button.label == "Delete":
        button.label = "Really delete?"
    else:
        action()


def _scores(state: State) -> str:
    if state.scores is None or state.scores[0] != state.compared_keys():
        return ""
    table = state.scores[1]
    gaps = [
        f"{name}: {row.difference:.0f} ± {row.difference_sd:.0f}".replace(": -", ": −")
        for name, row in table.iloc[1:].iterrows()
    ]
    return escape(f"{table.attrs['verdict']} Log score against the best, for {'; '.join(gaps)}.")


def compare(state: State) -> Group:
    overlays = [
        _overlay_card(state, "overlay", "T–β"),
        _overlay_card(state, "second_overlay", "CO–IR"),
    ]
    deltas = [_difference_card(state, parameter) for parameter in PARAMETERS]
    listing = theme.column(
        sizing_mode="stretch_width", classes="scroll stack", styles={"max-height": "132px"}
    )
    start = state.guarded(partial(fitting.start_scoring, state))
    score = theme.button("Compare by held-out prediction", start, "small")
    scores = theme.html("", "scores")
    layout = theme.column(
        theme.column(
            theme.row(theme.html("<h2>Fits</h2>"), score),
            listing,
            scores,
            classes="card padded",
            sizing_mode="stretch_width",
            styles={"flex": "none"},
        ),
        theme.row(
            *(card.layout for card in overlays),
            sizing_mode="stretch_both",
            styles={"flex": "5 1 0"},
        ),
        theme.row(
            *(card.layout for card in deltas), sizing_mode="stretch_both", styles={"flex": "3 1 0"}
        ),
    )

    def list_fits() -> None:
        colours = comparison.colours(state.compared())
        rows = [
            _fit_row(state, result, colours.get(result.name, "transparent"))
            for result in state.results
        ]
        empty = [
            theme.html(
                '<span class="muted">None yet. Each fit is kept here, to rename and compare.</span>'
            )
        ]
        listing.objects = [theme.dressed(row) for row in rows or empty]

    group = Group(state, layout, *overlays, *deltas)
    group.follow(list_fits, "results", "hidden")
    group.follow(lambda: scores.param.update(object=_scores(state)), "results", "hidden", "scores")
    return group
