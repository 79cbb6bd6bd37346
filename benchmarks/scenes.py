"""What `features.py` times. A scene makes up data of some size, and yields jobs on it."""

from functools import partial

import made_up
import numpy as np
from common import show, wait_until
from jobs import (
    Job,
    choosing,
    editing,
    entering,
    exporting,
    fine_tuning,
    in_python,
    is_idle,
    loading,
    opening,
    predicting,
    reshaping_and_cells,
    rewinding,
    sampling,
    saving_and_opening,
    showing,
    testing,
    training,
    writing,
)
from PIL import Image

import nnviz
from nnviz.data.pretrained.hub import frozen_network
from nnviz.experiment import edits, files, pins, reshaping
from nnviz.experiment.networks import with_transformer
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.insight.homework import Homework


def table(window, folder, rows):
    source, saved, comparison = (
        folder / "table.csv",
        folder / "table.nnviz",
        window.stage.comparison,
    )
    columns = made_up.table(source, rows)
    yield from opening(window, source)
    yield from training(window, folder, 10)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    folds = partial(comparison.folds.begin, ["Open"], [window.session.run])
    yield Job("cross-validate, 10 folds", folds, ("train", saved, "--folds=10"))
    yield Job("what-if, 24 runs", partial(comparison.what_if, "learning_rate"))
    comparison.close_what_if()
    window.stage.reveal("network")
    yield from predicting(window, saved, source, columns)
    yield from exporting(window, saved, "predictions")
    yield from reshaping_and_cells(window)


def series(window, folder, length):
    source, saved = folder / "series.csv", folder / "series.nnviz"
    columns = made_up.series(source, length)
    yield from opening(window, source)
    yield from training(window, folder, 100, "train 100 epochs and backtest")
    longer = partial(window.session.edit, "Horizon", partial(edits.with_about, horizon=48))
    yield Job("forecast 48 values", longer, None, lambda: in_python(window).report())
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from predicting(window, saved, source, columns)
    yield from exporting(window, saved, "predictions")
    yield from reshaping_and_cells(window)


def points(window, folder, rows):
    for example, view in ("curve", "pieces"), ("moons", "perceptron"), ("rings", "space"):
        run = edits.with_generator(files.example(example), rows=rows)
        show(window, run := trained(edits.with_depth(run, 0) if view == "perceptron" else run, 50))
        yield from showing(window, view)
    for rate in 0.001, 0.003, 0.02, 0.05, 0.1:
        run = trained(edits.with_training(edits.reset(pins.pinned(run)), learning_rate=rate), 50)
    show(window, run)
    yield next(showing(window, "landscape"))._replace(name="a race of six runs")
    window.stage.reveal("network")
    yield from saving_and_opening(window, folder / "pins.nnviz")


def pictures(window, folder, count):
    source, saved = made_up.pictures(folder / "shapes", count), folder / "shapes.nnviz"
    yield from opening(window, source)
    yield from training(window, folder, 2)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    paths = sorted(source.glob("*/*"))
    yield Job(
        "predict the files",
        None,
        ("predict", saved, *paths),
        partial(in_python(window).predict, paths),
    )
    yield from exporting(window, saved, "onnx", "script", "weights", "predictions")
    yield from rewinding(window, saved)


def pixels(window, folder, rows):
    source, saved = folder / "pixels.csv", folder / "pixels.nnviz"
    inputs = made_up.pixels(source, rows)
    yield from opening(window, source)
    yield from training(window, folder, 2)
    yield from saving_and_opening(window, saved)
    yield from predicting(window, saved, source, inputs)
    yield from reshaping_and_cells(window)


def text(window, folder, length):
    source, saved = made_up.text(folder / "text.txt", length), folder / "text.nnviz"
    yield from opening(window, source)
    yield from training(window, folder, 3)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from writing(window, saved, window.session.run.setup.task.text[:20])
    yield from exporting(window, saved, "onnx", "script", "predictions")
    yield from reshaping_and_cells(window)


