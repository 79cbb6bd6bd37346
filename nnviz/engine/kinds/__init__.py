"""The kinds of layer, one to a file. To add one, write its file and list it here."""

from nnviz.engine.arrays import Array
from nnviz.engine.kinds.conv import CONV
from nnviz.engine.kinds.dense import DENSE
from nnviz.engine.kinds.lstm import LSTM
from nnviz.engine.kinds.norm import NORM
from nnviz.engine.kinds.pool import POOL
from nnviz.engine.kinds.rnn import RNN
from nnviz.engine.layer import LayerKind, LayerLayout, Signals

KINDS = (DENSE, NORM, CONV, POOL, RNN, LSTM)

# Compiled code knows a kind by its place in the table.
NUMBER = {kind.name: number for number, kind in enumerate(KINDS)}


def layer_kind(name: str) -> LayerKind:
    return KINDS[NUMBER[name]]


def layer_forward(kind: int, layer: LayerLayout, parameters: Array, signals: Signals) -> None:
    KINDS[kind].forward(layer, parameters, signals)


def layer_backward(
    kind: int, layer: LayerLayout, parameters: Array, signals: Signals, gradient: Array, add: bool
) -> None:
    KINDS[kind].backward(layer, parameters, signals, gradient, add)
