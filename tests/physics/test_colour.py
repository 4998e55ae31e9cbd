import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dustgas_app.physics.bands import BANDS, HERSCHEL
from dustgas_app.physics.colour import Photometer, exact_ln_correction


def quoted_over_true(bands, T, beta, extended=True):
    photometer = Photometer.of(bands, extended=extended)
    return np.exp(photometer.ln_correction(np.array([T]), np.array([beta])))[:, 0]


@pytest.mark.parametrize(
    ("T", "extended", "point"),
    [
        (10.0, [1.026, 1.025, 1.044], [1.023, 0.995, 0.959]),
        (20.0, [1.005, 0.996, 1.007], [0.955, 0.938, 0.896]),
        (30.0, [0.985, 0.983, 0.994], [0.924, 0.917, 0.876]),
    ],
)
def test_spire_matches_the_published_table(T, extended, point):
    """Table 2 of A&A aa19216-12."""
    assert 1 / quoted_over_true(HERSCHEL[2:], T, 2.0) == pytest.approx(extended, abs=0.003)
    assert 1 / quoted_over_true(HERSCHEL[2:], T, 2.0, False) == pytest.approx(point, abs=0.003)


@pytest.mark.parametrize(
    ("T", "published", "tolerance"),
    [
        (10.0, [3.65, 1.71, 1.18], 0.035),
        (15.0, [1.61, 1.16, 0.99], 0.02),
        (20.0, [1.22, 1.04, 0.96], 0.015),
    ],
)
def test_pacs_matches_the_published_table(T, published, tolerance):
    """Table 3 of A&A aa14535-10, which has two decimals."""
    found = quoted_over_true([BANDS["PACS_70"], *HERSCHEL[:2]], T, 0.0)
    assert found == pytest.approx(published, rel=tolerance)


def error(T, beta, extended):
    exact = [exact_ln_correction(band, T, beta, extended=extended) for band in HERSCHEL]
    return np.abs(quoted_over_true(HERSCHEL, T, beta, extended) / np.exp(exact) - 1)


@given(st.floats(6, 100), st.floats(-1, 5), st.booleans())
def test_the_polynomial_follows_the_filter_curves(T, beta, extended):
    assert error(T, beta, extended).max() < (0.003 if T > 9 and 0.5 < beta < 3.5 else 0.04)


@given(st.floats(3, 6), st.floats(-1, 5), st.booleans())
def test_in_the_coldest_dust_it_errs_only_where_there_is_no_flux(T, beta, extended):
    flux = np.exp(Photometer.of(HERSCHEL, extended=extended).ln_flux(*np.atleast_1d(0.0, T, beta)))
    assert (error(T, beta, extended) * flux[:, 0]).max() < 0.01 * flux.max()


def test_a_band_with_no_curve_has_no_correction():
    assert quoted_over_true([BANDS["LABOCA_870"]], 15.0, 2.0) == 1
