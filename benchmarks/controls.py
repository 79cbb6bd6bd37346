"""Time how soon each control answers on the large scenes, paused and training at full speed.

    python benchmarks/controls.py [--only TEXT] [--cpu]

A figure is the longest time for which the window's thread is held, from the first use of a control
until a moment after its effect is painted. Work that goes on in the background does not count.
"""

import argparse
import time
from functools import partial

from common import (
    LARGE,
    add_clock,
    flat_out,
    print_head,
    print_row,
    scratch_window,
    show,
    timed,
    wait,
    wait_until,
)
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from nnviz.experiment.trainer import trained
from nnviz.gui.state.session import Selection
from nnviz.gui.views.network.view import NetworkView

MOST_MILLISECONDS = 100
MOMENT = 0.1  # In seconds.


def controls(window, path):
    """Each control's name and a use of it. What lies between two of them is not timed."""
    session, stage, commands = window.session, window.stage, window.commands
    wait_until(lambda: window.doctor.is_current)
    yield from looks(window)
    for panel in stage.panels:
        first = panel.view
        for view in (*(view for view in panel.views if view is not first), first):
            if view.suits(session.run.setup):
                yield f"{view.title} tab", panel.tabs.button(panel.views.index(view)).click
                if view is stage.worksheet:
                    yield "a worksheet page", view.next.click
    yield "Play or Pause", commands["play"].trigger
    yield "Step", commands["step"].trigger
    yield "learning rate", window.findChild(QWidget, "learning_rate").stepUp
    yield "Undo", commands["undo"].trigger
    if isinstance(stage.network.view, NetworkView):
        yield from weight_drag(stage.network.view)
    yield "Ask the Doctor", commands["doctor"].trigger
    yield from looks(window, ", while it looks")
    yield "starting a what-if", partial(stage.comparison.what_if, "learning_rate")
    stage.comparison.close_what_if()
    stage.reveal("network")
    neurons = window.sidebar.layers.rows[0].fields["neurons"]
    yield "a layer's size", partial(neurons.stepBy, -4)  # Four heads must share a transformer's.
    yield "Undo of that", commands["undo"].trigger
    yield "Reset", commands["reset"].trigger
    yield "New Weights", commands["new_weights"].trigger
    yield "Undo of New Weights", commands["undo"].trigger
    yield "Save", lambda: session.saver.save(session.work, path)
    session.saver.finish()


def looks(window, when=""):
    """The doctor's thread, if it is at work, competes with these for Python's lock."""
    yield f"a theme{when}", window.commands["dark"].trigger
    window.commands["light"].trigger()
    yield f"Present{when}", window.commands["present"].trigger
    yield f"leaving Present{when}", window.commands["present"].trigger
    window.resize(1600, 900)


def weight_drag(view):
    weight_editor, left = view.weight_editor, Qt.MouseButton.LeftButton
    at = weight_editor.where.spot(Selection(len(view.session.run.setup.layers) - 1, 0)).toPoint()
    QTest.mousePress(weight_editor.surface, left, pos=at)
    yield "a weight drag", partial(QTest.mouseMove, weight_editor.surface, at - QPoint(0, 30))
    assert weight_editor.drag, "The mouse missed the weight."
    QTest.mouseRelease(weight_editor.surface, left, pos=at)
    view.session.select(None)


def hold_of(use, clock):
    began = time.perf_counter()
    return timed(use, lambda: time.perf_counter() > began + MOMENT, clock)[1]


def holds(window, run, path, is_training, clock):
    found = {"showing the scene": hold_of(partial(show, window, run), clock)}
    for name, use in controls(window, path):
        window.session.play() if is_training else window.session.pause()
        wait(MOMENT)
        found[name] = hold_of(use, clock)
    return found


def cell(milliseconds):
    if milliseconds is None:
        return "–"
    return f"**{milliseconds:.0f}**" if milliseconds > MOST_MILLISECONDS else f"{milliseconds:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the scenes whose names have this text")
    add_clock(parser)
    options, columns = parser.parse_args(), {}
    with scratch_window("squares") as (window, folder):
        wait(1.5)  # For `app.settle_in` to finish.
        for name in (name for name in LARGE if options.only in name):
            run, path = trained(flat_out(LARGE[name]()), 1), folder / "saved.nnviz"
            for title, is_training in (name, False), ("training", True):
                columns[name, title] = holds(window, run, path, is_training, options.clock)
    print_head("control, ms", *(title for _, title in columns))
    for control in dict.fromkeys(control for column in columns.values() for control in column):
        print_row(control, *(cell(column.get(control)) for column in columns.values()))
    print(f"\nIn bold: over {MOST_MILLISECONDS} ms.")


if __name__ == "__main__":
    main()
