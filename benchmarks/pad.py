"""Train `mnist` untouched in the window, then draw digits on the pad with the mouse.

    python benchmarks/pad.py [--seed N] [--sheet FILE]

It needs a screen, as window.py does. The hands are made up: each digit has three ways of being
written, and each drawing gets its own slant, turn, width, bends and tremor. Play is pressed
one second after opening, so the very first run on a machine includes most of the compiling.
"""

import argparse
import time
from itertools import product

import numpy as np
from common import print_head, print_row, scratch_window, show, wait, wait_until
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget
from scipy.interpolate import make_interp_spline

from nnviz.experiment import files

# A pair of figures is a point's x and y, from the top left. A smooth curve goes through the points.
# A comma is a sharp corner, and a bar lifts the pen.
WAYS = {
    0: ("40 13 16 49 76 73 40", "60 32 25 28 49 77 83 70 41", "50 23 27 49 67 72 50 31"),
    1: ("50 59", "60 39", "32 50, 50 59"),
    2: ("12 40 72 55 19, 19 89", "21 50 72 57 29 17 36 69 88", "11 40 61 64 29, 29 58 88"),
    3: (
        "11 40 71 63 44, 44 75 78 49 18",
        "10 70, 70 34, 34 75 68 39 18",
        "21 50 72 34, 34 76 49 17",
    ),
    4: ("20 15, 15 85 | 60 69", "60 16, 16 86 | 60 69", "20 24 45 74 | 70 65 59"),
    5: (
        "70 20, 20 24, 24 54 76 59 18",
        "20 14, 14 43 75 68 39 18 | 20 80",
        "80 31, 31 24, 24 65 68 29",
    ),
    6: ("60 32 16 39 68 76 55 26", "70 33 27 49 77 65 36", "40 14 28 59 87 65 47 49"),
    7: ("10 80, 80 39", "10 80, 80 49 | 35 85", "12 10, 10 70, 70 64 59"),
    8: (
        "71 40 22 44 67 49 27 44 71",
        "50 22 44 62 50 | 44 17 49 77 44",
        "60 31 33 66 58 39 27 54 81 60",
    ),
    9: ("71 40 12 24 54 71, 71 69", "71 40 22 44 72, 72 76 59 28", "70 31 23 44 71, 71 49"),
}
# How tall a digit is, as a share of the pad, and whether it lies away from the middle.
SIZES = {"small": (0.3, False), "large": (0.85, False), "off centre": (0.45, True)}


def written(way, size, is_off_centre, random):
    """Strokes, each of points from 0 to 1."""
    turn, slant, width = random.normal(0, 0.1), random.normal(-0.1, 0.15), random.uniform(0.6, 1.1)
    hand = np.array([[width, turn], [slant - turn, 1]])
    waves, phases = random.normal(0, 0.3, (2, 2)), random.uniform(0, 2 * np.pi, 2)
    strokes = []
    for stroke in way.split("|"):
        points = np.vstack([_curve(part) for part in stroke.split(",")])
        points += 0.6 * np.sin(points @ waves + phases) + random.normal(0, 0.06, points.shape)
        strokes.append(points @ hand)
    low, span = np.vstack(strokes).min(axis=0), np.ptp(np.vstack(strokes), axis=0)
    zoom = size / span.max()
    place = random.choice([0.08, 0.92], 2) if is_off_centre else random.uniform(0.35, 0.65, 2)
    return [(points - low) * zoom + place * (1 - zoom * span) for points in strokes]


def _curve(text):
    points = np.array([list(pair) for pair in text.split()], float)
    curve = make_interp_spline(range(len(points)), points, k=min(len(points) - 1, 3))
    return curve(np.linspace(0, len(points) - 1, 4 * len(points)))


def spots_on(pad, stroke):
    area = pad.area
    return [
        (area.topLeft() + QPointF(x * area.width(), y * area.height())).toPoint() for x, y in stroke
    ]


def draw(pad, strokes):
    pad.clear.click()
    for stroke in strokes:
        spots = spots_on(pad, stroke)
        QTest.mousePress(pad, Qt.MouseButton.LeftButton, pos=spots[0])
        for spot in spots:
            QTest.mouseMove(pad, spot)
        QTest.mouseRelease(pad, Qt.MouseButton.LeftButton, pos=spots[-1])
    wait(0.02)


def train(window):
    session, began, reached = window.session, time.perf_counter(), []

    def look():
        run = session.run
        if not reached and run.answers.accuracy(run.setup.data.test_rows) >= 0.96:
            reached.append(f"{time.perf_counter() - began:.1f} s after Play, at epoch {run.epoch}")

    session.play()
    wait_until(lambda: look() or not session.busy, interval=20)
    accuracy = session.run.answers.accuracy(session.run.setup.data.test_rows)
    print(f"96 % on the test rows: {reached[0] if reached else 'never'}.")
    print(f"It ended at {accuracy:.1%} after {time.perf_counter() - began:.1f} s.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="for other hands")
    parser.add_argument("--sheet", metavar="FILE", help="save all the drawings as one picture")
    options = parser.parse_args()
    random, papers = np.random.default_rng(options.seed), []
    with scratch_window("squares") as (window, _):
        show(window, files.example("mnist"))
        wait(1)
        train(window)
        pad = window.findChild(QWidget, "pad")
        print_head("digits", "drawn", "read right", "mistakes")
        for name, size in SIZES.items():
            read = []
            for digit, way in product(WAYS, range(3)):
                draw(pad, written(WAYS[digit][way], *size, random))
                bars = pad.bars(window.session.run)
                read.append((digit, max(bars, key=bars.get)))
                papers.append(np.asarray(Image.fromqimage(pad.paper).reduce(4)))
            wrong = [f"{digit} as {said}" for digit, said in read if digit != said]
            print_row(name, str(len(read)), str(len(read) - len(wrong)), ", ".join(wrong))
    if options.sheet:
        lines = np.split(np.array(papers), 6)
        Image.fromarray(np.vstack([np.hstack(line) for line in lines])).save(options.sheet)


if __name__ == "__main__":
    main()
