"""What one cell of a feature map sees, and how its value comes about.

Level 0 is the picture, and level k + 1 is the output of layer k. A cell is one neuron.
"""

from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.layer import Shape
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup


class Field(NamedTuple):
    """A block of one level's cells. Where it lies on padding, it reaches past their edge."""

    rows: range
    columns: range
    channels: range

    def within(self, shape: Shape) -> "Field":
        ends = zip(self, shape, strict=True)
        return Field(*(range(max(span.start, 0), min(span.stop, end)) for span, end in ends))

    def sources(self, shape: Shape) -> Integers:
        """rows × columns × channels: each cell's number in its level, or −1 on padding."""
        row, column, channel = np.ix_(*map(np.array, self))
        is_inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
        return np.where(is_inside, (row * shape[1] + column) * shape[2] + channel, -1)


class Working(NamedTuple):
    """The numbers behind one cell. `inputs` and `weights` are rows × columns × channels."""

    inputs: Array
    weights: Array | None  # A layer that is no weighted sum has none.
    bias: float
    z: float
    a: float


class Activity:
    """Every level's numbers for one picture."""

    def __init__(self, run: Run, row: Array) -> None:
        self.setup, self.model, self.row = run.setup, run.model, row
        x = run.setup.data.encode(row[None])
        trace = self.model.trace(x)
        self.sums = [z[0] for z in trace.z]  # For each layer.
        self.levels = [a[0] for a in (x, *trace.a)]

    def working(self, k: int, neuron: int) -> Working:
        shape = map_shape(self.setup, k)
        sources = read_by(self.setup, k, field_of(self.setup, k + 1, neuron)).sources(shape)
        inputs = np.where(sources < 0, 0.0, self.levels[k][sources])
        z, a = float(self.sums[k][neuron]), float(self.levels[k + 1][neuron])
        if not (self.model.is_fully_connected(k) or self.model.kernel_shape(k)):
            return Working(inputs, None, 0.0, z, a)
        own = neuron % map_shape(self.setup, k + 1)[2]
        weights = self.model.weights(k)[own].reshape(inputs.shape)
        return Working(inputs, weights, float(self.model.biases(k)[own]), z, a)


def map_shape(setup: Setup, level: int) -> Shape:
    """height × width × channels. Each neuron of a dense layer counts as a map of one cell."""
    shape = setup.net.shapes[level]
    return shape if len(shape) == 3 else (1, 1, setup.sizes[level])


def field_of(setup: Setup, level: int, neuron: int) -> Field:
    """The cell alone."""
    place = np.unravel_index(neuron, map_shape(setup, level))
    return Field(*(range(int(n), int(n) + 1) for n in place))


def read_by(setup: Setup, k: int, cells: Field) -> Field:
    """The inputs from which layer k makes some of its cells."""
    layer, whole = setup.layers[k], Field(*map(range, map_shape(setup, k)))
    if layer.declared.named("gain"):
        return cells._replace(channels=whole.channels)
    if not layer.has("size"):
        return whole
    stride, padding = (layer.stride, layer.padding) if layer.has("stride") else (layer.size, 0)
    rows, columns = (
        range(span[0] * stride - padding, span[-1] * stride - padding + layer.size)
        for span in cells[:2]
    )
    return Field(rows, columns, whole.channels if layer.has("filters") else cells.channels)


def receptive_fields(setup: Setup, level: int, neuron: int) -> list[Field]:
    """For each level up to the cell's own, the block of cells that can change it."""
    fields = [field_of(setup, level, neuron)]
    for k in reversed(range(level)):
        fields.insert(0, read_by(setup, k, fields[0]).within(map_shape(setup, k)))
    return fields
