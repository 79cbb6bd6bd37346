"""Keeping a trained network's weights, and changing its data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from nnviz.data.copies import as_keys
from nnviz.data.dataset import Dataset, prepare
from nnviz.data.labels import caseless
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tasks import Task, TextTask
from nnviz.engine.arrays import Integers, Mask
from nnviz.engine.layer import OWN_AXES, READ_AXES
from nnviz.engine.model import Model
from nnviz.experiment import files, pins
from nnviz.experiment.defaults import default_training, output_layer
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import goal, slices
from nnviz.experiment.transfer import NEW, first_of
from nnviz.problems import InputError, listed

Names = Sequence[str]
KEPT = "Layers that began with weights of the first network"  # So begins the note on them.


def fine_tuned(fresh: Run, first: Run, watcher: Watcher = unwatched) -> Run:
    """A run at epoch 0, with the data of `fresh`, and the first's layers and weights that fit."""
    old, task, training = first.setup.task, fresh.entered.task, fresh.setup.training
    if _sort(task) != _sort(old):
        raise InputError(f"The first network learned {_sort(old)}, but this is {_sort(task)}.")
    alike = {
        name: getattr(old, name) for name in ("scaling", "window", "merges") if name in dict(old)
    }
    data = prepare(_with_learned_rows(task.but(**alike), first.setup.data, watcher), training.seed)
    task, usual = data.task, output_layer(data.task)
    *hidden, last = (layer.but_where_it_has(frozen=False) for layer in first.setup.layers)
    layers = *hidden, last.but_where_it_has(neurons=usual.neurons, activation=usual.activation)
    if task.gives == "tokens":  # A transformer and an LSTM learn with other settings.
        chosen = training.changes_from(default_training(fresh.setup.data, fresh.setup.layers))
        training = default_training(data, layers, **chosen)
    try:
        setup = Setup(data, layers, training)
    except InputError as error:
        raise InputError(f"The first network's layers do not suit this data. {error}") from None
    model = Model(setup.net, setup.drawn_parameters())
    kept = [k + 1 for k in range(len(layers)) if _copy_layer(k, first, task, model)]
    if not kept:
        raise InputError("None of the first network's weights fit this data.")
    note = f"{KEPT}: {listed(kept, 64)}."
    data = replace(data, task=task.but(notes=[*task.notes, note]))
    return fresh.restarted(replace(setup, data=data), model.parameters)


def first_network(source: str | Run) -> Run:
    """It is checked before any slow reading of the new data."""
    if (first := files.open_source(source) if isinstance(source, str) else source).is_untouched:
        raise InputError("The network to start from has learned nothing yet. Train it first.")
    return first


def _sort(task: Task) -> str:
    if task.gives != "tokens" and (task.to_split.overlap or not task.predicts_rows):
        raise InputError(f"A {task.kind} task cannot be fine-tuned.")
    if task.is_pictures:
        return "the features of pictures" if task.frozen_part else "pictures"
    return f"a {task.noun}"


def _copy_layer(k: int, first: Run, task: Task, model: Model) -> bool:
    """Says whether any of it fits. Inputs and outputs go by name, and new ones stay as drawn."""
    old, named, copies = first.setup.task, dict[str, tuple[Names, Names]](), []
    if k == 0 and not task.is_pictures:
        named |= dict.fromkeys(READ_AXES, (_input_names(old), _input_names(task)))
    if k == len(model.net.layers) - 1:
        named |= dict.fromkeys(OWN_AXES, (_output_names(old), _output_names(task)))
    for name, array in model.arrays(k).items():
        was, axes = first.model.arrays(k)[name], model.kind(k).arrays[name].axes.split()
        if k == 0 and was.ndim == 4 and (channels := array.shape[3]) != was.shape[3]:
            # Between grey and colour, a filter gives the sums that it gave for a grey picture.
            was = was.sum(axis=3, keepdims=True).repeat(channels, axis=3) / channels
        places = []
        for axis, length, old_length in zip(axes, array.shape, was.shape, strict=True):
            if axis in named and old_length * len(named[axis][1]) == length * len(named[axis][0]):
                places.append(_places(*named[axis], length))
            elif axis == "positions" or (length == old_length and axis not in named):
                places.append(first_of(old_length, length))
            else:
                return False
        are_known = np.ix_(*(each != NEW for each in places))
        copies.append((array, are_known, was[np.ix_(*(each[each != NEW] for each in places))]))
    for array, are_known, values in copies:
        array[are_known] = values
    return any(values.size for _, _, values in copies)


