"""Rows that come with their answers, from a table or a folder: to be the test, or to be scored."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnviz.data import task_cells
from nnviz.data.labels import Label, as_labels, caseless
from nnviz.data.numbers import either, is_gap
from nnviz.data.pictures import Albums, in_test
from nnviz.data.pictures.near_copies import AnyTable, with_new_test
from nnviz.data.source import joined
from nnviz.data.split import TEST
from nnviz.data.tables.cells import Watcher, unwatched
from nnviz.data.tables.new_rows import NewRows
from nnviz.data.tables.reading import Choices
from nnviz.data.tables.times_and_groups import group_numbers
from nnviz.data.tables.words import places_among
from nnviz.data.tasks import TableTask, Task
from nnviz.engine.arrays import Array
from nnviz.experiment import edits, files
from nnviz.experiment.asking import are_pictures, read_rows
from nnviz.experiment.fine_tuning import fine_tuned
from nnviz.experiment.networks import Wishes, as_wished
from nnviz.experiment.run import Run
from nnviz.problems import InputError, listed
from nnviz.schema import as_rows


class Labelled(NamedTuple):
    rows: Array  # Like the task's own inputs.
    answers: Sequence[Any]  # Like its own answers.
    groups: Array  # Numbered like its own, or 0.
    notes: list[str]
    files: Sequence[str] = ()  # Of pictures.


def open_split(
    source: str,
    choices: Choices = Choices(),
    watcher: Watcher = unwatched,
    seed: int = 0,
    split: str | None = None,
    test: Path | None = None,
    wishes: Wishes = Wishes(),
) -> Run:
    """Any source, with the user's choice of its test and network. A trained one starts again."""
    if test is not None and split not in (None, "given"):
        raise InputError(f"The test can be given or chosen by the split {split!r}, but not both.")
    run = files.open_source(source, choices, watcher, seed)
    if is_album := files.is_album(source):  # First, so that the test's pictures are read alike.
        run = as_wished(run, wishes._replace(originals=Albums(Path(source))), watcher)
    task = run.entered.task
    if test is not None:
        task = with_test(task, read_labelled(task, test, watcher, choices), watcher)
    elif split not in (None, task.split):
        task = (task if task.gives == "tokens" else table_of(task)).but(split=split)
    is_experiment = files.is_example(source) or Path(source).suffix.lower() in files.SUFFIXES
    if task != run.entered.task and is_experiment:
        again = ["Its test was changed, so training began again at epoch 0."] * (run.epoch > 0)
        run = edits.with_task(run, task.but(notes=[*task.notes, *again]))
    elif task != run.entered.task:  # Its network is chosen by its training rows.
        run = edits.new_run(task, run.about.title, seed)
    run = run if is_album else as_wished(run, wishes, watcher)
    return fine_tuned(run, wishes.first, watcher) if wishes.first else run


def with_test(task: Task, test: Labelled, watcher: Watcher = unwatched) -> Task:
    """These rows are the whole test, so any that were given for it before are left out."""
    task, notes = table_of(task), [f"In the test: {note}" for note in test.notes]
    before = np.zeros(len(task.inputs)) if task.given_parts is None else task.given_parts
    kept = np.flatnonzero(before != TEST).tolist()
    if dropped := len(before) - len(kept):
        notes.append(f"The {dropped:,} test rows that it had before were left out.")
    task = beside(task, kept, test).but(
        split="given",
        given_parts=np.pad(before[kept], (0, len(test.rows)), constant_values=TEST),
        notes=[*task.notes, *notes],
    )
    return with_new_test(task, watcher)


def beside(task: AnyTable, kept: list[int], new: Labelled) -> AnyTable:
    """Some of its own rows, and then the new ones. Near-copies are still to be found."""
    answers, own = task.answers, (task.inputs[row] for row in kept)
    rows = as_rows([own, new.rows], len(kept) + len(new.rows), len(task.columns))
    both = task.with_rows(rows, [*(answers[row] for row in kept), *new.answers], kept)
    if new.files and task.source and any(names := task.file_names):
        source = task.source.but(columns={"file": joined([*(names[k] for k in kept), *new.files])})
        both = both.but(source=source, source_rows=np.arange(len(rows)))
    if task.groups is None or (task.is_pictures and not task.group_name):
        return both.but(groups=None)
    return both.but(groups=np.append(task.groups[kept], new.groups))


