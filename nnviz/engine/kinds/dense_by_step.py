"""A dense layer that reads a row of steps: `each` step alone with the same weights, or the `last`.

It is `dense.py` with a row for each step that it reads. Its own file keeps that one simple, and
lets a plain dense network compile without it.
"""

from collections.abc import Sequence

from nnviz.engine.arrays import Array, affine, clear, column_sums, columns, matrix, transpose_times
from nnviz.engine.kinds.dense import DENSE
from nnviz.engine.layer import LayerKind, LayerLayout, Plan, Settings, Shape, Signals, weights_of
from nnviz.engine.steps import by_step, project_back, steps_shape


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    steps, channels = steps_shape(f"A dense layer that reads {settings.reads}", shape)
    neurons, reads_each = settings.neurons, settings.reads == "each"
    read = steps if reads_each else 1
    return Plan(
        shape=(steps, neurons) if reads_each else (neurons,),
        sizes={"neurons": neurons, "sources": channels, "read": read},
        cost=read * (channels + 1) * neurons,
        answers_each_step=reads_each,
    )


def steps_read(layer: LayerLayout, signal: Array) -> Array:
    """Those steps of x, or of ∂E/∂x, with a row for each."""
    width = layer.inputs // layer.read
    rows = matrix(signal, 0, len(signal) * layer.read, width)
    return columns(rows, width - layer.sources, layer.sources)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    w, b = weights_of(layer, parameters)
    affine(steps_read(layer, signals.x), w, b, by_step(signals.z, layer.neurons))


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    w, _ = weights_of(layer, parameters)
    dw, db = weights_of(layer, gradient)
    delta = by_step(signals.delta, layer.neurons)
    column_sums(delta, db, add)
    transpose_times(steps_read(layer, signals.x), delta, dw, add)
    if layer.first_input > 0:
        if layer.read == 1:  # The steps that it does not read have no say.
            clear(signals.dx)
        project_back(delta, w, steps_read(layer, signals.dx), False)


DENSE_BY_STEP = LayerKind(
    name="dense_by_step",
    help="Every neuron weighs all the channels of one step: of each in turn, or of the last.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays=DENSE.arrays,
    keys=DENSE.keys,
    input_axes=2,
    is_linear=True,
)
