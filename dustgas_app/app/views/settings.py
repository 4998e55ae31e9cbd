"""The model, bands, calibration and priors for the next fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn

from dustgas_app.app import theme
from dustgas_app.app.state import State
from dustgas_app.app.views.card import View
from dustgas_app.errors import InputError
from dustgas_app.inference.settings import MAX_COMPONENTS, MODELS, SAMPLERS, FitSettings
from dustgas_app.plots.style import band_label

ABOUT = {
    "joint": "Dust and any CO with a full covariance, measured noise and intrinsic scatter.",
    "shetty2016": "As Shetty et al. (2016): needs CO and positive values, and has no scatter.",
    "kelly2012": "As Kelly et al. (2012): dust alone, with Student-t noise and population.",
}
DUST = {
    "kappa0": "κ₀ [cm²/g of dust]",
    "nu0": "ν₀ [GHz]",
    "gas_to_dust": "Gas-to-dust ratio",
    "mass_per_hydrogen": "Mass per H [m(H)]",
}
SHAPES = {
    "Modified blackbody": "mbb",
    "Broken emissivity": "broken",
    "Two temperatures": "two-temperature",
    "Finite optical depth": "opaque",
}
PRESET: dict[str, Any] = {"sed": "mbb", "components": 1, "priors": {}}
FIELD = {"width": 140, "margin": 0}


def _numbers(name: str, text: str) -> Any:
    try:
        values = tuple(float(part) for part in text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"The prior {name} must be numbers, not {text!r}") from None
    return values[0] if len(values) == 1 else values


def _text(prior: Any) -> str:
    return ", ".join(f"{value:.4g}" for value in (prior if isinstance(prior, tuple) else [prior]))


class SettingsForm(View):
    """Each field changes the state at once. A refused value gives way to the one before."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.layout = theme.column(sizing_mode="stretch_width")
        self._readers: dict[Any, Callable[[FitSettings], Any]] = {}
        self._built_for: Any = None
        self._reading = False
        self.follow(self._read, "settings", "data")

    def _field(
        self,
        widget: Any,
        read: Callable[[FitSettings], Any],
        write: Callable[[Any], dict[str, Any]],
    ) -> Any:
        def changed(event: Any) -> None:
            if not self._reading:
                self.state.guarded(lambda: self.state.configure(**write(event.new)))()
                self._read()

        widget.value = read(self.state.settings)
        self._readers[widget] = read
        widget.param.watch(changed, "value")
        return widget

    def _plain(self, widget: Any, name: str) -> Any:
        return self._field(widget, lambda s: getattr(s, name), lambda value: {name: value})

    def _entry(
        self,
        widget: Any,
        group: str,
        name: str,
        parse: Callable[[Any], Any],
        show: Callable[[Any], Any],
    ) -> Any:
        """One entry of a mapping, which a blank field removes."""

        def write(value: Any) -> dict[str, Any]:
            entries = {k: v for k, v in getattr(self.state.settings, group).items() if k != name}
            return {group: entries | ({} if value in (None, "") else {name: parse(value)})}

        return self._field(widget, lambda s: show(getattr(s, group).get(name)), write)

    def _read(self) -> None:
        state = self.state
        self._reading = True
        if (key := (state.settings.title, state.data.bands)) != self._built_for:
            self._built_for, self._readers = key, {}
            parts = [*self._model(), *self._bands(), *self._priors()]
            parts += [*self._sampler(), *self._dust()]
            self.layout.objects = [theme.dressed(part) for part in parts]
        for widget, read in self._readers.items():
            widget.value = read(state.settings)
        self._reading = False

    def _model(self) -> list[Any]:
        w, settings = pn.widgets, self.state.settings
        model = w.Select(label="Model", options=list(MODELS), **FIELD)
        reset = theme.button(
            "Reset all", lambda: self.state.configure(**vars(FitSettings())), "small"
        )
        return [
            theme.row(theme.html("<h2>Model</h2>"), reset),
            theme.row(
                self._field(model, lambda s: s.model, lambda name: {"model": name, **PRESET}),
                self._plain(
                    theme.FloatField(label="Fix β at", placeholder="free", step=0.1, **FIELD),
                    "fixed_beta",
                ),
                self._plain(theme.IntField(label="Fit one pixel in", **FIELD), "every"),
                classes="wrap",
            ),
            *([self._extensions()] if settings.model == "joint" else []),
            theme.html(f'<p class="muted">{ABOUT[settings.model]} {settings.shape.note}</p>'),
            theme.row(
                self._plain(w.Checkbox(label="Colour corrections", **FIELD), "colour_correction"),
                self._plain(w.Checkbox(label="Fix calibration at 1", **FIELD), "fix_calibration"),
            ),
        ]

    def _extensions(self) -> Any:
        w = pn.widgets

        def structural(widget: Any, name: str) -> Any:
            def write(value: Any) -> dict[str, Any]:
                now = self.state.settings
                valid = replace(now, priors={}, **{name: value}).default_priors
                return {name: value, "priors": {k: v for k, v in now.priors.items() if k in valid}}

            return self._field(widget, lambda s: getattr(s, name), write)

        counts = {f"{n} Gaussian{'s' * (n > 1)}": n for n in range(1, MAX_COMPONENTS + 1)}
        fields = [
            structural(w.Select(label="SED", options=SHAPES, **FIELD), "sed"),
            structural(w.Select(label="Population", options=counts, **FIELD), "components"),
        ]
        if self.state.settings.sed == "broken":
            at = theme.FloatField(label="Break at [µm]", step=10, **FIELD)
            name = "break_wavelength"
            fields.append(self._field(at, lambda s: s.break_wavelength, lambda x: {name: x or 0}))
        return theme.row(*fields)

    def _sampler(self) -> list[Any]:
        w = pn.widgets
        fields = {
            "ess": theme.IntField(label="Effective samples", **FIELD),
            "max_sweeps": theme.IntField(label="max_sweeps", placeholder="automatic", **FIELD),
            "seed": theme.IntField(label="Seed", **FIELD),
            "sampler": w.Select(label="Sampler", options=list(SAMPLERS), **FIELD),
        }
        row = theme.row(*(self._plain(widget, name) for name, widget in fields.items()))
        return [theme.html("<h2>Sampling</h2>"), row]

    def _bands(self) -> list[Any]:
        bands = self.state.data.bands
        default = [band.name for band in bands if band.fitted_by_default]
        options = {band_label(band.name): band.name for band in bands}
        chosen = self._field(
            pn.widgets.CheckBoxGroup(
                options=options,
                inline=True,
                margin=0,
                sizing_mode="stretch_width",
                stylesheets=[".bk-input-group.bk-inline {flex-wrap: wrap}"],
            ),
            lambda s: default if s.bands is None else [b for b in s.bands if b in options.values()],
            lambda names: {"bands": None if set(names) == set(default) else names},
        )
        kelly = self.state.settings.model == "kelly2012"
        instruments = {
            band.instrument: band.calibration for band in bands if band.fitted_by_default
        }
        percentages = [
            self._entry(
                theme.FloatField(
                    label=f"{name} calibration [%]",
                    placeholder="as published" if kelly else f"{100 * fraction:g}",
                    **FIELD,
                ),
                "calibration",
                name,
                lambda percent: percent / 100,
                lambda fraction: fraction and round(100 * fraction, 8),
            )
            for name, fraction in instruments.items()
        ]
        if self.state.settings.model == "joint":
            large = theme.IntField(label="Large map above [px]", **FIELD)
            percentages.append(self._plain(large, "cut_above"))
        return [
            theme.html("<h2>Bands and calibration</h2>"),
            chosen,
            theme.row(*percentages, classes="wrap"),
        ]

    def _priors(self) -> list[Any]:
        fields = [
            self._entry(
                pn.widgets.TextInput(label=name, placeholder=_text(default), **FIELD),
                "priors",
                name,
                lambda text, name=name: _numbers(name, text),  # type: ignore[misc]
                lambda prior: "" if prior is None else _text(prior),
            )
            for name, default in self.state.settings.default_priors.items()
        ]
        hint = "Two numbers: a normal's mean and sd, or a range. One: a scale. Blank: the default."
        return [
            theme.html(f'<h2>Priors</h2><span class="muted">{hint}</span>'),
            theme.row(*fields, classes="wrap"),
        ]

    def _dust(self) -> list[Any]:
        def field(name: str, label: str) -> Any:
            return self._field(
                theme.FloatField(label=label, **FIELD),
                lambda s: getattr(s.dust, name),
                lambda value: {"dust": replace(self.state.settings.dust, **{name: value or 0})},
            )

        return [theme.html("<h2>Dust</h2>"), theme.row(*(field(*entry) for entry in DUST.items()))]
