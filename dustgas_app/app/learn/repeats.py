"""Each method's sampling distribution, over many realisations of one setting."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dustgas_app.app.learn.lesson import Answers, Lesson, Panel, Target
from dustgas_app.plots import marks, style


class Score(NamedTuple):
    runs: int  # that gave an answer
    bias: float
    bias_error: float  # its standard error
    mse: float
    coverage: float  # the share of 95% intervals that hold the truth


@dataclass
class Repeats:
    lesson: Lesson
    targets: dict[str, Target]
    answers: list[Answers] = field(default_factory=list)  # one for each realisation

    def __len__(self) -> int:
        return len(self.answers)

    def estimates(self, method: str, name: str) -> np.ndarray:
        """Value, low and high, shape (3, run), of the runs in which the method had an answer."""
        found = np.reshape([a[method][name] for a in self.answers if method in a], (-1, 3))
        return found[np.isfinite(found).all(axis=1)].T

    def score(self, method: str, name: str) -> Score | None:
        value, low, high = self.estimates(method, name)
        if (runs := len(value)) < 2:
            return None
        truth = self.targets[name].truth
        error = value - truth
        return Score(
            runs,
            bias=error.mean(),
            bias_error=error.std(ddof=1) / np.sqrt(runs),
            mse=np.mean(error**2),
            coverage=np.mean((low <= truth) & (truth <= high)),
        )

    def missing(self, method: str) -> int:
        """Runs that did not converge, or in which χ² ran to a bound."""
        return len(self) - min(self.estimates(method, name).shape[1] for name in self.targets)

    def panels(self) -> list[Panel]:
        return [self._histograms(name, target) for name, target in self.targets.items()]

    def _histograms(self, name: str, target: Target) -> Panel:
        values = {method: self.estimates(method, name)[0] for method in self.lesson.methods}
        xlim = marks.span([target.truth], *values.values(), pad=0.15)
        edges = np.linspace(*xlim, 1 + int(np.clip(3 * np.sqrt(len(self)), 12, 36)))
        layers, tallest = [], 4
        for method, colour in self.lesson.methods.items():
            counts = np.histogram(values[method], edges)[0]
            x, height = np.repeat(edges, 2), np.r_[0, np.repeat(counts, 2), 0]
            layers.append(marks.band(x, 0, height, colour, alpha=0.25))
            layers.append(marks.lines(x, height, colour, method, width=3))
            tallest = max(tallest, int(counts.max()))
        ylim = 0, 1.1 * tallest
        truth = marks.lines([target.truth] * 2, ylim, style.TRUTH, "Truth", width=3, dash="dashed")
        plot = marks.frame(
            [*layers, truth], xlabel=target.label, ylabel="Samples", xlim=xlim, ylim=ylim
        )
        return Panel(f"Estimates: {target.label}", plot)
