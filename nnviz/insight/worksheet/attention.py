"""One head of attention, worked forward by hand over the first three tokens of a row."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.layout import network_of
from nnviz.engine.model import Model
from nnviz.insight.attention import Head, step_names
from nnviz.insight.worksheet.notation import Equation, Term, constant, dot, number, put, total
from nnviz.insight.worksheet.pages import Page
from nnviz.insight.worksheet.update import Worksheet

TOKENS = 3
WHOLE = 16  # Of a longer vector only so many numbers are shown, and of a longer sum the largest.
PAGES = {
    "Three tokens": "Each token reaches the layer as a vector x. They are read here on their own.",
    "Queries": "A token's query q says what it is looking for.",
    "Keys": "Its key k says what it has to be found by.",
    "Values": "Its value v is what it hands over.",
    "Scores": "Token t scores each token u by how well their query and key agree.",
    "Softmax": "Each token's scores become shares p, which add up to 1.",
    "Weighted values": "The head gives each token a mix m of the values, by those shares.",
}


@dataclass(frozen=True, eq=False)
class WorkedHead:
    sheet: Worksheet
    k: int
    number: int  # Of the head, in layer k.
    digits: int

    @cached_property
    def x(self) -> Array:
        inputs = self.sheet.model.trace(self.sheet.x).signals[self.k].x
        return inputs.reshape(self.sheet.setup.net.shapes[self.k])[:TOKENS]

    @cached_property
    def head(self) -> Head:
        """The engine's own numbers, from that layer alone."""
        setup, layer = self.sheet.setup, self.sheet.setup.layers[self.k]
        net = network_of(self.x.shape, [layer.but(skip=0, silenced_heads=())], False)
        alone = Model(net, self.sheet.model.parameters[setup.net.places(self.k)])
        return Head.of(alone, 0, self.number, alone.trace(self.x.reshape(1, -1)), len(self.x))

    def page(self, position: int) -> Page:
        (title, text), (count, width) = list(PAGES.items())[position], self.head.queries.shape
        names = step_names(self.sheet.setup, self.sheet.x)
        each, equation = (
            (1, self._vector),
            (width, lambda t, j: self._projected("query", self.head.queries, t, j)),
            (width, lambda t, j: self._projected("key", self.head.keys, t, j)),
            (width, lambda t, j: self._projected("value", self.head.values, t, j)),
            (count, self._score),
            (count, self._share),
            (width, self._mixed),
        )[position]

        def part(n: int) -> list[Equation]:
            t, j = divmod(n, each)
            found = equation(t, j)
            return [found._replace(remark=found.remark or f"token “{names[t]}”" * (j == 0))]

        if position <= 3 and (length := self.x.shape[1]) > WHOLE:
            shown = f"largest of {length:,} terms" if position else f"first {WHOLE} of {length:,}"
            text += f" Shown: the {shown}."
        formulas = [formula for formula in [part(0)[0].formula] if formula]
        title += f", in head {self.number + 1} of layer {self.k + 1}"
        return Page(title, text, formulas, count * each, part)

    def _term(self, letter: str, index: str, values: Array, row: int, column: int) -> Term:
        name = f"{letter}_{{{row + 1},{column + 1}}}"
        return Term(f"{letter}_{{{index}}}", number(values[row, column], self.digits), name)

    def _vector(self, t: int, _: int) -> Equation:
        numbers = ["{" + number(value, self.digits) + "}" for value in self.x[t, :WHOLE]]
        listed = ",\\;\n".join(numbers + [r"\ldots"] * (self.x.shape[1] > WHOLE))
        return Equation(Term("x_t", f"({listed})", f"x_{t + 1}"))

    def _projected(self, name: str, found: Array, t: int, j: int) -> Equation:
        w = self.sheet.model.arrays(self.k)[f"{name}_weights"][self.number * found.shape[1] :]
        weight = partial(self._term, f"W^{name[0]}", "ji", w, j)
        terms = dot("i", weight, partial(self._term, "x", "ti", self.x, t), w[j] * self.x[t], WHOLE)
        return Equation(self._term(name[0], "tj", found, t, j), terms)

    def _score(self, t: int, u: int) -> Equation:
        q, k = self.head.queries, self.head.keys
        score = self._term("s", "tu", self.head.scores, t, u)
        if not self.head.is_seen[t, u]:
            return Equation(score._replace(numbers=number(-np.inf)), remark="masked: it is later")
        query, key = partial(self._term, "q", "tj", q, t), partial(self._term, "k", "uj", k, u)
        terms, width = dot("j", query, key, q[t], whole=q.shape[1]), constant("d", q.shape[1])
        return Equation(score, put("\\Big(<dot>\\Big)\n/ \\sqrt{<d>}", dot=terms, d=width))

    def _share(self, t: int, u: int) -> Equation:
        scores, share = self.head.scores, self._term("p", "tu", self.head.shares, t, u)
        if not self.head.is_seen[t, u]:
            return Equation(share, remark="masked")

        def power(n: int, index: str = "tn") -> Term:
            return put("e^{<s>}", s=self._term("s", index, scores, t, n))

        shared = total("n", power, scores[t, self.head.is_seen[t]], " ")
        return Equation(share, put(r"\frac{<own>}{<all>}", own=power(u, "tu"), all=shared))

    def _mixed(self, t: int, j: int) -> Equation:
        head = self.head
        p = partial(self._term, "p", "tu", head.shares, t)
        v = partial(self._term, "v", "uj", head.values, column=j)
        terms = dot("u", p, v, head.shares[t, head.is_seen[t]])
        return Equation(self._term("m", "tj", head.mixed, t, j), terms)
