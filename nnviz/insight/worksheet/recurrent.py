"""Recurrent layers worked by hand. Time steps t count from 1, and the state at step 0 is 0."""

from functools import partial

import numpy as np

from nnviz.engine.activations import activation
from nnviz.engine.arrays import Array
from nnviz.engine.kinds import lstm, recurrent
from nnviz.insight.worksheet.dense import Dense
from nnviz.insight.worksheet.notation import Equation, Term, dot, function, put, renamed, total
from nnviz.insight.worksheet.quantities import at_time, named
from nnviz.insight.worksheet.update import StepKind


class Recurrent(Dense):
    """What both kinds share. j is a row of the layer's weights: an lstm has four for a neuron."""

    about_sums = "At step t, each sum weighs the inputs by w, and the states h of step t − 1 by u."
    about_states = ""
    about_deltas = ""

    @property
    def terms(self) -> tuple[int, int]:
        return max(self.layer.input_channels, self.layer.channels), self.layer.channels

    @property
    def steps(self) -> int:
        return self.layer.steps

    def output_at(self, t: int, j: int) -> int | None:
        """Neuron j's place among the layer's outputs, if step t is handed on."""
        place = self.layer.outputs - (self.steps - t + 1) * self.layer.channels + j
        return place if place >= 0 else None

    def values(self, name: str, t: int) -> Array:
        held = self.sheet.steps(self.k)[name][0]
        return np.asarray(held[t - 1] if t else np.zeros_like(held[0]))

    def held(self, letter: str, name: str, t: int, j: int, index: str = "j", lag: int = 0) -> Term:
        """One of the numbers that `Model.steps` names, at step t + lag."""
        value = self.values(name, t + lag)[j]
        is_back = name == "gradient"
        shown = (
            self.maths.shown(StepKind.DELTAS, self.k, value)
            if is_back
            else self.maths.number(value)
        )
        return at_time(named(letter, self.k, index, [j], shown), t, lag)

    def state_before(self, t: int, j: int, index: str = "m") -> Term:
        return self.held("h", "state", t, j, index, lag=-1)

    def inputs(self, t: int) -> Array:
        return np.asarray(self.sheet.a(self.k - 1).reshape(self.steps, -1)[t - 1])

    def input(self, t: int, i: int) -> Term:
        term = self.maths.a(self.k - 1, (t - 1) * self.layer.input_channels + i, "i")
        is_timed = self.k > 0 and self.sheet.model.is_recurrent(self.k - 1)
        return term if is_timed else at_time(named("x", None, "i", [i], term.numbers), t)

    def sums(self, t: int) -> Array:
        z, h = np.empty((1, len(self.sheet.model.biases(self.k)))), self.values("state", t - 1)
        parameters = self.sheet.model.parameters
        recurrent.find_sums(self.layer, parameters, self.inputs(t)[None], h[None], z)
        return np.asarray(z[0])

    def sum(self, t: int, j: int) -> Term:
        return at_time(named("z", self.k, "j", [j], self.maths.number(self.sums(t)[j])), t)

    def given(self, t: int) -> list[Equation]:
        """What step t starts from."""
        return [Equation(self.state_before(t, j)) for j in range(self.layer.channels)]

    def for_sum(self, t: int, j: int) -> Equation:
        maths, k, channels = self.maths, self.k, self.layer.input_channels
        w, u = np.split(self.sheet.model.table(k)[0][j], [channels])
        x, h = partial(self.input, t), partial(self.state_before, t)
        inputs = dot("i", partial(maths.parameter, k, j), x, w * self.inputs(t))
        sizes = u * self.values("state", t - 1)
        states = dot("m", lambda m: maths.parameter(k, j, channels + m, "jm"), h, sizes)
        terms = put("<inputs>\n+ <states>", inputs=inputs, states=states)
        return Equation(self.sum(t, j), maths.with_bias(terms, k, j))

    def for_state(self, t: int, j: int) -> list[Equation]:
        raise NotImplementedError

    def for_delta(self, t: int, j: int, own: list[Equation]) -> list[Equation]:
        """`own` works out what the next layer hands back to this step, if anything."""
        raise NotImplementedError

    def for_gradient(self, j: int, i: int | None) -> Equation:
        return Equation(self.maths.gradient(self.k, j, i))


