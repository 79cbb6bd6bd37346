"""Lessons as files, and the course that comes with nnviz."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

from nnviz.experiment import files
from nnviz.folders import RESOURCES
from nnviz.insight.lesson.step import LessonStep
from nnviz.problems import InputError, check_file
from nnviz.schema import Schema

SUFFIX = ".toml"
# A file's name is its place in the course, a hyphen, and the lesson's name.
LESSONS = {
    path.stem.partition("-")[2]: path for path in sorted((RESOURCES / "lessons").glob(f"*{SUFFIX}"))
}


class Lesson(Schema):
    title: str
    topic: str = ""  # Its group in the menu.
    steps: tuple[LessonStep, ...] = Field(min_length=1)


def course() -> dict[str, dict[str, str]]:
    """For each topic in turn, its lessons' names and titles."""
    topics: dict[str, dict[str, str]] = {}
    for name, path in LESSONS.items():
        content = _content(path)
        topics.setdefault(content.get("topic", "Others"), {})[name] = content.get("title", name)
    return topics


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
