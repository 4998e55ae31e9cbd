"""Per-pixel χ² fits (Shetty et al. 2016, equation 12), for all pixels at once.

The amplitude is solved exactly at each (T, β). A grid over the whole allowed range finds the
deepest valley, and Levenberg-Marquardt steps descend it.
"""

from typing import NamedTuple

import numpy as np

from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.priors import BOUNDS
from dustgas_app.physics.colour import Photometer
from dustgas_app.physics.sed import LN10

GOOD, AT_BOUND, FAILED = 0, 1, 2
BLOCK = 2048  # pixels whose grid fits in the cache
STEP = 1e-6  # for derivatives


class Minima(NamedTuple):
    point: np.ndarray  # (3, pixel): log S_IR, ln T, β; NaN where the fit failed
    covariance: np.ndarray  # (pixel, 3, 3)
    chi2: np.ndarray
    flag: np.ndarray


class _Target(NamedTuple):
    """Measurements (band, pixel) on the scale of the fit; a missing one has no weight."""

    value: np.ndarray
    weight: np.ndarray
    logarithmic: bool
    photometer: Photometer

    def take(self, pixels: np.ndarray | slice) -> _Target:
        return self._replace(value=self.value[:, pixels], weight=self.weight[:, pixels])

    def ln_shape(self, point: np.ndarray) -> np.ndarray:
        return self.photometer.ln_flux(0.0, np.exp(point[0]), point[1])

    def profile(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At (ln T, β): the best ln amplitude, the residuals, and their slope in ln flux."""
        ln_shape, root = self.ln_shape(point), np.sqrt(self.weight)
        if self.logarithmic:
            offset = (self.weight * (self.value - ln_shape)).sum(0) / self.weight.sum(0)
            return offset, root * (self.value - ln_shape - offset), root
        shape = root * np.exp(ln_shape)
        amplitude = ((shape * root * self.value).sum(0) / (shape**2).sum(0)).clip(1e-100)
        return np.log(amplitude), root * self.value - amplitude * shape, amplitude * shape

    def best_of(self, grid: np.ndarray) -> np.ndarray:
        """The grid point (2, pixel) with the least χ², by matrix products."""
        shape = self.ln_shape(grid)
        shape = shape - shape.max(axis=0)
        best = []
        for start in range(0, self.value.shape[1], BLOCK):
            value, weight, *_ = self.take(slice(start, start + BLOCK))
            if self.logarithmic:
                value = value - (weight * value).sum(0) / weight.sum(0)
                terms = np.vstack([2 * shape, -(shape**2)])
                gain = np.vstack([weight * value, weight]).T @ terms
                gain += ((weight / np.sqrt(weight.sum(0))).T @ shape) ** 2
            else:
                gain = (weight * value).T @ np.exp(shape)
                gain *= np.abs(gain)
                gain /= weight.T @ np.exp(2 * shape)
            best.append(gain.argmax(axis=1))
        return grid[:, np.concatenate(best)]


def _descend(target: _Target, point: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    point = point.copy()
    active = np.arange(point.shape[1])
    damping = np.full(len(active), 1e-4)
    residual = target.profile(point)[1]
    for _ in range(100):
        here = point[:, active]
        slope = np.stack(
            [(target.profile(here + STEP * e[:, None])[1] - residual) / STEP for e in np.eye(2)]
        )
        downhill = -(slope * residual).sum(1)
        free = ~(((here <= low) & (downhill <= 0)) | ((here >= high) & (downhill >= 0)))
        slope, (g0, g1) = slope * free[:, None], downhill * free
        a, c = (slope**2).sum(1) * (1 + damping) + 1e-30
        b = (slope[0] * slope[1]).sum(0)
        step = np.stack([c * g0 - b * g1, a * g1 - b * g0]) / (a * c - b * b)
        trial = np.clip(here + step, low, high)
        trial_residual = target.profile(trial)[1]
        gain = (residual**2).sum(0) - (trial_residual**2).sum(0)
        better = gain > 0
        point[:, active[better]] = trial[:, better]
        expected = g0 * step[0] + g1 * step[1]
        # A step that gains far less than expected has overshot.
        damping = np.where(gain > expected / 4, damping / 5, damping * 10 + 1e-6)
        going = expected > 1e-7
        if not going.any():
            break
        active, damping, target = active[going], damping[going], target.take(going)
        residual = np.where(better, trial_residual, residual)[:, going]
    return point


def minimise(photometry: Photometry, fixed_beta: float | None = None) -> Minima:
    """Fit every pixel alone, with no calibration terms."""
    value, error = photometry.flux, photometry.error
    if photometry.logarithmic:
        value, error = np.log(value), np.log1p(error / value)
    present = np.isfinite(value)
    target = _Target(
        np.where(present, value, 0),
        np.where(present, error, np.inf) ** -2.0,
        photometry.logarithmic,
        photometry.photometer,
    )
    size = 3 if fixed_beta is None else 2
    beta_range = BOUNDS["beta"] if fixed_beta is None else (fixed_beta, fixed_beta)
    low, high = np.array([BOUNDS["ln_T"], beta_range]).T[..., None]
    axes = np.linspace(*BOUNDS["ln_T"], 28), np.unique(np.linspace(*beta_range, 13))
    grid = np.reshape(np.meshgrid(*axes), (2, -1))
    point = _descend(target, target.best_of(grid), low, high)

    ln_amplitude, residual, sensitivity = target.profile(point)
    centre = target.ln_shape(point)
    slopes = [(target.ln_shape(point + STEP * e[:, None]) - centre) / STEP for e in np.eye(2)]
    jacobian = (sensitivity * np.stack([np.full_like(centre, LN10), *slopes][:size])).T
    information = jacobian.swapaxes(1, 2) @ jacobian
    failed = (present.sum(0) < size) | (ln_amplitude < -200)
    information[failed] = np.eye(size)
    information += np.eye(size) * (1e-13 * information + 1e-100)  # never singular
    covariance = np.zeros((len(failed), 3, 3))
    covariance[:, :size, :size] = np.linalg.inv(information)
    covariance[failed] = np.nan
    at_bound = ((point <= low) | (point >= high))[: size - 1].any(axis=0)
    return Minima(
        point=np.where(failed, np.nan, np.vstack([ln_amplitude / LN10, point])),
        covariance=covariance,
        chi2=np.where(failed, np.nan, (residual**2).sum(0)),
        flag=np.select([failed, at_bound], [FAILED, AT_BOUND], GOOD).astype(np.int8),
    )
