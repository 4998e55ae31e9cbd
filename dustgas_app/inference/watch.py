"""How a long fit tells its caller what it is doing, and learns that it should stop."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dustgas_app.errors import Cancelled


@dataclass(frozen=True)
class Progress:
    stage: str = "Preparing"
    fraction: float = 0.0  # of the whole fit, as now estimated
    ess: float = 0.0
    snapshot: Callable[[], Any] | None = None  # builds a provisional fit


class Watch:
    def __init__(
        self,
        report: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self._report, self._cancel, self._progress = report, cancel, Progress()

    def __call__(self, **changes: Any) -> None:
        """Report, with these fields of `Progress` changed. Raises Cancelled."""
        if self._cancel is not None and self._cancel.is_set():
            raise Cancelled
        self._progress = replace(self._progress, **changes)
        if self._report is not None:
            self._report(self._progress)
