"""New, Open and Save, and the question before work is dropped."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from nnviz.data.tables.cells import Watcher, part
from nnviz.data.tables.reading import SUFFIXES, Choices, Reading, read_text
from nnviz.data.tasks import SequenceTask, TextTask
from nnviz.data.texts.prose import is_prose
from nnviz.experiment import edits, files
from nnviz.experiment.privacy import saving_notes
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import rewound
from nnviz.experiment.undo import Work
from nnviz.gui.files.dialogs import (
    file_to_open,
    file_to_write,
    folder_to_open,
    recent_files,
    recent_folder,
    remember,
)
from nnviz.gui.files.loader import Loader
from nnviz.gui.files.picture_commands import PictureCommands
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.menus import add_entry
from nnviz.gui.toolkit.widgets import unmarked
from nnviz.insight import lesson
from nnviz.problems import InputError

HOW_TO_KEEP = "choose File > Save Ignored Columns Too"


def example_work(name: str) -> Work:
    run = files.example(name)
    return Work(run, run.about.title, is_example=True)


def text_work(name: str, text: str, watcher: Watcher) -> Work:
    return Work(edits.new_run(TextTask.of(text=text), name).answered(watcher), name)


class Imported(NamedTuple):
    name: str
    reading: Reading
    run: Run | None
    problem: str = ""  # Why there is no run.


def imported(name: str, reading: Reading, watcher: Watcher) -> Imported:
    try:
        run = edits.new_run(reading.task, Path(name).stem)
        return Imported(name, reading, run.answered(part(watcher, 1, 1)))
    except InputError as error:
        return Imported(name, reading, None, str(error))


class FileCommands(QObject):
    table_read = Signal(object)
    lesson_chosen = Signal(str)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.window, self.session, self.loader = window, session, Loader(session)
        self.pictures = PictureCommands(window, session, self.loader)
        session.saved.connect(remember)

    def new(self) -> None:
        task = SequenceTask.of(values=[1, 3, 6, 10, 15, 21, 28, 36, 45, 55])
        self.replace_with(Work(edits.new_run(task), "Untitled"))

    def new_text(self) -> None:
        task = TextTask.of(text="Type or paste a text of your own here, and press Play. ")
        self.replace_with(Work(edits.new_run(task), "Untitled"))

    def new_hand_calculation(self) -> None:
        run = edits.hand_calculation()
        self.replace_with(Work(run, run.about.title))

    def choose_file(self, choices: Choices = Choices()) -> None:
        tables = " ".join(f"*{suffix}" for suffix in SUFFIXES)
        kinds = f"Networks and data (*{files.SUFFIX} {tables} *.zip);;All files (*)"
        if path := file_to_open(self.window, "Open", kinds):
            self.open(str(path), choices=choices)

    def choose_folder(self, choices: Choices = Choices()) -> None:
        if path := folder_to_open(self.window, "Open a Folder of Pictures"):
            self.open(str(path), choices=choices)

    def open(
        self, source: str, then: Callable[[], object] = lambda: None, choices: Choices = Choices()
    ) -> None:
        """Any source, or a lesson. If that fails, what is open stays open."""
        path = Path(source).absolute()
        self.session.saver.finish()  # It may be this very file.

        def read(watcher: Watcher) -> Work | Imported:
            if run := files.open_text_or_pictures(source, choices, watcher):
                folder = path if files.is_album(source) else None
                return Work(run.answered(part(watcher, 1, 1)), run.about.title, folder=folder)
            if files.is_table(source):
                return imported(path.name, files.read_table(path, watcher, choices), watcher)
            written_at = files.written_at(path)  # First, so that no later change is missed.
            return Work(files.open_source(source).answered(watcher), path.name, path, written_at)

        def take(found: Work | Imported) -> None:
            if self.take_table(found) if isinstance(found, Imported) else self._take(found):
                remember(path)
                then()

        if files.is_example(source):
            self.open_example(source)
            then()
        elif path.suffix.lower() == lesson.SUFFIX:
            self.lesson_chosen.emit(source)
        else:
            self.loader.start(path.name, read, take)

    def paste(self) -> None:
        self.open_pasted(QGuiApplication.clipboard().text())

    def open_pasted(self, text: str) -> None:
        """Prose, or a table's cells."""
        name = "Pasted text" if is_prose(text) else "Pasted table"
        if is_prose(text):
            self.loader.start(name, partial(text_work, name, text), self.replace_with)
        elif text.strip():
            self.loader.start(
                name, lambda w: imported(name, read_text(text, w), w), self.take_table
            )
        else:
            self.session.problem.emit("The clipboard holds no text. Copy a table's cells first.")

    def take_table(self, table: Imported) -> bool:
        """One that makes no task yet is only shown, to be put right."""
        if table.run and not self.replace_with(Work(table.run, table.name, reading=table.reading)):
            return False
        self.session.pause()
        self.table_read.emit(table)
        if table.problem:
            self.session.problem.emit(f"Cannot use {table.name} yet. {table.problem}")
        return table.run is not None

    def _take(self, work: Work) -> bool:
        was_unsaved = self.session.unsaved
        if not self._may_drop_open_work():
            return False
        # The answer may have been to save over this very file, and then it is open already.
        if not (was_unsaved and not self.session.unsaved and self.session.work.path == work.path):
            self.session.open(work, keep_unsaved=False)
        for note in saving_notes(work.run, HOW_TO_KEEP) if work.path else ():
            self.session.remarked.emit(note)
        return True

    def open_example(self, name: str) -> None:
        """Asks nothing, so as not to interrupt a class: Undo comes back, and closing asks."""
        self.loader.cancel()
        self.session.open(example_work(name))

    def replace_with(self, work: Work) -> bool:
        if agreed := self._may_drop_open_work():
            self.session.open(work, keep_unsaved=False)
        return agreed

    def save(self, work: Work | None = None, as_shown: bool = False) -> bool:
        work = work or self._settled_work()
        if work.path is None:
            return self.save_as(work, as_shown=as_shown)
        if files.written_at(work.path) not in (None, work.written_at):
            self.session.problem.emit(
                f"Another window or program has changed {work.path.name} since it was opened here. "
                "Save this under a new name to keep both."
            )
            return self.save_as(work, " (this version)", as_shown)
        return self._write(work, work.path, as_shown)

    def toggle_keep_ignored(self) -> None:
        keeps = not self.session.run.about.keep_ignored
        self.session.edit("Saving Ignored Columns", partial(edits.with_about, keep_ignored=keeps))

    def save_this_epoch(self) -> bool:
        return self.save_as(remark=f" (epoch {self.session.run.epoch})", as_shown=True)

    def save_as(self, work: Work | None = None, remark: str = "", as_shown: bool = False) -> bool:
        if work is None or work is self.session.work:
            self._settled_work()
            self.session.pause()
            work = self.session.work
        folder = work.path.parent if work.path else recent_folder()
        suggested = folder / (Path(work.name).stem + remark)
        with self.session.reporting():
            if path := file_to_write(self.window, "Save As", suggested, files.SUFFIX):
                return self._write(work, path, as_shown)
        return False

    def _write(self, work: Work, path: Path, as_shown: bool) -> bool:
        run = work.run
        if self._is_only_looking_back(work) and not as_shown:
            work = replace(work, run=rewound(run, run.final_epoch))
            self.session.remarked.emit(
                f"Save keeps the network that training ended with, of epoch {run.final_epoch:,}. "
                f"For that of epoch {run.epoch:,}, choose File > Save This Epoch As."
            )
        return self.session.saver.save(work, path)

    def _is_only_looking_back(self, work: Work) -> bool:
        """Then the user expects the trained network in the file."""
        return work.run.is_rewound and work.run.epoch != self.session.saver.early_epoch(work)

    def may_close(self) -> bool:
        """Ask about the open work, and about any that was set aside."""
        self.session.saver.finish()
        aside = self.session.steps.set_aside()
        return self._may_drop_open_work() and all(map(self._may_drop, reversed(aside)))

    def fill_recent(self, menu: QMenu) -> None:
        for name in recent_files():
            text = unmarked(f"{Path(name).name}  ·  {Path(name).parent}")
            add_entry(menu, text, partial(self.open, name))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def fill_examples(self, menu: QMenu) -> None:
        for group, entries in files.gallery().items():
            submenu = menu.addMenu(unmarked(group))
            for entry in entries:
                submenu.addAction(unmarked(entry.title), partial(self.open_example, entry.name))

    def _settled_work(self) -> Work:
        """The open work, with anything that is typed but not yet entered, or not yet worked out."""
        self.session.saver.finish()
        if typing := self.window.focusWidget():
            typing.clearFocus()
        self.loader.finish_edits()
        return self.session.work

    def _may_drop_open_work(self) -> bool:
        self._settled_work()
        self.session.pause()
        return self._may_drop(self.session.work)

    def _may_drop(self, work: Work) -> bool:
        if not self.session.saver.is_unsaved(work):
            return True
        answer = QMessageBox.StandardButton
        box = QMessageBox(self.window, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("Unsaved work")
        if work.reading and not work.path:
            box.setText(f"Save the network for “{work.name}”?")
        else:
            box.setText(f"Save the changes to “{work.name}”?")
        box.setStandardButtons(answer.Save | answer.Discard | answer.Cancel)
        box.setDefaultButton(answer.Save)
        run, as_shown = work.run, None
        if self._is_only_looking_back(work):
            box.setInformativeText(f"Save keeps the network of epoch {run.final_epoch:,}.")
            as_shown = box.addButton(f"Save at Epoch {run.epoch:,}", box.ButtonRole.ActionRole)
        chosen = box.exec()
        box.deleteLater()
        if chosen == answer.Save or (as_shown and box.clickedButton() is as_shown):
            return self.save(work, chosen != answer.Save) and self.session.saver.finish()
        return chosen == answer.Discard
