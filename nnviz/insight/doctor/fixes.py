"""The remedies. Each starts the run again, since weights that grew up ill are a poor start."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from nnviz.data.dataset import Dataset
from nnviz.data.sequences.task import SequenceTask
from nnviz.engine.activations import Activation
from nnviz.experiment import edits
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer, Training
from nnviz.insight.doctor.finding import Fix, number

Layers = tuple[Layer, ...]
USUAL = Training()
ADAM = {name: getattr(USUAL, name) for name in ("optimizer", "learning_rate", "epsilon")}


def training(text: str, **changes: Any) -> Fix:
    """The same starting weights, learning in another way."""
    return Fix(text, lambda run: edits.reset(edits.with_training(run, **changes)))


def task(text: str, **changes: Any) -> Fix:
    return Fix(text, lambda run: edits.reset(edits.with_task_settings(run, **changes)))


def network(text: str, rebuilt: Callable[[Layers], Layers] = tuple, **changes: Any) -> Fix:
    """Small random weights, in layers that may be rebuilt."""

    def apply(run: Run) -> Run:
        old = run.entered
        chosen = old.training.but(init="auto", init_scale=1, **changes)
        return run.restarted(replace(old, layers=rebuilt(old.layers), training=chosen))

    return Fix(text, apply)


def swapping(
    swap: Callable[[Activation], str | None], hidden_only: bool = True
) -> Callable[[Layers], Layers]:
    """`swap` names the activation to use in place of one, or gives None to keep it."""

    def rebuilt(layers: Layers) -> Layers:
        new = [
            old.but_where_it_has(activation=swap(old.function) or old.activation) for old in layers
        ]
        return (*new[:-1], layers[-1] if hidden_only else new[-1])

    return rebuilt


def unhindered(layers: Layers) -> Layers:
    return tuple(layer.unhindered() for layer in layers)


def usual_network(data: Dataset) -> Fix:
    usual_layers = default_layers(data)
    usual, names = default_training(data, usual_layers), [*ADAM, "l1", "l2"]
    is_sequence = isinstance(data.task, SequenceTask)
    if is_sequence:  # Its penalty holds only for that very neuron.
        names += ["beta1", "beta2", "batch_size"]

    def rebuilt(layers: Layers) -> Layers:
        """Only a dense last layer is sure to fit after other hidden layers."""
        if is_sequence or not layers[-1].is_dense:
            return usual_layers
        return *usual_layers[:-1], layers[-1].unhindered()

    chosen = {name: getattr(usual, name) for name in names}
    return network("Use the usual network", rebuilt, **chosen)


def without(text: str, mistakes: Collection[str]) -> Fix:
    def apply(run: Run) -> Run:
        kept = [mistake for mistake in run.setup.training.mistakes if mistake not in mistakes]
        return training(text, mistakes=kept).apply(run)

    return Fix(text, apply)


def rate(value: float) -> Fix:
    value = float(f"{value:.2g}")
    return training(f"Use a rate of {number(value)}", learning_rate=value)


SCALE = task("Scale inputs", scaling="standard")
NO_PENALTY = training("Remove the penalty", l1=0, l2=0)
CLIP = training("Clip the gradient", clip=1)
TAME = network("Use small weights, clipping and Adam", clip=1, **ADAM)
RANDOM_WEIGHTS = network("Start from random weights")
USE_ADAM = network(f"Use Adam at {USUAL.learning_rate}", **ADAM)
PRETRAINED = Fix("Use a pretrained network", is_pretrained=True)
