"""A method's answer for one quantity, with the 95% interval that its users would quote."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from dustgas_app.results.intervals import LEVEL, summarise

TAILS = np.array([1 - LEVEL, 1 + LEVEL]) / 2
REACH = stats.norm.ppf(TAILS)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def covers(self, truth: float) -> bool:
        return bool(self.low <= truth <= self.high)


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def from_draws(draws: np.ndarray) -> Estimate:
    """The posterior mean and HPD interval."""
    found = summarise(np.reshape(draws, (-1, 1)))
    return Estimate(float(np.mean(draws)), float(found["low"][0]), float(found["high"][0]))


def from_error(value: float, error: float) -> Estimate:
    return Estimate(float(value), *(value + REACH * error).tolist())


# The textbook intervals, which take each pixel's best fit for an exact and independent value.


def sample_mean(values: np.ndarray) -> Estimate:
    if len(values) < 2:
        return UNKNOWN
    reach = stats.t.ppf(TAILS, len(values) - 1) * stats.sem(values)
    return Estimate(float(values.mean()), *(values.mean() + reach).tolist())


def sample_sd(values: np.ndarray) -> Estimate:
    if (freedom := len(values) - 1) < 1:
        return UNKNOWN
    sd = float(values.std(ddof=1))
    return Estimate(sd, *(sd * np.sqrt(freedom / stats.chi2.isf(TAILS, freedom))).tolist())


def sample_correlation(x: np.ndarray, y: np.ndarray) -> Estimate:
    if len(x) < 4:
        return UNKNOWN
    found = stats.pearsonr(x, y)
    return Estimate(float(found.statistic), *map(float, found.confidence_interval(LEVEL)))
