"""Where a network's numbers lie.

All weights and biases lie in one flat vector, the *parameters*, layer after layer. A gradient has
the same layout. The numbers that pass through the layers lie in `Buffers`, which are made once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nnviz.engine import activations
from nnviz.engine.arrays import Array, Integers, Mask, aligned_zeros, matrix
from nnviz.engine.layer import (
    Connections,
    LayerLayout,
    Settings,
    Shape,
    Signals,
    shape_of,
    shape_text,
    weights_of,
)
from nnviz.problems import InputError, check_limit


@dataclass(frozen=True, eq=False)
class Network:
    """A network without its weights. Level 0 is the inputs, and level k + 1 is layer k's output."""

    shapes: tuple[Shape, ...]  # Of each level.
    layers: tuple[LayerLayout, ...]
    mask: Array  # For each input and neuron 1, or 0 if it is silenced. Empty when none is.
    tables: Integers  # The `tables` of each layer's plan, one after another.
    skips: Integers | None  # Each layer's `skip`, if any has one.

    @cached_property
    def kind_names(self) -> tuple[str, ...]:
        """The kinds of layer that it has, each once."""
        return tuple(sorted({layer.kind.name for layer in self.layers}))

    @property
    def has_patches(self) -> bool:
        """Has it a layer that looks at a picture patch by patch?"""
        return any(layer.kind.input_axes == 3 for layer in self.layers)

    @cached_property
    def has_steps(self) -> bool:
        """Has it a layer that reads steps?"""
        return any(layer.kind.input_axes == 2 for layer in self.layers)

    @cached_property
    def answered_steps(self) -> int | None:
        """How many answers a row has, if the last layer gives one at each step."""
        return self.shapes[-1][0] if self.layers[-1].plan.answers_each_step else None

    @cached_property
    def parameter_count(self) -> int:
        return sum(layer.parameter_count for layer in self.layers)

    @property
    def weight_count(self) -> int:
        """How many of the parameters are not biases."""
        return self.parameter_count - sum(
            prod(shape_of(layer, layer.kind.arrays[name].axes))
            for layer in self.layers
            for name in layer.kind.named("bias")
        )

    @cached_property
    def cost(self) -> int:
        """About how many products one row takes. A shared weight counts each time it is used."""
        return sum(layer.plan.cost for layer in self.layers)

    @cached_property
    def signal_count(self) -> int:
        """How many inputs and neurons it has."""
        return sum(map(prod, self.shapes))

    @cached_property
    def scratch_count(self) -> int:
        last = self.layers[-1]
        return last.first_scratch + last.scratch * last.plan.scratch_sets

    @cached_property
    def connections(self) -> tuple[Connections, ...]:
        places = every_place(self.parameter_count)
        return tuple(
            layer.kind.connections(layer, arrays_of(layer, places))
            if layer.kind.connections
            else Connections()
            for layer in self.layers
        )

    @property
    def is_bias(self) -> Mask:
        """For each parameter."""
        return _bias_places(self)

    def places(self, k: int) -> range:
        """Where in the parameters layer k's lie."""
        layer = self.layers[k]
        return range(layer.first_parameter, layer.first_parameter + layer.parameter_count)

    def has_shape_of(self, other: "Network") -> bool:
        """Would every parameter and neuron of the one have the same place in the other?"""
        ours, theirs = (
            [(at.kind, at.parameter_count) for at in net.layers] for net in (self, other)
        )
        return self.shapes == other.shapes and ours == theirs


@lru_cache(maxsize=4)
def every_place(count: int) -> Integers:
    """Each edit makes a new `Network`, and undo keeps them all, so they share this large array."""
    return np.arange(count)


@lru_cache(maxsize=4)
def _bias_places(net: Network) -> Mask:
    """Views ask in every frame. Like `every_place`, it is too large to keep with each network."""
    found = np.zeros(net.parameter_count, bool)
    for layer in net.layers:
        for name in layer.kind.named("bias"):
            arrays_of(layer, found)[name][:] = True
    found.flags.writeable = False
    return found


