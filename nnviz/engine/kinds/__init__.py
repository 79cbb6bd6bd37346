"""The kinds of layer, one to a file. To add one, write its file and list it here."""

from nnviz.engine.arrays import Array
from nnviz.engine.kinds.attention import ATTENTION
from nnviz.engine.kinds.conv import CONV
from nnviz.engine.kinds.dense import DENSE
from nnviz.engine.kinds.dense_by_step import DENSE_BY_STEP
from nnviz.engine.kinds.embed import EMBED
from nnviz.engine.kinds.lstm import LSTM
from nnviz.engine.kinds.norm import NORM
from nnviz.engine.kinds.pool import POOL
from nnviz.engine.kinds.rnn import RNN
from nnviz.engine.layer import LayerKind, LayerLayout, Signals
from nnviz.problems import InputError

KINDS = [DENSE, NORM, CONV, POOL, RNN, LSTM, EMBED, ATTENTION]


def layer_kind(name: str) -> LayerKind:
    for kind in KINDS:
        if kind.name == name:
            return kind
    names = ", ".join(repr(kind.name) for kind in KINDS)
    raise InputError(f"A layer's kind should be one of {names}, not {name!r:.60}.")


def kind_that_runs(name: str) -> LayerKind:
    """It may be `DENSE_BY_STEP`, which is chosen by a dense layer's `reads` and not by name."""
    return DENSE_BY_STEP if name == DENSE_BY_STEP.name else layer_kind(name)


def layer_forward(layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    layer.kind.forward(layer, parameters, signals)


def layer_backward(
    layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    layer.kind.backward(layer, parameters, signals, gradient, add)
