"""Work in threads, shared fairly among tabs, with results delivered between other events."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import panel as pn
import param

from dustgas_app.errors import Cancelled, InputError
from dustgas_app.files import one_line

POLL = 0.05  # seconds
REPORT = 0.3  # seconds between reports of progress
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


class Jobs(param.Parameterized):
    """One tab's jobs. Only `poll` runs their callbacks, so no job changes the state."""

    progress = param.Event(doc="Fires as jobs come, go and advance.")

    def __init__(self, report_failure: Callable[[str], None]) -> None:
        super().__init__()
        self._report_failure = report_failure
        self._jobs: dict[Job, FairQueue] = {}
        self._owner = object()  # not self, which a queue would keep alive
        self._polling = False
        self._reported = 0.0

    def of_kind(self, kind: str) -> list[Job]:
        return [job for job in self._jobs if job.kind == kind and not job.cancel.is_set()]

    def submit(self, queue: FairQueue, job: Job, *, supersede: bool = False) -> None:
        """With `supersede`, earlier jobs of this kind are cancelled and their results dropped."""
        if supersede:
            self.cancel(*self.of_kind(job.kind))
        job.owner = self._owner
        self._jobs[job] = queue
        queue.submit(job)
        self.param.trigger("progress")
        if not self._polling and _has_event_loop():
            self._polling = True
            call_later(POLL, self._keep_polling)

    def cancel(self, *jobs: Job) -> None:
        for job in jobs:
            self._jobs.pop(job).withdraw(job)
        if jobs:
            self.param.trigger("progress")

    def close(self) -> None:
        """Stop everything but saving, and forget it all."""
        for job, queue in self._jobs.items():
            if job.kind != "save":
                queue.withdraw(job)
        self._jobs.clear()

    def poll(self) -> None:
        for job in list(self._jobs):
            if job not in self._jobs:  # superseded by an earlier callback
                continue
            if job.finished:
                del self._jobs[job]
                self._reported = 0.0
                if job.error is not None:
                    (job.on_failure or self._report_failure)(job.error)
                elif job.on_done and not job.cancel.is_set():
                    self._deliver(job, job.on_done, job.result)
            elif job.preview is not None and job.on_preview:
                preview, job.preview = job.preview, None
                self._deliver(job, job.on_preview, preview)
        if time.monotonic() > self._reported + REPORT:
            self._reported = time.monotonic()
            self.param.trigger("progress")

    def wait(self) -> None:
        """Block until every job has been delivered."""
        while self._jobs:
            time.sleep(POLL)
            self.poll()

    def _deliver(self, job: Job, callback: Callable[[Any], None], value: Any) -> None:
        try:
            callback(value)
        except Exception as error:  # one bad result must not stop the delivery of the rest
            log.exception("Showing the result of %s failed", job.name)
            self._report_failure(f"{job.name} could not be shown: {one_line(error)}")

    def _keep_polling(self) -> None:
        try:
            if pn.state.loaded or not is_served():  # Panel cannot send changes until then
                with pn.io.unlocked():  # one message, and so one repaint
                    self.poll()
        finally:
            self._polling = bool(self._jobs)
            if self._polling:
                call_later(POLL, self._keep_polling)


def is_served() -> bool:
    """Whether this is a server's browser tab, and not a notebook or a script."""
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


def call_later(seconds: float, callback: Callable[[], None]) -> None:
    if is_served() and (document := pn.state.curdoc):
        # A server handles each event in a thread. This waits for the tab's lock, as they do.
        document.add_timeout_callback(callback, round(1000 * seconds))
    else:
        asyncio.get_running_loop().call_later(seconds, callback)


def _has_event_loop() -> bool:
    if is_served():
        return True
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
