"""What a transformer makes of one row: each token's vectors, and what each head looks at."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnviz.data.texts.tokens import UNKNOWN
from nnviz.engine.arrays import Array, Mask
from nnviz.engine.model import Model, Trace
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.insight.unrolling import symbol_of
from nnviz.insight.writing import odds_after, task_of

EMPTY = "·"  # A step with no token.
USUAL_TOKENS = 16  # Of running text, until the user types some.


def heads_of(setup: Setup) -> list[tuple[int, int]]:
    """Each head's layer, and its number there."""
    layers = enumerate(setup.layers)
    return [(k, h) for k, layer in layers if layer.has("heads") for h in range(layer.heads)]


def step_names(setup: Setup, x: Array) -> list[str]:
    """For one encoded row: each step's symbol, or else its number."""
    steps = enumerate(x.reshape(setup.data.shape), 1)
    return [symbol_of(setup, channels, EMPTY) or str(step) for step, channels in steps]


class Head(NamedTuple):
    """One head's numbers for one row. The first four are steps × width, the rest steps × steps."""

    queries: Array
    keys: Array
    values: Array
    mixed: Array
    scores: Array
    shares: Array  # Their softmax.
    is_seen: Mask  # False where the mask hides a key.

    @staticmethod
    def of(model: Model, k: int, number: int, trace: Trace, steps: int) -> "Head":
        layer, kept = model.net.layers[k], model.kept(k, trace)
        own = slice(number * layer.width, (number + 1) * layer.width)
        q, keys, v, mixed = (kept[n][0, :steps, own] for n in Head._fields[:4])
        scores, shares = (kept[n][0, number, :steps, :steps] for n in ("scores", "softmax"))
        is_seen = np.tri(steps, dtype=bool) | (not layer.causal)
        return Head(q, keys, v, mixed, scores, np.nan_to_num(shares), is_seen)


@dataclass(frozen=True, eq=False)
class TokenReading:
    run: Run
    inputs: Array  # Like a row of the task's.
    trace: Trace

    @cached_property
    def tokens(self) -> list[str]:
        """The empty steps at the end are left out, unless something can look at them."""
        setup = self.run.setup
        names = step_names(setup, self.trace.signals[0].x)
        is_causal = all(setup.layers[k].causal for k, _ in heads_of(setup))
        if setup.task.gives == "tokens" and setup.net.answered_steps and is_causal:
            return names[: 1 + np.flatnonzero(self.inputs != UNKNOWN).max(initial=0)]
        return names

    def vectors(self, level: int) -> Array:
        """steps × channels. Once the steps have been joined, there is one row."""
        a = self.trace.a[level - 1].reshape(-1, self.run.setup.net.shapes[level][-1])
        return np.nan_to_num(a[: len(self.tokens)])

    def head(self, k: int, number: int) -> Head:
        return Head.of(self.run.model, k, number, self.trace, len(self.tokens))

    def largest_shares(self, k: int) -> Array:
        """steps × steps: the most that any of layer k's heads gives, unless it is silenced."""
        steps, silenced = len(self.tokens), list(self.run.setup.layers[k].silenced_heads)
        shares = self.run.model.kept(k, self.trace)["softmax"][0, :, :steps, :steps]
        return np.asarray(np.nan_to_num(np.delete(shares, silenced, axis=0)).max(0, initial=0))

    @cached_property
    def answers(self) -> dict[int, tuple[str, float]]:
        """By step: the likeliest answer and its probability. A question's steps have none."""
        task, outputs = self.run.setup.task, self.vectors(len(self.trace.a))
        if task.gives == "numbers":
            [[value, *_]] = self.run.setup.data.decode(self.inputs[None], self.trace.a[-1])
            return {len(self.tokens) - 1: (f"{value:.3g}", 0.0)}
        names, first = task.classes or task.output_names, len(self.tokens) - len(outputs)
        steps = enumerate(self.run.answers.probabilities(outputs), first)
        found = {step: (str(names[odds.argmax()]), float(odds.max())) for step, odds in steps}
        if task.gives != "tokens" or first:
            return found
        begin = self.tokens.index("=") if task_of(self.run).questions and "=" in self.tokens else 0
        return {n: said for n, said in found.items() if n >= begin and self.inputs[n] != UNKNOWN}

    @property
    def telling_step(self) -> int:
        """The one that begins the answer to a question, or else the last."""
        first, last = min(self.answers, default=0), max(self.answers, default=0)
        return first or last


@np.errstate(all="ignore")
def read_tokens(run: Run, text: str, row: int) -> TokenReading:
    """A text that was typed, or else one of the task's rows."""
    setup, inputs = run.setup, run.setup.task.inputs[row]
    if setup.task.gives == "tokens":
        task = task_of(run)
        if text and not setup.net.answered_steps:
            inputs = task.row_after(text)
        elif text or (setup.net.answered_steps and not task.lines):
            inputs = _row_for(run, text, inputs)
    return TokenReading(run, inputs, run.model.trace(setup.data.encode(inputs[None])))


def _row_for(run: Run, text: str, usual: Array) -> Array:
    """The tokens, and then empty steps. A question is followed by the network's own answer."""
    task = task_of(run)
    if not task.lines:
        numbers = task.tokens.numbers_of(text)[-task.window :] if text else usual[:USUAL_TOKENS]
        return np.pad(numbers.astype(float), (0, task.window - len(numbers)), constant_values=-1)
    context = task.rows.context(text)
    while task.questions and len(context) < task.window:
        if (token := int(odds_after(run, [context], 1.0).argmax())) == task.line_break:
            break
        context.append(token)
    return task.rows.row_of(context).astype(float)


class Stage(NamedTuple):
    """Layers that are drawn as one: those that a skip passes, or a norm and the layer after it."""

    first: int
    end: int  # The level that it gives, so its layers are those before this number.


def stages_of(setup: Setup) -> list[Stage]:
    layers = setup.layers
    skips = [(end - layer.skip, end) for end, layer in enumerate(layers, 1) if layer.skip]
    cuts = {0, len(layers), *(level for skip in skips for level in skip)}
    for level, layer in enumerate(layers, 1):
        if layer.kind != "norm" and not any(first < level < end for first, end in skips):
            cuts.add(level)
    return [Stage(*pair) for pair in zip(sorted(cuts), sorted(cuts)[1:], strict=False)]
