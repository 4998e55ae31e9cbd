"""The bias and coverage of `joint` on 500 simulated pixels that its own laws did not make.

uv run python -m benchmarks.hard [--cases scatter wild] [--runs 20]
"""

import argparse
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats

import dustgas_app as dg
from benchmarks import laws, richer
from benchmarks.coverage import study
from dustgas_app.data import clouds
from dustgas_app.data.writing import write_maps

PIXELS = 500
SHOWN = ["slope", "rho_T_beta", "mu_T", "mu_beta"]


def usual(rng, changes=None, **noise):
    truth = laws.JOINT | (changes or {})
    *dust, log_co = laws.joint_pixels(rng, PIXELS, truth)
    return laws.measure(rng, laws.flux_of(*dust), 10**log_co, **{"snr": 20} | noise), truth


def scatter(rng):
    return usual(rng, {"scatter": 0.2})


def faint_co(rng):
    """A third of the true CO lies below 1σ."""
    return usual(rng, co_snr=10 ** (laws.JOINT["sigma_log_co"] * stats.norm.ppf(2 / 3)))


def wide_snr(rng):
    """95% of the pixels have a S/N between 2 and 200."""
    return usual(rng, {"sigma_log_co": 0.39, "slope_log_T_co": 0.03})


def wild(rng):
    """In 2% of the pixels every band is wrong, by a factor of its own that is typically two."""
    data, truth = usual(rng)
    factor = np.exp(0.7 * rng.normal(size=data.flux.shape) * (rng.random((PIXELS, 1)) < 0.02))
    return replace(data, flux=data.flux * factor), truth


def empty_sky(rng):
    """FITS maps of a galaxy with a median S/N of 5, loaded with the default mask."""
    side = 56
    *dust, log_co = laws.joint_pixels(rng, PIXELS)
    pictures = clouds.galaxy(side, rng, arms=1.0), clouds.turbulence(side, rng, index=3.5)
    images = np.full((4, side * side), np.nan)
    images[:, clouds.arrange(*pictures, *dust[:2])] = *dust, log_co
    data = dg.observe(
        **dict(zip(("log_s_ir", "T", "beta", "log_co"), images, strict=True)),
        calibration=laws.joint_calibration(rng),
        fractional_error=laws.REPEATABILITY,
        sky_noise=np.median(laws.flux_of(*dust), axis=0) / 5,
        co_fractional_error=0,
        co_noise=np.median(10**log_co) / 5,
        seed=rng,
    )
    with TemporaryDirectory() as folder:
        write_maps(replace(data, grid=clouds.square_grid(side, (80, -69), 40.0)), folder)
        return dg.load(folder), laws.JOINT


def curved(rng):
    _, T, beta, _ = richer.curved_pixels(np.random.default_rng(0), 10**6)
    *dust, log_co = richer.curved_pixels(rng, PIXELS)
    truth = laws.JOINT | {"rho_T_beta": np.corrcoef(T, beta)[0, 1], "mu_beta": beta.mean()}
    return laws.measure(rng, laws.flux_of(*dust), 10**log_co, snr=20), truth


def cold_dust(rng):
    """Three times the mass at 11 K. The truth is that of the warm dust."""
    *dust, log_co = laws.joint_pixels(rng, PIXELS)
    return laws.measure(
        rng, richer.two_temperature(*dust, 11.0, 3.0), 10**log_co, snr=20
    ), laws.JOINT


CASES = {f.__name__: f for f in (scatter, faint_co, wide_snr, wild, empty_sky, curved, cold_dust)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    print("Mean error in posterior sd (and coverage) of", ", ".join(SHOWN))
    for name in args.cases:
        table = study(CASES[name], args.runs).loc[SHOWN]
        cells = [f"{row.error_in_sd:+.2f} ({row.covered:.0%})" for row in table.itertuples()]
        print(f"{name:10}", *cells, f"converged {table['converged'].min():.0%}", flush=True)


if __name__ == "__main__":
    main()
