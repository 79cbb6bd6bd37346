"""From a table's columns to a task, with a note on each thing assumed."""

from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np

from nnviz.data.labels import caseless, in_order
from nnviz.data.numbers import either
from nnviz.data.tables.columns import Column, Type
from nnviz.data.tables.dates import Order
from nnviz.data.tables.layout import rows_named
from nnviz.data.tables.timeline import AS_THEY_STAND, timeline_of, when
from nnviz.data.tables.words import same_name
from nnviz.engine.arrays import Integers, Mask
from nnviz.problems import InputError, listed
from nnviz.schema import read_only

Typed = tuple[Column, Type]
Fields = dict[str, Any]  # Of a task.


def answered(targets: list[Typed], kind: str) -> Mask:
    """The rows that have a value for every target."""
    has_all = np.ones(len(targets[0][0].rows), dtype=bool)
    for column, type_ in targets:
        if type_ == "number":
            has_all &= ~np.isnan(column.numbers)
        elif kind == "classification":
            has_all &= [text in column.names for text in column.texts]
        else:
            raise InputError(f"A {kind} learns numbers, but {column.name!r} is a {type_}.")
    if not has_all.any():
        raise InputError(f"No row has a value for {targets[0][0].name!r}.")
    return has_all


def table_fields(
    kind: str, inputs: list[Typed], targets: list[Typed], notes: list[str]
) -> tuple[Fields, Integers]:
    """For a classification or a regression, and which rows of the table it has."""
    kept, target = answered(targets, kind), targets[0][0]
    if len(skipped := target.rows[~kept]):
        notes.append(
            f"Skipped for having no target, {len(skipped):,} in all: {rows_named(skipped)}."
        )
    rows, categories = np.empty((kept.sum(), len(inputs))), {}
    for k, (column, type_) in enumerate(inputs):
        if type_ == "number":
            rows[:, k] = column.numbers[kept]
        else:
            usual = _usual_spellings(column, notes)
            if len(skipped):  # A name in a skipped row would be saved, and never learned from.
                usual = {text: usual[text] for text in usual.keys() & compress(column.texts, kept)}
            categories[column.name] = tuple(map(str, in_order({*usual.values()})))
            places = {name: k for k, name in enumerate(categories[column.name])}
            place = {text: places[name] for text, name in usual.items()}
            rows[:, k] = np.array([place.get(text, np.nan) for text in column.texts])[kept]
            notes += _lookalikes(column, categories[column.name])
    if categories:
        sizes = [f"{name!r} ({len(found)})" for name, found in categories.items()]
        notes.append(f"Categories, with one input for each name: {listed(sizes)}.")
    names = [column.name for column, _ in inputs]
    fields: Fields = {"inputs": read_only(rows), "input_names": names, "categories": categories}
    if kind == "regression":
        fields["targets"] = np.column_stack([column.numbers[kept] for column, _ in targets])
    else:
        usual = _usual_spellings(target, notes)
        fields["labels"] = [usual.get(text, text) for text in compress(target.texts, kept)]
        notes += _lookalikes(target, dict.fromkeys(fields["labels"]))
    return fields, np.flatnonzero(kept)


def diffusion_fields(
    kind: str, inputs: list[Typed], targets: list[Typed], notes: list[str]
) -> tuple[Fields, Integers]:
    """Its target is a label. It makes only numbers, and would learn to make a filled gap too."""
    numbers = [typed for typed in inputs if typed[1] == "number"]
    if not numbers:
        raise InputError(" ".join(["There is no column of numbers to make more of.", *notes]))
    names, first = [column.name for column, _ in numbers], numbers[0][0]
    label = f", with {targets[0][0].name!r} as the label" if targets else ""
    notes.insert(0, f"Read for {kind}, to make more rows of {listed([*map(repr, names)])}{label}.")
    if others := [repr(column.name) for column, type_ in inputs if type_ != "number"]:
        notes.append(f"Left out, since it makes only numbers: {listed(others)}.")
    cells = np.column_stack([column.numbers for column, _ in numbers])
    fields, rows = Fields(), np.arange(len(cells))
    if targets:
        fields, rows = table_fields("classification", numbers, targets, notes)
    is_whole = np.asarray(~np.isnan(cells[rows]).any(axis=1))
    if len(skipped := first.rows[rows[~is_whole]]):
        notes.append(f"Skipped for having a gap, {len(skipped):,} in all: {rows_named(skipped)}.")
    if not is_whole.any():
        raise InputError("Every row has a gap. Ignore the columns that are mostly empty.")
    labels = {"labels": [*compress(fields["labels"], is_whole)]} if targets else {}
    return {"inputs": cells[rows[is_whole]], "input_names": names, **labels}, rows[is_whole]


