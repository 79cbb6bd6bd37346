"""Train > Fine-Tune: keeping the weights on other data, and a fresh start to compare with."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from nnviz.data.tables.cells import Watcher
from nnviz.experiment import files
from nnviz.experiment.fine_tuning import beside, fresh_start
from nnviz.experiment.labelled import open_split
from nnviz.experiment.networks import Wishes
from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.files.dialogs import file_to_open, folder_to_open
from nnviz.gui.files.file_commands import FileCommands


class FineTuningCommands:
    def __init__(self, file_commands: FileCommands) -> None:
        self.window, self.loader = file_commands.window, file_commands.loader
        self.session = file_commands.session

    def fill(self, menu: QMenu) -> None:
        run = self.session.run
        for sort in ("Folder", "File") if run.setup.task.is_pictures else ("File",):
            text = f"Keep the Weights, and Learn a {sort}…"
            menu.addAction(text, partial(self._ask, sort)).setEnabled(not run.is_untouched)
        menu.addAction("Pin a Fresh Start", self.pin_fresh_start).setEnabled(run.has_typed_start)

    def _ask(self, sort: str) -> None:
        self.session.pause()
        to_open = file_to_open if sort == "File" else folder_to_open
        if chosen := to_open(self.window, f"The {sort} to Fine-Tune On"):
            self.fine_tune(chosen)

    def fine_tune(self, path: Path) -> None:
        """The first network is set aside, and Undo comes back to it."""
        first, folder = self.session.run, path if files.is_album(str(path)) else None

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
