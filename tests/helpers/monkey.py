"""All that a user may do in the window, and how often."""

import contextlib
from pathlib import Path

import numpy as np
from damage import SUMS, WORDS
from drawing import shapes_folder
from driving import drop_on
from PySide6.QtCore import QEvent, QPointF, Qt, QThread, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTableView,
)
from random_driving import TABLES, WRITTEN, RandomDriver, name_of

from nnviz.experiment import edits, files
from nnviz.folders import MANUAL
from nnviz.gui import app
from nnviz.gui.editors.layers import BlockRow
from nnviz.gui.toolkit.fields import Choice, Number, Switch
from nnviz.gui.views.base import View
from nnviz.gui.window.manual import Manual

RARE_SETTINGS = "validation_fraction", "patience", "schedule", "warmup", "clip", "horizon", "window"
RARE_SETTINGS += "precision", "split", "lines", "merges", "shift", "turn", "flip", "picture_size"


def write_visits(path, number):
    days = range(1 + 14 * number, 15 + 14 * number)
    rows = (f"2024-0{m}-{d:02},p{d % 6},{d * m % 11},{'ab'[d % 2]}\n" for m in (1, 2) for d in days)
    path.write_text("day,patient,dose,result\n" + "".join(rows))


MORE_DATA = (  # Each writes a first file or folder, and a second that is like it.
    ("visits.csv", write_visits),
    ("shapes", lambda path, number: shapes_folder(path, 4, side=24 + 4 * number)),
    ("sums.txt", lambda path, number: path.write_text(SUMS.replace("8+", f"{8 - number}+"))),
    (
        "words.txt",
        lambda path, number: path.write_text(WORDS + "mona\n" * number, "utf-8"),
    ),
)


