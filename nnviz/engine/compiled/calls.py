"""Telling Numba what to do when compiled code calls one of the engine's functions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from nnviz.engine.arrays import Array
from nnviz.engine.compiled.grids import Grid, cases
from nnviz.engine.compiled.lanes import (
    BUILDER,
    DOUBLE,
    INTEGER,
    PRECISION,
    Value,
    as_float,
    code_of,
)
from nnviz.engine.kinds import kind_that_runs
from nnviz.engine.layer import tuple_of

Function = Callable[..., Any]

# Training allocates nothing, so it needs no runtime (NRT) to count references to its arrays.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
LABEL = "kind: "  # A field of a record that starts so holds no number. Its name is what counts.


class DoesNotCompile(Exception):
    """It names the function at fault. Its cause is Numba's own report."""


@contextmanager
def blaming(function: Function) -> Iterator[None]:
    try:
        yield
    except DoesNotCompile:  # A function that it calls is at fault.
        raise
    except Exception as error:
        file = Path(function.__code__.co_filename).name
        raise DoesNotCompile(f"`{function.__name__}` in {file}") from error


def declare(function: Function, result: Function, write: Function) -> None:
    """`result` gives a call's type from its arguments' types, and `write` writes its code."""

    @wraps(function)  # Numba reads the parameters' names.
    def signature(*arguments: Any) -> Any:
        kinds = [types.unliteral(kind) for kind in arguments]
        return result(*kinds)(*kinds)

    type_callable(function)(lambda _: signature)
    lower_builtin(function, types.VarArg(types.Any))(write)


class Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever run as a part of other code.

    Numba would optimise each function and make machine code of it, with all that it calls, at
    every level. Doing that once, for the whole, is several times quicker.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def as_it_stands(function: Function, inline: bool = True, makes_views: bool = True) -> Function:
    """Compile a function from its own source. Returns what writes a call to it.

    Numba insists on its runtime where a new view of an array is returned. A function that only
    returns one of its arguments is quicker without.
    """

    @cache
    def compiled(*kinds: Any) -> Any:
        options = OPTIONS | {"nopython": True, "forceinline": inline, "no_cpython_wrapper": True}
        flags = cpu_target.options.parse_as_flags(Flags(), options)
        flags.no_compile = True
        flags.nrt = makes_views and function.__annotations__.get("return") is Array
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = Unfinished(target.codegen(), function.__name__)
        with blaming(function):
            return compile_extra(typing, target, function, kinds, None, flags, {}, library)

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        part = compiled(*signature.args)
        context.add_linking_libs([part.library])
        return context.call_internal(builder, part.fndesc, signature, codes)

    declare(function, lambda *kinds: compiled(*kinds).signature.return_type, write)
    return write


def as_twin(operation: Function, twin: Function) -> None:
    """Compile `twin` in place of an operation that returns nothing."""
    declare(operation, lambda *_: types.none, as_it_stands(twin))


def as_pass_of_its_kind(chooser: Function, name: str) -> None:
    """Call the pass of a layer's own kind. Only the network's kinds are compiled.

    The layer is a record of `entry.record_type`. A pass gets it with its own kind's sizes in place
    of the numbered fields, so it is translated once, whichever kinds go with it.
    """

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        record, *others = signature.args
        common = [field for field, _ in record.members if field.isidentifier()]
        labels = [field for field, _ in record.members if field.startswith(LABEL)]
        [layer] = stand_ins(context, builder, types.none(record), codes[:1])
        for number in cases(layer.number, range(len(labels))):
            kind, *sizes = labels[number].removeprefix(LABEL).split()
            fields = [*common, *sizes, LABEL + kind]
            own = types.Record.make_c_struct([(field, types.int64) for field in fields])
            arguments = [builder.bitcast(codes[0], context.get_value_type(own)), *codes[1:]]
            call = as_it_stands(getattr(kind_that_runs(kind), name))
            call(context, builder, types.none(own, *others), arguments)
        return context.get_dummy_value()

    declare(chooser, lambda *_: types.none, write)


def kind_of(record: Any) -> Any:
    return kind_that_runs(record.members[-1][0].removeprefix(LABEL).split()[0])


