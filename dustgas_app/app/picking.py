"""From gestures and thresholds to masks over the rows of the data."""

import numpy as np
from matplotlib.path import Path

from dustgas_app.data.observations import Observations, mean_snr
from dustgas_app.errors import InputError
from dustgas_app.plots.estimates import Positions
from dustgas_app.plots.marks import Limits

MODES = ("Replace", "Add", "Subtract")
THRESHOLDS = ("Mean S/N", "CO S/N", "CO [K km/s]")


def combine(old: np.ndarray, new: np.ndarray, mode: str) -> np.ndarray:
    return {"Replace": new, "Add": old | new, "Subtract": old & ~new}[mode]


def as_mask(rows: object, data: Observations) -> np.ndarray:
    """From a boolean mask, indices, a slice or None."""
    return data.select([] if rows is None else rows).mask


def within(at: Positions, polygon: np.ndarray) -> np.ndarray:
    """The rows inside a polygon of shape (vertex, 2)."""
    if len(polygon) < 3:
        return at.rows[:0]
    (left, bottom), (right, top) = polygon.min(axis=0), polygon.max(axis=0)
    near = at.take((at.x >= left) & (at.x <= right) & (at.y >= bottom) & (at.y <= top))
    return near.rows[Path(polygon).contains_points(np.column_stack([near.x, near.y]))]


def nearest(at: Positions, x: float, y: float, view: tuple[Limits, Limits]) -> int | None:
    """The row closest to a click as the eye sees it, unless none is near."""
    if not len(at.rows):
        return None
    width, height = (high - low for low, high in view)
    distance = np.hypot((at.x - x) / width, (at.y - y) / height)
    return int(at.rows[distance.argmin()]) if distance.min() < 0.08 else None


def clearest(data: Observations) -> int | None:
    """The row to fit that has the highest S/N."""
    ratio = np.where(data.mask, mean_snr(data), np.nan)
    return int(np.nanargmax(ratio)) if np.isfinite(ratio).any() else None


def above(data: Observations, quantity: str, threshold: float) -> np.ndarray:
    """The mask of rows where one of `THRESHOLDS` exceeds a value."""
    if quantity == "Mean S/N":
        return mean_snr(data) > threshold
    if data.co is None or data.co_error is None:
        raise InputError("These data have no CO to pick by")
    return data.co > threshold * (data.co_error if quantity == "CO S/N" else 1)
