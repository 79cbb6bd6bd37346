"""File > Export. Whatever is slow happens on another thread, so that training can go on."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from nnviz.data.tables.cells import Watcher
from nnviz.data.tables.new_rows import NewRows
from nnviz.experiment import files
from nnviz.experiment.asking import file_rows
from nnviz.export import csv_files
from nnviz.export.formats import FORMATS, Format, write
from nnviz.export.worksheet import exercise
from nnviz.gui.exports.animation import Animation, gif
from nnviz.gui.exports.homework_command import HomeworkCommand
from nnviz.gui.exports.pictures import KINDS, picture, scene_of
from nnviz.gui.files.dialogs import file_to_open, file_to_write, recent_folder
from nnviz.gui.files.loader import Loader
from nnviz.gui.panels.panel import Panel
from nnviz.gui.panels.stage import Stage
from nnviz.gui.panels.strip import Offer, Strip
from nnviz.gui.state.file_thread import FileThread
from nnviz.gui.state.session import Session
from nnviz.insight.worksheet.kinds import why_not_worked


class ExportCommands(QObject):
    def __init__(
        self, window: QWidget, session: Session, stage: Stage, strip: Strip, loader: Loader
    ) -> None:
        super().__init__(window)
        self.window, self.session = window, session
        self.stage, self.strip, self.loader = stage, strip, loader
        self.homework = HomeworkCommand(window, session, strip)
        self._file_thread = FileThread(self, "export")
        self._animation: Animation | None = None
        self._folder: Path | None = None  # Of the last export.
        self.session.closing.connect(self._close)

    def fill(self, menu: QMenu) -> None:
        for text, act in (
            ("&Picture", self.export_picture),
            ("Picture to &Clipboard", self.copy_picture),
            ("&Animated GIF", self.export_animation),
        ):
            submenu = menu.addMenu(text)
            submenu.setEnabled(self.stage.isVisible())
            for panel in (*(p for p in self.stage.panels if p.isVisible()), None):
                submenu.addAction(_title(panel), partial(act, panel))
        menu.addSeparator()
        setup = self.session.run.setup
        for kind in (kind for kind in FORMATS if kind.suits(setup.task)):
            action = menu.addAction(f"{kind.title} ({kind.suffix})…", partial(self.export, kind))
            action.setObjectName(f"export_{kind.name}")
            refusal = why_not_worked(setup) if kind.content is exercise else ""
            action.setEnabled(not refusal)
            action.setToolTip(refusal or kind.tip)

    def export(self, kind: Format) -> None:
        run = self.session.run
        if kind.content is exercise:
            sheet, look = self.stage.worksheet, self.session.look
            content = partial(
                exercise, row=sheet.row, thresholds=look.thresholds, digits=sheet.digits
            )
            kind = kind._replace(content=content)
        if path := self._ask(kind.title, kind.suffix):
            self._write(path, partial(kind.content, run))

    def predict_table(self) -> None:
        """Answer the rows of another table, and write the answers as CSV."""
        run = self.session.run
        if run.setup.task.gives == "tokens":
            self.session.problem.emit("This network reads text. Type a beginning for it instead.")
            return
        if run.is_untouched:
            self.session.problem.emit("The network has learned nothing yet, so play first.")
            return
        if not (table := file_to_open(self.window, "Predict a Table")):
            return

        def read(watcher: Watcher) -> NewRows:
            with files.naming("use", table):
                return file_rows(run.setup.task, table, watcher)

        def answer(new: NewRows) -> None:
            if path := self._ask("Answers", ".csv"):
                self._write(path, partial(csv_files.answers, run, new), new.notes, [table])

        self.loader.start(table.name, read, answer)

    def export_picture(self, panel: Panel | None) -> None:
        self.session.pause()  # So that the picture is of the moment at which it was asked for.
        if path := self._ask(_title(panel), *KINDS):
            content = picture(scene_of(self.stage, panel), path.suffix.lower())
            self._write(path, lambda: content)

    def copy_picture(self, panel: Panel | None) -> None:
        QGuiApplication.clipboard().setImage(scene_of(self.stage, panel).image())
        self.strip.say(f"{_title(panel)}: the picture is on the clipboard, ready to paste.")

    def export_animation(self, panel: Panel | None) -> None:
        if not self.session.run.epoch:
            self.session.problem.emit("An animation runs up to the epoch on screen, so play first.")
        elif self._animation:
            self.session.problem.emit("An animation is being made. Wait for it, or cancel it.")
        elif path := self._ask(_title(panel), ".gif"):
            self._animation = Animation(self.session, self.stage, panel, self._file_thread.pool)
            self._animation.progressed.connect(self._show_progress)
            self._animation.shot.connect(partial(self._finish_animation, path))
            self._show_progress(0)

    @Slot(int)
    def _show_progress(self, percent: int) -> None:
        cancel = Offer("Cancel", "Stop, and write nothing.", self._cancel_animation)
        # In tens, since each new message has a new button, which a click could miss.
        self.strip.say(f"Replaying the run for the animation: {percent // 10 * 10} %", cancel)

    def _finish_animation(self, path: Path, frames: list[Future[Any]]) -> None:
        self._stop_animation()
        self._write(path, partial(gif, frames))

    def _cancel_animation(self) -> None:
        self._stop_animation()
        self.strip.dismiss()

    def _stop_animation(self) -> None:
        if self._animation:
            self._animation.stop()
        self._animation = None

    def _write(
        self,
        path: Path,
        content: Callable[[], str | bytes],
        notes: Sequence[str] = (),
        inputs: Sequence[Path] = (),
    ) -> None:
        work = self.session.work
        inputs = [*inputs, work.path] if work.path else inputs
        self.strip.say(f"Writing {path.name}…")
        report = partial(self._report, " ".join([f"Exported {path}.", *notes]))
        self._file_thread.start(partial(write, path, content, work.run, *inputs), report)

    def _report(self, success: str, writing: Future[None]) -> None:
        with self.session.reporting():
            writing.result()
            self.strip.say(success)

    def _ask(self, title: str, *suffixes: str) -> Path | None:
        # With the title in it, the name is never that of the table which the data came from.
        folder = self._folder or recent_folder()
        suggested = folder / f"{Path(self.session.work.name).stem} {title.lower()}"
        with self.session.reporting():
            path = file_to_write(self.window, f"Export {title}", suggested, *suffixes)
            self._folder = path.parent if path else self._folder
            return path
        return None

    @Slot()
    def _close(self) -> None:
        self._stop_animation()
        self._file_thread.finish()


def _title(panel: Panel | None) -> str:
    if panel is None:
        return "All Views"
    return f"{panel.title}, {panel.view.title}" if panel.title else panel.view.title
