"""A dense layer worked by hand."""

from collections.abc import Sequence
from functools import partial

from nnviz.insight.worksheet.notation import Equation, Term, dot, put, total
from nnviz.insight.worksheet.quantities import Quantities


class Dense:
    """Layer k's own formulas. Another kind of layer overrides those in which it differs."""

    about_sums = "Each neuron weighs its inputs and adds them up."
    about_gradients = "A weight's gradient is its neuron's delta times its input."
    about_handing_back: tuple[str, ...] = ()

    def __init__(self, maths: Quantities, k: int) -> None:
        self.maths, self.sheet, self.k = maths, maths.sheet, k
        self.layer = self.sheet.model.net.layers[k]

    @property
    def terms(self) -> tuple[int, int]:
        """How many terms its longest sum has: on the way forward, and on the way back."""
        return self.layer.inputs, self.layer.outputs

    def group(self, j: int) -> range:
        """The neurons, or inputs, that share what `before_sums` and `before_handing_back` find."""
        return range(j, j + 1)

    def before_sums(self, j: int) -> list[Equation]:
        return []

    def for_factors(self, j: int) -> list[Equation]:
        """How neuron j's factors are found, unless they are just its inputs."""
        return []

    def factor(self, j: int, i: int, index: str = "j") -> Term:
        """What neuron j multiplies by its weight from input i."""
        return self.maths.a(self.k - 1, i, "i")

    def weighted(self, j: int) -> Term:
        """Neuron j's sum, but for its bias."""
        w, a = partial(self.maths.parameter, self.k, j), partial(self.factor, j)
        sizes = self.sheet.model.weights(self.k)[j] * self.sheet.a(self.k - 1)
        return dot("i", w, a, sizes, self.maths.whole)

    def before_handing_back(self, i: int) -> list[Equation]:
        return []

    def handed_back(self, i: int) -> Term:
        """The error's slope by input i."""
        w = partial(self.maths.parameter, self.k, i=i, indices="mj")
        sizes = self.sheet.model.weights(self.k)[:, i] * self.sheet.delta(self.k)
        return dot("m", w, partial(self.maths.delta, self.k, index="m"), sizes, self.maths.whole)

    def for_gradient(self, j: int, i: int | None) -> Equation:
        """Of neuron j's weight from input i or, with no input, of its bias."""
        maths, k, users = self.maths, self.k, self.sharing(j)
        index = "j" if len(users) == 1 else "m"

        def part(n: int) -> Term:
            factor = None if i is None else self.factor(users[n], i, index)
            return self.one_use(maths.delta(k, users[n], index), factor)

        parts = part(0) if len(users) == 1 else total("m", part, self.sheet.delta(k)[users])
        return Equation(maths.gradient(k, j, i), parts)

    def one_use(self, delta: Term, factor: Term | None) -> Term:
        """What one use of a parameter adds to its gradient. A bias has no factor."""
        if factor is None:
            return put("-<d>" if self.maths.thresholds else "<d>", d=delta)
        return put("<d> * <a>", d=delta, a=factor)

    def sharing(self, j: int) -> Sequence[int]:
        """The neurons that use the same parameters as neuron j: all those of its channel."""
        return range(j % self.layer.channels, self.layer.outputs, self.layer.channels)
