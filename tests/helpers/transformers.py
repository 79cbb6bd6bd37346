"""Small networks with attention."""

import numpy as np
from making import regression, typed

from nnviz.experiment import edits, files, skips
from nnviz.experiment.settings import Layer
from nnviz.insight.writing import odds_after

EACH = {"reads": "each", "activation": "softmax"}


def remembering(heads=2):
    """One block, on five symbols."""
    run = edits.with_generator(files.example("remember"), gap=4, rows=40)
    last = run.setup.layers[-1].but(reads="last")
    return edits.with_layers(run, (Layer.of(kind="embed", neurons=4), *skips.block(4, heads), last))


def reversing(rows=40, steps=4, tokens=5):
    """One-hot tokens in, and the same reversed out. About a third of the steps have no target."""
    random = np.random.default_rng(7)
    x = np.eye(tokens)[random.integers(tokens, size=(rows, steps))]
    t = x[:, ::-1] * (random.random((rows, steps, 1)) > 0.3)
    flat = {"inputs": x.reshape(rows, -1).tolist(), "targets": t.reshape(rows, -1).tolist()}
    return regression(shape=[steps, tokens]) | flat


def transformer(task=None, width=8, heads=2, causal=False, **training):
    block = {"kind": "block", "heads": heads, "causal": causal}
    layers = [{"kind": "embed", "neurons": width}, block, EACH]
    return typed(task or reversing(), layers, **{"loss": "cross_entropy"} | training)


def stirred(run):
    w = np.random.default_rng(0).normal(0, 0.3, len(run.initial))
    return edits.with_parameters(run, np.arange(len(w)), w)


def next_odds(run, beginning, temperature=1.0, top_k=0):
    """For each token, the chance that it is written next."""
    return odds_after(run, [run.setup.task.rows.context(beginning)], temperature, top_k)[0]
