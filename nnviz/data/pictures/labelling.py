"""Each picture's class and part, from its folders, from its own name, or from a table of labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

from nnviz.data.labels import caseless
from nnviz.data.pictures.listing import Name
from nnviz.data.split import TEST, TRAINING, VALIDATION

PART_WORDS = {
    TRAINING: "train|training",
    VALIDATION: "val|valid|validate|validation|dev",
    TEST: "test|tests|testing|eval|evaluation|holdout",
}
PART_WORD = re.compile(rf"[\W_]*(?<![a-z])({'|'.join(PART_WORDS.values())})(?![a-z])[\W_]*", re.I)
# How cameras and programs begin the name of any picture.
NO_CLASS = re.compile(
    r"(img|dscn?|dscf|pxl|mvimg|gopr|dji|win|p|images?|pics?|pictures?|photos?|frame|download"
    r"|untitled|screen ?shot|whatsapp|signal|\d{4,})(?![^\W_])",
    re.IGNORECASE,
)


class Place(NamedTuple):
    label: str | None
    part: int = TRAINING


Places = dict[Name, Place]


@lru_cache(1024)
def part_named(name: str) -> int | None:
    """Such as `Test`, `seg_train`, `trainingSet` or `val2017`."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    parts = [
        part
        for part, known in PART_WORDS.items()
        if any(re.fullmatch(f"({known})(set|data|images)?", word) for word in words)
    ]
    return parts[0] if len(parts) == 1 else None


def part_in(names: Iterable[str]) -> int | None:
    return next((part for part in map(part_named, names) if part is not None), None)


def places_of(names: list[Name], listed: Places, known: Collection[str] = ()) -> Places:
    """`listed` is what a table says of them, and `known` has a trained network's classes."""
    parts = _parts(names, listed)
    places = _places(parts, listed, known) if listed or len({*parts.values()}) > 1 else {}
    if len({label for label, part in places.values() if label and part == TRAINING}) < 2:
        # A folder called train may also be a class, beside bus and car.
        plain = _places(dict.fromkeys(names, TRAINING), listed, known)
        labels = {place.label for place in plain.values() if place.label}
        if not places or any(part_named(label) is None for label in labels):
            places = plain
    spellings = {label: label for label in known}
    for label, _ in Counter(place.label for place in places.values() if place.label).most_common():
        spellings.setdefault(label, label)
    usual = {caseless(label): label for label in reversed(spellings)}
    return {
        name: Place(label and usual[caseless(label)], part)
        for name in names
        for label, part in [places.get(name, Place(None))]
    }


def _parts(names: list[Name], listed: Places) -> dict[Name, int]:
    """Beside a folder for training, the pictures that are in no part's folder are left out."""
    top = len(commonprefix([name.parent.parts for name in names]))  # noqa: RUF071 (of lists)
    parts = {name: part_in(name.parent.parts[top:]) for name in names}
    parts |= {name: place.part for name, place in listed.items()}
    if TRAINING in parts.values() and len({*parts.values()} - {None}) > 1:
        return {name: part for name, part in parts.items() if part is not None}
    # Without one, a folder called test is a part only if it has classes of its own.
    held_out = {
        name: part
        for name, part in parts.items()
        if part and (name in listed or len(name.parent.parts) > top + 1)
    }
    return {name: held_out.get(name, TRAINING) for name in names}


def _places(parts: Mapping[Name, int], listed: Places, known: Collection[str]) -> Places:
    members = defaultdict[int, list[Name]](list)
    for name, part in parts.items():
        members[part].append(name)
    places, classes = Places(), {*map(caseless, known)}
    for part, names in sorted(members.items()):
        labels = {name: listed[name].label or "" for name in names if name in listed}
        labels = labels or _by_folder(names, classes, len(members) > 1) or _by_name(names, classes)
        classes |= {*map(caseless, labels.values())}
        places |= {name: Place(labels.get(name), part) for name in names}
    return places


def _by_folder(names: list[Name], classes: set[str], is_part: bool) -> dict[Name, str]:
    """The classes are the first folders that tell the pictures apart, unless they are known."""
    folders, depth = {name.parent.parts for name in names}, 0
    while level := {caseless(folder[depth]) for folder in folders if len(folder) > depth}:
        # Such as test1 beside test2 or, if no folders are inside them, test_cat beside test_dog.
        are_parts = (is_part or len(level) == 1) and None not in map(part_named, level)
        is_wrapper = are_parts and any(len(folder) > depth + 1 for folder in folders)
        if (len(level) > 1 or level <= classes) and not is_wrapper:
            labels = {name: name.parts[depth] for name in names if len(name.parts) > depth + 1}
            if are_parts and len(level) > 1:
                return {name: PART_WORD.sub("", label, 1) for name, label in labels.items()}
            return labels
        depth += 1
    return {}


def _by_name(names: list[Name], classes: set[str]) -> dict[Name, str]:
    """Such as `cat.12.jpg`, `sea_lion (3).png`, `7_cat.png`, or else `cat_f81a.jpg`."""
    for pattern in r"[\W\d_]*(.*?[^\W\d_])[\W\d_]*", r"([^\W_]+)[\W_].*":
        found = ((name, re.fullmatch(pattern, name.stem)) for name in names)
        labels = {name: m[1] for name, m in found if m and not NO_CLASS.match(m[1])}
        different = {*map(caseless, labels.values())}
        are_classes = different & classes if classes else 2 <= len(different) <= len(labels) / 2
        if are_classes and len(labels) > len(names) / 2:
            return labels
    return {}
