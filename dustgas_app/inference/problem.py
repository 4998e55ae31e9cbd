"""A model together with its numbers, ready for either sampler."""

from dataclasses import dataclass

import numpy as np

from dustgas_app.errors import InputError
from dustgas_app.inference.chi2 import GOOD, Minima
from dustgas_app.inference.model import Arrays, Model, build_model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.settings import FitSettings

LEAST_POPULATION = 10  # pixels


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    model: Model
    arrays: Arrays  # NumPy, unpadded
    start: Params  # rough site values
    start_pixels: np.ndarray  # (axis, pixel)
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.arrays.live)


def _check_extensions(photometry: Photometry, settings: FitSettings) -> None:
    richer = settings.components > 1 or settings.sed != "mbb"
    if richer and photometry.independent.sum() < (least := LEAST_POPULATION * settings.components):
        raise InputError(f"{settings.title} needs at least {least} independent pixels")
    longest = photometry.bands[-1].wavelength
    if settings.sed == "broken" and longest <= settings.break_wavelength:
        raise InputError(f"No band lies beyond the break at {settings.break_wavelength:g} µm")
    if settings.sampler == "nuts" and not photometry.independent.all():
        raise InputError("The nuts sampler needs one pixel per beam: use the default pixel size")


def specify(photometry: Photometry, settings: FitSettings) -> tuple[Model, Arrays, list[str]]:
    """Raises InputError where the model cannot be fitted to these data."""
    live, bands = photometry.independent, photometry.bands
    count = int(live.sum())
    hierarchical = count >= LEAST_POPULATION
    co_count = 0 if photometry.co is None else int(np.isfinite(photometry.co[live]).sum())
    has_co = co_count >= LEAST_POPULATION
    _check_extensions(photometry, settings)
    notes = [*photometry.notes, *filter(None, [settings.shape.note])]
    if not hierarchical:
        notes.append(
            f"A population needs {LEAST_POPULATION} pixels, so each of these is fitted "
            "under bounded flat priors, with no population."
        )
    elif settings.model == "shetty2016" and not has_co:
        raise InputError(
            f"shetty2016 needs positive CO in {LEAST_POPULATION} pixels, and there are {co_count}: "
            "add CO, or use the joint model"
        )
    elif co_count and not has_co:
        notes.append(f"CO is not fitted, as only {co_count} of the pixels have it.")
    model = build_model(settings, has_co=has_co, hierarchical=hierarchical)

    known = model.calibration.names(bands)
    if unknown := sorted(set(settings.calibration) - known):
        raise InputError(
            f"{settings.model} has no calibration term {unknown[0]!r} here: "
            f"it has {', '.join(sorted(known))}"
        )
    loading = model.calibration.loading(bands, settings.calibration)
    value, error = photometry.flux, photometry.error
    if model.has_co and photometry.co is not None and photometry.co_error is not None:
        value, error = np.vstack([value, photometry.co]), np.vstack([error, photometry.co_error])
    present = np.isfinite(value)
    # A NaN would poison the gradient even under a mask, so fill first.
    measured, width = model.noise.encode(np.where(present, value, 1), np.where(present, error, 1))
    priors = settings.default_priors | dict(settings.priors)
    arrays = Arrays(
        measured=measured,
        width=width,
        present=present.astype(float),
        live=live.astype(float),
        is_dust=(np.arange(len(value)) < len(bands)).astype(float)[:, None],
        photometer=photometry.photometer,
        loading=0 * loading if settings.fix_calibration else loading,
        priors={name: np.asarray(prior) for name, prior in priors.items()},
        fixed_beta=np.asarray(settings.fixed_beta or 0.0),
    )
    return model, arrays, notes


def build_problem(photometry: Photometry, minima: Minima, settings: FitSettings) -> Problem:
    model, arrays, notes = specify(photometry, settings)
    rough = rough_pixels(photometry, minima, settings)
    start = model.population.start(rough, arrays.priors) | model.noise.start()
    start |= {name: np.exp(arrays.priors[f"ln_{name}"][0]) for name in model.shape.shared}
    return Problem(
        model=model,
        arrays=arrays,
        start=start | {"calibration_errors": rough_calibration(photometry, minima, arrays.loading)},
        start_pixels=np.stack([rough[axis] for axis in model.population.axes]),
        notes=tuple(notes),
    )


def rough_calibration(photometry: Photometry, minima: Minima, loading: np.ndarray) -> np.ndarray:
    """The calibration errors that account for each band's typical χ² residual."""
    log_s_ir, ln_T, beta = minima.point
    fitted = np.exp(photometry.photometer.ln_flux(log_s_ir, np.exp(ln_T), beta))
    clear = (fitted > 3 * photometry.error) & (minima.flag == GOOD)
    ratio = np.ma.median(np.ma.array(photometry.flux / fitted, mask=~clear), axis=1)
    doubt = np.diag(0.3**2 / (1 + clear.sum(axis=1)))
    residual = np.log(ratio.filled(1).clip(0.2, 5))
    return loading.T @ np.linalg.solve(loading @ loading.T + doubt, residual)


def rough_pixels(photometry: Photometry, minima: Minima, settings: FitSettings) -> Params:
    """Starting values for every possible axis: χ² fits, drawn toward the typical SED."""
    good = minima.flag == GOOD
    typical = np.median(minima.point[1:, good], axis=1) if good.any() else np.array([3.0, 1.8])
    shape = np.tile(typical[:, None], len(good))
    spread = np.diag([0.2, 0.3]) ** 2
    offset = minima.point[1:, good].T - typical
    pull = np.linalg.solve(spread + minima.covariance[good, 1:, 1:], offset[..., None])
    shape[:, good] += spread @ pull[..., 0].T
    if settings.fixed_beta is not None:
        shape[1] = settings.fixed_beta
    T, beta = np.exp(shape[0]), shape[1]

    template = np.exp(photometry.photometer.ln_flux(0.0, T, beta)) / photometry.error
    signal = photometry.flux / photometry.error
    norm = np.sqrt(np.nansum(template**2, axis=0))
    log_s_ir = np.log10(np.maximum(np.nansum(template * signal, axis=0) / norm, 0.7) / norm)
    pixels = {"log_s_ir": log_s_ir, "ln_T": shape[0], "T": T, "beta": beta}
    pixels["beta_change"] = np.zeros_like(T)
    pixels["log_sigma_dust"] = log_s_ir - settings.dust.log_emissivity(T, beta)
    if photometry.co is not None and photometry.co_error is not None:
        log_co = np.log10(np.maximum(photometry.co, 0.7 * photometry.co_error))
        guess = log_s_ir + np.nanmedian(log_co - log_s_ir)
        pixels["log_co"] = np.where(np.isfinite(log_co), log_co, guess)
    return pixels
