"""A loop for each operation in `engine/patches.py`. They read each patch where it lies."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnviz.engine.compiled.grids import Grid, Span, even_bands, loop, overlapping_spans, spans, when
from nnviz.engine.compiled.lanes import Variable, all_lanes, where
from nnviz.engine.compiled.products import TILE_ROWS, Start, kept, tile, tile_columns


class Patches(NamedTuple):
    """A picture, seen as a matrix: each number lies at its row's start + its column's start."""

    picture: Grid
    row_starts: Grid
    column_starts: Grid

    @property
    def columns(self) -> Any:
        return self.column_starts.size

    def __getitem__(self, place: Any) -> Any:
        row, column = place
        # In two steps, so that the first is taken once for a whole row.
        return self.picture.part(self.row_starts[0, row], 1, 1)[0, self.column_starts[0, column]]


def picture(x: Grid, r: Any) -> Grid:
    return x.part(r * x.columns, 1, x.columns)


def by_place(x: Grid, r: Any, corners: Grid, columns: Any) -> Grid:
    """Picture r's part of an array that has so many numbers for each place."""
    return x.part(r * corners.size * columns, corners.size, columns)


def tall_tiles(columns: Any, tallest: int) -> Iterator[tuple[Span, int]]:
    """Spans of columns, each with its tile's height. Few filters need a tall tile to be quick."""
    for span in overlapping_spans(columns, 2 * all_lanes()):
        is_too_wide = span.lanes >= tile_columns()  # For the registers to hold a tall tile.
        yield span, TILE_ROWS if is_too_wide else tallest


def multiply_tall(a: Patches, b: Grid, out: Grid, tallest: int, start: Start) -> None:
    """As `products.multiply`."""
    for span, height in tall_tiles(out.columns, tallest):
        for rows in even_bands(out.rows, height):
            for r, total in tile(a, b, rows, span, start):
                out[r, span] = total


def patches_affine(x: Grid, corners: Grid, offsets: Grid, w: Grid, b: Grid, out: Grid) -> None:
    for r in loop(x.rows):
        patches, sums = Patches(picture(x, r), corners, offsets), by_place(out, r, corners, b.size)
        multiply_tall(patches, w, sums, 8, lambda _, span: b[0, span])


def patches_transpose_times(
    x: Grid, corners: Grid, offsets: Grid, delta: Grid, out: Grid, add: Any
) -> None:
    """Bands of nine rows suit kernels of 3 × 3, and nearly suit those of 4 × 4 and 5 × 5."""
    for r in loop(x.rows):
        transposed = Patches(picture(x, r), offsets, corners)
        own = by_place(delta, r, corners, delta.columns)
        multiply_tall(transposed, own, out, 9, partial(kept, out, add=add | (r > 0)))


def add_to_patches(delta: Grid, w_t: Grid, corners: Grid, offsets: Grid, out: Grid) -> None:
    """A tile's places lie far apart, since what was just written is slow to read back."""
    for r in loop(out.rows):
        own = by_place(delta, r, corners, delta.columns)
        for line in loop(offsets.rows):
            w_line = replace(w_t, data=w_t.address(0, line * offsets.columns))
            for span, height in tall_tiles(offsets.columns, 8):
                apart = (own.rows + height - 1) // height
                for first in loop(apart):
                    places = [first + i * apart for i in range(height)]
                    inside = [where(p < own.rows, p, first) for p in places]
                    sums = tile(own, w_line, inside, span, lambda _, at: Variable(0.0, at.lanes))
                    for p, (_, total) in zip(places, sums, strict=True):
                        with when(p < own.rows):
                            cells = stretch(out, r, corners[0, p] + offsets[line, 0], span)
                            cells += total


def stretch(x: Grid, r: Any, start: Any, span: Span) -> Any:
    return x.part(r * x.columns + start, 1, 1)[0, span]


def every_span(whole: Grid, starts: Grid, length: Any) -> Iterator[tuple[Any, Any, Span]]:
    """Each row, each stretch's number, and each span of that stretch."""
    for span in spans(length):
        for r in loop(whole.rows):
            for n in loop(starts.size):
                yield r, n, span


def take_stretches(x: Grid, starts: Grid, shift: Any, length: Any, out: Grid) -> None:
    for r, n, span in every_span(x, starts, length):
        by_place(out, r, starts, length)[n, span] = stretch(x, r, starts[0, n] + shift, span)


def add_stretches(parts: Grid, starts: Grid, shift: Any, length: Any, out: Grid) -> None:
    for r, n, span in every_span(out, starts, length):
        cells = stretch(out, r, starts[0, n] + shift, span)
        cells += by_place(parts, r, starts, length)[n, span]


def patch_maxima(x: Grid, corners: Grid, offsets: Grid, out: Grid) -> None:
    for r, p, span in every_span(x, corners, offsets.columns):
        most: Any = Variable(-np.inf, span.lanes)
        for n in loop(offsets.rows):
            most[:] = np.maximum(most, stretch(x, r, corners[0, p] + offsets[n, 0], span))
        by_place(out, r, corners, offsets.columns)[p, span] = most


def give_to_maxima(
    x: Grid, corners: Grid, offsets: Grid, maxima: Grid, delta: Grid, out: Grid
) -> None:
    for r, p, span in every_span(x, corners, offsets.columns):
        most = Variable(by_place(maxima, r, corners, offsets.columns)[p, span])
        left = Variable(by_place(delta, r, corners, offsets.columns)[p, span])
        for n in loop(offsets.rows):
            start = corners[0, p] + offsets[n, 0]
            is_largest = stretch(x, r, start, span) == most
            stretch(out, r, start, span)[:] = where(is_largest, left, 0.0)
            left[:] = where(is_largest, 0.0, left)
