"""Pinning runs, to compare them with later ones. A run holds its pins, and saves them with it."""

from collections.abc import Iterable
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from nnviz.data.difference import ROW_FIELDS
from nnviz.data.tasks import Task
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
    return one is other or (one.kind == other.kind and one.is_like(other))  # type: ignore[arg-type]


def _has_same_rows(one: Task, other: Task) -> bool:
    return one.changes_from(other).keys().isdisjoint({"kind", *ROW_FIELDS})
