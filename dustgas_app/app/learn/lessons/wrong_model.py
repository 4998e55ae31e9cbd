"""Lesson 5: skies that the model cannot describe (Shetty et al. 2016, end of section 3)."""

from dataclasses import replace
from typing import Any

import holoviews as hv
import numpy as np
from scipy import stats

from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.physics.dust import DustProperties
from dustgas_app.plots import marks, memo, style

PIXELS = 120
CLOUD = replace(telescope.CLOUD, mu_T=24.0, sigma_T=3.0, sigma_beta=0.1)
ALARM = 0.005  # a check fails below this p-value


def misfit_p_value(chi2: Any, bands: int) -> float:
    """The chance of so large a total χ², if each pixel were one modified blackbody."""
    return float(stats.chi2.sf(chi2["chi2"].sum(), (bands - 3) * chi2.sizes["pixel"]))


def bend_p_value(fit: Any) -> float:
    """The posterior-predictive chance that the model's pixels would bend as much as these.

    In the model β is linear in ln T, so a quadratic term's t statistic follows Student's law.
    """
    draws = fit.pixel_draws.isel(sample=marks.thinned(fit.pixel_draws.sizes["sample"], 100))
    chances = []
    for T, beta in zip(draws["T"].values, draws["beta"].values, strict=True):
        terms, covariance = np.polyfit(stats.zscore(np.log(T, dtype=float)), beta, 2, cov=True)
        chances.append(2 * stats.t.sf(abs(terms[0]) / np.sqrt(covariance[0, 0]), len(T) - 3))
    return float(np.mean(chances))


def _power_ratios(trial: Trial, log_s_ir: np.ndarray) -> np.ndarray:
    return 10 ** (log_s_ir - trial.known.truth("log_s_ir"))


class WrongModel(Lesson):
    name = "limits"
    tab = "Where HB fails"
    text = (
        "HB corrects for noise, <b>not for a wrong model</b>. Add cold dust behind the warm, and T "
        "and β become effective values that need match neither layer. S<sub>IR</sub> suffers less, "
        "as the bands trace most of it. Look for a pattern in the χ² residuals, which HB can hide "
        "in its calibration. A curved population does not fit HB's ellipse: look for a bend in "
        "T–β. <b>Either flaw can pass every check.</b>"
    )
    controls = (
        Slider("cold_mass", "Cold ÷ warm dust mass", 10, 0, 20, 1),
        Slider("cold_T", "T of the cold dust [K]", 10, 5, 15, 1),
        Slider("curve", "Curve of β against T", 0, 0, 0.2, 0.02),
        Slider("noise", "Noise [%]", 3, 2, 15, 1),
    )

    def simulate(self, settings: Settings, rng: np.random.Generator) -> Observations:
        warm = telescope.without_co(CLOUD.draw(PIXELS, rng))
        warmth = (warm["T"] - CLOUD.mu_T) / CLOUD.sigma_T
        warm["beta"] += settings["curve"] * (warmth**2 - 1 - warmth)  # keeps the mean
        cold = warm | {"T": np.full(PIXELS, float(settings["cold_T"]))}
        emissivity = DustProperties().log_emissivity
        dimming = emissivity(cold["T"], cold["beta"]) - emissivity(warm["T"], warm["beta"])
        share = settings["cold_mass"] * 10**dimming  # of the warm dust's S_IR
        extra = share[:, None] * telescope.true_flux(cold)
        noise = settings["noise"] / 100 * (telescope.true_flux(warm) + extra)
        data = telescope.measure(warm, 0, rng, sky_noise=noise)
        assert data.truth is not None
        both = warm | {"log_s_ir": warm["log_s_ir"] + np.log10(1 + share)}
        return replace(data, flux=data.flux + extra, truth=replace(data.truth, pixels=both))

    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        return {HB: {}}

    def targets(self, settings: Settings) -> dict[str, Target]:
        return {
            "mu_T": Target("Mean T of warm dust [K]", CLOUD.mu_T, 1),
            "mu_beta": Target("Mean β", CLOUD.mu_beta),
            "power": Target("S(IR) ÷ truth", 1.0),
        }

    def least_squares(self, trial: Trial) -> Answers:
        ratios = _power_ratios(trial, trial.known.least_squares("log_s_ir"))
        means = {f"mu_{n}": estimates.sample_mean(trial.best_fits(n)) for n in ("T", "beta")}
        return {CHI2: means | {"power": estimates.sample_mean(ratios[np.isfinite(ratios)])}}

    def posterior(self, trial: Trial, fit: Any) -> dict[str, estimates.Estimate]:
        draws = {name: fit.posterior[name].values for name in ("mu_T", "mu_beta")}
        draws["power"] = _power_ratios(trial, fit.pixel_draws["log_s_ir"].values).mean(axis=1)
        return {name: estimates.from_draws(values) for name, values in draws.items()}

    def checks(self, trial: Trial) -> dict[str, bool]:
        misfit = misfit_p_value(trial.chi2, len(trial.data.bands))
        passed = {"total χ²": misfit > ALARM}
        if (fit := trial.usable()) is not None and fit.converged:
            passed["calibration and noise"] = not fit.concerns
            passed["no bend in T–β"] = bend_p_value(fit) > ALARM
        return passed

    def panels(self, trial: Trial) -> list[Panel]:
        beta = trial.known.truth("beta") if trial.settings["cold_mass"] else figures.NOTHING
        cold_T = np.full(len(beta), trial.settings["cold_T"])
        cloud = [
            *(figures.t_beta_points(trial, whose, alpha=0.6) for whose in (CHI2, HB)),
            figures.t_beta_points(trial, "Truth", alpha=0.6, label="Warm"),
            marks.dots(cold_T, beta, style.GUIDE, "Cold", marker="square", size=6),
            figures.population_contour(trial),
        ]
        return [
            Panel(
                "True layers and effective fits", figures.t_beta_frame(cloud, (3, 49), (-0.2, 3))
            ),
            Panel("Total emission", _total_emission(trial)),
            Panel("Mean residuals, 95%", _residuals(trial)),
        ]


