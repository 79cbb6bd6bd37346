"""The network and the training that a sequence gets by default.

It is one linear neuron, because `ridge.py` can tell where that ends up under each penalty. With
more layers the same penalty would mean something else.
"""

from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.data.sequences.ridge import best_fit
from nnviz.experiment.settings import Layer

LONG_SEQUENCE, VERY_LONG_SEQUENCE = 1000, 10_000  # In rows.
# A window's values move together, which makes the error a long, narrow valley. With long memories
# Adam follows it to the end, and does not rattle about at the bottom.
STEADY_ADAM = {"learning_rate": 0.02, "beta1": 0.99, "beta2": 0.99999}
# A forecast feeds on its own answers, so the neuron must come fully to rest. A large ε makes the
# steps shrink with the gradient.
SETTLING_ADAM = STEADY_ADAM | {"learning_rate": 0.1, "beta1": 0.95, "epsilon": 0.01}


def sequence_layers(data: Dataset) -> tuple[Layer, ...]:
    """A bias is not penalised, and would carry the average step on for ever."""
    bias = "off" if data.task.scaling == "size" else "learned"
    return (Layer.of(neurons=1, activation="linear", bias=bias),)


def sequence_training(
    data: Dataset, layers: tuple[Layer, ...], optimizer: str | None
) -> dict[str, Any]:
    """Whoever chose a network or an optimiser expects plain arithmetic, with no added penalty."""
    if optimizer is None and layers == sequence_layers(data):
        return SETTLING_ADAM | {
            "l2": _best_penalty(data),
            "batch_size": None,
            "epochs": 2000 if len(data.train_rows) <= VERY_LONG_SEQUENCE else 500,
        }
    if optimizer is None and any(layer.is_recurrent for layer in layers):
        return _recurrent_training(data)
    if len(data.x) > LONG_SEQUENCE:
        return {}
    suited: dict[str, Any] = {"batch_size": None, "epochs": 5000}
    is_linear = all(layer.is_linear for layer in layers)
    return suited | STEADY_ADAM if is_linear and optimizer in (None, "adam") else suited


def _recurrent_training(data: Dataset) -> dict[str, Any]:
    """With no penalty it learns a short sequence's noise by heart. A neuron's own stifles it."""
    penalty = {"l2": float(f"{_best_penalty(data) / 3:.1g}")}
    return penalty | ({"epochs": 50} if len(data.x) > LONG_SEQUENCE else {"batch_size": None})


def _best_penalty(data: Dataset) -> float:
    """For one linear neuron."""
    return best_fit(data.x[data.train_rows], data.targets(0)[data.train_rows, 0]).l2
