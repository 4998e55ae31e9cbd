"""Work in threads, shared fairly among all the tabs of a process."""

import logging
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dustgas_app.errors import Cancelled, InputError
from dustgas_app.files import one_line

log = logging.getLogger("dustgas")


@dataclass(eq=False, kw_only=True)
class Job:
    """`work` runs in a thread, and may set `stage`, `fraction` and `preview` as it goes."""

    name: str
    work: Callable[[Job], Any]
    on_done: Callable[[Any], None] | None = None
    on_preview: Callable[[Any], None] | None = None
    on_failure: Callable[[str], None] | None = None
    kind: str = ""
    owner: object = None
    cancel: threading.Event = field(default_factory=threading.Event)
    started: bool = False
    finished: bool = False
    stage: str = ""
    fraction: float = 0.0
    preview: Any = None
    result: Any = None
    error: str | None = None

    def run(self) -> None:
        try:
            self.result = self.work(self)
        except Cancelled:
            self.cancel.set()
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            log.exception("%s failed", self.name)
            self.error = f"{self.name} failed with {type(error).__name__}: {one_line(error)}"
        finally:
            self.finished = True


class FairQueue:
    """Owners take turns, one job each, so that nobody waits behind another's whole backlog."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._waiting: dict[object, list[Job]] = {}  # in the order of their turns
        self._running: dict[object, Job] = {}
        self._lock = threading.Lock()

    def submit(self, job: Job) -> None:
        with self._lock:
            self._waiting.setdefault(job.owner, []).append(job)
            self._dispatch()

    def withdraw(self, job: Job) -> None:
        job.cancel.set()
        with self._lock:
            if job in (backlog := self._waiting.get(job.owner, [])):
                backlog.remove(job)
                job.finished = True
                if not backlog:
                    del self._waiting[job.owner]

    def ahead_of(self, job: Job) -> int:
        """How many other owners are running or will have their turn first."""
        with self._lock:
            owners = list(self._waiting)
            before = owners[: owners.index(job.owner)] if job.owner in owners else []
            return len({*before, *self._running} - {job.owner})

    def cancel_all(self) -> None:
        with self._lock:
            self._waiting.clear()
            for job in self._running.values():
                job.cancel.set()

    def _dispatch(self) -> None:
        for owner in list(self._waiting):
            if owner not in self._running and len(self._running) < self.workers:
                job = self._running[owner] = self._waiting[owner].pop(0)
                if not self._waiting[owner]:
                    del self._waiting[owner]
                job.started = True
                threading.Thread(target=self._run, args=[job], name="dustgas job").start()

    def _run(self, job: Job) -> None:
        job.run()
        with self._lock:
            del self._running[job.owner]
            if job.owner in self._waiting:  # to the back of the line
                self._waiting[job.owner] = self._waiting.pop(job.owner)
            self._dispatch()


FITS = FairQueue(max(2, (os.cpu_count() or 1) // 4))
CHORES = FairQueue(4)  # loading, χ² and saving, which must not wait for anyone's fit
COMPILING = FairQueue(1)


def stop_everything() -> None:
    for queue in FITS, CHORES, COMPILING:
        queue.cancel_all()


# Python waits for threads before `atexit`, so Ctrl-C would otherwise wait out every queued fit.
threading._register_atexit(stop_everything)  # type: ignore[attr-defined]
