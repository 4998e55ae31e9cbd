"""What a file is recognised as, without preparing it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dustgas_app.data.load import kind_of, read_whole
from dustgas_app.data.maps.images import image_numbers, open_unpacked
from dustgas_app.data.maps.recognise import SkyMap
from dustgas_app.data.opening import about, unpacked
from dustgas_app.data.options import LoadOptions
from dustgas_app.errors import InputError
from dustgas_app.files import PathLike


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    """None marks what could not be told. `band`, `unit`, `beam` and `hdu` suit `FileOptions`."""

    path: str
    kind: Literal["dust", "CO", "table", "saved"] | None = None
    band: str | None = None  # "SPIRE_250" or "CO(2-1)"; for a table or saved file, a list of them
    unit: str | None = None  # as the file spells it
    beam: float | None = None  # FWHM of the major axis, arcsec
    hdu: int | None = None
    hdus: tuple[int, ...] = ()  # those that hold an image
    evidence: Mapping[str, str] = field(default_factory=dict)  # such as {"unit": "SIGUNIT"}
    problem: str | None = None  # why `load` would refuse it, and what mends that


def inspect(path: PathLike, **options: Any) -> FileInfo:
    """Recognise one file. Takes the options of `load`, and reports a bad file in `problem`.

    A map's pixels are not read.
    """
    path = Path(path).expanduser()
    found: dict[str, Any] = {}
    try:
        settings = LoadOptions.of(options)
        with unpacked(path) as plain, about(path), ExitStack() as stack:
            kind = kind_of(path, plain, settings)
            if kind == "map":
                sky_map = SkyMap(path, open_unpacked(plain, stack), settings)
                found |= _facts(sky_map)
                sky_map.check()
            else:
                found["kind"] = kind
                data = read_whole(path, plain, kind, settings)
                names = data.band_names + (() if data.co is None else ("CO",))
                found |= {"band": ", ".join(names), "unit": data.unit}
    except InputError as error:
        found["problem"] = str(error)
    return FileInfo(path=str(path), **found)


def _facts(sky_map: SkyMap) -> dict[str, Any]:
    def band() -> str:
        if not sky_map.is_co:
            return sky_map.band.name
        return f"CO({sky_map.line})" if sky_map.line else "CO"

    questions: dict[str, Callable[[], Any]] = {
        "kind": lambda: "CO" if sky_map.is_co else "dust",
        "band": band,
        "unit": lambda: sky_map.unit_text,
        "beam": lambda: sky_map.beam.major,
        "hdu": lambda: sky_map.image.number,
    }
    facts = {"hdus": tuple(image_numbers(sky_map.hdus)), "evidence": sky_map.evidence}
    for name, ask in questions.items():
        try:
            facts[name] = ask()
        except InputError:
            continue  # `check` reports the first of these
    return facts
