"""Broken set-ups, at least three for each of the doctor's codes."""

import numpy as np
from making import regression, sequence, typed

from nnviz.experiment import edits, files

ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND = {"kind": "classification", "inputs": ROWS, "labels": [0, 0, 0, 1], "scaling": "none"}
XOR = AND | {"labels": [0, 1, 1, 0]}
SGD = {"optimizer": "sgd", "learning_rate": 0.05}


def example(name, layers=None, task=None, **training):
    """An example, with other hidden layers, or other settings of its task or its training."""
    run = files.open_source(name)
    if task:
        run = edits.with_task(run, run.setup.task.but(**task))
    if layers is not None:
        last = run.setup.layers[-1]
        hidden = (last.but(neurons=neurons, activation=kind) for neurons, kind in layers)
        run = edits.with_layers(run, (*hidden, last))
    return edits.with_training(run, **training)


def output(name, activation):
    return edits.with_layer(example(name), -1, activation=activation)


def stretched(name, factor):
    inputs = files.open_source(name).setup.task.inputs
    return example(name, task={"inputs": inputs * factor, "scaling": "none"})


def started(run, weights=1.0, biases=0.0):
    """With the first layer's starting weights multiplied, and its biases set."""
    first_bias, end = run.model.place(0, 0, None), run.setup.net.places(0).stop
    values = np.append(weights * run.initial[:first_bias], np.full(end - first_bias, biases))
    return edits.with_parameters(run, np.arange(end), values)


def generated(kind, layers, training, **generator):
    return typed({"kind": kind, "generator": generator, "test_fraction": 0.5}, layers, **training)


def validated(run):
    return edits.with_task_settings(run, test_fraction=0, validation_fraction=0.5)


def noisy(layers=None, rows=240, inputs=8, strength=1.0, **training):
    """A table whose class follows the first input loosely, and the others not at all."""
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, inputs))
    labels = (strength * x[:, 0] + random.normal(size=rows) > 0).astype(int).tolist()
    return typed({"kind": "classification", "inputs": x, "labels": labels}, layers, **training)


def leaking(name, column):
    """An example with one more input, which is worked out from the answers."""
    task = files.open_source(name).setup.task
    answers = task.class_numbers if task.kind == "classification" else task.targets[:, 0]
    inputs = np.column_stack([task.inputs, column(answers)])
    return example(name, task={"inputs": inputs, "input_names": ()})


def trend(values):
    return typed(sequence(values, predict="value"), [(8, "tanh"), (1, "linear")], epochs=300)


