"""Collects the chains' draws in bounded memory."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from dustgas_app.inference.draws import Draws
from dustgas_app.inference.noise import Params
from dustgas_app.inference.tally import Tally

# From shared parameters (sample, ...) and u (sample, axis, pixel) to quantities (sample, pixel).
Describe = Callable[[Params, np.ndarray], dict[str, np.ndarray]]


class DrawStore:
    """Thins the pixels' draws as it goes. Given `describe`, it first tallies every one."""

    def __init__(self, capacity: int, describe: Describe | None = None) -> None:
        self.capacity, self.describe, self.thin, self.length = capacity, describe, 1, 0
        self._chunks: list[tuple[Params, Params]] = []
        self._pixels: dict[int, np.ndarray] = {}
        self._tallies: dict[str, Tally] = {}

    @property
    def stride(self) -> int:
        return 1 if self.describe else self.thin

    def wanted(self, count: int) -> np.ndarray:
        """Which of the next `count` draws should come with their pixels."""
        return (self.length + np.arange(count)) % self.stride == 0

    def add(self, record: Params, stats: Params, u: np.ndarray) -> None:
        count = record["ln_calibration"].shape[1]
        for slot, index in enumerate(np.flatnonzero(self.wanted(count)).tolist()):
            if self._tallies:
                self._tally(self._described(record, index, u[:, slot]))
            if (self.length + index) % self.thin == 0:
                self._pixels[self.length + index] = u[:, slot].copy()
        self._chunks.append((record, stats))
        self.length += count
        while len(self._pixels) > self.capacity:
            if self.describe and not self._tallies:
                self._start_tallies()
            self.thin *= 2
            self._pixels = {i: u for i, u in self._pixels.items() if i % self.thin == 0}

    def _described(self, record: Params, index: int, u: np.ndarray) -> dict[str, np.ndarray]:
        assert self.describe is not None
        return self.describe({name: values[:, index] for name, values in record.items()}, u)

    def _tally(self, quantities: dict[str, np.ndarray]) -> None:
        for name, values in quantities.items():
            self._tallies[name].add(values)

    def _start_tallies(self) -> None:
        """Just before the first thinning, when no draw has been lost."""
        record = self.draws(pixels=False).record
        few = [self._described(record, *entry) for entry in list(self._pixels.items())[::4]]
        self._tallies = {n: Tally.around(np.vstack([one[n] for one in few])) for n in few[0]}
        for entry in self._pixels.items():
            self._tally(self._described(record, *entry))

    def copy(self) -> DrawStore:
        """The draws so far, without the tallies, which would go on changing."""
        twin = DrawStore(self.capacity)
        twin.length, twin._chunks, twin._pixels = self.length, [*self._chunks], {**self._pixels}
        return twin

    def draws(self, *, pixels: bool = True) -> Draws:
        record, stats = jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), *self._chunks)
        u = np.stack(list(self._pixels.values()), axis=1) if pixels else np.empty(0)
        return Draws(record, stats, np.array(list(self._pixels)), u, self._tallies)

    def state(self) -> dict[str, Any]:
        draws = self.draws(pixels=False)
        return {
            "record": draws.record,
            "stats": draws.stats,
            "thin": self.thin,
            "pixels": self._pixels,
            "tallies": {name: tally._asdict() for name, tally in self._tallies.items()},
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._chunks, self.thin = [(state["record"], state["stats"])], int(state["thin"])
        self.length = state["record"]["ln_calibration"].shape[1]
        self._pixels = {int(index): u for index, u in state["pixels"].items()}
        self._tallies = {name: Tally(**one) for name, one in state.get("tallies", {}).items()}
