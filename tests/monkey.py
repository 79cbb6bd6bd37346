"""A user who does random things in the real window."""

import contextlib
import random

import numpy as np
from damage import damaged, originals
from drawing import shapes_folder
from driving import LEFT, NO_KEYS, Driver, drop_on
from making import NAMES
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QThread, QTimer, QUrl
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QSpinBox,
    QTableView,
)

from nnviz.experiment import edits, files
from nnviz.folders import MANUAL
from nnviz.gui import app
from nnviz.gui.toolkit.fields import Choice, Number, Switch
from nnviz.gui.views.base import View
from nnviz.gui.window.manual import Manual

TYPED = "0", "1", "2", "3", "7", "20", "0.5", "0,01", "0.0001", "-1", "1e30", "", "x"
TABLES = (
    "a,b,c\n" + "".join(f"{n % 7},{'xyz'[n % 3]},{'pq'[n % 2]}\n" for n in range(30)),
    "".join(f"{n};{n * n},5;{n % 4}\n" for n in range(25)),
    "v\n1\n2\n4\n8\n16\n32\n",
    "a,b\n1,2\n3\n",
    "The cat sat on the mat, and the dog sat on the log. Then it began to rain.\n",
)
WRITTEN = *TYPED, *TABLES, *NAMES, "1, 2", "3 1 4 1 5 9 2 6 ? 3", "$x^2$ is {train_error}", "{"
RARE_SETTINGS = "validation_fraction", "patience", "schedule", "warmup", "clip", "horizon", "window"
FOREIGN = "Foreign"


def foreign(content):
    """Marks a run that need not replay bit for bit: it is damaged, or from another computer."""
    return content.replace(b'"title": "', f'"title": "{FOREIGN} '.encode(), 1)


