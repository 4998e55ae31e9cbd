"""Lesson 1: the T–β likelihood of one pixel."""

from typing import Any

import holoviews as hv
import numpy as np
from scipy import stats

import dustgas_app as dg
from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Choice, Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.physics.bands import BANDS, HERSCHEL, Band
from dustgas_app.physics.sed import ln_intensity
from dustgas_app.plots import marks, style
from dustgas_app.results.curves import chi2_sed

LOG_S_IR = -2.5
OTHER_DRAWS = 60
SPIRE = HERSCHEL[2:]
BAND_SETS: dict[str, tuple[str, tuple[Band, ...]]] = {
    "herschel": ("100–500 µm (five)", HERSCHEL),
    "spire": ("250–500 µm (three)", SPIRE),
    "long": ("250–1200 µm (five)", (*SPIRE, BANDS["LABOCA_870"], BANDS["MAMBO_1200"])),
    "short": ("70–350 µm (five)", (BANDS["PACS_70"], *HERSCHEL[:4])),
    "wide": (
        "70–1200 µm (five)",
        (BANDS["PACS_70"], *HERSCHEL[1:3], SPIRE[2], BANDS["MAMBO_1200"]),
    ),
}


def chi2_surface(data: Observations, T: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """χ² of the first pixel with the best amplitude at each point, shape (β, T)."""
    grid = dict(zip(("T", "beta"), map(np.ravel, np.meshgrid(T, beta)), strict=True))
    shape = telescope.true_flux(grid | {"log_s_ir": LOG_S_IR}, data.bands) / data.error[0]
    signal = data.flux[0] / data.error[0]
    explained = (shape @ signal).clip(0) ** 2 / (shape**2).sum(axis=1)
    return (signal @ signal - explained).reshape(len(beta), len(T))


class OnePixel(Lesson):
    name = "pixel"
    tab = "One pixel"
    text = (
        "Warmer dust with a lower β has nearly the same spectrum as cooler dust with a higher β, "
        "so the likelihood is a curved valley: a banana. Noise slides the best fit along it, and "
        "the choice of bands sets its length. <b>One pixel has no population to learn from</b>, "
        "so HB is here an ordinary Bayesian fit, and faces the same valley."
    )
    controls = (
        Slider("noise", "Noise [%]", 15, 1, 25, 1),
        Slider("T", "True T [K]", 20, 10, 35, 1),
        Slider("beta", "True β", 1.8, 1, 2.5, 0.1),
        Choice("bands", "Bands", {name: label for name, (label, _) in BAND_SETS.items()}),
    )
    other_shapes = ({"bands": "spire"},)

    def simulate(
        self, settings: Settings, rng: np.random.Generator, copies: int = 1
    ) -> Observations:
        pixel = {"T": settings["T"], "beta": settings["beta"], "log_s_ir": LOG_S_IR}
        pixels = {name: np.full(copies, float(value)) for name, value in pixel.items()}
        return telescope.measure(pixels, settings["noise"], rng, BAND_SETS[settings["bands"]][1])

    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        bands = [band.name for band in BAND_SETS[settings["bands"]][1]]
        return {HB: {**telescope.NOTHING_HIDDEN, "bands": bands, "ess": 400}}

    def targets(self, settings: Settings) -> dict[str, Target]:
        return {"T": Target("T [K]", settings["T"], 1), "beta": Target("β", settings["beta"])}

    def least_squares(self, trial: Trial) -> Answers:
        known, errors = trial.known, trial.chi2.isel(pixel=0)
        return {
            CHI2: {
                name: estimates.from_error(
                    known.least_squares(name)[0], float(errors[f"{name}_err"])
                )
                for name in trial.targets
            }
        }

    def posterior(self, trial: Trial, fit: Any) -> dict[str, estimates.Estimate]:
        return {name: estimates.from_draws(fit.pixel_draws[name].values) for name in trial.targets}

    def remarks(self, trial: Trial) -> list[str]:
        return [] if len(trial.best_fits("T")) else ["χ² ran along the valley to a bound."]

    def panels(self, trial: Trial) -> list[Panel]:
        settings, fit = trial.settings, trial.usable()
        limits = (
            (0.5 * settings["T"], 1.9 * settings["T"]),
            (settings["beta"] - 1.7, settings["beta"] + 2.4),
        )
        T, beta = (np.linspace(*ends, 140) for ends in limits)
        rise = chi2_surface(trial.data, T, beta) - trial.chi2["chi2"].values[0]
        valley = marks.contour_paths(T, beta, rise, stats.chi2.ppf([0.68, 0.95], 2))
        others = self.simulate(settings, np.random.default_rng(int(settings["seed"])), OTHER_DRAWS)
        refits = dg.fit_chi2(others, bands=others.band_names)
        draws = [figures.NOTHING] * 2
        if fit is not None:
            draws = [fit.pixel_draws[name].values[:, 0] for name in ("T", "beta")]
            draws = [values[marks.thinned(len(values), 500)] for values in draws]
        truth = figures.t_beta_points(trial, "Truth", size=16, alpha=1, edge="white")
        likelihood = [
            figures.points(refits["T"], refits["beta"], CHI2, label="Other noise", alpha=0.3),
            marks.paths(valley, style.CHI2, width=2.5),
            truth,
            figures.t_beta_points(trial, CHI2, size=17, alpha=1, edge="white"),
        ]
        posterior = [
            figures.points(draws[0], draws[1], HB, alpha=0.35),
            marks.paths(valley, style.CHI2, CHI2, width=1.5),
            truth,
        ]
        return [
            Panel("The spectrum", _spectrum(trial)),
            Panel("χ²: best fit, 68% and 95%", figures.t_beta_frame(likelihood, *limits)),
            Panel("HB: posterior draws", figures.t_beta_frame(posterior, *limits)),
        ]


def _spectrum(trial: Trial) -> hv.Overlay:
    data, settings, fit = trial.data, trial.settings, trial.usable()
    grid = np.geomspace(55, 1500, 60)
    true = np.exp(ln_intensity(grid, LOG_S_IR, settings["T"], settings["beta"]))
    curves = np.empty((0, len(grid))) if fit is None else fit.sed(0, grid)
    at, flux, error = [band.wavelength for band in data.bands], data.flux[0], data.error[0]
    ylim = min(true.max() / 300, error.min() * 50 / settings["noise"]), 4 * true.max()
    low, high = (np.maximum(flux + sign * error, ylim[0] / 10) for sign in (-1, 1))
    layers = [
        marks.lines(grid, curves[marks.thinned(len(curves), 25)], style.HB, HB, alpha=0.45),
        marks.lines(grid, true, style.TRUTH, "Truth", width=2.5),
        marks.lines(
            grid, chi2_sed(data, trial.chi2, 0, grid), style.CHI2, CHI2, width=3, dash="dashed"
        ),
        marks.bars(at, low, at, high, style.TRUTH, width=2),
        marks.dots(at, (low + high) / 2, "white", "Data", size=10, alpha=1, edge=style.TRUTH),
    ]
    return marks.frame(
        layers,
        xlabel="Wavelength [µm]",
        ylabel=style.with_unit("S(ν)", style.unit_text(data.unit)),
        xlim=(grid[0], grid[-1]),
        ylim=ylim,
        logx=True,
        logy=True,
        xticks=[(wavelength, str(wavelength)) for wavelength in (100, 250, 500, 1000)],
        yticks=[(10.0**power, f"{10.0**power:g}") for power in range(-3, 5)],
    )
