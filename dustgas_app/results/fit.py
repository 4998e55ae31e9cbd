"""`Fit`: a posterior, with the data and settings that made it."""

import html
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from dustgas_app.data import storage
from dustgas_app.data.observations import Observations
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, one_line
from dustgas_app.inference.problem import LEAST_POPULATION
from dustgas_app.inference.settings import FitSettings
from dustgas_app.physics.bands import Band
from dustgas_app.physics.colour import Photometer
from dustgas_app.results import relations, verdict
from dustgas_app.results.assembly import FORMAT_VERSION, with_amounts
from dustgas_app.results.derived import power_name
from dustgas_app.results.forward import Forward
from dustgas_app.results.intervals import summarise


class Fit:
    """A view of the groups in `tree`. A pixel is named by its row in `data`."""

    def __init__(self, tree: xr.DataTree, data: Observations) -> None:
        self.tree, self.data = tree, data
        self.settings = FitSettings.from_json(tree.attrs["settings"])
        self.converged = bool(tree.attrs["converged"])
        self.provisional = bool(tree.attrs["provisional"])
        self.notes: tuple[str, ...] = tuple(tree.attrs["notes"].splitlines())
        self.posterior: xr.Dataset = tree["posterior"].to_dataset()
        self.pixel_summary: xr.Dataset = tree["pixel_summary"].to_dataset()
        self.chi2: xr.Dataset = tree["chi2"].to_dataset()
        self.pixels: np.ndarray = self.pixel_summary["pixel"].values
        self.hierarchical = "mu_T" in self.posterior
        self.has_line = "slope" in self.posterior
        self.power_name = power_name(data)
        names = map(str, self.pixel_summary)
        self.quantities = tuple(n.removesuffix("_sd") for n in names if n.endswith("_sd"))

    @property
    def amount_name(self) -> str:
        """The best measure of the amount of dust that every pixel has."""
        return next(
            name
            for name in ("log_sigma_dust", "log_dust_mass", "log_mass_per_d2")
            if name in self.quantities and self.pixel_summary[f"{name}_median"].notnull().all()
        )

    @property
    def bands(self) -> tuple[Band, ...]:
        """The bands that were fitted."""
        return self.forward.photometry.bands

    @cached_property
    def pixel_draws(self) -> xr.Dataset:
        """Thinned draws of each of `quantities`, shape (sample, pixel)."""
        return with_amounts(*self._saved_draws(), self.data, self.settings)

    @cached_property
    def forward(self) -> Forward:
        return Forward(self.data, self.settings, *self._saved_draws())

    def _saved_draws(self) -> tuple[xr.Dataset, xr.Dataset]:
        return self.tree["pixel_draws"].to_dataset(), self.tree["parameters"].to_dataset()

    @cached_property
    def calibration_prior(self) -> xr.Dataset:
        """`low` and `high`: the central 95% of each calibration factor's prior."""
        low, high = self.forward.model.calibration.interval(self.forward.arrays.loading)
        bands = {"band": self.posterior["band"].values}
        return xr.Dataset({"low": ("band", low), "high": ("band", high)}, bands)

    @cached_property
    def verdict(self) -> str:
        """Whether the fit can be trusted and, if not, what to do."""
        return verdict.verdict(self)

    @cached_property
    def concerns(self) -> tuple[str, ...]:
        """Signs that the model does not describe the data, even if the chains converged."""
        return tuple(verdict.concerns(self))

    def summary(self) -> pd.DataFrame:
        """Means, 95% HPD intervals and diagnostics, with a row for each shared parameter."""
        tables = []
        for name, variable in self.posterior.items():
            draws = variable.values.reshape(variable.sizes["chain"] * variable.sizes["draw"], -1)
            stats = summarise(draws)
            ess, r_hat = self.tree["diagnostics"].dataset[name].values.reshape(2, -1)
            columns = {"mean": draws.mean(axis=0), "sd": stats["sd"]}
            columns |= {"hpd_low": stats["low"], "hpd_high": stats["high"]}
            bands = variable["band"].values if "band" in variable.dims else None
            index = [name] if bands is None else [f"{name}[{band}]" for band in bands]
            tables.append(pd.DataFrame(columns | {"ess": ess, "r_hat": r_hat}, index))
        return pd.concat(tables).assign(converged=self.converged)

    def _column(self, row: int) -> slice:
        index = int(np.searchsorted(self.pixels, row))
        if index == len(self.pixels) or self.pixels[index] != row:
            raise InputError(f"Pixel {row} is not in this fit")
        return slice(index, index + 1)

    def sed(self, row: int, wavelengths: np.ndarray) -> np.ndarray:
        """Draws of the true SED at `wavelengths` (µm), shape (sample, wavelength)."""
        photometer = Photometer(np.asarray(wavelengths, float), None)
        return np.exp(self.forward.ln_flux(self._column(row), photometer)[..., 0].T)

    def predictive(self, row: int) -> np.ndarray:
        """Replicated measurements with noise, calibration and colour corrections.

        Shape (sample, band), over `bands`; NaN where the pixel has no measurement.
        """
        rng = np.random.default_rng([self.settings.seed, int(row)])
        return self.forward.replicate(self._column(row), rng)[..., 0].T

    def _by_pixel_and_band(self, blocks: list[np.ndarray]) -> xr.DataArray:
        coords = {"pixel": self.pixels, "band": self.posterior["band"].values}
        return xr.DataArray(np.hstack(blocks).T, coords)

    def p_values(self) -> xr.DataArray:
        """Posterior-predictive P(replicate < measured), shape (pixel, band)."""
        rng, forward = np.random.default_rng(self.settings.seed), self.forward
        return self._by_pixel_and_band([forward.p_values(b, rng) for b in forward.blocks()])

    def residuals(self) -> xr.DataArray:
        """(measured − model) ÷ noise, shape (pixel, band)."""
        return self._by_pixel_and_band([self.forward.residuals(b) for b in self.forward.blocks()])

    def _need_population(self) -> None:
        if not self.hierarchical:
            raise InputError(f"A population needs at least {LEAST_POPULATION} pixels")

    def population_sample(self, count: int = 20_000) -> dict[str, np.ndarray]:
        """T and β of new pixels from the fitted population."""
        self._need_population()
        forward, rng = self.forward, np.random.default_rng(self.settings.seed)
        chosen = np.linspace(0, forward.samples - 1, min(100, count)).astype(int)
        parts = [
            forward.model.population.simulate(
                rng, {name: values[i] for name, values in forward.params.items()}, len(share)
            )
            for i, share in zip(chosen, np.array_split(range(count), len(chosen)), strict=True)
        ]
        pixels = forward.model.dust_pixels(np.hstack(parts), forward.arrays)
        return {"T": pixels["T"], "beta": pixels["beta"]}

    def _draws_of(self, name: str) -> np.ndarray:
        """Shape (sample, independent pixel). Where CO was not fitted, one row of measured CO."""
        independent = self.forward.photometry.independent
        if name in self.quantities:
            return self.pixel_draws[name].values.compress(independent, axis=1)
        if name != "log_co" or self.data.co is None:
            raise InputError(f"This fit has no {name}: it has {', '.join(self.quantities)}")
        co = self.data.co[self.pixels[independent]]
        return np.log10(np.where(co > 0, co, np.nan))[None]

    def binned(self, x: str, y: str, bins: int | None = None) -> pd.DataFrame:
        """Medians of quantity `y` in bins of `x`, with their 95% band."""
        return relations.binned(self._draws_of(x), self._draws_of(y), bins)

    def relations(self) -> xr.Dataset:
        """Draws of Spearman's ρ(T, β), and of β on log N, β on log N and log T, log T on log I_CO.

        N is N(H), or the dust mass for flux densities.
        """
        self._need_population()
        return relations.relations(
            self._draws_of("T"),
            self._draws_of("beta") if self.settings.fixed_beta is None else None,
            self._draws_of("log_n_h" if "log_n_h" in self.quantities else self.amount_name),
            None if self.data.co is None else self._draws_of("log_co"),
        )

    def save(self, path: PathLike) -> None:
        """Write one netCDF file, atomically, and never over an input."""
        storage.write_groups(self.tree.to_dict(), path, self.data.sources)

    def __repr__(self) -> str:
        return f"<Fit of {len(self.pixels):,} pixels with {self.settings.title}. {self.verdict}>"

    def _repr_html_(self) -> str:
        title = f"{self.data.label}: {self.settings.title}, {len(self.pixels):,} pixels"
        lines = "".join(f"<p>{html.escape(line)}</p>" for line in (self.verdict, *self.notes))
        table = self.summary().drop(columns="converged").round(3).round({"ess": 0}).to_html()
        return f"<p><b>{html.escape(title)}</b></p>{lines}{table}"


def open_fit(path: PathLike) -> Fit:
    """Read what `Fit.save` wrote."""
    path = Path(path).expanduser()
    try:
        with xr.open_datatree(path, engine="h5netcdf") as opened:
            written = opened.attrs["format_version"]
            if written <= FORMAT_VERSION:
                tree = opened.map_over_datasets(xr.Dataset.compute)  # `load` would skip `chi2/chi2`
                return Fit(tree, storage.from_dataset(tree[storage.GROUP].to_dataset()))
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path.name} is not a readable saved fit: {one_line(error)}") from None
    raise InputError(f"{path.name} has format {written}, which needs a newer dustgas")
