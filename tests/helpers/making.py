"""Runs for tests, made the way a person would type them."""

import numpy as np

from nnviz.experiment.document import run_of


def typed(task, layers=None, **training):
    """`layers` lists (neurons, activation) pairs, or whole entries. It is double, unless told."""
    training = {"precision": "double"} | training
    entries = layers and [
        layer if isinstance(layer, dict) else {"neurons": layer[0], "activation": layer[1]}
        for layer in layers
    ]
    document = {"format": "nnviz", "version": 3, "task": task, "training": training}
    return run_of(document | {"network": {"layers": entries}})


def regression(rows=25, inputs=3, targets=2, **more):
    random = np.random.default_rng(7)
    x = random.normal(size=(rows, inputs))
    t = np.tanh(x @ random.normal(size=(inputs, targets)))
    task = {"kind": "regression", "inputs": x.tolist(), "targets": t.tolist()}
    return task | {"scaling": "none", "test_fraction": 0} | more


def classification(rows=30, classes=3, **more):
    numbers = np.arange(rows) % classes
    x = np.random.default_rng(7).normal(size=(rows, 2)) + 6 * numbers[:, None]
    return {"kind": "classification", "inputs": x.tolist(), "labels": numbers.tolist()} | more


def pictures(rows=24, shape=(8, 8, 1), **more):
    """Noise, with a bright line across it or down it."""
    x = np.random.default_rng(7).normal(0, 0.3, size=(rows, *shape))
    for n, picture in enumerate(x):
        lines = picture if n % 2 else picture.swapaxes(0, 1)
        lines[n // 2 % len(lines)] += 2
    task = {"kind": "classification", "shape": list(shape), "inputs": x.reshape(rows, -1).tolist()}
    return task | {"labels": [("down", "across")[n % 2] for n in range(rows)]} | more


def sequence(values, **more):
    return {"kind": "sequence", "values": list(values)} | more


def survey(rows=30):
    """Numbers and categories, with gaps in both."""
    random = np.random.default_rng(7)
    inputs = [
        [random.normal(40, 9), n % 3, random.normal(), n % 2] if n % 7 else [None, None, 0.5, 1]
        for n in range(rows)
    ]
    return {
        "kind": "classification",
        "inputs": inputs,
        "labels": [("cat", "dog", "eel")[n % 3] for n in range(rows)],
        "input_names": ["age", "colour", "score", "member"],
        "categories": {"colour": ["blue", "green", "red"], "member": ["no", "yes"]},
    }


# Names that a label, a spreadsheet, a script or a picture might take for something else.
NAMES = ["<b>x</b>", "=1+1", 'say """hi""",\n\'twice\'', "@a & {0} \\", "-2+3", "вес\x01"]
