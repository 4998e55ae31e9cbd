"""The hand-written algebra of the change of variables, against general-purpose versions."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from dustgas_app.inference.bend import Bend
from dustgas_app.inference.gaussian import Gaussian, LeastSquares, colour
from dustgas_app.inference.noise import chi_squared

rngs = st.integers(0, 2**32).map(np.random.default_rng)


@pytest.fixture(autouse=True, scope="module")
def double_precision():
    with jax.enable_x64(True):
        yield


def random_terms(rng, axes=3, rows=5, pixels=4):
    root = rng.normal(size=(axes, axes, pixels))
    return LeastSquares(
        jacobian=rng.normal(size=(axes, rows, pixels)),
        precision=rng.lognormal(size=(rows, pixels)),
        pull=rng.normal(size=(rows, pixels)),
        prior_precision=np.einsum("ikp,jkp->ijp", root, root) + np.eye(axes)[..., None],
        prior_pull=rng.normal(size=(axes, pixels)),
    )


def direct(terms, epsilon):
    jacobian = terms.jacobian
    hessian = jnp.einsum("irp,rp,jrp->pij", jacobian, terms.precision, jacobian)
    hessian += jnp.moveaxis(terms.prior_precision, -1, 0)
    hessian = (hessian + hessian.swapaxes(1, 2)) / 2
    pull = terms.prior_pull + jnp.einsum("irp,rp->ip", jacobian, terms.pull)
    upper = jnp.linalg.cholesky(hessian).swapaxes(1, 2)
    x = jnp.linalg.solve(hessian, pull.T[..., None]) + jnp.linalg.solve(upper, epsilon.T[..., None])
    return x[..., 0].T, -jnp.linalg.slogdet(hessian)[1] / 2


@partial(jax.jit, static_argnums=0)
def value_and_gradient(function, arguments, bars):
    value, backward = jax.vjp(function, *arguments)
    return jax.tree.leaves((value, backward(bars)))


@jax.jit
def bend_and_back(bend, x):
    offset, ln_jacobian = bend.forward(x)
    return bend.inverse(offset), ln_jacobian, jax.jacrev(lambda x: bend.forward(x)[0])(x)


@settings(max_examples=5)
@given(rngs)
def test_colour_and_its_gradient_match_dense_linear_algebra(rng):
    arguments = random_terms(rng), rng.normal(size=(3, 4))
    bars = rng.normal(size=(3, 4)), rng.normal(size=4)
    results = [value_and_gradient(function, arguments, bars) for function in (colour, direct)]
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
    whitened = jax.jit(lambda terms, x: Gaussian.of(terms).whiten(x))(arguments[0], results[0][0])
    np.testing.assert_allclose(whitened, arguments[1], atol=1e-9)


@given(rngs, st.floats(0.01, 5))
def test_the_bend_inverts_and_knows_its_jacobian(rng, size):
    bend, x = Bend.of(rng.normal(size=(3, 4, 6))), jnp.asarray(size * rng.normal(size=(4, 6)))
    back, ln_jacobian, slopes = bend_and_back(bend, x)
    np.testing.assert_allclose(back, x, atol=1e-6)
    matrices = np.einsum("ipjp->pij", slopes)
    np.testing.assert_allclose(np.linalg.slogdet(matrices)[1], ln_jacobian, atol=1e-8)


@pytest.mark.parametrize("df", [4, 10, 11])
def test_chi_squared_draws(df):
    draws = chi_squared(jax.random.key(df), df, (20_000,))
    assert stats.kstest(draws, stats.chi2(df).cdf).pvalue > 1e-3
