"""How often each model's 95% intervals hold the truth, on simulations from its own laws.

uv run python -m benchmarks.coverage [--models joint] [--runs 200] [--pixels 120]
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats

import dustgas_app as dg
from benchmarks.laws import LAWS


def scores(fit, truth):
    """For each parameter with a truth: its error in posterior sd, and whether it is covered."""
    factors = zip(fit.data.band_names, truth.get("calibration", ()), strict=False)
    known = truth | {f"calibration[{band}]": factor for band, factor in factors}
    table = fit.summary()
    table = table[table.index.isin(known)]
    true = np.array([known[name] for name in table.index])
    return pd.DataFrame(
        {
            "error_in_sd": (table["mean"] - true) / table["sd"],
            "covered": (table["hpd_low"] <= true) & (true <= table["hpd_high"]),
            "converged": fit.converged,
        }
    )


def study(simulate, runs, **settings):
    """The mean of `scores` over the runs. Fits that do not converge count too."""
    tables = []
    for seed in range(runs):
        data, truth = simulate(np.random.default_rng(seed))
        fit = dg.fit(data, seed=seed, max_sweeps=10_000, **settings)
        tables.append(scores(fit, truth))
        if not fit.converged:
            print(f"seed {seed}: {fit.verdict}", flush=True)
    return pd.concat(tables).groupby(level=0, sort=False).mean()


def binomial_band(runs, parameters):
    """Fair intervals leave it for any of this many parameters in one study of twenty."""
    return np.array(stats.binom.interval(1 - 0.05 / parameters, runs, 0.95)) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="+", choices=LAWS, default=list(LAWS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--pixels", type=int, default=120)
    args = parser.parse_args()
    for model in args.models:
        table = study(lambda rng, law=LAWS[model]: law(rng, args.pixels), args.runs, model=model)
        low, high = binomial_band(args.runs, len(table))
        inside = table["covered"].between(low, high).sum()
        print(f"\n{model}: {inside} of {len(table)} coverages lie within {low:.3f} to {high:.3f}")
        print(table.round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
