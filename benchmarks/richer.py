"""The richer models: recovery of their truth, their cost, and which one prediction prefers.

uv run python -m benchmarks.richer [--pixels 1000] [--seed 0]
"""

import argparse
import time

import numpy as np
from astropy import units as u
from astropy.modeling.models import BlackBody

import dustgas_app as dg
from benchmarks import laws
from dustgas_app.physics.bands import HERSCHEL, response

WAVELENGTHS = np.geomspace(3, 1e5, 400)  # µm


def blackbody(wavelength, T):
    return BlackBody(T * u.K)(wavelength * u.um).to_value(u.MJy / u.sr)


def through_filters(sed, log_s_ir, before_absorption=None):
    """Scale `sed(wavelength)` to S_IR by quadrature, and sum it over each filter curve."""
    nu = 2.99792458e14 / WAVELENGTHS
    integrand = (before_absorption or sed)(WAVELENGTHS[:, None]) * nu[:, None]
    scale = 10**log_s_ir / (1e-17 * np.trapezoid(integrand, np.log(WAVELENGTHS), axis=0))
    curves = [response(band, True) for band in HERSCHEL]
    return np.transpose([weight @ sed(at[:, None], scale) for at, weight in curves])


def broken(log_s_ir, T, beta, change):
    def sed(at, scale=1):
        return scale * (300 / at) ** (beta + change * (at > 300)) * blackbody(at, T)

    return through_filters(sed, log_s_ir)


def two_temperature(log_s_ir, T, beta, cold_T, ratio):
    def sed(at, scale=1):
        return scale * at**-beta * (blackbody(at, T) + ratio * blackbody(at, cold_T))

    return through_filters(sed, log_s_ir)


def opaque(log_s_ir, T, beta, filling):
    def sed(at, scale):
        return -filling * blackbody(at, T) * np.expm1(-scale * at**-beta / filling)

    return through_filters(sed, log_s_ir, lambda at: at**-beta * blackbody(at, T))


def curved_pixels(rng, pixels):
    """β falls steeply with T among the cold pixels, and levels off among the warm."""
    log_s_ir, T, _, log_co = laws.joint_pixels(rng, pixels, laws.JOINT | {"sigma_T": 4.0})
    beta = 1.3 + 0.5 * np.exp(-(T - 22) / 6).clip(max=4) + 0.08 * rng.normal(size=pixels)
    return log_s_ir, T, beta, log_co


def simulate(name, rng, pixels, snr=100, **changes):
    """The data, and the truth of what is particular to this case. `changes` are to `laws.JOINT`."""
    if name == "mixture":
        *dust, log_co = curved_pixels(rng, pixels)
    else:
        *dust, log_co = laws.joint_pixels(rng, pixels, laws.JOINT | changes)
    truth = {"mu_T": 22.0, "slope": laws.JOINT["slope"]}
    if name == "broken":
        flux = broken(*dust, rng.normal(-0.5, 0.25, pixels))
        truth |= {"mu_beta_change": -0.5, "sigma_beta_change": 0.25}
    elif name == "two-temperature":
        flux = two_temperature(*dust, 11.0, 3.0)
        truth |= {"cold_T": 11.0, "cold_ratio": 3.0}
    elif name == "opaque":
        flux = opaque(*dust, 0.01)
        truth |= {"filling": 0.01}
    else:
        flux = laws.flux_of(*dust)
        many = curved_pixels(np.random.default_rng(0), 10**6)[1:3]
        truth["rho_T_beta"] = np.corrcoef(many)[0, 1] if name == "mixture" else 0.4
    return laws.measure(rng, flux, 10**log_co, snr=snr), truth


SETTINGS = {
    "plain": {},
    "broken": {"sed": "broken"},
    "two-temperature": {"sed": "two-temperature"},
    "opaque": {"sed": "opaque", "priors": {"ln_filling": (-3, 2)}},
    "mixture": {"components": 2},
}


def timed_fit(data, settings):
    dg.precompile(data, **settings)
    start = time.perf_counter()
    return dg.fit(data, **settings), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pixels", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    args = parser.parse_args()
    plain_seconds = None
    for name in args.cases:
        data, truth = simulate(name, np.random.default_rng(args.seed), args.pixels)
        fit, seconds = timed_fit(data, SETTINGS[name])
        plain_seconds = plain_seconds or seconds
        print(f"\n{name}: {seconds:.1f} s, {seconds / plain_seconds:.1f} times the first row")
        print(fit.summary().loc[list(truth), ["mean", "sd", "converged"]].assign(truth=truth))
        rival = "broken" if name == "plain" else "plain"
        table = dg.compare_predictions({name: fit, rival: dg.fit(data, **SETTINGS[rival])})
        print(table.round(1), table.attrs["verdict"], sep="\n", flush=True)


if __name__ == "__main__":
    main()
