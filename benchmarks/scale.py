"""Time and memory of `joint` with CO against the number of pixels, and the cost of starting.

uv run python -m benchmarks.scale [--pixels 1000 10000 100000] [--seeds 5]
uv run python -m benchmarks.scale --start

Each row is a process of its own, so that its peak memory and its caches are its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import dustgas_app as dg


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def one_size(pixels, seeds):
    """The number of sweeps that R-hat asks for varies twofold, so several galaxies are fitted."""
    import jax

    times, busy = [], -time.process_time()
    for seed in range(11, 11 + seeds):
        data = dg.simulate("demo", pixels=pixels, seed=seed)
        dg.precompile(data)
        fit, seconds = timed(dg.fit, data)
        times.append(seconds)
        found = fit.summary().loc[["slope", "mu_T"]]
        print(
            f"  {seconds:.1f} s, {fit.posterior.sizes['draw']} sweeps, converged {fit.converged}",
            *(f"{name} {row['mean']:.3f} ± {row['sd']:.3f}" for name, row in found.iterrows()),
            sep=", ",
        )
        del fit
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 2**30 if sys.platform == "darwin" else 2**20
    device = jax.devices()[0].device_kind
    busy += time.process_time()
    print(
        f"{pixels:,} pixels on {device}: {sum(times) / seeds:.1f} s on average, {peak:.2f} GiB, "
        f"{busy:.0f} CPU s in all"
    )


def one_start():
    data, marks = dg.simulate("demo"), []
    _, importing = timed(getattr, dg, "fit")
    first, warm = (timed(dg.fit, data)[1] for _ in range(2))
    fewer, start = data.select(data.mask.nonzero()[0][:1200]), time.perf_counter()
    dg.fit(fewer, progress=lambda p: p.snapshot and marks.append(time.perf_counter() - start))
    print(
        f"imports {importing:.1f} s, first fit {first:.1f} s, second fit {warm:.1f} s, "
        f"first draws of a new selection {marks[0]:.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pixels", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--start", action="store_true", help="with an empty cache, then a full one")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    child = [sys.executable, "-m", __spec__.name, "--child"]
    if args.child:
        one_start() if args.start else one_size(*args.pixels, args.seeds)
    elif args.start:
        with TemporaryDirectory() as cache:
            for _ in range(2):
                environment = os.environ | {"XDG_CACHE_HOME": cache}
                subprocess.run([*child, "--start"], env=environment, check=True)
    else:
        for pixels in args.pixels:
            subprocess.run(
                [*child, "--pixels", str(pixels), "--seeds", str(args.seeds)], check=True
            )


if __name__ == "__main__":
    main()
