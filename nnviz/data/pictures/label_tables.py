"""A table beside the pictures, with a column for their files and another for their classes."""

import tempfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from nnviz.data.numbers import is_gap
from nnviz.data.pictures.labelling import Place, Places, part_in, part_named
from nnviz.data.pictures.listing import File, Name
from nnviz.data.split import TRAINING
from nnviz.data.tables.reading import file_sheets
from nnviz.data.tables.words import column_place, means, words_in
from nnviz.problems import InputError, listed

ALSO_LABELS = "category", "breed", "class name", "classes", "type"
Index = dict[str, list[Name]]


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
    parts = [k for k in cells if None not in map(part_named, cells[k])]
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
        part = part_in([*(row[k] for k in parts), table.stem])
        name = _meant(names, table, part)
        place = Place(label, part or part_in(name.parent.parts) or TRAINING)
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
    near = [name for name in near if part_in(name.parent.parts) == part] or near
    if len(near) > 1:
        raise InputError(f"A row of {table.name} could mean '{near[0]}' or '{near[1]}'.")
    return near[0]
