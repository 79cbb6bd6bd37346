"""An embedding: each token becomes a short row of learned numbers, and so does each position.

    z[step] = x[step]·w + p[step]

A token comes in as a one-hot row, so x·w just picks that token's row of w.
"""

from collections.abc import Sequence

from nnviz.engine.arrays import Array, clear, column_sums, fill_rows, matrix
from nnviz.engine.layer import (
    LayerKind,
    LayerLayout,
    Learned,
    Plan,
    Settings,
    Shape,
    Signals,
    weights_of,
)
from nnviz.engine.steps import by_step, look_up, look_up_back, project_back, steps_shape


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    (steps, channels), neurons = steps_shape("An embed layer", shape), settings.neurons
    sizes = {"neurons": neurons, "positions": steps if settings.positions else 0}
    return Plan((steps, neurons), sizes, cost=steps * (channels + 1) * neurons)


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    w, p = weights_of(layer, parameters)  # tokens × neurons, and steps × neurons
    if layer.positions:
        fill_rows(matrix(p, 0, 1, p.size), signals.z)
    else:
        clear(signals.z)
    look_up(by_step(signals.x, len(w)), w, by_step(signals.z, layer.neurons))


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    w, _ = weights_of(layer, parameters)
    dw, dp = weights_of(layer, gradient)
    delta = by_step(signals.delta, layer.neurons)
    look_up_back(by_step(signals.x, len(w)), delta, dw, add)  # Each token gets its steps' δ,
    if layer.positions:
        column_sums(signals.delta, matrix(dp, 0, 1, dp.size), add)  # and each position its own.
    if layer.first_input > 0:
        project_back(delta, w, by_step(signals.dx, len(w)), False)


EMBED = LayerKind(
    name="embed",
    help="Gives each token a short row of learned numbers, and adds one for its position.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={
        "weights": Learned("neurons input_channels"),
        "position_weights": Learned("positions neurons"),
    },
    keys=("neurons", "positions", "frozen"),
    input_axes=2,
    is_linear=True,
)
