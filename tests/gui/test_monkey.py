"""Does random things in the real window, and checks after each that it is still sound.

NNVIZ_MONKEY_STEPS and NNVIZ_MONKEY_SEED make a longer run, or another one.
"""

import os
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from driving import LEFT, NO_KEYS, Driver
from PySide6.QtCore import QEvent, QPoint, QThread, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox

from nnviz.data import task_cells
from nnviz.experiment import edits, files, undo
from nnviz.experiment.trainer import rewound, trained
from nnviz.gui import app
from nnviz.gui.toolkit.fields import Choice, Number, Switch
from nnviz.gui.toolkit.widgets import Button
from nnviz.gui.views.plot import Plot

STEPS = int(os.environ.get("NNVIZ_MONKEY_STEPS", "300"))
SEED = int(os.environ.get("NNVIZ_MONKEY_SEED", "0"))
TYPED = "0", "1", "2", "3", "7", "20", "0.5", "0,01", "0.0001", "-1", "1e30", "", "x"
TABLES = (
    "a,b,c\n" + "".join(f"{n % 7},{'xyz'[n % 3]},{'pq'[n % 2]}\n" for n in range(30)),
    "".join(f"{n};{n * n},5;{n % 4}\n" for n in range(25)),
    "v\n1\n2\n4\n8\n16\n32\n",
    "a,b\n1,2\n3\n",
    "The cat sat on the mat, and the dog sat on the log. Then it began to rain.\n",
)


def rows_of(run):
    task = run.setup_at(run.furthest).task
    if task.is_text:
        return Counter([task.text])
    if task.is_pictures:  # Writing every pixel as a cell would take minutes.
        labels = getattr(task, "labels", [None] * len(task.inputs))
        return Counter(zip(map(bytes, task.inputs[:400]), labels, strict=False))
    columns = range(len(task_cells.header(task)))
    return Counter(
        tuple(task_cells.cell(task, row, column) for column in columns)
        for row in range(min(task_cells.length(task), 400))
    )


def pins_of(run):
    return {(pin.name, pin.run.state.parameters.tobytes()) for pin in run.pins}


def is_quick_to_replay(run):
    return run.furthest * run.setup.rows_per_epoch * len(run.initial) < 3e7


def rewinds_to(run, trained_run):
    epoch = trained_run.epoch
    starts = run.first_model.parameters, trained_run.first_model.parameters
    if run.furthest < epoch or not np.array_equal(*starts):
        return False
    return np.array_equal(rewound(run, epoch).state.parameters, trained_run.state.parameters)


