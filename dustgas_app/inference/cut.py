"""Keeps a large map from "measuring" the calibration error that mimics a change in temperature.

That error also skews the pixels' ln T, so enough pixels set it to whatever makes their temperatures
look log-normal. It is therefore cut from the likelihood (Plummer 2015): it keeps its prior, and its
effect on the pixels is added to each draw, to first order.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from dustgas_app.physics.sed import Array

PROBE = 0.01  # for differences


class Cut(NamedTuple):
    """The effects of one standard deviation of the error. The fluxes stay as they are."""

    ln_calibration: Array  # (band,)
    shift: Array  # (axis,): a pixel's u gains shift + stretch @ u
    stretch: Array  # (axis, axis)


def find_cut(
    ln_flux: Callable[[np.ndarray], np.ndarray], u: np.ndarray, loading: np.ndarray
) -> tuple[Cut, np.ndarray] | None:
    """The cut, and a basis (error, error − 1) of the calibration errors that are still learnt.

    `ln_flux` goes from (axis, pixel) to (band, pixel). None if the priors allow no such error.
    """
    u = u[:, :: 1 + u.shape[1] // 2000]
    u = u.clip(*np.percentile(u, [1, 99], axis=1, keepdims=True))
    probes = PROBE * np.eye(len(u))[..., None]
    slopes = np.transpose([ln_flux(u + p) - ln_flux(u - p) for p in probes]) / (2 * PROBE)
    typical = slopes.mean(axis=0)  # (band, axis)

    # Among the errors that a change in every pixel can hide, the one that moves ln T furthest.
    hidden = null_space(null_space(typical.T).T @ loading)
    direction = hidden @ (np.linalg.pinv(typical)[1] @ loading @ hidden)
    if (reach := np.linalg.norm(direction)) < 1e-6:
        return None
    direction /= reach

    moves = -np.linalg.pinv(slopes) @ (loading @ direction)
    line = np.linalg.lstsq(np.column_stack([np.ones(len(moves)), u.T]), moves)[0]
    return Cut(loading @ direction, line[0], line[1:].T), null_space(direction[None])
