"""A network as other programs know it: plain layers, and a name for each answer."""

from collections.abc import Iterator
from typing import NamedTuple

from nnviz.data.tasks import SequenceTask, Task
from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer


class PlainLayer(NamedTuple):
    settings: Layer
    input_shape: Shape
    arrays: dict[str, Array]  # Named and shaped as in a file.


def plain_layers(run: Run) -> Iterator[PlainLayer]:
    for k, layer in enumerate(run.setup.layers):
        yield PlainLayer(layer, run.setup.net.shapes[k], run.model.arrays(k))


def answer_names(task: Task) -> tuple[str, ...]:
    """A sequence's network may learn a change or a ratio, but the answer is always the value."""
    return ("next value",) if isinstance(task, SequenceTask) else task.output_names
