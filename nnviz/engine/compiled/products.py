"""The matrix products of a layer. Each keeps a small tile of its sums in registers.

A single row is so little work that preparing any loop takes longer. So each product asks first
whether it has only one, as it does with a batch size of 1.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.engine.compiled.grids import (
    Grid,
    Span,
    bands,
    either,
    loop,
    overlapping_spans,
    pieces,
    spans,
    steps,
    when,
)
from nnviz.engine.compiled.lanes import (
    REGISTER,
    SINGLE,
    YES,
    Variable,
    all_lanes,
    float_kind,
    folded,
    repeated,
    shuffle,
    where,
)
from nnviz.engine.compiled.loops import SIDE, transpose
from nnviz.engine.compiled.subroutines import subroutine

TILE_ROWS = 4
DEPTH = 128  # So many rows of a span stay in the processor's nearest cache.

Start = Callable[[Any, Span], Any]


def tile_columns() -> int:
    """A tile is as large as the registers allow: there are 32 of 64 bytes, or 16 of 32."""
    return all_lanes() * REGISTER // 16


def tile(a: Any, b: Grid, rows: Sequence[Any], span: Span, start: Start) -> list[tuple[Any, Any]]:
    """Some rows of start + a·b, in one span of its columns: each row's number, and its sums."""
    totals = [(r, Variable(start(r, span))) for r in rows]
    for i in loop(a.columns):
        factors = b[i, span].once
        for r, total in totals:
            total += a[r, i] * factors
    return totals


def kept(sums: Grid, row: Any, span: Span, add: Any) -> Any:
    """What a sum starts from: 0, or with `add` what is there."""
    total = Variable(0.0, span.lanes)
    with when(add):
        total[:] = sums[row, span]
    return total


def close_together(b: Grid, span: Span, uses: Any) -> Grid:
    """A span of b. Rows that lie far apart push each other out of the cache, so they are copied."""
    own = b.block(0, span.first, b.rows, span.lanes)
    if span.lanes < tile_columns():
        return own
    copy, pays = Grid.on_the_stack(DEPTH, tile_columns()), (b.row_step > DEPTH) & (uses >= 16)
    with when(pays):
        for i in loop(b.rows):
            copy[i, Span(0, span.lanes)] = b[i, span]
    return copy.or_else(own, pays)


def multiply(a: Grid, b: Grid, start: Grid, add: Any, out: Grid) -> None:
    """out = a·b or, with `add`, start + a·b. Each sum has at most `DEPTH` terms."""
    for span in overlapping_spans(out.columns, tile_columns()):
        panel, whole = close_together(b, span, out.rows), Span(0, span.lanes)
        own_start = start.block(0, span.first, out.rows, span.lanes)
        # A narrow tile keeps the processor busy only if it is tall. That is slow to compile.
        is_tall = float_kind() == SINGLE and span.lanes < tile_columns()
        for rows in bands(out.rows, *[2 * TILE_ROWS] * is_tall, TILE_ROWS):
            for r, total in tile(a, panel, rows, whole, partial(kept, own_start, add=add)):
                out[r, span] = total


def multiply_in_blocks(a: Grid, b: Grid, start: Grid, add: Any, out: Grid) -> None:
    """The same, with `DEPTH` terms of each sum at a time. Each block goes on from the last."""
    for first, depth in pieces(a.columns, DEPTH):
        some_a, is_later = a.block(0, first, a.rows, depth).with_any_steps, first > 0
        some_b = b.block(first, 0, depth, b.columns)
        subroutine(multiply)(some_a, some_b, out.or_else(start, is_later), add | is_later, out)


def wide_and_thin(x: Grid, *grids: Grid) -> Iterator[tuple[bool, list[Grid]]]:
    """The grids without their last few columns, such as 4 of 100, and then only those.

    They would leave most of a tile's lanes idle. If x is large, its own columns fill the lanes.
    """
    if float_kind() != SINGLE:  # Doubles keep their order of adding.
        yield False, list(grids)
        return
    columns = grids[0].columns
    left = columns & all_lanes() - 1
    thin = where((left <= SIDE) & (x.rows >= 16) & (x.columns >= 64), left, 0)
    yield False, [grid.block(0, 0, grid.rows, columns - thin) for grid in grids]
    with when(thin > 0):
        yield True, [grid.block(0, columns - thin, grid.rows, thin) for grid in grids]


@subroutine
def thin_product_plus(x: Grid, w: Grid, start: Grid, out: Grid) -> None:
    room = Grid.on_the_stack(SIDE, 4 * DEPTH)
    for first, depth in pieces(x.columns, room.columns):
        turned, so_far = room.block(0, 0, w.columns, depth), out.or_else(start, first > 0)
        subroutine(transpose)(w.block(first, 0, depth, w.columns), turned)
        for r, span, total in dot_products(x.block(0, first, x.rows, depth), turned):
            out[r, span] = so_far[r, span] + total


@subroutine
def thin_transpose_times(x: Grid, delta: Grid, out: Grid, add: Any) -> None:
    """xᵀ·δ is the transpose of δᵀ·x, which is wide."""
    room = Grid.on_the_stack(SIDE, DEPTH)
    for first, count in pieces(out.rows, room.columns):
        some, turned = out.block(first, 0, count, out.columns), room.block(0, 0, out.columns, count)
        with when(add):
            subroutine(transpose)(some, turned)
        multiply_in_blocks(delta.transposed, x.block(0, first, x.rows, count), turned, add, turned)
        subroutine(transpose)(turned, some)


