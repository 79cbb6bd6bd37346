"""What a table is taken to mean. It is immutable: each correction returns a new reading."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnviz.data.numbers import Mark, Meanings, either
from nnviz.data.tables import guesses, making
from nnviz.data.tables.contents import Content, contents_of
from nnviz.data.tables.guesses import Kind, Role, Type
from nnviz.data.tables.header import same_name
from nnviz.data.tables.layout import Layout, layout_of, rows_named
from nnviz.data.tables.sheets import Sheet, Watcher, part, unwatched
from nnviz.data.tasks import Task
from nnviz.problems import InputError, check_file, listed

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", *WORKBOOKS)  # For a file dialog.


class Choices(NamedTuple):
    """What the user says about a table. Whatever is left out is guessed."""

    targets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    kind: Kind | None = None


class Column(NamedTuple):
    name: str
    role: Role
    type: Type
    why: str | None = None  # If it was the guess to ignore it.


@dataclass(frozen=True, eq=False)
class Reading:
    sheets: tuple[Sheet, ...]
    sheet: int
    layout: Layout
    contents: tuple[Content, ...]
    columns: tuple[Column, ...]
    kind: Kind
    decimal: Mark | None = None  # None lets each column show its own.
    skips_uneven: bool = False  # Otherwise a row with a cell too few or too many is an error.

    def with_sheet(self, sheet: int, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.sheets, watcher, sheet, None, self.decimal)

    def with_header(self, header: bool, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.sheets, watcher, self.sheet, header, self.decimal)

    def with_decimal(self, decimal: Mark | None, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.sheets, watcher, self.sheet, self.layout.has_header, decimal)

    def skipping_uneven(self, skips: bool = True) -> "Reading":
        return replace(self, skips_uneven=skips)

    def with_column(self, k: int, role: Role | None = None, type: Type | None = None) -> "Reading":
        """The kind of task follows. Only numbers can share the role of target."""
        columns, old = list(self.columns), self.columns[k]
        role = role or ("ignored" if type == "date" else old.role)
        type = type or old.type
        if type == "date" and role != "ignored":
            type = "category" if self.contents[k].strays.any() else "number"
        columns[k] = Column(old.name, role, type)
        if role == "target" and old.role != "target":
            is_alone = type != "number" or self.kind != "regression"
            for i, other in enumerate(self.columns):
                if other.role == "target" and is_alone:
                    columns[i] = other._replace(role="input")
        reading = replace(self, columns=tuple(columns))
        targets = reading.places("target")
        is_same_target = targets == self.places("target") and k not in targets
        if is_same_target and (self.kind == "sequence") != bool(reading.places("input")):
            return reading  # The user's choice of kind still makes sense.
        return replace(reading, kind=reading._likely_kind())

    def with_targets(self, *names: str) -> "Reading":
        """With just these targets, each given by its name or its number, counted from 1."""
        places, columns = [self._place(name) for name in names], list(self.columns)
        for k, column in enumerate(columns):
            if k in places:
                type_ = "category" if column.type == "date" else column.type
                columns[k] = Column(column.name, "target", type_)
            elif column.role == "target":
                columns[k] = column._replace(role="input")
        reading = replace(self, columns=tuple(columns))
        return replace(reading, kind=reading._likely_kind())

    def with_kind(self, kind: Kind) -> "Reading":
        """A sequence has no inputs, so they are set aside, and come back with another kind."""
        columns = list(self.columns)
        for k, column in enumerate(columns):
            if kind == "sequence" and column.role == "input":
                columns[k] = column._replace(role="ignored", why=BESIDE_A_SEQUENCE)
            elif kind != "sequence" and column.why == BESIDE_A_SEQUENCE:
                columns[k] = column._replace(role="input", why=None)
        return replace(self, columns=tuple(columns), kind=kind)

    def with_choices(self, choices: Choices) -> "Reading":
        reading = self.with_targets(*choices.targets) if choices.targets else self
        for name in choices.ignored:
            reading = reading.with_column(reading._place(name), "ignored")
        return reading.with_kind(choices.kind) if choices.kind else reading

    def places(self, role: Role) -> list[int]:
        return [k for k, column in enumerate(self.columns) if column.role == role]

    @cached_property
    def task(self) -> Task:
        """Raises an InputError that says what to change, if the reading makes no task."""
        if not self.skips_uneven:
            self.layout.check_even()
        inputs, targets = (
            [(self.contents[k], self.columns[k].type) for k in self.places(role)]
            for role in ("input", "target")
        )
        clocks = [
            content
            for content, column in zip(self.contents, self.columns, strict=True)
            if column.type == "date" or column.why == BESIDE_A_SEQUENCE
        ]
        return making.task_of(self.kind, inputs, targets, clocks, self._notes())

    @property
    def problem(self) -> str | None:
        """Why there is no task, if there is none."""
        try:
            self.task  # noqa: B018
        except InputError as error:
            return str(error)
        return None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes()) if self.problem else self.task.notes

    def _notes(self) -> list[str]:
        notes, sheet = list(self.layout.notes), self.sheets[self.sheet]
        if sheet.separator is None and len(self.sheets) > 1:
            notes.insert(0, f"Of {len(self.sheets)} sheets, {sheet.name!r} was read.")
        if self.skips_uneven and len(self.layout.uneven):
            notes.append(
                f"Skipped for too few or too many cells: {rows_named(self.layout.uneven)}."
            )
        if ignored := [f"{c.name!r} ({c.why})" for c in self.columns if c.why]:
            notes.append(f"Ignored: {listed(ignored)}.")
        return notes

    def _likely_kind(self) -> Kind:
        targets = self.places("target")
        if len(targets) != 1:
            return "regression" if targets else self.kind
        type_ = self.columns[targets[0]].type
        if type_ == "number" and not self.places("input"):
            return "sequence"
        return guesses.kind_for(self.contents[targets[0]], type_)

    def _place(self, name: str) -> int:
        names = self.layout.names
        for forms, wanted in ((names, name), ([*map(same_name, names)], same_name(name))):
            if wanted in forms:
                return forms.index(wanted)
        if name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        raise InputError(
            f"There is no column {name!r}. There are {listed([*map(repr, names)], 20)}."
        )


BESIDE_A_SEQUENCE = "beside a sequence"


def read_file(path: Path, watcher: Watcher = unwatched) -> Reading:
    return reading_of(file_sheets(path, part(watcher, 0, 0.5)), part(watcher, 0.5, 1))


def read_text(text: str, watcher: Watcher = unwatched) -> Reading:
    from nnviz.data.tables.text import pasted_sheets

    return reading_of(pasted_sheets(text, part(watcher, 0, 0.5)), part(watcher, 0.5, 1))


def file_sheets(path: Path, watcher: Watcher = unwatched) -> tuple[Sheet, ...]:
    """The readers are imported only here, since they would slow the window's launch."""
    check_file(path)
    if path.suffix.lower() in WORKBOOKS:
        from nnviz.data.tables.workbooks import workbook_sheets

        return workbook_sheets(path, watcher)
    from nnviz.data.tables import text

    return text.file_sheets(path, watcher)


