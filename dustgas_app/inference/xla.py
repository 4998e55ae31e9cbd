"""Forms of plain array operations that XLA compiles several times better."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dustgas_app.physics.sed import Array, held, namespace

once = jax.custom_vjp(held)
once.defvjp(lambda values: (held(values), None), lambda _, bar: (held(bar),))


def sum_rows(values: Array) -> Array:
    """The sum over a short first axis."""
    return values.sum(axis=0) if isinstance(values, np.ndarray) else _sum_rows(values)


@jax.custom_vjp
def _sum_rows(values: Array) -> Array:
    return once(sum(values[index] for index in range(len(values))))


_sum_rows.defvjp(
    lambda values: (_sum_rows.fun(values), values),
    lambda values, bar: (jnp.broadcast_to(bar, values.shape),),
)


def pixelwise(function: Callable[..., Array], constants: Any, *columns: Array) -> Array:
    """`function(constants, *columns)`, from (pixel,) arrays to (band, pixel).

    Its Jacobian is found forwards, one column at a time. Going backwards through an SED makes
    dozens of separate sums over the bands, which cost more than all the rest of the sampler.
    """
    if namespace(*columns) is not jnp:
        return function(constants, *columns)

    def forward(constants: Any, *columns: Array) -> tuple[Array, list[Array]]:
        slopes = []
        for index, column in enumerate(columns):

            def along(value: Array, index: int = index) -> Array:
                return function(constants, *columns[:index], value, *columns[index + 1 :])

            value, slope = jax.jvp(along, (column,), (jnp.ones_like(column),))
            slopes.append(once(slope))
        return once(value), slopes

    def backward(slopes: list[Array], bar: Array) -> tuple:
        return None, *(sum_rows(slope * bar) for slope in slopes)

    wrapped = jax.custom_vjp(function)
    wrapped.defvjp(forward, backward)
    return wrapped(constants, *columns)
