"""Works the real window at random: any spot, any value, and any reply to a dialog."""

import random
import re
from collections import Counter

from damage import SUMS, WORDS, damaged, originals
from drawing import shapes_folder
from driving import LEFT, NO_KEYS, Driver
from made_up_weights import weights_folder
from making import NAMES
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSpinBox,
)

from nnviz.gui.toolkit.fields import Choice, Number, Switch

TYPED = "0", "1", "2", "3", "7", "20", "0.5", "0,01", "0.0001", "-1", "1e30", "", "x"
TABLES = (
    "a,b,c\n" + "".join(f"{n % 7},{'xyz'[n % 3]},{'pq'[n % 2]}\n" for n in range(30)),
    "".join(f"{n};{n * n},5;{n % 4}\n" for n in range(25)),
    "v\n1\n2\n4\n8\n16\n32\n",
    "a,b\n1,2\n3\n",
    "The cat sat on the mat, and the dog sat on the log. Then it began to rain.\n",
    SUMS,
    WORDS,
    "day,patient,y\n" + "".join(f"2024-01-{n + 1:02},p{n % 6},{n * n % 7}\n" for n in range(28)),
)
WRITTEN = *TYPED, *TABLES, *NAMES, "1, 2", "3 1 4 1 5 9 2 6 ? 3", "$x^2$ is {train_error}", "{"
WRITTEN += "12+3=", "=", "em", "\n", "12345678=87654321" * 9
FOREIGN = "Foreign"


def foreign(content):
    """Marks a run that need not replay bit for bit: it is damaged, or from another computer."""
    return content.replace(b'"title": "', f'"title": "{FOREIGN} '.encode(), 1)


def name_of(control):
    return control.objectName() or control.text().replace("&", "") or control.toolTip()


class RandomDriver(Driver):
    def __init__(self, window, qtbot, folder, seed):
        super().__init__(window, qtbot)
        self.folder, self.random = folder, random.Random(seed)
        self.pick, self.tried = self.random.choice, Counter()
        self.sources = [
            *originals(folder / "sources"),
            shapes_folder(folder / "shapes", 4, side=24),  # Large enough to pass for photos.
        ]
        for path in (folder / "sources").glob("version-*"):
            path.write_bytes(foreign(path.read_bytes()))
        self.latest = self.sources[0]  # The file that was last opened.
        self.found = {}
        self.is_two_handed = False
        self.has_let_go = False  # Has it, in this move, knowingly given something up?
        self.timer = QTimer(interval=1, timeout=self.reply)
        self.timer.start()

    def pick_new(self, options, name=str):
        """What has seldom been tried is likelier, so that a run of some length reaches it all."""
        weights = [(1 + self.tried[name(option)]) ** -2 for option in options]
        [chosen] = self.random.choices(options, weights)
        self.tried[name(chosen)] += 1
        return chosen

    def lasting(self, name):
        """As `find`, which is slow, for a widget that lasts as long as its window."""
        if (self.window, name) not in self.found:
            self.found[self.window, name] = self.find(name)
        return self.found[self.window, name]

    def wait_until(self, holds):
        """With patience for a compile, on a busy machine."""
        self.qtbot.waitUntil(lambda: bool(holds()), timeout=240_000)

    def do(self, action):
        self.tried[action] += 1
        super().do(action)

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
                chosen = self.pick_new(menu.actions(), name_of)
                QTimer.singleShot(0, chosen, chosen.trigger)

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
        if "safetensors" in dialog.windowTitle() and self.random.random() < 0.8:
            return weights_folder(self.folder / "weights")
        if re.search("Answers|Fine-Tune", dialog.windowTitle()):  # Few others would suit the run.
            is_for_folder = dialog.fileMode() == QFileDialog.FileMode.Directory
            if self.latest.is_dir() == is_for_folder and self.random.random() < 0.8:
                return self.latest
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
        if action := actions and self.pick_new(actions, name_of):
            self.choose_from(action.menu()) if action.menu() else action.trigger()

    def bar_menu(self, text):
        menus = self.window.menuBar().findChildren(QMenu)
        return next(menu for menu in menus if menu.title().replace("&", "") == text)
