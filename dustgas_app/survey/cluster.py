"""Running a survey's jobs on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from dustgas_app.errors import InputError
from dustgas_app.files import one_line
from dustgas_app.survey.job import Job, failed_row, perform
from dustgas_app.survey.table import Row

Runner = Callable[[Sequence[Job]], Iterator[tuple[Job, Row]]]
CONNECT_SECONDS = 10


@contextmanager
def on_cluster(address: str, report: Callable[[str], None]) -> Iterator[Runner]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install dustgas-app[cluster]") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {one_line(error)}") from None
    with client:
        if not client.nthreads():
            report("The cluster has no workers yet, so fits will wait for one.")
        yield partial(_run, client)


def _run(client: Any, jobs: Sequence[Job]) -> Iterator[tuple[Job, Row]]:
    """Dask gives a lost worker's job to another, and gives up on one that keeps killing them."""
    from distributed import as_completed

    futures = {client.submit(perform, job, pure=False): job for job in jobs}
    for future in as_completed(futures, loop=client.loop):
        try:
            row = future.result()
        except Exception as error:
            row = failed_row(error)
        future.release()  # or losing the worker that holds the row would repeat the fit
        yield futures[future], row