BROKEN = {
    "diverged": [
        lambda: typed(regression(), [(2, "linear")], optimizer="sgd", learning_rate=5),
        lambda: example("curve", optimizer="momentum", learning_rate=3),
        lambda: example("moons", **SGD, l2=100),
        lambda: example("surface", [(8, "relu"), (8, "relu")], learning_rate=1000, epochs=5),
    ],
    "unscaled": [
        lambda: stretched("moons", 1e4),
        lambda: stretched("iris", 1e-5),
        lambda: example("squares", task={"scaling": "none"}, epochs=300),
    ],
    "saturated": [
        lambda: started(example("moons", **SGD), biases=30),
        lambda: started(example("curve", [(12, "sigmoid")], **SGD), biases=-20),
        lambda: example("quadrants", [(8, "tanh"), (8, "tanh")], learning_rate=20, l2=0),
    ],
    "dead": [
        lambda: started(example("moons", [(8, "relu")]), biases=-10),
        lambda: example("curve", [(8, "relu"), (8, "relu")], learning_rate=3),
        lambda: started(example("xor", [(6, "satlin")]), biases=-5),
    ],
    "symmetric": [
        lambda: example("ring", init="constant"),
        lambda: example("xor", init="zero"),
        lambda: example("curve", init="constant"),
    ],
    "vanishing": [
        lambda: example("moons", [(6, "sigmoid")] * 8, **SGD),
        lambda: example("curve", [(8, "sigmoid")] * 6, **SGD),
        lambda: example("iris", [(4, "sigmoid")] * 20, **SGD),
    ],
    "exploding": [
        lambda: example("curve", [(8, "relu")] * 6, **SGD, init_scale=4),
        lambda: example("ring", [(16, "tanh")] * 12, **SGD, init_scale=6),
        lambda: example("moons", [(12, "sine")] * 8, init="he", init_scale=3),
    ],
    "no_slope": [
        lambda: typed(AND, [(1, "threshold")]),
        lambda: example("ring", [(4, "signum")]),
        lambda: example("curve", [(8, "tanh"), (8, "threshold")]),
    ],
    "wrong_gradient": [
        lambda: example("ring", mistakes=["slope_at_output"]),
        lambda: example("iris", mistakes=["bias_per_weight"]),
        lambda: example("curve", mistakes=["slope_at_output", "bias_per_weight"]),
    ],
    "restarting": [
        lambda: example("ring", mistakes=["reset_each_epoch"], epochs=50),
        lambda: example("xor", mistakes=["reset_each_epoch"]),
        lambda: example("sine", mistakes=["reset_each_epoch"]),
    ],
    "extrapolating": [
        lambda: example("squares", task={"predict": "value"}),
        lambda: trend(range(100, 0, -3)),
        lambda: trend(np.arange(60) + 4 * np.sin(np.arange(60))),
    ],
    "forgetting": [
        lambda: example("curve", order="one_at_a_time", repeats=200, epochs=2000, **SGD),
        lambda: example("xor", order="one_at_a_time", repeats=500, epochs=2000),
        lambda: example("iris", order="fixed", batch_size=1, optimizer="sgd", learning_rate=0.5),
    ],
    "stalled": [
        lambda: example("moons", learning_rate=1e-8),
        lambda: example("iris", l2=10),
        lambda: edits.with_layer(example("and"), 0, frozen=True),
        lambda: example("rings", [(1, "tanh")]),
    ],
    "too_simple": [
        lambda: example("xor", []),
        lambda: example("ring", [(4, "linear")]),
        lambda: example("curve", []),
        lambda: typed(XOR, [(1, "threshold")], perceptron=True),
    ],
    "output_range": [
        lambda: output("curve", "sigmoid"),
        lambda: output("surface", "relu"),
        lambda: output("squares", "tanh"),
    ],
    "overfitting": [
        lambda: generated("regression", [(32, "tanh")] * 2 + [(1, "linear")], {"epochs": 3000},
                          shape="line", rows=40, noise=1),
        lambda: generated("classification", [(32, "relu")] * 2 + [(1, "sigmoid")], {},
                          shape="moons", rows=100, noise=1.5),
        lambda: generated("regression", [(64, "relu"), (1, "linear")], {"epochs": 3000},
                          shape="plane", rows=60, noise=1),
        lambda: validated(generated("classification", [(32, "relu")] * 2 + [(1, "sigmoid")], {},
                                    shape="moons", rows=100, noise=1.5)),
        lambda: noisy([(32, "relu"), (1, "sigmoid")], strength=1.5),
        lambda: noisy([(64, "tanh"), (1, "sigmoid")], rows=120, inputs=20, strength=3, epochs=30),
        lambda: noisy([(64, "relu"), (1, "sigmoid")], rows=1500, inputs=30, strength=2, epochs=40),
    ],
    "leak": [
        lambda: leaking("moons", lambda classes: 1 - classes),
        lambda: leaking("iris", lambda classes: np.array([7, np.nan, 7, 7, 7])[np.arange(150) % 5]
                        * (classes + 1) % 5),
        lambda: leaking("curve", lambda celsius: np.round(1.8 * celsius + 32, 3)),
    ],
}  # fmt: skip

# No setting helps these, so no fix can remove the finding.
UNLEARNABLE = [
    lambda: noisy(strength=0),
    lambda: noisy([(1, "sigmoid")], rows=2000, strength=0, epochs=30),
    lambda: typed(regression(80, targets=1, test_fraction=0.25) | {"targets": np.sin(range(80))}),
]