def table_of(task: Task) -> AnyTable:
    if not isinstance(task, TableTask):
        raise InputError(f"A {task.kind} is always tested on its own end.")
    return task


def read_labelled(
    task: Task, path: Path, watcher: Watcher = unwatched, choices: Choices = Choices()
) -> Labelled:
    new = read_rows(table_of(task), [path], watcher, choices)
    with files.naming("use", path):
        if are_pictures([path]):
            names = [in_test(path, name) for name in new.cells["file"]]
            return labelled(task, new, [new.cells.get("class", [""] * len(names))], names)
        return labelled(task, new, answer_columns(task, new.cells))


def answer_columns(task: Task, cells: Mapping[str, Sequence[str]]) -> list[Sequence[str]]:
    """By their names or, if the table has no header, by their places."""
    names, wanted = [*cells], task_cells.header(task)[len(task.columns) :]
    places = places_among(names, wanted)
    if -1 in places and names[-1:] == [f"column {len(names)}"]:
        trained = [*(task.source.headings or task.source.columns)] if task.source else []
        is_alike = len(trained) == len(names) and {*wanted} <= {*trained}
        places = places_among(trained if is_alike else task_cells.header(task), wanted)
    if not all(0 <= place < len(names) for place in places):
        raise InputError(f"It needs the right answers too, in {listed([*map(repr, wanted)])}.")
    return [cells[names[place]] for place in places]


def labelled(
    task: Task, new: NewRows, columns: Sequence[Sequence[str]], file_names: Sequence[str] = ()
) -> Labelled:
    """With the answers in these columns of cells. A row that has none is skipped."""
    name, groups = table_of(task).group_name, np.zeros(len(new.rows))
    [place] = places_among([*new.cells], [name])
    if task.source and name in task.source.columns and place >= 0:
        owners = [*task.source.cells(name), *[*new.cells.values()][place]]
        groups = group_numbers(owners)[task.source.height :]
    if not task.answer_titles:  # Its rows are all that it needs.
        return Labelled(new.rows, [*new.rows], groups, new.notes, file_names)
    width = len(task_cells.header(task)) - len(task.columns)
    if len(columns) != width or len(columns[0]) != len(new.rows):
        raise InputError("Each row of the test needs its answer, like those in training.")
    answers: Sequence[Any]
    if task.classes:
        answers = _labels(task.classes, columns[0])
        kept = np.flatnonzero([label is not None for label in answers])
    else:
        answers = [
            [task_cells.typed(task, k, text) for k, text in enumerate(cells, len(task.columns))]
            for cells in zip(*columns, strict=True)
        ]
        kept = np.flatnonzero(~np.isnan(answers).any(axis=1))
    if not len(kept):
        raise InputError("None of its rows comes with its answer or its class.")
    notes, answers = [*new.notes], [answers[row] for row in kept.tolist()]
    if skipped := len(new.rows) - len(kept):
        notes.append(f"Skipped for having no answer: {skipped:,} of {len(new.rows):,} rows.")
    if unknown := task.classes and sorted(map(repr, {*answers} - {*task.classes})):
        notes.append(f"No training row is of the class {listed(unknown)}.")
    return Labelled(
        new.rows[kept],
        answers,
        groups[kept],
        notes,
        [file_names[k] for k in kept.tolist() if file_names],
    )


def _labels(classes: Sequence[Label], texts: Sequence[str]) -> list[Label | None]:
    """A class may be spelled in another way, such as Cat for cat or 1.0 for 1."""

    def key(text: str) -> str | float:
        return caseless(text) if np.isnan(number := either(text)) else number

    exact, alike = ({form(str(label)): label for label in classes} for form in (str, key))
    found = {
        text: exact.get(text, alike.get(key(text), None if is_gap(text) else as_labels([text])[0]))
        for text in {*texts}
    }
    return [found[text] for text in texts]
