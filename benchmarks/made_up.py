"""Files of any size for `scenes.py`, as users might bring them. nnviz was not tuned on any."""

import csv
import sys
import zipfile
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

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


def visits(path, rows, seed=5):
    """Each patient comes about eight times in four years, and has a name. It returns the inputs."""
    random = np.random.default_rng(seed)
    patients, x = random.integers(rows // 8, size=rows), random.normal(50, 9, (12, rows)).round(2)
    inputs = {f"test {chr(ord('a') + k)}": column.tolist() for k, column in enumerate(x)}
    who = {
        "patient": [f"P{seed}-{k:06}" for k in patients],
        "note": [f"seen by no. {k}" for k in range(rows)],
    }
    days = (np.datetime64("2020-01-01") + random.integers(1461, size=rows)).astype(str).tolist()
    results = np.where(x[0] + random.normal(0, 5, rows) > x[1], "ill", "well").tolist()
    _write(path, who | {"day": days} | inputs | {"result": results})
    return inputs


def cloud(path, rows):
    """Points on a figure of eight, in metres."""
    random = np.random.default_rng(5)
    turn = random.uniform(0, 2 * np.pi, rows)
    east, north = random.normal([900 + 70 * np.sin(turn), 20 * np.sin(2 * turn)], 0.5).round(2)
    _write(path, {"east": east.tolist(), "north": north.tolist()})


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


def photos(folder, count, suffix=".jpg", seed=5):
    """Blots of 320 × 240, tinted by their class, in bursts of three from a shaken camera."""
    pillow_heif.register_heif_opener()
    random = np.random.default_rng(seed)
    for k in range(count):
        if k % 3 == 0:
            kind = k // 3 % 3
            blots = random.integers(0, 200, (9, 12, 3)) + 50 * (np.arange(3) == kind)
            scene = Image.fromarray(blots.astype(np.uint8)).resize((326, 246))
        path = folder / ("red", "green", "blue")[kind] / f"IMG_{k:05}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        left, top = random.integers(6, size=2).tolist()
        scene.crop((left, top, left + 320, top + 240)).save(
            path, enc_params={"preset": "ultrafast"}
        )
    return folder


def zipped(folder):
    """Its pictures in one flat zip, with their classes in a table."""
    paths = sorted(folder.glob("*/*"))
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as packed:
        for path in paths:
            packed.write(path, path.name)
        rows = (f"{path.name},{path.parent.name}\n" for path in paths)
        packed.writestr("labels.csv", "".join(["file,label\n", *rows]))
    return folder.with_suffix(".zip")


def pixels(path, rows):
    """Grey pictures of 28 × 28, each with a blurred spot whose place is its class."""
    random, (down, across) = np.random.default_rng(5), np.mgrid[:28, :28].reshape(2, -1)
    labels = random.integers(10, size=rows)
    y, x = random.normal([8 + 12 * (labels // 5), 4 + 5 * (labels % 5)], 1.5)[..., None]
    grey = (255 * np.exp(-((down - y) ** 2 + (across - x) ** 2) / 30)).round()
    header = ",".join(["label", *(f"pixel{k}" for k in range(784))])
    np.savetxt(path, np.column_stack([labels, grey]), "%d", ",", header=header, comments="")
    return grey


def text(path, length, seed=5):
    """Sentences of Greek letters. As in a language, the nth commonest word comes 1/n as often."""
    random, letters = np.random.default_rng(seed), [*"αβγδεζηθικλμνξοπρστυφχψω"]
    words = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(800)]
    shares = 1 / np.arange(1, len(words) + 1)
    sentences = random.choice(words, (length // 30, 12), p=shares / shares.sum())
    path.write_text(" ".join(" ".join(s).capitalize() + "." for s in sentences)[:length], "utf-8")
    return path


def names(path, count):
    """Of two to five syllables, one to a line. It returns the beginning of each."""
    random, syllables = np.random.default_rng(5), [c + v for c in "bdgklmnprstz" for v in "aeiou"]
    drawn = zip(random.choice(syllables, (count, 5)), random.integers(2, 6, count), strict=True)
    lines = ["".join(parts[:length]) for parts, length in drawn]
    path.write_text("\n".join(lines))
    return [line[:3] for line in lines]


def questions(path, count):
    """The larger of two numbers. It returns the questions alone."""
    pairs = np.random.default_rng(5).integers(10_000, size=(count, 2)).tolist()
    path.write_text("\n".join(f"{a}|{b}={max(a, b)}" for a, b in pairs))
    return [f"{a}|{b}=" for a, b in pairs]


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
