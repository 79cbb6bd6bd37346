"""A lesson: steps that set an experiment up, ask the class, run it and say what happened."""

from nnviz.insight.lesson.course import LESSONS, SUFFIX, Lesson, course, lesson_path, load_lesson
from nnviz.insight.lesson.step import LessonStep

__all__ = ["LESSONS", "SUFFIX", "Lesson", "LessonStep", "course", "lesson_path", "load_lesson"]
