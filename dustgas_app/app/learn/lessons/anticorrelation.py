"""Lesson 2: noise makes χ² fits of T and β anticorrelate (Kelly et al. 2012)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np
from scipy import stats

from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.plots import marks, style

LIMITS = (9.0, 35.0), (0.3, 3.4)
MOST_LINES = 130


def _ellipse(values: Callable[[str], np.ndarray], colour: str) -> hv.Curve:
    """The 95% contour of a normal with the pixels' covariance, which shows their tilt."""
    pixels, angle = np.array([values("T"), values("beta")]), np.linspace(0, 2 * np.pi, 80)
    circle = np.sqrt(stats.chi2.ppf(0.95, 2)) * np.array([np.cos(angle), np.sin(angle)])
    outline = pixels.mean(axis=1, keepdims=True) + np.linalg.cholesky(np.cov(pixels)) @ circle
    return marks.paths(outline, colour, "95%", width=2.5)


class Anticorrelation(Lesson):
    name = "anticorrelation"
    tab = "A false anticorrelation"
    text = (
        "Noise moves each pixel's χ² fit along its own banana. On average that widens the cloud, "
        "and drags ρ towards the banana's, which is strongly negative. <b>More pixels do not cure "
        "this.</b> HB fits the population and the noise together; the lines show it shrinking each "
        "pixel towards the rest. Weak data leave its interval wide, and its ρ near the prior's 0."
    )
    controls = (
        Slider("rho", "True ρ(T, β)", 0.5, -0.9, 0.9, 0.1),
        Slider("noise", "Noise [%]", 12, 1, 25, 1),
        Slider("pixels", "Pixels", 120, 20, 500, 10),
    )
    other_shapes = ({"pixels": 500},)

    def simulate(self, settings: Settings, rng: np.random.Generator) -> Observations:
        population = replace(telescope.CLOUD, rho_T_beta=settings["rho"])
        pixels = population.draw(int(settings["pixels"]), rng)
        return telescope.measure(telescope.without_co(pixels), settings["noise"], rng)

    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        return {HB: telescope.NOTHING_HIDDEN}

    def targets(self, settings: Settings) -> dict[str, Target]:
        return {
            "rho_T_beta": Target("ρ(T, β)", settings["rho"]),
            "sigma_T": Target("Spread of T [K]", telescope.CLOUD.sigma_T, 1),
            "sigma_beta": Target("Spread of β", telescope.CLOUD.sigma_beta),
        }

    def least_squares(self, trial: Trial) -> Answers:
        T, beta = trial.best_fits("T"), trial.best_fits("beta")
        return {
            CHI2: {
                "rho_T_beta": estimates.sample_correlation(T, beta),
                "sigma_T": estimates.sample_sd(T),
                "sigma_beta": estimates.sample_sd(beta),
            }
        }

    def panels(self, trial: Trial) -> list[Panel]:
        known, rows = trial.known, marks.thinned(len(trial.data), MOST_LINES)
        ends = [
            values(n)[rows] for values in (known.least_squares, known.hb) for n in ("T", "beta")
        ]
        shrinkage = marks.bars(ends[0], ends[1], ends[2], ends[3], style.CHI2, "From χ²", alpha=0.5)
        layers = {
            "Truth": [figures.t_beta_points(trial, "Truth"), _ellipse(known.truth, style.TRUTH)],
            "χ²: each pixel alone": [
                figures.t_beta_points(trial, CHI2),
                _ellipse(trial.best_fits, style.CHI2),
            ],
            "HB: all pixels together": [
                shrinkage,
                figures.t_beta_points(trial, HB),
                figures.population_contour(trial, "68, 95%"),
            ],
        }
        return [
            Panel(title, figures.t_beta_frame(parts, *LIMITS)) for title, parts in layers.items()
        ]
