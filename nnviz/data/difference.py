"""One task as its difference from another, so that a table is held once, however often edited."""

from typing import Any

import numpy as np

from nnviz.data.copies import as_keys
from nnviz.data.tasks import SPLIT_FIELDS, Task
from nnviz.engine.arrays import Integers, Mask
from nnviz.problems import InputError, check_limit
from nnviz.schema import Rows, Schema, Several, as_array, read_only

# Those with an item for each row.
ROW_FIELDS = "inputs", "targets", "labels", "values", "text", "source_rows", *SPLIT_FIELDS


class Difference(Schema):
    """The rows are picked from the other task's, followed by the new ones in `keys`."""

    columns: Several[int] | None = None  # The inputs that stay, if not all.
    stretches: Rows | None = None  # Of picked rows: (first, count) for each. None picks all.
    keys: dict[str, Any]  # The fields that differ, as a file has them.

    @staticmethod
    def between(base: Task, task: Task) -> "Difference | None":
        """None if the task shares less than half of its rows with the base."""
        if type(task) is not type(base) or task.is_autoencoder != base.is_autoencoder:
            return None
        if not _rows(task):  # Its rows are all made from something else, such as a text.
            return Difference(keys=task.model_dump(include=set(task.changes_from(base))))
        columns = _columns_of(base, task)
        old, own = _rows(base, columns), _rows(task)
        if old.keys() != own.keys():
            return None
        changed = task.changes_from(base).keys()
        keys = task.model_dump(include=changed - own.keys())
        if changed.isdisjoint(own):
            return Difference(keys=keys)
        same = _same_rows(old, own)  # After edits to cells alone, that saves a slow search.
        places = (
            np.where(same, np.arange(len(same)), -1) if same.mean() > 0.99 else _places(old, own)
        )
        new = np.flatnonzero(places < 0)
        if 2 * len(new) > len(places):
            return None
        places[new] = _count(old) + np.arange(len(new))
        firsts = np.flatnonzero(np.diff(places, prepend=-2) != 1)
        stretches = np.column_stack([places[firsts], np.diff(firsts, append=len(places))])
        if len(new):
            added = {name: _picked(items, new) for name, items in own.items()}
            keys |= task.model_copy(update=added).model_dump(include=set(added))
        return Difference.of(columns=columns, stretches=stretches, keys=keys)

    def applied(self, base: Task) -> Task:
        if self.stretches is None:
            return base.but(**self.keys)
        try:
            rows = {
                name: _followed_by(items, self.keys.get(name))
                for name, items in _rows(base, self.columns).items()
            }
            stretches = [range(int(first), int(first + count)) for first, count in self.stretches]
            limit = "pixel values" if base.is_pictures else "table cells"
            first_row = next(iter(rows.values()))[0]
            check_limit(sum(map(len, stretches)) * np.size(first_row), limit)
            places = np.concatenate([np.arange(one.start, one.stop) for one in stretches])
            picked = {name: _picked(items, places) for name, items in rows.items()}
        except InputError:
            raise
        except (ValueError, IndexError, TypeError, OverflowError):
            raise InputError("A saved change does not fit the table that it was made to.") from None
        return base.but(**self.keys | picked)


def places_in(base: Task, task: Task) -> Integers:
    """For each row of the task, the place of the same row in the base, or -1 if it has none."""
    return _places(_rows(base), _rows(task))


def _places(old: dict[str, Any], own: dict[str, Any]) -> Integers:
    old_keys = _row_keys(old)
    place_of = {key: place for place, key in enumerate(old_keys)}
    places, following = [], 0
    for key in _row_keys(own):
        # Of several copies of a row, the next in line is the one that keeps a stretch going.
        is_next = following < len(old_keys) and old_keys[following] == key
        place = following if is_next else place_of.get(key, -1)
        places.append(place)
        following = following + 1 if place < 0 else place + 1
    return np.array(places)


def _same_rows(old: dict[str, Any], own: dict[str, Any]) -> Mask:
    """For each row: is it as the row in the same place was?"""
    same = np.full(_count(own), _count(old) == _count(own))
    for name in own if same.any() else ():
        if isinstance(own[name], tuple):
            same &= np.array(own[name], object) == np.array(old[name], object)
        elif own[name].shape == old[name].shape:  # Compared as bits, so that NaN equals NaN.
            same &= (own[name].view(int) == old[name].view(int)).reshape(len(same), -1).all(axis=1)
        else:
            same[:] = False
    return same


def _row_keys(rows: dict[str, Any]) -> list[tuple[Any, ...]]:
    """For each row, something that can be looked up in a dict."""
    parts = [items if isinstance(items, tuple) else as_keys(items) for items in rows.values()]
    return list(zip(*parts, strict=True))


def _rows(task: Task, columns: tuple[int, ...] | None = None) -> dict[str, Any]:
    fields = task.fields()
    # An autoencoder's targets are a word, and not rows.
    rows = {n: fields[n] for n in ROW_FIELDS if isinstance(fields.get(n), np.ndarray | tuple)}
    if columns is not None and "inputs" in rows:
        rows["inputs"] = task.inputs.take(columns, axis=1)
    return rows


def _columns_of(base: Task, task: Task) -> tuple[int, ...] | None:
    """Where the task's inputs are in the base, if the task only leaves some out."""
    if "inputs" in task.fields() and set(task.columns) < set(base.columns):
        place_of = {name: place for place, name in enumerate(base.columns)}
        return tuple(place_of[name] for name in task.columns)
    return None


def _count(rows: dict[str, Any]) -> int:
    return len(next(iter(rows.values())))


def _picked(items: Any, places: Integers) -> Any:
    if isinstance(items, tuple):
        return tuple(items[k] for k in places.tolist())
    return read_only(items[places])


def _followed_by(items: Any, more: Any) -> Any:
    if more is None:
        return items
    if isinstance(items, tuple):
        return (*items, *more)
    return np.concatenate([items, as_array(more)])
