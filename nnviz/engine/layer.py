"""What a kind of layer declares, and what it is given. The kinds themselves are in `kinds/`.

A kind names each of its arrays, and the axes of each: "neurons sources" is a matrix of
neurons × sources. Its `Plan` says how long the axes are, and `layout.py` finds the arrays a place.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers, matrix

# How one row's numbers are arranged: (n,), (steps, channels) or (height, width, channels).
Shape = tuple[int, ...]
Settings = Any  # What the user chose for a layer: an attribute for each of its keys.

# Axes with these names mean the same in every kind, so weights can follow a change of shape.
OWN_AXES = "neurons", "filters", "sums"  # The layer's own channels, once or several times over.
READ_AXES = "sources", "input_channels", "channels"  # The same for those of its input.
KERNEL_AXES = "rows", "columns"


def shape_text(shape: Shape) -> str:
    return " × ".join(f"{length:,}" for length in shape)


def axis_word(axis: str) -> str:
    """What one place along an axis is called, such as "channel" for "input_channels"."""
    return axis.split("_")[-1].removesuffix("s")


class Learned(NamedTuple):
    """An array of parameters. Weights start at random, gains at 1 and biases at 0."""

    axes: str  # As in a file.
    role: Literal["weight", "gain", "bias"] = "weight"

    @property
    def stored(self) -> str:
        """A file has a row for each neuron, but z = x·w needs a column for each."""
        first, *others = self.axes.split()
        return " ".join([*others, first]) if first in OWN_AXES else self.axes


class Plan(NamedTuple):
    """What a kind of layer needs, given its settings and the shape of its input."""

    shape: Shape  # Of its output.
    sizes: Mapping[str, int]  # Its axes' lengths, and any other whole numbers for its passes.
    cost: int  # About how many products the forward pass takes for one row.
    tables: Sequence[Integers] = ()  # Those that the kind names, in that order.
    scratch_sets: int = 1  # A recurrent layer has all its scratch arrays again for each step.
    answers_each_step: bool = False  # Then, in a last layer, each step has its own error.


class LayerLayout(NamedTuple):
    """One layer's sizes, and where its numbers lie. Its plan's `sizes` are attributes too."""

    kind: "LayerKind"
    plan: Plan
    activation: int = 0  # Its place in `activations.ACTIVATIONS`.
    settles_ties: int = 0  # 1 for threshold and signum: a sum that is nearly 0 is made exactly 0.
    inputs: int = 0  # How many numbers it reads from each row,
    outputs: int = 0  # and how many it gives.
    input_channels: int = 0  # The length of the last axis of its input,
    channels: int = 0  # and of its output.
    answer_size: int = 0  # How many outputs share a softmax: all, or those of one step.
    first_parameter: int = 0
    parameter_count: int = 0
    first_input: int = 0  # Among all the network's inputs and neurons. Its outputs come next.
    first_scratch: int = 0
    scratch: int = 0  # How many numbers one set of its scratch arrays has, for each row.
    first_in_table: int = 0

    def __getattr__(self, name: str) -> int:
        if name not in self.plan.sizes:
            raise AttributeError(f"The plan of a {self.kind.name} layer has no size {name!r}.")
        return self.plan.sizes[name]


class Signals(NamedTuple):
    """One layer's numbers for the rows that are passing through it. E is the error."""

    x: Array  # rows × inputs: the outputs of the layer before.
    z: Array  # rows × outputs: its sums.
    a: Array  # rows × outputs: a = f(z).
    delta: Array  # rows × outputs: ∂E/∂z. The next layer leaves ∂E/∂a here, to make it from.
    dx: Array  # rows × inputs: ∂E/∂x. This is the `delta` of the layer before.
    scratch: Array  # Of all the layers. `scratch_of` finds this one's,
    tables: Integers  # and `tables_of` these.


class Connections(NamedTuple):
    """What each of a layer's neurons is joined to, and the places of the parameters that do it.

    As a rule each has a row for each neuron. A conv layer's neurons share rows: neighbours share
    a row of sources (one for each place), and take the rows of parameters in turn (the filters).
    """

    # Which inputs. Where a weight lies on padding, a negative number of its own.
    sources: Integers = np.zeros((1, 0), np.int64)
    weights: Integers = np.zeros((0, 0), np.int64)
    biases: Integers = np.zeros(0, np.int64)
    kernel: Shape | None = None  # size × size × channels, if a row of weights is a kernel.