def memory(window, folder, steps):
    run, saved = edits.with_generator(files.example("remember"), symbols=5), folder / "lstm.nnviz"
    layers = Layer.of(kind="lstm", neurons=20), run.setup.layers[-1]
    show(window, edits.with_layers(run, layers))
    yield editing(window, "set the gap", partial(edits.with_generator, gap=steps - 1))
    yield from training(window, folder, 5)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from exporting(window, saved, "onnx", "script", "predictions")
    yield from reshaping_and_cells(window)


def long_run(window, folder, epochs):
    show(window, trained(files.example("ring"), epochs))
    yield from saving_and_opening(window, folder / "ring.nnviz")
    yield from showing(window, "landscape")
    yield from rewinding(window, folder / "ring.nnviz")


def changed_run(window, folder, changes):
    """After each epoch the learning rate was changed or, every tenth time, a layer's size."""
    show(window, run := files.example("ring"))
    for change in range(changes):
        run = edits.with_training(trained(run, 1), learning_rate=0.01 + change * 1e-6)
        if change % 10 == 0:
            run = reshaping.with_layer(run, 0, neurons=6 + change // 10 % 3)
        if change >= 0.9 * changes:  # These can be undone.
            window.session.edit("Change", lambda _, run=run: run)
    yield editing(window, "one more change", partial(edits.with_training, learning_rate=0.5))
    yield editing(window, "add a layer", reshaping.with_one_more_layer)
    yield from saving_and_opening(window, folder / "changed.nnviz")
    yield from showing(window)
    yield from rewinding(window, folder / "changed.nnviz")


def lesson(window, folder, steps):
    teacher, path = window.teacher, made_up.lesson(folder / "lesson.toml", steps)
    yield Job("begin", partial(teacher.begin, str(path)))
    while teacher.number < steps - 1:
        teacher.next()
        wait_until(partial(is_idle, window))
    yield Job("the last step", teacher.next)
    yield Job("a step back", teacher.back)
    window.presenter.toggle()
    yield Job("a step while presenting", teacher.next)
    window.presenter.toggle()
    teacher.end()


def homework(window, folder, sheets):
    show(window, run := files.example("xor"))
    act = partial(window.export_commands.homework._start, Homework(run, sheets, 7), folder / "set")
    yield Job("homework", act, ("homework", "xor", f"--count={sheets}", "-o", folder / "other set"))


def visits(window, folder, rows):
    source, saved, test = folder / "visits.csv", folder / "visits.nnviz", folder / "test.csv"
    made_up.visits(test, rows // 4, seed=6)
    columns = made_up.visits(source, rows)
    yield from opening(window, source, "open, split in time")
    yield entering(window, "split at random", "split", "random")
    window.preview.show_open_table()
    act = partial(window.preview._correct, lambda read, k, _: read.with_column(k, "group"), 0)
    yield loading("group by patient", act, source, group="patient")
    yield from training(window, folder, 10)
    yield from saving_and_opening(window, saved)
    yield from testing(window, source, saved, test)
    yield from fine_tuning(window, saved, test)
    yield Job("probabilities", None, None, partial(in_python(window).probabilities, columns))
    yield from exporting(window, saved, "pytorch")


def photos(window, folder, count):
    source, saved = made_up.photos(folder / "photos", count), folder / "photos.nnviz"
    others, commands = made_up.photos(folder / "others", count // 3, seed=6), window.file_commands
    yield from opening(window, made_up.zipped(source), "open a zip with a table of labels")
    phone = made_up.photos(folder / "phone", count // 10, ".heic")
    yield from opening(window, phone, "open a tenth as many, as HEIC")
    paths = sorted(source.glob("*/*"))
    arrays, labels = [np.asarray(Image.open(p)) for p in paths], [p.parent.name for p in paths]
    yield Job("take them as arrays", None, None, partial(nnviz.new, arrays, labels))
    yield from opening(window, source)
    yield loading("32 pixels", partial(commands.pictures.resize, 32), source, picture_size=32)
    yield entering(window, "augment by turning", "turn", 20)
    yield from training(window, folder, 2, "train 2 epochs, augmented")
    yield from showing(window, "augmented", "gallery")
    for way in "shift", "noise", "nudge":
        yield choosing(window, f"fool it: {way}", "draw", fool=way)
    yield from saving_and_opening(window, saved)
    yield from testing(window, source, saved, others)
    yield from fine_tuning(window, saved, others)
    yield from exporting(window, saved, "pytorch")


def pretrained(window, folder, count):
    frozen_network()  # It is downloaded, if it must be.
    source, saved = made_up.photos(folder / "photos", count), folder / "photos.nnviz"
    others, commands = made_up.photos(folder / "others", count // 3, seed=6), window.file_commands
    commands.open(str(source))
    yield loading(
        "find the features", commands.pictures.use_pretrained, source, network="pretrained"
    )
    yield from training(window, folder, 10)
    yield from showing(window)
    yield Job(
        "what mattered", partial(window.session.try_input, window.session.run.setup.task.inputs[1])
    )
    yield from saving_and_opening(window, saved)
    yield from testing(window, source, saved, others, network="pretrained")
    yield from fine_tuning(window, saved, others)
    yield from exporting(window, saved, "onnx", "predictions")


def prose(window, folder, length):
    source, saved = made_up.text(folder / "prose.txt", length), folder / "prose.nnviz"
    yield from opening(window, source)
    act = editing(window, "Transformer", with_transformer).act
    yield loading("use a transformer", act, source, network="transformer")
    yield from showing(window, "tokens")
    for name, merges in ("100 merges", 100), ("then 200", 200):
        yield entering(window, name, "merges", merges)
    yield entering(window, "a shorter window", "window", 32)
    yield Job("undo that", window.session.undo)
    window.session.redo()
    yield from training(window, folder, 1, "train an epoch")
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from writing(window, saved, window.session.run.setup.task.text[:20])
    yield from fine_tuning(window, saved, made_up.text(folder / "more.txt", length // 5, seed=6))
    yield from exporting(window, saved, "onnx", "pytorch")
    yield editing(window, "add a block", reshaping.with_one_more_block)


def lines(window, folder, count, write=made_up.names):
    source, saved = folder / "lines.txt", folder / "lines.nnviz"
    asked = write(source, count)
    yield from opening(window, source)
    yield entering(window, "50 merges", "merges", 50)
    yield Job("undo that", window.session.undo)
    yield from training(window, folder, 2)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from writing(window, saved, asked[0], "write or answer")
    run, some = in_python(window), asked[: count // 100]
    yield Job("predict a hundredth", None, None, partial(run.predict, some))
    yield Job("their probabilities", None, None, partial(in_python(window).probabilities, some))
    yield from exporting(window, saved, "predictions")


def diffusion(window, folder, rows, write=made_up.cloud, view="flow"):
    source, saved = folder / "rows.csv", folder / "rows.nnviz"
    write(source, rows)
    yield from opening(window, source, kind="diffusion")
    yield from training(window, folder, 2)
    yield from showing(window)
    yield from saving_and_opening(window, saved)
    yield from sampling(window, saved, view, rows // 10)
    yield from rewinding(window, saved)


SCENES = (
    (table, 10_000, "rows of 20 columns"),
    (visits, 10_000, "dated visits of patients"),
    (series, 1000, "hours in a dated series"),
    (points, 1000, "points"),
    (pictures, 300, "pictures in a folder"),
    (photos, 200, "photos in bursts"),
    (pretrained, 100, "photos for the pretrained network"),
    (pixels, 1500, "rows of 784 pixels"),
    (text, 20_000, "characters of text"),
    (prose, 500_000, "characters for a transformer"),
    (lines, 10_000, "names"),
    (partial(lines, write=made_up.questions), 5000, "questions"),
    (diffusion, 2000, "points for diffusion"),
    (partial(diffusion, write=made_up.pixels, view="samples"), 1500, "pictures for diffusion"),
    (memory, 30, "steps for an LSTM"),
    (long_run, 10_000, "epochs"),
    (changed_run, 200, "changes in mid-run"),
    (lesson, 10, "steps in a lesson"),
    (homework, 10, "sheets of homework"),
)
