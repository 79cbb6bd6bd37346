"""A loop for each operation in `engine/steps.py`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nnviz.engine.compiled import products
from nnviz.engine.compiled.grids import Grid, either, loop, pieces, spans, true_lanes, when
from nnviz.engine.compiled.lanes import YES, Variable, lane_numbers, where
from nnviz.engine.compiled.loops import reduce
from nnviz.engine.compiled.products import multiply_in_blocks, project_back
from nnviz.engine.compiled.subroutines import subroutine


def project(x: Grid, w: Grid, out: Grid) -> None:
    multiply_in_blocks(x, w, out, ~YES, out)


def count_filled(x: Grid, r: Any) -> Any:
    """How many numbers of a row are not 0."""
    return reduce(np.add, 0.0, x.columns, lambda span: (x[r, span] != 0.0) * 1.0)


def filled_cells(x: Grid) -> Iterator[tuple[Any, Any]]:
    """The row and the column of each number that is not 0."""
    for r in loop(x.rows):
        for span in spans(x.columns):
            for lane in true_lanes(x[r, span] != 0.0):
                yield r, span.first + lane


@subroutine
def add_multiple(factor: Any, row: Grid, out: Grid) -> None:
    for span in spans(out.columns):
        out[0, span] += factor * row[0, span]


# A 0 adds nothing, so the short cut is right whatever x is. A guess from its first row is enough.


def look_up(x: Grid, w: Grid, out: Grid) -> None:
    for is_one_hot in either((count_filled(x, 0) <= 1.0) & (x.columns > 4)):
        if is_one_hot:
            for r, i in filled_cells(x):
                add_multiple(x[r, i], w.row(i), out.row(r))
        else:
            products.add_product(x, w, out)


def look_up_back(x: Grid, delta: Grid, out: Grid, add: Any) -> None:
    for is_one_hot in either((count_filled(x, 0) <= 1.0) & (x.columns > 4)):
        if is_one_hot:
            with when(~add):
                for span in spans(out.size):
                    out[0, span] = 0.0
            for r, i in filled_cells(x):
                add_multiple(x[r, i], delta.row(r), out.row(i))
        else:
            products.transpose_times(x, delta, out, add)


def clear_blank_rows(t: Grid, signal: Grid) -> Any:
    blank = Variable(0.0)
    for r in loop(t.rows):
        with when(count_filled(t, r) == 0.0):
            blank += 1.0
            for span in spans(signal.columns):
                signal[r, span] = 0.0
    return t.rows - blank


def each_head(squares: Grid, wide: Grid) -> Iterator[tuple[Grid, Callable[[Grid], Grid]]]:
    """For each head of each row: its square, and what finds its part of a signal."""
    steps, heads = squares.columns, squares.rows // wide.rows
    width = wide.columns // heads
    for r in loop(wide.rows // steps):
        for h in loop(heads):
            square = squares.block((r * heads + h) * steps, 0, steps, steps)
            yield square, lambda x: x.block(r * steps, h * width, steps, width)  # noqa: B023


def compare(q: Grid, k: Grid, squares: Grid) -> None:
    for square, own in each_head(squares, q):
        project_back(own(q), own(k), square, ~YES)


def mix(squares: Grid, v: Grid, out: Grid) -> None:
    for square, own in each_head(squares, v):
        project(square, own(v), own(out))


def mix_back(squares: Grid, delta: Grid, out: Grid) -> None:
    for square, own in each_head(squares, delta):
        project(square.transposed, own(delta), own(out))


def scale_and_mask(scale: Any, causal: Any, squares: Grid) -> None:
    for first, steps in pieces(squares.rows, squares.columns):
        for step in loop(steps):
            last = where(causal > 0, step, steps)
            for span in spans(steps):
                is_seen = lane_numbers(span.lanes) + span.first <= last
                cells = squares[first + step, span]
                cells[:] = where(is_seen, scale * cells, -np.inf)
