"""Simulations from each model's own laws, written apart from the models that they test."""

import numpy as np

from dustgas_app import DustProperties, Observations
from dustgas_app.physics.bands import HERSCHEL
from dustgas_app.physics.colour import Photometer

IS_PACS = np.array([band.instrument == "PACS" for band in HERSCHEL])
REPEATABILITY = np.array([band.repeatability for band in HERSCHEL])
SHETTY = {
    "mu_T": 25.0,
    "sigma_T": 2.5,
    "mu_beta": 1.8,
    "sigma_beta": 0.25,
    "rho_T_beta": 0.4,
    "mu_log_co": 0.5,
    "sigma_log_co": 0.3,
    "slope": 1.25,
    "intercept": -2.5,
}
JOINT = SHETTY | {"mu_T": 22.0, "scatter": 0.15, "slope_log_T_co": 0.04}
JOINT_NOISE = {"excess_noise": 0.04, "outlier_share": 0.02}


def flux_of(log_s_ir, T, beta):
    return np.exp(Photometer.of(HERSCHEL).ln_flux(log_s_ir, T, beta)).T


def instrument_errors(rng):
    return np.where(IS_PACS, np.log(1.10) * rng.normal(), np.log(1.08) * rng.normal())


def joint_calibration(rng):
    return np.exp(instrument_errors(rng) + np.log1p(REPEATABILITY) * rng.normal(size=5))


def table(flux, error, co=None, co_error=None):
    mask = np.ones(len(flux), bool)
    return Observations(
        bands=HERSCHEL,
        flux=flux,
        error=error,
        mask=mask,
        co=co,
        co_error=co_error,
        label="simulated",
    )


def sky_noise(flux, snr):
    """One noise level for each band, which gives the median pixel this S/N."""
    return np.broadcast_to(np.median(flux, axis=0) / snr, flux.shape)


def measure(rng, flux, co, *, snr, co_snr=5):
    """Gaussian sky noise and each band's repeatability, with a calibration drawn as joint's is."""
    flux = flux * joint_calibration(rng)
    sky, co_error = sky_noise(flux, snr), sky_noise(co, co_snr)
    flux = flux + np.hypot(sky, REPEATABILITY * flux) * rng.normal(size=flux.shape)
    co = co + co_error * rng.normal(size=co.shape)
    return table(flux, np.hypot(sky, REPEATABILITY * flux), co, co_error)


def shetty2016(rng, pixels, snr=50):
    t = SHETTY
    z = rng.normal(size=(3, pixels))
    log_co = t["mu_log_co"] + t["sigma_log_co"] * z[0]
    T = t["mu_T"] + t["sigma_T"] * z[1]
    rho = t["rho_T_beta"]
    beta = t["mu_beta"] + t["sigma_beta"] * (rho * z[1] + np.sqrt(1 - rho**2) * z[2])
    calibration = np.exp(instrument_errors(rng))
    flux = flux_of(t["intercept"] + t["slope"] * log_co, T, beta) * calibration
    flux *= (1 + 1 / snr) ** rng.normal(size=flux.shape)
    co = 10**log_co * 1.15 ** rng.normal(size=pixels)
    return table(flux, flux / snr, co, 0.15 * co), t | {"calibration": calibration}


def joint_pixels(rng, pixels, t=JOINT):
    """log S_IR, T, β and log I_CO, with the moments of T itself that `t` gives."""
    spread = t["sigma_T"] / t["mu_T"]
    sd_ln_T = np.sqrt(np.log1p(spread**2))
    z = rng.normal(size=(4, pixels))
    log_co = t["mu_log_co"] + t["sigma_log_co"] * z[0]
    with_co = t["slope_log_T_co"] * np.log(10) * t["sigma_log_co"] / sd_ln_T
    warmth = with_co * z[0] + np.sqrt(1 - with_co**2) * z[1]
    T = t["mu_T"] * np.exp(sd_ln_T * warmth - sd_ln_T**2 / 2)
    rho = t["rho_T_beta"] * spread / sd_ln_T
    beta = t["mu_beta"] + t["sigma_beta"] * (rho * warmth + np.sqrt(1 - rho**2) * z[2])
    return t["intercept"] + t["slope"] * log_co + t["scatter"] * z[3], T, beta, log_co


def joint(rng, pixels, snr=20):
    def noisy(signal, error, excess):
        wide = rng.random(signal.shape) < JOINT_NOISE["outlier_share"]
        noise = np.where(
            wide, 10 * rng.standard_cauchy(signal.shape), rng.normal(size=signal.shape)
        )
        return signal + np.hypot(error, excess * signal) * noise

    *dust, log_co = joint_pixels(rng, pixels)
    calibration = joint_calibration(rng)
    flux, co = flux_of(*dust) * calibration, 10**log_co
    error, co_error = sky_noise(flux, snr), sky_noise(co, 5)
    measured = noisy(flux, error, JOINT_NOISE["excess_noise"])
    data = table(measured, error, noisy(co, co_error, 0), co_error)
    return data, JOINT | JOINT_NOISE | {"calibration": calibration}


def kelly2012(rng, pixels, snr=30):
    correlation = np.array([[1, -0.3, -0.3], [-0.3, 1, 0.4], [-0.3, 0.4, 1]])
    factor = np.array([[0.3], [0.12], [0.2]]) * np.linalg.cholesky(correlation)
    offsets = factor @ rng.normal(size=(3, pixels)) / np.sqrt(rng.chisquare(8, pixels) / 8)
    log_sigma, ln_T, beta = np.array([[-0.5], [np.log(18)], [1.9]]) + offsets
    T = np.exp(ln_T)
    calibration = 1.15 ** rng.standard_t(3, 5)
    flux = flux_of(log_sigma + DustProperties().log_emissivity(T, beta), T, beta) * calibration
    error = sky_noise(flux, snr)
    truth = {
        "mu_T": T.mean(),
        "sigma_T": T.std(),
        "mu_beta": beta.mean(),
        "sigma_beta": beta.std(),
        "rho_T_beta": np.corrcoef(T, beta)[0, 1],
        "calibration": calibration,
    }
    return table(flux + error * rng.standard_t(3, flux.shape), error), truth


LAWS = {"shetty2016": shetty2016, "joint": joint, "kelly2012": kelly2012}
