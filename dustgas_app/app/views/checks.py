"""The Population and Checks tabs: convergence, calibration and prediction."""

from functools import partial
from html import escape
from typing import Any

import numpy as np

import dustgas_app as dg
from dustgas_app import plots
from dustgas_app.app import fitting, theme
from dustgas_app.app.canvas import Canvas
from dustgas_app.app.state import State
from dustgas_app.app.views.card import Card, Group, View
from dustgas_app.app.views.words import mean_and_sd, number, subscripted
from dustgas_app.errors import InputError
from dustgas_app.plots import memo, style

HOLDOUT, ZERO_LEVEL = "hold-out test", "zero-level test"
RELATIONS = {
    "spearman_T_beta": "Spearman's ρ(T, β)",
    "beta_on_N_slope_log_N": "β on log N: slope",
    "beta_on_N_intercept": "β on log N: intercept",
    "beta_on_N_scatter": "β on log N: scatter",
    "beta_on_N_T_slope_log_N": "β on log N and log T: slope in N",
    "beta_on_N_T_slope_log_T": "β on log N and log T: slope in T",
    "log_T_on_co_slope_log_co": "log T on log I<sub>CO</sub>: slope",
}


def shown_fit(state: State) -> Any:
    if state.shown is None:
        raise InputError("This appears after a fit: press Fit.")
    return state.shown.fit


def population(state: State) -> Group:
    def corner() -> tuple[str, Any]:
        return "68% and 95% posterior regions, and their correlations", plots.corner(
            shown_fit(state)
        )

    def traces() -> tuple[str, Any]:
        return "Chains should overlap, and not drift", plots.traces(shown_fit(state))

    cards = (
        Card(state, "corner", "Population parameters", corner, canvas=Canvas("corner")),
        Card(state, "traces", "Traces", traces, canvas=Canvas("traces")),
    )
    cards[0].layout.styles = {"min-width": "66%"}
    return Group(
        state, theme.row(*(card.layout for card in cards), sizing_mode="stretch_both"), *cards
    )


def _zero_level_table(trials: Any) -> str:
    names = [name for name in ("mu_T", "mu_beta", "rho_T_beta", "slope") if name in trials]
    rows = [
        [
            f"{label}{'' if row['converged'] else ' ' + theme.badge('not converged', 'bad')}",
            *(number(row[name], 0.1) for name in names),
        ]
        for label, row in trials.iterrows()
    ]
    return theme.table(["Zero levels", *(subscripted(style.label(name)) for name in names)], rows)


class Report(View):
    """The verdict, the fit's notes, Kelly's regressions and the zero-level test."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.words = theme.html("", "scroll", "report", sizing_mode="stretch_both")
        start = state.guarded(partial(fitting.start_test, state, ZERO_LEVEL, dg.zero_level_test))
        top = theme.row(
            theme.html("<h2>Report</h2>"), theme.button("Test the zero levels", start, "small")
        )
        self.layout = theme.column(top, self.words, classes="card even")
        self.follow(self._write, "known", "checked")

    def _write(self) -> None:
        if (result := self.state.shown) is None:
            self.words.object = '<p class="muted">This appears after a fit: press Fit.</p>'
            return
        fit, counts = result.fit, result.fit.chi2.attrs
        lines = [fit.verdict, *fit.notes]
        if counts["at_bound"] or counts["failed"]:
            lines.append(
                f"χ² reached a bound in {counts['at_bound']:,} pixels and failed in "
                f"{counts['failed']:,}; their χ² values are not drawn."
            )
        text = "".join(f"<p>{escape(line)}</p>" for line in lines)
        if ZERO_LEVEL in result.checks:
            text += _zero_level_table(result.checks[ZERO_LEVEL])
        if fit.hierarchical and not fit.provisional:
            found = memo.relations(fit)
            rows = [
                [label, mean_and_sd(found[name].values)]
                for name, label in RELATIONS.items()
                if name in found
            ]
            text += theme.table(["Over the pixels", "Posterior"], rows)
        self.words.object = text


def checks(state: State) -> Group:
    def finished() -> Any:
        if shown_fit(state).provisional:
            raise InputError("This appears when the fit has finished.")
        return shown_fit(state)

    def calibration() -> tuple[str, Any]:
        return "Factors far outside their priors mean a wrong unit or SED shape", plots.calibration(
            shown_fit(state)
        )

    def predictive() -> tuple[str, Any]:
        p = memo.p_values(finished()).values
        inside = np.mean(abs(p[np.isfinite(p)] - 0.5) <= 0.475)
        return (
            f"{inside:.1%} of the data lie within their 95% predictive intervals",
            plots.predictive_check(finished()),
        )

    def holdout() -> tuple[str, Any]:
        finished()
        if (test := state.shown.checks.get(HOLDOUT)) is None:
            raise InputError(
                "Run hides a tenth of the photometry, fits again, "
                "and shows how well HB and χ² predict it."
            )
        misses = f'<span class="hb">HB {test.hb_median:.2f}σ</span> · '
        misses += f'<span class="chi2">χ² {test.chi2_median:.2f}σ</span>'
        doubt = "" if test.attrs["converged"] else theme.badge("refit not converged", "bad")
        return f"{doubt}Median miss: {misses}", plots.holdout(test)

    run = theme.button(
        "Run", state.guarded(partial(fitting.start_test, state, HOLDOUT, dg.holdout_test)), "small"
    )
    views = [
        Card(state, "calibration", "Calibration against its prior", calibration),
        Card(state, "predictive", "Predictive check", predictive),
        Card(
            state, "holdout", "Hold-out test", holdout, depends=("known", "checked"), tools=(run,)
        ),
        Report(state),
    ]
    return Group.grid(state, *views)
