"""Hierarchical Bayesian fits of far-infrared dust emission and CO."""

from importlib import import_module
from typing import Any

# Imported on first use: JAX and Panel take seconds to load, and few callers need both.
_HOMES = {
    "Band": "physics.bands",
    "DustProperties": "physics.dust",
    "Cancelled": "errors",
    "Fit": "results.fit",
    "FitSettings": "inference.settings",
    "MODELS": "inference.settings",
    "compare": "results.comparison",
    "compare_predictions": "results.prediction",
    "fit": "results.fitting",
    "fit_chi2": "results.chi2_table",
    "holdout_test": "results.refits",
    "open_fit": "results.fit",
    "precompile": "results.fitting",
    "zero_level_test": "results.refits",
    "Explorer": "app.explorer",
    "Learn": "app.learn",
    "InputError": "errors",
    "Observations": "data.observations",
    "FileInfo": "data.inspection",
    "FileOptions": "data.options",
    "LoadOptions": "data.options",
    "export_all": "results.export",
    "export_maps": "results.export",
    "export_pixels": "results.export",
    "export_regions": "results.export_regions",
    "export_summary": "results.export",
    "inspect": "data.inspection",
    "load": "data.load",
    "observe": "data.observe",
    "save": "data.writing",
    "simulate": "data.simulate",
    "SurveyView": "app.survey",
    "open_survey": "survey.table",
    "run_survey": "survey.run",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