def product_plus(x: Grid, w: Grid, start: Grid, out: Grid) -> None:
    for is_one_row in either(x.rows == 1):
        if is_one_row:
            for span in spans(out.columns, 2 * all_lanes()):
                for r, total in tile(x, w, [0], span, lambda r, at: start[r, at]):
                    out[r, span] = total
        else:
            for is_thin, (some_w, some_start, some_out) in wide_and_thin(x, w, start, out):
                if is_thin:
                    thin_product_plus(x, some_w, some_start, some_out)
                else:
                    multiply_in_blocks(x, some_w, some_start, YES, some_out)


def affine(x: Grid, w: Grid, b: Grid, out: Grid) -> None:
    product_plus(x, w, replace(b, row_step=0), out)  # Every row starts from the same biases.


def add_product(x: Grid, w: Grid, out: Grid) -> None:
    product_plus(x, w, out, out)


def transpose_times(x: Grid, delta: Grid, out: Grid, add: Any) -> None:
    for has_one_term in either((x.rows == 1) & ~add):
        if has_one_term:
            for span in spans(out.columns, 2 * all_lanes()):
                deltas = delta[0, span].once
                for i in loop(out.rows):
                    out[i, span] = x[0, i] * deltas
        else:
            for is_thin, (some_delta, some_out) in wide_and_thin(x, delta, out):
                if is_thin:
                    thin_transpose_times(x, some_delta, some_out, add)
                else:
                    multiply_in_blocks(x.transposed, some_delta, some_out, add, some_out)


@subroutine
def project_back(delta: Grid, w: Grid, out: Grid, add: Any) -> None:
    """With many rows, it pays to transpose w first. That is done a small panel at a time."""
    room = Grid.on_the_stack(DEPTH, tile_columns())
    for first, count in pieces(w.rows, tile_columns()):
        some_out = out.block(0, first, out.rows, count)
        for start, depth in pieces(w.columns, DEPTH):
            panel, some = room.block(0, 0, depth, count), delta.block(0, start, delta.rows, depth)
            transpose(w.block(first, start, count, depth), panel)
            subroutine(multiply)(some.with_any_steps, panel, some_out, add | (start > 0), some_out)


def quick_on_one_row(loops: Callable[..., None]) -> Callable[..., None]:
    """For loops over the rows of their first argument."""

    def choose(x: Grid, *others: Any) -> None:
        for is_one_row in either(x.rows == 1):
            if is_one_row:
                loops(replace(x, rows=1), *others)
            else:
                subroutine(loops)(x, *others)

    return choose


@quick_on_one_row
def column_sums(x: Grid, out: Grid, add: Any) -> None:
    for span in spans(out.columns):
        total = kept(out, 0, span, add)
        for r in loop(x.rows):
            total += x[r, span]
        out[0, span] = total


@quick_on_one_row
def times_transpose(delta: Grid, w: Grid, out: Grid) -> None:
    """Doubles keep their order of adding, so that a saved run replays as it went."""
    turns_w = float_kind() == SINGLE and not isinstance(delta.rows, int)
    for are_few in either(w.columns <= (2 * delta.rows if turns_w else 3)):
        if are_few and turns_w:
            project_back(delta, w, out, ~YES)
        else:
            (from_few_neurons if are_few else from_many_neurons)(delta, w, out)


def from_few_neurons(delta: Grid, w: Grid, out: Grid) -> None:
    """Each neuron in turn adds its part to a span of the inputs."""
    for span in spans(out.columns):
        weights = w.transposed[0, span]
        for r in loop(delta.rows):
            out[r, span] = delta[r, 0] * weights
        for j in steps(Variable(1), w.columns, 1, 1):
            weights = w.transposed[j, span]
            for r in loop(delta.rows):
                out[r, span] += 0.0 + delta[r, j] * weights  # Rounded first, as below.


def from_many_neurons(delta: Grid, w: Grid, out: Grid) -> None:
    for r, span, total in dot_products(delta, w):
        out[r, span] = total


def dot_products(x: Grid, w: Grid) -> Iterator[tuple[Any, Span, Any]]:
    """x·wᵀ, a span of one row at a time. Each sum is spread over the lanes until the end."""
    for inputs in spans(w.rows, SIDE):
        sources = [inputs.first + i for i in range(inputs.lanes)]
        for rows in bands(x.rows, 2):
            sums = [[Variable(0.0, all_lanes()) for _ in sources] for _ in rows]
            for span in spans(w.columns):
                weights = [repeated(w[i, span]) for i in sources]
                for r, totals in zip(rows, sums, strict=True):
                    factors = span.in_own_lanes(x[r, span].once, 0.0)
                    for weight, total in zip(weights, totals, strict=True):
                        total += factors * weight
            for r, totals in zip(rows, sums, strict=True):
                yield r, inputs, folded(np.add, side_by_side(totals), inputs.lanes)


def side_by_side(values: Sequence[Any]) -> Any:
    """Each value's lanes are added in pairs, until all the values fit in the lanes of one."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    x, y = side_by_side(values[:half]), side_by_side(values[half:])
    return shuffle(x, y, range(0, 2 * all_lanes(), 2)) + shuffle(x, y, range(1, 2 * all_lanes(), 2))
