"""A lesson and its settings as the query of a URL."""

from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from dustgas_app.app.learn.controls import SEED, Choice, Settings
from dustgas_app.app.learn.lesson import Lesson
from dustgas_app.app.learn.lessons import LESSONS

LESSON = Choice("lesson", "Lesson", {name: lesson.tab for name, lesson in LESSONS.items()})
NUMBERS = {str(number): name for number, name in enumerate(LESSONS, 1)}
QUOTED = 24  # characters of a faulty part


class Link(NamedTuple):
    lesson: Lesson
    settings: dict[str, Any]
    mended: list[str]  # what could not be taken as written


def _written(value: Any) -> str:
    return value if isinstance(value, str) else f"{value + 0:g}"


def link_fields(lesson: Lesson, settings: Settings) -> dict[str, str]:
    return {"lesson": lesson.name} | {name: _written(value) for name, value in settings.items()}


def read_link(query: str) -> Link:
    """Never fails: a faulty value gives way to the nearest allowed one, or to the default."""
    asked = dict(parse_qsl(query.removeprefix("?")))
    mended = []

    def read(control: Any, text: str) -> Any:
        value, as_written = control.read(text)
        if not as_written:
            mended.append(f"{control.name}={text[:QUOTED]} became {_written(value)}")
        return value

    name = asked.pop("lesson", LESSON.default)
    lesson = LESSONS[read(LESSON, NUMBERS.get(name, name))]
    settings = lesson.defaults
    for control in (*lesson.controls, SEED):
        if control.name in asked:
            settings[control.name] = read(control, asked.pop(control.name))
    if asked:
        mended.append(f"this lesson has no {', '.join(asked)[: 2 * QUOTED]}")
    return Link(lesson, settings, mended)
