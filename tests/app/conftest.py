import os

import pytest

from dustgas_app.data.writing import save
from tests.app import driver


@pytest.fixture(scope="session")
def maps(small, tmp_path_factory):
    """`small` as FITS files: five bands, then CO."""
    return [p for p in save(small, tmp_path_factory.mktemp("maps")) if p.suffix == ".fits"]


@pytest.fixture(scope="module")
def browser():
    if driver.CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on PATH")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    """Opens pages, and fails the test if any logged an error or asked for the network."""
    tabs = []

    def opened(url, **options):
        tabs.append(driver.Tab(browser, url, **options))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.close()
    assert [error for tab in tabs for error in tab.errors] == []
