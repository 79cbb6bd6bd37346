"""Time rewinding, the landscape and what-if on `ring`, in the real window.

    python benchmarks/exploring.py [--epochs N]

It needs a screen, or `xvfb-run`. A frame is one painting of the error plot. The exit status is 1
if a figure misses its target.
"""

import argparse
import sys
import time

import numpy as np
from common import print_head, print_row, scratch_window, timed, wait, wait_until
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.experiment.undo import Work

LEFT = Qt.MouseButton.LeftButton
misses = []


def report(what, value, unit, least=0, most=np.inf):
    target = f"at least {least}" if least else f"under {most}" if most < np.inf else ""
    is_missed = not least <= value < most
    misses.extend([what] * is_missed)
    print_row(what, f"{value:,.1f} {unit}", target + ", missed" * is_missed)


class Frames(QObject):
    """The epochs that were painted, each once."""

    def __init__(self, window):
        super().__init__(window)
        self.session, self.epochs = window.session, [None]
        window.stage.error.view.canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self.epochs[-1] != self.session.run.epoch:
            self.epochs.append(self.session.run.epoch)
        return False

    def a_second(self, seconds, meanwhile, interval):
        """`meanwhile` is told how many seconds have passed."""
        before, began = len(self.epochs), time.perf_counter()

        def passed():
            return time.perf_counter() - began

        wait_until(lambda: passed() > seconds, lambda: meanwhile(passed()), interval)
        return (len(self.epochs) - before) / seconds


def rewinding(window, frames, when):
    session, timeline = window.session, window.transport.timeline

    def at(share):
        return QPoint(round(timeline.x_of(share * session.run.furthest)), 10)

    def drag(seconds):  # There and back, as a mouse that reports 125 times a second.
        QTest.mouseMove(timeline, at(abs(1 - seconds / 2)))

    QTest.mousePress(timeline, LEFT, pos=at(1))
    used, rate = time.thread_time(), frames.a_second(4, drag, 8)
    report(f"Dragging the timeline, {when}", rate, "frames/s", least=30)
    report(
        "… the window's processor time", 1000 * (time.thread_time() - used) / (4 * rate), "ms/frame"
    )
    QTest.mouseRelease(timeline, LEFT, pos=at(1))
    waits = []
    for share in np.random.default_rng(0).uniform(size=40):
        began = time.perf_counter()
        QTest.mouseClick(timeline, LEFT, pos=at(share))
        wanted = timeline.value_at(at(share).x())
        wait_until(lambda wanted=wanted: frames.epochs[-1] == wanted)
        waits.append(1000 * (time.perf_counter() - began))
    report("… the exact epoch is painted, slowest of 40", max(waits), "ms", most=200)
    arrays = {id(array): array.nbytes for array in session.run.arrays()}
    report("… history, keyframes and data", sum(arrays.values()) / 1e6, "MB", most=100)


def landscape(window, when):
    panel = window.stage.network
    view = next(view for view in panel.views if view.id == "landscape")
    began = time.perf_counter()
    panel.show_view(view)
    wait_until(lambda: view.landscape)
    view.repaint()
    report(f"First landscape, {when}", 1000 * (time.perf_counter() - began), "ms", most=200)
    wait_until(lambda: not view.surveys.busy)
    report("… at its sharpest", 1000 * (time.perf_counter() - began), "ms")
    panel.show_view(panel.views[0])


def what_if(window):
    comparison, used = window.stage.comparison, time.process_time()
    took, held = timed(lambda: comparison.what_if("learning_rate"), lambda: not comparison.busy)
    runs = f"{len(comparison.variants)} variants × {comparison.seeds} seeds"
    report(f"What if, {runs}", took, "ms", most=2000)
    report("… processor time, over all cores", 1000 * (time.process_time() - used), "ms")
    report("… the window's longest wait", held, "ms")


def explore(window, path, epochs):
    session, frames = window.session, Frames(window)
    print_head("work", "measured", "target")
    session.edit("Train", trained)
    wait(0.3)
    landscape(window, "after 1,500 epochs")
    what_if(window)
    window.stage.network.show_view(window.stage.network.views[0])
    session.edit("Train", lambda run: trained(run, max(epochs - run.epoch, 0)))
    rewinding(window, frames, f"{epochs:,} epochs")
    files.save(session.run, path)
    session.open(Work(files.load(path), path.name, path))
    rewinding(window, frames, "saved and opened")
    landscape(window, f"after {epochs:,} epochs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=1_000_000, help="of the run to rewind")
    epochs = parser.parse_args().epochs
    with scratch_window("ring") as (window, folder):
        explore(window, folder / "ring.nnviz", epochs)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
