"""A survey's table: a row for each target, with the user's properties and the population."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from astropy.table import Column, Table

from dustgas_app.data.opening import about, read_lines
from dustgas_app.data.writing import write_table
from dustgas_app.errors import InputError
from dustgas_app.files import CREATOR, PathLike, check_ours
from dustgas_app.physics.quantities import POPULATION_QUANTITIES

if TYPE_CHECKING:
    from dustgas_app.results.fit import Fit

Row = dict[str, Any]

TABLE_NAME = "population.ecsv"
CONVERGED, NOT_CONVERGED, FAILED, WAITING = "converged", "not converged", "failed", "waiting"
# The columns before the properties and after the parameters, with what a target with no fit shows.
FIRST: Row = {"name": "", "status": WAITING, "converged": False}
LAST: Row = {
    "ess": np.nan,
    "r_hat": np.nan,
    "pixels": 0,
    "model": "",
    "co_line": "",
    "unit": "",
    "simulated": False,
    "concerns": False,
    "message": "",
    "warnings": "",
    "file": "",
}
SUFFIXES = {"mean": "", "sd": "_sd", "hpd_low": "_low", "hpd_high": "_high"}


def is_survey(path: PathLike) -> bool:
    """Whether this is a folder that `run_survey` wrote."""
    return Path(path, TABLE_NAME).expanduser().is_file()


def open_survey(folder: PathLike) -> pd.DataFrame:
    """A survey's table, by target. `attrs["properties"]` names the user's own columns."""
    if not is_survey(folder):
        raise InputError(f"{folder} is not a survey's folder: it holds no {TABLE_NAME}")
    with about(path := Path(folder, TABLE_NAME).expanduser()):
        table = Table.read(read_lines(path), format="ascii.ecsv")
        if missing := [name for name in FIRST | LAST if name not in table.colnames]:
            raise InputError(f"It has no column {missing[0]!r}: run the survey again")
    frame = table.to_pandas()
    frame = frame.fillna({c.name: "" for c in table.itercols() if c.dtype.kind == "U"})
    # So that a column added with another program counts as the user's too.
    own = [name for name in table.colnames if name not in table.meta.get("results", ())]
    frame = frame.set_index("name")
    frame.attrs["properties"] = [name for name in own if name not in FIRST]
    return frame


def tally(table: pd.DataFrame) -> str:
    """Such as "3 converged, 1 failed"."""
    return ", ".join(f"{n} {status}" for status, n in table["status"].value_counts().items())


def is_reserved(heading: str) -> bool:
    """Whether a result has, or could have, a column of this name."""
    return heading in FIRST | LAST or any(
        heading.removesuffix(suffix) in POPULATION_QUANTITIES for suffix in SUFFIXES.values()
    )


def fit_row(fit: Fit) -> Row:
    """Each parameter's posterior mean, sd and 95% HPD interval, and how far to trust them."""
    row: Row = {}
    for label, values in fit.summary().iterrows():
        name = re.sub(r"[\[\], ]+", "_", str(label)).rstrip("_")
        row |= {name + suffix: float(values[key]) for key, suffix in SUFFIXES.items()}
    return row | {
        "status": CONVERGED if fit.converged else NOT_CONVERGED,
        "converged": fit.converged,
        "ess": float(fit.tree.attrs["least_ess"]),
        "r_hat": float(fit.tree.attrs["greatest_r_hat"]),
        "pixels": len(fit.pixels),
        "model": fit.settings.title,
        "co_line": fit.data.co_line or "",
        "unit": fit.data.unit,
        "simulated": fit.data.is_simulated,
        "concerns": bool(fit.concerns),
        "message": fit.verdict,
        "warnings": " ".join(fit.data.warnings),
    }


def write_survey(folder: Path, rows: Sequence[Row], properties: Sequence[Mapping]) -> None:
    """`properties` are the user's own for each row."""
    found = dict.fromkeys(name for row in rows for name in row if name not in FIRST | LAST)
    parameters = sorted(found, key=lambda name: name.startswith("calibration"))
    results = dict.fromkeys(parameters, np.nan) | LAST
    table = Table(meta={"creator": CREATOR, "results": list(results)})
    for name, blank in FIRST.items():
        table[name] = [row.get(name, blank) for row in rows]
    for name in dict.fromkeys(name for own in properties for name in own):
        blank = "" if any(isinstance(own.get(name), str) for own in properties) else np.nan
        table[name] = [own.get(name, blank) for own in properties]
    for name, blank in results.items():
        table[name] = Column([row.get(name, blank) for row in rows], unit=_unit(name))
    write_table(table, check_ours(folder / TABLE_NAME))


def _unit(heading: str) -> str | None:
    """None for a logarithm, since an intercept's unit differs between targets."""
    quantity = POPULATION_QUANTITIES.get(re.sub("_(sd|low|high)$", "", heading))
    return quantity.unit or None if quantity and not quantity.logarithm else None
