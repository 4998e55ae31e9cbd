"""The focused pixel's SED."""

import numpy as np

from dustgas_app.app import theme
from dustgas_app.app.canvas import Canvas
from dustgas_app.app.state import State
from dustgas_app.app.views.card import Card
from dustgas_app.app.views.words import noun, plus_minus, row_name
from dustgas_app.errors import InputError
from dustgas_app.plots.spectrum import Spectrum


def _caption(spectrum: Spectrum) -> str:
    def values(get: dict[str, tuple[float, float]]) -> str:
        return f"T = {plus_minus(*get['T'])} K, β = {plus_minus(*get['beta'])}"

    names, parts = ("T", "beta"), []
    if spectrum.fit is not None:
        table, at = spectrum.fit.pixel_summary, np.argmax(spectrum.fit.pixels == spectrum.row)
        hb = {n: (table[f"{n}_median"].values[at], table[f"{n}_sd"].values[at]) for n in names}
        parts.append(f'<span class="hb">HB {values(hb)}</span>')
    if spectrum.chi2 is None:
        parts.append("too little signal for χ²")
    elif spectrum.chi2["flag"].item():
        parts.append('<span class="chi2">χ² reached a bound</span>')
    elif spectrum.fit is not None:
        T, beta = (spectrum.chi2[n].item() for n in names)
        parts.append(f'<span class="chi2">χ² {T:.1f} K, {beta:.2f}</span>')
    else:
        chi2 = {n: (spectrum.chi2[n].item(), spectrum.chi2[f"{n}_err"].item()) for n in names}
        parts.append(f'<span class="chi2">χ² {values(chi2)}</span>')
    if spectrum.fit is None and spectrum.known.fit is not None:
        parts.append("not in this fit")
    return " · ".join(parts)


class SedCard(Card):
    def __init__(self, state: State) -> None:
        self.pin = theme.button("Pin", state.guarded(state.toggle_pin), "small")
        self.unpin = theme.button("Clear pins", lambda: state.param.update(pins=()), "small")
        self.residuals = Canvas("residuals", sizing_mode="stretch_width", height=92)
        options = {"depends": ("known", "focus", "pins"), "tools": (self.unpin, self.pin)}
        super().__init__(state, "sed", canvas=Canvas("sed"), **options)  # type: ignore[arg-type]
        self.body.append(self.residuals.pane)

    def draw(self) -> None:
        state = self.state
        self.title = "SED"
        self.pin.param.update(
            label="Unpin" if state.focus in state.pins else "Pin", visible=state.focus is not None
        )
        self.unpin.visible = bool(state.pins)
        if state.focus is None:
            raise InputError(
                f"Click a {noun(state.data)}, on the map or in any plot, to see its SED."
            )
        spectrum = Spectrum(state.known, state.focus)
        self.title, self.caption = f"SED of {row_name(state.data, state.focus)}", _caption(spectrum)
        for canvas, plot in zip(
            (self.canvas, self.residuals), spectrum.panels(state.pins), strict=True
        ):
            canvas.show(plot)
