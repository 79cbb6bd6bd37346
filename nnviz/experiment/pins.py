"""Pinning runs, to compare them with later ones. A run holds its pins, and saves them with it."""

from collections.abc import Iterable
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from nnviz.data.difference import ROW_FIELDS
from nnviz.data.tasks import SequenceTask, Task, TextTask
from nnviz.experiment.run import Pin, Run
from nnviz.problems import InputError

PIN_NAMES = ascii_uppercase[:7]  # For each task. With the open run, eight are compared.
MOST_PINS = 4 * len(PIN_NAMES)  # Of all the tasks that a run has had.


def shown(run: Run) -> tuple[Pin, ...]:
    """The pins of its present task. Beside another task, their errors would mean nothing."""
    by_name = {
        pin.name: pin for pin in run.pins if is_same_task(pin.run.setup.task, run.setup.task)
    }
    return tuple(by_name.values())


def pinned(run: Run) -> Run:
    """The run with itself, as it is now, among its pins."""
    if run.epoch == 0:
        raise InputError("There is nothing to pin yet. Train the network first.")
    pins = shown(run)
    if any(np.array_equal(pin.run.state.parameters, run.state.parameters) for pin in pins):
        return run
    if len(pins) == len(PIN_NAMES):
        raise InputError(f"{len(pins)} runs are pinned already. Unpin one in Compare.")
    if len(run.pins) >= MOST_PINS:
        raise InputError(f"{MOST_PINS} runs are pinned already, on several tasks. Unpin some.")
    name = min(set(PIN_NAMES) - {pin.name for pin in pins})
    return replace(run, pins=(*run.pins, Pin(name, replace(run, pins=()))))


def unpinned(run: Run, name: str | None = None) -> Run:
    """Without one of the pins that are shown, or without all of them."""
    gone = [pin for pin in shown(run) if name in (None, pin.name)]
    return replace(run, pins=tuple(pin for pin in run.pins if pin not in gone)) if gone else run


def with_pins_from(run: Run, others: Iterable[Run]) -> Run:
    """The run with the pins that are on its very data, from the first of the others to have any."""
    for other in others:
        if pins := [
            pin for pin in other.pins if _has_same_rows(pin.run.start.task, run.start.task)
        ]:
            return replace(run, pins=tuple(pins))
    return run


def is_same_task(one: Task, other: Task) -> bool:
    """Of two tasks that edits lead between: is the same thing being learned?

    It is after an edit to some rows, to the inputs or to a setting. It is not with another
    target, another generated shape, another sequence or another text.
    """
    if one is other or one.kind != other.kind:
        return one is other
    if isinstance(one, TextTask) or isinstance(other, TextTask):
        old_words, new_words = (set(task.fields()["text"].split()) for task in (one, other))
        is_alike = 2 * len(old_words & new_words) > max(len(old_words), len(new_words))
        return is_alike or old_words == new_words
    if isinstance(one, SequenceTask) or isinstance(other, SequenceTask):
        old, new = (np.unique(task.fields()["values"]) for task in (one, other))
        return 2 * len(np.intersect1d(old, new)) > max(len(old), len(new))
    if one.generator and other.generator:
        return one.generator.shape == other.generator.shape
    is_renamed = one.changes_from(other).keys().isdisjoint({"labels", "targets"})
    return one.target_names == other.target_names or is_renamed


def _has_same_rows(one: Task, other: Task) -> bool:
    return one.changes_from(other).keys().isdisjoint({"kind", *ROW_FIELDS})
