"""Hierarchical Bayesian fits of far-infrared dust emission and CO."""

from importlib import import_module
from typing import Any

# Imported on first use: JAX and Panel take seconds to load, and few callers need both.
_HOMES = {
    "Band": "physics.bands",
    "DustProperties": "physics.dust",
    "InputError": "errors",
    "Observations": "data.observations",
    "simulate": "data.simulate",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
