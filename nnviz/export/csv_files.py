"""A run as CSV tables, for a spreadsheet. Layers and neurons are counted from 1, as on screen."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from nnviz.data.source import NO_ROW, Dialect
from nnviz.data.split import PARTS, UNUSED
from nnviz.data.tables.edited import EditedTable, edited_table, numbers_of
from nnviz.data.tables.layout import distinct
from nnviz.data.tables.new_rows import NewRows, category_places
from nnviz.data.tasks import SequenceTask, Task
from nnviz.data.texts.lines import Lines
from nnviz.data.texts.task import TextTask
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import SIGNALS_AT_ONCE
from nnviz.experiment.run import Run
from nnviz.insight.records import error_history
from nnviz.insight.writing import likeliest, scoring_of, task_of

MOST_TEXT_WORK = 500_000_000_000  # In products: about half a minute.

# What a spreadsheet would take for a formula. One that expects another separator than ours
# starts a cell after each of its own.
FORMULA = re.compile(r"""(\A|[,;\t\r\n])((?:[^\S\t\r\n]|")*[=+\-@])""")
SIGNED_NUMBER = re.compile(r"[+-][$€£¥]?[.,]?\d[\d.,\s]*(?:[eE][+-]?\d+)?\s?[%$€£¥]?")
HARMLESS = re.compile(r"[^=+\-@]*|-\d[\d.,]*")  # Most cells, and far quicker to see.

MOST_PIXELS = 100  # Those of a larger picture would bury the answers.

Column = tuple[str, Sequence[Any]]


def history(run: Run) -> bytes:
    columns = error_history(run)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return csv_bytes(run.setup.task.dialect, tuple(columns), rows)


def weights(run: Run) -> bytes:
    def rows() -> Iterator[tuple[Any, ...]]:
        sources: Sequence[str] = [f"input {name}" for name in run.setup.data.input_names]
        for k in range(len(run.setup.layers)):
            if not run.model.is_wired(k):  # Each row of an array counts as a neuron.
                for name, array in run.model.arrays(k).items():
                    for (j, i), weight in np.ndenumerate(array.reshape(len(array), -1)):
                        yield k + 1, j + 1, f"{name} {i + 1}", float(weight)
            table, biases = run.model.table(k)
            kernel = run.model.column_names(k, []) if run.model.kernel_shape(k) else None
            neurons: Sequence[object] = range(1, len(biases) + 1)
            if run.model.is_recurrent(k):
                neurons, sources = run.model.loop_names(k)
            for j, bias in enumerate(biases.tolist()):
                # A filter's weights read other inputs at each place, so they go by their own names.
                names = kernel or [sources[i] for i in run.model.sources(k, j)]
                for name, weight in zip(names, table[j].tolist(), strict=True):
                    yield k + 1, neurons[j], name, weight
                yield k + 1, neurons[j], "bias", bias
            sources = [f"neuron {j + 1}" for j in range(run.setup.sizes[k + 1])]

    return csv_bytes(run.setup.task.dialect, ("layer", "neuron", "from", "weight"), rows())


def predictions(run: Run) -> bytes:
    """Every row of the table as it was written, with its set and its answers."""
    if run.setup.task.gives == "tokens":
        return _of_text(run, task_of(run))
    task, parts, outputs = run.setup.task, run.setup.data.parts, run.answers.outputs
    sets: Column = "set", [PARTS[part] for part in parts]
    if task.is_pictures and task.is_autoencoder:
        errors = ((outputs - task.inputs) ** 2).mean(axis=1).tolist()
        return _of_columns(task.dialect, *_pictures(task), sets, ("mean squared error", errors))
    if task.gives == "classes":
        actual: list[Column] = [("actual", [task.classes[n] for n in task.class_numbers])]
    else:
        actual = [*zip(_titles(task, "actual"), task.targets.T.tolist(), strict=True)]
    known: list[Column] = [sets, *actual]
    if task.is_pictures:
        return _of_columns(task.dialect, *_pictures(task), *known, *_predicted(run, outputs))
    if (table := edited_table(task)) is None:
        return _of_columns(task.dialect, *_inputs(task), *known, *_predicted(run, outputs))
    rows = table.task_rows
    if isinstance(task, SequenceTask):  # Its first values have no window before them.
        rows = _at(task.places, len(task.values) + 1)[rows]
        predicted = [(name, _picked(cells, rows)) for name, cells in _predicted(run, outputs)]
    else:
        outputs = outputs[rows]
        if (rows == NO_ROW).any():
            outputs[rows == NO_ROW] = run.answers.predict(_left_out(task, table))
        predicted = [*_predicted(run, outputs)]
    known = [(name, _picked(cells, rows)) for name, cells in known]
    return _of_columns(task.dialect, *table.cells.items(), *known, *predicted)


def _of_text(run: Run, task: TextTask) -> bytes:
    """Each question, line or window that is in one of its parts. Of very many, it takes some."""
    parts, lines = run.setup.data.parts, task.questions
    used, is_hidden = np.flatnonzero(parts != UNUSED), task.lines and scoring_of(run).looks_ahead
    work = len(used) * run.setup.cost * (task.window if lines or is_hidden else 1)
    used = used[:: 1 + work // MOST_TEXT_WORK]
    sets: Column = "set", [PARTS[part] for part in parts[used]]
    if lines:
        asked, actual = [*map(lines.question, used.tolist())], [*map(lines.answer, used.tolist())]
        said: Column = "predicted", likeliest(run, asked)
        return _of_columns(task.dialect, ("question", asked), sets, ("actual", actual), said)
    if isinstance(task.rows, Lines):
        texts = [task.rows.lines[row] for row in used]
        errors = (_line_losses(run, used) / [len(text) + 1 for text in texts]).tolist()
        return _of_columns(task.dialect, ("line", texts), sets, ("error", errors))
    names, chunks = task.output_names, run.answers.in_chunks(used)
    read = ["".join(task.tokens.spelled(task.inputs[row].astype(int).tolist())) for row in used]
    actual = [names[k] for k in task.class_numbers[used]]
    said = "predicted", [names[k] for _, y, _ in chunks for k in y[:, -len(names) :].argmax(axis=1)]
    return _of_columns(task.dialect, ("window", read), sets, ("actual", actual), said)


def _line_losses(run: Run, rows: Integers) -> Array:
    """A network with no mask would copy its answers, so it is asked for one step at a time."""
    (steps, tokens), examples, losses = run.setup.data.shape, run.setup.examples, []
    step_of = np.arange(steps).repeat(tokens)
    passes = [(step_of <= step, step_of == step) for step in range(steps)]
    for chunk in np.array_split(rows, 1 + len(rows) * len(step_of) // SIGNALS_AT_ONCE):
        x, t, loss = examples.x[chunk], examples.t[chunk], np.zeros(len(chunk))
        for seen, asked in passes if scoring_of(run).looks_ahead else [(True, True)]:
            loss -= (t * asked * np.log(run.model.outputs(x * seen).clip(1e-300))).sum(axis=1)
        losses.append(loss)
    return np.concatenate(losses)


def answers(run: Run, new: NewRows) -> bytes:
    """For new rows, beside all the columns that they came with."""
    predicted = [*_predicted(run, run.answers.predict(new.rows))]
    if new.lines is not None:
        rows = _at(new.lines, len(next(iter(new.cells.values()))))
        predicted = [("predicted next", _picked(cells, rows)) for _, cells in predicted]
    return _of_columns(new.dialect, *new.cells.items(), *predicted)


def _at(places: Integers, count: int) -> Integers:
    """For each of `count` places, where it is among `places`, or NO_ROW."""
    found = np.full(count + 1, NO_ROW)
    found[places] = np.arange(len(places))
    return found[:count]


def _picked(cells: Sequence[Any], rows: Integers) -> Sequence[Any]:
    return [cells[row] if row != NO_ROW else "" for row in rows.tolist()]


def _left_out(task: Task, table: EditedTable) -> Array:
    """The inputs of the rows that the task does not have, such as those with no target."""
    lines, inputs = table.task_rows == NO_ROW, []
    for k, name in enumerate(task.columns):
        texts = table.cells[name]
        if task.features.categories[k]:
            inputs.append(category_places(task, k, texts, []))
        else:
            inputs.append(numbers_of(task, k, texts))
    return np.asarray(np.column_stack(inputs)[lines])


def _pictures(task: Task) -> Iterable[Column]:
    """What says which picture each row is: its file, its row in a table, or its own few pixels."""
    if task.source and task.source_rows is not None:
        rows = task.source_rows.astype(np.int64)
        return [(name, _picked(task.source.cells(name), rows)) for name in task.source.columns]
    if len(task.columns) <= MOST_PIXELS:
        return _inputs(task)
    return [("row", range(1, len(task.inputs) + 1))]


def _inputs(task: Task) -> Iterator[Column]:
    for name, cells, names in zip(
        task.columns, task.inputs.T.tolist(), task.features.categories, strict=True
    ):
        yield name, [names[int(cell)] if names and cell == cell else cell for cell in cells]


def _predicted(run: Run, outputs: Array) -> Iterator[Column]:
    task = run.setup.task
    if task.gives == "classes":
        yield "predicted", [task.classes[n] for n in run.answers.class_numbers(outputs)]
    word = "output" if task.gives == "classes" else "predicted"
    yield from zip(_titles(task, word), outputs.T.tolist(), strict=True)


def _titles(task: Task, word: str) -> list[str]:
    return [f"{word} {n}" for n in task.output_names] if task.given_columns else [word]


def _of_columns(dialect: Dialect, *columns: Column) -> bytes:
    header, cells = zip(*columns, strict=True)
    rows = zip(*(_cells(column, dialect) for column in cells), strict=True)
    return _lines(dialect, chain([_cells(distinct(header), dialect)], rows))


def csv_bytes(dialect: Dialect, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    cells = ([_cell(value, dialect) for value in row] for row in chain([header], rows))
    return _lines(dialect, cells)


def _lines(dialect: Dialect, rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=dialect.separator)
    for row in rows:  # `writerows` would keep Python's lock from the window all the while.
        writer.writerow(row)
    # Excel reads a file as UTF-8 only if it starts with this signature.
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _cells(values: Sequence[Any], dialect: Dialect) -> Iterable[str]:
    if {*map(type, values)} == {str} and all(HARMLESS.fullmatch(text) for text in values):
        return values
    return (_cell(value, dialect) for value in values)


def _cell(value: Any, dialect: Dialect) -> str:
    if not isinstance(value, str):
        return str(value).replace(".", dialect.decimal) if value == value else ""
    if not FORMULA.search(value) or SIGNED_NUMBER.fullmatch(value):
        return value
    return FORMULA.sub(r"\1'\2", value)
