"""Columns, and what is done with each. It is immutable: each correction returns a new table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from nnviz.data.numbers import Mark
from nnviz.data.tables import roles
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.columns import Column, Type
from nnviz.data.tables.dates import Order
from nnviz.data.tables.roles import Kind, Role
from nnviz.data.tables.table_task import (
    Fields,
    Typed,
    diffusion_fields,
    sequence_fields,
    table_fields,
)
from nnviz.data.tables.timeline import clocks_among
from nnviz.data.tables.times_and_groups import group_numbers, row_times
from nnviz.data.tables.words import column_place
from nnviz.engine.arrays import Integers
from nnviz.problems import InputError, listed

BESIDE_A_SEQUENCE = "beside a sequence"


class Use(NamedTuple):
    """What is done with one column."""

    role: Role
    type: Type
    why: str | None = None  # If it is set aside, and not by the user.


def first_uses(columns: Sequence[Column], watcher: Watcher = unwatched) -> tuple[Use, ...]:
    """Each column is an input, unless it is of no use."""
    uses = []
    for k, column in enumerate(columns):
        why = roles.why_useless(column, k, len(columns) - 1)
        uses.append(Use("ignored" if why else "input", column.type, why))
        watcher((k + 1) / len(columns))
    return tuple(uses)


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    uses: tuple[Use, ...]
    kind: Kind = "regression"

    def with_choices(
        self,
        targets: Sequence[str],
        ignored: Sequence[str] = (),
        kind: Kind | None = None,
        group: str | None = None,
    ) -> Self:
        """What the user has not chosen, and the file has not declared, is guessed."""
        table, places = self, [self.place_of(name) for name in targets]
        for k in map(self.place_of, ignored):
            if k in places:
                raise InputError(f"{self.columns[k].name!r} cannot be both the target and ignored.")
            table = table._with_use(k, Use("ignored", self.uses[k].type))
        if group is not None:
            if (k := self.place_of(group)) in places:
                raise InputError(
                    f"{self.columns[k].name!r} cannot be both the target and the group."
                )
            table = table._with_use(k, Use("group", self.uses[k].type))
        free = table.places("input")
        if kind in ("regression", "sequence"):
            free = [k for k in free if self.uses[k].type == "number"] or free
        places = places or [k for k in free if "target" in self.columns[k].declared]
        if free and not places:
            places = [self.columns.index(roles.target_among([self.columns[k] for k in free]))]
        table = table.with_targets(*places)
        if kind == "diffusion" and targets:  # What the user names is the label, whatever it holds.
            return replace(table.with_kind("classification"), kind=kind)
        return table.with_kind(kind) if kind else table

    def with_column(self, k: int, role: Role | None = None, type: Type | None = None) -> Self:
        """The kind of task follows. Only numbers can share the role of target."""
        old = self.uses[k]
        role = role or ("ignored" if type == "date" and old.role != "time" else old.role)
        type = type or old.type
        if type == "date" and role in ("input", "target"):
            type = "category" if self.columns[k].strays.any() else "number"
        table = self._with_use(k, Use(role, type))
        for other in {*self.places("group")} - {k} if role == "group" else ():
            table = table._with_use(other, self.uses[other]._replace(role="ignored"))
        if role == "target" and old.role != "target":
            is_alone = type != "number" or self.kind != "regression"
            return table.with_targets(*([k] if is_alone else table.places("target")))
        if role == "time":
            return table.with_kind("sequence")
        if self.kind == "diffusion":  # It needs no target.
            return table
        targets = table._typed("target")
        is_same_target = targets == self._typed("target")
        if is_same_target and (self.kind == "sequence") != bool(table.places("input")):
            return table  # The user's choice of kind still makes sense.
        if role == "input" and len(targets) == 1:
            return table.with_kind(roles.kind_for(*targets[0]))
        return table.with_kind(table._likely_kind())

    def with_targets(self, *places: int) -> Self:
        """With just these targets. A sequence stays one, if it can."""
        uses = list(self.uses)
        for k, use in enumerate(uses):
            if k in places:
                uses[k] = Use("target", "category" if use.type == "date" else use.type)
            elif use.role == "target":
                uses[k] = use._replace(role="input")
        table = replace(self, uses=tuple(uses))
        if self.kind == "sequence" and [uses[k].type for k in places] == ["number"]:
            return table.with_kind("sequence")
        if self.kind == "diffusion":
            return table
        table = table.with_kind("regression")
        return table.with_kind(table._likely_kind())

    def with_kind(self, kind: Kind) -> Self:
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
        table = replace(self, uses=tuple(uses), kind=kind)
        has_label = self.places("input") and self._likely_kind() == "classification"
        return table.with_targets() if kind == "diffusion" and not has_label else table

    def places(self, role: Role) -> list[int]:
        return [k for k, use in enumerate(self.uses) if use.role == role]

    def place_of(self, name: str) -> int:
        names = [column.name for column in self.columns]
        if (place := column_place(names, name)) < 0:
            there = listed([*map(repr, names)], 20)
            raise InputError(f"There is no column {name!r}. There are {there}.")
        return place

    def fields(
        self, earlier: Sequence[str] = (), order: Order | None = None, decimal: Mark = "."
    ) -> tuple[Fields, Integers]:
        """The keys of its task, and the table's row for each of the task's rows.

        It takes any `earlier` notes, the `order` in its dates, and its usual `decimal` mark.
        """
        kind, inputs, targets = self.kind, self._typed("input"), self._typed("target")
        names, notes = [column.name for column, _ in targets], [*earlier, *self.ignored_notes()]
        self._check_roles(notes)
        if kind != "diffusion":
            notes.insert(0, f"Read as a {kind} of {listed([*map(repr, names)])}.")
        numeric = [column for column, type_ in (*inputs, *targets) if type_ == "number"]
        notes += [note for column in numeric for note in column.number_notes()]
        if kind == "sequence":
            is_alone = BESIDE_A_SEQUENCE not in (use.why for use in self.uses)
            fields, rows = sequence_fields(targets[0], self.clocks, order, is_alone, notes)
        else:
            read = diffusion_fields if kind == "diffusion" else table_fields
            fields, rows = read(kind, inputs, targets, notes)
            fields |= self._split_fields(rows, order)
        plain = [{}, {".": "decimals"}] if decimal == "." else [{}]
        fields |= {
            "target_names": names,
            "notes": notes,
            "marks": {c.name: c.marks for c in numeric if c.marks not in plain},
            "units": {c.name: c.notation.unit for c in numeric if c.notation.unit},
        }
        return fields, rows

    def _split_fields(self, rows: Integers, order: Order | None) -> Fields:
        """Groups and times become numbers, so that no name or date need be saved."""
        fields: Fields = {}
        for column, _ in self._typed("group"):
            fields |= {"group_name": column.name, "groups": group_numbers(column.texts)[rows]}
        others = [self.columns[k] for k in (*self.places("ignored"), *self.places("input"))]
        found, inputs = row_times(others, order), [c.name for c, _ in self._typed("input")]
        if found and inputs != [found[0]]:  # As the only input, it is the axis of a curve.
            fields |= {"split": "time", "time_name": found[0], "times": found[1][rows]}
        return fields

    @property
    def clocks(self) -> list[Column]:
        return [self.columns[k] for k in self.places("time")]

    def ignored_notes(self) -> list[str]:
        named = zip(self.columns, self.uses, strict=True)
        ignored = [f"{c.name!r} ({use.why})" for c, use in named if use.why and use.role != "time"]
        return [f"Ignored: {listed(ignored)}."] if ignored else []

    def _check_roles(self, notes: list[str]) -> None:
        """The `notes` may explain why a column is missing."""
        kind, names = self.kind, [column.name for column, _ in self._typed("target")]
        if not names and kind != "diffusion":
            raise InputError(" ".join(["No column is the target, the thing to learn.", *notes]))
        if len(names) > 1 and kind != "regression":
            raise InputError(f"A {kind} has one target, not {len(names)}: {listed(names)}.")
        if self.places("group") and kind == "sequence":
            raise InputError("A sequence is tested on its end, so it cannot have groups.")
        if not self.places("input") and kind not in ("sequence", "diffusion"):
            if self._has_prose:
                notes = ["Free text cannot be an input, only numbers and categories.", *notes]
            raise InputError(" ".join([f"There is no column to learn {names[0]!r} from.", *notes]))

    @property
    def _has_prose(self) -> bool:
        return any(use.why in (roles.FREE_TEXT, "remarks") for use in self.uses)

    def _typed(self, role: Role) -> list[Typed]:
        return [(self.columns[k], self.uses[k].type) for k in self.places(role)]

    def _with_use(self, k: int, use: Use) -> Self:
        return replace(self, uses=(*self.uses[:k], use, *self.uses[k + 1 :]))

    def _likely_kind(self) -> Kind:
        targets = self._typed("target")
        if len(targets) != 1:
            return "regression" if targets else self.kind
        inputs = [column for column, _ in self._typed("input")]
        dates = [c for c, use in zip(self.columns, self.uses, strict=True) if use.why == "dates"]
        kind = roles.kind_for(*targets[0])
        if kind == "classification" and self._has_prose and not inputs:
            return kind  # Messages with the labels 0 and 1 are no sequence.
        return (
            "sequence" if targets[0][1] == "number" and roles.only_say_when(inputs, dates) else kind
        )
