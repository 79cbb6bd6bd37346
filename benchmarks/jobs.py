"""Jobs for `scenes.py`. Each can be done in the window, by a command or from Python."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from common import show
from PySide6.QtWidgets import QFileDialog

import nnviz
from nnviz.data import task_cells
from nnviz.data.tables.reading import Choices
from nnviz.experiment import edits, files, reshaping
from nnviz.export.formats import FORMATS
from nnviz.gui.editors.form import Form
from nnviz.gui.files.other_data import OtherData
from nnviz.gui.state.background import Background
from nnviz.gui.views.data_grid import edit_task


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


def entering(window, name, setting, value):
    """Into the sidebar's field for a setting."""
    forms = window.sidebar.findChildren(Form)
    form = next(form for form in forms if setting in form.applying(window.session.run))
    return Job(name, partial(form.field(setting).entered.emit, lambda: value))


def choosing(window, name, view, **options):
    window.stage.reveal(view)
    return Job(name, partial(window.session.set_options, view, **options))


def loading(name, act, path, **options):
    """The command and Python read the file again, with these options."""
    flags = (f"--{key.replace('_', '-')}={value}" for key, value in options.items())
    command = "train", path, "--epochs=0", *flags
    return Job(name, act, command, partial(nnviz.load, path, **options))


def opening(window, path, name="open", **options):
    show(window, files.example("squares"))  # Nobody is there to be asked about unsaved work.
    act = partial(window.file_commands.open, str(path), choices=Choices(**options))
    yield loading(name, act, path, **options)
    window.preview.show_table(None)


def testing(window, source, saved, test, **options):
    """The command scores only pictures, and Python has no call for it."""
    commands = OtherData(window.file_commands)
    command = ("predict", saved, test) if test.is_dir() else None
    yield Job("score labelled rows", partial(commands.score, test), command)
    act = partial(commands.add_test, test)
    yield loading("make them the test", act, source, test=test, **options)
    yield Job("undo that", window.session.undo)


def fine_tuning(window, saved, source, name="fine-tune"):
    act = partial(OtherData(window.file_commands).fine_tune, source)
    yield loading(name, act, source, start_from=saved)
    window.session.undo()


def writing(window, saved, beginning, name="write 300 characters"):
    command = "predict", saved, "--input", beginning
    python = partial(in_python(window).write, beginning)
    job = choosing(window, name, "writing", beginning=beginning)
    yield job._replace(command=command, python=python)


def sampling(window, saved, view, count):
    yield choosing(window, "other noise", view, seed=count)
    yield choosing(window, "the nearest rows", view, nearest=True)
    command = "sample", saved, f"--count={count}", "-o", saved.with_name("samples.csv")
    yield Job("sample a tenth as many", None, command, partial(in_python(window).sample, count))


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
        path = saved.with_name(kind.name + kind.suffix)
        command = "export", saved, path, "--what", kind.name
        python = partial(in_python(window).export, path, kind.name)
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
