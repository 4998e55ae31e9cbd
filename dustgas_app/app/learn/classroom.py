"""One tab's lesson, its settings, and the fits that run for it in the background."""

import time
from functools import partial
from typing import Any

import param

import dustgas_app as dg
from dustgas_app.app.jobs import Jobs
from dustgas_app.app.learn.controls import SEED, Settings
from dustgas_app.app.learn.lesson import Answers, Lesson, Trial
from dustgas_app.app.learn.lessons import LESSONS
from dustgas_app.app.learn.repeats import Repeats
from dustgas_app.app.queues import COMPILING, FITS, Job

SETTLE = 0.15  # seconds; a slider that is being dragged should not start fits
PREVIEW_AFTER = 1.5  # seconds, after which a fit is shown as provisional
REPEATS = 100  # for each press of the button


class Classroom(param.Parameterized):
    """`trial` and `repeats` always belong to the present settings."""

    changed = param.Event()

    def __init__(self, lesson: Lesson, settings: Settings) -> None:
        super().__init__()
        self.jobs = Jobs(self._failed)
        self._left_at: dict[str, Settings] = {}
        self._begin(lesson, settings)

    @property
    def repeating(self) -> bool:
        return bool(self.jobs.of_kind("repeat"))

    def open(self, name: str) -> None:
        """Go to a lesson, as it was left."""
        self._begin(LESSONS[name], self._left_at.get(name, {}))

    def adjust(self, **changes: Any) -> None:
        self._begin(self.trial.lesson, {**self.trial.settings, **changes})

    def resample(self) -> None:
        self.adjust(seed=(self.trial.settings["seed"] + 1) % (SEED.high + 1))

    def repeat(self, count: int = REPEATS) -> None:
        """Add realisations, as one job each so that other tabs get their turns."""
        self.stop()
        self._goal = len(self.repeats) + count
        self._next_repeat()

    def stop(self) -> None:
        self.jobs.cancel(*self.jobs.of_kind("repeat"))

    def compile_ahead(self) -> None:
        """So that a class does not wait when it comes to the next lesson."""
        first: list[tuple[Lesson, Settings]] = [(lesson, {}) for lesson in LESSONS.values()]
        rest = [(lesson, shape) for lesson in LESSONS.values() for shape in lesson.other_shapes]
        for lesson, settings in first + rest:
            work = partial(_compile, lesson, settings)
            self.jobs.submit(COMPILING, Job(name="Compiling", kind="compile", work=work))

    def _begin(self, lesson: Lesson, settings: Settings) -> None:
        self.jobs.cancel(*self.jobs.of_kind("fit"), *self.jobs.of_kind("repeat"))
        self.trial = trial = lesson.trial(**settings)
        self.repeats = Repeats(lesson, trial.targets)
        self.failure = ""
        self._left_at[lesson.name] = trial.settings
        self.param.trigger("changed")
        for method in trial.models:
            take = partial(self._take_fit, method)
            work = partial(_fit, trial, method)
            self.jobs.submit(
                FITS, Job(name=method, kind="fit", work=work, on_done=take, on_preview=take)
            )

    def _take_fit(self, method: str, fit: Any) -> None:
        self.trial = self.trial.with_fit(method, fit)
        self.param.trigger("changed")

    def _next_repeat(self) -> None:
        if len(self.repeats) < self._goal:
            work = partial(_realise, self.trial, len(self.repeats) + 1)
            self.jobs.submit(
                FITS, Job(name="Repeat", kind="repeat", work=work, on_done=self._take_repeat)
            )

    def _take_repeat(self, answers: Answers) -> None:
        self.repeats.answers.append(answers)
        self._next_repeat()
        self.param.trigger("changed")

    def _failed(self, cause: str) -> None:
        self.failure = cause
        self.param.trigger("changed")


def _fit(trial: Trial, method: str, job: Job) -> Any:
    due = time.monotonic() + PREVIEW_AFTER

    def report(progress: Any) -> None:
        nonlocal due
        job.stage = progress.stage
        if progress.snapshot is not None and time.monotonic() > due:
            job.preview, due = progress.snapshot(), float("inf")

    job.cancel.wait(SETTLE)
    return dg.fit(trial.data, **trial.models[method], progress=report, cancel=job.cancel)


def _realise(trial: Trial, number: int, job: Job) -> Answers:
    return trial.lesson.trial(repeat=number, **trial.settings).fitted(cancel=job.cancel).answers


def _compile(lesson: Lesson, settings: Settings, _: Job) -> None:
    trial = lesson.trial(**settings)
    for model in trial.models.values():
        dg.precompile(trial.data, **model)