class Rnn(Recurrent):
    about_states = "Each sum goes through the activation, and becomes the neuron's new state."
    about_deltas = (
        "A delta is the error's slope by a neuron's sum. On each step back in time, the deltas "
        "are multiplied by u and by the activation's slope."
    )
    about_gradients = "Every step uses the same weight, so its gradient adds up over all the steps."

    @property
    def _latex(self) -> tuple[str, str]:
        return function(self.sheet.setup.layers[self.k].function)

    def delta(self, t: int, j: int, index: str = "j", lag: int = 0) -> Term:
        return self.held(r"\delta", "gradient", t, j, index, lag)

    def for_state(self, t: int, j: int) -> list[Equation]:
        return [Equation(self.held("h", "state", t, j), put(self._latex[0], z=self.sum(t, j)))]

    def for_delta(self, t: int, j: int, own: list[Equation]) -> list[Equation]:
        if t == self.steps:
            return own
        z, h = self.sum(t, j), self.held("h", "state", t, j)
        formula = self.sheet.setup.layers[self.k].function.slope
        slope = renamed(
            "f'(#)", z, self.maths.number(formula(self.sums(t), self.values("state", t))[j])
        )
        later = self._weighed(self.layer.input_channels + j, t, lag=1)
        right = put("\\Big(<later>\\Big)\n* <slope>", later=later, slope=slope)
        if own and own[-1].right:
            right = put("<own>\n+ <later>", own=own[-1].right, later=right)
        steps = [Equation(slope, put(self._latex[1], z=z, a=h)), Equation(self.delta(t, j), right)]
        return steps if not own else [*own[:-1], steps[-1]]

    def _weighed(self, source: int, t: int, lag: int = 0) -> Term:
        """The deltas of step t + lag, each times its weight from one source."""
        w = partial(self.maths.parameter, self.k, i=source, indices="mj")
        sizes = self.sheet.model.table(self.k)[0][:, source] * self.values("gradient", t + lag)
        return dot("m", w, partial(self.delta, t, index="m", lag=lag), sizes)

    def handed_back(self, i: int) -> Term:
        earlier, channel = divmod(i, self.layer.input_channels)
        return self._weighed(channel, earlier + 1)

    def for_gradient(self, j: int, i: int | None) -> Equation:
        channels = self.layer.input_channels

        def part(earlier: int) -> Term:
            t = earlier + 1
            if i is None:
                return self.one_use(self.delta(t, j), None)
            source = self.input(t, i) if i < channels else self.state_before(t, i - channels, "i")
            return self.one_use(self.delta(t, j), source)

        deltas = self.sheet.steps(self.k)["gradient"][0, :, j]
        return Equation(self.maths.gradient(self.k, j, i), total("t", part, deltas))


class Lstm(Recurrent):
    about_sums = (
        f"{Recurrent.about_sums} The sums come in four blocks: for the input gates, the forget "
        "gates, the candidates and the output gates."
    )
    about_states = (
        "The forget gate f keeps a part of the cell c, and the input gate i lets in a part of the "
        "candidate g. The output gate o chooses how much of the cell shows in the state h."
    )
    about_deltas = (
        "This is the error's slope by the last states. The worksheet does not follow it back "
        "through the gates."
    )
    about_gradients = "These come from backpropagation through the gates of all the steps."
    about_handing_back = ("The LSTM after this layer hands back the slope by each of its inputs.",)

    def given(self, t: int) -> list[Equation]:
        cells = (self.held("c", "cell", t, j, lag=-1) for j in range(self.layer.channels))
        return [*super().given(t), *map(Equation, cells)]

    def for_state(self, t: int, j: int) -> list[Equation]:
        equations, gates = [], {}
        for block, (letter, name) in enumerate(zip("ifgo", lstm.GATES, strict=True)):
            formula = function(activation("tanh" if letter == "g" else "sigmoid"))[0]
            z = self.sum(t, block * self.layer.channels + j)
            z = z._replace(symbols=f"z_{{{letter}}}")
            gates[letter] = self.held(letter, name, t, j)
            equations.append(Equation(gates[letter], put(formula, z=z), name))
        c, before = self.held("c", "cell", t, j), self.held("c", "cell", t, j, lag=-1)
        return [
            *equations,
            Equation(c, put("<f> * <before>\n+ <i> * <g>", before=before, **gates), "cell"),
            Equation(
                self.held("h", "state", t, j), put(r"<o> * \tanh(<c>)", c=c, **gates), "state"
            ),
        ]

    def handed_back(self, i: int) -> Term:
        return self.maths.blame(self.k - 1, i)
