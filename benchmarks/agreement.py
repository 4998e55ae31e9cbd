"""The fast sampler against stock NUTS, on problems small enough for that to converge.

uv run python -m benchmarks.agreement [--cases joint kelly2012] [--ess 1000]
"""

import argparse
from functools import partial

import arviz
import numpy as np
import pandas as pd

import dustgas_app as dg
from benchmarks import laws, richer

KELLY_SCALES = {"scale_range": (0.08, 1)}  # NUTS cannot enter the funnel below
# Name: (simulation, settings). Noisy data keep the posterior within NUTS's reach.
CASES = {
    "joint": (partial(laws.joint, pixels=24, snr=30), {}),
    "shetty2016": (partial(laws.shetty2016, pixels=24, snr=25), {"model": "shetty2016"}),
    "kelly2012": (
        partial(laws.kelly2012, pixels=24, snr=8),
        {
            "model": "kelly2012",
            "calibration": {"PACS": 0.05, "SPIRE": 0.05},
            "priors": KELLY_SCALES,
        },
    ),
    "alone": (partial(laws.joint, pixels=3, snr=20), {}),
}
# NUTS needs every width of the population to be measured, so β is known where the SED has more.
RICHER = {
    name: (
        partial(richer.simulate, name, pixels=24, snr=50, sigma_beta=0),
        settings
        | {"calibration": {"PACS": 0.02, "SPIRE": 0.02}}
        | ({} if name == "mixture" else {"fixed_beta": laws.JOINT["mu_beta"]}),
    )
    for name, settings in richer.SETTINGS.items()
    if settings
}
RICHER["opaque"][1]["priors"] = {"ln_filling": (-4.6, 0.2)}  # a wide one leaves a long ridge


def disagreement(first, second):
    """For each parameter, how far apart the quartiles are, in Monte Carlo standard errors."""

    def draws(fit):
        free = ["T", "beta"] if fit.settings.fixed_beta is None else ["T"]
        pixels = fit.pixel_draws[free].isel(pixel=[0, 1, 2])
        found = {f"{n}[{i}]": v.values[:, i] for n, v in pixels.items() for i in range(3)}
        # The calibration blurs each pixel's own quartiles, but not how well the pixels fit.
        known, signal = fit.forward.photometry, np.exp(fit.forward.ln_signal(slice(None)))
        misses = np.abs(known.flux[:, None] - signal) / known.error[:, None]
        found["misfit"] = np.log1p(misses).mean(axis=(0, 2))
        for name, variable in fit.posterior.items():
            columns = variable.values.reshape(*variable.shape[:2], -1)
            found |= {f"{name}[{i}]": columns[..., i] for i in range(columns.shape[-1])}
        return {name: values.reshape(2, -1) for name, values in found.items()}

    rows, theirs = {}, draws(second)
    for name, ours in draws(first).items():
        scores = []
        for cut in np.quantile(np.hstack([ours, theirs[name]]), [0.25, 0.5, 0.75]):
            below = [1.0 * (values < cut) for values in (ours, theirs[name])]
            error = np.hypot(*(arviz.mcse(share) for share in below))
            scores.append(abs(below[0].mean() - below[1].mean()) / error)
        rows[name] = max(scores)
    return pd.Series(rows)


def case(name, seed=0):
    simulate, settings = (CASES | RICHER)[name]
    return simulate(np.random.default_rng(seed))[0], settings


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="+", choices=CASES | RICHER, default=[*CASES, *RICHER])
    parser.add_argument("--ess", type=int, default=1000)
    args = parser.parse_args()
    for name in args.cases:
        data, settings = case(name)
        fast = dg.fit(data, ess=4 * args.ess, **settings)
        nuts = dg.fit(data, ess=args.ess, sampler="nuts", max_sweeps=20 * args.ess, **settings)
        scores = disagreement(fast, nuts)
        print(
            f"{name}: largest of {3 * len(scores)} differences {scores.max():.1f} standard errors "
            f"({scores.idxmax()}); converged: fast {fast.converged}, NUTS {nuts.converged}; "
            f"divergences {nuts.tree['sample_stats']['diverging'].mean():.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
