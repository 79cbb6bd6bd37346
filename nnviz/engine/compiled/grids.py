"""Arrays and loops that write code, as the numbers in `lanes.py` do.

`for i in loop(n)` runs its body once, and what that writes will run n times.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from llvmlite import ir

from nnviz.engine.compiled.lanes import (
    BUILDER,
    FLOAT,
    INTEGER,
    LANES,
    Value,
    Variable,
    as_float,
    call,
    code_of,
    spread,
    where,
)

ALIGNMENT = 8  # An array may start at any number's place.


class Span(NamedTuple):
    """Neighbouring columns, one to a lane."""

    first: Any
    lanes: int
    used: Value | None = None  # Which lanes, if the row may end before they do.

    def only(self, x: Any, otherwise: float) -> Any:
        return x if self.used is None else where(self.used, x, otherwise)


class Cells(Value):
    """A span of one row, in memory. Lanes past the row's end read as 0 and are never written."""

    def __init__(self, address: Any, span: Span) -> None:
        self._type, self._span = ir.VectorType(FLOAT, span.lanes), span
        self._address = BUILDER.get().bitcast(address, self._type.as_pointer())

    @property
    def code(self) -> Any:
        if self._span.used is None:
            return BUILDER.get().load(self._address, align=ALIGNMENT)
        return self._masked("load", self._type, [], [self._type(None)])

    def __setitem__(self, _: slice, value: Any) -> None:
        if value is self:
            return
        code = spread(as_float(value), self._span.lanes)
        if self._span.used is None:
            BUILDER.get().store(code, self._address, align=ALIGNMENT)
        else:
            self._masked("store", ir.VoidType(), [code], [])

    def _masked(self, verb: str, result: Any, before: list[Any], after: list[Any]) -> Any:
        place = self._address, ir.IntType(32)(ALIGNMENT), code_of(self._span.used)
        return call(
            f"llvm.masked.{verb}.v{self._span.lanes}f64.p0", result, *before, *place, *after
        )


@dataclass(frozen=True)
class Grid:
    """A matrix. A vector is a matrix of one row."""

    data: Any
    rows: Any
    columns: Any
    row_step: Any
    column_step: Any = 1  # Spans need this to be 1.

    @property
    def transposed(self) -> "Grid":
        return Grid(self.data, self.columns, self.rows, self.column_step, self.row_step)

    @property
    def size(self) -> Any:
        assert self.row_step is self.columns, "This loop needs its array in one piece."
        return self.rows * self.columns

    def part(self, start: Any, rows: Any, columns: Any) -> "Grid":
        """As `arrays.matrix`."""
        return Grid(self.address(0, start), rows, columns, row_step=columns)

    def address(self, row: Any, column: Any) -> Any:
        offset = row * self.row_step + column * self.column_step
        return BUILDER.get().gep(self.data, [code_of(offset)], inbounds=True)

    def __getitem__(self, place: tuple[Any, Any]) -> Any:
        row, column = place
        if isinstance(column, Span):
            return Cells(self.address(row, column.first), column)
        return Value(BUILDER.get().load(self.address(row, column)))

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
    yield Value(place.code)
    place += step
    # Unrolling these short loops would only make the code longer and slower to compile.
    module = builder.module
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    identity = ir.values.MDValue(module, [], name=str(len(module.metadata)))
    identity.operands = (identity, hint)
    builder.branch(test).set_metadata("llvm.loop", identity)
    builder.position_at_end(done)


def loop(count: Any) -> Iterator[Any]:
    return steps(Variable(0), count, 1, 1)


def when(condition: Any) -> Any:
    return BUILDER.get().if_then(condition.code)


def cases(choice: Any, numbers: Iterable[int], otherwise: bool = False) -> Iterator[Any]:
    """The body for each number, of which only the chosen one will run. None is for any other."""
    builder = BUILDER.get()
    other, done = builder.append_basic_block(), builder.append_basic_block()
    # Processors guess comparisons better than jumps through a table, which can double a tiny
    # network's time. llvmlite's own `add` does not know this attribute of LLVM's.
    set.add(builder.function.attributes, '"no-jump-tables"="true"')
    switch = builder.switch(choice.code, other)
    for number in numbers:
        builder.position_at_end(builder.append_basic_block())
        switch.add_case(number, builder.block)
        yield number
        builder.branch(done)
    builder.position_at_end(other)
    if otherwise:
        yield None
    builder.branch(done)
    builder.position_at_end(done)


def bands(rows: Any, height: int) -> Iterator[Sequence[Any]]:
    """The rows, `height` at a time and then singly."""
    place = Variable(0)
    for step in (height, 1):
        for first in steps(place, rows, step, step):
            yield [first + i for i in range(step)]


def even_bands(rows: Any, height: int) -> Iterator[Sequence[Any]]:
    """The rows, always `height` at a time. The last band is filled up by repeating its first."""
    for first in steps(Variable(0), rows, height, 1):
        yield [first, *(where(first + i < rows, first + i, first) for i in range(1, height))]


def partial_span(first: Any, lanes: int, columns: Any) -> Span:
    numbers: Any = Value(ir.VectorType(INTEGER, lanes)(list(range(lanes))))
    return Span(first, lanes, numbers < columns - first)


def spans(columns: Any, widest: int = LANES) -> Iterator[Span]:
    """The columns, `widest` at a time, and then the rest."""
    place = Variable(0)
    for first in steps(place, columns, widest, widest):
        yield Span(first, widest)
    yield from narrow_spans(columns, place, in_pairs=widest > LANES)


def narrow_spans(columns: Any, place: Any = None, in_pairs: bool = True) -> Iterator[Span]:
    """The columns from a place on, in spans that may have unused lanes: two vectors, then one."""
    place = Variable(0) if place is None else place
    if in_pairs:
        for first in steps(place, columns, 2 * LANES, LANES + 1):
            yield partial_span(first, 2 * LANES, columns)
    with when(place < columns):
        yield partial_span(Value(place.code), LANES, columns)


def fitted_spans(columns: Any, widest: int = LANES) -> Iterator[Span]:
    """The same, but a very short row gets a span of just its own length.

    What a span with unused lanes has written is slow to read back, and a tiny network does
    little else than read back what it has just written.
    """
    for length in cases(columns, range(1, 5), otherwise=True):
        yield from spans(columns, widest) if length is None else [Span(0, length)]
