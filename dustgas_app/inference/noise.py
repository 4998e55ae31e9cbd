"""Noise laws. Arrays are (row, pixel), where the rows are the bands and then CO.

Each law is Gaussian given a hidden weight for each measurement. The fast sampler draws the
weights; NUTS uses `standard_distribution`, in which they are integrated out.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

from dustgas_app.physics.sed import Array, namespace

Params = dict[str, Any]


def positive_uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """Uniform on (0, 1], so that its logarithm is finite."""
    return 1 - jax.random.uniform(key, shape)


def chi_squared(key: Array, df: int, shape: tuple[int, ...]) -> Array:
    """χ² draws without the rejection loop of `jax.random.chisquare`, which is slow."""
    uniform = positive_uniform(key, (df // 2 + 2 * (df % 2), *shape))
    total = -2 * jnp.log(math.prod(uniform[: df // 2]))
    if df % 2:
        total += -2 * jnp.log(uniform[-1]) * jnp.cos(jnp.pi * uniform[-2]) ** 2  # Box-Muller
    return total


@dataclass(frozen=True)
class Noise:
    """Gaussian noise on linear flux."""

    logarithmic: ClassVar[bool] = False
    weighted: ClassVar[bool] = False

    def sample_parameters(self, priors: Params) -> Params:
        return {}

    def sample_mixing(self, priors: Params) -> Params:
        """Parameters on which only the weights depend."""
        return {}

    def start(self) -> Params:
        """Where the sampler begins, by site name."""
        return {}

    def encode(self, value: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The measurement and its width, on the scale where the noise adds."""
        if self.logarithmic:
            return np.log(value), np.log1p(error / value)
        return value, error

    def expected(self, ln_signal: Array) -> Array:
        if self.logarithmic:
            return ln_signal
        xp = namespace(ln_signal)
        return xp.exp(xp.minimum(ln_signal, 35))  # its square stays within float32

    def slope(self, expected: Array) -> Array:
        """The derivative of `expected`, from its value."""
        return 1.0 if self.logarithmic else expected

    def variance(self, params: Params, expected: Array, width: Array, is_dust: Array) -> Array:
        return width**2

    def standard_distribution(self, params: Params) -> dist.Distribution:
        """The law of residual ÷ √variance."""
        return dist.Normal()

    def simulate(self, rng: np.random.Generator, params: Params, shape: tuple) -> np.ndarray:
        """Draws from `standard_distribution`."""
        return rng.standard_normal(shape)

    def draw_weights(self, key: Array, params: Params, squared: Array) -> Array:
        """Weights given the squared standard residuals."""
        return jnp.ones_like(squared[:1])

    def draw_mixing(self, key: Array, weights: Array, counted: Array, priors: Params) -> Params:
        """`sample_mixing`'s parameters given the weights."""
        return {}


@dataclass(frozen=True)
class LogNormalNoise(Noise):
    """Shetty et al. (2016), equations 8 and 9."""

    logarithmic = True


@dataclass(frozen=True)
class StudentNoise(Noise):
    """Student-t with three degrees of freedom (Kelly et al. 2012)."""

    weighted = True
    df: ClassVar[int] = 3

    def standard_distribution(self, params: Params) -> dist.Distribution:
        return dist.StudentT(self.df)

    def simulate(self, rng: np.random.Generator, params: Params, shape: tuple) -> np.ndarray:
        return rng.standard_t(self.df, shape)

    def draw_weights(self, key: Array, params: Params, squared: Array) -> Array:
        return chi_squared(key, self.df + 1, squared.shape) / (self.df + squared)


@dataclass(frozen=True)
class RobustNoise(Noise):
    """A Gaussian core with a fractional excess on the dust bands, and a share of wide errors.

    The wide errors are Cauchy, so that no value is wild enough to pull on the fit.
    """

    weighted = True
    wide: ClassVar[float] = 10.0  # core widths

    def sample_parameters(self, priors: Params) -> Params:
        # Only its square matters, and with a sign it passes smoothly through zero.
        excess = numpyro.sample("signed_excess", dist.Normal(0, priors["excess_noise"]))
        return {"excess_noise": jnp.abs(excess)}

    def _share_prior(self, priors: Params) -> dist.Distribution:
        return dist.Beta(1.0, 1 / priors["outlier_share"] - 1)

    def sample_mixing(self, priors: Params) -> Params:
        return {"outlier_share": numpyro.sample("outlier_share", self._share_prior(priors))}

    def start(self) -> Params:
        return {"signed_excess": 0.03, "outlier_share": 0.003}

    def variance(self, params: Params, expected: Array, width: Array, is_dust: Array) -> Array:
        return width**2 + (params["excess_noise"] * is_dust * expected) ** 2

    def standard_distribution(self, params: Params) -> dist.Distribution:
        share = params["outlier_share"]
        choice = dist.Categorical(jnp.stack([1 - share, share], axis=-1))
        parts = dist.Normal(0 * share), dist.Cauchy(0 * share, self.wide)
        return dist.MixtureGeneral(choice, list(parts))

    def simulate(self, rng: np.random.Generator, params: Params, shape: tuple) -> np.ndarray:
        noise = rng.standard_normal(shape)
        wild = rng.random(shape) < params["outlier_share"]
        noise[wild] = self.wide * rng.standard_cauchy(wild.sum())
        return noise

    def _core_over_wide(self, squared: Array) -> Array:
        """The ratio of the two densities."""
        return math.sqrt(math.pi / 2) * jnp.exp(-squared / 2) * (self.wide + squared / self.wide)

    def draw_weights(self, key: Array, params: Params, squared: Array) -> Array:
        share = params["outlier_share"]
        # Given that it falls below a threshold, a uniform is uniform again: one serves twice.
        uniform = positive_uniform(key, squared.shape)
        uniform *= 1 + self._core_over_wide(squared) * (1 - share) / share
        return jnp.where(uniform < 1, -2 * jnp.log(uniform) / (self.wide**2 + squared), 1.0)

    def draw_mixing(self, key: Array, weights: Array, counted: Array, priors: Params) -> Params:
        prior, wide = self._share_prior(priors), jnp.vdot(counted, weights != 1)
        counts = prior.concentration1 + wide, prior.concentration0 + counted.sum() - wide
        return {
            "outlier_share": jnp.maximum(jax.random.beta(key, *counts, dtype=wide.dtype), 1e-12)
        }
