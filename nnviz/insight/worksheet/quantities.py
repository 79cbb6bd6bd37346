"""A worksheet's numbers under their names, as far as they have been reached."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from nnviz.engine.activations import TIE
from nnviz.engine.layer import Shape
from nnviz.insight.worksheet.notation import (
    DIGITS,
    UNKNOWN,
    Term,
    constant,
    derivative,
    number,
    put,
    renamed,
)
from nnviz.insight.worksheet.update import StepKind, Worksheet, WorksheetStep, steps_of


@dataclass(frozen=True, eq=False)
class Quantities:
    """Layer k's neuron j has inputs i; with no i, a parameter is the neuron's bias.

    `index` is the letter that stands for the neuron in a general formula.
    """

    sheet: Worksheet
    reached: int | None = None  # The number of the last step that is worked out, unless all are.
    thresholds: bool = False
    digits: int = DIGITS  # Significant ones. Only what is written is rounded.
    whole: int = 0  # A sum of up to so many terms is written whole, even if it is long.

    @cached_property
    def _known(self) -> set[WorksheetStep]:
        return set(steps_of(self.sheet.setup)[: None if self.reached is None else self.reached + 1])

    def knows(self, kind: StepKind, k: int) -> bool:
        return WorksheetStep(kind, k) in self._known

    def by_hand(self, value: float) -> float:
        """In an exercise with steps, a weight often comes back to 0, but for a rounding error."""
        has_ties = any(layer.settles_ties for layer in self.sheet.setup.net.layers)
        return 0.0 if has_ties and abs(value) <= TIE else value

    def number(self, value: float) -> str:
        return number(self.by_hand(value), self.digits)

    def constant(self, symbol: str, value: float) -> Term:
        """A setting, such as a rate of 0.125, is not rounded to fewer digits than usual."""
        return constant(symbol, value, max(self.digits, DIGITS))

    def shown(self, kind: StepKind, k: int, value: float) -> str:
        return self.number(value) if self.knows(kind, k) else UNKNOWN

    def is_picture(self, k: int) -> bool:
        """Are layer k's outputs, or for −1 the inputs, named by their row, column and channel?"""
        net = self.sheet.model.net
        return net.has_patches and len(net.shapes[k + 1]) == 3

    def _of_neuron(self, letter: str, k: int, index: str, j: int, numbers: str) -> Term:
        """Each of a recurrent layer's outputs is a neuron's state at some step."""
        if self.is_picture(k):
            return placed(letter, k, index, j, self.sheet.model.net.shapes[k + 1], numbers)
        if k < 0 or not self.sheet.model.is_recurrent(k):
            return named(letter, k, index, [j], numbers)
        layer = self.sheet.model.net.layers[k]
        t = layer.steps - (layer.outputs - 1 - j) // layer.channels
        if letter == "a" and not self.sheet.setup.layers[k].dropout:  # It hands on its very state.
            letter = "h"
        return at_time(named(letter, k, index, [j % layer.channels], numbers), t)

    def z(self, k: int, j: int, index: str = "j") -> Term:
        return self._of_neuron("z", k, index, j, self.shown(StepKind.SUMS, k, self.sheet.z(k)[j]))

    def a(self, k: int, j: int, index: str = "j") -> Term:
        if k < 0:
            return self._of_neuron("x", k, index, j, self.number(self.sheet.a(k)[j]))
        value = self.shown(StepKind.ACTIVATIONS, k, self.sheet.a(k)[j])
        if k == self.sheet.last:
            return named("y", None, index, [j], value)
        return self._of_neuron("a", k, index, j, value)

    def f(self, k: int, j: int) -> Term:
        """The same as a, unless dropout comes between them."""
        if not self.sheet.setup.layers[k].dropout:
            return self.a(k, j)
        return renamed(
            "f(#)", self.z(k, j), self.shown(StepKind.ACTIVATIONS, k, self.sheet.f(k)[j])
        )

    def t(self, j: int) -> Term:
        return named("t", None, "j", [j], self.number(self.sheet.t[0, j]))

    def error(self) -> Term:
        return Term("E", self.shown(StepKind.ERROR, self.sheet.last, self.sheet.error), "E")

    def blame(self, k: int, j: int, index: str = "j") -> Term:
        value = self.shown(StepKind.DELTAS, k, self.sheet.blame(k)[j])
        return derivative(self.error(), self.a(k, j, index), value)

    def slope(self, k: int, j: int) -> Term:
        at = self.a(k, j) if self.sheet.setup.backpropagation.slope_at_output else self.z(k, j)
        return renamed("f'(#)", at, self.shown(StepKind.DELTAS, k, self.sheet.slopes(k)[j]))

    def delta(self, k: int, j: int, index: str = "j") -> Term:
        value = self.shown(StepKind.DELTAS, k, self.sheet.delta(k)[j])
        return self._of_neuron(r"\delta", k, index, j, value)

    def sign(self, i: int | None) -> int:
        """A threshold is a bias with the other sign."""
        return -1 if self.thresholds and i is None else 1

    def parameter(self, k: int, j: int, i: int | None, indices: str = "ji") -> Term:
        model = self.sheet.model
        value = self.number(self.sign(i) * model.parameters[model.place(k, j, i)])
        bias = r"\theta" if self.thresholds else "b"
        if kernel := model.kernel_shape(k):
            filters = len(model.biases(k))
            if i is None:
                return named(bias, k, "f", [j % filters], value)
            n = j % filters * prod(kernel) + model.sources(k, j).index(i)
            return placed("w", k, indices.replace("ji", "fi"), n, (filters, *kernel), value)
        if i is None:
            return named(bias, k, "j", [j], value)
        if model.is_recurrent(k):
            own = i - model.net.layers[k].input_channels
            if own < 0:
                return named("w", k, indices, [j, i], value)
            return named("u", k, indices, [j, own], value)
        if not model.is_fully_connected(k):  # The neuron's number is enough to name its weight.
            return named("w", k, indices[0], [j], value)
        return named("w", k, indices, [j, i], value)

    def with_bias(self, terms: Term, k: int, j: int) -> Term:
        if not self.sheet.has_biases(k):
            return terms
        template = "<terms>\n- <b>" if self.thresholds else "<terms>\n+ <b>"
        return put(template, terms=terms, b=self.parameter(k, j, None))

    def gradient(self, k: int, j: int, i: int | None) -> Term:
        value = self.sign(i) * self.sheet.gradient.parameters[self.sheet.model.place(k, j, i)]
        shown = self.shown(StepKind.GRADIENTS, k, value)
        return derivative(self.error(), self.parameter(k, j, i), shown)

    def new_parameter(self, k: int, j: int, i: int | None) -> Term:
        value = self.sign(i) * self.sheet.updated.parameters[self.sheet.model.place(k, j, i)]
        return _new(self.parameter(k, j, i), self.shown(StepKind.NEW_WEIGHTS, k, value))

    def new_output(self, j: int) -> Term:
        last = self.sheet.last
        return _new(
            self.a(last, j), self.shown(StepKind.NEW_ERROR, last, self.sheet.new_outputs[j])
        )

    def new_error(self) -> Term:
        return _new(
            self.error(), self.shown(StepKind.NEW_ERROR, self.sheet.last, self.sheet.new_error)
        )


def named(
    letter: str, k: int | None, indices: str, neurons: list[int], numbers: str, apart: bool = False
) -> Term:
    """Layers and neurons are counted from 1. The inputs, at k = −1, show no layer."""
    layer = "" if k is None or k < 0 else f"^{{({k + 1})}}"
    counted = ("," if apart or max(neurons) >= 9 else "").join(
        str(neuron + 1) for neuron in neurons
    )
    return Term(f"{letter}_{{{indices}}}{layer}", numbers, f"{letter}_{{{counted}}}{layer}")


def placed(letter: str, k: int | None, indices: str, n: int, shape: Shape, numbers: str) -> Term:
    """The nth number of a picture or of some kernels. A single channel needs no number."""
    place = np.unravel_index(n, shape[:-1] if shape[-1] == 1 else shape)
    return named(letter, k, indices, [int(index) for index in place], numbers, apart=True)


def at_time(term: Term, t: int, lag: int = 0) -> Term:
    """The same quantity at step t + lag."""
    general = f"t{lag:+}" if lag else "t"
    return Term(f"{term.symbols}({general})", term.numbers, f"{term.name}({t + lag})")


def _new(old: Term, numbers: str) -> Term:
    return renamed(r"\text{new } #", old, numbers)
