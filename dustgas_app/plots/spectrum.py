"""One pixel's SED and residuals: Shetty's Figures 9 and 10, Kelly's 7."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np

import dustgas_app as dg
from dustgas_app.errors import InputError
from dustgas_app.physics.colour import Photometer
from dustgas_app.plots import marks, style
from dustgas_app.plots.estimates import Estimates, Source
from dustgas_app.results.curves import chi2_sed

if TYPE_CHECKING:
    import xarray as xr

CURVES = 30
BOX_WIDTH = 1.1  # of a predictive interval, as a ratio of wavelengths


class Spectrum:
    """What is known of one row. A row outside the fit gets a χ² fit of its own."""

    def __init__(self, known: Estimates, row: int) -> None:
        if not 0 <= row < len(known.data):
            raise InputError(f"There is no row {row}: the data have {len(known.data):,}")
        self.known, self.data, self.row = known, known.data, row
        self.fit = known.fit if known.fit is not None and row in known.fit.pixels else None
        self.flux, self.error = self.data.flux[row], self.data.error[row]
        self.wavelength = np.array([band.wavelength for band in self.data.bands])
        chosen = known.settings.bands
        self.used = np.array(
            [b.fitted_by_default if chosen is None else b.name in chosen for b in self.data.bands]
        )
        reach = self.wavelength[self.used] if self.used.any() else self.wavelength
        near = self.wavelength[(self.wavelength > 20) & (self.wavelength < 3500)]
        self.xlim = 0.55 * np.r_[reach, near].min(), 1.5 * np.r_[reach, near].max()
        self.grid = np.geomspace(*self.xlim, 48)
        self.chi2 = self._least_squares()

    def _least_squares(self) -> xr.Dataset | None:
        chi2 = self.known.chi2
        if chi2 is None or self.row not in chi2["pixel"].values:
            settings = self.known.settings.changed() | {"every": 1}
            try:
                chi2 = dg.fit_chi2(self.data.select([self.row]), **settings)
            except InputError:  # too few bands here, which the plot shows
                return None
        at = int(np.argmax(chi2["pixel"].values == self.row))
        chi2 = chi2.isel(pixel=slice(at, at + 1))
        return chi2 if np.isfinite(chi2["T"].values).any() else None

    def chi2_curve(self, wavelength: np.ndarray) -> np.ndarray:
        if self.chi2 is None:
            return np.full(len(wavelength), np.nan)
        return np.ravel(chi2_sed(self.data, self.chi2, self.row, wavelength))

    def chi2_residuals(self) -> np.ndarray:
        """In σ, against the flux that the instrument would quote."""
        quoted = self.chi2_curve(self.wavelength)
        if self.chi2 is not None and self.known.settings.colour_correction:
            photometer = Photometer.of(self.data.bands, extended=self.data.extended)
            shape = self.chi2["T"].values, self.chi2["beta"].values
            quoted = quoted * np.exp(photometer.ln_correction(*shape))[:, 0]
        return np.where(self.used, (self.flux - quoted) / self.error, np.nan)

    def panels(self, pins: Sequence[int] = ()) -> tuple[hv.Overlay, hv.Overlay]:
        """The SED, and the strip of residuals that goes under it."""
        x, flux, error = self.wavelength, self.flux, self.error
        pinned = [Spectrum(self.known, pin) for pin in pins]
        ylim = _flux_limits([self, *pinned])
        floor = ylim[0] / 10  # a logarithmic axis cannot reach zero

        layers = []
        strip = [
            marks.band(self.xlim, -2, 2, style.GUIDE, alpha=0.18),
            marks.lines(self.xlim, [0, 0], style.GUIDE, width=1),
        ]
        misses = [self.chi2_residuals()]
        strip.append(marks.dots(x, misses[0], style.CHI2, marker="triangle", size=7, alpha=1))
        if self.fit is not None:
            curves = np.asarray(self.fit.sed(self.row, self.grid))
            curves = curves[marks.thinned(len(curves), CURVES)]
            layers.append(marks.lines(self.grid, curves, style.HB, "HB", width=0.8, alpha=0.35))
            fitted = [self.data.band_names.index(b) for b in self.fit.posterior["band"].values]
            replicas = np.asarray(self.fit.predictive(self.row))
            low, middle, high = np.percentile(replicas, [2.5, 50, 97.5], axis=0)
            boxes = x[fitted, None] * BOX_WIDTH ** np.array([-0.5, 0.5, 0.5, -0.5, -0.5])
            heights = np.maximum(np.column_stack([low, low, high, high, low]), floor)
            layers.append(marks.lines(boxes, heights, style.TREND, "Predicted 95%", width=1.3))
            misses.append((flux[fitted] - middle) / error[fitted])
            strip.append(marks.dots(x[fitted], misses[1], style.HB, size=6, alpha=1))
        curve = self.chi2_curve(self.grid)
        layers.append(marks.lines(self.grid, curve, style.CHI2, "χ²", width=1.8, dash="dashed"))
        for other, colour in zip(pinned, style.OTHERS, strict=False):
            layers.append(marks.lines(other.grid, other.typical_curve(), colour, width=2))
            seen = np.where(other.flux > 0, other.flux, np.nan)
            layers.append(marks.dots(x, seen, colour, size=6, alpha=1))
        measured: dict[str, Any] = {"edge": style.TRUTH, "size": 6, "alpha": 1.0}
        positive = np.where(flux > 0, flux, np.nan)
        layers += [
            marks.bars(x, np.maximum(positive - error, floor), x, positive + error, style.TRUTH),
            marks.dots(x, np.where(self.used, positive, np.nan), "white", "Data", **measured),
            marks.dots(
                x, np.where(self.used, np.nan, positive), style.GUIDE, marker="x", **measured
            ),
            marks.dots(
                x,
                np.where(flux <= 0, 2 * error, np.nan),
                "white",
                marker="inverted_triangle",
                **measured,
            ),
        ]
        reach = 1.25 * np.nanmax(np.abs(np.concatenate([[2.6], *misses])))
        shared: dict[str, Any] = {
            "xlabel": "Wavelength [µm]",
            "xlim": self.xlim,
            "logx": True,
            "xticks": [(w, f"{w:g}") for w in _spaced(x, self.xlim)],
        }
        ylabel = style.with_unit("S(ν)", style.unit_text(self.data.unit))
        tick = float(f"{0.6 * reach:.1g}")
        return (
            marks.frame(
                layers,
                **shared,
                ylabel=ylabel,
                ylim=ylim,
                logy=True,
                yticks=_padded(_decades(ylim)),
                xaxis="bare",
                title=self.known.caveat,
                height=320,
            ),
            marks.frame(
                strip,
                **shared,
                ylabel="Res. [σ]",
                ylim=(-reach, reach),
                yticks=_padded([-tick, 0, tick]),
                height=120,
            ),
        )

    def typical_curve(self) -> np.ndarray:
        if self.fit is None:
            return self.chi2_curve(self.grid)
        return np.median(self.fit.sed(self.row, self.grid), axis=0)


def _flux_limits(spectra: list[Spectrum]) -> marks.Limits:
    """Around the measurements and their upper limits."""
    heights = np.concatenate(
        [
            np.where(s.flux > 0, np.maximum(s.flux, s.error / 3), 2 * s.error)[
                (s.wavelength > s.xlim[0]) & (s.wavelength < s.xlim[1])
            ]
            for s in spectra
        ]
    )
    heights = heights[heights > 0]
    return (heights.min() / 2.5, heights.max() * 2.2) if heights.size else (0.1, 10.0)


def _spaced(wavelengths: np.ndarray, xlim: marks.Limits) -> list[float]:
    """The bands' wavelengths, less any whose labels would collide."""
    kept: list[float] = []
    gap = (xlim[1] / xlim[0]) ** 0.08
    for wavelength in map(float, wavelengths):
        if xlim[0] < wavelength < xlim[1] and (not kept or wavelength > gap * kept[-1]):
            kept.append(wavelength)
    return kept


