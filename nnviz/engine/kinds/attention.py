"""Attention: each step asks a question of the others, and takes a mix of what they offer.

    q = x·w_q     k = x·w_k     v = x·w_v           a query, a key and a value for each step
    scores = q·kᵀ / √width                          how well each key answers each query
    z = (softmax(scores)·v)·w + b

Each *head* does this with its own `width` of the channels. If the layer is *causal*, a step cannot
look at later steps: their scores are −∞, so the softmax gives them 0.
"""

from collections.abc import Sequence

import numpy as np

from nnviz.engine.arrays import (
    Array,
    affine,
    clear,
    column_sums,
    columns,
    elementwise,
    softmax,
    subtract_row_dots,
    transpose_times,
)
from nnviz.engine.layer import (
    LayerKind,
    LayerLayout,
    Learned,
    Plan,
    Settings,
    Shape,
    Signals,
    scratch_of,
    tables_of,
    weights_of,
)
from nnviz.engine.steps import (
    by_step,
    compare,
    mix,
    mix_back,
    project,
    project_back,
    scale_and_mask,
    steps_shape,
)
from nnviz.problems import InputError


def plan(settings: Settings, shape: Shape, later: Sequence[Settings]) -> Plan:
    (steps, d), heads = steps_shape("An attention layer", shape), settings.heads
    if d % heads:
        raise InputError(f"Its {heads} heads cannot share {d} channels equally.")
    sizes = {"steps": steps, "neurons": d, "features": d, "heads": heads, "width": d // heads}
    is_silenced = np.isin(np.arange(heads), settings.silenced_heads).astype(np.int64)
    cost = steps * d * (4 * d + 2 * steps)
    return Plan(shape, sizes | {"causal": settings.causal}, cost, tables=[is_silenced])


def forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    w, b, w_q, w_k, w_v = weights_of(layer, parameters)
    x, kept = by_step(signals.x, layer.channels), scratch_of(layer, signals)
    project(x, w_q, kept.queries)  # steps × channels, like the keys and the values
    project(x, w_k, kept.keys)
    project(x, w_v, kept.values)
    compare(kept.queries, kept.keys, kept.scores)  # heads × steps × steps
    scale_and_mask(layer.width**-0.5, layer.causal, kept.scores)
    softmax(kept.scores, kept.softmax)
    mix(kept.softmax, kept.values, kept.mixed)  # steps × channels
    silence_heads(layer, signals, kept.mixed)
    affine(kept.mixed, w, b, by_step(signals.z, layer.channels))


def backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    """The lines of `forward`, from the last to the first."""
    w, _, w_q, w_k, w_v = weights_of(layer, parameters)
    dw, db, dw_q, dw_k, dw_v = weights_of(layer, gradient)
    x, dx = by_step(signals.x, layer.channels), by_step(signals.dx, layer.channels)
    delta, kept = by_step(signals.delta, layer.channels), scratch_of(layer, signals)
    d_mixed, d_scores, d_part = kept.d_mixed, kept.d_scores, kept.d_part

    column_sums(delta, db, add)
    transpose_times(kept.mixed, delta, dw, add)
    project_back(delta, w, d_mixed, False)
    silence_heads(layer, signals, d_mixed)

    mix_back(kept.softmax, d_mixed, d_part)  # ∂E/∂v = softmaxᵀ·∂E/∂mixed
    transpose_times(x, d_part, dw_v, add)
    project_back(d_part, w_v, dx, False)

    compare(d_mixed, kept.values, d_scores)  # ∂E/∂softmax = ∂E/∂mixed·vᵀ
    subtract_row_dots(kept.softmax, d_scores)  # What one step gains, the others lose.
    through_softmax(layer.width**-0.5, kept.softmax, d_scores)  # Now it is the slope by q·kᵀ.

    mix(d_scores, kept.keys, d_part)  # ∂E/∂q
    transpose_times(x, d_part, dw_q, add)
    project_back(d_part, w_q, dx, True)

    mix_back(d_scores, kept.queries, d_part)  # ∂E/∂k
    transpose_times(x, d_part, dw_k, add)
    project_back(d_part, w_k, dx, True)


@elementwise
def through_softmax(scale: float, shares: Array, slope: Array) -> None:
    slope *= scale * shares


def silence_heads(layer: LayerLayout, signals: Signals, mixed: Array) -> None:
    for head in range(layer.heads):
        if tables_of(layer, signals).is_silenced[0, head]:
            clear(columns(mixed, head * layer.width, layer.width))


ATTENTION = LayerKind(
    name="attention",
    help="Each step looks at the steps that match its question, and takes a mix of their values.",
    plan=plan,
    forward=forward,
    backward=backward,
    arrays={
        "weights": Learned("neurons features"),
        "biases": Learned("neurons", "bias"),
        "query_weights": Learned("neurons features"),
        "key_weights": Learned("neurons features"),
        "value_weights": Learned("neurons features"),
    },
    scratch={
        "queries": "steps channels",
        "keys": "steps channels",
        "values": "steps channels",
        "scores": "heads steps steps",  # [head, the step that looks, the step that it looks at]
        "softmax": "heads steps steps",
        "mixed": "steps channels",
        "d_mixed": "steps channels",
        "d_scores": "heads steps steps",
        "d_part": "steps channels",  # ∂E/∂v, ∂E/∂q and ∂E/∂k in turn.
    },
    tables={"is_silenced": "heads"},
    keys=("heads", "causal", "silenced_heads", "bias", "frozen"),
    input_axes=2,
)
