"""A network as other programs know it: plain layers, and a name for each answer."""

from collections.abc import Callable, Iterator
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

    def activated(self, z: Any) -> Any:
        """f(z), as the engine finds it. A softmax must still share out its total."""
        return self.settings.function.value(without_rounding_error(z) if self.settles_ties else z)


def plain_layers(run: Run) -> Iterator[PlainLayer]:
    net = run.setup.net
    for k, layer in enumerate(run.setup.layers):
        settles_ties = bool(net.layers[k].settles_ties)
        yield PlainLayer(layer, net.shapes[k], net.shapes[k + 1], run.model.arrays(k), settles_ties)
