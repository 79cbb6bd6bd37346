"""What a table is taken to mean. It is immutable: each correction returns a new reading."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from nnviz.data.numbers import Mark
from nnviz.data.source import Dialect, Source, sha256_of
from nnviz.data.tables import roles
from nnviz.data.tables.cells import Sheet, Watcher, part, unwatched
from nnviz.data.tables.columns import Column, Type, columns_of, dialect_of
from nnviz.data.tables.dates import Order
from nnviz.data.tables.layout import Layout, layout_of, likeliest_sheet, rows_named
from nnviz.data.tables.roles import Kind, Role
from nnviz.data.tables.table_task import Fields, Typed, sequence_fields, table_fields
from nnviz.data.tables.time_across import with_time_down
from nnviz.data.tables.timeline import clocks_among
from nnviz.data.tables.words import same_name
from nnviz.data.tasks import KINDS, Task
from nnviz.engine.arrays import Integers
from nnviz.problems import InputError, check_file, listed

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".arff", *WORKBOOKS)  # For a dialog.
BESIDE_A_SEQUENCE = "beside a sequence"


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


class Use(NamedTuple):
    """What is done with one column."""

    role: Role
    type: Type
    why: str | None = None  # If it is set aside, and not by the user.


class Origin(NamedTuple):
    sheets: tuple[Sheet, ...]
    path: Path | None = None  # None for pasted text.
    sha256: str = ""


@dataclass(frozen=True, eq=False)
class Reading:
    origin: Origin
    choices: Choices
    layout: Layout
    columns: tuple[Column, ...]
    uses: tuple[Use, ...]
    kind: Kind = "regression"
    skips_uneven: bool = False  # Otherwise a row with a cell too few or too many is an error.

    def with_sheet(self, sheet: int, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.origin, self.choices._replace(sheet=sheet, header=None), watcher)

    def with_header(self, header: bool, watcher: Watcher = unwatched) -> "Reading":
        return reading_of(self.origin, self.choices._replace(header=header), watcher)

    def with_encoding(self, encoding: str | None, watcher: Watcher = unwatched) -> "Reading":
        assert self.origin.path
        return read_file(self.origin.path, watcher, self.choices._replace(encoding=encoding))

    def with_decimal(self, decimal: Mark | None, watcher: Watcher = unwatched) -> "Reading":
        return _guessed(self.origin, self.choices._replace(decimal=decimal), self.layout, watcher)

    def with_dates(self, order: Order | None) -> "Reading":
        return replace(self, choices=self.choices._replace(dates=order))

    def skipping_uneven(self, skips: bool = True) -> "Reading":
        return replace(self, skips_uneven=skips)

    def with_column(self, k: int, role: Role | None = None, type: Type | None = None) -> "Reading":
        """The kind of task follows. Only numbers can share the role of target."""
        old = self.uses[k]
        role = role or ("ignored" if type == "date" and old.role != "time" else old.role)
        type = type or old.type
        if type == "date" and role in ("input", "target"):
            type = "category" if self.columns[k].strays.any() else "number"
        reading = self._with_use(k, Use(role, type))
        if role == "target" and old.role != "target":
            is_alone = type != "number" or self.kind != "regression"
            return reading.with_targets(*([k] if is_alone else reading.places("target")))
        if role == "time":
            return reading.with_kind("sequence")
        targets = reading._typed("target")
        is_same_target = targets == self._typed("target")
        if is_same_target and (self.kind == "sequence") != bool(reading.places("input")):
            return reading  # The user's choice of kind still makes sense.
        if role == "input" and len(targets) == 1:
            return reading.with_kind(roles.kind_for(*targets[0]))
        return reading.with_kind(reading._likely_kind())

    def with_targets(self, *places: int) -> "Reading":
        """With just these targets. A sequence stays one, if it can."""
        uses = list(self.uses)
        for k, use in enumerate(uses):
            if k in places:
                uses[k] = Use("target", "category" if use.type == "date" else use.type)
            elif use.role == "target":
                uses[k] = use._replace(role="input")
        reading = replace(self, uses=tuple(uses))
        if self.kind == "sequence" and [uses[k].type for k in places] == ["number"]:
            return reading.with_kind("sequence")
        reading = reading.with_kind("regression")
        return reading.with_kind(reading._likely_kind())

    def with_kind(self, kind: Kind) -> "Reading":
        """A sequence has no inputs, so they are set aside, and come back with another kind."""
        uses = list(self.uses)
        free = [k for k, use in enumerate(uses) if use.role == "input" or use.why]
        is_new = kind == "sequence" and not self.places("time")
        clocks = clocks_among([self.columns[k] for k in free]) if is_new else []
        for k, use in enumerate(uses):
            if self.columns[k] in clocks:
                uses[k] = use._replace(role="time")
            elif kind == "sequence" and use.role == "input":
                uses[k] = use._replace(role="ignored", why=BESIDE_A_SEQUENCE)
            elif kind != "sequence" and (use.role == "time" or use.why == BESIDE_A_SEQUENCE):
                why = "dates" if use.type == "date" else use.why
                why = None if why == BESIDE_A_SEQUENCE else why
                uses[k] = Use("ignored" if why else "input", use.type, why)
        return replace(self, uses=tuple(uses), kind=kind)

    def places(self, role: Role) -> list[int]:
        return [k for k, use in enumerate(self.uses) if use.role == role]

    def place_of(self, name: str) -> int:
        """Of the column with this name, or with this number, counted from 1."""
        names = self.layout.names
        for forms, wanted in ((names, name), ([*map(same_name, names)], same_name(name))):
            if wanted in forms:
                return forms.index(wanted)
        if name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        raise InputError(
            f"There is no column {name!r}. There are {listed([*map(repr, names)], 20)}."
        )

    def fields(self) -> tuple[Fields, Integers]:
        """The keys of its task, and the table's row for each of the task's rows."""
        if not self.skips_uneven:
            self.layout.check_even()
        kind, inputs, targets = self.kind, self._typed("input"), self._typed("target")
        names, notes = [column.name for column, _ in targets], self._notes()
        if not targets:
            raise InputError(" ".join(["No column is the target, the thing to learn.", *notes]))
        if len(targets) > 1 and kind != "regression":
            raise InputError(f"A {kind} has one target, not {len(targets)}: {listed(names)}.")
        if not inputs and kind != "sequence":
            raise InputError(" ".join([f"There is no column to learn {names[0]!r} from.", *notes]))
        notes.insert(0, f"Read as a {kind} of {listed([*map(repr, names)])}.")
        numeric = [column for column, type_ in (*inputs, *targets) if type_ == "number"]
        notes += [note for column in numeric for note in column.number_notes()]
        if kind == "sequence":
            clocks = [column for column, _ in self._typed("time")]
            is_alone = BESIDE_A_SEQUENCE not in (use.why for use in self.uses)
            fields, rows = sequence_fields(targets[0], clocks, self.choices.dates, is_alone, notes)
        else:
            fields, rows = table_fields(kind, inputs, targets, notes)
        plain = [{}, {".": "decimals"}] if self._dialect.decimal == "." else [{}]
        fields |= {
            "target_names": names,
            "notes": notes,
            "marks": {c.name: c.marks for c in numeric if c.marks not in plain},
            "units": {c.name: c.notation.unit for c in numeric if c.notation.unit},
        }
        return fields, rows

    @cached_property
    def _dialect(self) -> Dialect:
        return dialect_of(self.layout.sheet, self.columns)

    @cached_property
    def task(self) -> Task:
        """Raises an InputError that says what to change, if the reading makes no task."""
        (fields, rows), path = self.fields(), self.origin.path
        source = Source.of(
            name=path.resolve().name if path else "",
            sha256=self.origin.sha256,
            dialect=self._dialect,
            columns={column.name: "\n".join(column.pieces) for column in self.columns},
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
        return tuple(self._notes()) if self.problem else self.task.notes

    def _notes(self) -> list[str]:
        notes, uneven = list(self.layout.notes), self.layout.uneven
        if self.skips_uneven and len(uneven):
            notes.append(f"Skipped for too few or too many cells: {rows_named(uneven)}.")
        named = zip(self.layout.names, self.uses, strict=True)
        if ignored := [f"{n!r} ({use.why})" for n, use in named if use.why and use.role != "time"]:
            notes.append(f"Ignored: {listed(ignored)}.")
        return notes

    def _typed(self, role: Role) -> list[Typed]:
        return [(self.columns[k], self.uses[k].type) for k in self.places(role)]

    def _with_use(self, k: int, use: Use) -> "Reading":
        return replace(self, uses=(*self.uses[:k], use, *self.uses[k + 1 :]))

    def _likely_kind(self) -> Kind:
        targets = self._typed("target")
        if len(targets) != 1:
            return "regression" if targets else self.kind
        inputs = [column for column, _ in self._typed("input")]
        dates = [c for c, use in zip(self.columns, self.uses, strict=True) if use.why == "dates"]
        if targets[0][1] == "number" and roles.only_say_when(inputs, dates):
            return "sequence"
        return roles.kind_for(*targets[0])


def read_file(path: Path, watcher: Watcher = unwatched, choices: Choices = Choices()) -> Reading:
    sheets = file_sheets(path, choices.encoding, part(watcher, 0, 0.5))
    return reading_of(Origin(sheets, path, sha256_of(path)), choices, part(watcher, 0.5, 1))


def read_text(text: str, watcher: Watcher = unwatched, choices: Choices = Choices()) -> Reading:
    from nnviz.data.tables.text import pasted_sheets

    sheets = pasted_sheets(text, part(watcher, 0, 0.5))
    sha256 = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return reading_of(Origin(sheets, None, sha256), choices, part(watcher, 0.5, 1))


def file_sheets(
    path: Path, encoding: str | None = None, watcher: Watcher = unwatched
) -> tuple[Sheet, ...]:
    """The readers are imported only here, since they would slow the window's launch."""
    check_file(path)
    if path.suffix.lower() in WORKBOOKS:
        from nnviz.data.tables.workbooks import workbook_sheets

        return workbook_sheets(path, watcher)
    from nnviz.data.tables.text import text_sheets

    return text_sheets(path, encoding, watcher)


