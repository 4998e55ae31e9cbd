"""A running fit's state on disk, so that it can go on after an interruption."""

import hashlib
import time
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import jax
import numpy as np

from dustgas_app.errors import InputError
from dustgas_app.files import PathLike, atomic_write, check_destination
from dustgas_app.inference.problem import Problem
from dustgas_app.inference.settings import FitSettings

INTERVAL = 30.0  # seconds, at least
MARK = "dustgas_checkpoint"


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}/")
        else:
            yield f"{prefix}{name}", value


def leaves_of(tree: Any) -> dict[str, Any]:
    return {str(index): leaf for index, leaf in enumerate(jax.tree.leaves(tree))}


def shaped_like(template: Any, leaves: dict[str, Any]) -> Any:
    """The inverse of `leaves_of`."""
    return jax.tree.unflatten(
        jax.tree.structure(template), [leaves[str(i)] for i in range(len(leaves))]
    )


class Checkpoint:
    """Holds nested dictionaries of arrays, for one problem with one set of settings."""

    def __init__(self, path: PathLike, problem: Problem, settings: FitSettings) -> None:
        self.path, self._due = check_destination(path), time.monotonic() + INTERVAL
        digest = hashlib.sha256(f"{version('dustgas-app')} {settings.to_json()}".encode())
        for values in jax.tree.leaves(problem.arrays):
            digest.update(np.ascontiguousarray(values).tobytes())
        self._fingerprint = digest.hexdigest()

    def read(self) -> dict[str, Any] | None:
        """None if there is no checkpoint, or only that of other data or settings."""
        if not self.path.exists():
            return None
        tree: dict[str, Any] = {}
        try:
            with self.path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as saved:
                if saved[MARK] != self._fingerprint:
                    return None
                for key in saved:
                    *folders, name = key.split("/")
                    branch = tree
                    for folder in folders:
                        branch = branch.setdefault(folder, {})
                    branch[name] = saved[key]
        except OSError, KeyError, ValueError, zipfile.BadZipFile:
            raise InputError(
                f"Will not overwrite {self.path}, which is damaged or not a checkpoint"
            ) from None
        return tree

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, tree: dict[str, Any]) -> None:
        start = time.monotonic()
        with atomic_write(self.path) as draft, draft.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **dict(_flatten(tree | {MARK: self._fingerprint})))
        now = time.monotonic()
        self._due = now + INTERVAL * max(1, now - start)  # a thirtieth of the time at most
