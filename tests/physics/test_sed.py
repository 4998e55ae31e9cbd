import astropy.units as u
import jax
import numpy as np
import pytest
from astropy import constants
from astropy.modeling.models import BlackBody
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

import dustgas_app as dg
from dustgas_app.physics.sed import ln_intensity, ln_planck_integral

temperatures, betas = st.floats(3, 100), st.floats(-1, 5)
WAVELENGTHS = np.array([70.0, 100, 250, 500, 1300])


@given(temperatures, betas, st.floats(0.1, 10), st.floats(100, 3000))
def test_the_sed_is_opacity_times_astropys_blackbody(T, beta, kappa0, nu0):
    nu = (WAVELENGTHS * u.um).to(u.GHz, u.spectral())
    column = 0.3 * u.solMass / u.pc**2
    depth = column * kappa0 * u.cm**2 / u.g * (nu.value / nu0) ** beta
    expected = (depth * BlackBody(T * u.K)(nu)).to_value(u.MJy / u.sr)
    log_s_ir = np.log10(0.3) + dg.DustProperties(kappa0=kappa0, nu0=nu0).log_emissivity(T, beta)
    found = np.exp(ln_intensity(WAVELENGTHS, log_s_ir, T, beta))
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


@given(temperatures, betas)
def test_s_ir_is_the_integral_over_frequency_in_cgs(T, beta):
    def per_ln_nu(ln_wavelength):
        nu = constants.c.to_value(u.um / u.s) / np.exp(ln_wavelength)
        return 1e-17 * nu * np.exp(ln_intensity(np.exp(ln_wavelength), -3.0, T, beta))

    total = integrate.quad(per_ln_nu, 0, 17, points=[4, 6, 8], epsabs=0)[0]
    assert total == pytest.approx(1e-3, rel=1e-5)


@given(st.floats(-2, 8))
def test_the_series_is_gamma_times_zeta(beta):
    exact = special.gammaln(4 + beta) + np.log(special.zeta(4 + beta))
    assert ln_planck_integral(beta) == pytest.approx(exact, abs=3e-6)


def test_the_gas_column():
    expected = (100 * u.solMass / u.pc**2 / (1.4 * (constants.m_p + constants.m_e))).cgs.value
    assert 10 ** dg.DustProperties().log_column_density(0.0) == pytest.approx(expected, rel=1e-4)


@given(temperatures, betas)
def test_single_precision_keeps_the_value_and_its_gradient(T, beta):
    def total(point):
        return ln_intensity(WAVELENGTHS, *point).sum()

    point = np.array([-3.0, T, beta])
    value, gradient = jax.value_and_grad(total)(point.astype("f4"))
    slopes = [(total(point + step) - total(point - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    assert value == pytest.approx(total(point), abs=2e-4)
    assert gradient == pytest.approx(slopes, rel=1e-3, abs=1e-3)
