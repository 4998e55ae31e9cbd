"""Everything that a user can set for a fit."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral
from typing import Any

import numpy as np

from dustgas_app.data.options import known_options
from dustgas_app.errors import InputError
from dustgas_app.inference.priors import DEFAULT_PRIORS, MIXTURE_PRIORS, SHAPE_PRIORS, Prior
from dustgas_app.physics.dust import DustProperties
from dustgas_app.physics.shapes import SHAPES, BrokenEmissivity, Shape

MODELS = tuple(DEFAULT_PRIORS)
SEDS = tuple(SHAPES)
MAX_COMPONENTS = 3
SAMPLERS = ("fast", "nuts")
MAX_ESS = 100_000


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """The keyword arguments of `fit`."""

    model: str = "joint"
    sed: str = "mbb"
    break_wavelength: float = BrokenEmissivity.wavelength  # µm, for the broken SED
    components: int = 1  # Gaussians in the population
    seed: int = 0
    ess: int = 400  # least bulk effective sample size
    colour_correction: bool = True
    bands: Sequence[str] | None = None  # by default, those from 100 µm to 1.3 mm
    priors: Mapping[str, Prior] = field(default_factory=dict)  # changes to `default_priors`
    calibration: Mapping[str, float] = field(default_factory=dict)  # by instrument or band
    fix_calibration: bool = False
    cut_above: int = 500  # independent pixels, above which joint makes the cut of `cut.py`
    fixed_beta: float | None = None
    every: int = 1  # fit one pixel in this many
    sampler: str = "fast"
    max_sweeps: int | None = None  # per chain; by default, see `sweep_cap`
    dust: DustProperties = field(default_factory=DustProperties)

    def __post_init__(self) -> None:
        for name, choices in ("model", MODELS), ("sed", SEDS), ("sampler", SAMPLERS):
            if getattr(self, name) not in choices:
                raise InputError(
                    f"Unknown {name} {getattr(self, name)!r}: use one of {', '.join(choices)}"
                )
        limits = {"seed": (0, 2**63), "ess": (1, MAX_ESS), "every": (1, 10**6)}
        limits |= {"components": (1, MAX_COMPONENTS), "cut_above": (10, 10**9)}
        if self.max_sweeps is not None:
            limits["max_sweeps"] = (20, 10**7)
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not low <= int(value) <= high:
                raise InputError(f"{name} must be a whole number from {low} to {high:,}")
            object.__setattr__(self, name, int(value))
        if self.model != "joint" and (self.sed != "mbb" or self.components > 1):
            raise InputError(f"{self.model} is as published: set sed or components with joint")
        if not 150 <= self.break_wavelength <= 3000:
            raise InputError("break_wavelength must lie between 150 and 3,000 µm")
        if self.fixed_beta is not None and not -1 <= self.fixed_beta <= 5:
            raise InputError("fixed_beta must lie between -1 and 5")
        for name, fraction in self.calibration.items():
            if not 0 <= fraction <= 1:
                raise InputError(f"The calibration of {name} must be a fraction: 0.1 for 10%")
        if isinstance(self.bands, str):
            raise InputError("bands must be a list of band names")
        if self.bands is not None:
            object.__setattr__(self, "bands", tuple(self.bands))
        checked = {name: self._checked_prior(name, value) for name, value in self.priors.items()}
        object.__setattr__(self, "priors", checked)
        object.__setattr__(self, "calibration", {k: float(v) for k, v in self.calibration.items()})

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> FitSettings:
        """Like the constructor, but a misspelt name is an `InputError`."""
        return cls(**known_options(cls, settings))

    @property
    def default_priors(self) -> dict[str, Prior]:
        mixture = MIXTURE_PRIORS if self.components > 1 else {}
        return DEFAULT_PRIORS[self.model] | SHAPE_PRIORS[self.sed] | mixture

    @property
    def shape(self) -> Shape:
        broken = self.sed == "broken"
        return BrokenEmissivity(self.break_wavelength) if broken else SHAPES[self.sed]()

    @property
    def title(self) -> str:
        """The model's name, with any departure from its preset."""
        parts = [self.sed] * (self.sed != "mbb")
        parts += [f"{self.components} components"] * (self.components > 1)
        return f"{self.model} ({', '.join(parts)})" if parts else self.model

    def _checked_prior(self, name: str, value: Any) -> Prior:
        defaults = self.default_priors
        if name not in defaults:
            raise InputError(f"{self.model} has no prior {name!r}: it has {', '.join(defaults)}")
        if np.shape(value) != np.shape(defaults[name]):
            raise InputError(f"The prior {name} must have the form of {defaults[name]}")
        *first, last = numbers = [float(number) for number in np.ravel(value)]
        if not all(map(math.isfinite, numbers)) or last <= 0:
            raise InputError(f"The prior {name} must be finite, with a positive width")
        if name.endswith("_range") and not 0 < first[0] < last:
            raise InputError(f"The prior {name} must be (low, high), both positive")
        if name == "outlier_share" and last >= 0.5:
            raise InputError("The prior outlier_share must be below 0.5")
        return (first[0], last) if first else last

    @property
    def sweep_cap(self) -> int:
        """Sweeps per chain after which a fit stops, and is marked as not converged."""
        return self.max_sweeps or max(60_000, 20 * self.ess)

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        default = FitSettings()
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(default, name)}

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=lambda number: number.item())

    @classmethod
    def from_json(cls, text: str) -> FitSettings:
        values = json.loads(text)
        return cls(**values | {"dust": DustProperties(**values["dust"])})
