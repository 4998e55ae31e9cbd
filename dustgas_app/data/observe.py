"""A simulated telescope: true pixel values, noise and calibration become `Observations`."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dustgas_app.data.observations import Observations, Truth
from dustgas_app.physics.bands import HERSCHEL, Band
from dustgas_app.physics.colour import Photometer
from dustgas_app.physics.dust import DustProperties


def observe(
    *,
    T: ArrayLike,
    beta: ArrayLike,
    log_s_ir: ArrayLike,
    log_co: ArrayLike | None = None,
    bands: Sequence[Band] = HERSCHEL,
    fractional_error: ArrayLike = 0.02,
    sky_noise: ArrayLike = 0.0,
    calibration: ArrayLike | None = None,
    co_fractional_error: float = 0.15,
    co_noise: float = 0.0,
    colour_correction: bool = True,
    population: Mapping[str, float] | None = None,
    label: str = "simulated pixels",
    seed: int | np.random.Generator = 0,
) -> Observations:
    """Measure pixels of known T (K), β, log S_IR and log I_CO, each of shape (pixel,).

    A pixel whose values are NaN is empty sky: it holds noise alone and is left out of the mask.
    Fractional errors are log-normal (Shetty et al. 2016, section 2.2); `sky_noise` (MJy/sr) and
    `co_noise` (K km/s) are Gaussian. `fractional_error`, `sky_noise` and `calibration` are one
    number or one per band. Without `calibration`, a factor is drawn for each instrument.
    `population` overrides the pixels' own statistics in the recorded truth.
    """
    rng = np.random.default_rng(seed)
    T, beta, log_s_ir = np.broadcast_arrays(*np.atleast_1d(T, beta, log_s_ir))
    pixels = {"T": T.astype(float), "beta": beta.astype(float), "log_s_ir": log_s_ir.astype(float)}
    pixels["log_sigma_dust"] = log_s_ir - DustProperties().log_emissivity(T, beta)
    if calibration is None:
        calibration = _draw_calibration(bands, rng)
    factors = np.broadcast_to(np.asarray(calibration, float), len(bands))
    photometer = Photometer.of(bands, colour_correction=colour_correction)
    true_flux = np.exp(photometer.ln_flux(log_s_ir, T, beta)).T * factors
    flux, error = _measure(true_flux, fractional_error, sky_noise, rng)
    co = co_error = None
    if log_co is not None:
        pixels["log_co"] = np.asarray(log_co, float)
        co, co_error = _measure(10 ** pixels["log_co"], co_fractional_error, co_noise, rng)
    emitting = np.isfinite(log_s_ir)
    truth = Truth(
        pixels=pixels,
        population={**pixel_statistics(pixels, emitting), **(population or {})},
        calibration=dict(zip((band.name for band in bands), factors.tolist(), strict=True)),
    )
    noise = np.broadcast_to(np.asarray(sky_noise, float), flux.shape)
    return Observations(
        bands=tuple(bands),
        flux=flux,
        error=error,
        mask=emitting,
        co=co,
        co_error=co_error,
        co_line=None if co is None else "1-0",
        sky_noise=np.median(noise, axis=0) if noise.any() else None,
        truth=truth,
        label=label,
    )


def pixel_statistics(pixels: Mapping[str, np.ndarray], rows: np.ndarray) -> dict[str, float]:
    """The population parameters of `rows`, less any that too few or identical pixels leave open."""
    if rows.sum() < 3:
        return {}
    values = {name: column[rows] for name, column in pixels.items()}
    found = {}
    for name in [name for name in ("T", "beta", "log_co") if name in values]:
        found[f"mu_{name}"] = values[name].mean()
        found[f"sigma_{name}"] = values[name].std(ddof=1)
    if np.ptp(values["T"]) and np.ptp(values["beta"]):
        found["rho_T_beta"] = np.corrcoef(values["T"], values["beta"])[0, 1]
    if "log_co" in values and np.ptp(values["log_co"]):
        line = np.polyfit(values["log_co"], values["log_s_ir"], 1)
        found["slope"], found["intercept"] = line
        found["scatter"] = np.std(values["log_s_ir"] - np.polyval(line, values["log_co"]), ddof=2)
    return {name: float(value) for name, value in found.items()}


def _draw_calibration(bands: Sequence[Band], rng: np.random.Generator) -> list[float]:
    deviates = {name: rng.normal() for name in dict.fromkeys(band.instrument for band in bands)}
    return [(1 + band.calibration) ** deviates[band.instrument] for band in bands]


def _measure(
    true: np.ndarray, fraction: ArrayLike, noise: ArrayLike, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    fraction, noise = np.asarray(fraction, float), np.asarray(noise, float)
    measured = np.nan_to_num(true) * (1 + fraction) ** rng.normal(size=true.shape)
    measured += noise * rng.normal(size=true.shape)
    # An observer knows only the measured value.
    return measured, np.hypot(noise, fraction * measured)
