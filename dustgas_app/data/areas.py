"""DS9 regions, as choices of rows."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from dustgas_app.data.observations import SkyGrid
from dustgas_app.data.opening import about, read_lines
from dustgas_app.data.sky import tangent_wcs
from dustgas_app.errors import InputError
from dustgas_app.files import one_line


def inside_grid(region: str, grid: SkyGrid) -> np.ndarray:
    """Which of the grid's rows have their centres in a DS9 file, or in DS9 text."""
    from regions import PixCoord

    def covered(shape: Any) -> np.ndarray:
        inside = np.zeros(len(grid.x), bool)
        try:
            outline = shape.to_pixel(grid.wcs)
            box = outline.bounding_box
        except ValueError:  # on the far side of the sky
            return inside
        near = (box.ixmin <= grid.x) & (grid.x < box.ixmax)
        near &= (box.iymin <= grid.y) & (grid.y < box.iymax)
        inside[near] = outline.contains(PixCoord(grid.x[near], grid.y[near]))
        return inside

    return _combine(region, covered, len(grid.x))


def inside_positions(region: str, ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Which of the ICRS positions (degrees) are in a DS9 file, or in DS9 text."""
    from astropy.coordinates import SkyCoord

    positions = SkyCoord(ra, dec, unit="deg")

    def covered(shape: Any) -> np.ndarray:
        middle = (shape.center if hasattr(shape, "center") else shape.vertices[0]).icrs
        inside = shape.contains(positions, tangent_wcs((middle.ra.deg, middle.dec.deg), 1.0))
        return inside & (positions.separation(middle).deg < 90)

    return _combine(region, covered, len(ra))


def region_file(region: str) -> Path | None:
    """The file that a region option names, or None if it is DS9 text."""
    is_text = "\n" in region or (";" in region and "(" in region)
    return None if is_text else Path(region).expanduser()


def _combine(region: str, covered: Any, count: int) -> np.ndarray:
    """As in DS9: the union of the shapes, less those written with a minus sign."""
    added, removed = [], np.zeros(count, bool)
    for shape in _shapes(region):
        if shape.meta.pop("include", True):
            added.append(np.flatnonzero(covered(shape)))
        else:
            removed |= covered(shape)
    inside = np.isin(np.arange(count), np.concatenate(added)) if added else np.ones(count, bool)
    return inside & ~removed


def _shapes(region: str) -> list[Any]:
    from regions import Regions, SkyRegion

    path = region_file(region)
    with about(path or Path("region")):
        text = "\n".join(read_lines(path)) if path else region
        # The parser skips what it cannot read, which would silently change the area.
        with warnings.catch_warnings():
            # Filters are shared by all threads, so this one is kept narrow.
            warnings.filterwarnings("error", module=r"regions\.")
            try:
                shapes = Regions.parse(text, format="ds9")
            except (Warning, ValueError, TypeError, IndexError, KeyError) as error:
                raise InputError(
                    f"It is not a DS9 region in sky coordinates ({one_line(error)})"
                ) from None
        if not all(isinstance(shape, SkyRegion) for shape in shapes):
            raise InputError("Its shapes are in image coordinates: save them in fk5 or icrs")
        marks = ("Point", "Line", "Text")
        areas = [shape for shape in shapes if not type(shape).__name__.startswith(marks)]
        if not areas:
            raise InputError("It holds no circle, ellipse, box, polygon or annulus")
    return areas
