"""Spares the suite a compile for each mix of kinds of layer, which would be half of its time.

Every network but a plain dense one runs in one loop, which is compiled for all the kinds and all
the optional parts. Tests that start a process of their own compile as a user does.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from making import pictures, regression, typed

from nnviz.engine.compiled import entry
from nnviz.experiment.setup import Setup


def layers_of(task, *kinds, **last):
    return typed(task, [*({"kind": kind} for kind in kinds), last]).setup.net.layers


def share_compiles(monkeypatch, dense_too=False):
    steps = regression(inputs=4, shape=[2, 2])
    others = layers_of(pictures(), "conv", "pool", "norm")
    others += layers_of(steps, "embed", "attention", "rnn", "lstm", reads="last")
    kinds = tuple(sorted({layer.kind.name for layer in others}))
    packed, has_extras = entry.packed, Setup.has_extras.fget

    def shares(used):
        return (dense_too or used != ("dense",)) and {*used} <= {*kinds}

    def packed_with_all(net):
        if not shares(net.kind_names):
            return packed(net)
        count = len(net.layers)
        skips = np.zeros(count, np.int64) if net.skips is None else net.skips
        layers = packed.__wrapped__(replace(net, layers=net.layers + others)).layers[:count]
        return packed(net)._replace(layers=layers, skips=skips)

    def for_all(loop):
        return lambda used: loop(kinds if shares(used) else used)

    monkeypatch.setattr(entry, "packed", lru_cache(8)(packed_with_all))
    monkeypatch.setattr(entry, "training_loop", for_all(entry.training_loop))
    monkeypatch.setattr(entry, "answering_loop", for_all(entry.answering_loop))
    has_all = property(lambda setup: shares(setup.net.kind_names) or has_extras(setup))
    monkeypatch.setattr(Setup, "has_extras", has_all)
