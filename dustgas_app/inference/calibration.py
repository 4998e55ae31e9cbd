"""Calibration laws: ln(factor) = loading @ errors, with independent standard errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import numpyro
import numpyro.distributions as dist

from dustgas_app.physics.bands import Band
from dustgas_app.physics.sed import Array

Changes = Mapping[str, float]  # fractional uncertainties, by instrument or band name


@dataclass(frozen=True)
class InstrumentCalibration:
    """One log-normal factor for each instrument (Shetty et al. 2016)."""

    df: ClassVar[int | None] = None  # of a Student-t; None for a normal
    long_ridge: ClassVar[bool] = False  # whether it leaves the mean T uncertain by tens of per cent

    def loading(self, bands: Sequence[Band], changes: Changes) -> np.ndarray:
        """Shape (band, error)."""
        instruments = list(dict.fromkeys(band.instrument for band in bands))
        loading = np.zeros((len(bands), len(instruments)))
        for row, band in zip(loading, bands, strict=True):
            fraction = changes.get(band.instrument, band.calibration)
            row[instruments.index(band.instrument)] = np.log1p(fraction)
        return loading

    def names(self, bands: Sequence[Band]) -> set[str]:
        """The names that `changes` may hold."""
        return {band.instrument for band in bands}

    def sample(self, loading: Array) -> Array:
        law = dist.Normal() if self.df is None else dist.StudentT(self.df)
        return loading @ numpyro.sample("calibration_errors", law.expand(loading.shape[1:]))

    def interval(self, loading: np.ndarray) -> np.ndarray:
        """The prior's central 95% for each factor, shape (2, band)."""
        from scipy.special import stdtrit

        reach = stdtrit(self.df or np.inf, 0.975) * np.linalg.norm(loading, axis=1)
        return np.exp([-reach, reach])


@dataclass(frozen=True)
class InstrumentAndBandCalibration(InstrumentCalibration):
    """A factor for each instrument, times a small one for each band."""

    def loading(self, bands: Sequence[Band], changes: Changes) -> np.ndarray:
        shared = super().loading(bands, changes)
        own = np.log1p([changes.get(band.name, band.repeatability) for band in bands])
        values, vectors = np.linalg.eigh(shared @ shared.T + np.diag(own**2))
        return vectors * np.sqrt(values.clip(0))

    def names(self, bands: Sequence[Band]) -> set[str]:
        return super().names(bands) | {band.name for band in bands}


@dataclass(frozen=True)
class KellyCalibration(InstrumentAndBandCalibration):
    """An independent Student-t for each band (Kelly et al. 2012)."""

    df = 3
    long_ridge = True

    def loading(self, bands: Sequence[Band], changes: Changes) -> np.ndarray:
        def fraction(band: Band) -> float:
            herschel = band.instrument in ("PACS", "SPIRE")
            published = 0.15 if herschel else 0.3 if 800 < band.wavelength < 900 else 0.2
            return changes.get(band.name, changes.get(band.instrument, published))

        return np.diag(np.log1p([fraction(band) for band in bands]))
