"""Time and memory of `joint` with CO against the number of pixels, and the cost of starting.

uv run python -m benchmarks.scale [--pixels 1000 10000 100000]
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


def one_size(pixels):
    import jax

    data = dg.simulate("demo", pixels=pixels, seed=11)
    _, compiling = timed(dg.precompile, data)
    fit, seconds = timed(dg.fit, data)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 2**30 if sys.platform == "darwin" else 2**20
    slope = fit.posterior["slope"]
    print(
        f"{pixels:,} pixels on {jax.devices()[0].device_kind}: "
        f"{seconds:.1f} s after {compiling:.0f} s to compile, "
        f"{fit.posterior.sizes['draw']} sweeps, {peak:.2f} GiB, converged {fit.converged}, "
        f"slope {slope.mean():.4f} ± {slope.std():.4f}"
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
    parser.add_argument("--start", action="store_true", help="with an empty cache, then a full one")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    child = [sys.executable, "-m", __spec__.name, "--child"]
    if args.child:
        one_start() if args.start else one_size(*args.pixels)
    elif args.start:
        with TemporaryDirectory() as cache:
            for _ in range(2):
                environment = os.environ | {"XDG_CACHE_HOME": cache}
                subprocess.run([*child, "--start"], env=environment, check=True)
    else:
        for pixels in args.pixels:
            subprocess.run([*child, "--pixels", str(pixels)], check=True)


if __name__ == "__main__":
    main()