def _total_emission(trial: Trial) -> hv.Overlay:
    known = trial.known
    true = known.truth("log_s_ir")
    xlim = marks.span(true)
    layers = [
        figures.points(true, _power_ratios(trial, values("log_s_ir")), whose, alpha=0.6)
        for whose, values in ((CHI2, known.least_squares), (HB, known.hb))
    ]
    return marks.frame(
        [*layers, marks.lines(xlim, [1, 1], style.TRUTH, "Truth", width=2.5, dash="dashed")],
        xlabel="True log S(IR) [cgs]",
        ylabel="Fitted ÷ true S(IR)",
        xlim=xlim,
        ylim=(0.5, 1.5),
    )


def _residuals(trial: Trial) -> hv.Overlay:
    data, fit = trial.data, trial.usable()
    model = telescope.true_flux({n: trial.chi2[n].values for n in ("T", "beta", "log_s_ir")})
    misses = {
        CHI2: (data.flux - model) / data.error,
        HB: np.full(model.shape, np.nan) if fit is None else memo.residuals(fit).values,
    }
    places, layers, ends = np.arange(len(data.bands)), [], []
    for shift, (method, values) in zip((-0.12, 0.12), misses.items(), strict=True):
        mean, low, high = np.transpose([estimates.sample_mean(band) for band in values.T])
        x = places + shift
        layers.append(marks.bars(x, low, x, high, WrongModel.methods[method], width=3))
        layers.append(figures.points(x, mean, method, size=12, alpha=1))
        ends += [low, high]
    return marks.frame(
        [marks.lines([-1, len(places)], [0, 0], style.GUIDE, width=2), *layers],
        xlabel="Band [µm]",
        ylabel="Measured − model [σ]",
        xlim=(-0.6, len(places) - 0.4),
        ylim=marks.span([-1, 1], *ends),
        xticks=[(place, f"{band.wavelength:g}") for place, band in enumerate(data.bands)],
    )
