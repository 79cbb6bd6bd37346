"""Numbers that write code: `a + b` adds nothing yet, but writes an instruction that will.

One instruction can work on several numbers side by side, in *lanes*. The engine's formulas have no
`if`, so calling one on a `Value` writes it for all lanes at once. A compiler can find this for
itself only in long loops, and a classroom network's loops are short.

Floats are written in the precision of the call's arrays, and any other number is turned into that.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, from_dtype
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.registry import cpu_target
from numpy.lib.mixins import NDArrayOperatorsMixin

FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER = 64 if "+avx512f" in FEATURES else 32  # In bytes. Any is right, and these are fast.

SINGLE, DOUBLE, INTEGER, TRUTH = ir.FloatType(), ir.DoubleType(), ir.IntType(64), ir.IntType(1)
PRECISION: ContextVar[np.dtype[Any]] = ContextVar("Of the floats that are being written")
BUILDER: ContextVar[Any] = ContextVar("Where instructions are being written")

ON_FLOATS = {np.add: "fadd", np.subtract: "fsub", np.multiply: "fmul", np.divide: "fdiv"}
ON_INTEGERS = {
    np.add: "add",
    np.subtract: "sub",
    np.multiply: "mul",
    np.bitwise_and: "and_",
    np.floor_divide: "udiv",
}
ON_TRUTHS = {np.bitwise_and: "and_", np.bitwise_or: "or_", np.invert: "not_"}
BUILT_IN = {np.absolute: "fabs", np.sqrt: "sqrt", np.copysign: "copysign"}
COMPARISONS = {
    np.less: "<",
    np.less_equal: "<=",
    np.equal: "==",
    np.greater_equal: ">=",
    np.greater: ">",
}


def float_kind() -> Any:
    return SINGLE if PRECISION.get() == np.float32 else DOUBLE


def all_lanes() -> int:
    """How many floats fill a register."""
    return REGISTER // PRECISION.get().itemsize


class Value(NDArrayOperatorsMixin):
    """One number, or one in each lane, as the compiled code will have it."""

    def __init__(self, code: Any) -> None:
        self._code = code

    @property
    def code(self) -> Any:
        return self._code

    def __array_ufunc__(self, function: np.ufunc, _: str, *inputs: Any, out: Any = None) -> "Value":
        result: Value = (
            COMPOSED[function](*inputs) if function in COMPOSED else _apply(function, inputs)
        )
        if out is None:
            return result
        out[0][:] = result
        return self

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        return COMPOSED[function](*inputs, **options) if function in COMPOSED else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot have an `if`. Multiply by the comparison instead.")

    @property
    def once(self) -> "Value":
        """What it holds now. Cells and variables are otherwise read again at each use."""
        return Value(self.code)

    @property
    def itemsize(self) -> int:
        return PRECISION.get().itemsize

    def with_bits_moved_up(self, places: int) -> "Value":
        builder, whole = BUILDER.get(), _like(self.code, ir.IntType(8 * self.itemsize))
        moved = builder.shl(builder.bitcast(self.code, whole), whole(places))
        return Value(builder.bitcast(moved, self.code.type))


class Variable(Value):
    """A value that a loop can change, by `+=` or by assigning to `[:]`."""

    def __init__(self, first: Any, lanes: int | None = None) -> None:
        first = as_float(first) if isinstance(first, float) else first
        self._home = cgutils.alloca_once_value(BUILDER.get(), spread(first, lanes))

    @property
    def code(self) -> Any:
        return BUILDER.get().load(self._home)

    def __setitem__(self, _: slice, value: Value) -> None:
        BUILDER.get().store(value.code, self._home)


YES = Value(TRUTH(1))


def code_of(x: Any) -> Any:
    return x.code if isinstance(x, Value) else (INTEGER if isinstance(x, int) else DOUBLE)(x)


def as_float(x: Any, kind: Any = None) -> Value:
    kind = kind or float_kind()
    if not isinstance(x, Value):
        return Value(kind(float(x)))
    code, ways = x.code, {TRUTH: "uitofp", INTEGER: "sitofp", SINGLE: "fpext", DOUBLE: "fptrunc"}
    convert = getattr(BUILDER.get(), ways[_kind(code)])
    return Value(code if _kind(code) == kind else convert(code, _like(code, kind)))


def spread(x: Any, lanes: int | None) -> Any:
    """The code for `x` in every lane, if it is a single number."""
    code = code_of(x)
    if lanes is None or _lanes(code):
        return code
    vector = ir.VectorType(code.type, lanes)
    if isinstance(code, ir.Constant):
        return vector([code] * lanes)
    first = Value(BUILDER.get().insert_element(vector(None), code, INTEGER(0)))
    return shuffle(first, first, [0] * lanes).code


def shuffle(x: Value, y: Value, places: Sequence[int]) -> Value:
    """Some of the lanes of `x` and `y`, counted as one row."""
    order = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return Value(BUILDER.get().shuffle_vector(x.code, y.code, order))


def gathered(numbers: Sequence[Value]) -> Value:
    """Single numbers, one to a lane."""
    vector = ir.VectorType(float_kind(), len(numbers))(None)
    for i, number in enumerate(numbers):
        vector = BUILDER.get().insert_element(vector, number.code, INTEGER(i))
    return Value(vector)


def lane_numbers(lanes: int) -> Any:
    """0 in the first lane, 1 in the next, and so on."""
    return Value(ir.VectorType(INTEGER, lanes)(list(range(lanes))))


def first_lane(x: Value) -> Value:
    return Value(BUILDER.get().extract_element(x.code, INTEGER(0)))


def repeated(x: Value) -> Value:
    """Its lanes again and again, to fill a register."""
    return shuffle(x, x, [i % x.code.type.count for i in range(all_lanes())])


def folded(combine: Any, x: Value, lanes: int) -> Value:
    """Combine neighbouring lanes in pairs, until only so many are left."""
    while (count := x.code.type.count) > lanes:
        x = combine(shuffle(x, x, range(0, count, 2)), shuffle(x, x, range(1, count, 2)))
    return x


def where(condition: Any, yes: Any, no: Any) -> Value:
    return Value(BUILDER.get().select(condition.code, *_alike([yes, no], _lanes(condition.code))))


def call(name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions."""
    builder, signature = BUILDER.get(), ir.FunctionType(result, [a.type for a in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _lanes(code: Any) -> int | None:
    return getattr(code.type, "count", None)


def _kind(code: Any) -> Any:
    return code.type.element if _lanes(code) else code.type


def _like(code: Any, kind: Any) -> Any:
    return ir.VectorType(kind, _lanes(code)) if _lanes(code) else kind


def _alike(inputs: Sequence[Any], lanes: int | None = None) -> list[Any]:
    """As in NumPy, a single number goes with every lane, and beside a float all become floats.

    Settings among themselves, as in 1 − β₂, keep all their digits.
    """
    codes = [code_of(x) for x in inputs]
    kinds, lanes = set(map(_kind, codes)), next(filter(None, map(_lanes, codes)), lanes)
    if kinds != {INTEGER} and (lanes or kinds != {DOUBLE}):
        codes = [as_float(x).code for x in inputs]
    return [spread(Value(code), lanes) for code in codes]


def _apply(function: Any, inputs: Sequence[Any]) -> Value:
    builder = BUILDER.get()
    if function in ON_TRUTHS and _kind(code_of(inputs[0])) == TRUTH:
        return Value(getattr(builder, ON_TRUTHS[function])(*map(code_of, inputs)))
    codes = _alike(inputs)
    is_float = _kind(codes[0]) != INTEGER
    if function in COMPARISONS:
        compare = builder.fcmp_ordered if is_float else builder.icmp_signed
        return Value(compare(COMPARISONS[function], *codes))
    if not is_float:
        return Value(getattr(builder, ON_INTEGERS[function])(*codes))
    if function in ON_FLOATS:  # A product and a sum may be fused, but no sum is ever reordered.
        return Value(getattr(builder, ON_FLOATS[function])(*codes, flags=["contract"]))
    if function in BUILT_IN:
        name = f"llvm.{BUILT_IN[function]}.v{_lanes(codes[0])}{_kind(codes[0]).intrinsic_name}"
        return Value(call(name, codes[0].type, *codes))
    return _lane_by_lane(function, codes)


def _lane_by_lane(function: np.ufunc, codes: Sequence[Any]) -> Value:
    """Any other NumPy function, as Numba has it for single numbers."""
    builder, result = BUILDER.get(), Variable(Value(codes[0]))
    kind = from_dtype(PRECISION.get())
    single = cpu_target.target_context.get_function(function, kind(*[kind] * len(codes)))
    with cgutils.for_range(builder, INTEGER(_lanes(codes[0]))) as lane:
        number = single(builder, [builder.extract_element(code, lane.index) for code in codes])
        result[:] = Value(builder.insert_element(result.code, number, lane.index))
    return result


def _larger(x: Any, y: Any) -> Value:
    return where(x <= y, y, where(x > y, x, x + y))  # NaN is neither, and must not be lost.


def _smaller(x: Any, y: Any) -> Value:
    return where(x >= y, y, where(x < y, x, x + y))


COMPOSED: dict[Any, Any] = {
    np.where: where,
    np.ones_like: lambda x: 1.0,
    np.clip: lambda x, least, most: _smaller(_larger(x, least), most),
    np.not_equal: lambda x, y: ~(x == y),
    np.negative: lambda x: -1.0 * x,
    np.maximum: _larger,
    np.minimum: _smaller,
    np.sign: lambda x: where(x > 0.0, 1.0, where(x < 0.0, -1.0, x)),
    np.power: lambda x, y: x * x if isinstance(y, int) and y == 2 else _apply(np.power, (x, y)),
}
