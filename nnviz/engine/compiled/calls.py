"""Telling Numba what to do when compiled code calls one of the engine's functions."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

from nnviz.engine.arrays import Array
from nnviz.engine.compiled.grids import Grid, cases
from nnviz.engine.compiled.lanes import BUILDER, INTEGER, Value

Function = Callable[..., Any]

# Training allocates nothing, so it needs no runtime (NRT) to count references to its arrays.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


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
        flags.nrt = makes_views and function.__annotations__["return"] is Array
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = Unfinished(target.codegen(), function.__name__)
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


def as_one_of(chooser: Function, choices: dict[str, Function]) -> None:
    """The first argument picks one of `choices`, by number, to be called with the others.

    The second is a record. Only the choices that it has a field for are compiled. They get it
    without those last fields, so that a choice is translated once, whichever others go with it.
    """

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        _, record, *others = signature.args
        used = {n: call for n, (name, call) in enumerate(choices.items()) if name in record.fields}
        own = [(name, kind) for name, kind in record.members if name not in choices]
        plain = types.Record.make_c_struct(own)
        inner = types.none(plain, *others)
        arguments = [builder.bitcast(codes[1], context.get_value_type(plain)), *codes[2:]]
        BUILDER.set(builder)
        for number in cases(Value(codes[0]), used):
            used[number](context, builder, inner, arguments)
        return context.get_dummy_value()

    declare(chooser, lambda *_: types.none, write)


def as_loops(operation: Function, loops: Function) -> None:
    """Let `loops` write the code of an array operation. It returns the result, if there is one."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        total = loops(*stand_ins(context, builder, signature, codes))
        return context.get_dummy_value() if total is None else total.code

    result = types.float64 if operation.__annotations__["return"] is float else types.none
    declare(operation, lambda *_: result, write)


def as_view(matrix: Function) -> None:
    """Make a matrix of a stretch of an array, without the checks of slicing and reshaping."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        flat, start, rows, columns = stand_ins(context, builder, signature, codes)
        if context.enable_boundscheck:
            end = start + rows * columns
            cgutils.do_boundscheck(context, builder, end.code, (flat.size + 1).code)
        return view_of(context, signature, Grid(flat.address(0, start), rows, columns, columns))

    declare(matrix, lambda array, *_: array.dtype[:, ::1], write)


def as_columns(columns: Function) -> None:
    """The same for some columns of a matrix. Its type tells the loops that its rows lie apart."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        x, first, count = stand_ins(context, builder, signature, codes)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, (first + count).code, (x.columns + 1).code)
        return view_of(context, signature, Grid(x.address(0, first), x.rows, count, x.row_step))

    declare(columns, lambda array, *_: array.dtype[:, :], write)


def view_of(context: Any, signature: Any, grid: Grid) -> Any:
    view = context.make_array(signature.return_type)(context, BUILDER.get())
    shape, strides = [grid.rows.code, grid.columns.code], [(8 * grid.row_step).code, INTEGER(8)]
    populate_array(view, grid.data, shape, strides, 8, meminfo=None)
    return view._getvalue()


def stand_ins(context: Any, builder: Any, signature: Any, codes: Any) -> list[Any]:
    """A call's arguments, as things that write code."""

    def stand_in(kind: Any, code: Any) -> Any:
        if isinstance(kind, types.Array):
            assert kind.layout != "F", "The loops need each array row by row."
            array = context.make_array(kind)(context, builder, code)
            *_, rows, columns = 1, *map(Value, cgutils.unpack_tuple(builder, array.shape))
            if kind.layout == "C":
                return Grid(array.data, rows, columns, row_step=columns)
            row_step = builder.sdiv(builder.extract_value(array.strides, 0), INTEGER(8))
            return Grid(array.data, rows, columns, Value(row_step))
        if isinstance(kind, types.BaseNamedTuple):
            parts = cgutils.unpack_tuple(builder, code)
            return kind.instance_class(*map(stand_in, kind.types, parts))
        return Value(code)

    BUILDER.set(builder)
    return list(map(stand_in, signature.args, codes))