def network_of(input_shape: Shape, settings: Sequence[Settings], raw_sums: bool = False) -> Network:
    """Ask each layer's kind what it needs, and give it a place."""
    shapes, layers = [input_shape], list[LayerLayout]()
    first_parameter = first_input = first_scratch = first_in_table = 0
    for k, chosen in enumerate(settings):
        kind = chosen.declared
        try:
            plan = kind.plan(chosen, shapes[-1], settings[k + 1 :])
            _check_skip(chosen.skip, shapes, plan.shape)
        except InputError as error:
            raise InputError(f"Layer {k + 1} does not fit. {error}") from None
        first_scratch += 2 * prod(plan.shape) if chosen.skip else 0  # See `skips.py`.
        layer = LayerLayout(
            kind=kind,
            plan=plan,
            activation=activations.NUMBER[chosen.activation],
            settles_ties=activations.activation(chosen.activation).is_step and not raw_sums,
            inputs=prod(shapes[-1]),
            outputs=prod(plan.shape),
            input_channels=shapes[-1][-1],
            channels=plan.shape[-1],
            answer_size=plan.shape[-1] if plan.answers_each_step else prod(plan.shape),
            first_parameter=first_parameter,
            first_input=first_input,
            first_scratch=first_scratch,
            first_in_table=first_in_table,
        )
        layer = layer._replace(
            parameter_count=sum(prod(shape_of(layer, at.axes)) for at in kind.arrays.values()),
            scratch=sum(prod(shape_of(layer, axes)) for axes in kind.scratch.values()),
        )
        shapes.append(plan.shape)
        layers.append(layer)
        first_parameter += layer.parameter_count
        first_input += layer.inputs
        first_scratch += layer.scratch * plan.scratch_sets
        first_in_table += sum(table.size for table in plan.tables)
        neurons = first_input + layer.outputs - layers[0].inputs
        check_limit(neurons + first_scratch, "numbers in the layers for one row")

    silenced = [
        layer.first_input + layer.inputs + output
        for layer, chosen in zip(layers, settings, strict=True)
        for neuron in chosen.silenced
        for output in range(neuron, layer.outputs, layer.channels)  # At every step.
    ]
    mask = np.ones(sum(map(prod, shapes)) if silenced else 0)
    mask[silenced] = 0.0
    tables = [np.arange(0), *(table for layer in layers for table in layer.plan.tables)]
    skips = np.array([chosen.skip for chosen in settings], np.int64)
    joined = np.concatenate(tables, axis=None)
    return Network(tuple(shapes), tuple(layers), mask, joined, skips if skips.any() else None)


def _check_skip(skip: int, inputs: Sequence[Shape], output: Shape) -> None:
    """`inputs` has the input's shape for each layer up to this one."""
    if skip > len(inputs):
        raise InputError(f"Its skip of {skip} reaches back past the first layer.")
    if skip and inputs[-skip] != output:
        raise InputError(
            f"Its skip would add {shape_text(inputs[-skip])} numbers to its own "
            f"{shape_text(output)}. The two must have the same shape."
        )


def arrays_of(layer: LayerLayout, parameters: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """A layer's parameters, named and shaped as in a file. Nothing is copied."""
    arrays, stored = {}, weights_of(layer, parameters)
    for (name, array), numbers in zip(layer.kind.arrays.items(), stored, strict=True):
        as_filed = numbers if array.stored == array.axes else numbers.T
        if numbers.size:  # A setting may switch an array off.
            arrays[name] = as_filed.reshape(shape_of(layer, array.axes))
    return arrays


class Buffers(NamedTuple):
    """Flat space for every layer's `Signals`, for a chunk of up to `chunk_size` rows."""

    chunk_size: int
    z: Array
    a: Array  # The inputs come first.
    delta: Array
    spare: Array  # Only for the special cases in `network.prepare_slope`.
    scratch: Array


def buffers_for(net: Network, chunk_size: int, precision: DTypeLike = float) -> Buffers:
    counts = *[net.signal_count] * 4, net.scratch_count
    return Buffers(chunk_size, *(aligned_zeros(chunk_size * count, precision) for count in counts))


def inputs_in(buffer: Array, layer: LayerLayout, rows: int) -> Array:
    """The part of a buffer that belongs to a layer's inputs (rows × inputs)."""
    return matrix(buffer, layer.first_input * rows, rows, layer.inputs)


def outputs_in(buffer: Array, layer: LayerLayout, rows: int) -> Array:
    """The part of a buffer that belongs to a layer's neurons (rows × outputs)."""
    return matrix(buffer, (layer.first_input + layer.inputs) * rows, rows, layer.outputs)


def signals_of(net: Network, layer: LayerLayout, buffers: Buffers, rows: int) -> Signals:
    return Signals(
        inputs_in(buffers.a, layer, rows),
        outputs_in(buffers.z, layer, rows),
        outputs_in(buffers.a, layer, rows),
        outputs_in(buffers.delta, layer, rows),
        inputs_in(buffers.delta, layer, rows),
        buffers.scratch,
        net.tables,
    )