class Monkey(Driver):
    def __init__(self, window, qtbot, folder):
        super().__init__(window, qtbot)
        self.folder, self.random = folder, random.Random(SEED)
        self.pick = self.random.choice
        self.trained = []  # Work whose weights must still be within reach.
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
        elif isinstance(dialog, QFileDialog) and self.random.random() < 0.7:
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.some_file()))
            # Later, since it may ask a question of its own. By then another reply may have closed
            # it, and Qt crashes if a closed dialog is deleted while it asks.
            QTimer.singleShot(0, dialog, lambda: dialog.isVisible() and dialog.accept())
        elif dialog:
            dialog.reject()
        elif menu:
            menu.close()
            if isinstance(menu, QMenu) and menu.actions():
                QTimer.singleShot(0, chosen := self.pick(menu.actions()), chosen.trigger)

    def some_file(self):
        return self.folder / f"{self.random.randrange(3)}.nnviz"

    def in_sight(self, *kinds):
        found = [w for kind in kinds for w in self.window.findChildren(kind)]
        return [widget for widget in found if widget.isVisible() and widget.isEnabled()]

    def drag(self, widget):
        width, height = max(widget.width(), 1), max(widget.height(), 1)
        points = [QPoint(*map(self.random.randrange, (width, height))) for _ in range(2)]
        QTest.mouseMove(widget, points[0])
        QTest.mousePress(widget, LEFT, NO_KEYS, points[0])
        if self.random.random() < 0.2:  # The other hand is on the keys.
            self.pick([self.undo, self.open_something])()
            self.is_two_handed = True
        QTest.mouseMove(widget, end := self.pick(points))
        QTest.mouseRelease(widget, LEFT, NO_KEYS, end)

    # What it may do

    def edit(self):
        field = self.pick(self.in_sight(Choice, Number, Switch) or [None])
        if isinstance(field, Number):
            self.type(field, self.pick(TYPED))
        elif isinstance(field, Switch):
            field.click()
        elif field and field.count():
            self.choose(field, field.itemText(self.random.randrange(field.count())))

    def play(self):
        self.do(self.pick(["play", "play", "step"]))
        self.qtbot.wait(self.pick([0, 5, 30]))

    def undo(self):
        self.do(self.pick(["undo", "undo", "redo"]))

    def slide(self):
        self.drag(self.find(self.pick(["timeline", "timeline", "speed"])))

    def press_a_button(self):
        button = self.pick(self.in_sight(Button))
        button.showMenu() if button.menu() else button.click()

    def command(self):
        self.do(self.pick(sorted(set(self.window.commands) - {"quit", "manual"})))

    def touch_a_view(self):
        view = self.pick(self.window.stage.panels).view
        if view.isVisible():
            self.drag(view.canvas.viewport() if isinstance(view, Plot) else view)

    def open_something(self):
        table = self.folder / "table.csv"
        table.write_text(self.pick(TABLES))
        source = self.pick([table, self.some_file(), self.pick(list(files.EXAMPLES))])
        self.window.file_commands.open(str(source))
        self.qtbot.wait(self.pick([0, 20]))

    def pin(self):
        self.do("pin")

    def add_a_point(self):
        task = self.run.setup.task
        if task.kind not in ("sequence", "text"):
            row = self.random.randrange(len(task.inputs))
            inputs = np.nan_to_num(task.inputs[row]) + (0 if task.categories else 0.01)
            self.session.edit("Add", lambda run: edits.with_point(run, inputs, task.answers[row]))

    def go_back_and_change(self):
        self.do("step")
        self.settle()
        self.pick([self.add_a_point, self.pin])()
        rows, pins = rows_of(self.run), pins_of(self.run)
        self.session.seek(self.random.randint(0, self.run.furthest))
        self.settle()
        rate = self.random.uniform(0.001, 0.1)
        change = self.pick([edits.reset, lambda run: edits.with_training(run, learning_rate=rate)])
        self.session.edit("Change", self.pick([change, change, edits.new_weights]))
        assert (rows_of(self.run), pins_of(self.run)) == (rows, pins)

    def save(self):
        self.do("save")
        if self.session.work.path and not self.session.unsaved:
            saved = files.load(self.session.work.path)
            assert (rows_of(saved), pins_of(saved)) == (rows_of(self.run), pins_of(self.run))

    def close(self):
        if self.window.close():
            assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = app.open_window(self.pick(list(files.EXAMPLES)))
            self.session, self.has_let_go = self.window.session, True

    def within_reach(self):
        """The open run, and those that Undo and Redo lead to."""
        yield self.run
        for step in *reversed(self.session.steps.past), *reversed(self.session.steps.future):
            yield step.unpacked().run

    def check_nothing_is_lost(self, before):
        """`before` is the work that was open before this move."""
        if self.has_let_go:
            self.trained = []
        elif not self.is_two_handed:  # An edit after Undo gives up what was undone.
            rows, pins = rows_of(before.run), pins_of(before.run)
            assert any(rows_of(run) == rows for run in self.within_reach())
            assert any(pins_of(run) >= pins for run in self.within_reach())
        self.has_let_go = self.is_two_handed = False
        # Work that was left in its file is the user's to replace, so Undo may forget it.
        steps = *self.session.steps.past, *self.session.steps.future
        filed = {work.origin for work in (before, *(step.work for step in steps)) if work.path}
        filed.discard(self.session.work.origin)
        self.trained = [work for work in self.trained if work.origin not in filed]
        for work in self.trained[-1:] + self.random.sample(self.trained, len(self.trained) > 0):
            assert any(rewinds_to(run, work.run) for run in self.within_reach())
        run = self.run
        is_set_by_hand = any(e.epoch == run.epoch and e.sets_weights for e in run.events)
        if run.epoch and is_quick_to_replay(run) and not is_set_by_hand:
            self.trained.append(self.session.work)

    def check(self):
        run = self.run
        assert self.epoch == run.epoch <= run.furthest
        assert np.isfinite(run.state.parameters).all()
        assert self.window.isWindowModified() == self.session.unsaved
        if is_quick_to_replay(run) and self.random.random() < 0.2:  # It replays from its start.
            start = replace(run, keyframes=run.keyframes[:1]).arrived_at(run.keyframes[0])
            assert np.array_equal(trained(start, run.epoch).state.parameters, run.state.parameters)


HABITS = {
    Monkey.edit: 20,
    Monkey.play: 15,
    Monkey.press_a_button: 20,
    Monkey.touch_a_view: 15,
    Monkey.undo: 8,
    Monkey.slide: 8,
    Monkey.command: 8,
    Monkey.open_something: 4,
    Monkey.add_a_point: 4,
    Monkey.go_back_and_change: 4,
    Monkey.pin: 3,
    Monkey.save: 2,
    Monkey.close: 0.5,
}


@pytest.mark.timeout(120 + STEPS)
def test_random_use(ui, tmp_path, monkeypatch):
    """pytest-qt fails this on any exception in the window, and `ui` on any thread left over."""
    monkeypatch.setattr(undo, "MOST_STEPS", 6)  # So that Undo forgets, as on a large table.
    monkeypatch.setattr(undo, "LARGE_TABLE", 0)
    monkey = Monkey(ui.window, ui.qtbot, tmp_path)
    try:
        for _ in range(STEPS):
            before = monkey.session.work
            monkey.random.choices(list(HABITS), list(HABITS.values()))[0](monkey)
            QApplication.processEvents()
            monkey.check()
            monkey.check_nothing_is_lost(before)
    finally:
        monkey.timer.stop()
        monkey.window.file_commands.loader.cancel()  # Nobody is left to answer what it would ask.
        ui.window, ui.session = monkey.window, monkey.session
