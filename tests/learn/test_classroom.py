"""Background fits, repeats and their scores, without a browser."""

import numpy as np
import pytest

import dustgas_app as dg
from dustgas_app.app.learn import estimates, lesson, scoreboard
from dustgas_app.app.learn.classroom import Classroom
from dustgas_app.app.learn.estimates import UNKNOWN, Estimate
from dustgas_app.app.learn.lesson import CHI2, HB, Target
from dustgas_app.app.learn.lessons import LESSONS
from dustgas_app.app.learn.repeats import Repeats

LESSON = LESSONS["anticorrelation"]


@pytest.fixture
def room():
    room = Classroom(LESSON, {"noise": 3, "pixels": 40})
    yield room
    room.jobs.close()


def test_a_newer_setting_replaces_an_unfinished_fit(room):
    [older] = room.jobs.of_kind("fit")
    seen = []
    room.param.watch(lambda _: seen.append(scoreboard.status(room)), "changed")
    room.adjust(rho=-0.8)
    assert older.cancel.is_set()
    assert room.trial.answers.keys() == {CHI2} and "running" in seen[0]
    room.jobs.wait()
    assert room.trial.fits[HB].data is room.trial.data
    assert room.trial.answers[HB]["rho_T_beta"].value < -0.5
    assert "✓ HB converged" in scoreboard.status(room)


def test_repeats_add_new_samples_and_go_with_their_setting(room):
    for _ in range(2):
        room.repeat(1)
        room.jobs.wait()
    values = room.repeats.estimates(CHI2, "rho_T_beta")[0]
    assert len({*values, room.trial.answers[CHI2]["rho_T_beta"].value}) == 3
    room.repeat()
    room.adjust(noise=4)
    assert len(room.repeats) == 0 and not room.repeating


def test_a_lesson_reopens_as_it_was_left(room):
    room.open("calibration")
    assert room.trial.settings["pixels"] == 120
    room.open("anticorrelation")
    assert room.trial.settings["pixels"] == 40


def test_an_unconverged_fit_gives_no_numbers(room, monkeypatch):
    monkeypatch.setitem(lesson.BRISK, "max_sweeps", 20)
    room.resample()
    room.repeat(1)
    room.jobs.wait()
    assert HB not in room.trial.answers and np.isnan(room.trial.known.hb("T")).all()
    assert "not converged" in scoreboard.sample_table(room.trial)
    assert "did not converge" in scoreboard.status(room)
    assert "at a bound: HB 1." in scoreboard.repeats_notes(room.repeats)


def test_a_failure_shows_its_cause_as_text(room, monkeypatch):
    def refuse(*_, **__):
        raise dg.InputError("<no>")

    monkeypatch.setattr(dg, "fit", refuse)
    room.resample()
    room.jobs.wait()
    assert "&lt;no&gt;" in scoreboard.status(room)


def test_scores_are_bias_mse_and_coverage():
    found = [Estimate(1, 0, 2), Estimate(4, 3, 5), UNKNOWN]
    repeats = Repeats(LESSON, {"x": Target("x", 1)}, [{CHI2: {"x": one}} for one in found])
    assert repeats.score(CHI2, "x") == pytest.approx((2, 1.5, 1.5, 4.5, 0.5))
    assert repeats.score(HB, "x") is None
    assert (repeats.missing(CHI2), repeats.missing(HB)) == (1, 3)


def test_the_textbook_intervals_are_fair_to_exact_values():
    samples = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (400, 20))
    covered = [
        (
            estimates.sample_mean(x).covers(0),
            estimates.sample_sd(x).covers(1),
            estimates.sample_correlation(x, y).covers(0.5),
        )
        for x, y in samples.transpose(0, 2, 1)
    ]
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.035)
