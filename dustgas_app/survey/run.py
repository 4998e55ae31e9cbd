"""Running a survey."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from dustgas_app.files import PathLike, check_ours, make_folder
from dustgas_app.survey.cluster import on_cluster
from dustgas_app.survey.job import Job, failed_row, finished_row, perform, plan
from dustgas_app.survey.table import FAILED, TABLE_NAME, Row, open_survey, write_survey
from dustgas_app.survey.targets import read_targets


def run_survey(
    targets: PathLike,
    out: PathLike | None = None,
    *,
    scheduler: str | None = None,
    report: Callable[[str], None] = lambda line: None,
) -> pd.DataFrame:
    """Prepare and fit each target of a TOML file, and return the table of `open_survey`.

    Fits and the table go into `out`, by default NAME-results beside NAME.toml. Targets already
    fitted there from the same inputs and settings are skipped. A target that fails gets the
    status "failed" and a message, and the rest go on. `scheduler` is the address of a Dask cluster
    whose workers see the same files. `report` is given a line as each target ends.
    """
    listed = read_targets(Path(targets).expanduser())
    with on_cluster(scheduler, report) if scheduler else nullcontext(_here) as run:
        folder = make_folder(out or default_folder(targets)).absolute()
        check_ours(folder / TABLE_NAME)
        rows: dict[str, Row] = {}

        def note(name: str, row: Row, how: str = "") -> None:
            rows[name] = row
            how = "failed: " if row["status"] == FAILED else how
            report(f"[{len(rows)}/{len(listed)}] {name}: {how}{row['message']}")
            if row.get("warnings"):
                report(f"  warning: {row['warnings']}")

        def write() -> None:
            named = [rows.get(target.name, {}) | {"name": target.name} for target in listed]
            write_survey(folder, named, [target.properties for target in listed])

        jobs = []
        for target in listed:
            try:
                job = plan(target, folder)
                row = finished_row(job)
            except Exception as error:
                row = failed_row(error)
            if row is None:
                jobs.append(job)
            else:
                note(target.name, row, "done already. ")
        write()
        for job, row in run(jobs):
            note(job.name, row)
            write()
    return open_survey(folder)


def default_folder(targets: PathLike) -> Path:
    path = Path(targets).expanduser()
    return path.with_name(f"{path.stem}-results")


def _here(jobs: Sequence[Job]) -> Iterator[tuple[Job, Row]]:
    """One at a time, since a fit already uses a core for each chain."""
    return ((job, perform(job)) for job in jobs)
