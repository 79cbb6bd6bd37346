"""Loops that are written once and then called. Any others are written out at each use.

A call takes a few nanoseconds, but long loops then compile only once.
"""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from llvmlite import ir

from nnviz.engine.compiled.grids import Grid
from nnviz.engine.compiled.lanes import BUILDER, PRECISION, Value, code_of

Loops = Callable[..., None]


def subroutine(loops: Loops) -> Loops:
    """What writes a call to `loops`. Its arguments are grids and single numbers."""

    def call(*arguments: Any) -> None:
        builder, codes = BUILDER.get(), [code for x in arguments for code in codes_of(x)]
        name = f"{loops.__module__}.{loops.__name__}.{len(codes)}.{PRECISION.get()}"
        if name not in builder.module.globals:
            signature = ir.FunctionType(ir.VoidType(), [code.type for code in codes])
            function = ir.Function(builder.module, signature, name)
            copy_context().run(define, function, loops, arguments)  # It changes the `BUILDER`.
        builder.call(builder.module.globals[name], codes)

    return call


def codes_of(x: Any) -> list[Any]:
    """The numbers that a call hands over, for one argument."""
    if not isinstance(x, Grid):
        return [code_of(x)]
    steps = [x.row_step] if x.is_row_by_row else [x.row_step, x.column_step]
    return [x.data, *map(code_of, [x.rows, x.columns, *steps])]


def define(function: Any, loops: Loops, arguments: Any) -> None:
    function.linkage = "linkonce_odr"  # If several functions bring it along, one copy is kept.
    function.attributes.add("noinline")
    BUILDER.set(ir.IRBuilder(function.append_basic_block()))
    received, inside = iter(function.args), []
    for x in arguments:
        first, *others = (next(received) for _ in codes_of(x))
        inside.append(Grid(first, *map(Value, others)) if isinstance(x, Grid) else Value(first))
    loops(*inside)
    BUILDER.get().ret_void()
