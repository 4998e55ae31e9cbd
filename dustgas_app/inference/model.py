"""The model family: an SED, a population, a noise law and a calibration law."""

import threading
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist

from dustgas_app.inference import calibration, noise, populations
from dustgas_app.inference.cut import Cut
from dustgas_app.inference.mixture import MixturePopulation
from dustgas_app.inference.noise import Params
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.xla import pixelwise, sum_rows
from dustgas_app.physics.colour import Photometer
from dustgas_app.physics.dust import DustProperties
from dustgas_app.physics.sed import LN10, Array, namespace
from dustgas_app.physics.shapes import Shape

# NumPyro's handler stack is shared by all threads.
TRACING = threading.RLock()


class Arrays(NamedTuple):
    """The numbers of one problem. They are arguments, so that compiled code can be reused."""

    measured: Array  # (row, pixel): the bands and then CO, as `Noise.encode` gives them
    width: Array
    present: Array  # (row, pixel): 1, or 0 for a missing value
    live: Array  # (pixel,): 1, or 0 for padding and for pixels that only follow the population
    is_dust: Array  # (row, 1)
    photometer: Photometer
    loading: Array  # (band, calibration error)
    priors: Params
    fixed_beta: Array
    cut: Cut | None = None


class Hidden(NamedTuple):
    """The values given which every law is Gaussian."""

    population: Array
    weights: Array


@dataclass(frozen=True, kw_only=True)
class Model:
    """The structure of a model. Methods that need no random numbers also take NumPy arrays."""

    shape: Shape
    population: populations.Population
    noise: noise.Noise
    calibration: calibration.InstrumentCalibration
    has_co: bool
    dust: DustProperties | None = None  # where the pixels' amplitude is Σ_d
    has_bright_pixels: bool = False  # which must be followed precisely along a long ridge

    @property
    def follows_ridge(self) -> bool:
        """Whether the calibration can mimic a change in every pixel's T and β."""
        return isinstance(self.calibration, calibration.InstrumentAndBandCalibration)

    @property
    def is_awkward(self) -> bool:
        """Whether the shared parameters' posterior stays far from Gaussian with many pixels."""
        mixed = isinstance(self.population, MixturePopulation)
        return self.calibration.long_ridge or bool(self.shape.shared) or mixed

    def sample_source(self, arrays: Arrays) -> Params:
        """The parameters of the population, the SED's shape and the noise's width."""
        params = self.population.sample_parameters(arrays.priors)
        for name in self.shape.shared:
            params[name] = numpyro.sample(name, dist.LogNormal(*arrays.priors[f"ln_{name}"]))
        if arrays.cut is not None:
            params["cut_error"] = numpyro.sample("cut_error", dist.Normal())
        return params | self.noise.sample_parameters(arrays.priors)

    def sample_mixing(self, arrays: Arrays) -> Params:
        return self.noise.sample_mixing(arrays.priors)

    def sample_calibration(self, arrays: Arrays) -> Params:
        return {"ln_calibration": self.calibration.sample(arrays.loading)}

    def __call__(self, arrays: Arrays) -> None:
        """The whole model, for NumPyro's own samplers."""
        params = self.sample_source(arrays) | self.sample_calibration(arrays)
        params |= self.sample_mixing(arrays)
        with numpyro.plate("pixel", len(arrays.live)):
            u = numpyro.sample("u", self.population.distribution(params)).T
        residual, variance = self.residual(params, u, arrays)
        sd = jnp.sqrt(variance)
        ln_density = self.noise.standard_distribution(params).log_prob(residual / sd) - jnp.log(sd)
        numpyro.factor("photometry", (arrays.present * ln_density).sum())
        record, u = self.record(params, u, arrays)
        numpyro.deterministic("pixels", u)
        for name, value in record.items():
            numpyro.deterministic(f"record/{name}", value)

    def dust_pixels(self, u: Array, arrays: Arrays) -> Params:
        """T, β, log S_IR and the shape's own parameters, from the population's coordinates."""
        xp = namespace(u)
        named = dict(zip(self.population.axes, u, strict=True))
        # Below 1 K nothing is emitted, and the floor keeps the logarithms finite.
        T = xp.maximum(named["T"], 1) if "T" in named else xp.exp(xp.clip(named["ln_T"], 0, 10))
        beta = named["beta"] if "beta" in named else arrays.fixed_beta + xp.zeros_like(T)
        log_s_ir = u[0] if self.dust is None else u[0] + self.dust.log_emissivity(T, beta)
        own = {name: named[name] for name in self.shape.own}
        return {"log_s_ir": log_s_ir, "T": T, "beta": beta, **own}

    def pixels(self, params: Params, u: Array, arrays: Arrays) -> Params:
        """`dust_pixels`, and log I_CO."""
        pixels = self.dust_pixels(u, arrays)
        if self.has_co:
            gain, offset = self.population.co_response(params)
            pixels["log_co"] = gain * u[self.population.co_axis] + offset
        return pixels

    def ln_dust(self, params: Params, pixels: Params, photometer: Photometer) -> Array:
        """ln flux before calibration, shape (band, pixel)."""
        columns = [pixels[name] for name in ("log_s_ir", "T", "beta", *self.shape.own)]
        shared = [params[name] + 0 * pixels["T"] for name in self.shape.shared]
        if shared:  # these shapes' slopes are too long for XLA to vectorise in `pixelwise`
            return self.shape.ln_flux(photometer, *columns, *shared)
        return pixelwise(self.shape.ln_flux, photometer, *columns)

    def ln_source(self, params: Params, u: Array, arrays: Arrays) -> Array:
        """Shape (row, pixel): `ln_dust`, and then the axis that sets CO."""
        dust = self.ln_dust(params, self.dust_pixels(u, arrays), arrays.photometer)
        if not self.has_co:
            return dust
        return namespace(dust).concatenate([dust, LN10 * u[self.population.co_axis][None]])

    def response(self, params: Params) -> tuple[Array, Array]:
        """The gain and offset, each (row, 1), from `ln_source` to ln of the noiseless signal."""
        offset = params["ln_calibration"]
        xp = namespace(offset)
        gain = xp.ones_like(offset)
        if self.has_co:
            co_gain, co_offset = self.population.co_response(params)
            gain, offset = xp.hstack([gain, co_gain]), xp.hstack([offset, LN10 * co_offset])
        return gain[:, None], offset[:, None]

    def residual(self, params: Params, u: Array, arrays: Arrays) -> tuple[Array, Array]:
        """Measured − expected and its variance, each (row, pixel)."""
        gain, offset = self.response(params)
        expected = self.noise.expected(gain * self.ln_source(params, u, arrays) + offset)
        variance = self.noise.variance(params, expected, arrays.width, arrays.is_dust)
        return arrays.measured - expected, variance

    def ln_pixel_density(self, params: Params, hidden: Hidden, u: Array, arrays: Arrays) -> Array:
        """ln p(data, u, hidden | params) for each pixel, apart from terms in `hidden` alone."""
        residual, variance = self.residual(params, u, arrays)
        rows = -(hidden.weights * residual**2 / variance + jnp.log(variance / arrays.width**2)) / 2
        population = self.population.ln_density(params, hidden.population, u)
        return population + sum_rows(arrays.present * rows)

    def record(self, params: Params, u: Array, arrays: Arrays) -> tuple[Params, Array]:
        """What is kept of the shared parameters and of the pixels at each draw."""
        if (cut := arrays.cut) is not None:
            error = params["cut_error"]
            matrix, shift = jnp.eye(len(u)) + error * cut.stretch, error * cut.shift
            u = matrix @ u + shift[:, None]
            params = params | self.population.mapped(params, matrix, shift)
            params["ln_calibration"] += error * cut.ln_calibration
        pixels = self.pixels(params, u, arrays)
        return params | self.population.report(params, pixels, arrays.live), u


