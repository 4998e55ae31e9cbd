"""Each shape against its formula, normalised by quadrature and summed over the filter curves."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dustgas_app as dg
from benchmarks import richer
from dustgas_app.physics.bands import HERSCHEL
from dustgas_app.physics.colour import Photometer
from dustgas_app.physics.shapes import SHAPES

DIRECT = {
    "broken": (richer.broken, [(-1, 1)]),
    "two-temperature": (richer.two_temperature, [(8, 14), (0.1, 10)]),
    "opaque": (richer.opaque, [(0.003, 1)]),
}


@pytest.mark.parametrize("name", DIRECT)
@settings(max_examples=15)
@given(T=st.floats(14, 45), beta=st.floats(1, 2.8), data=st.data())
def test_the_quoted_fluxes(name, T, beta, data):
    direct, ranges = DIRECT[name]
    point = np.atleast_1d(-2.0, T, beta, *(data.draw(st.floats(*limits)) for limits in ranges))
    found = np.exp(SHAPES[name]().ln_flux(Photometer.of(HERSCHEL), *point)).T
    assert found == pytest.approx(direct(*point), rel=0.01)


def test_the_opaque_sed_at_every_depth_and_the_extremes_of_T_and_beta():
    grid = np.meshgrid(-2.0, [14.0, 25.0, 45.0], [1.0, 2.0, 2.8], np.geomspace(0.003, 1, 20))
    point = [values.ravel() for values in grid]
    found = np.exp(SHAPES["opaque"]().ln_flux(Photometer.of(HERSCHEL), *point)).T
    assert found == pytest.approx(richer.opaque(*point), rel=0.01)


@pytest.mark.parametrize(
    ("name", "rest"), [("broken", [-0.6]), ("two-temperature", [10, 3]), ("opaque", [1])]
)
def test_kappa0_is_the_opacity_at_nu0_of_all_the_dust(name, rest):
    shape, dust, at = SHAPES[name](), dg.DustProperties(), np.array([2.99792458e5 / 230])
    T, beta, *rest = np.atleast_1d(20.0, 1.7, *rest)
    log_s_ir = shape.log_emissivity(dust, T, beta, *rest)  # of 1 M☉/pc²
    glow = richer.blackbody(at, 20)
    if name == "two-temperature":
        glow = (glow + 3 * richer.blackbody(at, 10)) / 4
    found = np.exp(shape.ln_flux(Photometer(at, None), log_s_ir, T, beta, *rest))
    assert found[0] == pytest.approx(2.08836e-4 * 0.9 * glow, rel=1e-3)
