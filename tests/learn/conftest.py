import pytest

from tests.app.conftest import browser, open_tab

__all__ = ["browser", "open_tab"]


@pytest.fixture(params=[0, -1], ids=["low", "high"])
def extremes(request):
    """From controls to the settings that have them all at one end."""

    def value(control):
        ends = list(getattr(control, "options", ())) or [control.low, control.high]
        return ends[request.param]

    return lambda *controls: {control.name: value(control) for control in controls}
