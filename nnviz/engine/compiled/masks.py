"""The twin of `dropout.drop`. Its loops count in whole numbers, so Numba writes them itself."""

from nnviz.engine.arrays import Array
from nnviz.engine.dropout import Dropout, mask, row_key


def drop(dropout: Dropout, k: int, signal: Array) -> None:
    p = dropout.chances[k]
    for r in range(signal.shape[0]):
        key = row_key(dropout, k, dropout.rows[r])
        for neuron in range(signal.shape[1]):
            signal[r, neuron] *= mask(key, neuron, p)
