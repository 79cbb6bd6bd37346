"""The files of two other teaching tools, which declare their columns: Weka's and Orange's."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from nnviz.data.tables.cells import Sheet, Watcher, gathered
from nnviz.problems import InputError

ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.+?)'|"(.+?)"|([^\s{]+))\s*(.*)""", re.I)
ORANGE_TYPES = {"continuous", "c", "discrete", "d", "string", "s", "text", "time", "t"}
ORANGE_FLAGS = {"class": "target", "c": "target", "": "input"}
ORANGE_FLAGS |= dict.fromkeys(("meta", "m", "ignore", "i", "weight", "w"), "ignored")


def is_weka(lines: Iterable[str]) -> bool:
    statements = (line.strip().lower() for line in lines)
    return next((s for s in statements if s and s[0] != "%"), "").startswith("@relation")


def weka_sheet(lines: Iterable[str], height: int, watcher: Watcher) -> Sheet:
    """The line @data becomes the header, and the lines before it are left blank."""
    declared: dict[str, set[str]] = {}

    def row(line: str) -> list[str]:
        if found := ATTRIBUTE.match(line):
            name = found[1] or found[2] or found[3]
            declared[name] = {"category"} if found[4].startswith("{") else set()
        if line.lower().startswith("@data"):
            return list(declared)
        if line.startswith("{"):
            raise InputError("It is in Weka's sparse form. Save it with every value written out.")
        if line.startswith(("%", "@")):
            return []
        return _values(line)

    return Sheet("", *gathered((row(s.strip()) for s in lines), height, watcher), ",", (), declared)


def _values(line: str) -> list[str]:
    quote = min("'\"", key=lambda mark: (line + "'\"").index(mark))  # Whichever comes first.
    rows: Iterator[list[str]] = csv.reader(
        [line.replace("\t", " ")], quotechar=quote, escapechar="\\", skipinitialspace=True
    )
    return next(rows)


def without_orange_rows(sheet: Sheet) -> Sheet:
    """Under the names, Orange has a row of types and a row of roles."""
    if len(sheet.cells) < 4:
        return sheet
    names, types, flags = sheet.cells[:3].tolist()
    # A category may list its names in place of a type.
    are_types = all(kind in ORANGE_TYPES or " " in kind or not kind for kind in types)
    is_odd = any(kind in ORANGE_TYPES and kind not in sheet.cells[3:60] for kind in set(types))
    if not (are_types and {*flags} <= {*ORANGE_FLAGS} and is_odd):
        return sheet
    declared = {name: {ORANGE_FLAGS[flag]} for name, flag in zip(names, flags, strict=True)}
    for name, kind in zip(names, types, strict=True):
        if kind in ("discrete", "d") or " " in kind:
            declared[name].add("category")
    cells = sheet.cells.copy()
    cells[1:3] = ""
    return replace(sheet, cells=cells, declared=declared)
