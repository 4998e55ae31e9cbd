"""Running summaries of each pixel, for maps too large to keep every draw."""

from typing import NamedTuple

import numpy as np

BINS = 48
# Bins are even in asinh(z/2): a fifth of a standard deviation wide at the centre, out to ±12.
REACH = 2.5
EDGES = 2 * np.sinh(np.linspace(-REACH, REACH, BINS + 1))
MOST = np.iinfo("u2").max  # draws; the Monte Carlo error is by then far below a bin's width
BLOCK = 20_000  # pixels


class Tally(NamedTuple):
    """Moments and a histogram of z = (value − centre) ÷ scale. The arrays change in place."""

    centre: np.ndarray  # (pixel,)
    scale: np.ndarray
    sums: np.ndarray  # (2, pixel): of z and z²
    counts: np.ndarray  # (pixel, bin)

    @classmethod
    def around(cls, draws: np.ndarray) -> Tally:
        """An empty tally with bins that suit these few draws, of shape (draw, pixel)."""
        size, scale = draws.shape[1], draws.std(axis=0).clip(1e-6)
        return cls(draws.mean(axis=0), scale, np.zeros((2, size)), np.zeros((size, BINS), "u2"))

    def add(self, draws: np.ndarray) -> None:
        first_bins = BINS * np.arange(len(self.centre))
        for z in (draws[: MOST - int(self.counts[0].sum())] - self.centre) / self.scale:
            self.sums[...] += z, z * z
            position = (np.arcsinh(np.nan_to_num(z) / 2) + REACH) * (BINS / (2 * REACH))
            self.counts.reshape(-1)[first_bins + position.clip(0, BINS - 1).astype(int)] += 1

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Shape (level, pixel)."""
        found = np.empty((len(levels), len(self.centre)), "f4")
        for start in range(0, len(self.centre), BLOCK):
            counts = self.counts[start : start + BLOCK]
            upto, rows = counts.cumsum(axis=1, dtype="u2"), np.arange(len(counts))
            for row, rank in zip(found, levels * upto[0, -1], strict=True):
                at = (upto > np.uint16(rank)).argmax(axis=1)
                above = (upto[rows, at] - rank) / counts[rows, at]
                row[start : start + BLOCK] = EDGES[at + 1] - above * np.diff(EDGES)[at]
        return self.centre + self.scale * found

    @property
    def sd(self) -> np.ndarray:
        count = int(self.counts[0].sum())
        variance = (self.sums[1] - self.sums[0] ** 2 / count) / (count - 1)
        return self.scale * np.sqrt(variance.clip(0))
