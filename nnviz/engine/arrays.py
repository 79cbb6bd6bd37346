"""The few array operations that the engine is built from.

Each writes into an array that it is given, so training allocates nothing.

Compiled training runs the functions marked `@elementwise`, and `softmax`, from their source here.
For each of the others it runs a twin from `compiled/`, which a change here does not reach. With
`--plain`, the whole engine runs as it is written, with your changes and any `print` that you add.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from nnviz.engine.one_hot import AnyRows

PRECISIONS = {"double": np.float64, "single": np.float32}  # Of about 16 digits, and about 7.

Array = NDArray[np.float64]  # In training, it may have either precision.
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Row = Annotated[Array, "1 × columns: the same numbers go with every row"]
Column = Annotated[Array, "rows × 1: the same number goes with a whole row"]

Operation = TypeVar("Operation", bound=Callable[..., None])
ELEMENTWISE: list[Callable[..., None]] = []


def elementwise(operation: Operation) -> Operation:
    """Mark a function that treats each number alone. It needs no twin, and can have no `if`.

    Its arguments are numbers, a `Row`, a `Column`, or matrices of the same shape as the last one.
    """
    ELEMENTWISE.append(operation)
    return operation


def aligned_zeros(count: int, precision: DTypeLike = float) -> Array:
    """Zeros that start where a line of the processor's cache does. A line holds 64 bytes.

    Compiled loops take up to 64 bytes at a time, which is slower if they lie in two lines.
    """
    space = np.zeros(count + 15, precision)
    first = -space.ctypes.data % 64 // space.itemsize
    return space[first : first + count]


def matrix(array: NDArray[Any], start: int, rows: int, columns: int) -> NDArray[Any]:
    """A stretch of an array's numbers, seen as a matrix (rows × columns). Nothing is copied."""
    return array.ravel()[start : start + rows * columns].reshape(rows, columns)


def columns(x: Array, first: int, count: int) -> Array:
    """Some neighbouring columns of a matrix (rows × count). Nothing is copied.

    Its rows lie apart in memory. The products and `@elementwise` formulas can work on it.
    """
    return x[:, first : first + count]


@elementwise
def copy(source: Array, out: Array) -> None:
    """Both have the same shape."""
    out[:] = source


@elementwise
def fill_rows(row: Row, out: Array) -> None:
    out[:] = row


@elementwise
def add_to(source: Array, total: Array) -> None:
    total += source


@elementwise
def multiply(x: Array, y: Array, out: Array) -> None:
    out[:] = x * y


def transpose(x: Array, out: Array) -> None:
    """out (columns × rows) = xᵀ."""
    out[:] = x.T


@elementwise
def clear(out: Array) -> None:
    out[:] = 0.0


def take_rows(table: "AnyRows", rows: Integers, out: Array) -> None:
    """out (n × columns) = the n chosen `rows` of the table (any number × columns)."""
    out[:] = table[rows]


def affine(x: Array, w: Array, b: Row, out: Array) -> None:
    """out (rows × neurons) = x (rows × inputs) · w (inputs × neurons) + b (1 × neurons)."""
    np.matmul(x, w, out=out)
    out += b


def add_product(x: Array, w: Array, out: Array) -> None:
    """Add x (rows × inputs) · w (inputs × neurons) to out (rows × neurons)."""
    out += x @ w


def times_transpose(delta: Array, w: Array, out: Array) -> None:
    """out (rows × inputs) = delta (rows × neurons) · wᵀ, where w is inputs × neurons."""
    np.matmul(delta, w.T, out=out)


def transpose_times(x: Array, delta: Array, out: Array, add: bool) -> None:
    """out (inputs × neurons) = xᵀ · delta (rows × neurons), where x is rows × inputs.

    With `add`, the result is added to what `out` holds.
    """
    if add:
        out += x.T @ delta
    else:
        np.matmul(x.T, delta, out=out)


def column_sums(x: Array, out: Row, add: bool) -> None:
    """out (1 × columns) = the sum of the rows of x. With `add`, it is added to what `out` holds."""
    if add:
        out += x.sum(axis=0)
    else:
        out[:] = x.sum(axis=0)


def row_means(x: Array, out: Column) -> None:
    """out (rows × 1) = the mean of each row of x (rows × columns)."""
    out[:] = x.mean(axis=1, keepdims=True)


@elementwise
def scale_columns(factors: Row, x: Array) -> None:
    """Multiply each column of x (rows × columns) by its factor (1 × columns)."""
    x *= factors


def by_column(x: Array) -> Array:
    """The same matrix, laid out so that NumPy is quick to work along short rows."""
    return np.asfortranarray(x)


def subtract_row_maxima(x: Array, out: Array) -> None:
    """out = each row of x, less its largest number. Both are rows × columns."""
    np.subtract(x, by_column(x).max(axis=1, keepdims=True), out=out)


def subtract_row_dots(weights: Array, x: Array) -> None:
    """From each row of x, take its dot product with that row of `weights`, of the same shape."""
    x -= (weights * x).sum(axis=1, keepdims=True)


@elementwise
def exponentiate(x: Array) -> None:
    """Replace each number of x by e to the power of it."""
    x[:] = np.exp(x)


def divide_by_row_sums(x: Array) -> None:
    """Make each row of x (rows × columns) add up to 1."""
    x /= by_column(x).sum(axis=1, keepdims=True)


def softmax(z: Array, a: Array) -> None:
    """Turn each row of z into shares that add up to 1. Both are rows × columns."""
    subtract_row_maxima(z, a)  # The same shares, and exp cannot overflow.
    exponentiate(a)
    divide_by_row_sums(a)


def sum_of_squares(x: Array) -> float:
    """Over all the numbers of an array of any shape."""
    return float(np.vdot(x, x))
