"""Time the real window at 1600×900 while it trains at full speed.

    python benchmarks/window.py [--only TEXT] [--tabs] [--scales] [--soak MINUTES]

It needs a screen; on a server, `xvfb-run -s "-screen 0 1600x900x24"`, or for `--scales` one of
3200x1800x24. A frame is a repaint that shows a new epoch. `--only` also takes
`inside`, `memory` and `demanding`, which are groups of views.

Where epochs are too slow to supply 60 a second, every view is made to draw again on a timer as
well, so that the figure is the window's and not the network's; † marks those.
"Work a frame" is the processor time of the window's thread, which a busy machine changes little.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np
import psutil
from common import (
    LARGE,
    flat_out,
    print_head,
    print_row,
    scene_of,
    scratch_window,
    show,
    wait,
    wait_until,
)
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from nnviz.experiment import edits
from nnviz.experiment.settings import MOST_EPOCHS, Layer
from nnviz.experiment.trainer import Stop, slices
from nnviz.insight.view_state import ViewState

SECONDS = 3
SECONDS_A_TAB = 1.5
SECONDS_A_SCALE = 5
SMALL = "squares", "spiral", "digits", "mnist", "words"

INSIDES = (
    *(("ring", "space"), ("spiral", "space"), ("digits", "space"), ("autoencoder", "space")),
    *(("curve", "pieces"), ("and", "perceptron")),
)
DEMANDING = {  # The views that have most to draw.
    "spiral": ("network", "landscape"),
    "sums": ("network", "attention", "embeddings"),
    "shakespeare": ("network", "tokens"),
    "4 blocks of 128": ("network", "attention"),
    "diffusion": ("flow",),
    "diffusion-digits": ("samples",),
    "mnist": ("network",),
}
RECURRENT = {  # An example, its gap, and its hidden layers.
    "remember 80, rnn": ("remember", 80),
    "remember 80, lstm": ("remember", 80, ("lstm", 16)),
    "remember 80, two lstms": ("remember", 80, ("lstm", 16), ("lstm", 16)),
    "squares, lstm": ("squares", None, ("lstm", 8)),
    "words": ("words", None),
}


class Frames(QObject):
    def __init__(self, window):
        super().__init__()
        self.times, self.is_new = [], False
        window.installEventFilter(self)
        window.session.changed.connect(lambda: setattr(self, "is_new", True))

    def eventFilter(self, _, event):
        if self.is_new and event.type() == QEvent.Type.UpdateRequest:
            self.times.append(time.perf_counter())
            self.is_new = False
        return False


def rate_without_a_window(run):
    began = time.perf_counter()
    for later in slices(run, Stop(MOST_EPOCHS)):
        if later.epoch > run.epoch and time.perf_counter() - began > SECONDS:
            break
    return (later.epoch - run.epoch) / (time.perf_counter() - began)


def watch(window, frames, seconds, redraw=False):
    """Frames a second, the 99th percentile of their gaps, epochs a second, and work a frame."""
    timer = QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(window.session.changed)
    if redraw:
        timer.start()
    frames.times.clear()
    first, began, worked = window.session.run.epoch, time.perf_counter(), time.thread_time()
    wait(seconds)
    timer.stop()
    took, gaps = time.perf_counter() - began, np.diff(frames.times)
    return (
        len(gaps) / took,
        1000 * np.percentile(gaps, 99) if len(gaps) else np.nan,  # Slow epochs may give none.
        (window.session.run.epoch - first) / took,
        1000 * (time.thread_time() - worked) / max(len(frames.times), 1),
    )


def pause_time(window):
    """In ms, from when a key press is due until the window shows that it has paused."""
    due, loop = time.perf_counter() + 0.037, QEventLoop()

    def pause():
        window.commands["play"].trigger()
        window.repaint()
        loop.quit()

    QTimer.singleShot(37, pause)
    loop.exec()
    return 1000 * (time.perf_counter() - due)


def start(window, name, run=None):
    show(window, flat_out(run or scene_of(name)))
    window.session.play()
    wait_until(lambda: window.session.run.epoch > 0)  # A new kind of layer is compiled first.
    wait(1)


def scene(window, frames, name, label="", compare=True):
    seconds = SECONDS if compare else SECONDS_A_TAB
    fps, slowest, rate, work = watch(window, frames, seconds)
    if rate < 60:
        fps, slowest, _, work = watch(window, frames, seconds, redraw=True)
        label += " †"
    pause = pause_time(window)
    share = f"{rate / rate_without_a_window(window.session.run):.0%}" if compare else ""
    print_row(name + label, f"{fps:.0f}", f"{slowest:.0f}", f"{work:.1f}", f"{pause:.0f}", share)
    window.session.play()


def every_tab(window, frames, name):
    for panel in window.stage.panels:
        first = panel.view
        for view in panel.views:
            if view is not first and view.suits(window.session.run.setup):
                panel.show_view(view)
                wait(0.3)
                scene(window, frames, name, f", {view.title}", compare=False)
        panel.show_view(first)
    window.presenter.toggle()
    wait(1)
    scene(window, frames, name, ", presenting", compare=False)
    window.presenter.toggle()
    window.resize(1600, 900)


def inside_the_layers(window, frames):
    """Space, Pieces and Perceptron, and the landscape with six runs racing on it."""
    stage = window.stage
    for name, view in INSIDES:
        start(window, name)
        stage.reveal(view)
        wait(0.3)
        scene(window, frames, name, f", {stage.network.view.title}", compare=False)
        if name == "spiral":  # Two stages at once, and the curved border: the most that Space does.
            window.session.set_views(window.session.views.with_options(view, {"stage": 2.5}))
            scene(window, frames, name, ", Space between two stages", compare=False)
    for name in "ring", "spiral", "curve", "digits":
        show(window, scene_of(name))
        stage.comparison.what_if("optimizer", seeds=1)
        wait_until(lambda: not stage.comparison.busy, interval=50)
        window.session.edit("Flat out", flat_out)
        stage.reveal("landscape")
        window.session.play()
        wait(1)
        scene(window, frames, name, ", a race", compare=False)
    stage.comparison.close_what_if()
    stage.reveal("network")


def memory(window, frames):
    """The unrolled network and the states, each beside the gradient by step."""
    for label, (name, gap, *hidden) in RECURRENT.items():
        run = scene_of(name)
        if gap:
            run = edits.with_generator(run, gap=gap)
        if hidden:
            layers = [Layer.of(kind=kind, neurons=neurons) for kind, neurons in hidden]
            run = edits.with_layers(run, (*layers, run.setup.layers[-1]))
        start(window, name, run)
        for view in "network", "states":
            window.stage.reveal(view)
            window.stage.reveal("by_step")
            wait(0.3)
            scene(window, frames, label, f", {window.stage.network.view.title}", compare=False)
    window.stage.reveal("network")
    window.stage.reveal("error")


def demanding(window, frames):
    for name, views in DEMANDING.items():
        start(window, name)
        # One of Attention's cells is written out.
        window.session.set_views(ViewState().with_options("attention", {"key": 1}))
        for view in views:
            title = window.stage.reveal(view).view.title
            wait(0.3)
            scene(window, frames, name, f", {title}", compare=False)
    window.session.set_views(ViewState())


def pad_times(window):
    """In ms, from each move of the pen until its answer is painted: by the clock, and in work."""
    from pad import SIZES, WAYS, spots_on, written  # It loads SciPy, which the soak must not count.

    pad, session, left = window.findChild(QWidget, "pad"), window.session, Qt.MouseButton.LeftButton
    random, times = np.random.default_rng(0), []
    for digit, size in zip((2, 6, 8), SIZES.values(), strict=True):
        spots = spots_on(pad, np.vstack(written(WAYS[digit][0], *size, random)))
        pad.clear.click()
        QTest.mousePress(pad, left, pos=spots[0])
        for last, spot in pairwise(spots):
            if spot == last:
                continue
            wait(0.008)
            before, began = session.probe, np.array([time.perf_counter(), time.thread_time()])
            QTest.mouseMove(pad, spot)
            while session.probe is before:
                QApplication.processEvents()
            QApplication.processEvents()  # The painting.
            times.append([time.perf_counter(), time.thread_time()] - began)
        QTest.mouseRelease(pad, left, pos=spots[-1])
    return 1000 * np.array(times)


def pictures(window):
    print()
    print_head("the pad on mnist", "median, ms", "99 % within, ms", "median work, ms", "most work")
    start(window, "mnist")
    for name in "while training", "paused":
        clock, work = pad_times(window).T
        figures = np.median(clock), np.percentile(clock, 99), np.median(work), work.max()
        print_row(name, *(f"{figure:.0f}" for figure in figures))
        window.session.pause()
    bar, shares = window.findChild(QWidget, "epoch_progress"), set()
    session = window.session
    first = session.run.epoch
    session.play()
    wait_until(lambda: session.run.epoch > first)
    wait_until(
        lambda: session.run.epoch > first + 1, lambda: bar.isVisible() and shares.add(bar.share)
    )
    print(f"\nWithin one epoch, its bar showed {len(shares)} different lengths.")


def soak(window, frames, minutes):
    start(window, "squares")
    print_head("minute", "frames a second", "resident MB")
    for minute in range(1, minutes + 1):
        fps, resident = watch(window, frames, 60)[0], psutil.Process().memory_info().rss
        print_row(str(minute), f"{fps:.0f}", f"{resident / 1e6:.0f}")


def idle_share(window):
    window.session.pause()
    wait(1)
    began = time.process_time()
    wait(SECONDS)
    return (time.process_time() - began) / SECONDS


def on_a_sharp_screen(factor):
    os.environ["QT_SCALE_FACTOR"] = str(factor)
    with scratch_window("squares") as (window, _):
        if window.screen().size().boundedTo(window.size()) != window.size():
            sys.exit("The window does not fit. This needs a screen of 3200×1800.")
        frames = Frames(window)
        for name in "squares", "ring", "spiral":
            start(window, name)
            fps, slowest, _, work = watch(window, frames, SECONDS_A_SCALE)
            print_row(name, str(factor), f"{fps:.1f}", f"{slowest:.0f}", f"{work:.1f}")


def scales():
    """Qt reads the scale factor only once, so each gets a process of its own."""
    print_head("scene", "scale factor", "frames a second", "99 % within, ms", "work a frame, ms")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        list(pool.map(on_a_sharp_screen, (1, 1.5, 2)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the scenes whose names have this text")
    parser.add_argument("--tabs", action="store_true", help="every view of the large scenes too")
    parser.add_argument("--soak", type=int, metavar="MINUTES", help="one long run instead")
    parser.add_argument("--scales", action="store_true", help="on sharp screens instead")
    options = parser.parse_args()
    if options.scales:
        scales()
        return

    with scratch_window("squares") as (window, _):
        frames = Frames(window)
        if options.soak:
            soak(window, frames, options.soak)
            return
        print_head(
            "scene",
            "frames a second",
            "99 % within, ms",
            "work a frame, ms",
            "Pause, ms",
            "training speed kept",
        )
        for name in (name for name in (*SMALL, *LARGE) if options.only in name):
            start(window, name)
            scene(window, frames, name)
            if options.tabs or name in SMALL:
                every_tab(window, frames, name)
        if options.only in "inside":
            inside_the_layers(window, frames)
        if options.only in "memory":
            memory(window, frames)
        if options.only in "demanding":
            demanding(window, frames)
        if options.only in "mnist":
            pictures(window)
        print(f"\nPaused and untouched: {idle_share(window):.2%} of a core.")


if __name__ == "__main__":
    main()
