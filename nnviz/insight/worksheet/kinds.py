"""How each kind of layer is worked by hand. The activation and the update are the same for all."""

from typing import Any

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.kinds import norm
from nnviz.engine.layer import scratch_of
from nnviz.experiment.setup import Setup
from nnviz.insight.worksheet.dense import Dense
from nnviz.insight.worksheet.notation import Equation, Term, constant, put, total
from nnviz.insight.worksheet.patches import Conv, Pool
from nnviz.insight.worksheet.quantities import named
from nnviz.insight.worksheet.recurrent import Lstm, Rnn
from nnviz.insight.worksheet.update import StepKind


class Norm(Dense):
    about_sums = (
        "The inputs are brought to mean 0 and variance 1. Then each is multiplied by its gain w."
    )
    about_gradients = "A gain's gradient is its neuron's delta times its normalised input."
    about_handing_back = (
        "In the norm layer after this one, each output also moves the mean and the variance. "
        "p and q take that part away.",
    )

    @property
    def terms(self) -> tuple[int, int]:
        return self.layer.channels, self.layer.channels

    @property
    def _kept(self) -> Any:
        return scratch_of(self.layer, self.sheet.trace.signals[self.k])

    def group(self, j: int) -> range:
        first = j - j % self.layer.channels
        return range(first, first + self.layer.channels)

    def _of_group(self, letter: str, values: Array, j: int, known: tuple[StepKind, int]) -> Term:
        group, symbol = j // self.layer.channels, f"{letter}^{{({self.k + 1})}}"
        name = symbol if len(values) == 1 else f"{letter}_{{{group + 1}}}^{{({self.k + 1})}}"
        return Term(symbol, self.maths.shown(*known, values[group, 0]), name)

    def _forward(self, j: int) -> dict[str, Term]:
        kept, known = self._kept, (StepKind.SUMS, self.k)
        return {
            "mean": self._of_group(r"\mu", kept.mean, j, known),
            "variance": self._of_group("v", kept.variance, j, known),
            "epsilon": constant(r"\varepsilon", norm.EPSILON),
        }

    def _backward(self, j: int) -> dict[str, Term]:
        kept, known = self._kept, (StepKind.DELTAS, self.k - 1)
        return {
            "p": self._of_group("p", kept.mean_slope, j, known),
            "q": self._of_group("q", kept.mean_product, j, known),
        }

    def _mean(self, template: str, j: int, sizes: Array) -> Term:
        """Over neuron j's group. `sizes` has a number for each of the layer's neurons."""
        maths, k, group = self.maths, self.k, self.group(j)

        def term(n: int) -> Term:
            m = group[n]
            own = {"x": maths.a(k - 1, m, "m"), "normal": self.factor(m, m, "m")}
            own |= {"w": maths.parameter(k, m, m, "mm"), "d": maths.delta(k, m, "m")}
            return put(template, **own, **self._forward(j))

        terms = total("m", term, np.take(sizes, group))
        return put(r"\tfrac{1}{<n>} \Big(<terms>\Big)", n=constant("n", len(group)), terms=terms)

    def before_sums(self, j: int) -> list[Equation]:
        found, normal = self._forward(j), self._kept.normal.ravel()
        return [
            Equation(found["mean"], self._mean("<x>", j, self.sheet.a(self.k - 1)), "mean"),
            Equation(found["variance"], self._mean("(<x> - <mean>)^2", j, normal), "variance"),
        ]

    def for_factors(self, j: int) -> list[Equation]:
        template = r"\frac{<x> - <mean>}{\sqrt{<variance> + <epsilon>}}"
        normal = put(template, x=self.maths.a(self.k - 1, j), **self._forward(j))
        return [Equation(self.factor(j, j), normal)]

    def factor(self, j: int, i: int, index: str = "j") -> Term:
        value = self.maths.shown(StepKind.SUMS, self.k, self._kept.normal.flat[j])
        return named(r"\hat{x}", self.k, index, [j], value)

    def weighted(self, j: int) -> Term:
        return put("<w> * <x>", w=self.maths.parameter(self.k, j, j), x=self.factor(j, j))

    def before_handing_back(self, i: int) -> list[Equation]:
        found, products = self._backward(i), self._kept.products.ravel()
        return [
            Equation(found["p"], self._mean("<w> * <d>", i, self.sheet.delta(self.k))),
            Equation(found["q"], self._mean("<w> * <d> * <normal>", i, products)),
        ]

    def handed_back(self, i: int) -> Term:
        return put(
            r"\frac{<w> * <d> - <p> - <normal> * <q>}{\sqrt{<variance> + <epsilon>}}",
            w=self.maths.parameter(self.k, i, i),
            d=self.maths.delta(self.k, i),
            normal=self.factor(i, i),
            **self._forward(i),
            **self._backward(i),
        )


FORMULAS = {"dense": Dense, "norm": Norm, "conv": Conv, "pool": Pool, "rnn": Rnn, "lstm": Lstm}


def why_not_worked(setup: Setup) -> str:
    """A sentence, if some layer has no formulas."""
    for number, layer in enumerate(setup.layers, 1):
        lacking = f"The worksheet has no formulas for layer {number}"
        if (name := layer.declared.name) not in FORMULAS:
            return f"{lacking}, of the kind {name.replace('_', ' ')}."
        if layer.skip:
            return f"{lacking}, which has a skip."
    return ""
