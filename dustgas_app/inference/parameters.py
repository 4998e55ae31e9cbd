"""NumPyro glue: a model's shared parameters as one unconstrained vector z."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to
from numpyro.primitives import Messenger

from dustgas_app.inference.model import TRACING, Arrays, Model
from dustgas_app.inference.noise import Params
from dustgas_app.physics.sed import Array


class _FromVector(Messenger):
    """Fills each site from the next entries of z, and sums the log density of z."""

    def __init__(self, z: Array) -> None:
        super().__init__()
        self.rest = z
        self.ln_density: Array = 0.0

    def process_message(self, site: dict[str, Any]) -> None:
        if site["type"] != "sample":
            return
        law = site["fn"]
        if site["value"] is None:
            transform = biject_to(law.support)
            shape = transform.inverse_shape(law.shape())
            size = int(np.prod(shape))
            free, self.rest = self.rest[:size].reshape(shape), self.rest[size:]
            site["value"] = transform(free)
            self.ln_density += jnp.sum(transform.log_abs_det_jacobian(free, site["value"]))
        self.ln_density += jnp.sum(law.log_prob(site["value"]))


def from_vector(
    sample: Callable[[Arrays], Params], z: Array, arrays: Arrays
) -> tuple[Params, Array]:
    """What `sample` returns at z, and the prior's log density there."""
    reader = _FromVector(z)
    with TRACING, reader:
        return sample(arrays), reader.ln_density


@partial(jax.jit, static_argnums=0)
def to_vector(model: Model, values: Params, arrays: Arrays) -> tuple[Array, Params, Params]:
    """z, the mixing and the other parameters for these site values."""
    with TRACING, handlers.substitute(data=values):
        mixing = model.sample_mixing(arrays)
        with handlers.trace() as trace:
            params = model.sample_source(arrays) | model.sample_calibration(arrays)
    sites = [s for s in trace.values() if s["type"] == "sample" and not s["is_observed"]]
    free = [jnp.ravel(biject_to(site["fn"].support).inv(site["value"])) for site in sites]
    return jnp.concatenate(free), mixing, params
