"""What a column holds, from its heading."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dustgas_app.data.band_names import find_band, find_line
from dustgas_app.data.units import parse_unit
from dustgas_app.errors import InputError
from dustgas_app.physics.bands import Band

_ERROR = r"err(?:or)?s?|unc(?:ertainty)?|sigma|sig|σ|rms|noise|std|sd"
_FLUX = r"flux(?:_?density)?|intensity|[fsi](?:_?(?:nu|ν))?"
LONGEST_HEADING = 100
BARE_ERROR = re.compile(rf"(?i)(?:{_ERROR}|e|±|\+/?-)(?:[._]?\d)?")  # pandas numbers repeats
ERROR_PREFIX = re.compile(rf"(?:{_ERROR}|e|delta|δ|d(?=_?[fsi]_?\d|_?i?co))_?(.+)")
ERROR_SUFFIX = re.compile(rf"(.+?)_?(?:{_ERROR}|(?<=[\d_])e|±)")
PLAIN_ROLES = {
    "name": r"names?|id|(source|object|galaxy|target|obj)_?(name|id)?",
    "ra": r"_?ra_?(j2000|icrs|deg)?|right_?ascension",
    "dec": r"_?dec?_?(j2000|icrs|deg)?|declination",
    "distance": r"dist(ance)?",
    "unit": r"(flux_?)?units?",
    "co_unit": r"co_?units?",
    "co_line": r"co_?line|transition",
    "source_type": r"dustgas_source",
}
HOURS = r"h|hrs?|hours?|hourangle"
UNIT_SUFFIXES = r"[mMuµk]?Jy(?:[_/]?(?:sr|arcsec2|beam|pix(?:el)?))?|[Mk]?pc|deg|K_?km_?/?s"


class Role(NamedTuple):
    what: Band | str  # a band, "CO", or a key of PLAIN_ROLES
    part: str = "value"  # or "error", "flag" or "limit"

    @property
    def is_measurement(self) -> bool:
        return self.part == "value" and self.what not in PLAIN_ROLES

    def __str__(self) -> str:
        name = self.what if isinstance(self.what, str) else self.what.name
        return name + {"value": "", "error": "_err"}.get(self.part, f"_{self.part}")


def split_unit(heading: str) -> tuple[str, str | None]:
    """Part "F250 (mJy)", "F250 [mJy]", "F250/mJy" or "F250_mJy" into name and unit."""
    heading = unicodedata.normalize("NFKC", heading).strip()
    if len(heading) > LONGEST_HEADING:
        return heading, None
    if (inside := re.fullmatch(rf"(?i)(.+)[\s_]({_ERROR})", heading)) and (
        parts := split_unit(inside[1])
    )[1]:
        return f"{parts[0]}_{inside[2]}", parts[1]
    if bracketed := re.fullmatch(r"(.+?)[\s_]*[(\[](.+)[)\]]", heading):
        inner = re.split(r"[(\[]", heading)[-1].rstrip(")]")
        name = heading[: -len(inner) - 2].strip(" _")
        for found in ((name, inner), (bracketed[1], bracketed[2])):
            if is_unit(found[1]):
                return found
        # A misspelt unit is to be refused, and must not hide its column.
        if _names_measurement(bracketed[1]) and not _names_measurement(heading):
            return bracketed[1], bracketed[2]
    if suffix := re.fullmatch(rf"(?i)(.+?)[\s_/,]+(?:in\s)?({UNIT_SUFFIXES})", heading):
        unit = re.sub(r"(?i)^K_?km_?/?s", "K km/s", suffix[2])
        return suffix[1], re.sub(r"(?i)jy_?(?=[a-z])", "Jy/", unit)
    return heading, None


def is_unit(text: str) -> bool:
    if re.fullmatch(rf"(?i){UNIT_SUFFIXES}|mjy/sr|degrees?|{HOURS}", text.strip()):
        return True
    if len(text) > 40 or re.fullmatch(r"[BJ]\d{4}", text):  # an equinox
        return False
    with suppress(InputError):
        return parse_unit(text).physical_type != "length"
    return False


def role_of(heading: str, chosen: Mapping[str, str]) -> Role | None:
    """`chosen` maps standard headings to the file's own, and wins over the usual spellings."""
    name, unit = split_unit(heading)
    for standard, own in chosen.items():
        if _simple(own) in (_simple(heading), _simple(name)):
            return standard_role(standard)
    role = _usual_role(_simple(name), unit is not None)
    return None if role in [standard_role(name) for name in chosen] else role


def with_errors_named(headings: list[str], chosen: Mapping[str, str]) -> list[str]:
    """A heading that says only "error" belongs to the measurement on its left."""
    named = list(headings)
    for n, (left, heading) in enumerate(pairwise(headings), 1):
        name, unit = split_unit(heading)
        role = role_of(left, chosen) if BARE_ERROR.fullmatch(name) else None
        if role and role.is_measurement and not role_of(heading, chosen):
            error = role._replace(part="error")
            if error not in (role_of(other, chosen) for other in headings):
                named[n] = f"{error} ({unit})" if unit else str(error)
    return named


def standard_role(heading: str) -> Role:
    role = _usual_role(_simple(heading), False)
    if role is None:
        raise InputError(
            f"--column cannot fill {heading!r}: use a name such as SPIRE_250_err or CO"
        )
    return role


def line_in(heading: str) -> str | None:
    return find_line("_" + re.sub(r"(?i)^[iw]_?(?=co)", "", heading.strip()))


def _simple(heading: str) -> str:
    undotted = re.sub(r"\.(?!\d)", "", heading.strip().lower())
    return re.sub(r"[\s_()\[\]-]+", "_", undotted).strip("_")


def _names_measurement(heading: str) -> bool:
    role = _usual_role(_simple(heading), False)
    return role is not None and role.what not in PLAIN_ROLES


@lru_cache(maxsize=4096)
def _usual_role(name: str, has_unit: bool) -> Role | None:
    if len(name) > LONGEST_HEADING:
        return None
    if has_unit and name == "d":  # with no unit, it could as well be a diameter
        return Role("distance")
    for role, pattern in PLAIN_ROLES.items():
        if re.fullmatch(pattern, name):
            return Role(role)
    if what := _measured(name):
        return Role(what)
    for marker in (ERROR_SUFFIX, ERROR_PREFIX):
        if (found := marker.fullmatch(name)) and (what := _measured(found[1])):
            return Role(what, "error")
    if (found := re.fullmatch(rf"({_FLUX})_?(?:{_ERROR})_?(.+)", name)) and (
        what := _measured(found[2])
    ):
        return Role(what, "error")
    if name.endswith("_flag") and (what := _measured(name.removesuffix("_flag"))):
        return Role(what, "flag")
    if name.startswith("l_") and name != "l_co" and (what := _measured(name[2:])):  # as at VizieR
        return Role(what, "limit")
    return None


def _measured(name: str) -> Band | str | None:
    if re.fullmatch(r"([iw]_?)?(12)?co_?(j=?)?([1-7]_?\d)?(_?(intensity|mom0))?", name):
        return "CO"
    bare = re.sub(rf"^(?:{_FLUX})_?|_?(?:flux|flux_?density)$", "", name)
    return find_band(name, assume_herschel=True) or find_band(bare, assume_herschel=True)
