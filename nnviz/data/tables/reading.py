"""What a table is taken to mean. It is immutable: each correction returns a new reading."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from nnviz.data.numbers import Mark
from nnviz.data.source import Source, sha256_of
from nnviz.data.tables.cells import Sheet, Watcher, part, unwatched
from nnviz.data.tables.dates import Order
from nnviz.data.tables.layout import Layout, layout_of, likeliest_sheet, rows_named
from nnviz.data.tables.notations import columns_of, dialect_of
from nnviz.data.tables.roles import Kind
from nnviz.data.tables.table import Table, first_uses
from nnviz.data.tables.text import pasted_sheets, text_sheets
from nnviz.data.tables.time_across import with_time_down
from nnviz.data.tasks import KINDS, Task
from nnviz.problems import InputError, check_file

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", *WORKBOOKS)  # For a dialog.


class Choices(NamedTuple):
    """What the user says about a table. Whatever is left out is guessed."""

    targets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    kind: Kind | Literal["text"] | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    dates: Order | None = None
    sheet: int | None = None
    header: bool | None = None
    group: str | None = None


class Origin(NamedTuple):
    sheets: tuple[Sheet, ...]
    path: Path | None = None  # None for pasted text.
    sha256: str = ""
    content: bytes = b""  # Of a text file, to decode again even if it has moved or changed.


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading(Table):
    """A table, with the cells that it came from and what the user has said about them."""

    origin: Origin
    choices: Choices
    layout: Layout
    skips_uneven: bool = False  # Otherwise a row with a cell too few or too many is an error.

    def with_sheet(self, sheet: int, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.origin, self.choices._replace(sheet=sheet, header=None), watcher)

    def with_header(self, header: bool, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.origin, self.choices._replace(header=header), watcher)

    def with_encoding(self, encoding: str | None, watcher: Watcher = unwatched) -> "Reading":
        return _decoded(self.origin, self.choices._replace(encoding=encoding), watcher)

    def with_decimal(self, decimal: Mark | None, watcher: Watcher = unwatched) -> "Reading":
        return _guessed(self.origin, self.choices._replace(decimal=decimal), self.layout, watcher)

    def with_dates(self, order: Order | None) -> "Reading":
        return replace(self, choices=self.choices._replace(dates=order))

    def skipping_uneven(self, skips: bool = True) -> "Reading":
        return replace(self, skips_uneven=skips)

    @cached_property
    def task(self) -> Task:
        """Raises an InputError that says what to change, if the reading makes no task."""
        if not self.skips_uneven:
            self.layout.check_even()
        path, dialect = self.origin.path, dialect_of(self.layout.sheet.separator, self.columns)
        try:
            fields, rows = self.fields(self._layout_notes(), self.choices.dates, dialect.decimal)
        except InputError as error:  # The cause may be a wrong guess at the encoding or the sheet.
            doubts = [note for note in self.layout.sheet.notes if note not in str(error)]
            raise InputError(" ".join([str(error), *doubts])) from None
        source = Source.of(
            name=path.resolve().name if path else "",
            sha256=self.origin.sha256,
            dialect=dialect,
            columns={column.name: "\n".join(column.pieces) for column in self.columns},
            order=[clock.name for clock in self.clocks if self.kind == "sequence"],
        )
        return KINDS[self.kind].of(**fields, source=source, source_rows=rows)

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
        return (*self._layout_notes(), *self.ignored_notes()) if self.problem else self.task.notes

    def _layout_notes(self) -> list[str]:
        notes, uneven = list(self.layout.notes), self.layout.uneven
        if self.skips_uneven and len(uneven):
            notes.append(f"Skipped for too few or too many cells: {rows_named(uneven)}.")
        return notes


def read_file(path: Path, watcher: Watcher = unwatched, choices: Choices = Choices()) -> Reading:
    check_file(path)
    if path.suffix.lower() not in WORKBOOKS:
        return _decoded(Origin((), path, sha256_of(path), path.read_bytes()), choices, watcher)
    sheets = file_sheets(path, watcher=part(watcher, 0, 0.5))
    return reading_of(Origin(sheets, path, sha256_of(path)), choices, part(watcher, 0.5, 1))


def _decoded(origin: Origin, choices: Choices, watcher: Watcher) -> Reading:
    sheets = text_sheets(origin.content, choices.encoding, part(watcher, 0, 0.5))
    return reading_of(origin._replace(sheets=sheets), choices, part(watcher, 0.5, 1))


def read_text(text: str, watcher: Watcher = unwatched, choices: Choices = Choices()) -> Reading:
    sheets = pasted_sheets(text, part(watcher, 0, 0.5))
    sha256 = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return reading_of(Origin(sheets, None, sha256), choices, part(watcher, 0.5, 1))


def file_sheets(
    path: Path, encoding: str | None = None, watcher: Watcher = unwatched, known: Sequence[str] = ()
) -> tuple[Sheet, ...]:
    """New rows to predict come with the `known` names."""
    check_file(path)
    if path.suffix.lower() in WORKBOOKS:
        from nnviz.data.tables.workbooks import workbook_sheets  # Here, for a quick launch.

        return workbook_sheets(path, watcher)
    return text_sheets(path.read_bytes(), encoding, watcher, known)


def reading_of(origin: Origin, choices: Choices, watcher: Watcher = unwatched) -> Reading:
    if choices.sheet is None:
        choices = choices._replace(sheet=likeliest_sheet(origin.sheets, choices.decimal))
    sheet = with_time_down(origin.sheets[choices.sheet or 0], choices.kind == "sequence")
    return _guessed(origin, choices, layout_of(sheet, choices.header), watcher)


def _guessed(origin: Origin, choices: Choices, layout: Layout, watcher: Watcher) -> Reading:
    assert choices.kind != "text", "A text is not read as a table."
    columns = columns_of(layout, choices.decimal, part(watcher, 0, 0.5))
    uses = first_uses(columns, part(watcher, 0.5, 1))
    reading = Reading(columns, uses, origin=origin, choices=choices, layout=layout)
    return reading.with_choices(choices.targets, choices.ignored, choices.kind, choices.group)
