"""The options and regions for the next preparation of the files."""

from functools import partial
from typing import Any

import panel as pn

from dustgas_app.app import loading, theme
from dustgas_app.app.state import BACKGROUND, EXCLUDE, PICK, State
from dustgas_app.app.views.card import View
from dustgas_app.data.options import LoadOptions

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


def _velocities(text: str) -> tuple[float, ...] | None:
    try:
        return tuple(float(part) for part in text.replace(",", " ").split()) or None
    except ValueError:
        return ()  # which LoadOptions refuses, saying what it takes


class PreparationForm(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.prepare = theme.button(
            "Prepare", state.guarded(partial(loading.prepare, state)), "primary"
        )
        self.pending = theme.html("", "clip")
        self._fields: dict[str, Any] = {}
        self._reading = False
        self.layout = theme.section("Preparation", self._actions(), self._options())
        self.follow(self._read_draft, "draft", "recipe", "target")

    def _options(self) -> pn.Row:
        size = {"width": 130, "margin": 0}
        for name, (label, blank) in NUMBERS.items():
            self._fields[name] = theme.FloatField(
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

    def _actions(self) -> pn.Row:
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
