"""Opening a file, whatever it holds, so that every failure names it."""

import bz2
import gzip
import lzma
import math
import re
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from astropy.io import fits
from astropy.utils.exceptions import AstropyWarning

from dustgas_app.data import limits
from dustgas_app.errors import InputError
from dustgas_app.files import one_line

Format = Literal["fits", "saved", "other"]

UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
FITS_SUFFIXES = {".fits", ".fit", ".fts", ".fz"}
DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, fits.VerifyError)


class FileError(InputError):
    """An `InputError` that already names its file."""


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name on any error, and hush astropy's remarks on untidy headers."""
    try:
        with warnings.catch_warnings(action="ignore", category=AstropyWarning):
            yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{path.name}: {error}") from None
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"It is damaged ({one_line(error)})"
        raise FileError(f"{path}: {cause}") from None


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself or, if compressed, a temporary plain copy that can be read in parts."""
    with about(path):
        if not path.is_file():
            raise FileError(f"{path}: There is no such file")
        start = first_bytes(path)
        if not start:
            raise InputError("The file is empty")
    opener = next((o for magic, o in UNPACKERS.items() if start.startswith(magic)), None)
    if opener is None:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="dustgas-") as folder:
        copy = Path(folder, path.stem)
        with about(path), opener(path) as packed, copy.open("wb") as plain:
            limit = limits.MAX_TABLE_BYTES
            if packed.read(6) == b"SIMPLE":
                limit = limits.MAX_UNPACKED_BYTES
                packed.seek(0)
                _check_declared_size(fits.Header.fromfile(packed))
            packed.seek(0)
            while chunk := packed.read(2**22):
                plain.write(chunk)
                limits.check_limit(plain.tell(), limit, "unpacked bytes", "use a part of it")
        yield copy


def first_bytes(path: Path, count: int = 4096) -> bytes:
    with path.open("rb") as stream:
        return stream.read(count)


def read_lines(path: Path) -> list[str]:
    """The lines of a text file in any of the encodings that editors and spreadsheets write."""
    from bs4 import UnicodeDammit

    limits.check_limit(path.stat().st_size, limits.MAX_TABLE_BYTES, "bytes of text", "split it")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError("It is not text, a FITS file or a saved fit")
    return re.split(r"\r\n|\r|\n", text)


def format_of(path: Path) -> Format:
    start = first_bytes(path)
    if start.startswith(b"SIMPLE"):
        return "fits"
    if start.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02")):
        return "saved"
    if path.suffix.lower() in FITS_SUFFIXES:
        raise InputError("It is not a FITS file, though named as one")
    return "other"


def _check_declared_size(header: fits.Header) -> None:
    sides = [header.get(f"NAXIS{axis + 1}", 0) for axis in range(header.get("NAXIS", 0))]
    size = math.prod(sides) * abs(header.get("BITPIX", 8)) // 8
    limits.check_limit(size, limits.MAX_UNPACKED_BYTES, "unpacked bytes", "use a cut-out")
