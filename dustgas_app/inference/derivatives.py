"""Cheap derivatives of functions that act on each pixel alone."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from dustgas_app.physics.sed import Array, namespace


def pixelwise(function: Callable[..., Array], constants: Any, *columns: Array) -> Array:
    """`function(constants, *columns)`, from (pixel,) arrays to (band, pixel).

    Its Jacobian is found forwards, one column at a time. Going backwards through an SED makes
    dozens of separate sums over the bands, which cost more than all the rest of the sampler.
    """
    if namespace(*columns) is not jnp:
        return function(constants, *columns)

    @jax.custom_jvp
    def wrapped(constants: Any, *columns: Array) -> Array:
        return function(constants, *columns)

    @wrapped.defjvp
    def _(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
        constants, *columns = primals
        change = 0.0
        for index, column in enumerate(columns):

            def along(value: Array, index: int = index) -> Array:
                return function(constants, *columns[:index], value, *columns[index + 1 :])

            value, slope = jax.jvp(along, (column,), (jnp.ones_like(column),))
            change += slope * tangents[index + 1]
        return value, change

    return wrapped(constants, *columns)
