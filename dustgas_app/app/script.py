"""Python that reproduces a fit made in the app."""

from typing import Any

import numpy as np

from dustgas_app.app.recipe import Recipe


def call(function: str, /, *arguments: Any, **keywords: Any) -> str:
    """Values are written by `repr`, so that no name can become code."""
    parts = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    if len(line := f"{function}({', '.join(parts)})") <= 88:
        return line
    return "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])


class Code(str):
    """Text that `call` writes as it is."""

    def __repr__(self) -> str:
        return str(self)


def loading_code(recipe: Recipe) -> str:
    """An expression for the data."""
    if recipe.simulation is not None:
        return call("dg.simulate", recipe.simulation)
    return call("dg.load", list(recipe.files), **recipe.arguments())


def _selecting(mask: np.ndarray) -> list[str]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    runs = [f"{start}:{stop}," for start, stop in edges]
    rows = ["    " + " ".join(runs[at : at + 4]) for at in range(0, len(runs), 4)]
    return ["data = data.select(np.r_[", *rows, "])"]


def script(fit: Any, recipe: Recipe | None) -> str:
    settings = fit.settings.changed() | {"seed": fit.settings.seed}
    if "dust" in settings:
        settings["dust"] = Code(f"dg.{settings['dust']!r}")
    saved = 'dg.load("fit.nc")  # download the fit: it holds its data'
    picked = recipe is not None and not recipe.gives_mask(fit.data.mask)
    lines = [
        *(["import numpy as np", ""] if picked else []),
        "import dustgas_app as dg",
        "",
        f"data = {loading_code(recipe) if recipe else saved}",
        *(_selecting(fit.data.mask) if picked else []),
        f"fit = {call('dg.fit', Code('data'), **settings)}",
        "print(fit.verdict)",
        "print(fit.summary())",
    ]
    return "\n".join(lines) + "\n"
