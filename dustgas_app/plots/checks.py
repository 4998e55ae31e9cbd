"""Whether the model describes the data (Kelly et al. 2012, section 4)."""

from typing import Any

import holoviews as hv
import numpy as np

from dustgas_app.plots import marks, memo, style
from dustgas_app.plots.estimates import Estimates


def _band_axis(fit: Any) -> dict[str, Any]:
    count = len(fit.bands)
    return {
        "xlabel": "Band [µm]",
        "xlim": (-0.6, count - 0.4),
        "xticks": [(place, f"{band.wavelength:g}") for place, band in enumerate(fit.bands)],
        "title": Estimates.of(fit).caveat,
    }


def calibration(fit: Any) -> hv.Overlay:
    """Each band's calibration factor against its prior. A wrong SED shape pushes them apart."""
    prior, x = fit.calibration_prior, np.arange(len(fit.bands))
    found = fit.summary().loc[[f"calibration[{band.name}]" for band in fit.bands]]
    low, high = found["hpd_low"].to_numpy(), found["hpd_high"].to_numpy()
    layers = [
        marks.bars(
            x, prior["low"], x, prior["high"], style.GUIDE, "Prior 95%", width=14, alpha=0.4
        ),
        marks.lines([-1, len(x)], [1, 1], style.GUIDE, width=1),
        marks.bars(x, low, x, high, style.HB, "HB 95%", width=2.5),
        marks.dots(x, found["mean"], style.HB, size=8, alpha=1),
    ]
    if fit.data.truth is not None:
        true = [fit.data.truth.calibration.get(band.name, np.nan) for band in fit.bands]
        layers.append(
            marks.dots(x + 0.2, true, style.TRUTH, "Truth", marker="square", size=6, alpha=1)
        )
    ylim = marks.span(prior["low"].values, prior["high"].values, low, high)
    return marks.frame(layers, ylabel="Measured ÷ true flux", ylim=ylim, **_band_axis(fit))


def predictive_check(fit: Any) -> hv.Overlay:
    """Each band's residuals over the pixels. Noise alone keeps 95% within the grey band."""
    residuals, x = memo.residuals(fit).values, np.arange(len(fit.bands))
    far_low, low, middle, high, far_high = np.nanpercentile(
        residuals, [2.5, 16, 50, 84, 97.5], axis=0
    )
    layers = [
        marks.band([-1, len(x)], -1.96, 1.96, style.GUIDE, "Noise 95%", alpha=0.25),
        marks.bars(x, far_low, x, far_high, style.HB, "Pixels 95%", width=2),
        marks.bars(x, low, x, high, style.HB, "68%", width=10),
        marks.dots(x, middle, "white", "Median", size=6, alpha=1, edge=style.TREND),
    ]
    ylim = marks.span([-2.6, 2.6], far_low, far_high)
    return marks.frame(layers, ylabel="Measured − model [σ]", ylim=ylim, **_band_axis(fit))


def holdout(test: Any, title: str = "") -> hv.Overlay:
    """How far HB and χ² miss the measurements hidden by `holdout_test`. Higher is better."""
    both = np.isfinite(test["chi2"].values)
    share = np.linspace(0, 100, both.sum() + 1)[1:]
    kept = marks.thinned(len(share))
    layers = [
        marks.lines(
            np.sort(np.abs(test[name].values[both]))[kept], share[kept], colour, label, width=2
        )
        for name, colour, label in (("chi2", style.CHI2, "χ²"), ("hb", style.HB, "HB"))
    ]
    return marks.frame(
        layers,
        xlabel="|Predicted − measured| [σ]",
        ylabel="Hidden values within [%]",
        xlim=(0, max(4, 4 * float(test.attrs["chi2_median"]))),
        ylim=(0, 100),
        title=title if test.attrs["converged"] else f"{title} NOT CONVERGED".strip(),
    )
