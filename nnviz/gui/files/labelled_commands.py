"""File > Test: scoring a labelled table or folder, or making it the test."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from nnviz.data.tables.cells import Watcher
from nnviz.experiment import edits
from nnviz.experiment.files import is_album
from nnviz.experiment.labelled import read_labelled, with_test
from nnviz.experiment.run import Run
from nnviz.gui.files.dialogs import file_to_open, folder_to_open
from nnviz.gui.files.loader import Loader
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.insight.scores import score_on


class LabelledCommands:
    def __init__(self, window: QWidget, session: Session, loader: Loader) -> None:
        self.window, self.session, self.loader = window, session, loader

    def fill(self, menu: QMenu) -> None:
        task = self.session.run.setup.task
        for text, act in ("Score a {}…", self.score), ("Use a {} as the Test…", self.add_test):
            for sort in ("Table", "Folder") if task.is_pictures else ("Table",):
                action = menu.addAction(text.format(sort), partial(self._ask, sort, act))
                action.setEnabled(task.gives != "tokens" and not task.to_split.overlap)

    def _ask(self, sort: str, act: Callable[[Path], None]) -> None:
        ask = file_to_open if sort == "Table" else folder_to_open
        if path := ask(self.window, f"A {sort} with the Right Answers"):
            act(path)

    def score(self, path: Path) -> None:
        """The run stays as it is."""
        run = self.session.run

        def read(watcher: Watcher) -> str:
            test = read_labelled(run.setup.task, path, watcher)
            score, count, notes = score_on(run, test, watcher)
            told = f"accuracy {percent(score)}" if run.setup.task.classes else f"R² {figure(score)}"
            told = f"On {count:,} rows of {path.name}, at epoch {run.epoch:,}: {told}."
            return " ".join([told if count else "No row is new.", *notes])

        self.loader.start(path.name, read, self.session.remarked.emit)

    def add_test(self, path: Path) -> None:
        """Training starts again, since the old test rows are now free to learn from."""
        self.session.pause()
        run = self.session.run

        def read(watcher: Watcher) -> tuple[Run, list[str]]:
            test = read_labelled(run.entered.task, path, watcher)
            task = with_test(run.entered.task, test, watcher)
            return edits.with_task(run, task).answered(watcher), test.notes

        def take(found: tuple[Run, list[str]]) -> None:
            if self.session.run is not run:
                self.session.problem.emit(f"The run changed while {path.name} was read. Try again.")
            else:
                folder = path if is_album(str(path)) else None
                work = replace(self.session.work, run=found[0], edited=True, test_folder=folder)
                self.session.revise("Test Set", work)
                self.session.remarked.emit(
                    " ".join([f"{path.name} is now the test. Press Play.", *found[1]])
                )

        self.loader.start(path.name, read, take)