def sequence_fields(
    target: Typed, clocks: list[Column], order: Order | None, is_alone: bool, notes: list[str]
) -> tuple[Fields, Integers]:
    """For a sequence, and the table's row for each value. `is_alone`: no column was set aside."""
    has_value = answered([target], "sequence")
    rows = np.arange(len(has_value))
    if clocks:
        rows = _in_time_order(clocks, has_value, order, is_alone, notes)
    values = np.where(rows >= 0, target[0].numbers[rows], np.nan)
    known = np.flatnonzero(~np.isnan(values))
    span = slice(known[0], known[-1] + 1)
    if holes := len(values[span]) - len(known):
        before = rows[known[np.argmax(np.diff(known) > 1)]]
        notes.append(
            f"Steps with no value, {holes:,} in all, stay as holes. "
            f"The first comes after row {target[0].rows[before] + 1}."
        )
    return {"values": values[span]}, rows[span]


def _in_time_order(
    clocks: list[Column], needed: Mask, order: Order | None, is_alone: bool, notes: list[str]
) -> Integers:
    line, name = timeline_of(clocks, needed, order), listed([repr(c.name) for c in clocks])
    if line.leap is not None:
        before, after = line.rows[line.leap : line.leap + 2].tolist()
        raise InputError(
            f"{name} leaps from {when(clocks, before)} to {when(clocks, after)} in row "
            f"{clocks[0].rows[after] + 1}, which would leave mostly holes. {AS_THEY_STAND}"
        )
    if len(line.repeats):
        row = int(line.repeats[0])
        repeat = f"Row {clocks[0].rows[row] + 1} repeats the time {when(clocks, row)} in {name}"
        if len(line.repeats) > len(needed) / 10 and not (line.is_sorted and is_alone):
            raise InputError(f"{repeat}, but a sequence has one row for each. {AS_THEY_STAND}")
        notes.append(f"{repeat}. Such rows were taken one after another.")
    elif not line.is_even and len(line.rows) > 2:
        notes.append(f"The times in {name} are not evenly spaced, so each row is one step.")
    if (np.diff(line.rows[line.rows >= 0]) < 0).any():
        notes.append(f"The rows were put in order of {name}, earliest first.")
    return line.rows


def _usual_spellings(column: Column, notes: list[str]) -> dict[str, str]:
    """Names that differ only in their capitals are one name, spelled as it most often is."""
    first: dict[str, str] = {}
    usual = {name: first.setdefault(caseless(name), name) for name, _ in column.names.most_common()}
    if others := [f"{text!r} as {name!r}" for text, name in usual.items() if text != name]:
        notes.append(f"In {column.name!r}, capitals were passed over to read {listed(others)}.")
    return usual


def _lookalikes(column: Column, names: Collection[str]) -> list[str]:
    """A note on names that may be one name, typed in two ways."""
    first: dict[str | float, str] = {}
    pairs = []
    for name in names:
        value = either(name)
        form = same_name(name)
        if (other := first.setdefault(form if np.isnan(value) else value, name)) != name:
            pairs.append((other, name))
    found = []
    for one, other in pairs[:3]:
        rarer = one if column.names[one] < column.names[other] else other
        row = column.rows[column.texts.index(rarer)] + 1
        found.append(f"{one!r} and {other!r} (row {row})")
    return [f"Alike, but kept apart in {column.name!r}: {listed(found)}."] if found else []
