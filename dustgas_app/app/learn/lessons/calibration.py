"""Lesson 4: an error that all pixels share does not average out."""

from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np

from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.physics.bands import HERSCHEL
from dustgas_app.plots import checks, marks, style

CLOUD = replace(telescope.CLOUD, sigma_T=1.0, sigma_beta=0.1)  # narrow, so that a shift shows
NOISE = 3
FEWEST = 5  # pixels in the first running mean


class Calibration(Lesson):
    name = "calibration"
    tab = "Calibration"
    text = (
        "A calibration error scales a band alike in every pixel, so <b>it does not average "
        "out</b>: with more pixels, the χ² interval just closes in on the shifted answer. "
        "HB cannot remove an error that a change of T and β would mimic. "
        "It widens its interval instead, by as much as your prior on the calibration allows."
    )
    controls = (
        Slider("error_100", "Error at 100 µm [%]", 10, -20, 20, 1),
        Slider("error_500", "Error at 500 µm [%]", 10, -20, 20, 1),
        Slider("prior", "HB's prior per band [%]", 10, 1, 20, 1),
        Slider("pixels", "Pixels", 120, 20, 500, 10),
    )
    other_shapes = ({"pixels": 500},)

    def simulate(self, settings: Settings, rng: np.random.Generator) -> Observations:
        pixels = telescope.without_co(CLOUD.draw(int(settings["pixels"]), rng))
        factors = [1 + settings.get(f"error_{band.wavelength:g}", 0) / 100 for band in HERSCHEL]
        return telescope.measure(pixels, NOISE, rng, calibration=factors)

    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        prior = {band.name: settings["prior"] / 100 for band in HERSCHEL} | {"PACS": 0, "SPIRE": 0}
        return {HB: {**telescope.EXACT_ERRORS, "calibration": prior}}

    def targets(self, settings: Settings) -> dict[str, Target]:
        return {
            "mu_T": Target("Mean T [K]", CLOUD.mu_T, 1),
            "mu_beta": Target("Mean β", CLOUD.mu_beta),
        }

    def least_squares(self, trial: Trial) -> Answers:
        return {CHI2: {f"mu_{n}": estimates.sample_mean(trial.best_fits(n)) for n in ("T", "beta")}}

    def panels(self, trial: Trial) -> list[Panel]:
        cloud = [figures.t_beta_points(trial, whose, alpha=0.65) for whose in (CHI2, HB, "Truth")]
        return [
            Panel("Every pixel moves together", figures.t_beta_frame(cloud, (13, 31), (0.9, 2.7))),
            Panel("Mean β, with 95% intervals", _running_mean(trial)),
            Panel("Calibration factors", _factors(trial)),
        ]


def _running_mean(trial: Trial) -> hv.Overlay:
    beta, total = trial.best_fits("beta"), len(trial.data)
    counts = np.unique(np.linspace(FEWEST, len(beta), 30).astype(int))
    mean, low, high = np.transpose([estimates.sample_mean(beta[:count]) for count in counts])
    hb = trial.answers.get(HB, {}).get("mu_beta", estimates.UNKNOWN)
    beside = 1.05 * total
    layers = [
        marks.band(counts, low, high, style.CHI2, alpha=0.3),
        marks.lines(counts, mean, style.CHI2, CHI2, width=figures.LINE),
        marks.bars(beside, hb.low, beside, hb.high, style.HB, width=5),
        figures.points([beside], [hb.value], HB, size=14, alpha=1),
        marks.lines(
            [0, 2 * total], [CLOUD.mu_beta] * 2, style.TRUTH, "Truth", width=2.5, dash="dashed"
        ),
    ]
    ylim = marks.span([1.4, 2.2], low, high, hb)
    return marks.frame(
        layers, xlabel="Pixels used", ylabel="Mean β", xlim=(0, 1.12 * total), ylim=ylim
    )


def _factors(trial: Trial) -> hv.Overlay | None:
    if (fit := trial.usable()) is None:
        return None
    plot = checks.calibration(fit)
    layers = [layer.relabel(layer.label.removesuffix(" 95%")) for layer in plot]  # to fit the card
    return hv.Overlay(layers).opts(**marks.options(plot), backend="bokeh")
