"""One tab's background jobs, whose results are delivered between its other events."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import panel as pn
import param

from dustgas_app.app.queues import FairQueue, Job, log
from dustgas_app.files import one_line

POLL = 0.05  # seconds
REPORT = 0.3  # seconds between reports of progress


class Jobs(param.Parameterized):
    """Only `poll` runs the jobs' callbacks, so no job changes the state."""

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