def _decades(ylim: marks.Limits) -> list[float]:
    low, high = np.log10(ylim)
    steps = [1] if high - low > 3 else [1, 3] if high - low > 1.6 else [1, 2, 5]
    values = np.outer(10 ** np.arange(np.floor(low), high), steps).ravel()
    return [float(v) for v in values if ylim[0] <= v <= ylim[1]]


def _padded(ticks: list[float]) -> list[tuple[float, str]]:
    """Labels of one width: if an axis changes size, the browser lays out the whole page again."""

    def label(tick: float) -> str:
        text = f"{tick:g}".replace("-", "−")
        return ("\N{PUNCTUATION SPACE}" * ("." not in text) + text).rjust(5, "\N{FIGURE SPACE}")

    return [(tick, label(tick)) for tick in ticks]


def sed(source: Source, row: int, *, pins: Sequence[int] = ()) -> hv.Layout:
    """A row's SED: posterior curves, 95% predictive intervals, the data, χ², and residuals.

    A triangle is the 2σ upper limit of a flux at or below zero, and a cross a band that is not
    fitted. The rows in `pins` are drawn too, each in a colour of its own.
    """
    panels = Spectrum(Estimates.of(source, least_squares=False), row).panels(pins)
    return hv.Layout(panels).cols(1).opts(shared_axes=False, backend="bokeh")
