"""Marks and frames that several lessons share, heavy enough for a projector."""

from typing import Any

import holoviews as hv
import numpy as np

from dustgas_app.app.learn.lesson import Trial
from dustgas_app.plots import marks, scatter, style
from dustgas_app.plots.marks import Limits

LINE = 3.5
NOTHING = np.empty(0)
_LOOKS = {
    "Truth": (style.TRUTH, "square", 0.7),
    "χ²": (style.CHI2, "triangle", 1.15),
    "HB": (style.HB, "circle", 1.0),
}


def points(x: Any, y: Any, whose: str, *, size: float | None = None, **look: Any) -> hv.Points:
    """`whose` is "Truth", "χ²" or "HB"."""
    colour, marker, scale = _LOOKS[whose]
    size = scale * (size or (9 if len(x) < 200 else 6))
    look = {"label": whose, "alpha": 0.8, **look}
    return marks.dots(x, y, colour, marker=marker, size=size, **look)


def t_beta_points(trial: Trial, whose: str, **look: Any) -> hv.Points:
    known = trial.known
    values = {"Truth": known.truth, "χ²": known.least_squares, "HB": known.hb}[whose]
    return points(values("T"), values("beta"), whose, **look)


def population_contour(trial: Trial, label: str = "") -> hv.Curve:
    """Empty until there is a fit: a plot redraws faster if its layers stay the same."""
    if (fit := trial.usable()) is None:
        return marks.lines(NOTHING, NOTHING, style.TREND, label, width=2.5)
    return scatter.population_contour(fit, style.TREND, label).opts(line_width=2.5, backend="bokeh")


def t_beta_frame(layers: list[Any], T: Limits, beta: Limits) -> hv.Overlay:
    return marks.frame(layers, xlabel=style.label("T"), ylabel="β", xlim=T, ylim=beta)


def projected(plot: hv.Overlay) -> hv.Overlay:
    """With lettering in proportion to the page's, which grows with the screen."""
    look = marks.options(plot)
    legend = {"label_text_font_size": "0.95em", "glyph_width": 18, "glyph_height": 18}
    look |= {
        "fontsize": {"labels": "1em", "ticks": "0.9em"},
        "legend_opts": look["legend_opts"] | legend,
    }
    return hv.Overlay(list(plot)).opts(**look, backend="bokeh")
