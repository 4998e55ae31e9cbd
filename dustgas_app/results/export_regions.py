"""A selection of pixels as DS9 regions, which `--include` and `--exclude` read back."""

from pathlib import Path

import numpy as np

from dustgas_app.data.observations import Observations, SkyGrid
from dustgas_app.data.sky import ra_dec
from dustgas_app.errors import InputError
from dustgas_app.files import CREATOR, PathLike, atomic_write

SOURCE_RADIUS = 1.0  # arcsec


def export_regions(data: Observations, path: PathLike, *, comment: str = "") -> Path:
    """The rows of `data.mask`, in ICRS: strips of a map's pixels, or a small circle per source."""
    if data.ra is None or data.dec is None:
        raise InputError("These data have no ra and dec, so they cannot be written as regions")
    rows = np.flatnonzero(data.mask & np.isfinite(data.ra + data.dec))
    if not rows.size:
        raise InputError("Nothing is selected, so there is no region to write")
    # Written directly: `regions` takes milliseconds over each shape's SkyCoord.
    if data.grid:
        shapes = _strips(data.grid, rows)
    else:
        shapes = [f'circle({data.ra[r]:.8f},{data.dec[r]:.8f},{SOURCE_RADIUS}")' for r in rows]
        if data.names is not None:
            names = (_plain(name) for name in data.names[rows])
            shapes = [f"{shape} # text={{{n}}}" for shape, n in zip(shapes, names, strict=True)]
    lines = [
        "# Region file format: DS9",
        f"# Written by {CREATOR}: {_plain(f'{data.label}. {comment}')}",
        "icrs",
        *shapes,
    ]
    with atomic_write(path, protect=data.sources) as draft:
        draft.write_text("\n".join(lines) + "\n", "utf-8")
    return Path(path).expanduser()


def _strips(grid: SkyGrid, rows: np.ndarray) -> list[str]:
    """A polygon for each unbroken run of selected pixels along x."""
    selected = np.pad(grid.image(np.ones(len(rows)), rows) == 1, ((0, 0), (1, 1)))
    y, edge = np.nonzero(np.diff(selected, axis=1))
    y, left, right = y[::2], edge[::2] - 0.5, edge[1::2] - 0.5
    corners_x = np.stack([left, right, right, left], axis=1)
    corners_y = y[:, None] + [-0.5, -0.5, 0.5, 0.5]
    corners = np.stack(ra_dec(grid.wcs, corners_x.ravel(), corners_y.ravel()), axis=1)
    return [f"polygon({','.join(f'{v:.8f}' for v in strip)})" for strip in corners.reshape(-1, 8)]


def _plain(text: str) -> str:
    """Without the characters that end a DS9 string or line."""
    return " ".join(text.translate(str.maketrans("{};", "(),")).split())