@dataclass(frozen=True, eq=False)
class LayerKind:
    """A kind of layer turns inputs x into sums z. The network then applies the activation."""

    name: str
    help: str
    # (settings, the input's shape, the settings of the later layers). It refuses a shape that
    # does not fit, since compiled loops check no bounds.
    plan: Callable[[Settings, Shape, Sequence[Settings]], Plan]
    # (layout, parameters, signals). It fills in z.
    forward: Callable[[LayerLayout, Array, Signals], None]
    # (layout, parameters, signals, gradient, add). From delta, it fills in dx and its part of the
    # gradient. With `add`, it adds to the gradient of earlier rows.
    backward: Callable[[LayerLayout, Array, Signals, Array, bool], None]

    # All the rest is optional.
    arrays: Mapping[str, Learned] = field(default_factory=dict)
    scratch: Mapping[str, str] = field(default_factory=dict)  # The axes of each, for one row.
    tables: Mapping[str, str] = field(default_factory=dict)  # Of indices, such as of patches.
    keys: tuple[str, ...] = ("activation", "frozen")  # The settings that it has.
    defaults: Mapping[str, Any] = field(default_factory=dict)  # Where they are not the usual.
    input_axes: int | None = None  # If that matters: 2 for steps, and 3 for a picture.
    is_linear: bool = False  # Are its sums a linear function of its inputs?
    # (layout, its arrays by name, a random generator). It may change how they start.
    adjust_start: Callable[[LayerLayout, Mapping[str, Array], Any], None] | None = None
    # (layout, the places of its arrays by name). Without this, it is drawn as a box.
    connections: Callable[[LayerLayout, Mapping[str, Integers]], Connections] | None = None
    # Only for a recurrent layer: (layout, signals, t). What it holds at step t, by name.
    at_step: Callable[[LayerLayout, Signals, int], dict[str, Array]] | None = None
    gates: tuple[str, ...] = ()  # If each neuron has several sums.

    def suits(self, shape: Shape) -> bool:
        """Does it read this sort of input? Its settings may still not fit the size."""
        return self.input_axes in (None, len(shape))

    @property
    def weight_word(self) -> str:
        """What one of its weights is called."""
        return "gain" if self.named("gain") else "weight"

    def named(self, *roles: str) -> list[str]:
        """Its arrays that have one of these roles."""
        return [name for name, array in self.arrays.items() if array.role in roles]


def weights_of(layer: LayerLayout, parameters: Array) -> Any:
    """A layer's arrays, by name and in order. In a gradient, ∂E/∂w and ∂E/∂b lie where w and b do.

    Each is a matrix, with all its axes but the last joined. Nothing is copied.
    """
    stored = {name: array.stored for name, array in layer.kind.arrays.items()}
    return _placed(layer, stored, parameters, layer.first_parameter)


def scratch_of(layer: LayerLayout, signals: Signals) -> Any:
    """The same for its scratch arrays. The rows that are passing through are their first axis."""
    return scratch_at(layer, signals, 0)


def scratch_at(layer: LayerLayout, signals: Signals, t: int) -> Any:
    """A recurrent layer's scratch arrays for step t."""
    rows, first = signals.x.shape[0], layer.first_scratch + t * layer.scratch
    return _placed(layer, layer.kind.scratch, signals.scratch, first * rows, rows)


def tables_of(layer: LayerLayout, signals: Signals) -> Any:
    return _placed(layer, layer.kind.tables, signals.tables, layer.first_in_table)


def shape_of(layer: LayerLayout, axes: str) -> Shape:
    return tuple(int(axis) if axis.isdigit() else getattr(layer, axis) for axis in axes.split())


def _placed(
    layer: LayerLayout, declared: Mapping[str, str], space: Any, first: int, rows: int = 1
) -> Any:
    """One after another, from the `first` place on."""
    arrays = []
    for axes in declared.values():
        *others, columns = shape_of(layer, axes)
        arrays.append(matrix(space, first, rows * prod(others), columns))
        first = first + rows * prod(others) * columns
    return tuple_of(*declared)(*arrays)


@cache
def tuple_of(*names: str) -> Any:
    return namedtuple("Arrays", names)
