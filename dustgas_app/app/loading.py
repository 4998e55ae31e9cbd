"""From uploads and paths to data on the map, in the background."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dustgas_app as dg
from dustgas_app.app import fitting
from dustgas_app.app.access import refuse_outside_references
from dustgas_app.app.queues import CHORES, Job
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.state import PICK, State
from dustgas_app.app.workspace import Result, open_workspace
from dustgas_app.data.observations import Observations
from dustgas_app.data.storage import holds_fit
from dustgas_app.errors import Cancelled, InputError

MAX_UPLOADED = 4 * 2**30  # bytes in one tab
PATIENCE = 0.5  # seconds to wait for the next of several files dropped together


class Recognised(NamedTuple):
    """What the files of a draft turned out to be."""

    draft: Recipe
    infos: dict[str, Any]  # FileInfo, by path
    refusals: list[str]


def receive(state: State, name: str, content: bytes) -> None:
    """Keep an upload under its own name, which may be all that says which band it is."""
    folder = state.scratch / "uploads"
    folder.mkdir(exist_ok=True)
    if sum(path.stat().st_size for path in folder.iterdir()) + len(content) > MAX_UPLOADED:
        raise InputError(f"{name}: this tab's uploads would pass 4 GB")
    path = folder / name.replace("\\", "/").rpartition("/")[2]
    try:
        path.write_bytes(content)
    except OSError, ValueError:
        raise InputError(f"{name} could not be stored under that name") from None
    add_files(state, [path])


def add_path(state: State, typed: str) -> None:
    """A folder or a pattern starts a new list; a single file joins the one that is there."""
    paths = state.access.files(typed)
    if len(paths) > 1:
        clear(state)
    add_files(state, paths)


def clear(state: State) -> None:
    state.jobs.cancel(*state.jobs.of_kind("load"))
    state.param.update(draft=Recipe(), infos={}, target=PICK)


def add_files(state: State, paths: list[Path]) -> None:
    state.notice = None
    for path in paths:
        if path.suffix.lower() == ".zip":
            job = Job(
                name=f"Opening {path.name}",
                kind="restore",
                work=partial(_open, path),
                on_done=state.restore,
            )
            state.jobs.submit(CHORES, job)
    if new := [str(path) for path in paths if path.suffix.lower() != ".zip"]:
        files = (*(file for file in state.draft.files if file not in new), *new)
        state.draft = replace(state.draft, files=files)
        recognise(state, then_load=True)


def _open(path: Path, _: Job) -> Any:
    return open_workspace(path)


def _recognised(draft: Recipe) -> Recognised:
    infos, refusals = {}, []
    for file in draft.files:
        try:
            refuse_outside_references(Path(file))
            info = dg.inspect(file, **draft.arguments())
        except InputError as error:
            info = dg.FileInfo(path=file, problem=str(error))
        if info.problem and "--" not in info.problem and not draft.corrections(file):
            refusals.append(info.problem)  # no option would mend it
        else:
            infos[file] = info
    # A table or a saved file stands alone, so the newest file decides what stays.
    alone = [file for file, info in infos.items() if info.kind in ("table", "saved")]
    newest = list(infos)[-1:]
    kept = newest if alone[-1:] == newest else [file for file in infos if file not in alone]
    return Recognised(draft.with_files(kept), {file: infos[file] for file in kept}, refusals)


def recognise(state: State, *, then_load: bool = False) -> None:
    """Tell what the draft's files are, and drop those that nothing could mend."""
    draft = state.draft

    def work(job: Job) -> Recognised:
        if job.cancel.wait(PATIENCE * then_load):
            raise Cancelled
        return _recognised(draft)

    def done(found: Recognised) -> None:
        state.param.update(draft=state.draft.with_files(found.draft.files), infos=found.infos)
        if then_load and found.draft.files and not (found.refusals and state.is_prepared()):
            state.guarded(prepare)(state)
        if found.refusals:
            state.complain(" ".join(f"{refusal.rstrip('.')}." for refusal in found.refusals))

    state.jobs.submit(
        CHORES, Job(name="Reading the files", kind="load", work=work, on_done=done), supersede=True
    )


def read(recipe: Recipe) -> Any:
    """A `Fit` for a saved fit, and otherwise `Observations`."""
    if len(recipe.files) == 1 and not recipe.arguments() and holds_fit(recipe.files[0]):
        return dg.open_fit(recipe.files[0])
    return recipe.load()


def prepare(state: State, recipe: Recipe | None = None) -> None:
    """Load the draft, or another recipe. A failure leaves the present data as they are."""
    recipe = recipe or state.draft
    if not recipe.files and not recipe.simulation:
        raise InputError("There are no files to prepare: drop some in, or give a path")

    def work(_: Job) -> Any:
        for file in recipe.files:
            refuse_outside_references(Path(file))
        return read(recipe)

    def done(loaded: Any) -> None:
        portable = recipe.portable(state.scratch / "uploads")
        if isinstance(loaded, Observations):
            state.adopt(loaded, portable.giving(loaded), target=PICK, mode="Replace")
        else:
            name = fitting.default_name(loaded.data, loaded.settings)
            fitting.take_in(state, Result(name, loaded, portable))

    state.notice = None
    job = Job(name="Preparing the data", kind="load", work=work, on_done=done)
    state.jobs.submit(CHORES, job, supersede=True)
