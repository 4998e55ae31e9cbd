"""Each pixel's HB, χ² and true values, on the rows of the data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

import dustgas_app as dg
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.dust import DustProperties
from dustgas_app.plots import memo, style
from dustgas_app.results.derived import power_name

if TYPE_CHECKING:
    import xarray as xr

    from dustgas_app.results.fit import Fit


class Positions(NamedTuple):
    """Where rows of the data lie in a plot. A row may appear more than once."""

    rows: np.ndarray
    x: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> Positions:
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        return cls(rows, x[rows], y[rows])

    def take(self, index: Any) -> Positions:
        return Positions(self.rows[index], self.x[index], self.y[index])


@dataclass(frozen=True, eq=False)
class Estimates:
    """What is known so far. Methods return shape (row,), with NaN where there is no value."""

    data: Observations
    fit: Fit | None = None
    chi2: xr.Dataset | None = None
    draw: int | None = None  # use this posterior draw in place of each pixel's mean
    settings: FitSettings = field(default_factory=FitSettings)

    @classmethod
    def of(
        cls, source: Source, draw: int | None = None, *, least_squares: bool = True
    ) -> Estimates:
        """From a fit, or from data alone, which are given a χ² fit if `least_squares`."""
        if isinstance(source, Estimates):
            return source
        if isinstance(source, Observations):
            return cls(source, chi2=dg.fit_chi2(source) if least_squares else None)
        return cls(source.data, source, source.chi2, draw, source.settings)

    @property
    def caveat(self) -> str:
        """What any figure of these estimates must admit to."""
        words = ["Simulated data"] if self.data.is_simulated else []
        if self.fit is not None and self.fit.provisional:
            words.append("PROVISIONAL")
        elif self.fit is not None and not self.fit.converged:
            words.append("NOT CONVERGED")
        return " · ".join(words)

    @property
    def power(self) -> str:
        return self._first("log_l_ir", "log_f_ir", "log_s_ir")

    @property
    def amount(self) -> str:
        return self._first("log_dust_mass", "log_mass_per_d2", "log_sigma_dust")

    @property
    def column(self) -> str:
        """Kelly's N(H), or the dust mass where there are only flux densities."""
        return "log_n_h" if self.amount == "log_sigma_dust" else self.amount

    @property
    def fitted_power(self) -> str:
        """The quantity that the line against CO describes."""
        return power_name(self.data)

    @property
    def main_quantities(self) -> list[str]:
        """Those of Shetty's Figure 14."""
        return ["T", "beta", self.power, self.amount, *["log_co"] * (self.data.co is not None)]

    @property
    def quantities(self) -> list[str]:
        fitted = self.fit.quantities if self.fit is not None else ()
        return list(dict.fromkeys([*self.main_quantities, self.column, *fitted]))

    def _first(self, *names: str) -> str:
        known = self.fit.quantities if self.fit is not None else self.chi2
        return next((name for name in names if known is not None and name in known), names[-1])

    def _stored(self, name: str) -> tuple[str, float]:
        """The stored quantity behind `name`, and what to add to it."""
        if name == "log_n_h":
            return "log_sigma_dust", self.settings.dust.log_column_density(0.0)
        return name, 0.0

    def _spread(self, rows: Any = slice(0), values: Any = np.nan) -> np.ndarray:
        full = np.full(len(self.data), np.nan)
        full[rows] = values
        return full

    def measured_log_co(self) -> np.ndarray:
        co = self._spread() if self.data.co is None else self.data.co
        return np.log10(np.where(co > 0, co, np.nan))

    def statistic(self, name: str, which: str) -> np.ndarray:
        """The posterior's "median" or "sd", or the "low" or "high" end of its 95% HPD."""
        stored, offset = self._stored(name)
        if self.fit is None or stored not in self.fit.quantities:
            return self._spread()
        values = self.fit.pixel_summary[f"{stored}_{which}"].values
        return self._spread(self.fit.pixels, values + (0 if which == "sd" else offset))

    def hb(self, name: str) -> np.ndarray:
        if self.fit is None:
            return self._spread()
        stored, offset = self._stored(name)
        if stored == "log_co" and stored not in self.fit.quantities:
            return self._spread(self.fit.pixels, self.measured_log_co()[self.fit.pixels])
        if stored not in self.fit.quantities:
            raise InputError(f"This fit has no {name!r}: choose from {', '.join(self.quantities)}")
        if self.draw is None:
            return self._spread(self.fit.pixels, memo.pixel_means(self.fit, stored) + offset)
        draws = self.fit.pixel_draws[stored]
        return self._spread(self.fit.pixels, draws.values[self.draw % len(draws)] + offset)

    def least_squares(self, name: str) -> np.ndarray:
        """The χ² values of the pixels that are not flagged. Its CO is the measured CO."""
        if self.chi2 is None:
            return self._spread()
        good = self.chi2["flag"].values == 0
        rows = self.chi2["pixel"].values[good]
        if name == "log_co":
            return self._spread(rows, self.measured_log_co()[rows])
        stored, offset = self._stored(name)
        if stored not in self.chi2:
            return self._spread()
        return self._spread(rows, self.chi2[stored].values[good] + offset)

    def truth(self, name: str) -> np.ndarray:
        stored, offset = self._stored(name)
        if self.data.truth is None or stored not in self.data.truth.pixels:
            return self._spread()
        values = self.data.truth.pixels[stored] + offset
        if stored == "log_sigma_dust":  # the truth assumes the default opacity
            T, beta = self.data.truth.pixels["T"], self.data.truth.pixels["beta"]
            values += DustProperties().log_emissivity(T, beta) - self.settings.dust.log_emissivity(
                T, beta
            )
        return np.where(self.data.mask, values, np.nan)

    def best(self, name: str) -> np.ndarray:
        """HB where there is a fit, and otherwise χ²."""
        return self.least_squares(name) if self.fit is None else self.hb(name)

    def positions(self, x: str, y: str) -> Positions:
        return Positions.of(self.best(x), self.best(y))

    def symbol(self, name: str) -> str:
        """Names the CO line too, since intercepts differ from one line to another."""
        if name == "log_co" and self.data.co_line:
            return f"log I(CO {self.data.co_line.replace('-', '–')})"
        return style.symbol(name)

    def label(self, name: str) -> str:
        return style.with_unit(self.symbol(name), style.unit(name))


if TYPE_CHECKING:
    Source = Estimates | Observations | Fit
else:
    Source = Any
