"""The Learn page in Chromium."""

import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from dustgas_app.app.learn.lessons import LESSONS
from tests.app import driver

PROJECTOR = (1366, 768)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with driver.dustgas_serve(folder=tmp_path_factory.mktemp("server")) as url:
        yield f"{url}/learn"


def test_a_handed_out_lesson_follows_its_sliders_and_repeats(url, open_tab):
    link = "lesson=2&rho=-0.3&pixels=40&noise=<i>5</i>"
    tab = open_tab(f"{url}?{link}", size=PROJECTOR, ready="lesson-2")
    assert "noise=<i>5</i> became 12" in tab.text(".notice")
    tab.press("Dismiss")
    tab.wait_for_count("lesson-2", "HB", "== 40")

    tab.page.locator(".set-pixels .noUi-handle").press("ArrowRight")
    tab.wait_for_count("lesson-1", "χ²", "== 50")
    expected = LESSONS["anticorrelation"].trial(rho=-0.3, pixels=50)
    np.testing.assert_allclose(tab.column("lesson-1", "χ²", "x"), expected.best_fits("T"), 1e-5)
    tab.wait_for_count("lesson-2", "HB", "== 50")
    tab.wait_for_text(".status", "✓ HB converged")
    assert dict(parse_qsl(urlsplit(tab.page.url).query)) == {
        "lesson": "anticorrelation",
        "rho": "-0.3",
        "noise": "12",
        "pixels": "50",
        "seed": "0",
    }
    for part in ".results", ".status":
        box = tab.page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= PROJECTOR[1]

    tab.press("Repeat")
    tab.wait_for_text(".numbers", re.compile(r"\d%"))  # a coverage
    tab.press("Stop")
    tab.until("plotView('lesson-0')?.model.left[0].axis_label == 'Samples'")
    assert tab.axes("lesson-0")["labels"] == ["ρ(T, β)", "Samples"]

    tab.press("4. Calibration")
    tab.wait_for_count("lesson-0", "HB", "== 120")
    assert "lesson=calibration" in tab.page.url
