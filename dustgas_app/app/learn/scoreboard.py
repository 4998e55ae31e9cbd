"""The numbers under a lesson's plots, as HTML."""

from html import escape

import numpy as np

from dustgas_app.app import theme
from dustgas_app.app.learn.classroom import Classroom
from dustgas_app.app.learn.estimates import Estimate
from dustgas_app.app.learn.lesson import Lesson, Target, Trial
from dustgas_app.app.learn.repeats import Repeats
from dustgas_app.app.views.words import number, subscripted


def _fixed(value: float, places: int, sign: str = "") -> str:
    return f"{round(value, places) + 0.0:{sign}.{places}f}".replace("-", "−")


def _method(lesson: Lesson, method: str) -> str:
    return f'<b style="color: {lesson.methods[method]}">{method}</b>'


def _mark(good: bool) -> str:
    return '<b class="hit">✓</b>' if good else '<b class="warn">✗</b>'


def _answer(found: Estimate, target: Target, provisional: bool) -> str:
    if not np.isfinite(found).all():
        return "no answer"
    value, low, high = (_fixed(part, target.places) for part in found)
    if provisional:
        return f'<i class="faint">{value} [{low}, {high}]</i>'
    return f"<b>{value}</b> [{low}, {high}] {_mark(found.covers(target.truth))}"


def sample_table(trial: Trial) -> str:
    """Each method's estimates, their 95% intervals, and whether those hold the truth."""
    targets, answers = trial.targets, trial.answers
    rows = [["<b>Truth</b>", *(f"<b>{_fixed(t.truth, t.places)}</b>" for t in targets.values())]]
    for method in trial.lesson.methods:
        fit = trial.fits.get(method)
        if method in answers:
            provisional = fit is not None and fit.provisional
            cells = [_answer(answers[method][n], t, provisional) for n, t in targets.items()]
        else:
            absent = "…" if fit is None else '<span class="warn">not converged</span>'
            cells = [absent] * len(targets)
        rows.append([_method(trial.lesson, method), *cells])
    header = [subscripted(target.label) for target in targets.values()]
    return theme.table(["Estimate [95% interval]", *header], rows)


def repeats_table(repeats: Repeats) -> str:
    """Bias, mean squared error and coverage."""
    header, rows = ["Samples: " + str(len(repeats))], []
    for target in repeats.targets.values():
        header += [f"{subscripted(target.label)}<br>bias", "MSE", "coverage"]
    for method in repeats.lesson.methods:
        cells = [_method(repeats.lesson, method)]
        for name, target in repeats.targets.items():
            if (score := repeats.score(method, name)) is None:
                cells += ["…"] * 3
                continue
            bias, error = (
                _fixed(score.bias, target.places, "+"),
                _fixed(score.bias_error, target.places),
            )
            cells += [
                f"<b>{bias}</b> ± {error}",
                number(score.mse, score.mse),
                f"{score.coverage:.0%}",
            ]
        rows.append(cells)
    return f'<div class="scores">{theme.table(header, rows)}</div>'


def sample_notes(trial: Trial) -> str:
    checks = [f"{_mark(passed)} {name}" for name, passed in trial.lesson.checks(trial).items()]
    if checks:
        checks[0] = f"Checks that need no truth: &ensp;{checks[0]}"
    key = f"{_mark(False)} misses the truth, as a fair interval does once in 20: press Repeat."
    return " &ensp; ".join([*checks, *map(escape, trial.lesson.remarks(trial))]) or key


def repeats_notes(repeats: Repeats) -> str:
    words = "Coverage is the share of 95% intervals that hold the truth."
    lost = [f"{m} {count}" for m in repeats.lesson.methods if (count := repeats.missing(m))]
    return f"{words} Left out as unconverged or at a bound: {'; '.join(lost)}." if lost else words


def status(room: Classroom) -> str:
    """What the sampler is doing, or whether what it did can be trusted."""
    fits, running = room.trial.fits.values(), room.jobs.of_kind("fit")
    if room.failure:
        return f'<span class="warn">{escape(room.failure)}</span>'
    if any(job.stage == "Compiling" for job in running):
        return theme.badge("Compiling HB: up to a minute", "caution")
    if running or len(fits) < len(room.trial.models):
        provisional = any(fit.provisional for fit in fits)
        return theme.badge("HB is provisional…" if provisional else "HB is running…", "caution")
    if room.repeating:
        return theme.badge(f"Fitting sample {len(room.repeats) + 1}…", "caution")
    if not all(fit.converged for fit in fits):
        return theme.badge("HB did not converge: try a new sample", "bad")
    return theme.badge("✓ HB converged", "good")
