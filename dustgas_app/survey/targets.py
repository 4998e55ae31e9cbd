"""Reading the TOML file that lists a survey's targets."""

import re
import tomllib
from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dustgas_app.data.opening import about, read_lines
from dustgas_app.data.options import LoadOptions
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import FitSettings
from dustgas_app.survey.table import is_reserved

OPTIONS = {option.name: option for kind in (LoadOptions, FitSettings) for option in fields(kind)}
TARGET_KEYS = ("name", "inputs", "properties", *OPTIONS)
SPELLINGS = {
    "target": "targets",
    "default": "defaults",
    "input": "inputs",
    "property": "properties",
    "color_correction": "colour_correction",
    "fit_bands": "bands",
}
LONGEST_NAME = 60


@dataclass(frozen=True, kw_only=True)
class Target:
    """As typed, with the defaults filled in."""

    name: str
    folder: Path  # that its paths start from
    inputs: tuple[str, ...]
    options: dict[str, Any]  # of `load` and of `fit`
    properties: dict[str, float | str]

    @property
    def file_name(self) -> str:
        return re.sub(r"[^\w+.-]+|^[.-]", "_", self.name) + ".nc"


def read_targets(path: Path) -> list[Target]:
    """Refuses a file that is laid out wrongly. The options' values are checked for each target."""
    with about(path):
        try:
            document = tomllib.loads("\n".join(read_lines(path)))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"It is not valid TOML: {error}") from None
        top = _keys(document, ("targets", "defaults", *TARGET_KEYS[1:]), "the top of the file")
        listed = top.pop("targets", None)
        defaults = _keys(top.pop("defaults", {}), TARGET_KEYS[1:], "[defaults]")
        shared = _merged(top, defaults)
        targets = [
            _target(name, _merged(shared, own), path.absolute().parent)
            for name, own in _entries(listed)
        ]
        _check_file_names(targets)
        _align_properties(targets)
    return targets


def _keys(table: Any, known: tuple[str, ...], where: str) -> dict[str, Any]:
    """The table, with its keys in their standard spelling."""
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table of settings, not {table!r}")
    tidy = {}
    for typed, value in table.items():
        key = re.sub(r"[-\s]+", "_", typed.strip(" -").lower())
        key = SPELLINGS.get(key, key)
        if key not in known:
            close = [f"did you mean {name}? " for name in get_close_matches(key, known, 1, 0.75)]
            remedy = f"For a column of your own, write properties.{typed} = ..."
            if isinstance(value, dict | list):
                remedy = 'A target starts with a line such as [targets."NGC 891"]'
            raise InputError(f"{typed!r} in {where} is not a setting: {''.join(close)}{remedy}")
        if key in tidy:
            raise InputError(f"{key} is given twice in {where}")
        tidy[key] = value
    return tidy


def _merged(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = shared | own
    for key in shared.keys() & own.keys():
        if isinstance(shared[key], dict) and isinstance(own[key], dict):
            merged[key] = _merged(shared[key], own[key])
    return merged


def _entries(listed: Any) -> list[tuple[str, dict[str, Any]]]:
    """From [targets.NAME] tables, or from [[targets]] tables that each have a name."""
    if not listed or not isinstance(listed, dict | list):
        raise InputError('It lists no targets: start each with a line such as [targets."NGC 891"]')
    if isinstance(listed, dict) and not all(isinstance(own, dict) for own in listed.values()):
        listed = [listed]  # one target, under single brackets
    entries = []
    for key, table in listed.items() if isinstance(listed, dict) else enumerate(listed, 1):
        own = _keys(table, TARGET_KEYS, f"target {key}")
        name = " ".join(str(own.pop("name", key if isinstance(key, str) else "")).split())
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable() and name[0] != "#"):
            raise InputError(
                f"Target {key!r} needs a name of 1 to {LONGEST_NAME} printable characters, "
                "not starting with #"
            )
        entries.append((name, own))
    return entries


def _target(name: str, options: dict[str, Any], folder: Path) -> Target:
    inputs, properties = options.pop("inputs", []), options.pop("properties", {})
    inputs = inputs if isinstance(inputs, list) else [inputs]
    if not inputs or not all(isinstance(text, str) and text.strip() for text in inputs):
        raise InputError(f'{name} needs its files, as in inputs = ["maps/*.fits"]')
    if not isinstance(properties, dict):
        raise InputError(f"The properties of {name} are written as properties.metallicity = 8.4")
    if type(options.get("distance")) in (int, float):
        properties = {"distance": options["distance"]} | properties
    for key, value in properties.items():
        if isinstance(value, dict | list) or not (key.strip() and key.isprintable()):
            raise InputError(f"The property {key!r} of {name} must be one number, or text")
    plain = {
        key.strip(): float(value) if type(value) in (int, float) else " ".join(str(value).split())
        for key, value in properties.items()
    }
    return Target(name=name, folder=folder, inputs=tuple(inputs), options=options, properties=plain)


def _check_file_names(targets: list[Target]) -> None:
    seen: dict[str, Target] = {}
    for target in targets:
        other = seen.setdefault(target.file_name.casefold(), target)  # as some disks do
        if other is not target:
            raise InputError(
                f"{other.name!r} and {target.name!r} would share {target.file_name}: rename one"
            )


def _align_properties(targets: list[Target]) -> None:
    """Give each property one spelling and one type across the targets, and drop blanks."""
    spellings: dict[str, str] = {}
    first: dict[str, Target] = {}
    for target in targets:
        typed = dict(target.properties)
        target.properties.clear()
        for key, value in typed.items():
            name = spellings.setdefault(re.sub(r"[-\s]+", "_", key.casefold()), key)
            if is_reserved(name):
                raise InputError(f"The property {name!r} has the name of a result: rename it")
            if value == "" or value != value:
                continue
            target.properties[name] = value
            other = first.setdefault(name, target)
            if type(other.properties[name]) is not type(value):
                raise InputError(
                    f"{name} is {other.properties[name]!r} for {other.name} but {value!r} for "
                    f"{target.name}: write numbers without quotes, and leave out unknown values"
                )
