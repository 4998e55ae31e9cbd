"""A fit's forward model, evaluated on its draws."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from dustgas_app.data.observations import Observations
from dustgas_app.inference.model import TRACING
from dustgas_app.inference.photometry import Photometry, choose_photometry
from dustgas_app.inference.problem import specify
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.colour import Photometer
from dustgas_app.results.derived import power_name, power_offset

BLOCK = 40_000  # sample × pixel values at a time


class Forward:
    """`columns` are positions among the fitted pixels. Fluxes are (band, sample, column)."""

    def __init__(
        self, data: Observations, settings: FitSettings, draws: xr.Dataset, parameters: xr.Dataset
    ) -> None:
        self.photometry = choose_photometry(data, settings)
        self.model, self.arrays, _ = specify(self.photometry, settings)
        self.params = {str(name): v.values.astype(float) for name, v in parameters.items()}
        self.samples = draws.sizes["sample"]
        self._pixels = {name: draws[name].values for name in ("T", "beta", *settings.shape.own)}
        self._pixels["log_s_ir"] = draws[power_name(data)].values
        self._offset = power_offset(data)

    def blocks(self) -> Iterator[slice]:
        width = max(1, BLOCK // self.samples)
        return (slice(i, i + width) for i in range(0, len(self.photometry.rows), width))

    def ln_flux(self, columns: slice, photometer: Photometer) -> np.ndarray:
        """Before calibration."""
        pixels = {name: v[:, columns].astype(float).ravel() for name, v in self._pixels.items()}
        pixels["log_s_ir"] -= self._offset
        width = len(pixels["T"]) // self.samples
        shared = {name: self.params[name].repeat(width) for name in self.model.shape.shared}
        return self.model.ln_dust(shared, pixels, photometer).reshape(-1, self.samples, width)

    def ln_signal(self, columns: slice) -> np.ndarray:
        """What each band would quote without noise."""
        ln_calibration = self.params["ln_calibration"].T[..., None]
        return self.ln_flux(columns, self.photometry.photometer) + ln_calibration

    def _expected_and_sd(
        self, columns: slice, photometry: Photometry | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """On the scale where the noise adds; the sd is NaN for a missing measurement."""
        noise, photometry = self.model.noise, photometry or self.photometry
        width = noise.encode(photometry.flux[:, columns], photometry.error[:, columns])[1]
        expected = noise.expected(self.ln_signal(columns))
        variance = noise.variance(self._by_sample, expected, width[:, None], 1.0)
        return expected, np.sqrt(variance)

    @property
    def _by_sample(self) -> dict[str, np.ndarray]:
        return {name: values[:, None] for name, values in self.params.items() if values.ndim == 1}

    def replicate(self, columns: slice, rng: np.random.Generator) -> np.ndarray:
        """New measurements from the posterior predictive."""
        expected, sd = self._expected_and_sd(columns)
        values = expected + sd * self.model.noise.simulate(rng, self._by_sample, expected.shape)
        return np.exp(values) if self.model.noise.logarithmic else values

    def residuals(self, columns: slice) -> np.ndarray:
        """(measured − expected) ÷ noise, averaged over the draws; shape (band, column)."""
        expected, sd = self._expected_and_sd(columns)
        measured = self.arrays.measured[: len(expected), None, columns]
        return ((measured - expected) / sd).mean(axis=1)

    def ln_predictive(self, columns: slice, photometry: Photometry) -> np.ndarray:
        """ln of the predictive density of each flux in `photometry`; shape (band, column)."""
        noise, flux = self.model.noise, photometry.flux[:, columns]
        expected, sd = self._expected_and_sd(columns, photometry)
        measured = noise.encode(flux, photometry.error[:, columns])[0][:, None]
        with TRACING:
            law = noise.standard_distribution(self._by_sample)
            each = np.asarray(law.log_prob(np.nan_to_num((measured - expected) / sd))) - np.log(sd)
        ln_density = logsumexp(each, axis=1) - np.log(self.samples)
        return ln_density - np.log(flux) if noise.logarithmic else ln_density

    def p_values(self, columns: slice, rng: np.random.Generator) -> np.ndarray:
        """The chance that a new measurement is lower than the real one; shape (band, column)."""
        flux = self.photometry.flux[:, columns]
        lower = (self.replicate(columns, rng) < flux[:, None]).mean(axis=1)
        return np.where(np.isnan(flux), np.nan, lower)
