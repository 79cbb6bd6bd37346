"""The matrix products of a layer. Each keeps a small tile of its sums in registers."""

from collections.abc import Callable, Sequence
from typing import Any

from nnviz.engine.compiled.grids import (
    Grid,
    Span,
    bands,
    cases,
    even_bands,
    fitted_spans,
    loop,
    partial_span,
    spans,
    when,
)
from nnviz.engine.compiled.lanes import LANES, Variable, shuffle

# A tile is as large as the registers allow: 32 of them come with eight lanes, and 16 with four.
TILE_ROWS, TILE_COLUMNS = 4, LANES * LANES // 2


Start = Callable[[Any, Span], Any]


def tile(a: Any, b: Grid, rows: Sequence[Any], span: Span, start: Start) -> list[tuple[Any, Any]]:
    """Some rows of start + a·b, in one span of its columns: each row's number, and its sums."""
    totals = [(r, Variable(start(r, span))) for r in rows]
    for i in loop(a.columns):
        for r, total in totals:
            total += a[r, i] * b[i, span]
    return totals


def multiply(a: Grid, b: Grid, out: Grid, start: Start) -> None:
    """out = start + a·b"""
    for span in fitted_spans(out.columns, TILE_COLUMNS):
        for rows in bands(out.rows, TILE_ROWS):
            for r, total in tile(a, b, rows, span, start):
                out[r, span] = total


def affine(x: Grid, w: Grid, b: Grid, out: Grid) -> None:
    multiply(x, w, out, lambda _, span: b[0, span])


def add_product(x: Grid, w: Grid, out: Grid) -> None:
    multiply(x, w, out, lambda row, span: out[row, span])


def kept(sums: Grid, row: Any, span: Span, add: Any) -> Any:
    """What a sum starts from: 0, or with `add` what is there."""
    total = Variable(0.0, span.lanes)
    with when(add):
        total[:] = sums[row, span]
    return total


def transpose_times(x: Grid, delta: Grid, out: Grid, add: Any) -> None:
    multiply(x.transposed, delta, out, lambda row, span: kept(out, row, span, add))


def column_sums(x: Grid, out: Grid, add: Any) -> None:
    for span in fitted_spans(out.columns):
        total = kept(out, 0, span, add)
        for r in loop(x.rows):
            total += x[r, span]
        out[0, span] = total


def times_transpose(delta: Grid, w: Grid, out: Grid) -> None:
    for neurons in cases(w.columns, [1], otherwise=True):
        (from_one_neuron if neurons == 1 else from_several_neurons)(delta, w, out)


def from_one_neuron(delta: Grid, w: Grid, out: Grid) -> None:
    """There is nothing to add up, and a single column lies in memory just as a row does."""
    for span in fitted_spans(out.columns):
        for r in loop(out.rows):
            out[r, span] = delta[r, 0] * w.transposed[0, span]


def from_several_neurons(delta: Grid, w: Grid, out: Grid) -> None:
    """Here each sum runs along a row of `w`, so it is spread over the lanes until the end."""
    for sources in even_bands(w.rows, LANES):
        for rows in bands(delta.rows, 2):
            sums = [[Variable(0.0, LANES) for _ in sources] for _ in rows]
            for span in spans(w.columns):
                for r, totals in zip(rows, sums, strict=True):
                    for i, total in zip(sources, totals, strict=True):
                        total += delta[r, span] * w[i, span]
            for r, totals in zip(rows, sums, strict=True):
                out[r, partial_span(sources[0], LANES, w.rows)] = lane_sums(totals)


def lane_sums(values: Sequence[Any]) -> Any:
    """Given as many values as lanes: in lane i, the sum of the lanes of value i."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    x, y = lane_sums(values[:half]), lane_sums(values[half:])
    return shuffle(x, y, range(0, 2 * LANES, 2)) + shuffle(x, y, range(1, 2 * LANES, 2))
