"""The weights that a layer starts from."""

import numpy as np

from nnviz.engine.activations import ACTIVATIONS
from nnviz.engine.arrays import Array
from nnviz.engine.layer import LayerLayout, weights_of

INITS = ("auto", "xavier", "he", "positive", "constant", "zero")


def initialise(
    layer: LayerLayout, parameters: Array, init: str, random: np.random.Generator
) -> None:
    """Fill in a layer's weights and gains. Its parameters are 0 so far."""
    arrays = weights_of(layer, parameters)._asdict()
    b = next((arrays[name] for name in layer.kind.named("bias")), np.zeros(0))
    for name in layer.kind.named("weight"):
        if arrays[name].size:
            draw_weights(arrays[name], b, layer.activation, init, random)
    for name in layer.kind.named("gain"):
        arrays[name][:] = 1.0


def draw_weights(
    w: Array, b: Array, activation: int, init: str, random: np.random.Generator
) -> None:
    """Fill in w (inputs × neurons) and b (neurons), which are 0 so far."""
    if init == "auto":
        init = "he" if ACTIVATIONS[activation].rectifier else "xavier"
    if init in ("xavier", "he"):
        inputs, neurons = w.shape
        variance = 2.0 / inputs if init == "he" else 2.0 / (inputs + neurons)
        limit = np.sqrt(3.0 * variance)
        w[:] = random.uniform(-limit, limit, w.shape)
    elif init == "positive":  # Thresholds are drawn like weights, and b = −θ.
        w[:], b[:] = random.uniform(0.0, 0.5, w.shape), -random.uniform(0.0, 0.5, b.shape)
    elif init == "constant":
        w[:], b[:] = 0.5, -0.5
