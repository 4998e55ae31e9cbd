"""A smooth, invertible warp that lays a straight Gaussian along a pixel's curved T-β valley.

To second order it is the geodesic acceleration of nonlinear least squares. Axis 1 is T, and
axis 2 is β where that is free.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from dustgas_app.inference.xla import once
from dustgas_app.physics.sed import Array

LEVEL = 0.8  # the slope of the warp in T stays within 1 ± this


class Bend(NamedTuple):
    stretch: Array  # (pixel,): the second derivative of the warp in T
    shear: Array  # (term, axis, pixel), for the terms T², Tβ and β²

    @classmethod
    def of(cls, coefficients: np.ndarray) -> Bend:
        """From the wanted second-order terms, less those that would spoil the triangular form."""
        shear = np.nan_to_num(coefficients)
        stretch = 2 * shear[0, 1]
        shear[:, 1] = 0
        shear[1:, 2:3] = 0
        return cls(stretch, shear)

    def _shear(self, x: Array) -> Array:
        _, T, *rest = x
        terms = [T**2] if len(self.shear) == 1 else [T**2, T * rest[0], rest[0] ** 2]
        return sum(shear * once(term) for shear, term in zip(self.shear, terms, strict=True))

    def forward(self, x: Array) -> tuple[Array, Array]:
        """The warped offset, and the log of the Jacobian."""
        _, T, *_ = x
        angle = self.stretch * T
        root = jnp.sqrt(1 + (angle / LEVEL) ** 2)
        is_T = (np.arange(len(x)) == 1)[:, None]
        return once(x + self._shear(x) + is_T * (angle * T / (1 + root))), jnp.log(1 + angle / root)

    def inverse(self, offset: Array) -> Array:
        angle = self.stretch * offset[1]
        root = jnp.sqrt(1 + 2 * angle + (angle / LEVEL) ** 2)
        # The two forms are one root of a quadratic; each is precise where the other is not.
        near = (2 + angle / LEVEL**2) / (1 + angle / LEVEL**2 + root)
        far = (angle + LEVEL**2 * (1 - root)) / ((1 - LEVEL**2) * angle)
        x = straight = offset.at[1].mul(jnp.where(angle > -0.5, near, far))
        for _ in range(2):  # β from T, and the rest from both
            x = once(straight - self._shear(x))
        return x
