"""Checks on how the gradient fades or grows on its way back through a recurrent layer's steps."""

from collections.abc import Iterator

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.settings import Layer
from nnviz.insight.doctor import fixes
from nnviz.insight.doctor.finding import Finding, Place, number
from nnviz.insight.doctor.patient import FEWEST_EPOCHS, FEWEST_ROWS, Patient
from nnviz.insight.unrolling import lengths_on, recurrent_layers

FADED, EXPLODED = 0.01, 1000  # Times the gradient of the last step.
MOST_STEPS_TRIED = 100


def fading(patient: Patient) -> Finding | None:
    """Next to no gradient reaches a step that holds the answer. Other steps may well fade."""
    has_had_time = patient.run.epoch >= max(FEWEST_EPOCHS, patient.training.epochs / 4)
    if not (has_had_time and patient.is_high):
        return None
    for when, k, shares in _shares(patient):
        if not _is_ungated(patient.layers[k]):
            continue
        faded = np.flatnonzero(shares < FADED)[:MOST_STEPS_TRIED]
        left = [_left_by_a_line(patient, step) for step in faded]
        if not left or not patient.beats(min(left), patient.unexplained):
            continue
        step = faded[np.argmin(left)]
        return Finding(
            f"The gradient fades through time: {when}, step {step + 1} of {len(shares)} gets "
            f"{number(shares[step])} times what the last step gets, yet that step alone tells "
            "more about the answer than the network has learned.",
            "On each step back in time, the gradient is multiplied by the recurrent weights and "
            "by the activation's slope. After many steps almost nothing is left, so the layer "
            "does not learn to keep what it saw early. An LSTM carries the gradient back in its "
            "cells, where only the forget gate multiplies it.",
            Place("network", k + 1),
            fixes.network("Use an LSTM", lambda layers: tuple(map(_gated, layers))),
        )
    return None


def exploding(patient: Patient) -> Finding | None:
    """The gradient is a thousand times larger at an early step than at the last."""
    for when, k, shares in _shares(patient):
        if shares.max() < EXPLODED or patient.training.clip is not None:
            continue
        return Finding(
            f"The gradient explodes through time: {when}, step {shares.argmax() + 1} of "
            f"{len(shares)} gets {number(shares.max())} times what the last step gets.",
            "On each step back in time, the gradient is multiplied by the recurrent weights. If "
            "they are large, it grows every time, and one update throws the weights far away. "
            "Clipping limits each update, and smaller starting weights stop the growth.",
            Place("network", k + 1),
            patient.cure([fixes.CLIP]) or fixes.TAME,
        )
    return None


def _shares(patient: Patient) -> Iterator[tuple[str, int, Array]]:
    """For each moment and recurrent layer: each step's gradient, over that of the last step.

    The start counts too, since a layer that began badly may go on to learn its rows by heart.
    """
    setup, rows = patient.setup, patient.train
    for when, model in patient.moments.items() if setup.is_recurrent else ():
        lengths = lengths_on(setup, model, rows.x, rows.t)
        for k, sizes in zip(recurrent_layers(setup), lengths, strict=True):
            if not patient.layers[k].frozen and np.isfinite(sizes).all() and sizes[-1] > 0:
                yield when, k, sizes / sizes[-1]


def _left_by_a_line(patient: Patient, step: int) -> float:
    """What one step's inputs leave unexplained, on rows that the line was not fitted to."""
    rows = patient.train
    if len(rows) < FEWEST_ROWS:
        return np.inf
    inputs = rows.x.reshape(len(rows), *patient.setup.data.shape)[:, step]
    x, half = np.column_stack([inputs, np.ones(len(rows))]), len(rows) // 2
    fitted, tried = np.split(np.random.default_rng(0).permutation(len(rows)), [half])
    line = np.linalg.lstsq(x[fitted], rows.t[fitted], rcond=None)[0]
    return float(np.mean((x[tried] @ line - rows.t[tried]) ** 2)) / patient.spread


def _gated(layer: Layer) -> Layer:
    return Layer.of(kind="lstm", neurons=layer.neurons) if _is_ungated(layer) else layer


def _is_ungated(layer: Layer) -> bool:
    return layer.is_recurrent and not layer.declared.gates
