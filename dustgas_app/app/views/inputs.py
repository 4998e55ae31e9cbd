"""The Data tab: files, what they were recognised as, and how to prepare them."""

from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import panel as pn

from dustgas_app.app import loading, theme
from dustgas_app.app.recipe import Recipe
from dustgas_app.app.state import BACKGROUND, EXCLUDE, PICK, State
from dustgas_app.app.views.card import View
from dustgas_app.app.views.upload import uploader
from dustgas_app.app.views.words import counted
from dustgas_app.data.observations import WARNING
from dustgas_app.data.options import LoadOptions
from dustgas_app.data.simulate import SIMULATIONS

# Option: (label, its choices or what a blank field means).
NUMBERS = {
    "resolution": ("Resolution [″]", "coarsest map"),
    "resolution_pc": ("or resolution [pc]", "needs distance"),
    "distance": ("Distance [Mpc]", "unknown"),
    "pixel_size": ("Pixel size [″]", "one per beam"),
    "min_snr": ("Min. S/N for the cut", "2"),
    "co_error": ("CO error, in its unit", "measured"),
    "co_efficiency": ("CO beam efficiency", "main-beam T"),
}
TEXTS = {
    "unit": ("Unit, if unstated", "never guessed"),
    "co_unit": ("CO unit", "as stated"),
    "co_line": ("CO line", "such as 2-1"),
    "velocity_range": ("Velocity range [km/s]", "cube: low, high"),
}
CHOICES = {
    "zero_level": ("Zero level", {"Subtract the sky": "auto", "Leave as it is": "none"}),
    "noise": ("Noise", {"Measured": "measured", "Fixed fraction": "fractional"}),
    "mask": ("Pixels to fit", {"Smoothed region": "auto", "S/N cut": "snr", "All": "all"}),
    "source": ("Table's sources", {"Extended": "", "Point": "point"}),
    "errors_include_calibration": (
        "Table's errors",
        {"No calibration": False, "With calibration": True},
    ),
}
COLUMNS = {"Band": 104, "Unit": 104, "Beam [″]": 72, "HDU": 56, "Use as": 120}


def _velocities(text: str) -> tuple[float, ...] | None:
    try:
        return tuple(float(part) for part in text.replace(",", " ").split()) or None
    except ValueError:
        return ()  # which LoadOptions refuses, saying what it takes


class InputsTab(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.files = theme.column(sizing_mode="stretch_width", classes="files")
        self.prepare = theme.button(
            "Prepare", state.guarded(partial(loading.prepare, state)), "primary"
        )
        self.pending = theme.html("", "clip")
        self.history = theme.html("", "history")
        self.warnings = theme.html("", "warnings", "card")
        self._fields: dict[str, Any] = {}
        self._reading = False
        self.layout = theme.column(
            self.warnings,
            theme.section("Files", *self._sources(), self.files),
            theme.section("Preparation", self._options(), self._regions()),
            theme.section("What was done", self.history),
            classes="scroll stack",
        )
        self.follow(self._list_files, "infos")
        self.follow(self._read_draft, "draft", "recipe", "target")
        self.follow(self._tell_history, "data")
        if state.draft.files and not state.infos:
            loading.survey(state)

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
            clear = theme.button("Clear", partial(loading.clear, state), "small", width=56)
            rows.append(
                theme.row(
                    theme.html('<span class="muted">File</span>'), *titles, clear, classes="bar"
                )
            )
        for file, info in state.infos.items():
            rows.append(self._file_row(file, info))
            if info.problem and state.draft.errors_of(file) is None:
                words = info.problem.removeprefix(f"{Path(file).name}: ")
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
                value=info.unit or own.get("unit", ""), placeholder="MJy/sr", disabled=whole
            ),
            "beam": w.FloatInput(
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
            loading.survey(state)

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
            theme.button("Remove", remove, "small", width=56),
            classes="bar file",
        )

    def _options(self) -> pn.Row:
        size = {"width": 130, "margin": 0}
        for name, (label, blank) in NUMBERS.items():
            self._fields[name] = pn.widgets.FloatInput(
                label=label, placeholder=blank, value=None, **size
            )
        for name, (label, blank) in TEXTS.items():
            self._fields[name] = pn.widgets.TextInput(label=label, placeholder=blank, **size)
        for name, (label, choices) in CHOICES.items():
            self._fields[name] = pn.widgets.Select(label=label, options=choices, **size)

        def changed(name: str, event: Any) -> None:
            if not self._reading:
                value = _velocities(event.new) if name == "velocity_range" else event.new
                self.state.draft = self.state.draft.with_options(**{name: value})

        for name, widget in self._fields.items():
            widget.param.watch(partial(changed, name), "value")
        return theme.row(*self._fields.values(), classes="wrap")

    def _regions(self) -> pn.Row:
        state = self.state

        def draw(target: str) -> None:
            state.param.update(
                **{"target": target, "mode": "Add"}
                if state.target != target
                else {"target": PICK, "mode": "Replace"}
            )

        return theme.row(
            self.prepare,
            self.pending,
            theme.button("Draw background", partial(draw, BACKGROUND)),
            theme.button("Draw exclusion", partial(draw, EXCLUDE)),
            theme.button(
                "Clear regions", lambda: state.param.update(draft=state.draft.without_regions())
            ),
            classes="bar",
        )

    def _read_draft(self) -> None:
        state, defaults = self.state, LoadOptions().to_dict()
        self._reading = True
        for name, widget in self._fields.items():
            value = state.draft.options.get(name, defaults[name] if name in CHOICES else None)
            if name == "velocity_range":
                value = widget.value if value == () else ", ".join(f"{v:g}" for v in value or ())
            if name in NUMBERS and isinstance(value, str):  # a file, from the command line
                value = None
            widget.value = "" if name not in NUMBERS and value is None else value
        self._reading = False
        self.prepare.disabled = not state.draft.files
        words = (
            theme.badge("not applied yet", "caution")
            if state.draft.files and not state.is_prepared()
            else ""
        )
        if state.target in (BACKGROUND, EXCLUDE):
            words += "Lasso on the map, then press Prepare."
        self.pending.object = f'<div class="line">{words}</div>'

    def _tell_history(self) -> None:
        data = self.state.data
        warnings = [line for line in data.history if line.startswith(WARNING)]
        steps = [f"{counted(len(data), data)}, of which {data.mask.sum():,} are picked to fit."]
        steps += [line for line in data.history if line not in warnings]
        for pane, lines, kind in (self.warnings, warnings, "warn"), (self.history, steps, ""):
            items = "".join(f'<li class="{kind}">{escape(line)}</li>' for line in lines)
            pane.param.update(object=f"<ul>{items}</ul>", visible=bool(lines))
