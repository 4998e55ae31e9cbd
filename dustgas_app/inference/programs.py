"""Compiles the kernel in the background, and keeps the result in memory and on disk."""

import hashlib
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
from jax import export
from platformdirs import user_cache_path

from dustgas_app.errors import InputError
from dustgas_app.files import atomic_write, make_folder
from dustgas_app.inference.kernel import Outcome, State, Sweeps, run_sweeps
from dustgas_app.inference.model import Model

PACKAGE = Path(__file__).parents[1]
SOURCE = [path.read_bytes() for path in sorted(PACKAGE.glob("inference/*.py"))]
SOURCE += [path.read_bytes() for path in sorted(PACKAGE.glob("physics/*.py"))]
TRACES = user_cache_path("dustgas") / "traces"

if jax.config.values["jax_compilation_cache_dir"] is None:
    jax.config.update("jax_compilation_cache_dir", str(user_cache_path("dustgas") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
for kind in Outcome, State, Sweeps:
    export.register_namedtuple_serialization(kind, serialized_name=f"dustgas.{kind.__name__}")

_compiler = ThreadPoolExecutor(2, thread_name_prefix="dustgas-compile")
_programs: dict[str, Future] = {}
_programs_lock = threading.Lock()


def program(model: Model, arguments: tuple, *, double: bool) -> Future:
    """`run_sweeps` for arguments of these shapes. It takes their leaves."""
    leaves, structure = jax.tree.flatten(arguments)
    shapes = [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in leaves]
    key = repr((model, structure, shapes))

    def flat_sweeps(*leaves: Any) -> Outcome:
        return run_sweeps(model, *jax.tree.unflatten(structure, leaves))

    def build() -> Any:
        # A GPU would otherwise round the factors of each matrix product to three digits.
        with jax.enable_x64(double), jax.default_matmul_precision("highest"):
            return jax.jit(_traced(flat_sweeps, shapes, key).call).lower(*shapes).compile()

    with _programs_lock:
        if key not in _programs:
            _programs[key] = _compiler.submit(build)
        return _programs[key]


def _traced(function: Any, shapes: list[Any], key: str) -> export.Exported:
    """JAX's own cache holds machine code, but finds it only after seconds of tracing."""
    setting = key, jax.default_backend(), *map(version, ("jax", "jaxlib", "numpyro"))
    path = TRACES / hashlib.sha256(b"".join([repr(setting).encode(), *SOURCE])).hexdigest()
    if path.exists():
        trace = bytearray(path.read_bytes())
    else:
        trace = export.export(jax.jit(function))(*shapes).serialize()
        with suppress(InputError):  # a home folder may be full, or read-only
            make_folder(TRACES)
            with atomic_write(path) as draft:
                draft.write_bytes(trace)
    return export.deserialize(trace)  # a fresh one too, or its code would be cached apart
