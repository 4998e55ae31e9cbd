"""The lessons, in order. None of them knows of widgets."""

from dustgas_app.app.learn.lesson import Lesson
from dustgas_app.app.learn.lessons.anticorrelation import Anticorrelation
from dustgas_app.app.learn.lessons.calibration import Calibration
from dustgas_app.app.learn.lessons.one_pixel import OnePixel
from dustgas_app.app.learn.lessons.slope import FlattenedSlope
from dustgas_app.app.learn.lessons.wrong_model import WrongModel

LESSONS: dict[str, Lesson] = {
    lesson.name: lesson
    for lesson in (OnePixel(), Anticorrelation(), FlattenedSlope(), Calibration(), WrongModel())
}
