"""Formulas in LaTeX. Each is written once, and comes out both in symbols and in numbers.

In a template, `<name>` is a gap to fill and `*` is a product. A line break marks where a long
line may be broken, which LaTeX itself reads as a space.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nnviz.engine.activations import Activation
from nnviz.engine.arrays import Array

DIGITS = 6
MOST_TERMS = 5  # A longer sum shows only its largest terms.
UNKNOWN = "{?}"
KEY = (
    "x is an input, z a neuron's sum, a its output, y an output of the network, t its target and "
    "E the error. A raised (1) means layer 1, and w₂₁ joins input 1 to neuron 2."
)
PICTURE_KEY = (
    "In a picture, the small numbers are the row, the column and the channel. "
    "In a kernel, the filter's number comes before them."
)


class Term(NamedTuple):
    symbols: str  # For any neuron: z_j.
    numbers: str
    name: str = ""  # Only a single quantity has one: z_2.


Each = Callable[[int], Term]  # A term for each value of an index.


class Equation(NamedTuple):
    left: Term
    right: Term | None = None  # How it is worked out, unless it is given.
    remark: str = ""  # Plain text, which may be the user's.

    @property
    def formula(self) -> str:
        return f"{self.left.symbols} = {self.right.symbols}" if self.right else ""

    @property
    def worked(self) -> str:
        sides = [self.left.name, *([self.right.numbers] if self.right else []), self.left.numbers]
        return "\n= ".join(dict.fromkeys(sides))


def number(value: float, digits: int = DIGITS) -> str:
    if math.isnan(value):
        return r"\text{undefined}"
    if math.isinf(value):
        return r"-\infty" if value < 0 else r"\infty"
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    return rf"{mantissa}\times 10^{{{int(exponent)}}}" if exponent else mantissa


def constant(symbol: str, value: float, digits: int = DIGITS) -> Term:
    return Term(symbol, number(value, digits), symbol)


def put(template: str, **terms: Term) -> Term:
    """Fill a template's gaps, with brackets wherever a sign or a power could be misread."""

    def filled(template: str, side: str) -> str:
        def fill(gap: re.Match[str]) -> str:
            term, before = terms[gap[1]], template[: gap.start()]
            text: str = getattr(term, side)
            is_signed = text.startswith("-") or r"\times" in text
            if template.startswith("^", gap.end()):
                is_unclear = is_signed or "^" in text
            else:
                is_unclear = is_signed and before[-1:] not in "({|"
            return f"({text})" if term.name and is_unclear else text

        return re.sub(r"<(\w+)>", fill, template)

    plain = template.replace(r"\Big", "")  # Numbers have no Σ for a bracket to reach round.
    return Term(
        filled(template.replace("*", r"\,").replace("\n", " "), "symbols"),
        filled(plain.replace("*", r"\cdot"), "numbers"),
    )


def shown_terms(sizes: Array, whole: int = 0) -> list[int]:
    """All of them, or the largest if they are more than both `whole` and MOST_TERMS."""
    if len(sizes) <= max(whole, MOST_TERMS):
        return list(range(len(sizes)))
    return sorted(np.argsort(-np.abs(sizes), kind="stable")[: MOST_TERMS - 2].tolist())


def total(index: str, term: Each, sizes: Array, joint: str = "\n", whole: int = 0) -> Term:
    """The sum over an index. `sizes` says how much each of its terms counts."""
    shown = shown_terms(sizes, whole)
    terms = [term(i) for i in shown]
    numbers = [term.numbers for term in terms]
    if len(shown) < len(sizes):
        numbers.append(r"\cdots")
    joined = f"{joint}+ ".join(numbers).replace(f"{joint}+ -", f"{joint}- ")
    return Term(rf"\sum_{index} {terms[0].symbols}", joined)


def dot(
    index: str, first: Each, second: Each, sizes: Array, whole: int = 0, over: Sequence[int] = ()
) -> Term:
    """The sum of their products. The index counts from 0, unless it runs `over` other numbers."""

    def product(n: int) -> Term:
        at = over[n] if over else n
        return put("<a> * <b>", a=first(at), b=second(at))

    return total(index, product, sizes, whole=whole)


def derivative(top: Term, bottom: Term, numbers: str) -> Term:
    general = rf"\frac{{\partial {top.symbols}}}{{\partial {bottom.symbols}}}"
    return Term(general, numbers, rf"\partial {top.name} / \partial {bottom.name}")


def renamed(template: str, term: Term, numbers: str) -> Term:
    """A quantity that is named after another, which stands for the `#` in the template."""
    return Term(template.replace("#", term.symbols), numbers, template.replace("#", term.name))


# One output's share of each loss, and its slope, by the loss's name and what it is made for.
LOSS_TERMS = {
    ("squared", None): ("(<y> - <t>)^2", "2 * (<y> - <t>)"),
    ("half_squared", None): (r"\tfrac{1}{2} (<y> - <t>)^2", "(<y> - <t>)"),
    ("absolute", None): ("|<y> - <t>|", r"\mathrm{sign}(<y> - <t>)"),
    ("cross_entropy", "sigmoid"): (
        "(-<t> * \\ln(<y>)\n- (1 - <t>) * \\ln(1 - <y>))",
        "<y> - <t>",
    ),
    ("cross_entropy", "softmax"): (r"(-<t> * \ln(<y>))", "<y> - <t>"),
}


def function(activation: Activation) -> tuple[str, str]:
    """How an activation and its slope are written."""
    name = rf"\text{{{activation.name.replace('_', ' ')}}}"
    return activation.latex or (f"{name}(<z>)", f"{name}'(<z>)")
