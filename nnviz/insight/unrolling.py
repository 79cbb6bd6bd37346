"""A recurrent network, step by step: what it holds as it reads, and what gradient comes back."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from nnviz.data.generators import Remember
from nnviz.data.texts.tokens import RARE, UNKNOWN
from nnviz.engine.arrays import Array
from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.insight.samples import sampled
from nnviz.insight.writing import task_of

GRADIENT_ROWS, PASSAGE_ROWS = 32, 300
MOST_WORK = 80_000_000  # In rows × `Setup.cost`. A costly network gets fewer rows.


def recurrent_layers(setup: Setup) -> list[int]:
    return [k for k, layer in enumerate(setup.layers) if layer.is_recurrent]


def symbol_of(setup: Setup, channels: Array, empty: str) -> str:
    """The one that a step shows, or nothing if the task has no symbols."""
    is_text = setup.task.gives == "tokens"
    if not (is_text or isinstance(setup.task.generator, Remember)):
        return ""
    symbols = setup.task.output_names if is_text else ascii_uppercase
    return symbols[int(channels.argmax())] if channels.any() else empty


def row_of(setup: Setup, inputs: Array) -> int | None:
    """The first of the task's rows that has these inputs. In a text, many have."""
    if not setup.task.predicts_rows:
        return None
    is_same = (setup.task.inputs == inputs).all(axis=1)
    return int(is_same.argmax()) if is_same.any() else None


@dataclass(frozen=True, eq=False)
class RowReading:
    """What a network makes of one row. Level 0 is the inputs, and level k + 1 is layer k."""

    run: Run
    inputs: Array  # In the user's units.
    row: int | None  # Its place in the task, if it has one.
    levels: list[Array]  # Each is steps × neurons. After the recurrent layers there is one step.
    held: dict[int, dict[str, Array]]  # For each recurrent layer, `Model.steps`: steps × neurons.
    answer: Array  # In the user's units.

    def symbol(self, step: int) -> str:
        return symbol_of(self.run.setup, self.levels[0][step], RARE)


@np.errstate(all="ignore")
def read(run: Run, inputs: Array, row: int | None, with_gradient: bool = False) -> RowReading:
    """Only one of the task's rows has a right answer, and so a gradient. Any other's is 0."""
    setup, model = run.setup, run.model
    x = setup.data.encode(inputs[None])
    if with_gradient and row is not None:
        trace, _ = model.backpropagate(setup.backpropagation, x, setup.examples.t[[row]])
    else:
        trace = model.trace(x)
    held = {
        k: {name: values[0] for name, values in model.steps(k, trace).items()}
        for k in recurrent_layers(setup)
    }
    outputs = zip((x, *trace.a), setup.net.shapes, strict=True)
    levels = [a.reshape(-1, shape[-1]) for a, shape in outputs]
    for k in held:  # The last of them hands on only its last step, but has a state at each.
        levels[k + 1] = held[k]["state"]
    return RowReading(
        run, inputs, row, levels, held, setup.data.decode(inputs[None], trace.a[-1])[0]
    )


class PassageStates(NamedTuple):
    """A stretch of text, and what a recurrent layer holds just after each character."""

    text: str
    held: dict[str, Array]  # Each is characters × neurons. Those of one token are alike.
    rows: list[int]  # For each character, how many rows later it was read.


def passage(run: Run, inputs: Array, row: int | None, k: int) -> PassageStates:
    """A row's window, and the text that follows it.

    The network never reads more than a window. So for each later token, it reads the window
    that ends there, just as it does to guess the next one. A line is read from its own start.
    """
    setup, task, model = run.setup, task_of(run), run.model
    count = _affordable(setup, PASSAGE_ROWS // task.window if task.lines else PASSAGE_ROWS)
    given = inputs[None] if row is None else task.inputs[row : row + count]
    is_new = given != UNKNOWN if task.lines else np.zeros(given.shape, bool)
    if not task.lines:
        is_new[0], is_new[:, -1] = True, True
    texts = task.tokens.spelled(given[is_new].astype(int).tolist())
    rows, steps = np.argwhere(is_new).repeat([*map(len, texts)], axis=0).T
    held = model.steps(k, model.trace(setup.data.encode(given)))
    states = {name: values[rows, steps] for name, values in held.items()}
    return PassageStates("".join(texts), states, rows.tolist())


def gradient_lengths(run: Run) -> Array:
    """How much gradient reaches each step (recurrent layers × steps), from some training rows."""
    setup = run.setup
    rows = sampled(setup.data.train_rows, _affordable(setup, GRADIENT_ROWS))
    return lengths_on(setup, run.model, setup.data.x[rows], setup.examples.t[rows])


def lengths_on(setup: Setup, model: Model, x: Array, t: Array) -> Array:
    """Of the gradient that comes back from the last answer, at each step up to that one.

    If every step answered, each would get a gradient of its own, however little came back to it.
    Nor need the last step have an answer, since a line may end sooner.
    """
    steps = setup.data.shape[0]
    if setup.text_scoring and setup.text_scoring.at_each_step:
        by_step = t.reshape(len(t), steps, -1)
        steps = 1 + np.flatnonzero(by_step.any(axis=(0, 2))).max(initial=0)
        t = (by_step * (np.arange(by_step.shape[1]) == steps - 1)[:, None]).reshape(t.shape)
    trace, _ = model.backpropagate(setup.backpropagation, x, t)
    return np.array([model.gradient_by_step(k, trace)[:steps] for k in recurrent_layers(setup)])


def _affordable(setup: Setup, rows: int) -> int:
    return min(rows, 1 + MOST_WORK // setup.cost)
