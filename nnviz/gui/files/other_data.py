"""The commands that give the open network other data: File > Test, and Train > Fine-Tune."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from nnviz.data.tables.cells import Watcher
from nnviz.experiment import edits
from nnviz.experiment.files import is_album
from nnviz.experiment.fine_tuning import beside, fresh_start
from nnviz.experiment.labelled import open_split, read_labelled, with_test
from nnviz.experiment.networks import Wishes
from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.files.dialogs import file_to_open, folder_to_open
from nnviz.gui.files.file_commands import FileCommands
from nnviz.gui.toolkit.formatting import figure, percent
from nnviz.gui.toolkit.menus import add_entry
from nnviz.insight.scores import score_on


class OtherData:
    def __init__(self, file_commands: FileCommands) -> None:
        self.window, self.loader = file_commands.window, file_commands.loader
        self.session = file_commands.session

    def fill_test(self, menu: QMenu) -> None:
        task = self.session.run.setup.task
        has_rows = task.gives != "tokens" and not task.to_split.overlap
        for text, act in ("Score a {}…", self.score), ("Use a {} as the Test…", self.add_test):
            for sort in ("Table", "Folder") if task.is_pictures else ("Table",):
                ask = partial(self._ask, sort, "A {} with the Right Answers", act)
                add_entry(menu, text.format(sort), ask, possible=has_rows)

    def fill_fine_tune(self, menu: QMenu) -> None:
        run = self.session.run
        for sort in ("Folder", "File") if run.setup.task.is_pictures else ("File",):
            ask = partial(self._ask, sort, "The {} to Fine-Tune On", self.fine_tune)
            text = f"Keep the Weights, and Learn a {sort}…"
            add_entry(menu, text, ask, possible=not run.is_untouched)
        add_entry(menu, "Pin a Fresh Start", self.pin_fresh_start, possible=run.has_typed_start)

    def _ask(self, sort: str, title: str, act: Callable[[Path], None]) -> None:
        to_open = folder_to_open if sort == "Folder" else file_to_open
        if path := to_open(self.window, title.format(sort)):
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

    def fine_tune(self, path: Path) -> None:
        """The first network is set aside, and Undo comes back to it."""
        self.session.pause()
        first, folder = self.session.run, path if is_album(str(path)) else None

        def read(watcher: Watcher) -> Work:
            run = open_split(str(path), watcher=watcher, wishes=Wishes(first=first))
            run = run.answered(watcher)
            return Work(run, run.about.title or path.stem, folder=folder, edited=True)

        def take(work: Work) -> None:
            self.session.open(work)
            self.session.remarked.emit(f"{work.run.setup.task.notes[-1]} Press Play.")

        self.loader.start(path.name, read, take)

    def pin_fresh_start(self) -> None:
        work = self.session.work

        def take(fresh: Run) -> None:
            if self.session.work.origin is work.origin:
                self.session.edit("Pin", partial(beside, other=fresh))

        self.loader.start("a fresh start", partial(fresh_start, work.run), take, "Training")
