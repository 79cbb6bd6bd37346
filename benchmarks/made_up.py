"""Files of any size for `jobs.py`, as users might bring them. nnviz was not tuned on any."""

import csv
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from drawing import shapes_folder


def _write(path, columns):
    with path.open("w", newline="") as file:
        rows = zip(*columns.values(), strict=True)
        csv.writer(file).writerows([columns, *(["" if c != c else c for c in row] for row in rows)])


def table(path, rows):
    """Measurements with gaps, a category, an identifier and a class. It returns the inputs."""
    random = np.random.default_rng(5)
    x = random.lognormal(size=(17, rows)).round(3)
    grades = np.digitize(np.log(x[0] * x[1] / x[2] + 1e-3) + random.normal(size=rows), [-1, 1])
    x[5, random.random(rows) < 0.02] = np.nan
    inputs = {f"measure {chr(ord('a') + k)}": column.tolist() for k, column in enumerate(x)}
    inputs["region"] = random.choice(["north", "south", "east", "west"], rows).tolist()
    names = [f"P-{row:06}" for row in range(rows)]
    _write(
        path, inputs | {"id": names, "grade": np.array(["low", "fair", "high"])[grades].tolist()}
    )
    return inputs


def series(path, length):
    """A load that follows the day and the week, and drifts. It returns the values."""
    random, hours = np.random.default_rng(5), np.arange(length)
    load = 500 + 80 * np.sin(hours * np.pi / 12) - 60 * (hours // 24 % 7 > 4)
    load = (load + random.normal(0, 1, length).cumsum() + random.normal(0, 9, length)).round(1)
    times = np.datetime64("2021-03-01T00:00") + 60 * hours
    _write(path, {"time": [str(time).replace("T", " ") for time in times], "load": load.tolist()})
    return load


def pictures(folder, count):
    return shapes_folder(folder, count // 3, side=96)


def pixels(path, rows):
    """Grey pictures of 28 × 28, each with a blurred spot whose place is its class."""
    random, (down, across) = np.random.default_rng(5), np.mgrid[:28, :28].reshape(2, -1)
    labels = random.integers(10, size=rows)
    y, x = random.normal([8 + 12 * (labels // 5), 4 + 5 * (labels % 5)], 1.5)[..., None]
    grey = (255 * np.exp(-((down - y) ** 2 + (across - x) ** 2) / 30)).round()
    header = ",".join(["label", *(f"pixel{k}" for k in range(784))])
    np.savetxt(path, np.column_stack([labels, grey]), "%d", ",", header=header, comments="")
    return grey


def text(path, length):
    """Sentences of Greek letters. As in a language, the nth commonest word comes 1/n as often."""
    random, letters = np.random.default_rng(5), [*"αβγδεζηθικλμνξοπρστυφχψω"]
    words = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(800)]
    shares = 1 / np.arange(1, len(words) + 1)
    sentences = random.choice(words, (length // 30, 12), p=shares / shares.sum())
    path.write_text(" ".join(" ".join(s).capitalize() + "." for s in sentences)[:length], "utf-8")
    return path


def lesson(path, steps):
    step = """
        [[steps]]
        {}
        show = ["space", "error"]
        text = "With a **longer** step, $w - \\\\eta \\\\nabla E$ goes further."
    """
    changes = [f"training = {{ learning_rate = {0.001 * k} }}" for k in range(1, steps)]
    path.write_text('title = "Steps"' + "".join(map(step.format, ['open = "spiral"', *changes])))
    return path
