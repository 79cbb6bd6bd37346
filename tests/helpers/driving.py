"""Works the real window with mouse and keys, as a user would."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QWidget

from nnviz.experiment.undo import Work

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def drop_on(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = QPointF(widget.rect().center()), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS
    QApplication.sendEvent(widget, QDragEnterEvent(*how))
    QApplication.sendEvent(widget, QDropEvent(*how))


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.session, self.qtbot = window, window.session, qtbot

    @property
    def run(self):
        return self.session.run

    @property
    def theme(self):
        return self.session.look.theme

    @property
    def message(self):
        return self.find("message").text()

    @property
    def epoch(self):
        return int(self.find("epoch_label").text().split()[1].replace(",", ""))

    @property
    def headline(self):
        lines = self.window.stage.output.above.describe(QPointF()).splitlines()
        return dict(line.split(": ") for line in lines)

    def find(self, name):
        """The widget with this object name or accessible name, preferring one in sight."""
        named = (w for w in self.widgets() if name in (w.objectName(), w.accessibleName()))
        return max(named, key=QWidget.isVisible)

    def widgets(self):
        """Those in the window, and those of the views that are outside it for now."""
        views = (view for view in self.window.stage.views if not view.parent())
        tops = self.window, *(part for view in views for part in (view, view.tools))
        return [widget for top in tops for widget in (top, *top.findChildren(QWidget))]

    def button(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        return next(b for b in buttons if b.isVisible() and b.text().replace("&", "") == text)

    def click(self, widget, point=None):
        widget = self.button(widget) if isinstance(widget, str) else widget
        QTest.mouseClick(
            widget, LEFT, NO_KEYS, point.toPoint() if point else widget.rect().center()
        )
        QApplication.processEvents()

    def hover(self, widget, point):
        kind, none = QMouseEvent.Type.MouseMove, Qt.MouseButton.NoButton
        on_screen = widget.mapToGlobal(point)
        QApplication.sendEvent(widget, QMouseEvent(kind, point, on_screen, none, none, NO_KEYS))

    def press(self, keys):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        QTest.keySequence(self.window.focusWidget() or self.window, QKeySequence(keys))
        QApplication.processEvents()

    def do(self, action):
        """Choose a menu's command."""
        self.window.findChild(QAction, action).trigger()
        QApplication.processEvents()

    def menu(self, *texts):
        """Go down through the menus, and choose the last entry."""
        menu = self.window.menuBar()
        for text in texts:
            action = next(a for a in menu.actions() if a.text().replace("&", "") == text)
            if menu := action.menu():
                menu.aboutToShow.emit()
        action.trigger()
        QApplication.processEvents()

    def type(self, field, text):
        field = self.find(field) if isinstance(field, str) else field
        assert field.isVisible()
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Backspace)
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        QApplication.processEvents()

    def choose(self, box, text):
        box = self.find(box) if isinstance(box, str) else box
        assert box.isVisible()
        assert box.findText(text) >= 0
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
        QApplication.processEvents()

    def open(self, source):
        self.window.file_commands.open(str(source))
        self.settle()

    def show(self, run):
        self.session.open(Work(run, "Test"), keep_unsaved=False)
        self.settle()

    def drop(self, path):
        drop_on(self.window, path)
        self.settle()

    def answer(self, *replies):
        """Reply to the next dialogs: a path to a file dialog, and a button's text to any other."""
        timer, replies = QTimer(self.window, interval=5), list(replies)

        def reply():
            if dialog := QApplication.activeModalWidget():
                given = replies.pop(0)
                if not replies:
                    timer.stop()
                if isinstance(dialog, QFileDialog):
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(given))
                    dialog.accept()
                else:
                    self.button(given, dialog).click()

        timer.timeout.connect(reply)
        timer.start()
        return replies  # Empty once all have been asked for.

    def wait_until(self, holds):
        self.qtbot.waitUntil(lambda: bool(holds()), timeout=60_000)

    def settle(self):
        self.wait_until(lambda: not (self.session.busy or self.window.file_commands.loader.busy))
        self.wait_until(lambda: self.session.answered is self.session.run)
        QApplication.processEvents()

    def train(self, epochs):
        for _ in range(epochs):
            self.session.step()
        self.settle()

    def play_through(self, speed="max"):
        self.session.set_speed(speed)
        self.click("Play")
        self.settle()

    def view(self, title):
        """Bring a view to the front by its tab."""
        named = [view for view in self.window.stage.views if view.title == title]
        view = max(named, key=lambda view: view.suits(self.run.setup))
        if not view.isVisible():
            self.click(title)
        return view

    def click_plot(self, plot, x, y):
        spot = plot.canvas.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))
        self.click(plot.canvas.viewport(), QPointF(spot))
