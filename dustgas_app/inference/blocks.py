"""Works through a large map in blocks that fit a processor's cache, so that the cost is linear."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from dustgas_app.physics.sed import Array

BLOCK = 2048  # pixels; it divides every padded size above WHOLE
WHOLE = 8192


def blockwise(function: Callable[..., tuple[Any, Any]], size: int, *trees: Any) -> tuple[Any, Any]:
    """Call `function(index, *trees)` on each block of the arrays whose last axis has this size.

    It returns arrays that are joined along that axis, and arrays that are summed over the blocks.
    """
    if size <= WHOLE or jax.default_backend() != "cpu":
        return function(0, *trees)

    def block(index: Array) -> Any:
        def part(values: Array) -> Array:
            if jnp.shape(values)[-1:] != (size,):
                return values
            return lax.dynamic_slice_in_dim(values, index * BLOCK, BLOCK, axis=-1)

        return jax.tree.map(part, trees)

    # Each block is cut one step early. Fused into the arithmetic, that would triple the time.
    _, (joined, summed) = lax.scan(
        lambda parts, index: (block(index + 1), function(index, *parts)),
        block(0),
        jnp.arange(size // BLOCK),
    )
    return (
        jax.tree.map(lambda x: jnp.moveaxis(x, 0, -2).reshape(*x.shape[1:-1], size), joined),
        jax.tree.map(lambda x: x.sum(axis=0), summed),
    )
