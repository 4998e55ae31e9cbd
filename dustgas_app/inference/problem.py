"""A model together with its numbers, ready for either sampler."""

from dataclasses import dataclass, replace

import numpy as np

from dustgas_app.errors import InputError
from dustgas_app.inference.chi2 import Minima
from dustgas_app.inference.cut import find_cut
from dustgas_app.inference.model import Arrays, Model, build_model
from dustgas_app.inference.noise import Params
from dustgas_app.inference.photometry import Photometry
from dustgas_app.inference.settings import FitSettings
from dustgas_app.inference.start import rough_start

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
    model = build_model(settings, has_co=has_co, hierarchical=hierarchical, pixels=len(live))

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
    rough, errors = rough_start(model, arrays, photometry, minima, settings)
    start = model.population.start(rough, arrays.priors) | model.noise.start()
    start |= {name: np.exp(arrays.priors[f"ln_{name}"][0]) for name in model.shape.shared}
    problem = Problem(
        model=model,
        arrays=arrays,
        start=start | {"calibration_errors": errors},
        start_pixels=np.stack([rough[axis] for axis in model.population.axes]),
        notes=tuple(notes),
    )
    is_large = settings.model == "joint" and arrays.live.sum() > settings.cut_above
    return _with_cut(problem) if is_large else problem


def _with_cut(problem: Problem) -> Problem:
    model, arrays, start = problem.model, problem.arrays, problem.start

    def ln_flux(u: np.ndarray) -> np.ndarray:
        return model.ln_dust(start, model.dust_pixels(u, arrays), arrays.photometer)

    if not (found := find_cut(ln_flux, problem.start_pixels, arrays.loading)):
        return problem
    cut, basis = found
    note = "With this many pixels, the calibration error that mimics a change in T keeps its prior."
    return replace(
        problem,
        arrays=arrays._replace(cut=cut, loading=arrays.loading @ basis),
        start=start | {"cut_error": 0.0, "calibration_errors": start["calibration_errors"] @ basis},
        notes=(*problem.notes, note),
    )
