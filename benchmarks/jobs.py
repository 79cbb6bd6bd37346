"""The jobs that `features.py` times. A scene makes up data of some size, and yields jobs on it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import made_up
from common import show, wait_until
from PySide6.QtWidgets import QFileDialog

import nnviz
from nnviz.data import task_cells
from nnviz.experiment import edits, files, pins, reshaping
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.export.formats import FORMATS
from nnviz.gui.state.background import Background
from nnviz.gui.views.data_grid import edit_task
from nnviz.insight.homework import Homework


class Job(NamedTuple):
    name: str
    act: Callable | None  # In the window.
    command: tuple | None = None
    python: Callable | None = None
    is_done: Callable | None = None  # By default, when the window `is_idle`.


def is_idle(window):
    session, homework = window.session, window.export_commands.homework
    workers = session, window.file_commands.loader, homework, *session.findChildren(Background)
    return session.compiled and not any(worker.busy for worker in workers)


def in_python(window):
    """The open run, with nothing worked out about it yet."""
    return nnviz.Run(edits.with_about(window.session.run))


def editing(window, name, change):
    return Job(name, partial(window.session.edit, name, change))


def opening(window, path, name="open"):
    show(window, files.example("squares"))  # Nobody is there to be asked about unsaved work.
    command = "train", path, "--epochs=0"
    act = partial(window.file_commands.open, str(path))
    yield Job(name, act, command, partial(nnviz.load, path))
    window.preview.show_table(None)


def training(window, folder, epochs, name=None):
    session, start = window.session, folder / "start.nnviz"
    show(window, edits.with_about(edits.with_training(session.run, epochs=epochs), speed="max"))
    files.save(session.run, start)
    name = name or f"train {epochs} epochs"
    yield Job(name, session.play, ("train", start), in_python(window).train)
    yield Job("ask the doctor", window.doctor.ask)


def saving_and_opening(window, path):
    session, command = window.session, ("train", path, "--epochs=0", "-o", path)
    save, by_python = partial(session.saver.save, session.work, path), in_python(window).save
    yield Job("save", save, command, partial(by_python, path), lambda: not session.unsaved)
    yield from opening(window, path, "open the saved file")


def rewinding(window, path):
    epoch = window.session.run.epoch * 5 // 7
    command = "train", path, "--epochs=0", f"--rewind={epoch}"
    seek = partial(window.session.seek, epoch)
    yield Job("rewind", seek, command, partial(in_python(window).at, epoch))


def showing(window, *ids):
    """Those views or, by default, all that suit the run and are out of sight."""
    stage, before = window.stage, window.session.views
    offered = [view for panel in stage.panels for view in panel.offered]
    for view in offered:
        if view.id in ids or not (ids or view.isVisible()):
            is_done = has_a_new_map(view) if view.id == "landscape" else None
            yield Job(f"show {view.title}", partial(stage.reveal, view.id), is_done=is_done)
            window.session.set_views(before)


def has_a_new_map(view):
    """The first is enough. It then goes on sharpening, for as long as it is left in sight."""
    before = view.landscape
    return lambda: view.landscape not in (None, before)


def exporting(window, saved, *names):
    for kind in (kind for kind in FORMATS if kind.name in names):
        path, what = saved.with_name(kind.name + kind.suffix), kind.suffix == ".csv" and kind.name
        command = "export", saved, path, *(["--what", what] if what else [])
        python = partial(in_python(window).export, path, what or None)
        with patch.object(window.export_commands, "_ask", return_value=path):
            act = partial(window.export_commands.export, kind)
            yield Job(f"export {kind.name}", act, command, python, path.exists)


def predicting(window, saved, source, rows):
    """Python is given the `rows` themselves, and writes no file."""
    answers = saved.with_name("answers.csv")
    with (
        patch.object(QFileDialog, "getOpenFileName", return_value=(str(source), "")),
        patch.object(window.export_commands, "_ask", return_value=answers),
    ):
        act, command = (
            window.export_commands.predict_table,
            ("predict", saved, source, "-o", answers),
        )
        yield Job(
            "predict a table",
            act,
            command,
            partial(in_python(window).predict, rows),
            answers.exists,
        )


def reshaping_and_cells(window):
    session, layers = window.session, window.session.run.setup.layers
    key = "filters" if layers[0].kind == "conv" else "neurons"
    wider = {key: layers[0].fields()[key] + 1}
    if len(layers) > 1:
        yield editing(window, "widen a layer", lambda run: reshaping.with_layer(run, 0, **wider))
    yield editing(window, "add a layer", reshaping.with_one_more_layer)
    if session.run.setup.task.gives != "tokens":
        for name, row in ("edit a cell", 3), ("edit another", 5), ("edit a third", 7):
            change = partial(task_cells.with_cell, row=row, column=0, text="17")
            yield Job(name, partial(edit_task, session, "Cell", change))
    yield Job("undo", session.undo)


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
    view = next(view for view in window.stage.views if view.id == "writing")
    beginning = window.session.run.setup.task.text[:20]
    act, command = partial(view.beginning.set, beginning), ("predict", saved, "--input", beginning)
    yield Job("write 300 characters", act, command, partial(in_python(window).write, beginning))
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
    teacher.end()


def homework(window, folder, sheets):
    show(window, run := files.example("xor"))
    act = partial(window.export_commands.homework._start, Homework(run, sheets, 7), folder / "set")
    yield Job("homework", act, ("homework", "xor", f"--count={sheets}", "-o", folder / "other set"))


SCENES = (
    (table, 10_000, "rows of 20 columns"),
    (series, 1000, "hours in a dated series"),
    (points, 1000, "points"),
    (pictures, 300, "pictures in a folder"),
    (pixels, 1500, "rows of 784 pixels"),
    (text, 20_000, "characters of text"),
    (memory, 30, "steps for an LSTM"),
    (long_run, 10_000, "epochs"),
    (changed_run, 200, "changes in mid-run"),
    (lesson, 10, "steps in a lesson"),
    (homework, 10, "sheets of homework"),
)
