"""What a lesson lets its user set, and how a setting is read from a link."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Settings = Mapping[str, Any]  # by `Control.name`


@dataclass(frozen=True)
class Slider:
    name: str
    label: str
    default: float
    low: float
    high: float
    step: float

    def read(self, text: str) -> tuple[float, bool]:
        """The nearest allowed value, and whether that is what `text` said."""
        try:
            asked = float(text.replace("−", "-"))
        except ValueError:
            asked = math.nan
        if math.isnan(asked):
            return self.default, False
        steps = round((min(max(asked, self.low), self.high) - self.low) / self.step)
        value = round(self.low + steps * self.step, 6)
        return value, math.isclose(value, asked, rel_tol=0, abs_tol=1e-6)


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    options: Mapping[str, str]  # each value's label; the first is the default

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def read(self, text: str) -> tuple[str, bool]:
        value = text.strip().lower()
        return (value, True) if value in self.options else (self.default, False)


Control = Slider | Choice

SEED = Slider("seed", "Sample", 0, 0, 999_999, 1)
