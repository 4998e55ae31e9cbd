"""Summaries of draws."""

import numpy as np

from dustgas_app.inference.tally import Tally

LEVEL = 0.95


def summarise(draws: np.ndarray) -> dict[str, np.ndarray]:
    """Median, sd and 95% highest posterior density interval of (draw, column), by column."""
    ordered = np.sort(np.ascontiguousarray(draws.T), axis=1)
    count = len(draws)
    span = min(int(LEVEL * count), count - 1)
    start = (ordered[:, span:] - ordered[:, : count - span]).argmin(axis=1)
    columns = np.arange(len(ordered))
    return {
        "median": (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2,
        "sd": ordered.std(axis=1, ddof=1),
        "low": ordered[columns, start],
        "high": ordered[columns, start + span],
    }


def summarise_tally(tally: Tally) -> dict[str, np.ndarray]:
    """The same, from running summaries."""
    tails = (1 - LEVEL) * np.linspace(0.1, 0.9, 5)
    found = tally.quantiles(np.concatenate([[0.5], tails, tails + LEVEL]))
    low, high = np.split(found[1:], 2)
    shortest = (high - low).argmin(axis=0), np.arange(low.shape[1])
    return {"median": found[0], "sd": tally.sd, "low": low[shortest], "high": high[shortest]}