def _input_names(task: Task) -> Names:
    return task.output_names if task.gives == "tokens" else task.features.names


def _output_names(task: Task) -> Names:
    """The one output of two classes stands for them both."""
    names = [caseless(str(label)) for label in task.classes]
    return [" or ".join(names)] if len(names) == 2 else names or task.output_names


def _places(old_names: Names, names: Names, length: int) -> Integers:
    """The old place of each along an axis. It may have them several times, as for each step."""
    place_of = {name: place for place, name in enumerate(old_names)}
    old = np.array([place_of.get(name, NEW) for name in names])
    blocks = np.arange(length // len(names))[:, None]
    return np.where(old == NEW, NEW, len(old_names) * blocks + old).ravel()


def fresh_start(run: Run, watcher: Watcher = unwatched) -> Run:
    """The same layers and data, from random weights. Frozen at those, they would be no rival."""
    layers = tuple(layer.but_where_it_has(frozen=False) for layer in run.entered.layers)
    fresh = Run.begin(replace(run.entered, layers=layers), about=run.about)
    stop = goal(fresh, None)
    for fresh in slices(fresh, stop):  # noqa: B020
        watcher(fresh.epoch / stop.epoch)
    return fresh


def beside(run: Run, other: Run) -> Run:
    """With the other among its pins."""
    return replace(run, pins=pins.pinned(replace(other, pins=run.pins)).pins)


# What the first network was trained on is not new to one that starts from its weights.


def without_first_network(task: Task) -> Task:
    """For a task of pictures whose network starts again from random weights."""
    notes = [note for note in task.notes if not note.startswith(KEPT)]
    return task.but(learned_before=None, notes=notes)


def _with_learned_rows(task: Task, first: Dataset, watcher: Watcher) -> Task:
    """They then stay out of the test and of validation, whatever the seed."""
    if isinstance(task, TextTask) and isinstance(old := first.task, TextTask):
        earlier = f"{old.learned_before}\n{old.rows.training_text}"
        return task.but(learned_before=task.rows.shared_with(earlier))  # No more of it is saved.
    found = (
        _shared_pictures(task, first, watcher) if task.is_pictures else _shared_rows(task, first)
    )
    return task.but(learned_before=found) if found.any() else task


def _shared_pictures(task: Task, first: Dataset, watcher: Watcher) -> Mask:
    """Near-copies count, at any size. Figures on a plain ground are alike by chance more often."""
    from nnviz.data.pictures.in_memory import picture_of  # Here, for a quick launch.
    from nnviz.data.pictures.near_copies import ALIKE, SAME, SIDE, thumbnails
    from nnviz.data.pictures.picture_files import scaled

    style, old_style, count = task.style, first.task.style, len(task.inputs)
    shape = SIDE, SIDE, 3 if style.shape[2] == old_style.shape[2] == 3 else 1
    pictures = chain(
        (style.bytes_of(row)[0] for row in task.inputs),
        (old_style.bytes_of(first.task.inputs[row])[0] for row in first.train_rows),
    )
    small = thumbnails(np.array([scaled(picture_of(pixels), shape) for pixels in pictures]))
    closest = np.empty(count)
    for rows in np.array_split(np.arange(count), 1 + count // 200):
        watcher(rows[0] / count)
        closest[rows] = (small[rows] @ small[count:].T).max(axis=1)
    return closest > (ALIKE if style.ground is None else SAME)


def _shared_rows(task: Task, first: Dataset) -> Mask:
    """They are compared on the inputs that both tables have."""
    names = sorted({*task.features.names} & {*first.input_names})

    def keys(table: Task, rows: Any) -> list[bytes]:
        columns = [table.features.names.index(name) for name in names]
        return as_keys(table.features.of(table.inputs[rows]).take(columns, axis=1))

    if not names:
        raise InputError("The two tables have no input of the same name.")
    known = {*keys(first.task, first.train_rows)}
    return np.array([key in known for key in keys(task, slice(None))])
