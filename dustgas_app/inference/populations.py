"""Population laws: how the pixels' coordinates u, of shape (axis, pixel), are distributed.

Each law is Gaussian given one hidden value for each pixel, as the noise laws are.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.linalg import solve_triangular

from dustgas_app.inference.noise import Params, chi_squared
from dustgas_app.inference.priors import BOUNDS
from dustgas_app.inference.xla import sum_rows
from dustgas_app.physics.sed import LN10, Array


def gaussian_parameters(mean: Array, factor: Array) -> Params:
    identity = jnp.broadcast_to(jnp.eye(mean.shape[-1]), factor.shape)
    whitener = solve_triangular(factor, identity, lower=True)
    ln_determinant = -jnp.log(jnp.diagonal(factor, axis1=-2, axis2=-1)).sum(-1)
    return {"mean": mean, "factor": factor, "whitener": whitener, "ln_determinant": ln_determinant}


def _stack(priors: Params, prefix: str, axes: tuple[str, ...]) -> Array:
    return jnp.stack([priors[prefix + axis] for axis in axes], axis=-1)


@dataclass(frozen=True)
class Population:
    """A multivariate normal over `axes`, with half-normal widths and an LKJ correlation."""

    axes: tuple[str, ...]
    reorders_co: bool = field(default=False, kw_only=True)  # see `_reordered`
    hierarchical: ClassVar[bool] = True
    co_axis: ClassVar[int] = -1

    def sample_parameters(self, priors: Params) -> Params:
        mean = numpyro.sample("mean", dist.Normal(*_stack(priors, "mean_", self.axes)))
        scale = numpyro.sample("scale", dist.HalfNormal(_stack(priors, "sd_", self.axes)))
        correlation = numpyro.sample("correlation", dist.LKJCholesky(len(self.axes), priors["lkj"]))
        return gaussian_parameters(mean, scale[:, None] * self._reordered(correlation))

    def _reordered(self, correlation: Array) -> Array:
        """Reverses the CO row of a Cholesky factor, up to its diagonal. LKJ's law is unchanged.

        NumPyro builds each entry as a share of what the earlier ones leave. If S_IR came first,
        a tight line would leave next to nothing, and the others would lie in a funnel. With few
        pixels the others are loose, and are better last.
        """
        if not self.reorders_co:
            return correlation
        size = len(self.axes)
        order = np.arange(size**2).reshape(size, size)
        order[-1, :-1] = order[-1, -2::-1]
        return correlation.ravel()[order]

    def start(self, pixels: dict[str, np.ndarray], priors: Params) -> Params:
        """Where the sampler begins, by site name, from rough values for each pixel."""
        u = np.stack([pixels[axis] for axis in self.axes])
        u = u.clip(*np.percentile(u, [3, 97], axis=1, keepdims=True))
        covariance = np.cov(u) * 0.9 + np.diag(0.1 * u.var(axis=1) + 0.05**2)
        scale = np.sqrt(np.diag(covariance))
        correlation = np.linalg.cholesky(covariance / np.outer(scale, scale))
        return {"mean": u.mean(axis=1), "scale": scale, "correlation": self._reordered(correlation)}

    def centre(self, params: Params) -> Array:
        return params["mean"]

    def mapped(self, params: Params, matrix: Array, shift: Array) -> Params:
        """The parameters of the law of matrix @ u + shift."""
        root = matrix @ params["factor"]
        factor = jnp.linalg.cholesky(root @ root.swapaxes(-1, -2))
        return gaussian_parameters(params["mean"] @ matrix.T + shift, factor)

    def components(self, params: Params) -> tuple[Array, Array, Array]:
        """The weights, means and Cholesky factors of its Gaussians."""
        return jnp.ones(1), params["mean"][None], params["factor"][None]

    def distribution(self, params: Params) -> dist.Distribution:
        """The law of one pixel's u, with the hidden value integrated out."""
        return dist.MultivariateNormal(params["mean"], scale_tril=params["factor"])

    def simulate(self, rng: np.random.Generator, params: Params, count: int) -> np.ndarray:
        """Draws from `distribution`, of shape (axis, count)."""
        return params["mean"][:, None] + self._simulate_offsets(rng, params["factor"], count)

    def _simulate_offsets(self, rng: np.random.Generator, factor: Array, count: int) -> Array:
        return factor @ rng.standard_normal((len(self.axes), count))

    def draw_hidden(self, key: Array, params: Params, u: Array) -> Array:
        """Here, a factor on each pixel's precision."""
        return jnp.ones_like(u[0])

    def _whiten(self, params: Params, u: Array) -> Array:
        return params["whitener"] @ (u - params["mean"][:, None])

    def linearise(self, params: Params, hidden: Array, u: Array) -> tuple[Array, Array]:
        """The precision (axis, axis, pixel) and the gradient of `ln_density`."""
        whitener = params["whitener"]
        precision = (whitener.T @ whitener)[..., None] * hidden
        return precision, -hidden * (whitener.T @ self._whiten(params, u))

    def ln_density(self, params: Params, hidden: Array, u: Array) -> Array:
        """ln p(u, hidden), apart from terms in the hidden value alone."""
        return params["ln_determinant"] - hidden * sum_rows(self._whiten(params, u) ** 2) / 2

    def co_response(self, params: Params) -> tuple[Array, Array]:
        """The gain and offset from the axis `co_axis` to log I_CO."""
        return 1.0, 0.0

    def report(self, params: Params, pixels: Params, live: Array) -> Params:
        """The population parameters that users see."""
        mean = dict(zip(self.axes, params["mean"], strict=True))
        row = dict(zip(self.axes, params["factor"], strict=True))
        variance = {axis: row[axis] @ row[axis] for axis in self.axes}
        # T is log-normal within each component.
        weight, means, factors = self.components(params)
        with_ln_T = (factors * factors[:, 1:2]).sum(axis=2)
        each_T = jnp.exp(means[:, 1] + with_ln_T[:, 1] / 2)
        mu_T = weight @ each_T
        sigma_T = jnp.sqrt(weight @ (each_T**2 * jnp.expm1(with_ln_T[:, 1]) + (each_T - mu_T) ** 2))
        report = {"mu_T": mu_T, "sigma_T": sigma_T}
        for axis in self.axes[2:]:
            report |= {f"mu_{axis}": mean[axis], f"sigma_{axis}": jnp.sqrt(variance[axis])}
        if "beta" in mean:
            between = (each_T - mu_T) * (means[:, 2] - mean["beta"])
            covariance = weight @ (each_T * with_ln_T[:, 2] + between)
            report["rho_T_beta"] = covariance / (sigma_T * report["sigma_beta"])
        if "log_co" in mean:
            slope = row["log_s_ir"] @ row["log_co"] / variance["log_co"]
            report |= {
                "slope": slope,
                "intercept": mean["log_s_ir"] - slope * mean["log_co"],
                "scatter": jnp.linalg.norm(row["log_s_ir"] - slope * row["log_co"]),
                "slope_log_T_co": row["ln_T"] @ row["log_co"] / (variance["log_co"] * LN10),
            }
        return report


