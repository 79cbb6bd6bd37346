"""A file's list of layers: what each entry may hold, and the layers and weights that it gives."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, WrapValidator, model_validator

from nnviz.data.tasks import Task
from nnviz.engine import kinds
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape, axis_word
from nnviz.engine.model import Model
from nnviz.experiment import skips
from nnviz.experiment.defaults import output_layer
from nnviz.experiment.settings import Layer
from nnviz.experiment.setup import Setup
from nnviz.problems import InputError, listed
from nnviz.schema import ListedArray, Schema, check_keys


class LayerEntry(Layer):
    """A layer in a file. Beside its settings it may list its arrays, as its kind shapes them."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, ListedArray | None]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            check_keys(
                given, [*cls.model_fields, *(n for kind in kinds.KINDS for n in kind.arrays)]
            )
        return given

    def arrays(self) -> dict[str, Array]:
        """Those that it lists."""
        return {key: value for key, value in self if isinstance(value, np.ndarray)}


class BlockEntry(Schema):
    """In a typed file, it is short for the five layers of `skips.block`."""

    kind: Literal["block"]
    heads: int = Field(1, ge=1)
    causal: bool = True


def _layer_or_block(given: Any, as_layer: Callable[[Any], LayerEntry]) -> LayerEntry | BlockEntry:
    is_block = isinstance(given, dict) and given.get("kind") == "block"
    return BlockEntry.model_validate(given) if is_block else as_layer(given)


Entry = Annotated[LayerEntry, WrapValidator(_layer_or_block)]
Entries = list[tuple[int, LayerEntry]]  # One for each layer, with its place in the file's list.


def spelled_out(typed: tuple[LayerEntry | BlockEntry, ...], shape: Shape) -> Entries:
    """Each block becomes its five layers, and any width that is left out comes from the weights."""
    entries, width = Entries(), shape[-1]
    for place, entry in enumerate(typed):
        if isinstance(entry, BlockEntry):
            block = skips.block(width, entry.heads, entry.causal)
            entries += [(place, LayerEntry.of(**layer.fields())) for layer in block]
            continue
        weights = entry.arrays().get("weights")
        if entry.has("neurons") and weights is not None and "neurons" not in entry.model_fields_set:
            neurons = -(-len(weights) // max(len(entry.declared.gates), 1))
            entry = entry.model_copy(update={"neurons": neurons})
        entries.append((place, entry))
        width = getattr(entry, entry.width_key) if entry.width_key else width
    return entries


def layers_of(entries: Entries, task: Task, shape: Shape) -> tuple[Layer, ...]:
    """What the last entry leaves out comes from the task."""
    keys = set(Layer.model_fields)
    *hidden, last = (entry.model_dump(exclude_unset=True, include=keys) for _, entry in entries)
    if last.get("reads") == "each" and task.gives == "numbers":  # They are shared among the steps.
        last = {"neurons": max(task.outputs // shape[0], 1), "activation": "linear"} | last
    elif entries[-1][1].has("reads"):
        last = output_layer(task).fields() | last
    return tuple(Layer.of(**given) for given in (*hidden, last))


def parameters_of(entries: Entries, setup: Setup, otherwise: Array) -> Array:
    model = Model(setup.net, otherwise.copy())
    for k, (place, entry) in enumerate(entries):
        where, arrays = f"network.layers[{place}]", model.arrays(k)
        for name, given in entry.arrays().items():
            if name not in arrays:
                raise InputError(f"{where} is a {entry.kind} layer, which has no {name}.")
            axes, role = entry.declared.arrays[name][:2]
            arrays[name][:] = _shaped(given, arrays[name].shape, axes, f"{where}.{name}")
            if role == "bias" and entry.bias == "off" and given.any():
                raise InputError(f"{where} has its biases off, so they should all be 0.")
    return model.parameters


def _shaped(given: Array, shape: tuple[int, ...], axes: str, where: str) -> Array:
    if given.ndim == len(shape) - 1 and given.ndim % 2:
        given = given[..., None]  # A single column or channel may be typed without its brackets.
    if given.shape == shape:
        return given
    wanted, found = (" × ".join(map(str, sizes)) for sizes in (shape, given.shape))
    first, *others = map(axis_word, axes.split())
    if not others:
        raise InputError(f"{where} should have {wanted}, not {found}.")
    if len(others) > 1:
        raise InputError(f"{where} should be {wanted}, by {listed([first, *others])}, not {found}.")
    raise InputError(f"{where} should be {wanted}, a row for each {first}, but is {found}.")
