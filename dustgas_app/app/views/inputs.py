"""The Data tab: warnings, the files, how to prepare them, and what was done."""

from html import escape

from dustgas_app.app import theme
from dustgas_app.app.flags import as_controls
from dustgas_app.app.state import State
from dustgas_app.app.views.card import Group
from dustgas_app.app.views.files import FilesView
from dustgas_app.app.views.preparation import PreparationForm
from dustgas_app.app.views.words import counted
from dustgas_app.data.observations import WARNING


def data_tab(state: State) -> Group:
    warned, history = theme.html("", "warnings", "card"), theme.html("", "history")
    files, form = FilesView(state), PreparationForm(state)
    parts = warned, files.layout, form.layout, theme.section("What was done", history)
    group = Group(state, theme.column(*parts, classes="scroll stack"), files, form)

    def tell_history() -> None:
        data = state.data
        steps = [f"{counted(len(data), data)}, of which {data.mask.sum():,} are picked to fit."]
        steps += [line for line in data.history if not line.startswith(WARNING)]
        for pane, lines in (warned, data.warnings), (history, steps):
            items = "".join(f"<li>{escape(as_controls(line))}</li>" for line in lines)
            heading = "<h2>Warnings</h2>" * (pane is warned)
            pane.param.update(object=f"{heading}<ul>{items}</ul>", visible=bool(lines))

    group.follow(tell_history, "data")
    return group
