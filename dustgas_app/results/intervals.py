"""Summaries of draws."""

import numpy as np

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
