"""What each lesson's text claims, at its defaults and at the ends of its sliders."""

from itertools import product

import numpy as np
import pytest

from dustgas_app.app.learn.lesson import CHI2, HB
from dustgas_app.app.learn.lessons import LESSONS
from dustgas_app.app.learn.lessons.one_pixel import BAND_SETS, chi2_surface
from dustgas_app.app.learn.lessons.slope import NO_SCATTER, ONE_BAND
from dustgas_app.app.learn.repeats import Repeats

PIXEL, ANTICORRELATION, SLOPE, CALIBRATION, LIMITS = LESSONS.values()


def repeated(lesson, count, *, fit=False, **settings):
    trials = [lesson.trial(repeat=number, **settings) for number in range(count)]
    answers = [(trial.fitted() if fit else trial).answers for trial in trials]
    return Repeats(lesson, trials[0].targets, answers)


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_chi2_is_drawn_before_hb_at_the_extremes(lesson, extremes):
    trial = lesson.trial(**extremes(*lesson.controls))
    panels = lesson.panels(trial)
    assert len(panels) == 3 and all(len(panel.plot) > 1 for panel in panels[:2])
    assert CHI2 in trial.answers and HB not in trial.answers


@pytest.mark.parametrize("bands", BAND_SETS)
def test_the_drawn_likelihood_has_its_minimum_at_the_best_fit(bands):
    trial = PIXEL.trial(bands=bands, noise=2)
    T, beta, least = (trial.chi2[name].item() for name in ("T", "beta", "chi2"))
    steps = np.array([0.99, 1, 1.01])
    surface = chi2_surface(trial.data, T * steps, beta * steps)
    assert surface.argmin() == 4 and surface.min() == pytest.approx(least, abs=1e-4)


def test_noise_slides_one_pixel_along_a_valley_whose_length_the_bands_set():
    def best_fits(**settings):
        repeats = repeated(PIXEL, 20, **settings)
        return np.array([repeats.estimates(CHI2, name)[0] for name in ("T", "beta")])

    usual = best_fits(noise=3)
    assert np.corrcoef(usual)[0, 1] < -0.85
    assert best_fits(noise=3, bands="spire")[0].std() > 2 * usual[0].std()
    assert best_fits(noise=15)[0].std() > 3 * usual[0].std()


def test_one_pixel_gains_nothing_from_hb():
    answers = PIXEL.trial(noise=3).fitted().answers
    for name in "T", "beta":
        hb, chi2 = answers[HB][name], answers[CHI2][name]
        assert hb.value == pytest.approx(chi2.value, abs=0.1 * width(chi2))
        assert width(hb) == pytest.approx(width(chi2), rel=0.25)


@pytest.mark.parametrize(("rho", "pixels"), list(product([-0.9, 0.9], [20, 500])))
def test_noise_widens_the_cloud_and_anticorrelates_it_however_many_pixels(rho, pixels):
    repeats = repeated(ANTICORRELATION, 5, rho=rho, noise=25, pixels=pixels)
    assert repeats.estimates(CHI2, "rho_T_beta")[0].mean() < -0.4
    assert repeats.score(CHI2, "sigma_T").bias > 1


def test_hb_recovers_the_sign_that_chi2_loses():
    repeats = repeated(ANTICORRELATION, 3, fit=True)
    hb, chi2 = (repeats.score(method, "rho_T_beta") for method in (HB, CHI2))
    assert hb.runs == 3 and abs(hb.bias) < 0.3 and hb.coverage > 0.5
    assert chi2.bias < -0.6 and chi2.coverage == 0


@pytest.mark.parametrize(("slope", "scatter"), list(product([0.8, 1.6], [0, 0.25])))
def test_co_noise_flattens_the_line_and_a_long_band_is_flatter(slope, scatter):
    repeats = repeated(SLOPE, 5, slope=slope, scatter=scatter, co_noise=30)
    assert repeats.score(ONE_BAND, "slope").bias < repeats.score(CHI2, "slope").bias < -0.15


@pytest.mark.slow
def test_a_model_without_scatter_errs_the_other_way():
    repeats = repeated(SLOPE, 3, fit=True)
    bias = {method: repeats.score(method, "slope").bias for method in SLOPE.methods}
    assert bias[CHI2] < -0.25 and abs(bias[HB]) < 0.2 and bias[NO_SCATTER] > 0.25


def test_a_calibration_error_does_not_average_out():
    few, many = (CALIBRATION.trial(pixels=n).answers[CHI2]["mu_beta"] for n in (20, 500))
    assert width(many) < width(few) / 3
    assert many.value == pytest.approx(few.value, abs=0.1) and many.high < 1.6


def test_hb_widens_its_interval_with_the_calibration_prior():
    narrow, wide = (CALIBRATION.trial(prior=p).fitted().answers[HB]["mu_beta"] for p in (1, 10))
    assert width(wide) > 4 * width(narrow)
    assert wide.covers(1.8) and not narrow.covers(1.8)


@pytest.mark.parametrize(("mass", "T"), [(20, 8), (20, 15), (1, 10)])
def test_cold_dust_harms_the_total_emission_less_than_beta(mass, T):
    found = LIMITS.trial(cold_mass=mass, cold_T=T).answers[CHI2]
    assert abs(found["power"].value - 1) < abs(found["mu_beta"].value / 1.8 - 1)


@pytest.mark.parametrize(
    ("settings", "failed"),
    [
        ({"cold_mass": 0}, set()),
        ({"cold_mass": 20, "noise": 2}, {"total χ²"}),
        ({"cold_mass": 0, "curve": 0.2}, {"no bend in T–β"}),
    ],
)
def test_each_check_finds_its_own_flaw(settings, failed):
    checks = LIMITS.checks(LIMITS.trial(**settings).fitted())
    assert len(checks) == 3
    assert {name for name, passed in checks.items() if not passed} == failed


def test_hb_can_be_wrong_while_every_check_passes():
    trial = LIMITS.trial(noise=10).fitted()
    assert list(LIMITS.checks(trial).values()) == [True] * 3
    assert trial.answers[HB]["mu_beta"].high < 1.2
