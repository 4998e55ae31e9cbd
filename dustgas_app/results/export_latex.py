"""A fit's summary as a LaTeX table that needs no package."""

import math
import re
from typing import TYPE_CHECKING

from dustgas_app.data.writing import as_fits_text
from dustgas_app.files import CREATOR

if TYPE_CHECKING:
    from dustgas_app.results.fit import Fit

SYMBOLS = {
    "mu_T": r"$\mu_T$ (K)",
    "sigma_T": r"$\sigma_T$ (K)",
    "mu_beta": r"$\mu_\beta$",
    "sigma_beta": r"$\sigma_\beta$",
    "rho_T_beta": r"$\rho_{T,\beta}$",
    "mu_log_co": r"mean $\log I_\mathrm{CO}$ (K\,km\,s$^{-1}$)",
    "sigma_log_co": r"$\sigma(\log I_\mathrm{CO})$ (dex)",
    "slope": "slope $n$",
    "intercept": "intercept $A$ (cgs)",
    "scatter": "scatter (dex)",
    "slope_log_T_co": r"$\log T$--$\log I_\mathrm{CO}$ slope",
    "mu_beta_change": r"mean $\Delta\beta$",
    "sigma_beta_change": r"$\sigma(\Delta\beta)$",
    "cold_T": r"$T_\mathrm{cold}$ (K)",
    "cold_ratio": r"$M_\mathrm{cold}/M_\mathrm{warm}$",
    "filling": "filling factor",
    "excess_noise": "excess noise",
    "outlier_share": "outlier share",
}
ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def escape(text: str) -> str:
    """So that it prints as written. Latin letters with accents are left to LaTeX's UTF-8."""
    latin = re.sub(r"[^ -~À-ſ]+", lambda found: as_fits_text(found[0]) or " ", text)
    return latin.translate(str.maketrans(ESCAPES))


def summary_latex(fit: Fit) -> str:
    rows = []
    for name, row in fit.summary().iterrows():
        # Two figures of the uncertainty.
        places = min(max(1 - math.floor(math.log10(row["sd"])), 0), 6) if row["sd"] > 0 else 2
        mean, low, high = (f"{row[key]:.{places}f}" for key in ("mean", "hpd_low", "hpd_high"))
        checks = f"{row['ess']:.0f} & {row['r_hat']:.3f}" if row["ess"] > 0 else "-- & --"
        label = SYMBOLS.get(name) or escape(name.replace("[", " (").replace("]", ")"))
        rows.append(rf"{label} & ${mean}$ & $[{low},\,{high}]$ & {checks} \\")
    line = f", CO({fit.data.co_line})" if fit.data.co_line else ""
    caption = f"{fit.data.label}: the {fit.settings.title} model, {len(fit.pixels)} pixels{line}."
    warning = [] if fit.converged else [r"\multicolumn{5}{c}{\textbf{Not converged}} \\"]
    lines = [
        f"% Written by {CREATOR}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(caption)} {escape(fit.verdict)}}}",
        r"\begin{tabular}{lrrrr}",
        r"\hline",
        *warning,
        r"Parameter & Mean & 95\% HPD & ESS & $\hat{R}$ \\",
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
