"""Pads a problem to a size that is compiled for, and calls the kernel with NumPy arrays."""

import math
from typing import Any

import jax
import numpy as np

from dustgas_app.inference.anchor import make_anchor
from dustgas_app.inference.kernel import MAX_SWEEPS, Moves, Outcome, State, Tuning
from dustgas_app.inference.model import Arrays
from dustgas_app.inference.parameters import to_vector
from dustgas_app.inference.problem import LEAST_POPULATION, Problem
from dustgas_app.inference.programs import program

# For the S/N of all measurements in quadrature. Above it, float32 would roughen the density.
SINGLE_PRECISION_SNR = 100_000


def padded_size(count: int) -> int:
    """One of a few sizes, so that most selections reuse compiled code."""
    if count < LEAST_POPULATION:
        return 16
    for size in (128, 512, 1024, 1664, 2560, 4096):
        if count <= size:
            return size
    steps = 8 if count <= 2**15 else 32  # padding then wastes more time than compiling does
    step = 2 ** math.ceil(math.log2(count)) // steps
    return math.ceil(count / step) * step


def _pad(values: np.ndarray, size: int) -> Any:
    """Repeat pixels along the last axis, which keeps the padding's arithmetic finite."""
    return values.take(np.arange(size), axis=-1, mode="wrap")


def _needs_double(problem: Problem) -> bool:
    arrays = problem.arrays
    signal = 1 if problem.model.noise.logarithmic else np.abs(arrays.measured)
    extreme = np.abs(np.log10(arrays.width)).max() > 7  # its fourth power must fit in float32
    precise = np.linalg.norm(signal / arrays.width) > SINGLE_PRECISION_SNR
    return bool(extreme or precise or problem.model.has_bright_pixels)


class Engine:
    """One problem, padded, with its starting point. Creating it starts the compilation."""

    def __init__(self, problem: Problem) -> None:
        self.model, self.count, self.size = problem.model, problem.size, padded_size(problem.size)
        self.double = _needs_double(problem)
        self.arrays = self._resized(problem.arrays, self.size)
        self._arrays = self.to_device(self.arrays)
        with jax.enable_x64(self.double):
            small = self.to_device((problem.start, self._resized(problem.arrays, 1)))
            z, mixing, self.start_params = jax.device_get(to_vector(self.model, *small))
        self.start = State(z, self.cast(_pad(problem.start_pixels, self.size)), mixing)
        bands, errors = self.arrays.loading.shape
        self.start_tuning = Tuning(
            anchor=make_anchor(self.model, self.start_params, self.start.u, 0, self.arrays),
            ridge=np.zeros((errors, bands)),
            ridge_origin=np.zeros(bands),
            ridge_lead=np.zeros(()),
            metric=np.eye(len(z)) * 0.1 / math.sqrt(self.arrays.live.sum()),
        )
        arguments = self.start, self.moves(0), self.cast(self.start_tuning), self._arrays
        self.program = program(self.model, arguments, double=self.double)

    def _resized(self, arrays: Arrays, size: int) -> Arrays:
        padded = {n: _pad(getattr(arrays, n), size) for n in ("measured", "width", "present")}
        return arrays._replace(
            **padded, live=_pad(arrays.live, size) * (np.arange(size) < self.count)
        )

    def cast(self, tree: Any) -> Any:
        return jax.tree.map(lambda x: np.asarray(x, "f8" if self.double else "f4"), tree)

    def to_device(self, tree: Any) -> Any:
        with jax.enable_x64(self.double):
            return jax.device_put(self.cast(tree))

    def moves(self, count: int, *, pixel_steps: int = 0, force: float = 0, **each: Any) -> Moves:
        """`each` gives fields of `Moves`, for all sweeps or for each. By default nothing moves."""
        real = self.cast(0).dtype
        columns = {
            "seed": np.zeros((MAX_SWEEPS, 2), "u4"),
            "momentum": np.zeros((MAX_SWEEPS, len(self.start.z)), real),
            "step": np.zeros(MAX_SWEEPS, real),
            "leapfrogs": np.zeros(MAX_SWEEPS, "i4"),
            "slot": np.full(MAX_SWEEPS, MAX_SWEEPS, "i4"),
            "threshold": np.full(MAX_SWEEPS, np.inf, real),
        }
        for name, values in each.items():
            columns[name][:count] = values
        return Moves(np.int32(count), np.int32(pixel_steps), self.cast(force), **columns)

    def run(self, state: State, moves: Moves, tuning: Tuning) -> Outcome:
        """`tuning` comes from `to_device`."""
        with jax.enable_x64(self.double):
            outcome = self.program.result()(*jax.tree.leaves((state, moves, tuning, self._arrays)))
            outcome = jax.tree.map(np.asarray, outcome)
        return outcome._replace(sweeps=jax.tree.map(lambda x: x[: moves.count], outcome.sweeps))
