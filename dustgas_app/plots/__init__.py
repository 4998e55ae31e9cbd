"""Pure functions from data and fits to HoloViews objects. `save_figure` writes any for a paper."""

from dustgas_app.plots.checks import calibration, holdout, predictive_check
from dustgas_app.plots.comparison import difference, overlay
from dustgas_app.plots.maps import sky
from dustgas_app.plots.matrix import corner, pairs, traces
from dustgas_app.plots.paper import save_figure, to_matplotlib
from dustgas_app.plots.scatter import beta_n, co_ir, relation, sigma_co, t_beta, t_co, t_n
from dustgas_app.plots.spectrum import sed

__all__ = [
    "beta_n",
    "calibration",
    "co_ir",
    "corner",
    "difference",
    "holdout",
    "overlay",
    "pairs",
    "predictive_check",
    "relation",
    "save_figure",
    "sed",
    "sigma_co",
    "sky",
    "t_beta",
    "t_co",
    "t_n",
    "to_matplotlib",
    "traces",
]
