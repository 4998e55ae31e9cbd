from pathlib import Path

import pytest
from hypothesis import settings

import dustgas_app as dg

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which sits beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def small():
    """Most fits in the tests have at most 128 pixels, so that they share compiled code."""
    return dg.simulate("demo", pixels=120)


@pytest.fixture(scope="session")
def small_fit(small):
    return dg.fit(small)
