"""Operations for layers that treat every step of a row alike, as a transformer's do.

Such a layer sees its signals with a row for each step: (rows · steps) × channels. As in
`arrays.py`, compiled training runs a twin of each operation that writes into an array.
"""

import numpy as np

from nnviz.engine.arrays import Array, add_product, matrix, transpose_times
from nnviz.engine.layer import Shape, shape_text
from nnviz.problems import InputError


def steps_shape(layer: str, shape: Shape) -> tuple[int, int]:
    """The steps and channels of what a layer is given, which must have steps."""
    if len(shape) != 2:
        raise InputError(
            f"{layer} needs a row of steps, but here it would get {shape_text(shape)} numbers. "
            "On a text or a sequence, it goes before any dense layer that reads all or last."
        )
    return shape[0], shape[1]


def by_step(signal: Array, channels: int) -> Array:
    """A signal (rows × steps·channels), with a row for each step. Nothing is copied."""
    return matrix(signal, 0, signal.size // channels, channels)


def project(x: Array, w: Array, out: Array) -> None:
    """out = x·w."""
    np.matmul(x, w, out=out)


def project_back(delta: Array, w: Array, out: Array, add: bool) -> None:
    """out = delta·wᵀ. With `add`, it is added to what `out` holds."""
    out[:] = delta @ w.T + (out if add else 0.0)


def look_up(x: Array, w: Array, out: Array) -> None:
    """`add_product`. Where x is one-hot, its twin only adds the row of w that each 1 picks."""
    add_product(x, w, out)


def look_up_back(x: Array, delta: Array, out: Array, add: bool) -> None:
    """`transpose_times`, with the same short cut."""
    transpose_times(x, delta, out, add)


def clear_blank_rows(t: Array, signal: Array) -> float:
    """Where a row of t is all zeros, clear that row of the signal. Count the other rows."""
    is_filled = t.any(axis=1)
    signal[~is_filled] = 0.0
    return float(is_filled.sum())


# Attention. Each head of each row has its own channels, and its own square of steps × steps.


def _by_head(squares: Array, *signals: Array) -> list[Array]:
    """The squares, and then the signals, each as rows × heads × steps × columns."""
    steps, heads = squares.shape[1], len(squares) // len(signals[0])
    split = (x.reshape(-1, steps, heads, x.shape[1] // heads).swapaxes(1, 2) for x in signals)
    return [squares.reshape(-1, heads, steps, steps), *split]


def compare(q: Array, k: Array, squares: Array) -> None:
    """In each head, square = q·kᵀ: the dot product of each step's q with each step's k."""
    squares, q, k = _by_head(squares, q, k)
    squares[:] = q @ k.swapaxes(2, 3)


def mix(squares: Array, v: Array, out: Array) -> None:
    """In each head, out = square·v: each step gets a weighted sum of all the steps' v."""
    squares, v, out = _by_head(squares, v, out)
    out[:] = squares @ v


def mix_back(squares: Array, delta: Array, out: Array) -> None:
    """In each head, out = squareᵀ·delta."""
    squares, delta, out = _by_head(squares, delta, out)
    out[:] = squares.swapaxes(2, 3) @ delta


def scale_and_mask(scale: float, causal: int, squares: Array) -> None:
    """Multiply by the scale. If it is `causal`, each step's later steps become −∞."""
    squares *= scale
    if causal:
        steps = np.arange(squares.shape[1])
        np.copyto(
            squares.reshape(-1, len(steps), len(steps)), -np.inf, where=steps > steps[:, None]
        )
