"""What the network and a kind of layer tell each other. The kinds themselves are in `kinds/`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers

# How one row's numbers are arranged: (n,), (steps, channels) or (height, width, channels).
Shape = tuple[int, ...]
Settings = Any  # What the user chose for a layer: `kind`, and an attribute for each of its keys.


def shape_text(shape: Shape) -> str:
    return " × ".join(f"{length:,}" for length in shape)


class Plan(NamedTuple):
    """What a kind of layer needs, given its settings and the shape of its input."""

    shape: Shape  # Of its output.
    # Its arrays of parameters, named and shaped as in a file. They are stored in this order, each
    # with its first axis last: weights of neurons × inputs are stored as inputs × neurons.
    arrays: Mapping[str, Shape]
    cost: int  # About how many products the forward pass takes for one row.
    scratch: int = 0  # How many numbers it keeps for each row, besides its sums and outputs.
    table: Integers = np.zeros((0, 0), np.int64)  # Indices for its passes, such as of patches.
    variant: int = 0  # One more number for its passes, such as the size of a kernel.


class LayerLayout(NamedTuple):
    """One layer's sizes, and where its numbers lie. Compiled code sees only the integers."""

    kind: int  # Its place in `kinds.KINDS`.
    activation: int  # Its place in `activations.ACTIVATIONS`.
    settles_ties: int  # 1 for threshold and signum: a sum that is nearly 0 is made exactly 0.
    variant: int  # As in its `Plan`.
    inputs: int  # How many numbers it reads from each row,
    outputs: int  # and how many it gives.
    input_channels: int  # The length of the last axis of its input,
    channels: int  # and of its output.
    first_parameter: int
    parameter_count: int
    first_input: int  # Among all the network's inputs and neurons. Its outputs follow its inputs.
    first_scratch: int
    scratch: int
    first_in_table: int
    table_rows: int
    table_columns: int
    plan: Plan


class Signals(NamedTuple):
    """One layer's numbers for the rows that are passing through it. E is the error."""

    x: Array  # rows × inputs: the outputs of the layer before.
    z: Array  # rows × outputs: its sums.
    a: Array  # rows × outputs: a = f(z).
    delta: Array  # rows × outputs: ∂E/∂z. The next layer leaves ∂E/∂a here, to make it from.
    dx: Array  # rows × inputs: ∂E/∂x. This is the `delta` of the layer before.
    scratch: Array  # rows × scratch: it keeps its contents from the forward to the backward pass.
    table: Integers  # As in its `Plan`.


class Connections(NamedTuple):
    """What each of a layer's neurons is joined to, and the places of the parameters that do it.

    As a rule each has a row for each neuron. A conv layer's neurons share rows: neighbours share
    a row of sources (one for each place), and take the rows of parameters in turn (the filters).
    """

    sources: Integers  # Which inputs. Where a weight lies on padding, a negative number of its own.
    weights: Integers
    biases: Integers


class LayerKind(NamedTuple):
    """A kind of layer turns inputs x into sums z. The network then applies the activation."""

    name: str
    help: str
    keys: tuple[str, ...]  # The settings that it has.
    defaults: Mapping[str, Any]  # Those whose usual value is not a dense layer's.
    weight_word: str  # What one of its weights is called.
    is_linear: bool  # Are its sums a linear function of its inputs?
    # (settings, the input's shape, the next layer's settings or None). It refuses a shape that
    # does not fit, since compiled loops check no bounds.
    plan: Callable[[Settings, Shape, Settings | None], Plan]
    # (layout, its arrays by name, the `init` setting, a random generator). The arrays start at 0.
    initialise: Callable[[LayerLayout, Mapping[str, Array], str, np.random.Generator], None]
    # (layout, parameters, signals). It fills in z.
    forward: Callable[[LayerLayout, Array, Signals], None]
    # (layout, parameters, signals, gradient, add). From delta, it fills in dx and its part of the
    # gradient. With `add`, it adds to the gradient of earlier rows.
    backward: Callable[[LayerLayout, Array, Signals, Array, bool], None]
    # (layout, the places of its arrays by name). For drawing it, and for naming a parameter.
    connections: Callable[[LayerLayout, Mapping[str, Integers]], Connections]
    axes: int | None = None  # How many its input must have, if that matters: 3 for a picture.
    # Only for a recurrent layer: (layout, signals, t). What it holds at step t, by name.
    at_step: Callable[[LayerLayout, Signals, int], dict[str, Array]] | None = None

    def suits(self, shape: Shape) -> bool:
        """Does it read this sort of input? Its settings may still not fit the size."""
        return self.axes in (None, len(shape))
