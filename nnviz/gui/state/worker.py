"""The thread that trains, so that the window never waits for the engine."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QThread, Signal

from nnviz.experiment.run import Run
from nnviz.experiment.trainer import Stop, Trainer

FRAME_SECONDS = 1 / 62.5


@dataclass(frozen=True, eq=False)
class Job:
    """Train a run up to a stop. A new job replaces the one before."""

    run: Run
    stop: Stop
    speed: float = math.inf  # Epochs a second.
    quiet_seconds: float = 0.0  # For this long, only the final result is wanted.


@dataclass(frozen=True)
class Snapshot:
    job: Job  # By which the window knows a stale snapshot.
    run: Run
    done: bool
    answering_seconds: float = 0.0  # The next one will probably take as long to arrive.


class Worker(QThread):
    """Sends one snapshot at a time: the next goes only when the window has drawn the last."""

    trained = Signal(object)
    compiled = Signal(bool)  # False while a network needs code that is still being compiled.
    failed = Signal(object)

    def __init__(self, parent: QObject, first: Run) -> None:
        super().__init__(parent)
        # The compiler needs more than the 512 KB that macOS gives. Python's own threads get 16 MB.
        self.setStackSize(16 * 2**20)
        self._news = threading.Condition()  # Guards the next five.
        self._job: Job | None = None
        self._preparation: Job | None = Job(first, Stop(first.epoch))
        self._unsent: Snapshot | None = None
        self._drawing = False
        self._closing = False
        self._trainer, self._answering = Trainer(first), ThreadPoolExecutor(1, "answers")
        self._is_sound = True  # A failure may have left the trainer's arrays half changed.
        self._prepared: set[object] = set()
        self._paid_until = 0.0  # The time up to which the speed's epochs have been trained.

    def give(self, job: Job | None) -> None:
        with self._news:
            self._job, self._unsent = job, None
            self._news.notify()

    def prepare(self, run: Run) -> None:
        """Compile what a run will need, while nothing else is asked."""
        with self._news:
            self._preparation = Job(run, Stop(run.epoch))
            self._news.notify()

    @property
    def progress(self) -> float:
        return self._trainer.progress

    def drawn(self) -> None:
        with self._news:
            self._drawing = False
            self._send()
            self._news.notify()

    def close(self) -> None:
        with self._news:
            self._closing = True
            self.give(None)
        self.wait()
        self._answering.shutdown()

    def run(self) -> None:
        while job := self._next_job():
            try:
                self._work_on(job)
            except Exception as error:
                self._is_sound = False
                self.failed.emit(error)
            with self._news:
                self._job = None if self._job is job else self._job

    def _next_job(self) -> Job | None:
        with self._news:
            self._news.wait_for(lambda: self._job or self._preparation or self._closing)
            job, self._preparation = self._job or self._preparation, None
            return None if self._closing else job

    def _compile(self) -> None:
        if (parts := self._trainer.compiled_parts) not in self._prepared:
            self._prepared.add(parts)
            self.compiled.emit(False)
            try:
                self._trainer.warm_up()
            finally:
                self.compiled.emit(True)

    def _work_on(self, job: Job) -> None:
        held = self._trainer.run
        goes_on = job.run.state is held.state and job.run.setup is held.setup
        if goes_on and self._is_sound and not self._trainer.stopped_early:
            self._trainer.run = job.run  # Only paused, so any part of an epoch is still good.
        else:
            self._trainer, self._is_sound = Trainer(job.run), True
        self._compile()
        trainer, began, done = self._trainer, time.perf_counter(), False
        while not done and (allowed := self._wait_for_turn(job)):
            before = trainer.run
            until = min(job.stop.epoch, before.epoch + allowed)
            run = trainer.advance(job.stop._replace(epoch=until))
            self._paid_until += (run.epoch - before.epoch) / job.speed
            done = run.epoch >= job.stop.epoch or run.diverged or trainer.stopped_early
            is_wanted = time.perf_counter() - began >= job.quiet_seconds
            # The last frame stays on screen, so its errors are worked out in double precision.
            if not done and run is not before and trainer.errors is not None:
                run.answers.take_errors(trainer.errors)
            if done or (run.epoch > before.epoch and is_wanted):
                self._offer(Snapshot(job, run, done))

    def _wait_for_turn(self, job: Job) -> int:
        """How many epochs the speed allows now; 0 for a preparation, or a job taken away."""
        # At a speed that the eye can follow, every epoch gets its own frame. The plain route
        # holds Python's lock much of the time, so it stands back while the window draws.
        epochs_a_frame = job.speed * FRAME_SECONDS
        waits_for_window = epochs_a_frame <= 1 or self._trainer.is_plain
        with self._news:
            while self._job is job:
                if waits_for_window and self._drawing:
                    self._news.wait()
                    continue
                if job.speed == math.inf:
                    return job.stop.epoch
                now, turn = time.perf_counter(), max(int(epochs_a_frame), 1) / job.speed
                self._paid_until = max(self._paid_until, now - turn - 2 * FRAME_SECONDS)
                self._paid_until = min(self._paid_until, now)
                if (early := self._paid_until + turn - now) <= 0:
                    return 1 if epochs_a_frame <= 1 else round((turn - early) * job.speed)
                self._news.wait(early)
        return 0

    def _offer(self, snapshot: Snapshot) -> None:
        with self._news:
            if self._job is snapshot.job:
                self._unsent = snapshot
                self._send()

    def _send(self) -> None:
        if self._unsent and not self._drawing:
            snapshot, self._unsent, self._drawing = self._unsent, None, True
            if snapshot.run.answers.are_slow and not snapshot.run.answers.is_prepared:
                self._answering.submit(self._answer_and_send, snapshot)
            else:
                self.trained.emit(snapshot)

    def _answer_and_send(self, snapshot: Snapshot) -> None:
        """On a third thread, so that neither training nor the window waits for the answers."""
        began = time.perf_counter()
        try:
            snapshot.run.answers.prepare()
        finally:
            self.trained.emit(replace(snapshot, answering_seconds=time.perf_counter() - began))
