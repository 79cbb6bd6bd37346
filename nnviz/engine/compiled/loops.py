"""A loop for each array operation other than the products."""

from collections.abc import Callable, Sized
from functools import cache, partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine import losses
from nnviz.engine.arrays import Column, Row
from nnviz.engine.compiled.calls import Function
from nnviz.engine.compiled.grids import (
    Grid,
    Span,
    bands,
    cases,
    either,
    loop,
    spans,
    true_lanes,
    when,
)
from nnviz.engine.compiled.lanes import (
    REGISTER,
    SINGLE,
    Value,
    Variable,
    all_lanes,
    first_lane,
    float_kind,
    folded,
    lane_numbers,
    shuffle,
    spread,
    where,
)

SIDE = REGISTER // 8  # So many rows at once are turned into columns, in either precision.


def elementwise(operation: Function, widest: int | None = None) -> Function:
    """An operation that treats each number alone runs from its own source, a span at a time."""

    def loops(*arguments: Any) -> None:
        for span in spans(arguments[-1].size, widest):
            operation(*(x[0, span] if isinstance(x, Grid) else x for x in arguments))

    return loops


@cache
def row_by_row(operation: Function) -> Function:
    """The same, where an argument may be a `Row` or a `Column` that goes with a whole matrix."""
    shapes = [parameter.annotation for parameter in signature(operation).parameters.values()]

    def part(x: Any, shape: Any, row: Any, span: Span) -> Any:
        if shape is Column:
            return Value(spread(x[row, 0], span.lanes))
        return x[0 if shape is Row else row, span] if isinstance(x, Grid) else x

    def loops(*arguments: Any) -> None:
        is_in_one_piece = all(x.row_step is x.columns for x in arguments if isinstance(x, Grid))
        if is_in_one_piece and Row not in shapes and Column not in shapes:
            elementwise(operation)(*arguments)
            return
        for r in loop(arguments[-1].rows):
            for span in spans(arguments[-1].columns):
                operation(*(part(*pair, r, span) for pair in zip(arguments, shapes, strict=True)))

    return loops


def for_each_in(table: Sized, operation: Function, widest: int | None = None) -> Function:
    """The same, where the first argument picks a formula: once, and not for every number."""

    def loops(kind: Any, *arguments: Any) -> None:
        for number in cases(kind, range(len(table))):
            elementwise(operation, widest)(number, *arguments)

    return loops


def reduce(combine: Function, neutral: float, count: Any, term: Callable[[Span], Any]) -> Any:
    """Combine `count` terms into one number."""
    total: Any = Variable(neutral, all_lanes())
    for span in spans(count):
        total[:] = combine(total, span.in_own_lanes(term(span), neutral))
    return first_lane(folded(combine, total, 1))


def reduce_row(combine: Function, neutral: float, x: Grid, r: Any) -> Any:
    """The same for a row's own numbers. Up to three are quicker one by one."""
    total: Any = Variable(neutral)
    for are_few in either(x.columns <= 3):
        if are_few:
            for c in loop(x.columns):
                total[:] = combine(total, x[r, c])
        else:
            total[:] = reduce(combine, neutral, x.columns, lambda span: x[r, span])
    return total


class PackedOneHotRows(NamedTuple):
    """`OneHotRows`, as compiled code can hold them."""

    numbers: Any
    steps: Any
    kinds: Any
    stride: Any


def take_one_hot_rows(table: PackedOneHotRows, rows: Grid, out: Grid) -> None:
    for span in spans(out.size):
        out[0, span] = 0.0
    for r in loop(out.rows):
        for step in loop(table.steps):
            number = table.numbers[0, rows[0, r] * table.stride + step]
            with when(number >= 0):
                out[r, Span(step * table.kinds + number, 1)] = 1.0


def take_rows(table: Grid | PackedOneHotRows, rows: Grid, out: Grid) -> None:
    if isinstance(table, PackedOneHotRows):
        take_one_hot_rows(table, rows, out)
        return
    # A large table is slow to reach, but the processor can wait for several rows at once.
    for band in bands(out.rows, 8 if float_kind() == SINGLE else 1):
        taken = [(r, rows[0, r]) for r in band]
        for span in spans(out.columns):
            for r, row in taken:
                out[r, span] = table[row, span]


def transpose(x: Grid, out: Grid) -> None:
    """A square of `SIDE` rows is turned in the registers. The edges go number by number."""
    for span in spans(x.rows, SIDE):
        for columns in bands(x.columns, SIDE) if span.lanes == SIDE else bands(x.columns, 1):
            if len(columns) == SIDE:
                lines = turned([x[span.first + i, Span(columns[0], SIDE)] for i in range(SIDE)])
            else:
                lines = [x.transposed[columns[0], span]]
            for c, line in zip(columns, lines, strict=True):
                out[c, span] = line


def turned(square: list[Any]) -> list[Any]:
    """Dealing out the even and the odd lanes, again and again, makes its rows into its columns."""
    evens, odds = range(0, 2 * SIDE, 2), range(1, 2 * SIDE, 2)
    for _ in range(SIDE.bit_length() - 1):
        pairs = [*zip(square[::2], square[1::2], strict=True)]
        square = [shuffle(*pair, lanes) for lanes in (evens, odds) for pair in pairs]
    return square


def row_means(x: Grid, out: Grid) -> None:
    for r in loop(x.rows):
        total = reduce_row(np.add, 0.0, x, r)
        out[r, Span(0, 1)] = total / x.columns


def subtract_row_maxima(x: Grid, out: Grid) -> None:
    for r in loop(x.rows):
        most = reduce_row(lambda a, b: where(a > b, a, b), -np.inf, x, r)
        for span in spans(x.columns):
            out[r, span] = x[r, span] - most


def subtract_row_dots(weights: Grid, x: Grid) -> None:
    for r in loop(x.rows):
        total = reduce(np.add, 0.0, x.columns, lambda span: weights[r, span] * x[r, span])
        for span in spans(x.columns):
            x[r, span] = x[r, span] - total


def divide_by_row_sums(x: Grid) -> None:
    for r in loop(x.rows):
        total = reduce_row(np.add, 0.0, x, r)
        for span in spans(x.columns):
            x[r, span] = x[r, span] / total


def sum_of_squares(x: Grid) -> Any:
    return reduce(np.add, 0.0, x.size, lambda span: x[0, span] ** 2)


def total_loss(kind: Any, z: Grid, y: Grid, t: Grid) -> Any:
    def term(loss: losses.Loss, at: Span) -> Any:
        if loss.made_for != "softmax":
            return loss.value(z[0, at], y[0, at], t[0, at])
        values: Any = Variable(0.0, at.lanes)  # Most targets are 0, and need no slow logarithm.
        for lane in true_lanes(t[0, at] != 0.0):
            value: Any = loss.value(*(x[0, Span(at.first + lane, 1)] for x in (z, y, t)))
            values[:] = where(lane_numbers(at.lanes) == lane, first_lane(value), values)
        return values

    total = Variable(0.0)
    for number in cases(kind, range(len(losses.LOSSES))):
        total[:] = reduce(np.add, 0.0, z.size, partial(term, losses.LOSSES[number]))
    return total
