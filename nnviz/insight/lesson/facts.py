"""The numbers that a lesson may quote and check. Each is measured only when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nnviz.data.tasks import SequenceTask
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment import pins
from nnviz.experiment.run import Run
from nnviz.insight.basics import derivative
from nnviz.insight.embeddings import vowels_together
from nnviz.insight.pictures.fooling import WAYS, can_fool, fooled
from nnviz.insight.records import gradient_sizes
from nnviz.insight.samples import sampled
from nnviz.insight.sampling import novelty_of, one_step_spread, share_on_data
from nnviz.insight.scores import baseline_accuracy
from nnviz.insight.space import telling_stage
from nnviz.insight.sums import sums_of
from nnviz.insight.unrolling import gradient_lengths, read
from nnviz.insight.view_state import ViewState
from nnviz.insight.whatif import MOST_VARIANTS
from nnviz.insight.worksheet.update import Worksheet
from nnviz.insight.writing import USUAL_TEMPERATURE, Word, exact_accuracy, sample, task_of, words_of
from nnviz.problems import InputError

Measure = Callable[[Run], float]
PINNED = "pinned_"  # Before a fact's name, it asks about the run that was pinned last.


def _if_it_gives(sort: str, measure: Measure) -> Measure:
    return lambda run: measure(run) if run.setup.task.gives == sort else np.nan


def _accuracy(rows: Callable[[Run], Integers]) -> Measure:
    return _if_it_gives("classes", lambda run: run.answers.accuracy(rows(run)))


def _test_mistakes(run: Run) -> float:
    rows = run.setup.data.test_rows
    return float(np.round(len(rows) * (1 - run.answers.accuracy(rows))))


def _forecast(run: Run) -> float:
    return run.answers.forecast(1)[0] if isinstance(run.setup.task, SequenceTask) else np.nan


def _delta(neuron: int) -> Measure:
    def measure(run: Run) -> float:
        deltas = Worksheet(run, 0).delta(0).ravel()
        return deltas[neuron] if neuron < len(deltas) else np.nan

    return measure


def _steps_to_fool(way: str) -> Measure:
    """For the picture that the pad begins with."""

    def measure(run: Run) -> float:
        row = run.setup.task.inputs[run.setup.data.judged_rows[0]]
        found = [*fooled(run, row, way)][-1] if can_fool(run) else None
        return found.size if found else np.nan

    return measure


@np.errstate(all="ignore")
def _gradient_ratio(run: Run) -> float:
    sizes = gradient_sizes(run)
    return float(sizes[-1] / sizes[0])


@np.errstate(all="ignore")
def _first_step_gradient(run: Run) -> float:
    lengths = gradient_lengths(run)[0] if run.setup.is_recurrent else [np.nan]
    return float(lengths[0] / lengths[-1])


def _flat_share(run: Run) -> float:
    """Of the first layer's sums, as the Sums tab counts them."""
    trace = run.model.trace(run.setup.data.x[sampled(run.setup.data.train_rows, 200)])
    return float(sums_of(run.setup.layers[0].activation, trace.z[0], trace.a[0], 1).flat.sum())


def _forget_gate(run: Run) -> float:
    """Its mean over the first LSTM layer and the first test row."""
    row = int(run.setup.data.judged_rows[0])
    if run.setup.layers[0].kind != "lstm":
        return np.nan
    return float(read(run, run.setup.task.inputs[row], row, False).held[0]["forget gate"].mean())


def _of_kernels(pair: Callable[[Array, Array], tuple[Array, Array]]) -> Measure:
    """The correlation between two arrays, made of layer 1's kernels now and at the start."""

    def measure(run: Run) -> float:
        if not (run.setup.layers[0].has("filters") and run.setup.has_shape_of(run.start)):
            return np.nan
        one, other = pair(run.model.weights(0), run.first_model.weights(0))
        return float(np.corrcoef(one.ravel(), other.ravel())[0, 1])

    return measure


def _neighbour_accuracy(run: Run) -> float:
    """Of an autoencoder's test rows, the share whose code is nearest to a like training row's."""
    setup, data = run.setup, run.setup.data
    if not (setup.task.is_autoencoder and (labels := setup.task.fields().get("labels"))):
        return np.nan
    known, asked = sampled(data.train_rows, 1000), sampled(data.test_rows, 500)
    k = telling_stage(setup) // 2 - 1
    one, other = (run.model.trace(data.x[rows]).a[k] for rows in (known, asked))
    nearest = known[((one**2).sum(axis=1) - 2 * other @ one.T).argmin(axis=1)]
    return float(np.mean(np.take(labels, nearest) == np.take(labels, asked)))


