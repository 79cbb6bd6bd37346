"""The network and the settings that diffusion starts with."""

from math import ceil
from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.experiment.settings import Layer

MOST_EPOCHS = 2400  # A few rows are learned by heart well before this.


def diffusion_layers(data: Dataset) -> tuple[Layer, ...]:
    outputs = data.task.outputs
    if data.task.is_pictures:
        hidden = Layer(neurons=256, activation="leaky_relu")
        return hidden, hidden, Layer(neurons=outputs, activation="sigmoid")
    hidden = Layer(neurons=64 if outputs <= 16 else 128, activation="leaky_relu")
    return hidden, hidden, hidden, Layer(neurons=outputs, activation="linear")


def diffusion_training(data: Dataset, layers: tuple[Layer, ...], _: str | None) -> dict[str, Any]:
    """The targets are noisy, so the weights settle only if the rate falls."""
    task = data.task
    largest, updates, rate = (64, 2500, 0.002) if task.is_pictures else (128, 18_000, 0.007)
    rows = min(len(data.train_rows), task.most_an_epoch)
    batches = ceil(rows / largest)
    batch_size = ceil(rows / batches)  # A last batch of a few rows would jolt the weights.
    epochs = min(updates // batches, MOST_EPOCHS // (3 if task.is_pictures else 1))
    suited = {"batch_size": batch_size, "learning_rate": rate, "schedule": "cosine"}
    if not task.is_pictures:
        suited |= {"init_scale": 0.5, "beta2": 0.99}
    elif layers[-1].activation == "sigmoid":
        suited |= {"loss": "cross_entropy", "init_scale": 0.3}
    return suited | {"epochs": int(float(f"{epochs:.2g}"))}
