"""Finding a map's errors, and bringing them to the map's own unit."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from astropy.wcs import WCS

from dustgas_app.data.maps import coordinates, headers
from dustgas_app.data.maps.images import Image, choose_hdu, error_beside, open_fits
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.opening import about
from dustgas_app.data.sky import pixel_size
from dustgas_app.data.units import parse_unit
from dustgas_app.errors import InputError


@dataclass(frozen=True)
class ErrorMap:
    image: Image
    factor: float  # to the unit of the map that it belongs to
    is_variance: bool
    wcs: WCS | None  # None if it shares that map's pixels


def open_errors(signal: SkyMap, stack: ExitStack) -> ErrorMap | float | None:
    """As an image, or as one number in the map's own unit."""
    given = signal.own.error or (signal.options.co_error if signal.is_co else None)
    if isinstance(given, int | float):
        return float(given)
    if given is None and signal.own.error_hdu is None:
        beside = None if signal.is_cube else error_beside(signal.image)
        return _error_map(beside, signal) if beside else None
    path = Path(given).expanduser() if given else signal.path
    with about(path):
        hdus = open_fits(path, stack) if given else signal.hdus
        number = choose_hdu(hdus, signal.own.error_hdu, option="--error-hdu")
        return _error_map(Image(path=path, hdus=hdus, number=number), signal)


def _error_map(image: Image, signal: SkyMap) -> ErrorMap:
    wcs, name = None, signal.path.name
    if "CTYPE1" in image.hdu.header and image.hdus is not signal.hdus:
        image = replace(image, sky_axes=coordinates.sky_axes(image.header))
        wcs = coordinates.celestial_wcs(image)
        same_places = wcs.wcs.compare(signal.wcs.wcs, cmp=1, tolerance=1e-8)
        if same_places and image.shape == signal.image.shape:
            wcs = None
        elif abs(pixel_size(wcs) / pixel_size(signal.wcs) - 1) > 0.01:
            raise InputError(f"As an error map, it needs the pixel size of {name}")
    elif image.shape != signal.image.shape:
        raise InputError(f"As an error map, it needs a WCS or the shape of {name}")
    is_variance = image.hdu.name.upper().startswith("VAR")
    return ErrorMap(image, 1.0 if is_variance else _unit_factor(image, signal), is_variance, wcs)


def _unit_factor(image: Image, signal: SkyMap) -> float:
    stated = headers.stated_unit(image.hdu.header)
    # A unit that repeats the map's is as right or as wrong as the map's.
    if not stated or stated[0] == (headers.stated_unit(signal.image.header) or [""])[0]:
        return 1.0
    own, maps = signal.converter()(parse_unit(stated[0])), signal.conversion
    efficiency = (signal.options.co_efficiency or 1) if signal.is_co else 1
    area = pixel_size(signal.wcs) ** (2 * (maps.per_pixel - own.per_pixel))
    return own.factor / maps.factor / efficiency * area