@dataclass(frozen=True)
class ShettyPopulation(Population):
    """Normal (T, β), log-normal CO, and S_IR on a line (Shetty et al. 2016, equations 18-29).

    The pixel's variable is log S_IR, which the data fix far better than the CO that it implies.
    """

    co_axis = 0

    def sample_parameters(self, priors: Params) -> Params:
        names = ("log_co", *self.axes[1:])
        mu = numpyro.sample("mu", dist.Normal(*_stack(priors, "mu_", names)))
        sigma = numpyro.sample("sigma", dist.Uniform(0, _stack(priors, "sigma_", names)))
        slope = numpyro.sample("line_slope", dist.HalfNormal(priors["slope"]))
        intercept = numpyro.sample("line_intercept", dist.Normal(*priors["intercept"]))
        named = {"slope": slope, "intercept": intercept}
        for index, name in enumerate(names):
            named |= {f"mu_{name}": mu[index], f"sigma_{name}": sigma[index]}
        correlation = jnp.eye(len(names))
        if "beta" in names:
            rho = named["rho_T_beta"] = numpyro.sample("rho", dist.Uniform(-1, 1))
            correlation = jnp.array([[1, 0, 0], [0, 1, 0], [0, rho, jnp.sqrt(1 - rho**2)]])
        mean = mu.at[0].set(intercept + slope * mu[0])
        return named | gaussian_parameters(mean, sigma.at[0].mul(slope)[:, None] * correlation)

    def start(self, pixels: dict[str, np.ndarray], priors: Params) -> Params:
        names = ("log_co", *self.axes[1:])
        mu = np.array([pixels[name].mean() for name in names])
        sigma = np.array([min(pixels[n].std() + 0.02, 0.9 * priors[f"sigma_{n}"]) for n in names])
        slope = (pixels["log_s_ir"].std() + 0.02) / sigma[0]
        intercept = pixels["log_s_ir"].mean() - slope * mu[0]
        line = {"line_slope": slope, "line_intercept": intercept}
        return {"mu": mu, "sigma": sigma, "rho": 0.0, **line}

    def co_response(self, params: Params) -> tuple[Array, Array]:
        return 1 / params["slope"], -params["intercept"] / params["slope"]

    def report(self, params: Params, pixels: Params, live: Array) -> Params:
        return {}  # the parameters are already those that users see


