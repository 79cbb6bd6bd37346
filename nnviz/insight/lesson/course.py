"""Lessons as files, and the course that comes with nnviz."""

import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import Field

from nnviz.experiment import files
from nnviz.folders import RESOURCES
from nnviz.insight.lesson.step import LessonStep
from nnviz.problems import InputError, check_file
from nnviz.schema import Schema

SUFFIX = ".toml"
PARTS: dict[str, list[str]] = tomllib.loads((RESOURCES / "course.toml").read_text("utf-8"))
_PART_OF = {name: part for part, names in PARTS.items() for name in names}
_FILES = {path.stem: path for path in sorted((RESOURCES / "lessons").glob(f"*{SUFFIX}"))}
# In the order of the course, and then any that a teacher has put beside them.
LESSONS = {name: _FILES[name] for name in _PART_OF if name in _FILES} | _FILES


class Lesson(Schema):
    title: str
    topic: str = ""  # Its group in the menu, if course.toml does not list it.
    steps: tuple[LessonStep, ...] = Field(min_length=1)


def course() -> dict[str, dict[str, str]]:
    """For each part in turn, its lessons' names and titles."""
    parts: dict[str, dict[str, str]] = {}
    for name, path in LESSONS.items():
        content = _content(path)
        part = _PART_OF.get(name) or content.get("topic", "Others")
        parts.setdefault(part, {})[name] = content.get("title", name)
    return parts


@cache
def lesson_after(title: str) -> tuple[str, str] | None:
    """The name and the title of the next lesson, if this is one of the course's but its last."""
    lessons = (lesson for titles in course().values() for lesson in titles.items())
    return next((after for (_, own), after in pairwise(lessons) if own == title), None)


def lesson_path(source: str) -> Path:
    """A lesson's name, or a file."""
    if source not in LESSONS and not files.is_file(source):
        raise InputError(f"There is no lesson {source!r}. Lessons: {', '.join(LESSONS)}.")
    return LESSONS.get(source, Path(source))


def load_lesson(path: Path) -> Lesson:
    with files.naming("open", path):
        return Lesson.of(**_content(path))


def _content(path: Path) -> dict[str, Any]:
    check_file(path)
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from None
