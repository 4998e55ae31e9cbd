from tests.app.conftest import browser, open_tab

__all__ = ["browser", "open_tab"]
