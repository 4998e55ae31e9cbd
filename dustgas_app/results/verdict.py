"""One sentence on whether a fit can be trusted."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from dustgas_app.results.fit import Fit

TENSION = 1.7  # half-widths of a calibration prior's 95% interval, which is 3.3σ for a normal
RATIO_TENSION = 2.0  # the same for the ratios between bands, of which there are more
HIGH_EXCESS, HIGH_SHARE, HIGH_RESIDUAL = 0.12, 0.05, 1.15


def concerns(fit: Fit) -> list[str]:
    """Signs that the model does not describe the data."""
    mean, found = fit.posterior.mean(("chain", "draw")), _calibration_tension(fit)
    if mean.get("excess_noise", 0) > HIGH_EXCESS:
        found.append(
            f"the noise exceeds the stated errors by {mean['excess_noise']:.0%} of the flux"
        )
    if mean.get("outlier_share", 0) > HIGH_SHARE:
        found.append(f"{mean['outlier_share']:.0%} of the measurements are outliers")
    if fit.settings.model == "shetty2016":
        found += _misfits(fit)
    return found


def _calibration_tension(fit: Fit) -> list[str]:
    """The bands of one instrument may each lie within the prior, and their ratio far outside it."""
    factors = fit.posterior["calibration"].mean(("chain", "draw"))
    bands, ln_factors, forward = factors["band"].values, np.log(factors.values), fit.forward

    def tension(contrasts: np.ndarray) -> np.ndarray:
        _, high = forward.model.calibration.interval(contrasts @ forward.arrays.loading)
        return np.abs(contrasts @ ln_factors) / np.log(high).clip(1e-6)

    single = np.eye(len(bands))
    if (each := tension(single)).max() > TENSION:
        return [f"the calibration factor of {bands[each.argmax()]} lies far outside its prior"]
    pairs = np.transpose(np.triu_indices(len(bands), 1))
    if (each := tension(single[pairs[:, 0]] - single[pairs[:, 1]])).max(initial=0) > RATIO_TENSION:
        one, other = bands[pairs[each.argmax()]]
        return [f"the calibration of {one} relative to {other} lies far outside its prior"]
    return []


def _misfits(fit: Fit) -> list[str]:
    """With no term for excess noise or scatter, those show only in the residuals."""
    forward = fit.forward
    residuals = {"dust": forward.residuals(slice(0, None, 1 + len(fit.pixels) // 200))}
    if fit.has_line:
        ln_co = np.log(10) * fit.pixel_summary["log_co_median"].values
        arrays = forward.arrays
        residuals["CO"] = ((arrays.measured[-1] - ln_co) / arrays.width[-1])[arrays.present[-1] > 0]
    found = []
    for name, values in residuals.items():
        rms = np.sqrt(np.nanmean(values**2))
        if rms > HIGH_RESIDUAL + 2 / np.sqrt(values.size):
            found.append(f"the {name} misses the model by {rms:.1f} times its errors")
    return found


def verdict(fit: Fit) -> str:
    attrs = fit.tree.attrs
    figures = f"ESS {attrs['least_ess']:,.0f}, R-hat {attrs['greatest_r_hat']:.3f}"
    if fit.provisional:
        return "Provisional: the sampler is still running."
    if not fit.converged:
        return (
            f"Not converged ({figures}), so do not use these numbers: raise max_sweeps, "
            "choose brighter pixels, or fix β or the calibration."
        )
    if found := concerns(fit):
        advice = "check the units, the zero levels and the SED shape"
        if fit.settings.model == "shetty2016":
            advice = f"try joint, which fits scatter and excess noise, or {advice}"
        return f"Converged ({figures}), but {' and '.join(found)}: {advice}."
    if not fit.hierarchical:
        return f"Converged ({figures}), with too few pixels for a population: each stands alone."
    return f"Converged ({figures}), and the calibration factors agree with their priors."
