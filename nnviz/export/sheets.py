"""A run as CSV tables, for a spreadsheet. Layers and neurons are counted from 1, as on screen."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nnviz.data.split import PARTS
from nnviz.data.tables.questions import Questions
from nnviz.data.tasks import ClassificationTask, SequenceTask, Task
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run

# What a spreadsheet would take for a formula. A signed number is not one.
FORMULA = re.compile(r"(?![+-]\d*\.?\d+\Z)\s*[=+\-@]")

Column = tuple[str, Iterable[Any]]


def history(run: Run) -> bytes:
    past, now = run.history.until(run.epoch), run.answers
    epochs = past.epochs.astype(int).tolist()
    rows = [*zip(epochs, past.train_errors, past.test_errors, past.validation_errors, strict=True)]
    if run.epoch not in epochs[-1:]:  # A long run's record is thinned.
        rows.append((run.epoch, now.train_error, now.test_error, now.validation_error))
    return _table(("epoch", "train_error", "test_error", "validation_error"), rows)


def weights(run: Run) -> bytes:
    def rows() -> Iterator[tuple[Any, ...]]:
        sources: Sequence[str] = [f"input {name}" for name in run.setup.data.input_names]
        for k in range(len(run.setup.layers)):
            table, biases = run.model.table(k)
            for j, bias in enumerate(biases.tolist()):
                for i, weight in zip(run.model.sources(k, j), table[j].tolist(), strict=True):
                    yield k + 1, j + 1, sources[i], weight
                yield k + 1, j + 1, "bias", bias
            sources = [f"neuron {j + 1}" for j in range(len(biases))]

    return _table(("layer", "neuron", "from", "weight"), rows())


def predictions(run: Run) -> bytes:
    """For the task's own rows, beside their actual answers."""
    data, task = run.setup.data, run.setup.task
    sets = (PARTS[part] for part in data.parts)
    if isinstance(task, ClassificationTask):
        actual: Iterable[Column] = [("actual", task.labels)]
    else:
        actual = zip(_titles(task, "actual"), task.targets.T, strict=True)
    predicted = _predicted(run, run.answers.outputs)
    return _of_columns(*_inputs(task), ("set", sets), *actual, *predicted)


def answers(run: Run, questions: Questions) -> bytes:
    """For new rows, beside all the columns that they came with."""
    predicted = _predicted(run, run.answers.predict(questions.rows))
    return _of_columns(*questions.given.items(), *predicted)


def _inputs(task: Task) -> Iterator[Column]:
    for name, cells, names in zip(
        task.columns, task.inputs.T, task.features.categories, strict=True
    ):
        yield name, [names[int(cell)] if names and cell == cell else cell for cell in cells]


def _predicted(run: Run, outputs: Array) -> Iterator[Column]:
    task = run.setup.task
    if isinstance(task, ClassificationTask):
        yield "predicted", (task.classes[n] for n in run.answers.class_numbers(outputs))
    word = "output" if isinstance(task, ClassificationTask) else "predicted"
    yield from zip(_titles(task, word), outputs.T, strict=True)


def _titles(task: Task, word: str) -> list[str]:
    return [word] if isinstance(task, SequenceTask) else [f"{word} {n}" for n in task.output_names]


def _of_columns(*columns: Column) -> bytes:
    header, cells = zip(*columns, strict=True)
    return _table(header, zip(*cells, strict=True))


def _table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    # Excel reads a file as UTF-8 only if it starts with this signature.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if FORMULA.match(value) else value
    return value if value == value else ""  # NaN is a missing number.
