"""A whole network, with backpropagation, in plain NumPy. Read this file first.

It needs nothing else from nnviz, so copy it and change it: `python first_network.py`.
The engine does the same sums, and a test holds the two equal.

Every matrix of signals has a row for each example. E is the error, and δ (delta) is ∂E/∂z.
"""

from typing import Any

import numpy as np

Layers = list[tuple[Any, Any]]  # For each layer, w (inputs × neurons) and b (neurons).


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def forward(layers: Layers, x: Any) -> list[Any]:
    """The inputs, and then each layer's outputs."""
    outputs = [x]
    for w, b in layers:
        z = outputs[-1] @ w + b  # Each neuron weighs its inputs, and adds its bias.
        outputs.append(sigmoid(z))
    return outputs


def backward(layers: Layers, outputs: list[Any], t: Any) -> Layers:
    """∂E/∂w and ∂E/∂b for each layer. E is the mean over the rows of ½ Σ (output − target)²."""
    gradients: Layers = []
    blame = (outputs[-1] - t) / len(t)  # ∂E/∂a, in the last layer.
    for k in reversed(range(len(layers))):
        (w, _), x, a = layers[k], outputs[k], outputs[k + 1]
        delta = blame * a * (1 - a)  # The sigmoid's slope is a·(1 − a).
        gradients.insert(0, (x.T @ delta, delta.sum(axis=0)))
        blame = delta @ w.T  # ∂E/∂a, in the layer before.
    return gradients


def train(layers: Layers, x: Any, t: Any, rate: float, epochs: int) -> None:
    """Gradient descent: in each epoch, every weight takes one step downhill."""
    for _ in range(epochs):
        gradients = backward(layers, forward(layers, x), t)
        for (w, b), (dw, db) in zip(layers, gradients, strict=True):
            w -= rate * dw
            b -= rate * db


if __name__ == "__main__":
    x = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    t = np.array([[0], [1], [1], [0]])  # XOR
    random = np.random.default_rng(0)
    layers = [(random.normal(size=shape), np.zeros(shape[1])) for shape in [(2, 4), (4, 1)]]
    train(layers, x, t, rate=5.0, epochs=2000)
    print(forward(layers, x)[-1].round(2))
