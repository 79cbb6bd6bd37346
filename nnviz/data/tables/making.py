"""From a table's columns to a task, with a note on each thing assumed."""

from collections.abc import Collection, Sequence

import numpy as np

from nnviz.data.numbers import either
from nnviz.data.tables.contents import Content
from nnviz.data.tables.dates import in_time_order
from nnviz.data.tables.guesses import Kind, Type
from nnviz.data.tables.header import same_name
from nnviz.data.tables.layout import rows_named
from nnviz.data.tasks import ClassificationTask, RegressionTask, SequenceTask, Task, in_order
from nnviz.engine.arrays import Array, Mask
from nnviz.problems import InputError, listed

Typed = tuple[Content, Type]


def task_of(
    kind: Kind, inputs: list[Typed], targets: list[Typed], clocks: list[Content], notes: list[str]
) -> Task:
    """`clocks` are the columns that may say in what order a sequence's values come."""
    names = [content.name for content, _ in targets]
    if not targets:
        raise InputError(" ".join(["No column is the target, the thing to learn.", *notes]))
    if len(targets) > 1 and kind != "regression":
        raise InputError(f"A {kind} has one target, not {len(targets)}: {listed(names)}.")
    if not inputs and kind != "sequence":
        raise InputError(" ".join([f"There is no column to learn {names[0]!r} from.", *notes]))
    notes = [f"Read as a {kind} of {listed([*map(repr, names)])}.", *notes]
    for content, type_ in (*inputs, *targets):
        notes += content.number_notes() if type_ == "number" else []
    kept, first = _answered(kind, targets, notes), targets[0][0]
    marks = {
        content.name: content.marks
        for content, type_ in (targets if kind == "sequence" else inputs)
        if type_ == "number" and content.marks not in ({}, {".": "decimals"})
    }
    if kind == "sequence":
        values = _in_order(first.numbers[kept], clocks[:1], kept, notes)
        return SequenceTask.of(values=values, target_names=names, notes=notes, marks=marks)

    rows, categories = np.empty((kept.sum(), len(inputs))), {}
    for k, (content, type_) in enumerate(inputs):
        if type_ == "number":
            rows[:, k] = content.numbers[kept]
        else:
            categories[content.name] = tuple(map(str, in_order({*content.names})))
            rows[:, k] = places(content.texts, categories[content.name])[kept]
            notes += _lookalikes(content, content.names)
    if categories:
        sizes = [f"{name!r} ({len(found)})" for name, found in categories.items()]
        notes.append(f"Categories, with one input for each name: {listed(sizes)}.")
    fields = {"inputs": rows, "categories": categories, "target_names": names, "marks": marks}
    fields["input_names"] = [content.name for content, _ in inputs]
    if kind == "regression":
        values = np.column_stack([content.numbers[kept] for content, _ in targets])
        return RegressionTask.of(**fields, targets=values, notes=notes)
    labels = [text for text, is_kept in zip(first.texts, kept.tolist(), strict=True) if is_kept]
    notes += _lookalikes(first, dict.fromkeys(labels))
    return ClassificationTask.of(**fields, labels=labels, notes=notes)


def places(texts: Sequence[str], categories: Sequence[str]) -> Array:
    """Each text's place among the categories, or NaN."""
    place = {name: float(k) for k, name in enumerate(categories)}
    return np.array([place.get(text, np.nan) for text in texts])


def _answered(kind: Kind, targets: list[Typed], notes: list[str]) -> Mask:
    """The rows that have a value for every target."""
    layout = targets[0][0].layout
    kept = np.ones(len(layout.rows), dtype=bool)
    for content, type_ in targets:
        if type_ == "number":
            kept &= ~np.isnan(content.numbers)
        elif kind == "classification":
            kept &= [text in content.names for text in content.texts]
        else:
            raise InputError(f"A {kind} learns numbers, but {content.name!r} is a {type_}.")
    if not kept.any():
        raise InputError(f"No row has a value for {targets[0][0].name!r}.")
    if len(skipped := layout.rows[~kept]):
        notes.append(
            f"Skipped for having no target, {len(skipped):,} in all: {rows_named(skipped)}."
            + " The values on either side become neighbours." * (kind == "sequence")
        )
    return kept


def _in_order(values: Array, clocks: list[Content], kept: Mask, notes: list[str]) -> Array:
    for clock in clocks:
        if clock.strays.any():
            order = in_time_order(clock.layout.texts(clock.column, kept).tolist())
        else:  # Months or hours may go round and round, so numbers are only ever turned about.
            is_backwards = (np.diff(clock.numbers[kept]) < 0).all()
            order = np.arange(len(values))[::-1] if is_backwards else None
        if order is not None and (np.diff(order) < 0).any():
            notes.append(f"The rows were put in order of {clock.name!r}, earliest first.")
            return values[order]
    return values


def _lookalikes(content: Content, names: Collection[str]) -> list[str]:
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
        rarer = one if content.names[one] < content.names[other] else other
        row = content.layout.rows[content.texts.index(rarer)] + 1
        found.append(f"{one!r} and {other!r} (row {row})")
    return [f"Alike, but kept apart in {content.name!r}: {listed(found)}."] if found else []
