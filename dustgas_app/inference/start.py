"""Rough values for the pixels and the calibration, from χ² fits, at which the samplers begin."""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, least_squares, minimize

from dustgas_app.inference.chi2 import GOOD, Minima, minimise
from dustgas_app.inference.model import Arrays, Model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.priors import BOUNDS
from dustgas_app.inference.settings import FitSettings


def rough_start(
    model: Model, arrays: Arrays, photometry: Photometry, minima: Minima, settings: FitSettings
) -> tuple[Params, np.ndarray]:
    """Values for every possible axis of the pixels, and the calibration errors."""
    loading, errors = arrays.loading, np.zeros(arrays.loading.shape[1])
    if model.calibration.long_ridge and model.population.hierarchical and loading.any():
        # A band may be out by a factor of two, and then the plain χ² fits are a poor guide.
        step = _errors_of_median(model, arrays, photometry, settings.fixed_beta)
        for _ in range(2):
            errors, photometry = errors + step, _calibrated(photometry, loading @ step)
            minima = minimise(photometry, settings.fixed_beta)
            step = _typical_errors(photometry, minima, loading)
    errors += _typical_errors(photometry, minima, loading)
    return _rough_pixels(photometry, minima, settings), errors


def _calibrated(photometry: Photometry, ln_factors: np.ndarray) -> Photometry:
    factors = np.exp(ln_factors)[:, None]
    return replace(photometry, flux=photometry.flux / factors, error=photometry.error / factors)


def _errors_of_median(
    model: Model, arrays: Arrays, photometry: Photometry, fixed_beta: float | None
) -> np.ndarray:
    """The most probable calibration errors, if the median SED were one pixel's."""
    flux, error = (np.nanmedian(values, axis=1) for values in (photometry.flux, photometry.error))
    noise = 2 * error / np.sqrt(np.isfinite(photometry.flux).sum(axis=1))
    flux = np.maximum(flux, noise)
    spread = np.linalg.norm(arrays.loading, axis=1)
    width = np.sqrt(spread**2 + (noise / flux) ** 2 + 0.01**2)
    means, widths = np.transpose([arrays.priors["mean_ln_T"], arrays.priors["mean_beta"]])

    def misses(point: np.ndarray) -> np.ndarray:
        log_s_ir, ln_T, beta = point[:, None]
        beta = beta if fixed_beta is None else 0 * beta + fixed_beta
        return (
            np.log(flux) - arrays.photometer.ln_flux(log_s_ir, np.exp(ln_T), beta)[:, 0]
        ) / width

    def cost(point: np.ndarray) -> float:
        df, prior = model.calibration.df or 1, (point[1:] - means) / widths
        return (df + 1) * np.log1p(misses(point) ** 2 / df).sum() + prior @ prior

    def without(band: int) -> np.ndarray:
        return least_squares(lambda x: np.delete(misses(x), band), [-3, 3, 1.8], bounds=bounds).x

    # Under a Student-t, each choice of a band to blame is a peak of its own.
    bounds = Bounds(*np.transpose([(-40, 40), BOUNDS["ln_T"], BOUNDS["beta"]]))
    best = minimize(cost, min(map(without, range(len(flux))), key=cost), bounds=bounds).x
    return np.linalg.pinv(arrays.loading) @ (misses(best) * spread**2 / width)


def _typical_errors(photometry: Photometry, minima: Minima, loading: np.ndarray) -> np.ndarray:
    """The calibration errors that account for each band's typical χ² residual."""
    log_s_ir, ln_T, beta = minima.point
    fitted = np.exp(photometry.photometer.ln_flux(log_s_ir, np.exp(ln_T), beta))
    clear = (fitted > 3 * photometry.error) & (minima.flag == GOOD)
    ratio = np.ma.median(np.ma.array(photometry.flux / fitted, mask=~clear), axis=1)
    doubt = np.diag(0.3**2 / (1 + clear.sum(axis=1)))
    residual = np.log(ratio.filled(1).clip(0.2, 5))
    return loading.T @ np.linalg.solve(loading @ loading.T + doubt, residual)


def _rough_pixels(photometry: Photometry, minima: Minima, settings: FitSettings) -> Params:
    """χ² fits, drawn toward the typical SED."""
    good = minima.flag == GOOD
    typical = np.median(minima.point[1:, good], axis=1) if good.any() else np.array([3.0, 1.8])
    shape = np.tile(typical[:, None], len(good))
    spread = np.diag([0.2, 0.3]) ** 2
    offset = minima.point[1:, good].T - typical
    pull = np.linalg.solve(spread + minima.covariance[good, 1:, 1:], offset[..., None])
    shape[:, good] += spread @ pull[..., 0].T
    if settings.fixed_beta is not None:
        shape[1] = settings.fixed_beta
    T, beta = np.exp(shape[0]), shape[1]

    template = np.exp(photometry.photometer.ln_flux(0.0, T, beta)) / photometry.error
    signal = photometry.flux / photometry.error
    norm = np.sqrt(np.nansum(template**2, axis=0))
    log_s_ir = np.log10(np.maximum(np.nansum(template * signal, axis=0) / norm, 0.7) / norm)
    pixels = {"log_s_ir": log_s_ir, "ln_T": shape[0], "T": T, "beta": beta}
    pixels["beta_change"] = np.zeros_like(T)
    pixels["log_sigma_dust"] = log_s_ir - settings.dust.log_emissivity(T, beta)
    if photometry.co is not None and photometry.co_error is not None:
        log_co = np.log10(np.maximum(photometry.co, 0.7 * photometry.co_error))
        guess = log_s_ir + np.nanmedian(log_co - log_s_ir)
        # A chain that starts by believing a wild value may never let go of it.
        believed = log_co - guess <= 8 * np.nanmedian(np.abs(log_co - guess))
        pixels["log_co"] = np.where(believed, log_co, guess)
    return pixels
