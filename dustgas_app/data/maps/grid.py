"""Choosing the resolution and the pixels that all the maps will share."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_scales

from dustgas_app.data import limits
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.sky import angular_size, pixel_size, tangent_wcs
from dustgas_app.errors import InputError

BANDS_PER_FIT = 3  # an SED has three parameters
BEAM_TOLERANCE = 0.02  # so that 36″ is accepted for a 36.3″ beam
WIDEST_FIELD = 30.0  # degrees from the centre, beyond which a tangent grid is too distorted


class Target(NamedTuple):
    wcs: WCS
    shape: tuple[int, int]
    beam: float  # FWHM, arcsec
    pixel_size: float


def choose_target(dust: Sequence[SkyMap], co: SkyMap | None, options: LoadOptions) -> Target:
    """By default, one pixel per beam of the coarsest map, wherever enough bands overlap."""
    maps = [*dust, co] if co else [*dust]
    _check_overlap(maps)
    beam = _resolution(maps, options)
    size = options.pixel_size or max(beam, *(pixel_size(m.wcs) for m in maps))
    first = dust[0]
    square = np.allclose(proj_plane_pixel_scales(first.wcs) * 3600, size, rtol=0.01)
    if square and not first.wcs.has_distortion and all(same_pixels(m, first) for m in dust):
        target = Target(first.wcs, first.image.shape, beam, pixel_size(first.wcs))
    else:
        target = Target(*_tangent_grid(dust, size), beam, size)
    limits.check_limit(
        math.prod(target.shape),
        limits.MAX_GRID_PIXELS,
        "pixels on the common grid",
        "choose a coarser --resolution or --pixel-size, or use cut-outs",
    )
    return target


def same_pixels(a: SkyMap, b: SkyMap) -> bool:
    if a.image.shape != b.image.shape:
        return False
    x, y = _lattice(a)
    there = b.wcs.world_to_pixel(a.wcs.pixel_to_world(x, y))
    return bool(np.allclose(there, (x, y), rtol=0, atol=1e-3))


def _resolution(maps: Sequence[SkyMap], options: LoadOptions) -> float:
    coarsest = max(maps, key=lambda m: m.beam.major)
    wanted = options.resolution
    if options.resolution_pc and options.distance:
        wanted = angular_size(options.resolution_pc, options.distance)
    if wanted is None and coarsest.own.kernel:
        raise InputError(f"{coarsest.path.name}: Say what its kernel smooths to with --resolution")
    if wanted is not None and wanted < coarsest.beam.major * (1 - BEAM_TOLERANCE):
        raise InputError(
            f"{coarsest.path.name}: Its beam of {coarsest.beam} is coarser than the {wanted:.4g}″ "
            "asked for: raise --resolution, or leave this map out"
        )
    if wanted is not None and wanted > min(max(m.image.shape) * pixel_size(m.wcs) for m in maps):
        raise InputError(f"A --resolution of {wanted:.4g}″ is wider than one of the maps")
    return wanted or coarsest.beam.major


def _lattice(sky_map: SkyMap) -> tuple[np.ndarray, np.ndarray]:
    """Pixel positions spread over the map, out to its very edges."""
    height, width = sky_map.image.shape
    x, y = np.meshgrid(np.linspace(-0.5, width - 0.5, 33), np.linspace(-0.5, height - 0.5, 33))
    return x.ravel(), y.ravel()


def _check_overlap(maps: Sequence[SkyMap]) -> None:
    spread = SkyCoord(np.hstack([_positions(m) for m in maps]).T, unit="deg")
    meets = np.zeros((len(maps), len(maps)), bool)
    for row, sky_map in zip(meets, maps, strict=True):
        x, y = sky_map.wcs.world_to_pixel(spread)
        height, width = sky_map.image.shape
        inside = (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)
        row[:] = inside.reshape(len(maps), -1).any(axis=1)
    meets |= meets.T
    if not meets.all():
        stray = len(maps) - 1 - int(np.argmin(meets.sum(axis=1)[::-1]))
        other = maps[int(np.argmin(meets[stray]))]
        raise InputError(
            f"{maps[stray].path.name} does not overlap {other.path.name} on the sky: leave one out"
        )


def _positions(sky_map: SkyMap) -> np.ndarray:
    """ICRS degrees of the lattice, shape (2, point)."""
    positions = sky_map.wcs.pixel_to_world(*_lattice(sky_map)).icrs
    return np.array([positions.ra.deg, positions.dec.deg])


def _tangent_grid(dust: Sequence[SkyMap], size: float) -> tuple[WCS, tuple[int, int]]:
    smallest = min(dust, key=lambda m: math.prod(m.image.shape) * pixel_size(m.wcs) ** 2)
    middle = smallest.wcs.pixel_to_world(*(np.array(smallest.image.shape[::-1]) - 1) / 2).icrs
    centre = middle.ra.deg, middle.dec.deg
    plane = tangent_wcs(centre, size)
    # Off the plane, as on an all-sky map, a point is NaN and sets no bound.
    points = np.array([plane.world_to_pixel_values(*_positions(m)) for m in dust])
    lows = np.nan_to_num(points.min(axis=2), nan=-np.inf)
    highs = np.nan_to_num(points.max(axis=2), nan=np.inf)
    enough = min(BANDS_PER_FIT, len(dust))
    low, high = np.sort(lows, axis=0)[enough - 1], np.sort(highs, axis=0)[-enough]
    if np.abs([low, high]).max() * size / 3600 > WIDEST_FIELD:
        raise InputError(f"The maps share a field over {2 * WIDEST_FIELD:g}° wide: use cut-outs")
    low, high = np.round(low), np.round(high)
    width, height = (int(side) for side in high - low + 1)
    return tangent_wcs(centre, size, reference_pixel=tuple(-low)), (height, width)