class Monkey(RandomDriver):
    def edit(self):
        self.fill(self.pick(self.in_sight(Choice, Number, Switch) or [None]))

    def set_something_rare(self):
        field = self.window.sidebar.reveal(self.pick(RARE_SETTINGS))
        if field and field.isVisible():
            self.fill(field)

    def change_a_layer(self):
        row = self.pick(self.window.sidebar.layers.rows)
        if fields := self.pick([[], [], self.in_sight(Choice, Number, within=row)]):
            self.fill(self.pick(fields))
        else:
            self.choose_from(row.menu)

    def work_on_blocks(self):
        """Go over to a transformer, or add, unfold or remove a block."""
        sidebar = self.window.sidebar
        blocks = self.in_sight(BlockRow)
        buttons = [self.find("use_transformer"), sidebar.layers.add_block]
        buttons += [button for block in blocks for button in (block.fold, block.remove)]
        if buttons := [button for button in buttons if button.isVisible()]:
            self.pick(buttons).click()

    def write(self):
        fields = self.in_sight(QLineEdit, QPlainTextEdit)
        if fields := [f for f in fields if not (f.isReadOnly() or isinstance(f.parent(), Number))]:
            self.write_in(self.pick(fields))

    def work_in_a_table(self):
        """Such as the data, the weights, or the preview of a file."""
        if not self.in_sight(QTableView):
            self.window.stage.reveal(self.pick(["data", "data", "matrix"]))
        if table := self.pick(self.in_sight(QTableView) or [None]):
            index = table.model().index(*(self.random.randrange(3) for _ in range(2)))
            self.click(table.viewport(), QPointF(table.visualRect(index).center()))
            QTest.keyClick(table, Qt.Key.Key_F2)
            for editor in self.in_sight(QLineEdit, within=table)[:1]:
                self.write_in(editor)

    def play(self):
        self.do(self.pick(["play", "play", "step"]))
        self.qtbot.wait(self.pick([0, 5, 30]))

    def undo(self):
        loader = self.window.file_commands.loader
        was_reading = loader.busy
        self.do(self.pick(["undo", "undo", "redo"]))
        QApplication.processEvents()
        self.is_two_handed |= was_reading and not loader.busy  # What was read came after the Undo.

    def slide(self):
        self.drag(self.pick([self.lasting("timeline"), *self.in_sight(QSlider)]))

    def press_a_button(self):
        within = self.pick([self.window, self.window, self.window.stage])
        buttons = self.in_sight(QAbstractButton, within=within) or self.in_sight(QAbstractButton)
        button = self.pick_new(buttons, name_of)
        button.showMenu() if hasattr(button, "showMenu") and button.menu() else button.click()

    def command(self):
        names = [name for name in self.window.commands if not name.startswith("lesson_")]
        self.do(self.pick_new(sorted(set(names) - {"quit", "manual"})))

    def turn_to_a_view(self):
        offered = [view for panel in self.window.stage.panels for view in panel.offered]
        view = self.pick_new(offered, lambda view: type(view).__name__)
        self.window.stage.reveal(view.id)
        self.qtbot.wait(self.pick([1, 1, 60]))  # Some views ask another thread.
        self.touch(view)

    def touch_a_view(self):
        self.touch(self.pick(self.in_sight(View) or self.window.stage.views))

    def open_something(self):
        table = self.folder / "table.csv"
        table.write_text(self.pick(TABLES))
        recent = [path for path in self.sources if "-3-" in path.name]
        sort = self.pick([[table], [self.some_file()], self.sources, recent, *2 * [files.EXAMPLES]])
        source = self.pick_new(list(sort), lambda source: Path(source).name)
        self.window.file_commands.open(str(source))
        self.qtbot.wait(self.pick([0, 20]))
        if isinstance(source, Path) and source.is_file():
            self.latest = source

    def open_photos(self):
        """And perhaps go over to the pretrained network, whose weights here are made up."""
        self.window.file_commands.open(str(self.sources[-1]))
        self.settle()
        if self.random.random() < 0.7:
            self.go_over_to_features()

    def go_over_to_features(self):
        if self.find("picture_size").isVisible():
            self.choose("picture_size", "pretrained features")
            self.settle()

    def bring_more_data(self):
        """To score, to be the test, or to fine-tune on."""
        self.choose_from(self.bar_menu(self.pick(["Test", "Fine-Tune"])))
        self.qtbot.wait(20)

    def bring_data_that_suits(self):
        """Chance alone would seldom bring a trained network more of its own sort of data."""
        name, write = self.pick_new(MORE_DATA, lambda pair: f"more {pair[0]}")
        first, self.latest = (self.folder / f"{part}-{name}" for part in ("first", "second"))
        for number, path in enumerate([first, self.latest]):
            path.exists() or write(path, number)
        self.window.file_commands.open(str(first))
        self.settle()
        for _ in range(self.random.randrange(3)):  # In the preview, if it is a table.
            self.work_in_a_table()
        self.window.preview.show_table(None)
        if self.random.random() < 0.3:
            self.go_over_to_features()
        self.do("step")
        self.settle()
        self.bring_more_data()
        self.settle()

    def open_something_damaged(self):
        self.window.file_commands.open(str(self.damaged(self.pick(self.sources[:-1]))))
        self.qtbot.wait(20)

    def set_an_option(self):
        """To anything, as a lesson that was typed by hand may."""
        if options := [option for view in self.in_sight(View) for option in view.options]:
            self.pick(options).set(self.pick([-5, 3, 10**9, 2**63, 0.5, -1e308, True, "x"]))

    def drop_a_picture(self):
        if self.window.stage.reveal("draw"):
            original = self.pick([path for path in self.sources if path.stem == "picture"])
            drop_on(self.find("pad"), self.pick([original, self.damaged(original)]))

    def paste(self):
        QApplication.clipboard().setText(self.pick(WRITTEN))
        self.do("paste")

    def pin(self):
        self.do("pin")

    def compare(self):
        """What If, and then the race on the landscape, or cross-validation."""
        self.choose_from(self.bar_menu("What If")) if self.random.random() < 0.6 else self.pin()
        self.window.stage.reveal(self.pick(["compare", "landscape"]))
        self.qtbot.wait(50)
        with contextlib.suppress(StopIteration):
            self.click("Cross-validate")
        self.qtbot.wait(50)

    def teach(self):
        if self.window.teacher.lesson and self.random.random() < 0.85:
            self.do(self.pick(["page_down", "page_down", "page_down", "page_up"]))
        else:
            self.choose_from(self.bar_menu("Lessons"))

    def record_a_step(self):
        self.do(self.pick(["add_step", "add_step", "open_lesson"]))

    def present(self):
        self.do("present")

    def back_out(self):
        """Or else it would be presenting a lesson for most of the time."""
        ways = self.window.teacher.end, lambda: self.window.preview.show_table(None)
        self.pick([*ways, *2 * [lambda: self.do("escape")]])()

    def export(self):
        self.choose_from(self.bar_menu("Export"))
        self.qtbot.wait(20)

    def set_homework(self):
        self.do("homework")

    def read_the_manual(self):
        self.do("manual")
        manual = self.window.findChildren(Manual)[-1]
        manual.pages.setSource(QUrl.fromLocalFile(self.pick(sorted(MANUAL.glob("*.md")))))
        self.pick([self.command, manual.pages.backward])()
        manual.close()

    def resize(self):
        self.window.resize(*self.pick([(1, 1), (1024, 768), (1280, 720), (1280, 720)]))

    def add_a_point(self):
        task = self.run.setup.task
        if task.kind not in ("sequence", "text"):
            row = self.random.randrange(len(task.inputs))
            inputs = np.nan_to_num(task.inputs[row]) + (0 if task.categories else 0.01)
            self.session.edit("Add", lambda run: edits.with_point(run, inputs, task.answers[row]))

    def close(self):
        if self.window.close():
            assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = app.open_window(self.pick(list(files.EXAMPLES)))
            self.session, self.has_let_go = self.window.session, True


HABITS = {
    Monkey.edit: 14,
    Monkey.set_something_rare: 5,
    Monkey.change_a_layer: 7,
    Monkey.work_on_blocks: 3,
    Monkey.write: 4,
    Monkey.work_in_a_table: 4,
    Monkey.play: 15,
    Monkey.press_a_button: 16,
    Monkey.turn_to_a_view: 14,
    Monkey.touch_a_view: 12,
    Monkey.undo: 8,
    Monkey.slide: 8,
    Monkey.command: 7,
    Monkey.open_something: 5,
    Monkey.open_photos: 0.5,
    Monkey.bring_more_data: 1,
    Monkey.bring_data_that_suits: 1,
    Monkey.open_something_damaged: 1,
    Monkey.set_an_option: 2,
    Monkey.drop_a_picture: 2,
    Monkey.paste: 0.5,
    Monkey.add_a_point: 3,
    Monkey.pin: 3,
    Monkey.compare: 1.5,
    Monkey.teach: 4,
    Monkey.record_a_step: 0.7,
    Monkey.present: 0.7,
    Monkey.back_out: 6,
    Monkey.export: 2,
    Monkey.set_homework: 0.6,
    Monkey.read_the_manual: 0.2,
    Monkey.resize: 0.5,
    Monkey.close: 0.3,
}
