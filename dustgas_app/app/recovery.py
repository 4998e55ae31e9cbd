"""Saves a tab's fits as they finish, and brings them back when the tab is reloaded."""

import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param
import platformdirs

from dustgas_app.app.queues import CHORES, Job
from dustgas_app.app.state import State
from dustgas_app.app.workspace import Workspace, open_workspace, save_workspace

KEPT_FOR = 24 * 3600  # seconds


def _folder() -> Path:
    folder = platformdirs.user_state_path("dustgas") / "tabs"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def forget_old_tabs() -> None:
    with suppress(OSError):
        for path in _folder().glob("*.zip"):
            if path.stat().st_mtime < time.time() - KEPT_FOR:
                path.unlink()


class TabMemory(pn.reactive.ReactiveHTML):
    """The token lives in the tab's own storage: in a URL, it would share the work with a link."""

    token = param.String(doc="Where this tab's work is saved, once there is any.")
    previous = param.String(doc="The token from before a reload.")

    _template = '<div id="memory"></div>'
    _scripts: ClassVar[dict[str, Any]] = {
        "render": "data.previous = sessionStorage.getItem('dustgas') || ''",
        "token": "sessionStorage.setItem('dustgas', data.token)",
    }


def remembered(state: State) -> TabMemory:
    """An invisible component that does the saving and restoring for `state`."""
    memory = TabMemory(width=0, height=0, margin=0)
    token = secrets.token_hex(16)  # never the previous one, which a duplicated tab would share

    def save(*_: Any) -> None:
        if not (state.results or memory.token or state.jobs.of_kind("fit")):
            return
        space = state.workspace()

        def work(_: Job) -> None:
            forget_old_tabs()
            save_workspace(space, _folder() / f"{token}.zip", state.scratch)

        job = Job(name="Saving a copy of this tab's fits", kind="save", work=work)
        state.jobs.submit(CHORES, job, supersede=True)
        memory.token = token

    def restore(event: Any) -> None:
        if not re.fullmatch("[0-9a-f]{32}", event.new) or event.new == token:
            return

        def work(_: Job) -> Workspace | None:
            path = _folder() / f"{event.new}.zip"
            return open_workspace(path) if path.exists() else None

        def done(space: Workspace | None) -> None:
            if space is not None and space.results:
                state.restore(space)

        state.jobs.submit(
            CHORES, Job(name="Restoring this tab's fits", kind="restore", work=work, on_done=done)
        )

    def save_if_settled(*_: Any) -> None:
        if state.shown is None or not state.shown.fit.provisional:
            save()

    # A fit may finish while the connection is down, so the browser gets its token at the start.
    state.param.watch(save, ["results", "fit_started"])
    state.param.watch(save_if_settled, ["shown", "recipe"])
    memory.param.watch(restore, "previous")
    return memory
