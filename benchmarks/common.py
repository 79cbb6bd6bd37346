"""What the benchmarks share: large scenes, a window with scratch settings, waiting and timing."""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files, reshaping, skips
from nnviz.experiment.document import run_of
from nnviz.experiment.networks import with_transformer
from nnviz.experiment.settings import MOST_EPOCHS
from nnviz.experiment.undo import Work
from nnviz.gui import app


def random_table(rows, sizes, batch):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, sizes[0]))
    labels = (x @ random.normal(size=(sizes[0], sizes[-1]))).argmax(axis=1).tolist()
    return run_of(
        {
            "format": "nnviz",
            "version": 1,
            "task": {"kind": "classification", "inputs": x, "labels": labels},
            "network": {"layers": [*({"neurons": size} for size in sizes[1:-1]), {}]},
            "training": {"batch_size": batch, "learning_rate": 0.0001},
        }
    )


def large_transformer():
    run = reshaping.with_layer(with_transformer(files.example("shakespeare")), 0, neurons=128)
    while len(skips.blocks_in(run.setup.layers)) < 4:
        run = reshaping.with_one_more_block(run)
    return run


LARGE = {
    "784-100-10": lambda: random_table(5000, [784, 100, 10], 64),
    "100 layers of 100": lambda: random_table(320, [100] * 100 + [10], 32),
    "100,000 rows": lambda: random_table(100_000, [20, 16, 3], 128),
    "4 blocks of 128": large_transformer,
    "diffusion on digits": lambda: files.example("diffusion-digits"),
}


def scene_of(name):
    """A large scene or an example."""
    return LARGE[name]() if name in LARGE else files.example(name)


def flat_out(run):
    """At full speed, and without end."""
    return edits.with_about(
        edits.with_training(run, epochs=MOST_EPOCHS, patience=None), speed="max"
    )


def show(window, run):
    """As if nothing had been open before."""
    window.session.open(Work(run, "Benchmark"), keep_unsaved=False)
    window.session.steps.past.clear()


@contextmanager
def scratch_window(example):
    """The window at 1600×900, ready to train, and a folder that stands in for the user's own."""
    with one_blas_thread(), tempfile.TemporaryDirectory() as folder:
        os.environ |= dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), folder)
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application = app.Application()
        _collector = app.prepare(application)
        window = app.open_window(example)
        window.resize(1600, 900)
        window.session.engine_ready.connect(app.settle_in)  # As `app.launch` does.
        wait_until(lambda: window.session.compiled)
        try:
            yield window, Path(folder)
        finally:
            window.session.close()


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_until(holds, meanwhile=lambda: None, interval=2):
    """Run the window's event loop, and look every so many milliseconds."""
    loop, timer = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: loop.quit() if holds() else meanwhile())
    timer.start(interval)
    loop.exec()
    timer.stop()


def timed(act, is_done=lambda: True, clock=time.perf_counter):
    """Milliseconds until a thing is done and painted, and the most for which the window is held."""
    began, ticks = time.perf_counter(), [clock()]

    def tick():
        ticks.append(clock())

    act()
    wait_until(is_done, tick)
    wait(0.001)  # What it asked to have painted.
    tick()
    return 1000 * (time.perf_counter() - began), 1000 * np.diff(ticks).max()


def add_clock(parser):
    parser.add_argument(
        "--cpu",
        action="store_const",
        dest="clock",
        const=time.thread_time,
        default=time.perf_counter,
        help="for a busy machine: count a hold by the processor time of the window's thread",
    )


def print_head(*titles):
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)
