"""What is open in a window, and the one way to change it.

The run on screen is the truth. An edit applies to it at once, and the worker goes on from the
result; whatever the worker had trained beyond the screen is dropped, and trained again.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot

from nnviz.engine.arrays import Array
from nnviz.experiment import edits, pins
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import Stop, goal, stopping_point
from nnviz.experiment.undo import UndoStack, UndoStep, Work
from nnviz.gui.state.saver import Saver
from nnviz.gui.state.worker import FRAME_SECONDS, Job, Snapshot, Worker
from nnviz.gui.toolkit.theme import Look
from nnviz.insight.view_state import OptionValue, ViewState
from nnviz.problems import InputError

# From so many rows, or so many products in answering them, making data ready is slow.
MANY_ROWS, MANY_PRODUCTS = 200_000, 2_000_000_000


@dataclass(frozen=True)
class Selection:
    """A neuron, or with a `source` one of its weights."""

    layer: int
    neuron: int
    source: int | None = None


class Session(QObject):
    changed = Signal()  # The run is another one: a frame of training, or an edit.
    switched = Signal()  # Anything but the training itself: settings, playing, undo, saving.
    opened = Signal()  # Other work, and not another version of the same. `switched` follows.
    views_changed = Signal()
    job_given = Signal()  # It may have become `busy`, or ceased to be.
    slow_edit_wanted = Signal(str, object)  # Its text and its change, for another thread.
    problem = Signal(str)
    remarked = Signal(str)  # What an edit did to the weights.
    saved = Signal(object)  # To this path.
    engine_ready = Signal()
    closing = Signal()  # Any other threads must stop now.

    def __init__(self, parent: QObject, work: Work) -> None:
        super().__init__(parent)
        self.work, self.steps, self.look = work, UndoStack(), Look()
        self.playing = self.compiled = False
        self.views = ViewState()
        self.answered = work.run  # The run or, while its answers are awaited, the one before.
        self.selection: Selection | None = None
        self.probe: Array | None = None  # An input that the user is trying the network on.
        self._job: Job | None = None
        self._stop_at = Stop(0)
        self._sought: int | None = None
        self._gesture: object = None
        self.saver = Saver(self)
        self.saver.written.connect(self._on_written)
        self.saver.failed.connect(self.problem)

        self._worker = Worker(self, work.run)
        self._worker.trained.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._worker.compiled.connect(self._on_compiled)
        self._worker.failed.connect(self._on_failure)
        self._frame = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._frame.timeout.connect(self._worker.drawn)
        self._hold = QTimer(self, singleShot=True, interval=250)
        self._hold.timeout.connect(self._on_let_go)

    def start(self) -> None:
        """Call once everything that shows the session is connected to it."""
        self._become(self.work)
        self._worker.start()

    def close(self) -> None:
        self.pause()
        self.closing.emit()
        self._worker.close()
        self.saver.close()

    @property
    def run(self) -> Run:
        return self.work.run

    @property
    def busy(self) -> bool:
        """Is the worker playing, stepping or rewinding?"""
        return self._job is not None

    @property
    def awaits_engine(self) -> bool:
        """Must what the user asked for wait until the engine is compiled?"""
        return self.busy and not self.compiled

    @property
    def wanted_epoch(self) -> int:
        """The epoch on screen, or the one that a rewind is on its way to."""
        return self.run.epoch if self._sought is None else self._sought

    @property
    def epoch_progress(self) -> float:
        """How much of the next epoch the worker has done, from 0 to 1."""
        return self._worker.progress if self.busy else 0.0

    # Training

    def play(self) -> None:
        self.playing, self._stop_at = True, stopping_point(self.run)
        self._become(self.work)

    def train_on(self) -> None:
        """For new data at the stopping point: play for as many epochs again."""
        self.playing, self._stop_at = True, goal(self.run, self.run.setup.training.epochs)
        self._become(self.work)

    def pause(self) -> None:
        self.playing = False
        self._become(self.work)

    def step(self) -> None:
        stepping = self._job is not None and not self.playing and self._sought is None
        until = (self._job.stop.epoch if self._job and stepping else self.run.epoch) + 1
        self.pause()
        self._give(Job(self.run, Stop(until)))

    def hold(self) -> None:
        """For a hand that is moving: its edits then share an epoch, and so merge into one event."""
        if self.playing:
            self._hold.start()

    def seek(self, epoch: int) -> None:
        """Show the run as it was at an epoch, by replaying it from the keyframe before."""
        if self.playing:
            self.pause()
        is_seeking = self._sought is not None
        self._sought = epoch = min(max(epoch, 0), self.run.furthest)
        # In a long run a keyframe is within a pixel or two, and can be shown without any wait.
        short = epoch - self.run.on_the_way_to(epoch).epoch
        is_near = short < min(abs(epoch - self.run.epoch), self.run.furthest / 200)
        if is_near or not is_seeking:  # Or a moving mouse would never let a replay show anything.
            self._replay(epoch, 6 * FRAME_SECONDS if is_near else FRAME_SECONDS)
        if is_near and self._job:
            self._take(Snapshot(self._job, self._job.run, done=False))

    def set_speed(self, speed: float | str) -> None:
        """Part of watching: not a step to undo, and no reason to save an example."""
        self._become(replace(self.work, run=edits.with_about(self.run, speed=speed)))

    def set_views(self, views: ViewState) -> None:
        if views != self.views:
            self.views = views
            self.views_changed.emit()

    def set_options(self, view: str, **changes: OptionValue | None) -> None:
        self.set_views(self.views.with_options(view, changes))

    def select(self, selection: Selection | None) -> None:
        self.selection = selection
        self.changed.emit()

    def try_input(self, inputs: Array | None) -> None:
        self.probe = inputs
        self.changed.emit()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Bad input ends the block, and the strip says what is wrong with it."""
        try:
            yield
        except InputError as error:
            self.problem.emit(str(error))

    # Editing

    def edit_data(self, text: str, change: Callable[[Run], Run]) -> None:
        """An edit that starts training again, on rows that must first be made ready."""
        setup = self.run.setup
        is_slow = len(setup.data.parts) >= MANY_ROWS or setup.answering_cost >= MANY_PRODUCTS
        (self.slow_edit_wanted.emit if is_slow else self.edit)(text, change)

    def refuse(self, why: str) -> None:
        self.switched.emit()  # The editors go back to what is true.
        self.problem.emit(why)

    def edit(self, text: str, change: Callable[[Run], Run], gesture: object = None) -> bool:
        """Make a change that can be undone, or say why not. A gesture's edits undo together."""
        try:
            run = change(self.run)
        except InputError as error:
            self.refuse(str(error))
            return False
        if run is self.run:
            self.switched.emit()
            return True
        # Reset only plays the same thing again, which does not make an example worth saving.
        edited = self.work.edited or change is not edits.reset
        work = replace(self.work, run=run, edited=edited, revision=object())
        if gesture is None or gesture != self._gesture:
            self.steps.push(UndoStep.between(text, self.work, work))
        self._gesture = gesture
        if run.epoch < self.run.epoch or not run.finished:
            self._stop_at = stopping_point(run)
        elif not self.run.finished:  # The edit moved the stopping point behind us.
            self.playing = False
        has_new_patience = run.setup.training.patience != self.run.setup.training.patience
        known = {event.state for event in self.run.events}
        self._become(work)
        if run.events and run.events[-1].note and run.events[-1].state not in known:
            self.remarked.emit(run.events[-1].note)
        if has_new_patience and run.out_of_patience:
            self.seek(run.final_epoch)
        return True

    def open(self, work: Work, keep_unsaved: bool = True, takes_pins: bool = True) -> None:
        """Switch to other work. Undo comes back to this."""
        if work.is_example and takes_pins:  # Two examples may be two networks for one task.
            earlier = [self.run, *(aside.run for aside in reversed(self.steps.set_aside()))]
            work = replace(work, run=pins.with_pins_from(work.run, earlier))
        text = f"Open {work.name}"
        if self.unsaved and not keep_unsaved:
            self.steps.push(UndoStep(text, self.work))
        else:
            self.steps.push(UndoStep.between(text, self.work, work, self.unsaved))
        self.saver.note_opened(work)
        self._go_to(work)
        self._worker.prepare(work.run)  # Compiling takes seconds, so it begins before Play.

    def return_to(self, work: Work) -> None:
        """Switch to work that was open before, and is as saved or unsaved as it was then."""
        if work.origin is not self.work.origin:
            self.steps.take_up(work)
            self.steps.push(UndoStep.between(f"Open {work.name}", self.work, work, self.unsaved))
        self._go_to(work)

    def revise(self, text: str, work: Work) -> None:
        """Put another version of the open work in its place."""
        work = replace(work, revision=object())
        self.steps.push(UndoStep.between(text, self.work, work))
        self._go_to(work)

    def undo(self) -> None:
        if self.steps.past:
            self._go_to(self.steps.undo(self.work, self.unsaved))

    def redo(self) -> None:
        if self.steps.future:
            self._go_to(self.steps.redo(self.work, self.unsaved))

    # Saving

    @property
    def unsaved(self) -> bool:
        return self.saver.is_unsaved(self.work)

    @Slot(object)
    def _on_written(self, work: Work) -> None:
        self.steps.rename(work)
        if work.origin is self.work.origin:
            self.work = self.work.filed_like(work)
        self.saved.emit(work.path)
        self.switched.emit()
        self.changed.emit()

    # The worker

    def _go_to(self, work: Work) -> None:
        self.playing, self._gesture = False, None
        self._become(work)

    def _become(self, work: Work) -> None:
        self._unselect_unless_in(work.run)
        if work.run.setup.task.features[:2] != self.run.setup.task.features[:2]:
            self.probe = None
        is_other, self.work, self._sought = work.origin is not self.work.origin, work, None
        speed = math.inf if work.run.about.speed == "max" else work.run.about.speed
        trains = self.playing and not self._hold.isActive()
        self._give(Job(work.run, self._stop_at, speed) if trains else None)
        if is_other:
            self.opened.emit()
        self.switched.emit()
        self.changed.emit()

    def _unselect_unless_in(self, run: Run) -> None:
        """In a network of another shape, the selected neuron would be another one, or none."""
        if self.selection and not run.setup.has_shape_of(self.run.setup):
            self.selection = None

    def _give(self, job: Job | None) -> None:
        self._job = job
        self._worker.give(job)
        self.job_given.emit()

    def _replay(self, epoch: int, quiet_seconds: float = FRAME_SECONDS) -> None:
        job = Job(self.run.on_the_way_to(epoch), Stop(epoch), quiet_seconds=quiet_seconds)
        if job.run.epoch < epoch:
            self._give(job)
        else:
            self._become(replace(self.work, run=job.run))

    @Slot(object)
    def _show(self, snapshot: Snapshot) -> None:
        # It fires after the painting that this frame is about to ask for, when the next is due.
        self._frame.start(max(int(1000 * (FRAME_SECONDS - snapshot.answering_seconds)) - 1, 1))
        if snapshot.job is self._job:
            self._take(snapshot)

    def _take(self, snapshot: Snapshot) -> None:
        before, was_unsaved, sought = self.run, self.unsaved, self._sought
        self._unselect_unless_in(snapshot.run)
        self.work = replace(self.work, run=snapshot.run)
        is_overtaken = sought not in (None, snapshot.job.stop.epoch)
        if snapshot.done and not is_overtaken:
            self.pause()
            return
        if self.run.setup is not before.setup or was_unsaved != self.unsaved:
            self.switched.emit()
        self.changed.emit()
        if sought is not None and is_overtaken:
            self._replay(sought)

    @Slot()
    def _on_let_go(self) -> None:
        if self.playing:
            self._become(self.work)

    @Slot(bool)
    def _on_compiled(self, is_compiled: bool) -> None:
        self.compiled = is_compiled
        if is_compiled:
            self.engine_ready.emit()
        self.switched.emit()

    @Slot(object)
    def _on_failure(self, error: Exception) -> None:
        self.pause()
        raise error
