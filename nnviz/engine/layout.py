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
from numpy.typing import NDArray

from nnviz.engine import activations, kinds
from nnviz.engine.arrays import Array, Integers, Mask, aligned_zeros, matrix
from nnviz.engine.layer import Connections, LayerLayout, Settings, Shape, Signals
from nnviz.problems import InputError, check_limit


@dataclass(frozen=True, eq=False)
class Network:
    """A network without its weights. Level 0 is the inputs, and level k + 1 is layer k's output."""

    shapes: tuple[Shape, ...]  # Of each level.
    layers: tuple[LayerLayout, ...]
    mask: Array  # For each input and neuron 1, or 0 if it is silenced. Empty when none is.
    tables: Integers  # The `table` of each layer's plan, one after another.

    @cached_property
    def kind_names(self) -> tuple[str, ...]:
        """The kinds of layer that it has, each once."""
        return tuple(sorted({kinds.KINDS[layer.kind].name for layer in self.layers}))

    @property
    def has_patches(self) -> bool:
        """Has it a layer that looks at a picture patch by patch?"""
        return any(kinds.KINDS[layer.kind].axes == 3 for layer in self.layers)

    @cached_property
    def has_steps(self) -> bool:
        """Has it a recurrent layer?"""
        return any(kinds.KINDS[layer.kind].at_step for layer in self.layers)

    @cached_property
    def parameter_count(self) -> int:
        return sum(layer.parameter_count for layer in self.layers)

    @property
    def weight_count(self) -> int:
        """How many of the parameters are not biases."""
        biases = sum(prod(layer.plan.arrays.get("biases", [0])) for layer in self.layers)
        return self.parameter_count - biases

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
        return sum(layer.scratch for layer in self.layers)

    @cached_property
    def connections(self) -> tuple[Connections, ...]:
        places = _every_place(self.parameter_count)
        return tuple(
            kinds.KINDS[layer.kind].connections(layer, arrays_of(layer, places))
            for layer in self.layers
        )

    @property
    def is_bias(self) -> Mask:
        """For each parameter."""
        found = np.zeros(self.parameter_count, bool)
        for layer in self.layers:
            if "biases" in layer.plan.arrays:
                arrays_of(layer, found)["biases"][:] = True
        return found

    def places(self, k: int) -> range:
        """Where in the parameters layer k's lie."""
        layer = self.layers[k]
        return range(layer.first_parameter, layer.first_parameter + layer.parameter_count)

    def has_shape_of(self, other: "Network") -> bool:
        """Would every parameter and neuron of the one have the same place in the other?"""
        ours, theirs = ([(at.kind, at.plan.arrays) for at in net.layers] for net in (self, other))
        return self.shapes == other.shapes and ours == theirs


@lru_cache(maxsize=4)
def _every_place(count: int) -> Integers:
    """Each edit makes a new `Network`, and undo keeps them all, so they share this large array."""
    return np.arange(count)


def network_of(input_shape: Shape, settings: Sequence[Settings], raw_sums: bool = False) -> Network:
    """Ask each layer's kind what it needs, and give it a place."""
    shapes, layers = [input_shape], list[LayerLayout]()
    first_parameter = first_input = first_scratch = first_in_table = 0
    for chosen, following in zip(settings, [*settings[1:], None], strict=True):
        try:
            plan = kinds.layer_kind(chosen.kind).plan(chosen, shapes[-1], following)
        except InputError as error:
            raise InputError(f"Layer {len(layers) + 1} does not fit. {error}") from None
        layer = LayerLayout(
            kind=kinds.NUMBER[chosen.kind],
            activation=activations.NUMBER[chosen.activation],
            settles_ties=activations.activation(chosen.activation).is_step and not raw_sums,
            variant=plan.variant,
            inputs=prod(shapes[-1]),
            outputs=prod(plan.shape),
            input_channels=shapes[-1][-1],
            channels=plan.shape[-1],
            first_parameter=first_parameter,
            parameter_count=sum(map(prod, plan.arrays.values())),
            first_input=first_input,
            first_scratch=first_scratch,
            scratch=plan.scratch,
            first_in_table=first_in_table,
            table_rows=plan.table.shape[0],
            table_columns=plan.table.shape[1],
            plan=plan,
        )
        shapes.append(plan.shape)
        layers.append(layer)
        first_parameter += layer.parameter_count
        first_input += layer.inputs
        first_scratch += layer.scratch
        first_in_table += plan.table.size
        neurons = first_input + layer.outputs - layers[0].inputs
        check_limit(neurons + first_scratch, "numbers in the layers for one row")

    silenced = [
        layer.first_input + layer.inputs + neuron
        for layer, chosen in zip(layers, settings, strict=True)
        for neuron in chosen.silenced
    ]
    mask = np.ones(sum(map(prod, shapes)) if silenced else 0)
    mask[silenced] = 0.0
    tables = np.concatenate([layer.plan.table.ravel() for layer in layers])
    return Network(tuple(shapes), tuple(layers), mask, tables)


def arrays_of(layer: LayerLayout, parameters: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """A layer's parameters, named and shaped as in a file. Nothing is copied."""
    arrays, first = {}, layer.first_parameter
    for name, shape in layer.plan.arrays.items():
        arrays[name] = matrix(parameters, first, prod(shape[1:]), shape[0]).T.reshape(shape)
        first += prod(shape)
    return arrays


class Buffers(NamedTuple):
    """Flat space for every layer's `Signals`, for a chunk of up to `chunk_size` rows."""

    chunk_size: int
    z: Array
    a: Array  # The inputs come first.
    delta: Array
    spare: Array  # Only for the special cases in `network.prepare_slope`.
    scratch: Array


def buffers_for(net: Network, chunk_size: int) -> Buffers:
    z, a, delta, spare = (aligned_zeros(chunk_size * net.signal_count) for _ in range(4))
    return Buffers(chunk_size, z, a, delta, spare, aligned_zeros(chunk_size * net.scratch_count))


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
        matrix(buffers.scratch, layer.first_scratch * rows, rows, layer.scratch),
        matrix(net.tables, layer.first_in_table, layer.table_rows, layer.table_columns),
    )