def reading_of(origin: Origin, choices: Choices, watcher: Watcher = unwatched) -> Reading:
    if choices.sheet is None:
        choices = choices._replace(sheet=likeliest_sheet(origin.sheets, choices.decimal))
    sheet = with_time_down(origin.sheets[choices.sheet or 0], choices.kind == "sequence")
    return _guessed(origin, choices, layout_of(sheet, choices.header), watcher)


def _guessed(origin: Origin, choices: Choices, layout: Layout, watcher: Watcher) -> Reading:
    columns = columns_of(layout, choices.decimal, part(watcher, 0, 0.5))
    return first_guess(origin, choices, layout, columns, part(watcher, 0.5, 1))


def first_guess(
    origin: Origin,
    choices: Choices,
    layout: Layout,
    columns: tuple[Column, ...],
    watcher: Watcher = unwatched,
) -> Reading:
    """At whatever the user has not chosen and the file has not declared."""
    uses = []
    declared = [layout.sheet.declared.get(name, set()) for name in layout.names]
    for k, column in enumerate(columns):
        type_: Type = "category" if "category" in declared[k] else column.type
        why = roles.why_useless(column, type_, k, len(columns) - 1)
        why = "as the file says" if "ignored" in declared[k] else why
        uses.append(Use("ignored" if why else "input", type_, why))
        watcher((k + 1) / len(columns))
    reading = Reading(origin, choices, layout, columns, tuple(uses))
    targets = [reading.place_of(name) for name in choices.targets]
    for k in map(reading.place_of, choices.ignored):
        if k in targets:
            raise InputError(f"{layout.names[k]!r} cannot be both the target and ignored.")
        reading = reading._with_use(k, Use("ignored", uses[k].type))
    free = reading.places("input")
    if choices.kind in ("regression", "sequence"):
        free = [k for k in free if uses[k].type == "number"] or free
    targets = targets or [k for k in free if "target" in declared[k]]
    if free and not targets:
        targets = [columns.index(roles.target_among([columns[k] for k in free]))]
    reading = reading.with_targets(*targets)
    assert choices.kind != "text", "A text is not read as a table."
    return reading.with_kind(choices.kind) if choices.kind else reading
