"""Lesson 3: noise in CO flattens a least-squares slope (Shetty et al. 2016, section 3)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import holoviews as hv
import numpy as np

from dustgas_app.app.learn import estimates, figures, telescope
from dustgas_app.app.learn.controls import Settings, Slider
from dustgas_app.app.learn.lesson import CHI2, HB, Answers, Lesson, Panel, Target, Trial
from dustgas_app.data.observations import Observations
from dustgas_app.plots import marks, style
from dustgas_app.results.chi2_table import least_squares_line

ONE_BAND, NO_SCATTER = "500 µm alone", "HB, no scatter"
PIXELS, DUST_NOISE = 120, 5
CO_LIMITS = (-0.8, 0.7)


def _slope(line: Mapping[str, float]) -> estimates.Estimate:
    return estimates.from_error(line["slope"], line["slope_err"])


def band_slopes(data: Observations) -> list[estimates.Estimate]:
    """Least squares of each band's log flux on log I_CO, where CO is positive."""
    assert data.co is not None
    log_co, log_flux = np.log10(data.co[data.co > 0]), np.log10(data.flux[data.co > 0])
    return [_slope(least_squares_line(log_co, band)) for band in log_flux.T]


class FlattenedSlope(Lesson):
    name = "slope"
    tab = "A flattened slope"
    text = (
        "Least squares takes the measured CO as exact, so any noise in it <b>flattens the line</b> "
        "on average. A single band standing in for S<sub>IR</sub> adds its own bias: if bright "
        "regions are warmer, long wavelengths are flatter still. HB fits each pixel's true CO. "
        "Deny it a scatter term, and it takes any real scatter for a <b>steeper line</b>."
    )
    controls = (
        Slider("co_noise", "CO noise [%]", 25, 2, 30, 1),
        Slider("scatter", "True scatter [dex]", 0.15, 0, 0.25, 0.01),
        Slider("slope", "True slope", 1.2, 0.8, 1.6, 0.1),
        Slider("heating", "T–CO correlation", 0.5, 0, 0.9, 0.1),
    )
    methods: ClassVar[Mapping[str, str]] = {
        CHI2: style.CHI2,
        ONE_BAND: style.OTHERS[1],
        HB: style.HB,
        NO_SCATTER: style.OTHERS[0],
    }

    def simulate(self, settings: Settings, rng: np.random.Generator) -> Observations:
        population = replace(telescope.CLOUD, slope=settings["slope"], scatter=settings["scatter"])
        pixels = population.draw(PIXELS, rng, rho_T_co=settings["heating"])
        co_noise = settings["co_noise"] / 100 * 10 ** pixels["log_co"]
        return telescope.measure(pixels, DUST_NOISE, rng, co_noise=co_noise, co_fractional_error=0)

    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        return {
            HB: telescope.NOTHING_HIDDEN,
            NO_SCATTER: {"model": "shetty2016", "fix_calibration": True},
        }

    def targets(self, settings: Settings) -> dict[str, Target]:
        return {"slope": Target("Slope", settings["slope"])}

    def least_squares(self, trial: Trial) -> Answers:
        return {
            CHI2: {"slope": _slope(trial.chi2.attrs)},
            ONE_BAND: {"slope": band_slopes(trial.data)[-1]},
        }

    def panels(self, trial: Trial) -> list[Panel]:
        known, x = trial.known, np.array(CO_LIMITS)

        def line(found: Mapping[str, Any], colour: str, label: str = "", **look: Any) -> hv.Curve:
            y = float(np.mean(found["intercept"])) + float(np.mean(found["slope"])) * x
            look.setdefault("width", figures.LINE)
            return marks.lines(x, y, colour, label, **look)

        def posterior_line(method: str, label: str) -> hv.Curve:
            fit = trial.usable(method)
            found = {"slope": np.nan, "intercept": np.nan} if fit is None else fit.posterior
            return line(found, self.methods[method], label)

        true = {"slope": trial.settings["slope"], "intercept": telescope.CLOUD.intercept}
        truth = line(true, style.TRUTH, "Truth", width=2.5, dash="dashed")
        least_squares = [
            figures.points(
                known.least_squares("log_co"), known.least_squares("log_s_ir"), CHI2, alpha=0.55
            ),
            line(trial.chi2.attrs, style.CHI2),
            truth,
        ]
        hierarchical = [
            figures.points(known.hb("log_co"), known.hb("log_s_ir"), HB, alpha=0.45),
            posterior_line(HB, ""),
            posterior_line(NO_SCATTER, "No scatter"),
            truth,
        ]
        axes: dict[str, Any] = {
            "xlabel": style.label("log_co"),
            "ylabel": style.label("log_s_ir"),
            "xlim": CO_LIMITS,
            "ylim": (-3.6, -1.4),
        }
        return [
            Panel("χ²: measured CO", marks.frame(least_squares, **axes)),
            Panel("HB: fitted CO", marks.frame(hierarchical, **axes)),
            Panel("Slopes, with 95% intervals", self._slopes(trial)),
        ]

    def _slopes(self, trial: Trial) -> hv.Overlay:
        answers, truth = trial.answers, trial.settings["slope"]
        bands = zip(trial.data.bands, band_slopes(trial.data), strict=True)
        rows = [(f"{band.wavelength:g} µm", self.methods[ONE_BAND], found) for band, found in bands]
        for method, label in (CHI2, CHI2), (HB, HB), (NO_SCATTER, "No scatter"):
            found = answers.get(method, {}).get("slope", estimates.UNKNOWN)
            rows.append((label, self.methods[method], found))
        layers: list[Any] = [
            marks.lines(
                [truth] * 2, [-len(rows), 1], style.TRUTH, "Truth", width=2.5, dash="dashed"
            )
        ]
        for colour in self.methods.values():
            ours = [(-place, *row[2]) for place, row in enumerate(rows) if row[1] == colour]
            y, value, low, high = np.transpose(ours)
            layers.append(marks.bars(low, y, high, y, colour, width=4))
            layers.append(marks.dots(value, y, colour, size=12, alpha=1))
        return marks.frame(
            layers,
            xlabel="Slope against log I(CO)",
            ylabel="",
            xlim=marks.span([0.4, 1.9], [row[2] for row in rows], pad=0.03),
            ylim=(0.4 - len(rows), 0.6),
            yticks=[(-place, row[0]) for place, row in enumerate(rows)],
        )
