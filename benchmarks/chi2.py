"""The vectorised χ² fit beside a loop over SciPy's `least_squares`.

uv run python -m benchmarks.chi2 [--pixels 10000]
"""

import argparse
import time

import numpy as np
from scipy.optimize import least_squares

import dustgas_app as dg
from dustgas_app.physics.colour import Photometer

LOW, HIGH = [-12, np.log(3), -1], [6, np.log(100), 5]


def scipy_loop(data, starts=((20.0, 1.8),)):
    """χ², T and β of each pixel: the best of these (T, β) starts."""
    photometer = Photometer.of(data.bands)

    def model(x):
        return np.exp(photometer.ln_flux(x[:1], np.exp(x[1:2]), x[2:]))[:, 0]

    def best(flux, error):
        results = []
        for T, beta in starts:
            scale = np.abs(flux).sum() / model(np.array([0, np.log(T), beta])).sum()
            start = [np.log10(scale), np.log(T), beta]
            results.append(
                least_squares(lambda x: (model(x) - flux) / error, start, bounds=(LOW, HIGH))
            )
        found = min(results, key=lambda result: result.cost)
        return 2 * found.cost, np.exp(found.x[1]), found.x[2]

    return np.transpose(list(map(best, data.flux[data.mask], data.error[data.mask], strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pixels", type=int, default=10_000)
    data = dg.simulate("demo", pixels=parser.parse_args().pixels, seed=5)
    dg.fit_chi2(data.select(np.flatnonzero(data.mask)[:5]))  # reads the filter curves
    start = time.perf_counter()
    ours = dg.fit_chi2(data)
    middle = time.perf_counter()
    chi2, T, _ = scipy_loop(data)
    fast, slow = middle - start, time.perf_counter() - middle
    excess = ours["chi2"].values - chi2
    print(f"dustgas {fast:.3f} s, SciPy {slow:.1f} s: {slow / fast:.0f} times faster")
    print(f"χ² above SciPy's by over 0.001 in {np.sum(excess > 1e-3)} pixels")
    print(f"χ² below SciPy's by over 0.001 in {np.sum(excess < -1e-3)} pixels")
    print(f"median difference in T: {np.nanmedian(np.abs(ours['T'].values - T)):.1e} K")


if __name__ == "__main__":
    main()