def likeliest_sheet(sheets: tuple[Sheet, ...]) -> int:
    """The first, unless it is only a cover for a larger one."""
    if not sheets:
        raise InputError("There is nothing in it.")
    sizes = [sheet.cells.size for sheet in sheets]
    return next(k for k, size in enumerate(sizes) if size >= min(max(sizes) / 3, 40))


def reading_of(
    sheets: tuple[Sheet, ...],
    watcher: Watcher = unwatched,
    sheet: int | None = None,
    header: bool | None = None,
    decimal: Mark | None = None,
    known: Mapping[int, Meanings] = {},
) -> Reading:
    """The first guess at whatever is not given."""
    sheet = likeliest_sheet(sheets) if sheet is None else sheet
    layout = layout_of(_upright(sheets[sheet]), header)
    contents = contents_of(layout, decimal, part(watcher, 0, 0.9), known)
    columns = []
    for k, content in enumerate(contents):
        type_ = guesses.type_of(content)
        why = guesses.why_useless(content, type_, len(contents) - 1)
        columns.append(Column(content.name, "ignored" if why else "input", type_, why))
        watcher(0.9 + 0.1 * (k + 1) / len(contents))
    reading = Reading(sheets, sheet, layout, contents, tuple(columns), "regression", decimal)
    if not (useful := [contents[k] for k in reading.places("input")]):
        return reading
    target = guesses.target_among(useful)
    reading = reading.with_targets(target.name)
    is_numeric = columns[target.column].type == "number"
    others = [content for content in useful if content is not target and content.varies]
    if is_numeric and guesses.tells_time(others):
        return reading.with_kind("sequence")
    return reading


def _upright(sheet: Sheet) -> Sheet:
    """A lone row of numbers is a sequence, like a lone column."""
    rows = np.flatnonzero(sheet.lengths)
    if len(rows) != 1 or np.isnan(either(sheet.cells[rows[0], sheet.cells.shape[1] // 2])):
        return sheet
    return replace(
        sheet, cells=sheet.cells[rows].T, lengths=np.ones(sheet.cells.shape[1], np.int64)
    )
