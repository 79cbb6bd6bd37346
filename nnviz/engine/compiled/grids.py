"""Arrays and loops that write code, as the numbers in `lanes.py` do.

`for i in loop(n)` runs its body once, and what that writes will run n times.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from nnviz.engine.compiled.lanes import (
    BUILDER,
    INTEGER,
    YES,
    Value,
    Variable,
    all_lanes,
    as_float,
    code_of,
    float_kind,
    gathered,
    lane_numbers,
    repeated,
    spread,
    where,
)

ALIGNMENT = 4  # An array may start at any number's place.


class Span(NamedTuple):
    """Neighbouring columns, one to a lane."""

    first: Any
    lanes: int
    done: Value | None = None  # How many of its first columns are done, and must stay as they are.

    def in_own_lanes(self, x: Any, otherwise: float) -> Any:
        """A narrow span's numbers, in the lanes that its columns would have in a wide one."""
        if self.lanes == all_lanes():
            return x
        is_own = (lane_numbers(all_lanes()) & -self.lanes) == (self.first & all_lanes() - 1)
        return where(is_own, repeated(x), otherwise)


class Cells(Value):
    """A span of one row, in memory."""

    def __init__(self, address: Any, span: Span) -> None:
        self._span, vector = span, ir.VectorType(address.type.pointee, span.lanes)
        self._address = BUILDER.get().bitcast(address, vector.as_pointer())

    @property
    def code(self) -> Any:
        return as_float(Value(BUILDER.get().load(self._address, align=ALIGNMENT))).code

    def __setitem__(self, _: slice, value: Any) -> None:
        if value is self:
            return
        _, lanes, done = self._span
        value = Value(spread(as_float(value), lanes))
        if done is not None:
            value = Variable(value)
            with when(done > 0):
                value[:] = where(lane_numbers(lanes) < done, self, value)
        BUILDER.get().store(value.code, self._address, align=ALIGNMENT)


@dataclass(frozen=True)
class Grid:
    """A matrix. A vector is a matrix of one row."""

    data: Any
    rows: Any
    columns: Any
    row_step: Any
    column_step: Any = 1

    @staticmethod
    def on_the_stack(rows: int, columns: int) -> "Grid":
        """Room for a small matrix, which lasts until the function returns."""
        room = cgutils.alloca_once(BUILDER.get(), float_kind(), size=rows * columns)
        room.align = 64
        return Grid(room, rows, columns, columns)

    @property
    def is_row_by_row(self) -> bool:
        """Is it known, while compiling, that the numbers of a row lie next to each other?"""
        return isinstance(self.column_step, int) and self.column_step == 1

    @property
    def with_any_steps(self) -> "Grid":
        """Without that knowledge, so that the same code serves a matrix and a transposed one."""
        return replace(self, column_step=Value(code_of(self.column_step)))

    def or_else(self, other: "Grid", condition: Value) -> "Grid":
        """This one if the condition holds, and otherwise another of the same shape."""
        data = BUILDER.get().select(condition.code, self.data, other.data)
        return replace(self, data=data, row_step=where(condition, self.row_step, other.row_step))

    @property
    def transposed(self) -> "Grid":
        return Grid(self.data, self.columns, self.rows, self.column_step, self.row_step)

    @property
    def size(self) -> Any:
        assert self.row_step is self.columns, "This loop needs its array in one piece."
        return self.rows * self.columns

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.rows, self.columns

    def ravel(self) -> "Grid":
        """With this, a slice and `reshape`, `arrays.matrix` runs on a grid as it is written."""
        return self

    def reshape(self, rows: Any, columns: Any) -> "Grid":
        return self.part(0, rows, columns)

    def part(self, start: Any, rows: Any, columns: Any) -> "Grid":
        """As `arrays.matrix`."""
        return Grid(self.address(0, start), rows, columns, row_step=columns)

    def block(self, row: Any, column: Any, rows: Any, columns: Any) -> "Grid":
        """So many of its rows and columns, from one place on."""
        return replace(self, data=self.address(row, column), rows=rows, columns=columns)

    def row(self, r: Any) -> "Grid":
        return self.block(r, 0, 1, self.columns)

    def address(self, row: Any, column: Any) -> Any:
        offset = row * self.row_step + (column if self.is_row_by_row else column * self.column_step)
        return BUILDER.get().gep(self.data, [code_of(offset)], inbounds=True)

    def __getitem__(self, place: tuple[Any, Any] | slice) -> Any:
        if isinstance(place, slice):
            return self.part(place.start, 1, 1)
        row, column = place
        if not isinstance(column, Span):
            return Value(BUILDER.get().load(self.address(row, column)))
        if self.is_row_by_row:
            return Cells(self.address(row, column.first), column)
        return gathered([self[row, column.first + i] for i in range(column.lanes)])

    def __setitem__(self, place: tuple[Any, Span], value: Any) -> None:
        self[place][:] = value


