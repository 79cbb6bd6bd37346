"""Time each feature at a usual size and at ten times that, in the window and on the command line.

    python benchmarks/features.py [--only TEXT] [--cpu]

A time in the window runs until the result is painted; "held" is the longest for which the window's
thread did not answer meanwhile. Commands run in this process, so their times leave out start-up.
Each includes opening its file, and `train` ends with the doctor's look. A ratio well over 10 would
mean that a feature grows faster than its job.
"""

import argparse
import io
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from unittest.mock import patch

import numpy as np
from common import add_clock, print_head, print_row, scratch_window, show, timed, wait
from PySide6.QtWidgets import QFileDialog

from nnviz import cli
from nnviz.data.tasks import SequenceTask
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained

# Each of these yields a feature's name, what to do in the window, how to tell that it is done,
# and the command that does the same, if there is one.


def table(window, folder, rows):
    x = np.random.default_rng(0).normal(size=(rows, 19))
    source, answers = folder / "table.csv", folder / f"{rows} answers.csv"
    np.savetxt(source, np.column_stack([x, x[:, 0] * x[:, 1] > 0]).round(5), "%g", ",")
    yield "import a table", *opening(window, source)

    run = trained(edits.with_training(window.session.run, epochs=5))
    show(window, run)
    yield from saving_and_opening(window, folder / "table.nnviz")
    yield from exploring(window)
    with (
        patch.object(QFileDialog, "getOpenFileName", return_value=(str(source), "")),
        patch.object(window.export_commands, "_ask", return_value=answers),
    ):
        command = "predict", folder / "table.nnviz", source
        yield "predict a table", window.export_commands.predict_table, answers.exists, command


def long_run(window, folder, epochs):
    show(window, trained(files.example("ring"), epochs))
    yield from saving_and_opening(window, folder / "ring.nnviz")
    yield rewinding(window, folder / "ring.nnviz")
    yield from landscape(window)


def changed_run(window, folder, changes):
    """A run in which the learning rate was changed after every epoch."""
    session = window.session
    show(window, files.example("ring"))
    run = session.run
    for change in range(changes):
        run = edits.with_training(trained(run, 1), learning_rate=0.01 + change * 1e-6)
        if change >= 0.9 * changes:  # These can be undone.
            session.edit("Change", lambda _, run=run: run)
    change = partial(edits.with_training, learning_rate=0.5)
    yield "one more change", partial(session.edit, "Change", change), lambda: True, None
    yield from saving_and_opening(window, folder / "changed.nnviz")
    yield rewinding(window, folder / "changed.nnviz")


def sequence(window, folder, length):
    run = edits.new_run(SequenceTask.of(values=np.sin(np.arange(length) / 7).round(5)))
    show(window, run)
    yield from saving_and_opening(window, folder / "sequence.nnviz")


def opening(window, path):
    command = "train", path, "--epochs=0"
    return (
        partial(window.file_commands.open, str(path)),
        lambda: not window.file_commands.loader.busy,
        command,
    )


def saving_and_opening(window, path):
    session, command = window.session, ("train", path, "--epochs=0", "-o", path)
    yield (
        "save",
        partial(session.saver.save, session.work, path),
        lambda: not session.unsaved,
        command,
    )
    yield "open", *opening(window, path)


def rewinding(window, path):
    session = window.session
    epoch = session.run.epoch * 5 // 7
    command = "train", path, "--epochs=0", f"--rewind={epoch}"
    return "rewind", partial(session.seek, epoch), lambda: session.run.epoch == epoch, command


def landscape(window):
    view = next(view for view in window.stage.network.views if view.title == "Landscape")
    before = view.landscape
    reveal = partial(window.stage.reveal, "landscape")
    yield "first landscape", reveal, lambda: view.landscape not in (None, before), None
    window.stage.reveal("network")


def exploring(window):
    yield from landscape(window)
    comparison = window.stage.comparison
    ask = partial(comparison.what_if, "learning_rate")
    yield "what-if, 24 runs of 5 epochs", ask, lambda: not comparison.busy, None
    comparison.close_what_if()
    window.stage.reveal("network")


WORK = (
    (table, 10_000, "rows of 20"),
    (long_run, 10_000, "epochs"),
    (changed_run, 200, "changes"),
    (sequence, 10_000, "values in a sequence"),
)


def command_time(command):
    began = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        assert cli.main([*map(str, command)]) == cli.DONE
    return 1000 * (time.perf_counter() - began)


def times(features, clock):
    """For each feature: in the window, the window held, and on the command line."""
    found = {}
    for name, act, is_done, command in features:
        wait(0.3)
        found[name] = *timed(act, is_done, clock), command and command_time(command)
    return found


def growth(usual, large):
    return (f"{usual:,.0f} → {large:,.0f}", f"{large / usual:.1f}") if usual else ("–", "–")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the work whose unit has this text")
    add_clock(parser)
    options = parser.parse_args()
    print_head("feature", "usual size", "window, ms", "ratio", "held, ms", "command, ms", "ratio")
    with scratch_window("ring") as (window, folder):
        for features, size, unit in (work for work in WORK if options.only in work[2]):
            usual, large = (
                times(features(window, folder, n), options.clock) for n in (size, 10 * size)
            )
            for name in usual:
                took, held, command = map(growth, usual[name], large[name])
                print_row(name, f"{size:,} {unit}", *took, held[0], *command)


if __name__ == "__main__":
    main()
