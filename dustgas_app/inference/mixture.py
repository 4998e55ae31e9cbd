"""A population of several Gaussians, for curved or lumpy relations."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.linalg import solve_triangular
from scipy.linalg import helmert

from dustgas_app.inference.noise import Params
from dustgas_app.inference.populations import Population, gaussian_parameters
from dustgas_app.physics.sed import Array, namespace

GAUSSIAN = ("mean", "factor", "whitener", "ln_determinant")


@dataclass(frozen=True)
class MixturePopulation(Population):
    """Gaussians whose overall mean and covariance are the plain population's, with its priors.

    The other parameters are contrasts between the components. They treat all components alike,
    so nothing that is reported depends on the labels. Each pixel's label is summed over.
    """

    count: int = 2

    def sample_parameters(self, priors: Params) -> Params:
        overall, size = super().sample_parameters(priors), len(self.axes)
        rows, columns = np.tril_indices(size)

        def contrast(name: str, *shape: int) -> Array:
            law = dist.Normal(0, priors[name]).expand([self.count - 1, *shape])
            return jnp.tensordot(helmert(self.count).T, numpyro.sample(f"{name}_contrast", law), 1)

        weight = jax.nn.softmax(contrast("component_imbalance"))
        offset = contrast("component_separation", size)
        offset -= weight @ offset
        entries = contrast("component_shape", len(rows))
        entries = jnp.where(rows == columns, jnp.exp(entries), entries)
        own = jnp.zeros((self.count, size, size)).at[:, rows, columns].set(entries)
        moments = own @ own.swapaxes(1, 2) + offset[:, :, None] * offset[:, None]
        root = jnp.linalg.cholesky(jnp.tensordot(weight, moments, 1))
        to_axes = overall["factor"] @ solve_triangular(root, jnp.eye(size), lower=True)
        parts = gaussian_parameters(overall["mean"] + offset @ to_axes.T, to_axes @ own)
        return overall | {f"component_{n}": v for n, v in (parts | {"weight": weight}).items()}

    def start(self, pixels: dict[str, np.ndarray], priors: Params) -> Params:
        """The components start as slices in T."""
        start = super().start(pixels, priors)
        u = np.stack([pixels[axis] for axis in self.axes])
        factor = start["scale"][:, None] * self._reordered(start["correlation"])
        whitened = np.linalg.solve(factor, u - start["mean"][:, None])
        groups = np.array_split(whitened.clip(-3, 3).T[u[1].argsort()], self.count)
        rows, columns = np.tril_indices(len(u))
        entries = []
        for group in groups:
            root = np.linalg.cholesky(np.cov(group.T) + 0.1 * np.eye(len(u)))[rows, columns]
            entries.append(np.log(root, where=rows == columns, out=root))
        contrasts = helmert(self.count)
        return start | {
            "component_imbalance_contrast": np.zeros(self.count - 1),
            "component_separation_contrast": contrasts @ [group.mean(axis=0) for group in groups],
            "component_shape_contrast": contrasts @ entries / 2,
        }

    def mapped(self, params: Params, matrix: Array, shift: Array) -> Params:
        parts = super().mapped({n: params[f"component_{n}"] for n in GAUSSIAN}, matrix, shift)
        overall = super().mapped(params, matrix, shift)
        return overall | {f"component_{name}": value for name, value in parts.items()}

    def components(self, params: Params) -> tuple[Array, Array, Array]:
        return params["component_weight"], params["component_mean"], params["component_factor"]

    def _each(self, params: Params) -> list[Params]:
        names = [name for name in GAUSSIAN if f"component_{name}" in params]
        return [{n: params[f"component_{n}"][k] for n in names} for k in range(self.count)]

    def distribution(self, params: Params) -> dist.Distribution:
        weight, mean, factor = self.components(params)
        parts = dist.MultivariateNormal(mean, scale_tril=factor)
        return dist.MixtureSameFamily(dist.Categorical(weight), parts)

    def simulate(self, rng: np.random.Generator, params: Params, count: int) -> np.ndarray:
        weight = params["component_weight"]
        counts = rng.multinomial(count, weight / weight.sum())
        parts = zip(self._each(params), counts, strict=True)
        return np.hstack([Population.simulate(self, rng, part, n) for part, n in parts])

    def _shares(self, params: Params, hidden: Array, u: Array) -> tuple[list[Array], Array]:
        """Each component's share of each pixel, and ln of the density."""
        xp = namespace(u, params["component_weight"])
        terms = [
            xp.log(params["component_weight"][k]) + Population.ln_density(self, part, hidden, u)
            for k, part in enumerate(self._each(params))
        ]
        total = terms[0]
        for term in terms[1:]:
            total = xp.logaddexp(total, term)
        return [xp.exp(term - total) for term in terms], total

    def linearise(self, params: Params, hidden: Array, u: Array) -> tuple[Array, Array]:
        shares = zip(self._each(params), self._shares(params, hidden, u)[0], strict=True)
        terms = [Population.linearise(self, part, share, u) for part, share in shares]
        return sum(term[0] for term in terms), sum(term[1] for term in terms)

    def ln_density(self, params: Params, hidden: Array, u: Array) -> Array:
        return self._shares(params, hidden, u)[1]
