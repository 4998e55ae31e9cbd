"""Finding the image in a FITS file, and reading parts of it."""

import math
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from scipy import ndimage

from dustgas_app.data import limits
from dustgas_app.data.opening import about, format_of, unpacked
from dustgas_app.data.tables.numbers import SENTINELS
from dustgas_app.errors import InputError

SIGNAL_NAMES = re.compile(r"(?i)image|sci(ence)?|signal|data|flux|map|intensity")
ERROR_NAMES = re.compile(r"(?i)err(ors?)?|unc(ert(ainty)?)?|stdev|sigma|noise|rms|var(iance)?")
OTHER_NAMES = re.compile(r"(?i)cov(erage)?|weights?|wht|mask|quality|dq|snr|exp.*|hits?")
HUGE = 1e30  # Starlink and GILDAS mark bad pixels with values near the largest float
READ_WHOLE_BELOW = 2**24  # pixels


@dataclass(frozen=True, kw_only=True, eq=False)
class Image:
    """One HDU. Indexing by (rows, columns) slices gives native floats from one of its planes."""

    path: Path
    hdus: fits.HDUList
    number: int
    sky_axes: tuple[int, int] = (0, 1)  # in FITS order, from 0
    plane: int = 0  # along `stack_axis`

    @property
    def hdu(self) -> Any:
        return self.hdus[self.number]

    @cached_property
    def header(self) -> fits.Header:
        """The HDU's cards, then those of a primary header that only describes the file."""
        header = self.hdu.header.copy()
        if self.number and not self.hdus[0].size:
            header.extend(self.hdus[0].header, unique=True)
        return header

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.hdu.shape[::-1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.lengths[self.sky_axes[1]], self.lengths[self.sky_axes[0]]

    @property
    def stack_axis(self) -> int | None:
        """The axis, other than the sky's, that has several planes. Stokes I is taken first."""
        axes = [a for a, n in enumerate(self.lengths) if n > 1 and a not in self.sky_axes]
        return min(axes, key=lambda axis: self.axis_type(axis) == "STOKES", default=None)

    def axis_type(self, axis: int) -> str:
        return str(self.header.get(f"CTYPE{axis + 1}", "")).strip().upper()

    def __getitem__(self, window: tuple[slice, slice]) -> np.ndarray:
        index = [slice(0, 1)] * len(self.lengths)
        if (axis := self.stack_axis) is not None:
            index[axis] = slice(self.plane, self.plane + 1)
        index[self.sky_axes[1]], index[self.sky_axes[0]] = window
        with about(self.path):
            small = math.prod(self.lengths) < READ_WHOLE_BELOW
            values = (self.hdu.data if small else self.hdu.section)[tuple(index[::-1])]
        rows, columns = (values.shape[::-1][axis] for axis in self.sky_axes[::-1])
        return np.array(values, float).reshape(rows, columns)

    @cached_property
    def is_integer(self) -> bool:
        return self.header["BITPIX"] > 0

    def blanked(self, window: tuple[slice, slice]) -> np.ndarray:
        """The values, with NaN for the zeros and placeholders that stand for no data."""
        values = self[window]
        zero = values == 0
        if self.is_integer:  # here a lone zero is a real measurement
            zero = ndimage.binary_opening(zero, np.ones((4, 4)))
        values[zero] = np.nan
        if not self.is_integer:  # where astropy applies BLANK itself
            extreme = np.abs(values) >= 99
            odd = values[extreme]
            blank = self.header.get("BLANK")
            marks = np.array([*SENTINELS, blank if isinstance(blank, int | float) else 0], "f4")
            odd[(np.abs(odd) > HUGE) | np.isin(odd.clip(-HUGE, HUGE).astype(np.float32), marks)] = (
                np.nan
            )
            values[extreme] = odd
        return values

    def at_plane(self, plane: int) -> Image:
        return replace(self, plane=plane)


def open_fits(path: Path, stack: ExitStack) -> fits.HDUList:
    """The file's HDUs, open for as long as `stack` is."""
    return open_unpacked(stack.enter_context(unpacked(path)), stack)


def open_unpacked(plain: Path, stack: ExitStack) -> fits.HDUList:
    if format_of(plain) != "fits":
        raise InputError("It is not a FITS file")
    try:
        # Not mapped into memory, where every page read would stay resident.
        stream = stack.enter_context(plain.open("rb"))
        hdus = stack.enter_context(fits.open(stream, memmap=False, ignore_missing_end=True))
        for hdu in hdus:
            for card in hdu.header.cards:
                card.verify("silentfix+ignore")
            where = hdu.fileinfo()
            # A last block may lack its padding, but not its data.
            needed = where["datSpan"] - 2879 if isinstance(hdu, fits.CompImageHDU) else hdu.size
            if hdu.is_image:
                pixels = math.prod(hdu.shape)
                limits.check_limit(pixels, limits.MAX_IMAGE_PIXELS, "pixels", "use a cut-out")
            if (short := where["datLoc"] + needed - plain.stat().st_size) > 0 and needed:
                raise InputError(f"It is truncated, {short:,} bytes short: copy it again")
    except OSError, KeyError, TypeError, AttributeError:
        raise InputError("Its FITS header is truncated or damaged: copy it again") from None
    return hdus


def image_numbers(hdus: fits.HDUList) -> list[int]:
    return [n for n, h in enumerate(hdus) if h.is_image and len(h.shape) >= 2 and all(h.shape)]


def choose_hdu(hdus: fits.HDUList, wanted: int | str | None, *, option: str = "--hdu") -> int:
    """The number of the wanted HDU, or of the one that holds the signal."""
    numbers = image_numbers(hdus)
    if not numbers:
        raise InputError("It holds no image")
    if wanted is not None:
        key = str(wanted).strip().lower()
        for number in numbers:
            if key in (str(number), hdus[number].name.lower()):
                return number
        listed = ", ".join(f"{n} ({hdus[n].name})" for n in numbers)
        raise InputError(f"It has no image in HDU {wanted}: for {option}, choose from {listed}")

    def rank(number: int) -> int:
        name = hdus[number].name
        if ERROR_NAMES.fullmatch(name) or OTHER_NAMES.fullmatch(name):
            return 2
        return 0 if number == 0 or SIGNAL_NAMES.fullmatch(name) else 1

    return min(numbers, key=rank)


def error_beside(image: Image) -> Image | None:
    """An error map in the image's own file: a Scanamorphos plane, or an HDU named as one."""
    if image.stack_axis is not None and (plane := named_plane(image.header, "error")):
        return image.at_plane(plane)
    for number in image_numbers(image.hdus):
        hdu = image.hdus[number]
        if number > image.number and ERROR_NAMES.fullmatch(hdu.name):
            return replace(image, number=number) if hdu.shape == image.hdu.shape else None
    return None


def named_plane(header: fits.Header, word: str) -> int | None:
    """Which plane of a Scanamorphos stack is described by `word`. The cards count from 0 or 1."""
    described = [str(value).lower() for value in header["PLANE*"].values()]
    return next((n for n, text in enumerate(described) if text.startswith(word)), None)
