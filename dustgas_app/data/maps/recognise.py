"""One FITS file and the user's corrections become a `SkyMap` of known band, unit and beam."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from astropy import units as u
from astropy.io import fits
from astropy.wcs import WCS

from dustgas_app.data import band_names, units
from dustgas_app.data.maps import coordinates, headers
from dustgas_app.data.maps.headers import Beam
from dustgas_app.data.maps.images import Image, choose_hdu, named_plane
from dustgas_app.data.observations import WARNING
from dustgas_app.data.options import LoadOptions, names_file
from dustgas_app.data.sky import pixel_size
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import Band
from dustgas_app.physics.sed import LIGHT_SPEED

USER, OWN_BEAM = "your setting", "the band's own"
SPECTRAL_TYPES = ("FREQ", "VRAD", "VOPT", "VELO", "FELO", "WAVE")
CO_NAME = re.compile(r"(?i)(?<![a-z])(co|e?mom0)(?![a-z])")
ISOTOPE_NAME = re.compile(r"(?i)(?<!\d)13[-_]?co|c1[78]o")
ERROR_NAME = re.compile(r"(?i)[-_.](emom0|uc|unc|err|error|uncertainty|noise|rms)\.f[a-z.2]+$")


class SkyMap:
    """Each property is worked out when first read, and raises `InputError` if it cannot be."""

    def __init__(self, path: Path, hdus: fits.HDUList, options: LoadOptions) -> None:
        self.path, self.hdus, self.options = path, hdus, options
        self.own = options.for_file(path)
        self.evidence: dict[str, str] = {}  # where each fact came from
        self.notes: list[str] = []

    @cached_property
    def image(self) -> Image:
        image = Image(path=self.path, hdus=self.hdus, number=choose_hdu(self.hdus, self.own.hdu))
        image = replace(image, sky_axes=coordinates.sky_axes(image.header))
        axis = image.stack_axis
        count = 1 if axis is None else image.lengths[axis]
        plane = (
            self.own.plane if self.own.plane is not None else named_plane(image.header, "signal")
        )
        if not 0 <= (plane or 0) < count:
            raise InputError(f"It has no plane {plane}: --plane counts from 0 to {count - 1}")
        known = axis is None or image.axis_type(axis).startswith(("STOKES", *SPECTRAL_TYPES))
        if plane is None and not known:
            raise InputError(f"It is a stack of {count} images: choose one with --plane FILE=0")
        return image.at_plane(plane or 0)

    @cached_property
    def wcs(self) -> WCS:
        return coordinates.celestial_wcs(self.image)

    @property
    def is_cube(self) -> bool:
        axis = self.image.stack_axis
        spectral = axis is not None and self.image.axis_type(axis).startswith(SPECTRAL_TYPES)
        return spectral and self.own.plane is None

    @cached_property
    def is_co(self) -> bool:
        if self._named_as_co:
            return True
        if self.own.band:
            return bool(re.match(r"(?i)(12)?co", self.own.band))
        stated = self.own.unit or (headers.stated_unit(self.image.header) or [""])[0]
        try:
            unit = units.parse_unit(stated)
        except InputError:
            unit = None
        if self.is_cube or (unit is not None and units.is_integrated(unit)):
            return True
        return bool(CO_NAME.search(self.path.name)) and unit in (None, u.K)

    @cached_property
    def band(self) -> Band:
        if self.own.band:
            self.evidence["band"] = USER
            return band_names.named_band(self.own.band)
        if not (found := headers.stated_band(self.image)):
            raise InputError("Its band is not stated: name it, as in --band FILE=SPIRE_250")
        band, self.evidence["band"] = found
        return band

    @cached_property
    def line(self) -> str | None:
        if named := self.options.co_line or band_names.find_line(self.own.band or ""):
            self.evidence["band"] = USER
            return band_names.named_line(named)
        if found := headers.stated_line(self.image):
            self.evidence["band"] = found[1]
            return found[0]
        return None

    @cached_property
    def unit_text(self) -> str:
        given = self.own.unit or (self.options.co_unit if self.is_co else None)
        found = (given, USER) if given else headers.stated_unit(self.image.header)
        if self.options.unit and not (given or self.is_co) and not self._usable(found):
            found = self.options.unit, USER
        if not found:
            raise InputError(f"It states no unit: give it with {self._unit_option}")
        self.evidence["unit"] = found[1]
        return found[0]

    @cached_property
    def beam(self) -> Beam:
        if self.own.beam is not None:
            found = Beam.of(self.own.beam), USER
        elif stated := headers.stated_beam(self.image):
            found = stated
        elif not self.is_co and self.band.beam_fwhm:
            found = Beam.of(self.band.beam_fwhm), OWN_BEAM
        else:
            raise InputError("Its beam is not stated: give the FWHM in arcsec with --beam FILE=15")
        beam, self.evidence["beam"] = found
        if not beam.major < max(self.image.shape) * pixel_size(self.wcs):
            raise InputError(
                f"Its beam of {beam}, from {found[1]}, is wider than the map: give the FWHM in "
                "arcsec with --beam FILE=15"
            )
        return beam

    @cached_property
    def conversion(self) -> units.Conversion:
        """To MJy/sr for dust, and to K km/s for CO (for a cube, once multiplied by km/s)."""
        text, convert = self.unit_text, self.converter()
        try:
            conversion = convert(units.parse_unit(text))
        except InputError as error:
            if "--" in str(error):
                raise
            raise InputError(f"{error}: give the true unit with {self._unit_option}") from None
        return conversion._replace(factor=conversion.factor / self._efficiency())

    def check(self) -> None:
        """Raise the first reason why the map cannot be used."""
        _ = self.wcs
        if ERROR_NAME.search(self.path.name) and not self.own.band:
            raise InputError(
                "By its name it is an error map: pass it with --error or --co-error, or name its "
                "band with --band to use it as signal"
            )
        if self.is_cube and not self.is_co:
            raise InputError("It is a cube: for a dust band, choose a plane with --plane FILE=0")
        if self.is_co and not (self._named_as_co or self.own.band):
            frequency = headers.rest_frequency(self.image.header)
            if (frequency and not self.line) or ISOTOPE_NAME.search(self.path.name):
                raise InputError(
                    "It seems to hold a line other than ¹²CO: leave it out, or pass it with --co"
                )
        _ = self.line if self.is_co else self.band, self.conversion, self.beam

    def describe(self) -> str:
        what = f"CO({self.line})" if self.is_co and self.line else "CO" if self.is_co else None
        source = f" (from {self.evidence['band']})" if "band" in self.evidence else ""
        factor, per_pixel = self.conversion
        factor /= pixel_size(self.wcs) ** 2 if per_pixel else 1
        target = "K" if self.is_cube else self.final_unit
        return (
            f"{self.path.name}: {what or self.band.name}{source} in HDU {self.image.number}; "
            f"{self.unit_text} (from {self.evidence['unit']}) × {factor:.5g} gives {target}; "
            f"beam {self.beam} (from {self.evidence['beam']})."
        )

    @property
    def final_unit(self) -> str:
        return "K km/s" if self.is_co else "MJy/sr"

    @property
    def _named_as_co(self) -> bool:
        """By the user."""
        return bool(self.options.co and names_file(self.options.co, self.path))

    @property
    def _unit_option(self) -> str:
        if not self.is_co:
            return "--unit FILE=MJy/sr, for example"
        return f"--co-unit '{'K' if self.is_cube else 'K km/s'}', for example"

    def _usable(self, stated: tuple[str, str] | None) -> bool:
        try:
            unit = units.parse_unit(stated[0] if stated else "")
            units.to_brightness(unit, wavelength=250, beam_area=1)
        except InputError:
            return False
        return True

    def converter(self) -> Callable[[u.UnitBase], units.Conversion]:
        """From any unit that this map or its errors could be in."""
        if not self.is_co:
            wavelength, area = self.band.wavelength, self._dust_beam_area
            return lambda unit: units.to_brightness(
                unit, wavelength=wavelength, beam_area=area() if u.beam in unit.bases else None
            )
        frequency = band_names.CO_LINES.get(self.line or "", 0) * 1e9
        frequency = frequency or headers.rest_frequency(self.image.header) or 0
        return lambda unit: units.to_line_intensity(
            unit * units.SPEED if self.is_cube and not units.is_integrated(unit) else unit,
            wavelength=LIGHT_SPEED / frequency if frequency else None,
            beam_area=(self.own.beam_area or self.beam.area) if u.beam in unit.bases else None,
        )

    def _dust_beam_area(self) -> float:
        band, beam = self.band, self.beam
        native = band.beam_fwhm and abs(beam.major / band.beam_fwhm - 1) < 0.05
        assumed = self.evidence["beam"] == OWN_BEAM
        if self.own.beam_area:
            return self.own.beam_area
        if not (native and band.beam_area):
            if assumed:
                self.notes.append(
                    f"{WARNING}{self.path.name} is per beam but states no beam, so its brightness "
                    f"rests on {band.name}'s usual {beam}. Give its own with --beam."
                )
            return beam.area
        if not assumed:
            self.notes.append(
                f"{WARNING}{self.path.name} is at {band.name}'s own resolution, so its measured "
                f"beam area of {band.beam_area} arcsec² was used, not a Gaussian's "
                f"{beam.area:.0f}. --beam-area changes that."
            )
        return band.beam_area

    def _efficiency(self) -> float:
        if not self.is_co:
            return 1.0
        if efficiency := self.options.co_efficiency:
            self.notes.append(f"{self.path.name}: divided by a beam efficiency of {efficiency:g}.")
            return efficiency
        header, key = self.image.header, self.evidence["unit"]
        said = self.unit_text
        if key != USER:
            said += (
                f" {header.comments[key]} {header.get('TEMPSCAL', '')} {header.get('BTYPE', '')}"
            )
        if units.ANTENNA_TEMPERATURE.search(said) and not re.search(r"(?i)t_?mb|main.beam", said):
            raise InputError(
                "It is in antenna temperature: give the main-beam efficiency with --co-efficiency"
            )
        return 1.0
