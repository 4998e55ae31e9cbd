"""Lesson 2: noise makes χ² fits of T and β anticorrelate (Kelly et al. 2012)."""

from dataclasses import replace
from typing import Any

import numpy as np

from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.plots import marks, style

LIMITS = (9.0, 35.0), (0.3, 3.4)
MOST_LINES = 130


class Anticorrelation(Lesson):
    name = "anticorrelation"
    tab = "A false anticorrelation"
    text = (
        "Noise moves each pixel's χ² fit along its own banana, which widens the cloud and drags "
        "its correlation ρ towards the banana's, near −1. <b>More pixels make that bias more "
        "certain, not smaller.</b> HB fits the population and the noise together, and shrinks "
        "each pixel towards the rest. Where the data say little about ρ, its interval is wide."
    )
    controls = (
        Slider("rho", "True ρ(T, β)", 0.3, -0.9, 0.9, 0.1),
        Slider("noise", "Noise [%]", 10, 1, 25, 1),
        Slider("pixels", "Pixels", 120, 20, 500, 10),
    )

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
            "Truth": [figures.t_beta_points(trial, "Truth")],
            "χ²: each pixel alone": [figures.t_beta_points(trial, CHI2)],
            "HB: all pixels together": [
                shrinkage,
                figures.t_beta_points(trial, HB),
                figures.population_contour(trial, "68, 95%"),
            ],
        }
        return [
            Panel(title, figures.t_beta_frame(parts, *LIMITS)) for title, parts in layers.items()
        ]
