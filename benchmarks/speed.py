"""The whole `dg.fit` call beside stock samplers, in one warm process.

uv run python -m benchmarks.speed [shetty] [kelly] [stan]

`stan` needs CmdStan, and `uv run --with cmdstanpy`.
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import dustgas_app as dg
from benchmarks import baselines, laws

STAN_PROGRAM = Path(__file__).parents[2] / "shared" / "reference" / "shetty2016.stan"
SHETTY = {"model": "shetty2016", "ess": 3500, "colour_correction": False}


def show(name, seconds, ess):
    print(f"{name}: {seconds:.2f} s, ESS {ess:.0f}, {ess / seconds:.3g} ESS/s", flush=True)
    return np.array([seconds, ess / seconds])


def ours(name, datasets, **settings):
    """The median seconds and ESS/s over the datasets."""
    dg.fit(datasets[0], **settings | {"max_sweeps": 20})
    rows = []
    for data in datasets:
        start = time.perf_counter()
        fit = dg.fit(data, **settings)
        seconds = time.perf_counter() - start
        label = name + " (not converged)" * (not fit.converged)
        rows.append(show(label, seconds, fit.tree.attrs["least_ess"]))
    return np.median(rows, axis=0)


def theirs(name, run):
    seconds, draws = run
    return show(name, seconds, baselines.least_ess(draws))


def shetty(_):
    galaxies = [dg.simulate("lmc", seed=seed, colour_correction=False) for seed in (11, 12, 13)]
    seconds, rate = ours("shetty2016, 1,584 pixels", galaxies, **SHETTY)
    for name in "lmc", "demo":
        others = [dg.simulate(name, seed=seed, pixels=1584) for seed in (11, 12, 13)]
        print(f"  {ours(f'joint, {name}', others)[0] / seconds:.2f} times shetty2016's time")
    slow = theirs("tuned NUTS", baselines.tuned_nuts(galaxies[0]))
    print(f"  shetty2016 gives {rate / slow[1]:.0f} times its ESS/s")


def kelly(patience):
    for snr in 5, 30:
        tables = [laws.kelly2012(np.random.default_rng(s), 1000, snr)[0] for s in (11, 12, 13)]
        seconds, _ = ours(f"kelly2012, S/N {snr}", tables, model="kelly2012")
        slow = theirs(
            "stock NUTS", baselines.stock_nuts(tables[0], "kelly2012", patience * seconds)
        )
        print(f"  kelly2012 takes at most 1/{slow[0] / seconds:.1f} of its time")


def stan(_):
    """On 75 pixels, since 1,584 would take it hours to converge."""
    data = dg.simulate("dataset-a", seed=11, colour_correction=False)
    _, rate = ours("shetty2016, 75 pixels", [data], **SHETTY)
    with TemporaryDirectory() as folder:
        slow = theirs("Stan", baselines.stan(data, shutil.copy(STAN_PROGRAM, folder)))
    tuned = theirs("tuned NUTS", baselines.tuned_nuts(data))
    print(
        f"  {rate / slow[1]:.0f} times Stan's ESS/s, and {rate / tuned[1]:.0f} times tuned NUTS's"
    )


def main():
    parts = {part.__name__: part for part in (shetty, kelly, stan)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument(
        "--patience", type=float, default=np.inf, help="stop Kelly's NUTS at this many times ours"
    )
    args = parser.parse_args()
    for name in args.parts:
        parts[name](args.patience)


if __name__ == "__main__":
    main()
