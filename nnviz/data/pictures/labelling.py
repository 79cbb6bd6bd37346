"""Each picture's class and part, from its folders, from its own name, or from a table of labels."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from nnviz.data.labels import caseless
from nnviz.data.numbers import is_gap
from nnviz.data.pictures.listing import File, Name
from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.data.tables.reading import file_sheets
from nnviz.data.tables.words import column_place, means, words_in
from nnviz.problems import InputError, listed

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
ALSO_LABELS = "category", "breed", "class name", "classes", "type"


class Place(NamedTuple):
    label: str | None
    part: int = TRAINING


Places = dict[Name, Place]
Index = dict[str, list[Name]]


@lru_cache(1024)
def _part_named(name: str) -> int | None:
    """Such as `Test`, `seg_train`, `trainingSet` or `val2017`."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    parts = [
        part
        for part, known in PART_WORDS.items()
        if any(re.fullmatch(f"({known})(set|data|images)?", word) for word in words)
    ]
    return parts[0] if len(parts) == 1 else None


def _part_in(names: Iterable[str]) -> int | None:
    return next((part for part in map(_part_named, names) if part is not None), None)


def places_of(names: list[Name], in_tables: Places, known: Collection[str] = ()) -> Places:
    """`in_tables` is what a table says of them, and `known` has a trained network's classes."""
    parts = _parts(names, in_tables)
    places = _places(parts, in_tables, known) if in_tables or len({*parts.values()}) > 1 else {}
    if len({label for label, part in places.values() if label and part == TRAINING}) < 2:
        # A folder called train may also be a class, beside bus and car.
        plain = _places(dict.fromkeys(names, TRAINING), in_tables, known)
        labels = {place.label for place in plain.values() if place.label}
        if not places or any(_part_named(label) is None for label in labels):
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


def _parts(names: list[Name], in_tables: Places) -> dict[Name, int]:
    """Beside a folder for training, the pictures that are in no part's folder are left out."""
    top = len(commonprefix([name.parent.parts for name in names]))  # noqa: RUF071 (of lists)
    parts = {name: _part_in(name.parent.parts[top:]) for name in names}
    parts |= {name: place.part for name, place in in_tables.items()}
    if TRAINING in parts.values() and len({*parts.values()} - {None}) > 1:
        return {name: part for name, part in parts.items() if part is not None}
    # Without one, a folder called test is a part only if it has classes of its own.
    held_out = {
        name: part
        for name, part in parts.items()
        if part and (name in in_tables or len(name.parent.parts) > top + 1)
    }
    return {name: held_out.get(name, TRAINING) for name in names}


def _places(parts: Mapping[Name, int], in_tables: Places, known: Collection[str]) -> Places:
    members = defaultdict[int, list[Name]](list)
    for name, part in parts.items():
        members[part].append(name)
    places, classes = Places(), {*map(caseless, known)}
    for part, names in sorted(members.items()):
        labels = {name: in_tables[name].label or "" for name in names if name in in_tables}
        labels = labels or _by_folder(names, classes, len(members) > 1) or _by_name(names, classes)
        classes |= {*map(caseless, labels.values())}
        places |= {name: Place(labels.get(name), part) for name in names}
    return places


def _by_folder(names: list[Name], classes: set[str], is_part: bool) -> dict[Name, str]:
    """The classes are the first folders that tell the pictures apart, unless they are known."""
    folders, depth = {name.parent.parts for name in names}, 0
    while level := {caseless(folder[depth]) for folder in folders if len(folder) > depth}:
        # Such as test1 beside test2 or, if no folders are inside them, test_cat beside test_dog.
        are_parts = (is_part or len(level) == 1) and None not in map(_part_named, level)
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


# A table beside the pictures, with a column for their files and another for their classes


def index_of(names: list[Name]) -> Index:
    """The pictures, under each way to write them: with some of their folders, or with no suffix."""
    index: Index = defaultdict(list)
    for name in names:
        for first in range(len(name.parts)):
            ending = "/".join(name.parts[first:]).casefold()
            for key in {ending, ending.removesuffix(name.suffix.casefold())}:
                index[key].append(name)
    return index


def listed_in(table: Name, file: File, index: Index, target: str, is_needed: bool) -> Places:
    """Empty if it gives no labels. Unless it `is_needed`, its header must say that it does."""
    rows = _rows(table, file)
    found = [[_pictures(cell, index) for cell in column] for column in zip(*rows, strict=True)]
    counts = [len({name for names in column for name in names[:1]}) for column in found]
    if not any(counts) or "submission" in table.stem.lower():  # Kaggle's has made-up labels.
        return {}
    files = counts.index(max(counts))
    header = [""] * len(found) if found[files][0] else rows[0]
    body = [(names, row) for names, row in zip(found[files], rows, strict=True) if names]
    cells = {k: {row[k] for _, row in body} for k in range(len(header)) if k != files}
    parts = [k for k in cells if None not in map(_part_named, cells[k])]
    free = [k for k in cells if k not in parts and 1 < len(cells[k]) < len(body)]
    named = [k for k in cells if means(header[k], "label")] or [
        k for k in cells if means(header[k], "target") or words_in(header[k]) in ALSO_LABELS
    ]
    labels = [column_place(header, target)] if target else named[:1] or free * is_needed
    if len(labels) > 1 or (labels and labels[0] not in cells):
        choices = listed([repr(header[k] or k + 1) for k in free])
        raise InputError(f"In {table.name}, call one of these columns 'label': {choices}.")
    places: Places = {}
    for names, row in body if labels else []:
        if is_gap(label := row[labels[0]]):
            continue
        part = _part_in([*(row[k] for k in parts), table.stem])
        name = _meant(names, table, part)
        place = Place(label, part or _part_in(name.parent.parts) or TRAINING)
        if places.setdefault(name, place).label != label:
            raise InputError(f"{table.name} gives {name.name!r} two classes.")
    return places


def _rows(table: Name, file: File) -> list[list[str]]:
    try:
        unpacked = b"" if isinstance(file, Path) else file.read_bytes()
    except Exception:  # Of any kind. Without the table, the pictures might get other classes.
        raise InputError(f"{table.name} is damaged in the zip.") from None
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        if not isinstance(path := file, Path):  # The readers of tables need a real file.
            (path := Path(folder, f"table{table.suffix}")).write_bytes(unpacked)
        for sheet in file_sheets(path):
            return list(sheet.cells[sheet.filled_rows].tolist())
    return []


def _pictures(cell: str, index: Index) -> list[Name]:
    """The cell may have more folders than there are here, if it was written on another computer."""
    parts = cell.casefold().replace("\\", "/").split("/")
    endings = ("/".join(parts[first:]) for first in range(len(parts)))
    return next((index[ending] for ending in endings if ending in index), [])


def _meant(names: list[Name], table: Name, part: int | None) -> Name:
    """Of several with the same name, the one in the table's folder, or in its part."""
    near = [name for name in names if name.is_relative_to(table.parent)] or names
    near = [name for name in near if _part_in(name.parent.parts) == part] or near
    if len(near) > 1:
        raise InputError(f"A row of {table.name} could mean '{near[0]}' or '{near[1]}'.")
    return near[0]
