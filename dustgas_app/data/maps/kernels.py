"""Convolution kernels that the user supplies, such as those of Aniano et al. (2011)."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dustgas_app.data import limits
from dustgas_app.data.maps.images import Image, choose_hdu, open_fits
from dustgas_app.data.opening import about
from dustgas_app.errors import InputError


class Kernel(NamedTuple):
    """Its axes are taken to be those of the map, and its centre to be the middle of the image."""

    weights: np.ndarray  # (y, x), summing to 1
    pixel_size: float  # arcsec
    radius: float  # arcsec; holds all but a thousandth of the weight

    def transfer(self, ky: np.ndarray, kx: np.ndarray) -> np.ndarray:
        """Its Fourier transform, shape (ky, kx), at frequencies in cycles per arcsec.

        Summed directly, so the kernel's pixels need not match the map's.
        """
        waves = []
        for k, length in zip((ky, kx), self.weights.shape, strict=True):
            cycles = k[:, None] * self.pixel_size
            waves.append(np.exp(-2j * np.pi * cycles * _offsets(length)) * (abs(cycles) <= 0.5))
        return waves[0] @ self.weights @ waves[1].T


def read_kernel(path: Path) -> Kernel:
    with about(path), ExitStack() as stack:
        hdus = open_fits(path, stack)
        image = Image(path=path, hdus=hdus, number=choose_hdu(hdus, None))
        limits.check_limit(math.prod(image.shape), limits.MAX_CHANNEL_PIXELS, "pixels", "trim it")
        header, weights = image.header, np.nan_to_num(image[:, :])
        degrees = header.get("CD1_1") or header.get("CDELT1", 0) * header.get("PC1_1", 1)
        scale = 1 if str(header.get("CUNIT1", "")).lower().startswith("arcsec") else 3600
        size = abs(degrees * scale) or header.get("PIXSCALE", 0)
        if not 0 < size < 3600:
            raise InputError("As a kernel, it needs its pixel size in CD1_1, CDELT1 or PIXSCALE")
        if not weights.sum() > 0:
            raise InputError("As a kernel, its values need a positive sum")
        y, x = (np.abs(_offsets(length)).astype(int) for length in weights.shape)
        enclosed = np.cumsum(
            np.bincount(np.maximum(y[:, None], x).ravel(), np.abs(weights).ravel())
        )
        radius = np.searchsorted(enclosed, 0.999 * enclosed[-1]) + 1
        return Kernel(weights / weights.sum(), size, radius * size)


def _offsets(length: int) -> np.ndarray:
    return np.arange(length) - (length - 1) / 2