def build_model(settings: FitSettings, *, has_co: bool, hierarchical: bool, pixels: int) -> Model:
    """The preset that `settings.model` names."""
    beta = ("beta",) if settings.fixed_beta is None else ()
    has_co = has_co and hierarchical and settings.model != "kelly2012"
    axes = ("log_s_ir", "ln_T", *beta, *settings.shape.own, *["log_co"] * has_co)
    gaussian = populations.Population(axes, reorders_co=has_co and pixels > 512)
    if settings.components > 1:
        gaussian = MixturePopulation(**vars(gaussian), count=settings.components)
    population, noise_law, calibration_law = {
        "joint": (gaussian, noise.RobustNoise(), calibration.InstrumentAndBandCalibration()),
        "shetty2016": (
            populations.ShettyPopulation(("log_s_ir", "T", *beta)),
            noise.LogNormalNoise(),
            calibration.InstrumentCalibration(),
        ),
        "kelly2012": (
            populations.KellyPopulation(("log_sigma_dust", "ln_T", *beta)),
            noise.StudentNoise(),
            calibration.KellyCalibration(),
        ),
    }[settings.model]
    if not hierarchical:
        population = populations.NoPopulation(axes)
    return Model(
        shape=settings.shape,
        population=population,
        noise=noise_law,
        calibration=calibration_law,
        has_co=has_co,
        dust=settings.dust if population.axes[0] == "log_sigma_dust" else None,
    )
