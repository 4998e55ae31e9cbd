"""RA and Dec ticks, a beam and a scale bar for a view in pixel coordinates."""

from typing import Any

import numpy as np
from astropy.coordinates import Angle

from dustgas_app.data.observations import SkyGrid
from dustgas_app.data.sky import ra_dec
from dustgas_app.plots import marks
from dustgas_app.plots.marks import Limits

# In seconds of arc or of time.
_STEPS = np.outer([1, 60, 3600], [1, 2, 5, 10, 15, 20, 30]).ravel()


def _ticks(pixels: np.ndarray, degrees: np.ndarray, *, hours: bool) -> list[tuple[float, str]]:
    """Round angles along one edge, from the angles at some of its pixels."""
    good = np.isfinite(degrees)
    if good.sum() < 2:
        return []
    seconds = np.unwrap(degrees[good], period=360) * (240 if hours else 3600)
    step = _STEPS[min(np.searchsorted(_STEPS, np.ptp(seconds) / 4.5), len(_STEPS) - 1)]
    values = np.arange(np.ceil(seconds.min() / step), np.floor(seconds.max() / step) + 1) * step
    order = np.argsort(seconds)
    places = np.interp(values, seconds[order], pixels[good][order])
    angles = Angle(values / 3600 % 24, "hourangle") if hours else Angle(values / 3600, "deg")
    words = angles.to_string(
        sep=("h", "m", "s") if hours else ("°", "′", "″"),
        fields=3 if step < 60 else 2,
        precision=0,
        pad=True,
        alwayssign=not hours,
    )
    return [(float(at), word.replace("-", "−")) for at, word in zip(places, words, strict=True)]


def sky_ticks(grid: SkyGrid, xlim: Limits, ylim: Limits) -> dict[str, Any]:
    """RA where it crosses the bottom edge and Dec where it crosses the left, from the WCS."""
    x, y = np.linspace(*xlim, 50), np.linspace(*ylim, 50)
    ra, dec = ra_dec(grid.wcs, np.r_[x, np.full(50, x[0])], np.r_[np.full(50, y[0]), y])
    return {"xticks": _ticks(x, ra[:50], hours=True), "yticks": _ticks(y, dec[50:], hours=False)}


def beam_and_scale(grid: SkyGrid, xlim: Limits, ylim: Limits) -> list[Any]:
    """The beam at the lower left and a scale bar at the lower right, both edged in black."""
    width, height = xlim[1] - xlim[0], ylim[1] - ylim[0]
    radius = grid.beam / grid.pixel_size / 2
    turn = np.linspace(0, 2 * np.pi, 40)
    arcsec = _STEPS[max(int(np.searchsorted(_STEPS, width * grid.pixel_size / 4)) - 1, 0)]
    sixties = int(arcsec >= 60) + int(arcsec >= 3600)
    words = f"{arcsec // 60**sixties}{'″′°'[sixties]}"
    length, right = arcsec / grid.pixel_size, xlim[1] - 0.05 * width
    left, floor = xlim[0] + 0.07 * width + radius, ylim[0] + 0.04 * height
    x = np.r_[left + radius * np.cos(turn), np.nan, right - length, right]
    y = np.r_[floor + radius * (1 + np.sin(turn)), np.nan, floor, floor]
    above = floor + 0.035 * height
    places = [left, right - length / 2], [above + 2 * radius, above]
    return [
        marks.lines(x, y, "black", width=3.5),
        marks.lines(x, y, "white", width=1.8),
        marks.text(*places, ["beam", words], "white", size=11),
    ]
