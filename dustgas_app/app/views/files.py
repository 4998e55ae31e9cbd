"""Adding files, and correcting what they were recognised as."""

from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import panel as pn

from dustgas_app.app import loading, theme
from dustgas_app.app.flags import as_controls
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.state import State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.upload import uploader
from dustgas_app.data.simulate import SIMULATIONS

COLUMNS = {"Band": 104, "Unit": 104, "Beam [″]": 72, "HDU": 56, "Use as": 120}


class FilesView(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.files = theme.column(sizing_mode="stretch_width", classes="files")
        self.layout = theme.section("Files", *self._sources(), self.files)
        self.follow(self._list_files, "infos")
        if state.draft.files and not state.infos:
            loading.recognise(state)

    def _sources(self) -> list[Any]:
        state = self.state
        drop = uploader(
            state.guarded(partial(loading.receive, state)), multiple=True, css_classes=["drop"]
        )
        where = "in the server's data folder" if state.access.folder else "on this machine"
        path = pn.widgets.TextInput(
            placeholder=f"or a file, folder or maps/*.fits {where}",
            sizing_mode="stretch_width",
            margin=0,
            css_classes=["path"],
        )

        def add(*_: Any) -> None:
            if typed := (path.value_input or path.value or "").strip():
                state.guarded(loading.add_path)(state, typed)

        path.param.watch(add, "enter_pressed")
        by_path = [path, theme.button("Add", add)]
        if not state.access.anywhere and not state.access.folder:
            by_path = [
                theme.html('<span class="muted">This server reads only what you upload.</span>')
            ]
        names = {label: name for name, (_, _, label) in SIMULATIONS.items()}
        examples = pn.widgets.Select(
            options={"Open a simulation…": "", **names},
            width=190,
            margin=0,
            css_classes=["examples"],
        )

        def simulate(event: Any) -> None:
            if event.new:
                loading.clear(state)
                loading.prepare(state, Recipe(simulation=event.new))
                examples.value = ""

        examples.param.watch(simulate, "value")
        hint = "FITS maps of dust and CO, or one table, saved fit (.nc) or workspace (.zip)."
        return [
            theme.html(f'<span class="muted">{hint}</span>'),
            drop,
            theme.row(*by_path, examples, classes="bar"),
        ]

    def _list_files(self) -> None:
        state = self.state
        rows: list[Any] = []
        if state.infos:
            titles = [
                theme.html(f'<span class="muted">{title}</span>', width=width)
                for title, width in COLUMNS.items()
            ]
            clear = theme.button("Clear", partial(loading.clear, state), "small", width=62)
            rows.append(
                theme.row(
                    theme.html('<span class="muted">File</span>'), *titles, clear, classes="bar"
                )
            )
        for file, info in state.infos.items():
            rows.append(self._file_row(file, info))
            if info.problem and state.draft.errors_of(file) is None:
                words = as_controls(info.problem.removeprefix(f"{Path(file).name}: "))
                rows.append(
                    theme.html(f'<p class="warn" style="font-weight: 400">{escape(words)}</p>')
                )
        self.files.objects = [theme.dressed(row) for row in rows]

    def _file_row(self, file: str, info: Any) -> pn.Row:
        state, w = self.state, pn.widgets
        whole = info.kind in ("table", "saved")
        others = {f"Errors of {Path(other).name}": other for other in state.infos if other != file}
        own = state.draft.corrections(file)
        widgets = {
            "band": w.TextInput(
                value=info.band or own.get("band", ""), placeholder="250um, CO", disabled=whole
            ),
            "unit": w.TextInput(
                value=own.get("unit") or info.unit or "",
                placeholder="MJy/sr",
                disabled=info.kind == "saved",
            ),
            "beam": theme.FloatField(
                value=info.beam and round(info.beam, 2), placeholder="FWHM", disabled=whole
            ),
            "hdu": w.Select(options=list(info.hdus), value=info.hdu, disabled=len(info.hdus) < 2),
            "use": w.Select(
                options={"Signal": "", **others},
                value=state.draft.errors_of(file) or "",
                disabled=whole,
            ),
        }

        def correct(name: str, event: Any) -> None:
            if name == "use":
                state.draft = state.draft.with_errors(file, event.new)
            else:
                state.draft = state.draft.corrected(file, **{name: event.new})
            loading.recognise(state)

        def remove() -> None:
            state.draft = state.draft.with_files(
                [other for other in state.draft.files if other != file]
            )
            state.infos = {other: found for other, found in state.infos.items() if other != file}

        for (name, widget), width in zip(widgets.items(), COLUMNS.values(), strict=True):
            widget.param.update(width=width, margin=0, css_classes=[name])
            widget.param.watch(state.guarded(partial(correct, name)), "value")
        evidence = "; ".join(f"{fact} from {source}" for fact, source in info.evidence.items())
        title = escape(Path(file).name)
        label = theme.html(
            f'<div class="line" title="{title}: {escape(evidence)}">{title}</div>',
            "clip",
            styles={"flex": "1 1 0", "min-width": "0"},
        )
        return theme.row(
            label,
            *widgets.values(),
            theme.button("Remove", remove, "small", width=62),
            classes="bar file",
        )
