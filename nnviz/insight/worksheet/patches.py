"""Conv and pool layers worked by hand."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.kinds import pool
from nnviz.insight.worksheet.dense import Dense
from nnviz.insight.worksheet.notation import Equation, Term, constant, dot, put, shown_terms, total

WHOLE_PATCH = 9  # A sum over a patch of 3 × 3, as exercises have, is shown whole.


def _long(terms: int) -> int:
    return terms if terms > WHOLE_PATCH else 0


class Conv(Dense):
    about_sums = (
        "Each filter f lays its kernel w on a patch, multiplies number by number, and adds up. "
        "It uses the same weights at every place."
    )
    about_handing_back = (
        "In the conv layer after this one, every neuron m whose patch holds this output hands "
        "back its delta, times the weight that lay on the output.",
    )

    @property
    def about_gradients(self) -> str:  # type: ignore[override]
        places = len(self.sharing(0))
        text = (
            "A weight is used at every place p, so its gradient is a sum over the places: "
            "the delta there, times the input that the weight lay on."
        )
        return f"{text} Shown: the largest of {places:,} terms." if _long(places) else text

    @property
    def terms(self) -> tuple[int, int]:
        chosen = self.sheet.setup.layers[self.k]
        readers = chosen.filters * (-(-chosen.size // chosen.stride)) ** 2
        return _long(chosen.size**2 * self.layer.input_channels), _long(readers)

    def inputs(self, sources: Sequence[int]) -> Array:
        """Their values, with 0 for padding."""
        return np.where(np.less(sources, 0), 0.0, self.sheet.a(self.k - 1)[np.maximum(sources, 0)])

    def factor(self, j: int, i: int, index: str = "j") -> Term:
        term = self.maths.a(self.k - 1, max(i, 0), f"{index}+i")
        return term if i >= 0 else Term(term.symbols, "0", r"\text{padding}")

    def weighted(self, j: int) -> Term:
        w, a = partial(self.maths.parameter, self.k, j), partial(self.factor, j)
        sources = self.sheet.model.sources(self.k, j)
        kernel = self.sheet.model.weights(self.k)[j % self.layer.channels].ravel()
        return dot("i", w, a, kernel * self.inputs(sources), WHOLE_PATCH, over=sources)

    def handed_back(self, i: int) -> Term:
        maths, model, k = self.maths, self.sheet.model, self.k
        neurons, numbers = model.readers(k, i)
        if not len(neurons):  # The stride steps over it.
            return self.handed_back(max(model.sources(k, 0)))._replace(numbers="0")
        w, d = partial(maths.parameter, k, i=i, indices="mj"), partial(maths.delta, k, index="m")
        sizes = model.parameters[model.joins(k, neurons, numbers)[1]] * self.sheet.delta(k)[neurons]
        return dot("m", w, d, sizes, WHOLE_PATCH, over=neurons.tolist())

    def for_gradient(self, j: int, i: int | None) -> Equation:
        maths, model, k, users = self.maths, self.sheet.model, self.k, self.sharing(j)
        sizes = self.sheet.delta(k)[users]
        if i is not None:
            sources = model.connections(k).sources[:, model.sources(k, j).index(i)].tolist()
            sizes = sizes * self.inputs(sources)

        def part(p: int) -> Term:
            factor = None if i is None else self.factor(users[p], sources[p], "p")
            return self.one_use(maths.delta(k, users[p], "p"), factor)

        return Equation(maths.gradient(k, j, i), total("p", part, sizes, whole=WHOLE_PATCH))


class Pool(Dense):
    @property
    def about_sums(self) -> str:  # type: ignore[override]
        if self.layer.is_max:
            return "Each neuron takes the largest value in its patch of one channel."
        return "Each neuron takes the mean of its patch of one channel."

    @property
    def about_handing_back(self) -> tuple[str, ...]:  # type: ignore[override]
        if self.layer.is_max:
            return (
                "In the pool layer after this one, the largest output of a patch m gets the whole "
                "of its delta (won = 1), and the others get none (won = 0).",
            )
        return ("In the pool layer after this one, the n outputs of a patch m share its delta.",)

    @property
    def terms(self) -> tuple[int, int]:
        return _long(len(pool.patch_of(self.layer, 0))), 0

    def weighted(self, j: int) -> Term:
        patch = pool.patch_of(self.layer, j)
        values = self.sheet.a(self.k - 1)[patch]

        def pixel(n: int) -> Term:
            return self.maths.a(self.k - 1, int(patch[n]), "j+i")

        if not self.layer.is_max:
            terms = total("i", pixel, values, whole=WHOLE_PATCH)
            return put(
                r"\tfrac{1}{<n>} \Big(<terms>\Big)", n=constant("n", len(patch)), terms=terms
            )
        shown = [pixel(n).numbers for n in shown_terms(values - values.min(), WHOLE_PATCH)]
        if len(shown) < len(patch):
            shown.append(r"\cdots")
        listed = ",\n".join(shown)
        return Term(rf"\max_i {pixel(0).symbols}", rf"\max({listed})")

    def handed_back(self, i: int) -> Term:
        m = pool.neuron_over(self.layer, i)
        patch, delta = pool.patch_of(self.layer, m or 0), self.maths.delta(self.k, m or 0, "m")
        if self.layer.is_max:
            has_won = patch[self.sheet.a(self.k - 1)[patch].argmax()] == i
            term = put("<d> * <won>", d=delta, won=constant(r"\text{won}_j", float(has_won)))
        else:
            term = put(r"\frac{<d>}{<n>}", d=delta, n=constant("n", len(patch)))
        return term._replace(numbers="0") if m is None else term  # It is in no patch.
