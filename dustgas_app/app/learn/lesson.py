"""What every lesson provides, and one simulated sample of it with its fits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import holoviews as hv
import numpy as np

import dustgas_app as dg
from dustgas_app.app.learn.controls import SEED, Control, Settings
from dustgas_app.app.learn.estimates import Estimate, from_draws
from dustgas_app.data.observations import Observations
from dustgas_app.plots import style
from dustgas_app.plots.estimates import Estimates

CHI2, HB = "χ²", "HB"
# A class cannot wait for the precision of a paper. R-hat must still be below 1.01.
BRISK = {"ess": 100, "max_sweeps": 12_000}

Answers = dict[str, dict[str, Estimate]]  # by method, then by quantity


class Target(NamedTuple):
    """A quantity that the methods compete to measure."""

    label: str
    truth: float
    places: int = 2  # decimals shown


class Panel(NamedTuple):
    title: str
    plot: hv.Overlay | None  # None while it waits for HB


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One simulated sample, and the fits of it that are ready."""

    lesson: Lesson
    settings: Settings
    data: Observations
    chi2: Any
    fits: Mapping[str, Any] = field(default_factory=dict)  # by method

    @property
    def models(self) -> dict[str, dict[str, Any]]:
        """The arguments of `fit` for each HB method."""
        return {name: BRISK | more for name, more in self.lesson.models(self.settings).items()}

    def with_fit(self, method: str, fit: Any) -> Trial:
        return replace(self, fits={**self.fits, method: fit})

    def fitted(self, **watchers: Any) -> Trial:
        """With every HB method run to its end. `watchers` are `progress` and `cancel`."""
        fits = {name: dg.fit(self.data, **watchers, **more) for name, more in self.models.items()}
        return replace(self, fits=fits)

    def usable(self, method: str = HB) -> Any:
        """The fit, unless it is missing or has given up without converging."""
        fit = self.fits.get(method)
        return fit if fit is not None and (fit.converged or fit.provisional) else None

    @property
    def known(self) -> Estimates:
        """Each pixel's true, χ² and HB values."""
        return Estimates(self.data, self.usable(), self.chi2)

    def best_fits(self, name: str) -> np.ndarray:
        """The χ² values of the pixels that did not fail or reach a bound."""
        values = self.known.least_squares(name)
        return values[np.isfinite(values)]

    @property
    def targets(self) -> dict[str, Target]:
        return self.lesson.targets(self.settings)

    @property
    def answers(self) -> Answers:
        usable = {name: fit for name in self.fits if (fit := self.usable(name)) is not None}
        hierarchical = {name: self.lesson.posterior(self, fit) for name, fit in usable.items()}
        return self.lesson.least_squares(self) | hierarchical


class Lesson(ABC):
    """A simulation, the fits to run on it, and what to show of them. It holds no state."""

    name: ClassVar[str]  # in links
    tab: ClassVar[str]
    text: ClassVar[str]  # HTML; it must be true at every setting
    controls: ClassVar[tuple[Control, ...]]
    methods: ClassVar[Mapping[str, str]] = {CHI2: style.CHI2, HB: style.HB}  # and their colours
    other_shapes: ClassVar[tuple[Settings, ...]] = ()  # settings that need their own compiled code

    @property
    def defaults(self) -> dict[str, Any]:
        return {control.name: control.default for control in (*self.controls, SEED)}

    def trial(self, *, repeat: int = 0, **changes: Any) -> Trial:
        """Simulate, and fit by χ². Each `repeat` is an independent realisation."""
        settings = self.defaults | changes
        data = self.simulate(settings, np.random.default_rng([int(settings["seed"]), repeat]))
        chi2 = dg.fit_chi2(data, bands=data.band_names)
        return Trial(lesson=self, settings=settings, data=data, chi2=chi2)

    @abstractmethod
    def simulate(self, settings: Settings, rng: np.random.Generator) -> Observations: ...

    @abstractmethod
    def models(self, settings: Settings) -> dict[str, dict[str, Any]]:
        """The settings of each HB method's fit."""

    @abstractmethod
    def targets(self, settings: Settings) -> dict[str, Target]: ...

    @abstractmethod
    def least_squares(self, trial: Trial) -> Answers:
        """The answers of the methods that need no sampler."""

    def posterior(self, trial: Trial, fit: Any) -> dict[str, Estimate]:
        return {name: from_draws(fit.posterior[name].values) for name in trial.targets}

    @abstractmethod
    def panels(self, trial: Trial) -> list[Panel]: ...

    def remarks(self, trial: Trial) -> list[str]:
        """Plain sentences about this sample."""
        if left_out := len(trial.data) - len(trial.best_fits("T")):
            return [f"χ² ran to a bound in {left_out} of {len(trial.data)} pixels, not counted."]
        return []

    def checks(self, trial: Trial) -> dict[str, bool]:
        """Tests of the model that need no truth, and whether each is passed."""
        return {}