class Monkey(Driver):
    def __init__(self, window, qtbot, folder, seed):
        super().__init__(window, qtbot)
        self.folder, self.random = folder, random.Random(seed)
        self.pick = self.random.choice
        self.sources = [
            *originals(folder / "sources"),
            shapes_folder(folder / "shapes", 4, side=12),
        ]
        for path in (folder / "sources").glob("version-*"):
            path.write_bytes(foreign(path.read_bytes()))
        self.is_two_handed = False
        self.has_let_go = False  # Has it, in this move, knowingly given something up?
        self.timer = QTimer(interval=1, timeout=self.reply)
        self.timer.start()

    def reply(self):
        """To whatever dialog or menu is open."""
        dialog, menu = QApplication.activeModalWidget(), QApplication.activePopupWidget()
        if isinstance(dialog, QMessageBox):
            (button := self.pick(dialog.buttons())).click()
            self.has_let_go |= button.text() == "Discard"
        elif dialog and self.random.random() < 0.8:
            # Later, since it may ask a question of its own. By then another reply may have closed
            # it, and Qt crashes if a closed dialog is deleted while it asks.
            QTimer.singleShot(0, dialog, lambda: self.fill_in(dialog))
        elif dialog:
            dialog.reject()
        elif menu:
            menu.close()
            if isinstance(menu, QMenu) and menu.actions():
                QTimer.singleShot(0, chosen := self.pick(menu.actions()), chosen.trigger)

    def fill_in(self, dialog):
        if dialog is not QApplication.activeModalWidget():
            return
        if isinstance(dialog, QFileDialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.file_for(dialog)))
            dialog.accept()
            return
        for field in self.in_sight(QLineEdit, QPlainTextEdit, within=dialog):
            field.selectAll()
            QTest.keyClicks(field, self.pick(["", "2", "Is $w$ {train_error}?"]))
        for field in dialog.findChildren(QSpinBox):
            field.setValue(self.pick([1, 2]))
        for field in self.in_sight(Choice, within=dialog):
            field.setCurrentIndex(self.random.randrange(field.count()))
        dialog.findChild(QDialogButtonBox).accepted.emit()

    def file_for(self, dialog):
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            (empty := self.folder / f"folder {self.random.randrange(50)}").mkdir(exist_ok=True)
            return empty if "Homework" in dialog.windowTitle() else self.folder / "shapes"
        if suffix := dialog.defaultSuffix():
            return self.some_file(self.pick(["png", "svg", "pdf"]) if suffix == "png" else suffix)
        if "Lesson" in dialog.windowTitle():
            return self.some_file("toml")
        return self.pick([self.some_file(), self.pick(self.sources[:-1])])

    def some_file(self, suffix="nnviz"):
        return self.folder / f"{self.random.randrange(3)}.{suffix}"

    def damaged(self, original):
        path = original.with_stem("damaged")
        path.write_bytes(foreign(damaged(original, self.random.randrange(10**9))))
        return path

    def in_sight(self, *kinds, within=None):
        found = [w for kind in kinds for w in (within or self.window).findChildren(kind)]
        return [widget for widget in found if widget.isVisible() and widget.isEnabled()]

    def spot_in(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def drag(self, widget):
        points = self.spot_in(widget), self.spot_in(widget)
        QTest.mouseMove(widget, points[0])
        QTest.mousePress(widget, LEFT, NO_KEYS, points[0])
        if self.random.random() < 0.2:  # The other hand is on the keys.
            self.pick([self.undo, self.open_something])()
            self.is_two_handed = True
        QTest.mouseMove(widget, end := self.pick(points))
        QTest.mouseRelease(widget, LEFT, NO_KEYS, end)

    def fill(self, field):
        if isinstance(field, Number):
            self.type(field, self.pick(TYPED))
        elif isinstance(field, Switch):
            field.click()
        elif field and field.count():
            self.choose(field, field.itemText(self.random.randrange(field.count())))

    def write_in(self, field):
        field.setFocus()
        field.selectAll()
        text = self.pick(WRITTEN)
        field.insert(text) if isinstance(field, QLineEdit) else field.insertPlainText(text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        field.clearFocus()

    def choose_from(self, menu):
        menu.aboutToShow.emit()
        actions = [action for action in menu.actions() if action.isEnabled() and action.text()]
        if action := self.pick(actions or [None]):
            self.choose_from(action.menu()) if action.menu() else action.trigger()

    def bar_menu(self, text):
        menus = self.window.menuBar().findChildren(QMenu)
        return next(menu for menu in menus if menu.title().replace("&", "") == text)

    # What it may do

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
        self.do(self.pick(["undo", "undo", "redo"]))

    def slide(self):
        self.drag(self.pick([self.find("timeline"), *self.in_sight(QSlider)]))

    def press_a_button(self):
        within = self.pick([self.window, self.window, self.window.stage])
        buttons = self.in_sight(QAbstractButton, within=within) or self.in_sight(QAbstractButton)
        button = self.pick(buttons)
        button.showMenu() if hasattr(button, "showMenu") and button.menu() else button.click()

    def command(self):
        names = [name for name in self.window.commands if not name.startswith("lesson_")]
        self.do(self.pick(sorted(set(names) - {"quit", "manual"})))

    def turn_to_a_view(self):
        view = self.pick([view for panel in self.window.stage.panels for view in panel.offered])
        self.window.stage.reveal(view.id)
        self.qtbot.wait(self.pick([1, 1, 60]))  # Some views ask another thread.
        self.touch(view)

    def touch_a_view(self):
        self.touch(self.pick(self.in_sight(View) or self.window.stage.views))

    def touch(self, view):
        if not view.isVisible():
            return
        widget = view.childAt(self.spot_in(view)) or view
        if isinstance(widget, QAbstractScrollArea):
            widget = widget.viewport()
        spot, chance = self.spot_in(widget), self.random.random()
        on_screen = widget.mapToGlobal(spot)
        if chance < 0.1:
            QTest.mouseDClick(widget, LEFT, NO_KEYS, spot)
        elif chance < 0.25:
            QTest.mouseClick(widget, Qt.MouseButton.RightButton, NO_KEYS, spot)
            QApplication.sendEvent(
                widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, spot, on_screen)
            )
        elif chance < 0.35:
            turn = QPoint(), QPoint(0, self.pick([-120, 120])), Qt.MouseButton.NoButton, NO_KEYS
            QApplication.sendEvent(
                widget, QWheelEvent(spot, on_screen, *turn, Qt.ScrollPhase.NoScrollPhase, False)
            )
        else:
            self.drag(widget)

    def open_something(self):
        table = self.folder / "table.csv"
        table.write_text(self.pick(TABLES))
        made, example = self.pick(self.sources), self.pick(list(files.EXAMPLES))
        source = self.pick([table, self.some_file(), made, made, example, example])
        self.window.file_commands.open(str(source))
        self.qtbot.wait(self.pick([0, 20]))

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
        self.pick([self.window.teacher.end, *3 * [lambda: self.do("escape")]])()

    def export(self):
        self.choose_from(self.bar_menu("Export")) if self.random.random() < 0.8 else self.do(
            "homework"
        )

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
    Monkey.write: 4,
    Monkey.work_in_a_table: 4,
    Monkey.play: 15,
    Monkey.press_a_button: 16,
    Monkey.turn_to_a_view: 9,
    Monkey.touch_a_view: 12,
    Monkey.undo: 8,
    Monkey.slide: 8,
    Monkey.command: 7,
    Monkey.open_something: 5,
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
    Monkey.back_out: 5,
    Monkey.export: 1.5,
    Monkey.read_the_manual: 0.2,
    Monkey.resize: 0.5,
    Monkey.close: 0.3,
}