def as_named_views(function: Function, family: str, number: Any = None) -> None:
    """For `weights_of` and the like, which run from their source. `family` is what they name."""

    def result(record: Any, *others: Any) -> Any:
        names, each = getattr(kind_of(record), family), number or from_dtype(precision_of(others))
        return types.NamedUniTuple(each[:, ::1], len(names), tuple_of(*names))

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        grids, whole = (
            function(*stand_ins(context, builder, signature, codes)),
            signature.return_type,
        )
        views = [view_of(context, whole.dtype, grid) for grid in grids]
        return context.make_tuple(builder, whole, views)

    declare(function, result, write)


@cache
def as_loops(operation: Function, loops: Function) -> None:
    """Let `loops` write the code of an array operation. It returns the result, if there is one."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        with blaming(operation):
            total = loops(*stand_ins(context, builder, signature, codes))
        return context.get_dummy_value() if total is None else as_float(total, DOUBLE).code

    result = types.float64 if operation.__annotations__.get("return") is float else types.none
    declare(operation, lambda *_: result, write)


def as_view(matrix: Function) -> None:
    """Make a matrix of a stretch of an array, without the checks of slicing and reshaping."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        flat, start, rows, columns = stand_ins(context, builder, signature, codes)
        if context.enable_boundscheck:
            end = start + rows * columns
            cgutils.do_boundscheck(context, builder, end.code, (flat.size + 1).code)
        return view_of(context, signature.return_type, flat.part(start, rows, columns))

    declare(matrix, lambda array, *_: array.dtype[:, ::1], write)


def as_columns(columns: Function) -> None:
    """The same for some columns of a matrix. Its type tells the loops that its rows lie apart."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        x, first, count = stand_ins(context, builder, signature, codes)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, (first + count).code, (x.columns + 1).code)
        some = Grid(x.address(0, first), x.rows, count, x.row_step)
        return view_of(context, signature.return_type, some)

    declare(columns, lambda array, *_: array.dtype[:, :], write)


def view_of(context: Any, kind: Any, grid: Grid) -> Any:
    view = context.make_array(kind)(context, BUILDER.get())
    size = kind.dtype.bitwidth // 8
    shape, strides = [*map(code_of, grid.shape)], [code_of(size * grid.row_step), INTEGER(size)]
    populate_array(view, grid.data, shape, strides, size, meminfo=None)
    return view._getvalue()


def precision_of(kinds: Any) -> np.dtype[Any]:
    """Single, if any array among a call's arguments is."""
    parts = (part for kind in kinds for part in getattr(kind, "types", [kind]))
    is_single = any(getattr(part, "dtype", None) == types.float32 for part in parts)
    return np.dtype(np.float32 if is_single else np.float64)


def stand_ins(context: Any, builder: Any, signature: Any, codes: Any) -> list[Any]:
    """A call's arguments, as things that write code."""

    def stand_in(kind: Any, code: Any) -> Any:
        if isinstance(kind, types.Array):
            assert kind.layout != "F", "The loops need each array row by row."
            array = context.make_array(kind)(context, builder, code)
            *_, rows, columns = 1, *map(Value, cgutils.unpack_tuple(builder, array.shape))
            if kind.layout == "C":
                return Grid(array.data, rows, columns, row_step=columns)
            row_step = builder.sdiv(builder.extract_value(array.strides, 0), array.itemsize)
            return Grid(array.data, rows, columns, Value(row_step))
        if isinstance(kind, types.BaseNamedTuple):
            parts = cgutils.unpack_tuple(builder, code)
            return kind.instance_class(*map(stand_in, kind.types, parts))
        if isinstance(kind, types.Record):  # A layer.
            numbers = Grid(builder.bitcast(code, INTEGER.as_pointer()), 1, 1, 1)
            fields = {name: numbers[0, n] for n, (name, _) in enumerate(kind.members)}
            return SimpleNamespace(kind=kind_of(kind), **fields)
        return Value(code)

    BUILDER.set(builder)
    PRECISION.set(precision_of(signature.args))
    return list(map(stand_in, signature.args, codes))
