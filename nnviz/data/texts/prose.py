"""Telling a text from a table, and reading it. A table with faults in it is still a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nnviz.data.source import Source, sha256_of
from nnviz.data.tables.reading import SUFFIXES, Choices
from nnviz.data.tables.text import encoding_of, guess_note, opened
from nnviz.data.texts.lines import are_questions
from nnviz.data.texts.task import TextTask
from nnviz.problems import LIMITS, InputError, check_file

SAMPLE = 20_000  # Characters that are enough to judge by.
SHORTEST = 60  # Anything shorter is more likely a slip of the hand.
MOST = 2 / 3  # Of the lines. The others may be a table's title, or its faults.

# In prose, a space follows a comma, unless it is in a number.
SEPARATOR = re.compile(r"""[,;](?!\d{3}\b|["”’'»]*(?:\s|$))|(?<=\S)\t|\|""")
SENTENCE_END = re.compile(r"""[.!?…。！？，।؟]["”’'»)」]*$""")


def is_prose(text: str) -> bool:
    """Is it questions, or mostly letters in lines that do not fall into columns?"""
    lines = [line.strip() for line in text[:SAMPLE].splitlines() if line.strip()]
    if are_questions(lines):
        return True
    kinds = Counter(unicodedata.category(character)[0] for character in "".join(lines))
    letters = kinds["L"] + kinds["M"]
    has_letters = letters > 4 * kinds["N"] and letters > kinds["P"] + kinds["S"]
    return len(text) >= SHORTEST and has_letters and not (len(lines) > 1 and _has_columns(lines))


def _has_columns(lines: list[str]) -> bool:
    are_sentences = _are_most([bool(SENTENCE_END.search(line)) for line in lines])
    separators = [len(SEPARATOR.findall(line)) for line in lines]
    if _are_most([count > 0 for count in separators]):
        return _are_even(separators) or not are_sentences
    if are_sentences or lines[0].lower().startswith("@relation"):
        return not are_sentences
    if _are_most([line[-1].isdigit() for line in lines]):
        return True
    rows = [line.replace(",", " ").replace(";", " ").split() or [""] for line in lines]
    ends = {row[-1] for row in rows}
    # A column of classes has a few names, which come again and again.
    has_classes = len(ends) <= 1 + len(rows) / 2 and len(ends & {row[0] for row in rows}) <= 3
    marks = [line.count(",") + line.count(";") for line in lines]
    is_parted = _are_even([len(row) - 1 for row in rows]) or _are_even(marks)
    return has_classes and is_parted and not _are_most([line[-1] in ",;" for line in lines])


def _are_most(facts: Sequence[bool]) -> bool:
    return sum(facts) >= MOST * len(facts)


def _are_even(counts: list[int]) -> bool:
    """Do most lines have the same number of separators, and at least one?"""
    [(usual, _)] = Counter(counts).most_common(1)
    return usual > 0 and _are_most([count == usual for count in counts])


def read_prose(path: Path, choices: Choices) -> TextTask | None:
    """None if the file is a table: by its name, by the user's choices, or by how it looks."""
    is_named_a_table = path.suffix.lower() in SUFFIXES and path.suffix.lower() != ".txt"
    has_table_choices = choices._replace(kind=None, encoding=None) != Choices()
    if choices.kind != "text" and (choices.kind or is_named_a_table or has_table_choices):
        return None
    if has_table_choices:
        raise InputError("A text has no columns, so it takes no option but its encoding.")
    check_file(path)
    encoding, most = choices.encoding or encoding_of(path), LIMITS["characters in a text"]
    with opened(path, encoding) as file:
        text = file.read(SAMPLE)
        if choices.kind != "text" and not is_prose(text):
            return None
        text += file.read(4 * most)  # A letter and its accents may be saved as several characters.
        if file.read(1):
            raise InputError(f"It has too many characters for a text; the limit is {most:,}.")
    is_sure = choices.encoding or encoding.lower().startswith("utf") or text.isascii()
    return TextTask.of(
        text=text,
        notes=["Read as a text.", *([] if is_sure else [guess_note(encoding)])],
        source=Source.of(name=path.resolve().name, sha256=sha256_of(path), columns={"text": ""}),
    )
