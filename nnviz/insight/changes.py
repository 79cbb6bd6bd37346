"""How one setup differs from another, in words."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nnviz.data.dataset import Dataset
from nnviz.data.tasks import Task
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.experiment.skips import blocks_in
from nnviz.problems import listed
from nnviz.schema import Schema


class Change(NamedTuple):
    what: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what}: {self.before} → {self.after}"


def changes(before: Setup, after: Setup) -> list[Change]:
    found = list(_settings(before.training, after.training))
    if len(before.layers) != len(after.layers):
        found.append(Change("Layers", str(len(before.layers)), str(len(after.layers))))
    else:
        for number, layers in enumerate(zip(before.layers, after.layers, strict=True), 1):
            found += [c._replace(what=f"{c.what} (layer {number})") for c in _settings(*layers)]
    rows = [f"{len(setup.task.inputs):,}" for setup in (before, after)]
    if rows[0] != rows[1]:
        found.append(Change("Rows", *rows))
    elif before.data is not after.data and not _has_same_inputs(before.data, after.data):
        found.append(Change("Inputs", "as they were", "changed"))
    return found


def _has_same_inputs(one: Dataset, other: Dataset) -> bool:
    if one.task.gives == "tokens":
        return (
            one.task.changes_from(other.task)
            .keys()
            .isdisjoint({"text", "window", "lines", "merges"})
        )
    return np.array_equal(one.x[:], other.x[:])


def network_changes(run: Run) -> dict[int, str]:
    """A few words for each epoch at which the network became another one."""
    found = {}
    for epoch in {event.epoch for event in run.events}:
        before, after = run.setup_at(epoch - 1), run.setup_at(epoch)
        if before.layers is not after.layers and not before.has_form_of(after):
            old, new = _network_traits(before), _network_traits(after)
            differing = (key for key in old if key in new and old[key] != new[key])
            found[epoch] = next((f"{old[key]} → {new[key]}" for key in differing), "other layers")
    for shape in run.history.shapes[1:]:
        found.setdefault(shape.epoch, "layers rearranged")
    return dict(sorted(found.items()))


def distinctions(setups: Sequence[Setup]) -> list[list[str]]:
    """For each setup, what it has that is not the same in all of them, the weightiest first."""
    columns = list(dict.fromkeys(name for setup in setups for name in setup.task.given_columns))
    traits = [
        _network_traits(setup) | _setting_traits(setup.training) | _data_traits(setup.task, columns)
        for setup in setups
    ]
    differing = [
        key
        for key in dict.fromkeys(key for own in traits for key in own)
        if len({own[key] for own in traits if key in own}) > 1
    ]
    return [[own[key] for key in differing if key in own] for own in traits]


def _network_traits(setup: Setup) -> dict[str, str]:
    """Each thing that can be set in its layers, as a short phrase."""
    *hidden, last = setup.layers
    widths = "-".join(
        str(layer.neurons) if layer.has("neurons") else layer.kind for layer in hidden
    )
    traits = {}
    if starts := blocks_in(setup.layers):
        count, width = len(starts), setup.net.shapes[min(starts)][-1]
        traits["blocks"] = f"{count} block{'s' * (count > 1)} of {width}"
    traits["widths"] = f"{widths} neurons" if hidden else "no hidden layer"
    if hidden and not any(layer.has("neurons") for layer in hidden):
        traits["widths"] = widths
    if widths == "1":
        traits["widths"] = "1 neuron"
    for name in (name for name in Layer.model_fields if name not in ("kind", "neurons")):
        # Layers that are alike are named once, so that another depth is not a new activation too.
        values = [_written(layer, name) for layer in hidden if layer.has(name)]
        if values:
            words = values[0] if len(set(values)) == 1 else "-".join(values)
            traits[f"hidden {name}"] = words if name == "activation" else _phrase(last, name, words)
        traits[f"output {name}"] = f"output {_phrase(last, name, _written(last, name))}"
    return traits


def _data_traits(task: Task, all_columns: Sequence[str]) -> dict[str, str]:
    traits = _setting_traits(task) | {"Rows": f"{len(task.inputs):,} rows"}
    del traits["Split seed"]  # New Weights sets it, only so that the split stays the same.
    if own := set(task.given_columns):
        missing = [name for name in all_columns if name not in own]
        traits["Inputs"] = f"without {listed(missing)}" if missing else "all inputs"
        if task.is_pictures:
            pixels = " × ".join(map(str, task.row_shape[:2]))
            traits["Inputs"] = "pretrained" if task.frozen_part else f"{pixels} pixels"
        if task.generator:
            traits = _setting_traits(task.generator) | traits
    return traits


def _setting_traits(schema: Schema) -> dict[str, str]:
    return {
        declared.title: _phrase(schema, name, _written(schema, name))
        for name, declared in type(schema).model_fields.items()
        if declared.title
    }


def _phrase(schema: Schema, name: str, words: str) -> str:
    title = type(schema).model_fields[name].title or name
    return f"{title.lower()} {words}"


def _written(schema: Schema, name: str) -> str:
    value = getattr(schema, name)
    if name == "silenced":  # On screen, neurons are counted from 1.
        value = tuple(neuron + 1 for neuron in value)
    return "all rows" if name == "batch_size" and value is None else in_words(value)


def _settings(before: Schema, after: Schema) -> Iterator[Change]:
    shared = before.fields().keys() & after.fields().keys()  # Kinds of layer differ.
    for name, declared in type(before).model_fields.items():
        if name in shared and getattr(before, name) != getattr(after, name):
            title = declared.title or name.capitalize()
            yield Change(title, _written(before, name), _written(after, name))


def in_words(value: Any) -> str:
    """A setting's value."""
    if isinstance(value, tuple):
        return ", ".join(map(in_words, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).replace("_", " ").lower()
