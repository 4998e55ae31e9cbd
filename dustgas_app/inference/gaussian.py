"""One small Gaussian for each pixel, with the pixel axis last so that its algebra vectorises."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from dustgas_app.inference.xla import once, sum_rows
from dustgas_app.physics.sed import Array


class LeastSquares(NamedTuple):
    """The log density g·x − xᵀHx/2, with H = P + J diag(precision) Jᵀ and g = b + J pull."""

    jacobian: Array  # J: (axis, row, pixel)
    precision: Array  # (row, pixel)
    pull: Array
    prior_precision: Array  # P: (axis, axis, pixel)
    prior_pull: Array  # b: (axis, pixel)


def _product(left: Array, right: Array) -> Array:
    """(i, k, pixel) × (k, j, pixel). Written out, since XLA's own is up to 20 times slower."""
    return once(sum(left[:, k, None] * right[None, k] for k in range(len(right))))


def _apply(matrix: Array, vector: Array) -> Array:
    return once(sum(matrix[:, k] * vector[k] for k in range(len(vector))))


def _inverse_root(matrix: Array) -> Array:
    """Upper triangular R with R Rᵀ = matrix⁻¹, by Cholesky's method."""
    size = len(matrix)
    root: dict[tuple[int, int], Array] = {}
    for j in range(size):
        lower = [sum(root[k, i] * matrix[k, j] for k in range(i + 1)) for i in range(j)]
        # Rounding must not make a pivot negative; any positive one gives a valid map.
        floor = 4 * jnp.finfo(matrix.dtype).eps * matrix[j, j]
        root[j, j] = 1 / jnp.sqrt(jnp.maximum(matrix[j, j] - sum(x**2 for x in lower), floor))
        for i in range(j):
            root[i, j] = -root[j, j] * sum(root[i, k] * lower[k] for k in range(i, j))
    zero = jnp.zeros_like(matrix[0, 0])
    entries = [root.get((i, j), zero) for i in range(size) for j in range(size)]
    return jnp.stack(entries).reshape(matrix.shape)


class Gaussian(NamedTuple):
    """x = root @ (shift + ε), with ε standard normal."""

    root: Array  # (axis, axis, pixel)
    shift: Array  # (axis, pixel)

    @classmethod
    def of(cls, terms: LeastSquares) -> Gaussian:
        jacobian = terms.jacobian
        information = _product(jacobian * terms.precision, jacobian.swapaxes(0, 1))
        root = _inverse_root(terms.prior_precision + information)
        pull = terms.prior_pull + _apply(jacobian, terms.pull)
        return cls(root, _apply(root.swapaxes(0, 1), pull))

    def colour(self, epsilon: Array) -> Array:
        return _apply(self.root, self.shift + epsilon)

    def whiten(self, x: Array) -> Array:
        solved = list(x)
        for i in reversed(range(len(x))):
            known = sum(self.root[i, k] * solved[k] for k in range(i + 1, len(x)))
            solved[i] = (x[i] - known) / self.root[i, i]
        return jnp.stack(solved) - self.shift

    def leave_one_out(self, terms: LeastSquares) -> tuple[Array, Array]:
        """The mean and variance of each row's Jᵀx, each (row, pixel), without that row's term."""
        whitened = _product(self.root.swapaxes(0, 1), terms.jacobian)
        mean, variance = sum(whitened * self.shift[:, None]), sum(whitened**2)
        rest = jnp.maximum(1 - variance * terms.precision, 1e-5)
        return (mean - variance * terms.pull) / rest, variance / rest

    @property
    def ln_jacobian(self) -> Array:
        return jnp.log(math.prod(self.root[i, i] for i in range(len(self.root))))


@jax.custom_vjp
def colour(terms: LeastSquares, epsilon: Array) -> tuple[Array, Array]:
    """x and ln |dx/dε|. The gradient is by hand: JAX's own takes several times longer."""
    return _colour_forward(terms, epsilon)[0]


def _colour_forward(terms: LeastSquares, epsilon: Array) -> tuple[tuple[Array, Array], tuple]:
    gaussian = Gaussian.of(terms)
    return (gaussian.colour(epsilon), gaussian.ln_jacobian), (terms, gaussian, epsilon)


def _colour_backward(saved: tuple, bars: tuple[Array, Array]) -> tuple[LeastSquares, Array]:
    """Uses dR = −R Φ(Rᵀ dH R), where Φ takes the upper triangle and half the diagonal."""
    terms, (root, shift), epsilon = saved
    x_bar, ln_jacobian_bar = bars
    transposed = root.swapaxes(0, 1)
    epsilon_bar = _apply(transposed, x_bar)
    pull_bar = _apply(root, epsilon_bar)
    columns, partial_sum = [], 0
    for j, column in enumerate(transposed):
        term = column * epsilon_bar[j]
        triangle = (partial_sum + term / 2) * epsilon[j] + column * ln_jacobian_bar / 2
        columns.append(pull_bar * shift[j] + triangle)
        partial_sum += term
    half = _product(root, jnp.stack(columns))
    matrix_bar = once(-(half + half.swapaxes(0, 1)) / 2)
    spread = _product(matrix_bar, terms.jacobian)
    bar = LeastSquares(
        jacobian=2 * terms.precision * spread + pull_bar[:, None] * terms.pull,
        precision=sum_rows(spread * terms.jacobian),
        pull=_apply(terms.jacobian.swapaxes(0, 1), pull_bar),
        prior_precision=matrix_bar,
        prior_pull=pull_bar,
    )
    return bar, epsilon_bar


colour.defvjp(_colour_forward, _colour_backward)
