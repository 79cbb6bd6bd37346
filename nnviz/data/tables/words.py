"""The words that the reader knows. They are listed in resources/words.toml."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from nnviz.folders import RESOURCES


def same_name(name: str) -> str:
    """The form in which two spellings of a name are equal."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(plain.replace("_", " ").split()).rstrip(".")


def places_among(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    """Where each wanted name is, or −1. Another spelling will do if it can mean only one name."""
    forms = [*map(same_name, names)]
    counts, exact = Counter(forms), {name: k for k, name in enumerate(names)}
    alike = {form: k for k, form in enumerate(forms) if counts[form] == 1}
    return [exact[name] if name in exact else alike.get(same_name(name), -1) for name in wanted]


def column_place(names: Sequence[str], wanted: str) -> int:
    """Of the column with this name, or with this number, counted from 1. −1 if there is none."""
    [place] = places_among(names, [wanted])
    is_number = wanted.isdecimal() and 1 <= int(wanted) <= len(names)
    return int(wanted) - 1 if place < 0 and is_number else place


def words_in(name: str) -> str:
    """A name without its punctuation or a unit in brackets: "passenger id" for PassengerId."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*", "", name, count=1))
    return " ".join(re.findall(r"[\w#°]+", same_name(spaced)))


def rank(name: str, meaning: str) -> int | None:
    """Which of the names with this meaning it is, if any."""
    words = words_in(name)
    for place, known in enumerate(_words()["names"][meaning]):
        if known == words or ("*" in known and fnmatchcase(words, known)):
            return place
    return None


def means(name: str, *meanings: str) -> bool:
    """Has it any of these meanings?"""
    return any(rank(name, meaning) is not None for meaning in meanings)


@cache
def calendar(unit: str) -> dict[str, int]:
    """The number of each month, quarter or weekday, from 1, under each of its names."""
    lists = _words()["calendar"][unit]
    return {name: number for number, names in enumerate(lists, 1) for name in names}


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads((RESOURCES / "words.toml").read_text("utf-8"))