OF_A_RUN: dict[str, Measure] = {
    "epoch": lambda run: run.epoch,
    "best_epoch": lambda run: np.nan if run.best_epoch is None else run.best_epoch,
    "weights": lambda run: len(run.state.parameters),
    "train_rows": lambda run: len(run.setup.data.train_rows),
    "test_rows": lambda run: len(run.setup.data.test_rows),
    "train_error": lambda run: run.answers.train_error,
    "validation_error": lambda run: run.answers.validation_error,
    "test_error": lambda run: run.answers.test_error,
    "best_test_error": lambda run: run.history.test_errors.min(initial=run.answers.test_error),
    "train_accuracy": _accuracy(lambda run: run.setup.data.train_rows),
    "validation_accuracy": _accuracy(lambda run: run.setup.data.validation_rows),
    "test_accuracy": _accuracy(lambda run: run.setup.data.test_rows),
    "baseline_accuracy": _if_it_gives(
        "classes", lambda run: baseline_accuracy(run.setup.data, run.setup.data.test_rows)
    ),
    "baseline_error": lambda run: s.baseline_error if (s := run.setup.text_scoring) else np.nan,
    "exact_accuracy": _if_it_gives("tokens", exact_accuracy),
    "vowel_accuracy": vowels_together,
    "test_mistakes": _if_it_gives("classes", _test_mistakes),
    "gradient_ratio": _gradient_ratio,
    "first_step_gradient": _first_step_gradient,
    "flat_share": _flat_share,
    "forget_gate": _forget_gate,
    "kernel_likeness": _of_kernels(lambda now, first: (now, first)),
    "kernel_smoothness": _of_kernels(lambda now, _: (now[:, :, 1:], now[:, :, :-1])),
    "neighbour_accuracy": _neighbour_accuracy,
    "forecast": _forecast,
    "sample_accuracy": _if_it_gives("samples", share_on_data),
    "one_step_spread": _if_it_gives("samples", one_step_spread),
    "novelty": _if_it_gives("samples", novelty_of),
    "first_weight": lambda run: run.state.parameters[0],
    "derivative": derivative,
    "row_error": lambda run: Worksheet(run, 0).error,
    "row_error_after": lambda run: Worksheet(run, 0).new_error,
    "delta_1": _delta(0),
    "delta_2": _delta(1),
    **{f"{way}_steps": _steps_to_fool(way) for way in WAYS},
}
COUNTS = "epoch", "weights", "rows", "mistakes", "steps", "words"  # How names of counts end.
OF_WRITING: dict[str, Callable[[str, list[Word]], float]] = {
    "spelling_accuracy": lambda _, words: sum(word.is_real for word in words) / len(words),
    "different_words": lambda text, words: len({text[word.start : word.end] for word in words}),
}
VARIANTS = tuple(f"variant_{number + 1}" for number in range(MOST_VARIANTS))


def checked_fact(name: str) -> str:
    if name.removeprefix(PINNED) not in OF_A_RUN and name not in (*OF_WRITING, *VARIANTS):
        known = ", ".join([*OF_A_RUN, *OF_WRITING, f"{VARIANTS[0]} to {VARIANTS[-1]}"])
        raise InputError(f"{{{name:.40}}} should be one of {known}.")
    return name


@dataclass(frozen=True)
class Facts:
    """`facts[name]` is NaN where that fact does not apply."""

    run: Run
    variant_errors: Sequence[float] = ()
    views: ViewState = field(default_factory=ViewState)

    def __getitem__(self, name: str) -> float:
        if name in VARIANTS:
            return dict(zip(VARIANTS, self.variant_errors, strict=False)).get(name, np.nan)
        if name in OF_WRITING:
            return self._of_writing(name) if self.run.setup.task.gives == "tokens" else np.nan
        if not name.startswith(PINNED):
            return OF_A_RUN[name](self.run)
        pinned = pins.shown(self.run)
        return Facts(pinned[-1].run)[name.removeprefix(PINNED)] if pinned else np.nan

    def _of_writing(self, name: str) -> float:
        """About what the network writes, at the temperature on screen."""
        heat = self.views.options.get("writing", {}).get("temperature", USUAL_TEMPERATURE)
        temperature = USUAL_TEMPERATURE if isinstance(heat, str) else max(heat, 0)
        text = sample(self.run, temperature=temperature)
        words = words_of(task_of(self.run), text)
        return OF_WRITING[name](text, words) if words else np.nan
