"""Check that diffusion learns shapes and digits untouched, and that its views keep up.

    python benchmarks/diffusion.py [shapes] [digits] [window] [--seed N]

`shapes` and `digits` train with no window, and give the processor's time. `window` presses Play on
the two examples, and gives the clock's time and the frames a second; it needs a quiet machine.
The exit status is 1 if anything falls short.
"""

import argparse
import os
import sys
import tempfile
import time

import numpy as np

import nnviz
from nnviz.data.diffusion.recipes import OUTLINES, points_along
from nnviz.experiment import files

NEAR = 0.1  # Standard deviations. Turns of the spiral are nine times as far apart.
UNITS = {  # A factor and an offset for each axis.
    "plain": (1, 0),
    "huge": (1e9, 0),
    "tiny, offset": (1e-6, 1000),
    "stretched": ((1e4, 0.01), (0, -5)),
}


def distances(points, others):
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)
    return np.sqrt(squares.min(axis=1).clip(0))


def timed(run):
    run.train(1)  # Compiling does not count.
    began = time.process_time()
    return run.train(), time.process_time() - began


def shapes(seed):
    cases = [("spiral", "plain"), *zip(reversed(OUTLINES), reversed(UNITS), strict=True)][:-1]
    for name, units in cases:
        line = np.column_stack([OUTLINES[name].real, OUTLINES[name].imag])
        factor, offset = UNITS[units]
        rows = points_along([line], 1000, 0.05, seed) * factor + offset
        run, seconds = timed(nnviz.new(rows, kind="diffusion", seed=seed))
        line = points_along([line], 5000, 0)
        made, line = (p / line.std(axis=0) for p in ((run.sample(2000) - offset) / factor, line))
        on, covered = np.mean(distances(made, line) < NEAR), np.mean(distances(line, made) < NEAR)
        print(f"{name}, {units}: {on:.1%} lie on it and cover {covered:.1%}, in {seconds:.1f} s")
        yield on >= 0.95 and covered >= 0.99


def digits(seed):
    run, seconds = timed(nnviz.load("diffusion-digits", seed=seed))
    made = np.vstack([run.sample(100, digit, seed=digit) for digit in range(10)])
    read = np.mean(nnviz.load("mnist").train().predict(made) == np.arange(10).repeat(100))
    data = files.example("diffusion-digits").setup.data.afresh(seed)
    known, tests = (data.task.inputs[rows] for rows in (data.train_rows, data.test_rows))
    ratio = np.median(distances(made, known)) / np.median(distances(tests, known))
    print(f"digits: {read:.1%} are read as asked, in {seconds:.1f} s")
    print(f"digits: {ratio:.2f} times as far from a training picture as a test picture is")
    yield read >= 0.95 and 0.8 < ratio < 1.2


def window(seed):
    os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = tempfile.mkdtemp()
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    from nnviz.gui import app

    application = app.Application()
    _kept = app.prepare(application)
    main = app.open_window("diffusion")
    main.resize(1280, 720)

    def frames_until(is_done):
        """A frame is a turn of the window's loop, which is asked for sixty times a second."""
        loop, frames = QEventLoop(), []
        timer = QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: loop.quit() if is_done() else frames.append(1))
        timer.start()
        loop.exec()
        return len(frames)

    for name, allowed in ("diffusion", 10), ("diffusion-digits", 20):
        main.file_commands.open_example(name)
        main.session.step()
        frames_until(lambda: not main.session.busy)
        began, worked = time.perf_counter(), time.thread_time()
        main.session.play()
        frames = frames_until(lambda: not main.session.busy)
        seconds, each = time.perf_counter() - began, (time.thread_time() - worked) / frames
        print(f"{name}: {seconds:.1f} s, {frames / seconds:.0f} frames a second of {each:.4f} s")
        yield seconds <= allowed and frames / seconds >= 50
    main.session.close()


if __name__ == "__main__":
    checks = {check.__name__: check for check in (shapes, digits, window)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="|".join(checks))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    verdicts = [ok for name in options.checks or checks for ok in checks[name](options.seed)]
    sys.exit(not all(verdicts))