@dataclass(frozen=True)
class KellyPopulation(Population):
    """Student-t with a separation prior on its scale matrix (Kelly et al. 2012)."""

    df: ClassVar[int] = 8

    def sample_parameters(self, priors: Params) -> Params:
        size = len(self.axes)
        mean = numpyro.sample("mean", dist.Normal(*_stack(priors, "mean_", self.axes)))
        low, high = jnp.log(priors["scale_range"])
        ln_scale = numpyro.sample("ln_scale", dist.Uniform(low, high).expand([size]))
        correlation = numpyro.sample("correlation", dist.LKJCholesky(size, 1.0))
        params = gaussian_parameters(mean, jnp.exp(ln_scale)[:, None] * correlation)
        # The correlation of an inverse Wishart with size + 1 degrees of freedom, which makes
        # each coefficient uniform (Barnard, McCulloch & Meng 2000).
        inverse_diagonal = (params["whitener"] ** 2).sum(axis=0) * jnp.exp(2 * ln_scale)
        ln_terms = 2 * jnp.log(jnp.diagonal(correlation)) + jnp.log(inverse_diagonal) / 2
        numpyro.factor("uniform_coefficients", -(size + 1) * ln_terms.sum())
        return params

    def start(self, pixels: dict[str, np.ndarray], priors: Params) -> Params:
        start = super().start(pixels, priors)
        low, high = np.log(priors["scale_range"])
        margin = 0.05 * (high - low)
        return start | {"ln_scale": np.clip(np.log(start["scale"]), low + margin, high - margin)}

    def distribution(self, params: Params) -> dist.Distribution:
        return dist.MultivariateStudentT(self.df, params["mean"], params["factor"])

    def _simulate_offsets(self, rng: np.random.Generator, factor: Array, count: int) -> Array:
        normal = super()._simulate_offsets(rng, factor, count)
        return normal / np.sqrt(rng.chisquare(self.df, count) / self.df)

    def draw_hidden(self, key: Array, params: Params, u: Array) -> Array:
        squared = sum_rows(self._whiten(params, u) ** 2)
        draw = chi_squared(key, self.df + len(self.axes), u.shape[1:])
        return draw / (self.df + squared)

    def report(self, params: Params, pixels: Params, live: Array) -> Params:
        """The moments of the pixels themselves: a Student-t in ln T gives T none."""
        share = live / live.sum()
        report, offset = {}, {}
        for name in ("T", "beta") if "beta" in self.axes else ("T",):
            report[f"mu_{name}"] = share @ pixels[name]
            offset[name] = pixels[name] - report[f"mu_{name}"]
            report[f"sigma_{name}"] = jnp.sqrt(share @ offset[name] ** 2)
        if "beta" in self.axes:
            covariance = share @ (offset["T"] * offset["beta"])
            report["rho_T_beta"] = covariance / (report["sigma_T"] * report["sigma_beta"])
        return report


@dataclass(frozen=True)
class NoPopulation(Population):
    """Flat priors within `BOUNDS`, for too few pixels to learn a population from."""

    hierarchical = False

    @property
    def _bounds(self) -> np.ndarray:
        return np.array([BOUNDS[axis] for axis in self.axes]).T

    def sample_parameters(self, priors: Params) -> Params:
        # This Gaussian only guides the sampler's proposals.
        low, high = jnp.asarray(self._bounds)
        return {"mean": (low + high) / 2, "whitener": jnp.diag(3 / (high - low))}

    def start(self, pixels: dict[str, np.ndarray], priors: Params) -> Params:
        return {}

    def distribution(self, params: Params) -> dist.Distribution:
        return dist.Uniform(*self._bounds).to_event(1)

    def ln_density(self, params: Params, hidden: Array, u: Array) -> Array:
        low, high = self._bounds[..., None]
        return jnp.where(((low < u) & (u < high)).all(axis=0), 0.0, -1e6)

    def report(self, params: Params, pixels: Params, live: Array) -> Params:
        return {}
