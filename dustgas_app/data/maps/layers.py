"""A recognised map, with its cube, errors and kernel, is brought to the common grid."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.wcs.utils import pixel_to_pixel

from dustgas_app.data.maps import cubes
from dustgas_app.data.maps.background import FEWEST_SKY_PIXELS, Sky, measure_sky
from dustgas_app.data.maps.error_maps import ErrorMap, open_errors
from dustgas_app.data.maps.grid import Target
from dustgas_app.data.maps.kernels import read_kernel
from dustgas_app.data.maps.matching import Layer, Reader, match
from dustgas_app.data.maps.noise import measure_grain, roughness
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.observations import WARNING
from dustgas_app.data.opening import about
from dustgas_app.data.sky import pixel_size
from dustgas_app.errors import InputError

SKY_PIXELS_TO_CHECK_ERRORS = 50


class Regridded(NamedTuple):
    """One map on the common grid, in MJy/sr or K km/s."""

    source: SkyMap
    values: np.ndarray
    coverage: np.ndarray
    noise: np.ndarray  # 1σ, carried from the map's errors or else from its grain
    has_errors: bool
    white_share: float


def regrid(sky_map: SkyMap, target: Target, stack: ExitStack) -> Regridded:
    with about(sky_map.path):
        name, notes = sky_map.path.name, sky_map.notes
        error = open_errors(sky_map, stack)
        layer = Layer(
            values=sky_map.image.blanked,
            variance=None if error is None else _variance_reader(error, sky_map),
            shape=sky_map.image.shape,
            wcs=sky_map.wcs,
            beam=sky_map.beam,
            kernel=read_kernel(Path(sky_map.own.kernel).expanduser())
            if sky_map.own.kernel
            else None,
            per_pixel=sky_map.conversion.per_pixel,
        )
        correlation = None
        if sky_map.is_cube:
            moment = cubes.integrate(sky_map)
            notes.append(moment.note)
            layer, correlation = (
                replace(layer, values=moment.values.__getitem__),
                moment.correlation,
            )
            if error is None and moment.error is not None:
                layer = replace(layer, variance=(moment.error**2).__getitem__)
        middle = pixel_to_pixel(target.wcs, layer.wcs, target.shape[1] / 2, target.shape[0] / 2)
        grain = measure_grain(layer, np.clip(np.nan_to_num(middle), 0, layer.shape[::-1]))
        layer = replace(
            layer, correlation=grain.correlation if correlation is None else correlation
        )
        matched = match(layer, target)
        if not np.isfinite(matched.values).any():
            raise InputError("It is blank (NaN or zero) wherever the maps overlap")
        if isinstance(error, ErrorMap):
            kind = "correlated over a beam" if layer.correlation else "independent between pixels"
            notes.append(
                f"{name}: errors from {error.image.path.name}, HDU {error.image.number}"
                f"{f', plane {error.image.plane}' if error.image.plane else ''}, taken as {kind}."
            )
        notes.append(f"{name}: {_smoothing_note(layer, sky_map, target)}.")
        has_errors = layer.variance is not None and bool(np.isfinite(matched.variance).any())
        factor = sky_map.conversion.factor
        noise = np.sqrt(matched.variance) * factor * (1 if layer.variance else grain.rms)
        if has_errors:  # a gap in the error map is not a gap in the data
            noise[np.isnan(noise) & np.isfinite(matched.values)] = np.nanmedian(noise)
        return Regridded(
            sky_map,
            matched.values * factor,
            matched.coverage,
            noise,
            has_errors,
            matched.white_share,
        )


def final_noise(regridded: Regridded, sky: np.ndarray | None) -> np.ndarray:
    """1σ of each new pixel. The scatter of empty sky, where there is any, has the last word."""
    source, values, coverage, noise, has_errors, white_share = regridded
    name, unit = source.path.name, source.final_unit
    shape = noise if has_errors else coverage**-0.5
    found = Sky(np.nan, np.nan, 0)
    if sky is not None:
        found = measure_sky((values[sky] - measure_sky(values[sky]).level) / shape[sky])
        # A CO map blanked to zero keeps only its detections, which are not sky.
        if source.is_co and np.sum(values[sky] < 0) < 0.2 * found.pixels:
            found = Sky(np.nan, np.nan, 0)
    if has_errors:
        ratio = max(found.scatter, np.sqrt(white_share))
        if found.pixels >= SKY_PIXELS_TO_CHECK_ERRORS and abs(np.log(ratio)) > found.pixels**-0.5:
            source.notes.append(f"{name}: errors × {ratio:.3g}, to match the scatter of empty sky.")
            return noise * ratio
        return noise
    if found.pixels >= (3 if source.options.sky else FEWEST_SKY_PIXELS):
        source.notes.append(f"{name}: noise {found.scatter:.3g} {unit}, from empty sky.")
        return shape * found.scatter
    if not np.isfinite(noise).any():
        noise = shape * roughness(values, order=1)
    remedy = "--co-error" if source.is_co else "--sky or --error"
    if source.is_co or source.options.noise == "measured":
        if not np.isfinite(noise).any():
            raise InputError(f"{name}: It has too few pixels to measure its noise: give {remedy}")
        source.notes.append(
            f"{WARNING}{name} has no empty sky or error map, so its noise of "
            f"{np.nanmedian(noise):.3g} {unit} is a rough estimate from the differences between "
            f"pixels. Give {remedy}."
        )
    return noise


def _variance_reader(error: ErrorMap | float, sky_map: SkyMap) -> Reader:
    def read(window: tuple[slice, slice]) -> np.ndarray:
        shape = tuple(part.stop - part.start for part in window)
        if isinstance(error, float):
            return np.full(shape, error**2)
        if error.wcs is None:
            values = error.image[window]
        else:
            from reproject import reproject_interp

            values = reproject_interp(
                (error.image[:, :], error.wcs),
                sky_map.wcs[window],
                shape_out=shape,
                order="nearest-neighbor",
                return_footprint=False,
            )
        values = np.where(values > 0, values, np.nan)
        return values if error.is_variance else (values * error.factor) ** 2

    return read


def _smoothing_note(layer: Layer, sky_map: SkyMap, target: Target) -> str:
    if sky_map.own.kernel:
        smoothing = f"convolved with {Path(sky_map.own.kernel).name}"
    elif layer.beam.minor < 0.999 * target.beam:
        smoothing = f"smoothed from {layer.beam} to {target.beam:.4g}″ with a Gaussian"
    else:
        smoothing = "not smoothed"
    return f"{smoothing}; pixels of {pixel_size(layer.wcs):.4g}″ taken to {target.pixel_size:.4g}″"