def steps(place: Any, end: Any, step: int, least: int) -> Iterator[Any]:
    """Move a variable on in steps, while it is at least `least` short of the end."""
    builder = BUILDER.get()
    test, body, done = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch((place + least <= end).code, body, done)
    builder.position_at_end(body)
    yield place.once
    place += step
    # Unrolling these short loops would only make the code longer and slower to compile.
    module = builder.module
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    identity = ir.values.MDValue(module, [], name=str(len(module.metadata)))
    identity.operands = (identity, hint)
    builder.branch(test).set_metadata("llvm.loop", identity)
    builder.position_at_end(done)


def loop(count: Any) -> Iterable[Any]:
    """A count that is known while compiling needs no loop: the body is written that many times."""
    return range(count) if isinstance(count, int) else steps(Variable(0), count, 1, 1)


def true_lanes(truths: Value) -> Iterator[Any]:
    """The number of each lane that is true. The others take no time."""
    builder, each = BUILDER.get(), ir.IntType(truths.code.type.count)
    left: Any = Variable(Value(builder.zext(builder.bitcast(truths.code, each), INTEGER)))
    for _ in loop(Value(builder.ctpop(left.code))):
        yield Value(builder.cttz(left.code, YES.code))
        left &= left - 1


def pieces(count: Any, most: Any) -> Iterator[tuple[Any, Any]]:
    """The start and the length of each piece, if a count is taken `most` at a time."""
    for first in steps(Variable(0), count, most, 1):
        yield first, where(count - first < most, count - first, most)


def when(condition: Any) -> Any:
    return BUILDER.get().if_then(condition.code)


def either(condition: Any) -> Iterator[bool]:
    """The body twice: for when the condition holds, which is the quicker way, and for when not."""
    with BUILDER.get().if_else(condition.code, likely=True) as branches:
        for holds, branch in zip((True, False), branches, strict=True):
            with branch:
                yield holds


def cases(choice: Any, numbers: Iterable[int]) -> Iterator[int]:
    """The body for each number, of which only the chosen one will run."""
    builder = BUILDER.get()
    done = builder.append_basic_block()
    # Processors guess comparisons better than jumps through a table, which can double a tiny
    # network's time. llvmlite's own `add` does not know this attribute of LLVM's.
    set.add(builder.function.attributes, '"no-jump-tables"="true"')
    switch = builder.switch(choice.code, done)
    for number in numbers:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(number, builder.block)
        yield number
        # An empty instruction that LLVM may not move. It would otherwise share the cases' last
        # lines, and part a sum from the product that it is fused with. That changes the rounding.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        builder.branch(done)
    builder.position_at_end(done)


def bands(rows: Any, *heights: int) -> Iterator[Sequence[Any]]:
    """The rows, so many at a time and then singly."""
    if isinstance(rows, int):  # Known while compiling, as in `loop`.
        yield range(rows)
        return
    place = Variable(0)
    for step in dict.fromkeys([*heights, 1]):
        for first in steps(place, rows, step, step):
            yield [first + i for i in range(step)]


def even_bands(rows: Any, height: int) -> Iterator[Sequence[Any]]:
    """The rows, always `height` at a time. The last band is filled up by repeating its first."""
    for first in steps(Variable(0), rows, height, 1):
        yield [first, *(where(first + i < rows, first + i, first) for i in range(1, height))]


def spans(columns: Any, widest: int | None = None) -> Iterator[Span]:
    """The columns, `widest` at a time, and the rest in halves of that: 23 is 8 + 8 + 4 + 2 + 1.

    So every lane is used. A mask could switch some off, but ARM has no such masks for memory, and
    elsewhere a number that was written through one is slow to read back.
    """
    lanes = widest or all_lanes()
    for first in steps(Variable(0), columns, lanes, lanes):
        yield Span(first, lanes)
    while lanes := lanes // 2:
        with when((columns & lanes) > 0):
            yield Span(columns & -2 * lanes, lanes)


def overlapping_spans(columns: Any, widest: int) -> Iterator[Span]:
    """Fewer spans, since the last one may reach back into the one before: 23 is 8 + 8 + 8.

    That suits a product, where a narrow span takes as long as a wide one.
    """
    lanes, place = widest, Variable(0)
    for first in steps(place, columns, lanes, lanes):
        yield Span(first, lanes)
    while lanes := lanes // 2:
        with when(columns >= lanes):
            for due in steps(place, columns, lanes, least=lanes // 2 + 1):
                first = where(due + lanes <= columns, due, columns - lanes)
                yield Span(first, lanes, done=due - first if lanes > 2 else None)
