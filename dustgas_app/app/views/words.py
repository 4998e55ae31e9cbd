"""Numbers and verdicts as HTML."""

import math
import re
from html import escape
from typing import Any

import numpy as np

from dustgas_app.app.state import State
from dustgas_app.app.theme import badge
from dustgas_app.app.workspace import Result
from dustgas_app.data.observations import Observations


def number(value: float, precision: float) -> str:
    """To the place of the second digit of `precision`."""
    if not math.isfinite(value):
        return "–"
    places = 1 - math.floor(math.log10(precision)) if 1e-9 < precision < math.inf else 2
    return f"{value:.{min(max(places, 0), 5)}f}".replace("-", "−")


def plus_minus(value: float, error: float) -> str:
    return f"{number(value, error)} ± {number(error, error)}"


def mean_and_sd(draws: Any) -> str:
    return plus_minus(float(np.mean(draws)), float(np.std(draws)))


def subscripted(symbol: str) -> str:
    """HTML has the subscripts that a canvas lacks."""
    return re.sub(r"(?<=[SIΣFLM])\((IR|CO[^)]*|dust)\)", r"<sub>\1</sub>", escape(symbol))


def trust_badges(
    state: State, result: Result | None, *, only_doubts: bool = False, stale: bool = True
) -> str:
    if result is None:
        return ""
    badges = ""
    if result.fit.provisional:
        badges += badge("provisional", "caution")
    elif not result.fit.converged:
        badges += badge("not converged", "bad")
    elif result.fit.concerns:
        badges += badge("check the model", "caution")
    if stale and state.staleness(result):
        badges += badge("stale", "caution")
    return badges or ("" if only_doubts else badge("✓ converged", "good"))


def noun(data: Observations) -> str:
    return (
        "pixel"
        if data.grid is not None or (data.unit == "MJy/sr" and data.names is None)
        else "source"
    )


def counted(count: int, data: Observations) -> str:
    return f"{count:,} {noun(data)}{'s' * (count != 1)}"


def row_name(data: Observations, row: int) -> str:
    if data.names is not None:
        return escape(str(data.names[row]))
    return f"{noun(data)} {row}"
