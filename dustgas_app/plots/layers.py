"""Everything that can be shown as a map: one value for each row of the data."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dustgas_app.data.observations import mean_snr
from dustgas_app.errors import InputError
from dustgas_app.plots import memo, style
from dustgas_app.plots.estimates import Estimates

THREE_COLOUR = "Three-colour"


class Layer(NamedTuple):
    label: str  # with its unit
    values: Callable[[], np.ndarray]  # (row,); the three-colour image is (row, RGB)
    kind: str = "value"  # or "brightness", which wants a stretch, or "difference", about zero


def layers(known: Estimates) -> dict[str, Layer]:
    """The maps that these estimates allow, by name."""
    data, fit = known.data, known.fit
    found = {}
    for index, name in enumerate(map(style.band_label, data.band_names)):
        values = partial(np.take, data.flux, index, axis=1)
        found[name] = Layer(style.with_unit(name, style.unit_text(data.unit)), values, "brightness")
    if data.co is not None:
        label = style.with_unit(known.symbol("log_co")[4:], style.unit("log_co"))
        found["CO"] = Layer(label, data.co.copy, "brightness")
    if data.grid is not None and len(data.bands) >= 3:
        # Shetty's Figure 7 has 250, 160 and 100 µm.
        blue = min(int(np.argmax([b.fitted_by_default for b in data.bands])), len(data.bands) - 3)
        rgb = [blue + 2, blue + 1, blue]
        label = "Red, green, blue: " + ", ".join(f"{data.bands[i].wavelength:g}" for i in rgb)
        found[THREE_COLOUR] = Layer(f"{label} µm", lambda: data.flux[:, rgb], "brightness")
    found["S/N"] = Layer("Mean S/N", partial(mean_snr, data), "brightness")

    def excess(name: str) -> np.ndarray:
        return known.least_squares(name) - known.statistic(name, "median")

    for name in known.quantities:
        symbol, label = style.symbol(name), known.label(name)
        spread = style.unit(name, difference=True)
        if fit is not None and (name != "log_co" or name in fit.quantities):
            found[f"HB {symbol}"] = Layer(f"HB {label}", partial(known.statistic, name, "median"))
            found[f"HB {symbol} uncertainty"] = Layer(
                style.with_unit(f"sd of {symbol}", spread), partial(known.statistic, name, "sd")
            )
        if known.chi2 is not None and (name in known.chi2 or name == known.column):
            found[f"χ² {symbol}"] = Layer(f"χ² {label}", partial(known.least_squares, name))
            if fit is not None:
                label = style.with_unit(f"χ² − HB {symbol}", spread)
                found[f"χ² − HB {symbol}"] = Layer(label, partial(excess, name), "difference")
    if fit is not None:
        for band in map(str, fit.posterior["band"].values):
            name = f"Residual {style.band_label(band)}"
            found[name] = Layer(f"{name} [σ]", partial(residuals, known, band), "difference")
    return found


def residuals(known: Estimates, band: str) -> np.ndarray:
    assert known.fit is not None
    values = np.full(len(known.data), np.nan)
    values[known.fit.pixels] = memo.residuals(known.fit).sel(band=band).values
    return values


def default_layer(known: Estimates) -> str:
    """The band nearest 250 µm, which is usually the deepest."""
    return style.band_label(min(known.data.bands, key=lambda b: abs(b.wavelength - 250)).name)


def find_layer(known: Estimates, name: str | None) -> Layer:
    """By its name in `layers`, by a band's name, or by a fitted quantity's, such as "beta"."""
    found = layers(known)
    name = name or default_layer(known)
    for candidate in (name, style.band_label(name), f"HB {style.symbol(name)}"):
        if candidate in found:
            return found[candidate]
    raise InputError(f"There is no map of {name!r}: choose from {', '.join(found)}")
