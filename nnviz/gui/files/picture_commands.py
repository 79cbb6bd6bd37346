"""Going over to the pretrained network, or to another size of picture."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMessageBox, QWidget

from nnviz.data.pictures import Albums
from nnviz.data.pretrained.hub import FILE, NOTICE
from nnviz.data.tables.cells import Watcher
from nnviz.experiment.networks import Wishes, as_wished
from nnviz.experiment.run import Run
from nnviz.experiment.task_defaults import are_photos
from nnviz.gui.files.dialogs import folder_to_open
from nnviz.gui.files.loader import Loader
from nnviz.gui.panels.strip import Offer
from nnviz.gui.state.session import Session

PRETRAINED = "Start from a network that has learned from a million photos. It needs few of yours."
SCRATCH = "Learn everything from these photos alone, starting from random weights."


class PictureCommands:
    def __init__(self, window: QWidget, session: Session, loader: Loader) -> None:
        self.window, self.session, self.loader = window, session, loader
        self._offers = (
            Offer("Use a pretrained network", PRETRAINED, self.use_pretrained, is_first=True),
            Offer("Train from scratch", SCRATCH, session.play),
        )

    def offers(self) -> tuple[Offer, ...]:
        """For a folder of photos, until training begins."""
        work = self.session.work
        is_new = work.folder and not (work.run.final_epoch or self.session.playing)
        return self._offers if is_new and are_photos(work.run.setup.task) else ()

    def use_pretrained(self) -> None:
        named = Path(str(QSettings().value("pretrained_from", "")))
        wishes = Wishes("pretrained", before_download=lambda: None)  # It asks here instead.
        if wishes.need_download and named.name and named.is_dir():
            wishes = wishes._replace(pretrained_from=named)
        if agreed := self._ask(wishes) if wishes.need_download else wishes:
            self._start("Pretrained Network", agreed)

    def resize(self, side: int) -> None:
        self._start("Picture Size", Wishes(picture_size=side))

    def _ask(self, wishes: Wishes) -> Wishes | None:
        box = QMessageBox(self.window, text=NOTICE)
        box.setWindowTitle("Pretrained network")
        download = box.addButton("Download", box.ButtonRole.AcceptRole)
        choose = box.addButton("Use a Folder…", box.ButtonRole.ActionRole)
        box.addButton(box.StandardButton.Cancel)
        box.setDefaultButton(download)
        box.exec()
        box.deleteLater()
        if box.clickedButton() is not choose:
            return wishes if box.clickedButton() is download else None
        folder = folder_to_open(self.window, f"The Folder with {FILE}")
        return wishes._replace(pretrained_from=folder) if folder else None

    def _start(self, text: str, wishes: Wishes) -> None:
        self.session.pause()
        work = self.session.work
        if wishes.pretrained_from:  # It is kept only if it turns out to be right.
            QSettings().remove("pretrained_from")

        def read(watcher: Watcher) -> Run:
            albums = Albums(work.folder, work.test_folder) if work.folder else None
            run = as_wished(work.run, wishes._replace(originals=albums), watcher)
            return run.answered(watcher)

        def take(run: Run) -> None:
            if wishes.pretrained_from:
                QSettings().setValue("pretrained_from", str(wishes.pretrained_from))
            if self.session.work.revision is work.revision:
                self.session.pause()
                self.session.edit(text, lambda _: run)
            else:
                self.session.problem.emit("The run was edited meanwhile. Please try again.")

        name = "the pretrained network, and then " * wishes.need_download + "the pictures"
        self.loader.start(name, read, take)
