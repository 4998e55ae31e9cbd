"""The app's look, and the small pieces of layout that its views share."""

from collections.abc import Callable
from html import escape
from importlib.resources import files
from typing import Any

import panel as pn

CSS = files(__package__).joinpath("theme.css").read_text(encoding="utf-8")


def dressed(component: Any) -> Any:
    """Give the stylesheet to a component and all within it: each has its own shadow root."""
    for part in component.select(pn.viewable.Viewable):
        if CSS not in part.stylesheets and not isinstance(part, pn.pane.HoloViews):
            part.stylesheets = [*part.stylesheets, CSS]
    return component


def html(text: str = "", *classes: str, **params: Any) -> pn.pane.HTML:
    """Whatever a user wrote must pass through `escape` on its way here."""
    params = {"margin": 0, "sizing_mode": None if "width" in params else "stretch_width"} | params
    return pn.pane.HTML(text, css_classes=list(classes), disable_math=True, **params)


def badge(words: str, tone: str = "") -> str:
    return f'<span class="badge {tone}">{escape(words)}</span>'


def button(label: str, action: Callable[[], Any], *classes: str, **params: Any) -> Any:
    widget = pn.widgets.Button(label=label, css_classes=list(classes), **{"margin": 0} | params)
    widget.on_click(lambda _: action())
    return widget


class _Blankable(pn.widgets.Widget):
    """Panel sends None as NaN, which a field that is already on the page then spells out."""

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        blank = {"value": None} if params.get("value", 0) is None else {}
        return super()._process_param_change(params) | blank


class FloatField(_Blankable, pn.widgets.FloatInput):
    pass


class IntField(_Blankable, pn.widgets.IntInput):
    pass


def row(*parts: Any, classes: str = "", **params: Any) -> pn.Row:
    params = {"sizing_mode": "stretch_width", "margin": 0} | params
    return pn.Row(*parts, css_classes=["spaced", *classes.split()], **params)


def column(*parts: Any, classes: str = "", **params: Any) -> pn.Column:
    params = {"sizing_mode": "stretch_both", "margin": 0} | params
    return pn.Column(*parts, css_classes=["spaced", *classes.split()], **params)


def section(title: str, *parts: Any, **params: Any) -> pn.Column:
    params = {"sizing_mode": "stretch_width"} | params
    return column(html(f"<h2>{title}</h2>"), *parts, classes="card padded", **params)


def disclosure(label: str, build: Callable[[], Any], width: int) -> pn.Column:
    """A button whose panel floats over the page, and is built when first opened."""
    toggle = pn.widgets.Toggle(label=f"{label} ▾", margin=0)
    panel = column(classes="popover", visible=False, width=width, sizing_mode=None)

    def show(event: Any) -> None:
        if not len(panel):
            close = button("Close", lambda: toggle.param.update(value=False), align="end")
            panel.objects = [dressed(build()), dressed(close)]
        panel.visible = event.new

    toggle.param.watch(show, "value")
    return pn.Column(toggle, panel, margin=0, css_classes=["anchor"])


def table(header: list[str], rows: list[list[str]]) -> str:
    """Cells are HTML."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>" for cells in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
