"""Does random things in the real window, and checks after each that it is still sound.

NNVIZ_MONKEY_STEPS and NNVIZ_MONKEY_SEED make a longer run, or another one. With -rP, it prints
what it has reached, and what it has missed.
"""

import gc
import os
import socket
from collections import Counter, deque
from dataclasses import replace

import monkey
import numpy as np
import pytest
from huggingface_hub import constants
from PySide6.QtWidgets import QApplication
from random_driving import FOREIGN
from small_examples import shrink_examples

from nnviz.data import task_cells
from nnviz.data.tasks import KINDS
from nnviz.engine import kinds
from nnviz.experiment import edits, files, undo
from nnviz.experiment.trainer import rewound, trained
from nnviz.export.formats import FORMATS
from nnviz.gui.state import session
from nnviz.gui.views.base import View

STEPS = int(os.environ.get("NNVIZ_MONKEY_STEPS", "200"))
SEED = int(os.environ.get("NNVIZ_MONKEY_SEED", "0"))
known_rows = deque(maxlen=20)


def rows_of(run):
    task = run.setup_at(run.furthest).task
    if not any(known is task for known, _ in known_rows):
        known_rows.append((task, rows_in(task)))
    return next(rows for known, rows in known_rows if known is task)


def rows_in(task):
    if task.gives == "tokens":
        return Counter([task.text])
    if task.is_pictures:  # Writing every pixel as a cell would take minutes.
        labels = getattr(task, "labels", None) or [None] * len(task.inputs)
        return Counter(zip(map(bytes, task.inputs[:400]), labels, strict=False))
    columns = range(len(task_cells.header(task)))
    return Counter(
        tuple(task_cells.cell(task, row, column) for column in columns)
        for row in range(min(task_cells.length(task), 400))
    )


def pins_of(run):
    return {(pin.name, pin.run.state.parameters.tobytes()) for pin in run.pins}


def can_replay(run):
    """Exactly, and quickly."""
    if FOREIGN in run.about.title:
        return False
    setups = run.start, *(event.setup for event in run.events)
    rows = run.furthest * max(setup.rows_per_epoch for setup in setups)
    return rows * max(setup.cost for setup in setups) < 3e7


def rewinds_to(run, trained_run):
    epoch = trained_run.epoch
    starts = run.first_model.parameters, trained_run.first_model.parameters
    if run.furthest < epoch or not np.array_equal(*starts):
        return False
    return np.array_equal(rewound(run, epoch).state.parameters, trained_run.state.parameters)


class CarefulMonkey(monkey.Monkey):
    """It checks that its data, pins and trained weights can always be got back."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.trained = []  # Work whose weights must still be within reach.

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
        if run.epoch and can_replay(run) and not is_set_by_hand:
            self.trained.append(self.session.work)

    def check(self):
        run = self.run
        assert self.lasting("epoch_label").text().split()[1] == f"{run.epoch:,}"
        assert run.epoch <= run.furthest
        assert np.isfinite(run.state.parameters).all()
        assert self.window.isWindowModified() == self.session.unsaved
        if can_replay(run) and self.random.random() < 0.2:  # It replays from its start.
            start = replace(run, keyframes=run.keyframes[:1]).arrived_at(run.keyframes[0])
            assert np.array_equal(trained(start, run.epoch).state.parameters, run.state.parameters)

    def reached(self):
        run, window, task = self.run, self.window, self.run.setup.task
        yield from (type(view).__name__ for view in self.in_sight(View))
        yield from (task.kind, f"{task.split} split", *run.setup.net.kind_names)
        states = {
            "autoencoder": task.is_autoencoder,
            "pretrained": task.frozen_part,
            "fine-tuned": task.learned_rows is not None,
            "augmented": getattr(task, "augment", None),
            "groups": getattr(task, "groups", None) is not None,
            "silenced head": any(layer.silenced_heads for layer in run.setup.layers),
            "lines": getattr(task, "lines", None),
            "merges": getattr(task, "merges", None),
            "skip": run.setup.net.skips is not None,
            "single precision": run.setup.training.precision == "single",
            "validation": len(run.setup.data.validation_rows),
            "dropout": run.setup.has_dropout,
            "schedule": run.setup.training.rate_varies,
            "clipping": run.setup.training.clip,
            "change of shape": any(event.state for event in run.events),
            "what if": window.stage.comparison.setting,
            "cross-validation": window.stage.comparison.folds.busy,
            "preview": window.preview.isVisible(),
            "lesson": window.teacher.lesson and not window.teacher.is_aside,
            "presenting": window.presenter.is_on,
        }
        yield from (name for name, holds in states.items() if holds)


def all_there_is(window):
    views = {type(view).__name__ for view in window.stage.views}
    exports = {f"export_{kind.name}" for kind in FORMATS}
    return {*views, *exports, *window.commands, *KINDS, *(kind.name for kind in kinds.KINDS)}


HABITS = monkey.HABITS | {CarefulMonkey.go_back_and_change: 4, CarefulMonkey.save: 2}


@pytest.fixture
def small_examples(monkeypatch, tmp_path):
    if SEED % 10 != 9:  # Every tenth run has them at their full size.
        shrink_examples(tmp_path / "examples", monkeypatch)


@pytest.fixture
def no_connection(monkeypatch, tmp_path):
    """A download fails at once, as if there were no connection. Nothing else may try to connect."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    tried = []

    def refuse(*arguments, **_):
        tried.append(arguments)
        raise OSError("The tests make no connection.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert tried == []


@pytest.mark.timeout(120 + 3 * STEPS)
@pytest.mark.usefixtures("small_examples", "no_connection")
@pytest.mark.slow
def test_random_use(ui, tmp_path, monkeypatch):
    """pytest-qt fails this on any exception in the window, and `ui` on any thread left over."""
    monkeypatch.setattr(undo, "MOST_STEPS", 6)  # So that Undo forgets, as on a large table.
    monkeypatch.setattr(undo, "LARGE_TABLE", 0)
    monkeypatch.setattr(session, "MANY_ROWS", 250)  # So that some edits go to another thread.
    ui.session.engine_ready.connect(gc.freeze)  # As `app.launch` does.
    user, reached, moves = CarefulMonkey(ui.window, ui.qtbot, tmp_path, SEED), Counter(), []
    try:
        for habit in user.random.choices(list(HABITS), list(HABITS.values()), k=STEPS):
            before = user.session.work
            moves.append(habit.__name__)
            habit(user)
            QApplication.processEvents()
            user.check()
            user.check_nothing_is_lost(before)
            reached.update({*user.reached()})
    finally:
        user.timer.stop()
        user.window.file_commands.loader.cancel()  # Nobody is left to answer what it would ask.
        ui.window, ui.session = user.window, user.session
        reached += user.tried
        reached.update(path.suffix for path in tmp_path.glob("?.*"))
        reached["sheets of homework"] = len(list(tmp_path.glob("*/sheets")))
        print(f"{len(moves):,} steps, ending with {moves[-8:]}. Reached: {dict(reached)}")
        print("Undo has:", [step.text for step in user.session.steps.past[-8:]])
        print("Missed:", sorted(all_there_is(user.window) - reached.keys()))
