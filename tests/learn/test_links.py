from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dustgas_app.app.learn.controls import SEED
from dustgas_app.app.learn.lessons import LESSONS
from dustgas_app.app.learn.links import link_fields, read_link


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_a_link_restores_its_settings(lesson, extremes):
    settings = extremes(*lesson.controls, SEED)
    assert read_link(urlencode(link_fields(lesson, settings))) == (lesson, settings, [])


@pytest.mark.parametrize(
    ("query", "name", "value", "message"),
    [
        ("lesson=2&noise=abc", "noise", 12, "noise=abc became 12"),
        ("lesson=2&noise=nan", "noise", 12, "noise=nan became 12"),
        ("lesson=2&pixels=1e9", "pixels", 500, "pixels=1e9 became 500"),
        ("lesson=2&rho=-inf", "rho", -0.9, "rho=-inf became -0.9"),
        ("lesson=2&seed=-4", "seed", 0, "seed=-4 became 0"),
        ("lesson=2&slope=1", "noise", 12, "this lesson has no slope"),
        ("bands=xray", "bands", "herschel", "bands=xray became herschel"),
        ("lesson=9", "T", 20, "lesson=9 became pixel"),
    ],
)
def test_a_faulty_link_is_mended_and_says_so(query, name, value, message):
    link = read_link(query)
    assert (link.settings[name], link.mended) == (value, [message])


@given(st.sampled_from(list(LESSONS.values())), st.text() | st.floats().map(str))
def test_any_link_gives_allowed_settings(lesson, text):
    link = read_link(urlencode({"lesson": lesson.name} | dict.fromkeys(lesson.defaults, text)))
    for control in (*lesson.controls, SEED):
        value = link.settings[control.name]
        assert control.read(str(value)) == (value, True)
