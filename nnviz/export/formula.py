"""A formula, found by letting the engine's own code work on a symbol in place of an array.

So an export needs no second copy of any activation: `sigmoid.value(Formula("z"))` records it.
"""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

OPERATORS: dict[str, ast.AST] = {
    "add": ast.Add(),
    "subtract": ast.Sub(),
    "multiply": ast.Mult(),
    "divide": ast.Div(),
    "matmul": ast.MatMult(),
    "negative": ast.USub(),
    "greater": ast.Gt(),
    "greater_equal": ast.GtE(),
    "less": ast.Lt(),
    "less_equal": ast.LtE(),
}


@dataclass(frozen=True, eq=False, repr=False)
class Formula(NDArrayOperatorsMixin):
    """A NumPy function's name and its operands, or with no operands a variable's name."""

    name: str
    operands: tuple[Any, ...] = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> "Formula":
        return Formula(ufunc.__name__, operands)

    def __getitem__(self, index: tuple[slice, slice]) -> "Formula":
        """All rows, and some of the columns."""
        return Formula("columns", (self, index[1]))

    def __repr__(self) -> str:
        """As Python source."""
        return ast.unparse(_syntax(self))


def variable(name: str) -> Any:
    """It passes for an array."""
    return Formula(name)


def _syntax(formula: Any) -> ast.expr:
    if not isinstance(formula, Formula):
        return ast.Constant(float(formula))
    if not formula.operands:
        return ast.Name(formula.name)
    if formula.name == "columns":
        table, columns = formula.operands
        ends = (None if end is None else ast.Constant(end) for end in (columns.start, columns.stop))
        return ast.Subscript(_syntax(table), ast.Tuple([ast.Slice(), ast.Slice(*ends)]))
    first, *rest = map(_syntax, formula.operands)
    match OPERATORS.get(formula.name):
        case ast.operator() as sign:
            return ast.BinOp(first, sign, rest[0])
        case ast.unaryop() as sign:
            return ast.UnaryOp(sign, first)
        case ast.cmpop() as sign:
            return ast.Compare(first, [sign], rest)
    return ast.Call(ast.Name(f"np.{formula.name}"), [first, *rest], [])
