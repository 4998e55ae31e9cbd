"""The linked scatter plots, with the numbers that go above each."""

from typing import Any

import numpy as np
import panel as pn

from dustgas_app.app import theme
from dustgas_app.app.state import State
from dustgas_app.app.views.card import Group, LinkedCard
from dustgas_app.app.views.sed import SedCard
from dustgas_app.app.views.words import mean_and_sd, number, plus_minus, subscripted
from dustgas_app.errors import InputError
from dustgas_app.plots import marks, matrix, scatter, style
from dustgas_app.plots.estimates import Estimates


def estimates(state: State) -> Estimates:
    """Raises InputError, saying what to do, while there is nothing to draw."""
    known = state.known
    if known.fit is None and known.chi2 is None:
        if state.jobs.of_kind("chi2"):
            raise InputError("Fitting χ² to each pixel…")
        if state.data.mask.any():
            raise InputError("These pixels cannot be fitted with these settings. Fit says why.")
        raise InputError("Lasso some pixels on the map, then press Fit.")
    return known


def _caption(known: Estimates, x: str, y: str) -> str:
    fit, hb, chi2, truth = known.fit, "", "", None
    attrs = known.chi2.attrs if known.chi2 is not None else {}
    true = known.data.truth.population if known.data.truth else {}
    if (x, y) == ("T", "beta"):
        if fit is not None and fit.hierarchical and fit.settings.fixed_beta is None:
            hb = f"ρ = {mean_and_sd(fit.posterior['rho_T_beta'].values)}"
        if np.isfinite(attrs.get("rho_T_beta", np.nan)):
            chi2 = f"ρ = {number(attrs['rho_T_beta'], 0.1)}"
        truth = true.get("rho_T_beta")
    elif (x, y) == ("log_co", known.fitted_power):
        if fit is not None and fit.has_line:
            hb = f"slope {mean_and_sd(fit.posterior['slope'].values)}"
        if np.isfinite(attrs.get("slope", np.nan)):
            chi2 = f"slope {plus_minus(attrs['slope'], attrs['slope_err'])}"
        truth = true.get("slope")
    elif (x, y) == ("log_co", "T") and fit is not None and "slope_log_T_co" in fit.posterior:
        hb = f"log–log slope {mean_and_sd(fit.posterior['slope_log_T_co'].values)}"
    parts = [f'<span class="hb">HB {hb}</span>'] if hb else []
    parts += [f'<span class="chi2">χ² {chi2}</span>'] if chi2 else []
    parts += [f"truth {number(truth, 0.1)}"] if truth is not None else []
    if fit is None:
        parts.append("press Fit for the HB posterior")
    if known.draw is not None and fit is not None:
        parts.append(f"posterior draw {known.draw % fit.pixel_draws.sizes['sample'] + 1}")
    if (count := len(known.positions(x, y).rows)) > marks.MAX_DOTS:
        parts.append(f"{marks.MAX_DOTS:,} of {count:,} drawn")
    return " · ".join(parts)


def plotted(state: State, x: str, y: str) -> tuple[str, str, Any, Any]:
    """A card's contents. `x` and `y` may be "column", "amount" or "fitted_power"."""
    known = estimates(state)
    x, y = (getattr(known, name, name) for name in (x, y))
    if (x, y) == ("T", "beta"):
        plot = scatter.t_beta(known, pins=state.pins)
    elif (x, y) == ("log_co", known.fitted_power):
        plot = scatter.co_ir(known)
    else:
        plot = scatter.relation(known, x, y)
    title = " against ".join(
        subscripted(style.symbol(name).removeprefix("log ")) for name in (y, x)
    )
    return title, _caption(known, x, y), plot, known.positions(x, y)


def _card(
    state: State,
    name: str,
    with_co: tuple[str, str],
    without: tuple[str, str] | None = None,
    **options: Any,
) -> LinkedCard:
    def draw() -> tuple[str, str, Any, Any]:
        return plotted(state, *(without if without and state.known.data.co is None else with_co))

    return LinkedCard(state, name, draw, **options)


def overview(state: State) -> Group:
    """The first screen. Without CO, Kelly's β–N and T–N take the place of the CO plots."""
    cards = [
        _card(state, "t_beta", ("T", "beta"), depends=("known", "pins")),
        _card(state, "co_ir", ("log_co", "fitted_power"), ("column", "beta")),
        SedCard(state),
        _card(state, "t_co", ("log_co", "T"), ("column", "T")),
    ]
    return Group.grid(state, *cards)


def _draw_controls(state: State, group: Group) -> pn.Row:
    """Means are shrunk toward the population; one draw shows its real scatter."""
    rng = np.random.default_rng()
    choice = pn.widgets.RadioButtonGroup(options=["Posterior means", "One random draw"], margin=0)
    again = theme.button("Another draw", lambda: state.show_draw(int(rng.integers(10**6))))

    def chosen(event: Any) -> None:
        if (event.new == choice.options[0]) != (state.draw is None):
            state.show_draw(None if state.draw is not None else int(rng.integers(10**6)))

    def update() -> None:
        choice.param.update(value=choice.options[state.draw is not None], disabled=not state.shown)
        again.visible = state.draw is not None

    choice.param.watch(chosen, "value")
    group.follow(update, "draw", "shown")
    return theme.row(choice, again, classes="bar")


def more_relations(state: State) -> Group:
    x, y = (pn.widgets.Select(width=104, margin=0) for _ in "xy")

    def any_pair() -> tuple[str, str, Any, Any]:
        names = estimates(state).quantities
        if not {x.value, y.value} <= set(names) or x.value == y.value:
            raise InputError("Choose two different quantities.")
        return "Any pair", *plotted(state, str(x.value), str(y.value))[1:]

    def list_quantities(*_: Any) -> None:
        names = state.known.quantities
        options = {style.symbol(name): name for name in names}
        for widget, default in (x, names[2]), (y, "T"):
            if widget.options != options:
                widget.param.update(options=options, value=default)

    list_quantities()
    state.param.watch(list_quantities, "known")
    free = LinkedCard(state, "any_pair", any_pair, tools=(y, theme.html("vs", width=14), x))
    for widget in x, y:
        free.follow(free.redraw, "value", source=widget)
    cards = [
        _card(state, "sigma_co", ("log_co", "amount"), ("column", "fitted_power")),
        _card(state, "beta_n", ("column", "beta")),
        _card(state, "t_n", ("column", "T")),
        free,
    ]
    group = Group.grid(state, *cards)
    group.layout.insert(0, _draw_controls(state, group))
    return group


def pair_plot(state: State) -> Group:
    def draw() -> tuple[str, str, Any, Any]:
        known = estimates(state)
        caption = "Histograms on the diagonal and correlations above it. Lasso in any panel."
        return "All pairs", caption, matrix.pairs(known), matrix.pair_positions(known)

    card = LinkedCard(state, "pairs", draw)
    group = Group(state, theme.column(card.layout), card)
    group.layout.insert(0, _draw_controls(state, group))
    return group
