"""A network as other programs know it: plain layers, and a name for each answer."""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any, NamedTuple

from nnviz.engine.activations import without_rounding_error
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer

AddNode = Callable[..., Any]  # `OnnxGraph.add`: an operator's name, its operands and attributes.


class PlainLayer(NamedTuple):
    settings: Layer
    input_shape: Shape
    output_shape: Shape
    arrays: dict[str, Array]  # Named and shaped as in a file.
    settles_ties: bool
    answer_size: int  # How many of its outputs share a softmax.

    @property
    def silenced(self) -> list[int]:
        """The outputs that are always 0. A neuron has one at each step that it reads."""
        starts = range(0, prod(self.output_shape), self.output_shape[-1])
        return [start + neuron for start in starts for neuron in self.settings.silenced]

    def activated(self, z: Any) -> Any:
        """f(z), as the engine finds it. A softmax must still share out its total."""
        return self.settings.function.value(without_rounding_error(z) if self.settles_ties else z)


def plain_layers(run: Run) -> Iterator[PlainLayer]:
    net = run.setup.net
    for k, layer in enumerate(run.setup.layers):
        at, shapes = net.layers[k], (net.shapes[k], net.shapes[k + 1])
        yield PlainLayer(layer, *shapes, run.model.arrays(k), bool(at.settles_ties), at.answer_size)
