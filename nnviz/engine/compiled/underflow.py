"""Numbers below 1e-308, or 1e-38 in single precision, count as 0 while the compiled loop runs.

A dead neuron's momentum shrinks into that range and stays there, and many x86 processors take
a hundred times longer over each such number. ARM processors do not.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nnviz.engine.compiled.lanes import BUILDER, call

FLUSH_TO_ZERO = 0x8040  # Two bits of the thread's MXCSR register: for results, and for operands.


def _switch(_: Any, wanted: Any) -> Any:
    """Set those bits as wanted, and return them as they were."""

    def write(context: Any, builder: Any, signature: Any, codes: Any) -> Any:
        if not builder.module.triple.startswith("x86_64"):
            return codes[0]
        BUILDER.set(builder)
        word = codes[0].type
        register = cgutils.alloca_once(builder, word)
        call("llvm.x86.sse.stmxcsr", ir.VoidType(), register)
        before = builder.load(register)
        others = builder.and_(before, word(~FLUSH_TO_ZERO))
        builder.store(builder.or_(others, codes[0]), register)
        call("llvm.x86.sse.ldmxcsr", ir.VoidType(), register)
        return builder.and_(before, word(FLUSH_TO_ZERO))

    return types.int32(types.int32), write


switch = intrinsic(_switch)
