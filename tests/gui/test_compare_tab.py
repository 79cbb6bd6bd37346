"""Pins and What If, side by side in Compare."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from nnviz.experiment import edits
from nnviz.experiment.files import example
from nnviz.experiment.trainer import trained


def train(ui, name, epochs):
    ui.open(name)
    ui.session.edit("", lambda run: trained(run, epochs))


def columns(view):
    return {c.heading: c for c in view.results.columns if c.isVisible()}


def test_a_pinned_run_stays_beside_the_next_and_can_be_gone_back_to(ui):
    ui.do("pin")
    assert "nothing to pin" in ui.message
    train(ui, "ring", 1500)
    view, pinned = ui.view("Compare"), ui.run
    ui.click("Pin")
    ui.click("Reset")
    ui.type("learning_rate", "0.001")
    ui.play_through()
    [line] = ui.find("Error").pinned
    assert line.yData[-1] == pytest.approx(np.log10(pinned.answers.train_error))
    table = columns(view)
    assert table["A · learning rate 0.01"].cells == ["0.0044", "100.0 %", "1,500"]
    assert float(table["now · learning rate 0.001"].cells[0]) == pytest.approx(
        ui.run.answers.train_error, rel=0.05
    )
    ui.click(table["A · learning rate 0.01"])
    assert ui.run.state is pinned.state
    ui.click("Unpin all")
    assert (list(columns(view)), ui.find("Error").pinned) == (["now"], [])


def test_a_run_pinned_in_one_file_is_never_saved_over_another(ui, tmp_path):
    comparison = ui.window.stage.comparison
    train(ui, "ring", 5)
    comparison.pin()
    ui.open("ring-naive")
    assert ui.find("Error").legend.keys[-1].text == "A · Ring"
    ui.open("squares")  # Its error has nothing to do with the ring's.
    assert len(ui.find("Error").legend.keys) == 1
    ui.session.saver.save(ui.session.work, tmp_path / "other.nnviz")
    assert not comparison.adopt("A")
    assert (ui.run.about.title, ui.run.pins, ui.session.unsaved) == ("Squares", (), False)


def test_what_if_trains_variants_and_a_click_adopts_one(ui):
    train(ui, "xor", 3)
    comparison, before = ui.window.stage.comparison, ui.run
    menu = next(a.menu() for a in ui.window.menuBar().actions() if a.text() == "&Train")
    what_if = next(action.menu() for action in menu.actions() if action.text() == "What I&f")
    what_if.aboutToShow.emit()
    next(action for action in what_if.actions() if action.text() == "Width").trigger()
    ui.wait_until(lambda: not comparison.busy)
    view = ui.window.stage.network.view
    assert (view.title, ui.run) == ("Compare", before)
    assert [len(entry.outcomes) for entry in comparison.variants] == [3] * len(columns(view))
    assert columns(view)["1"].cells[1] != columns(view)["8"].cells[1] == "100.0 %"
    ui.click(columns(view)["8"])
    expected = trained(edits.with_layer(example("xor"), 0, neurons=8))
    assert np.array_equal(ui.run.state.parameters, expected.state.parameters)
    assert [name for name, column in columns(view).items() if column.is_open] == ["8"]
    ui.do("undo")
    assert ui.run is before


def test_curves_are_still_drawn_when_the_axes_move_far(ui):
    ui.open("squares-naive")
    ui.session.edit("", lambda run: edits.with_training(run, epochs=50))
    view, comparison = ui.view("Compare"), ui.window.stage.comparison
    comparison.what_if("init", ["zero"], seeds=1)
    view.grab()
    ui.wait_until(lambda: not comparison.busy)
    view.grab()
    _, curve = view.lines[0]
    assert curve.boundingRect().contains(QPointF(curve.xData[9], curve.yData[9]))


def test_an_endless_what_if_can_be_stopped_and_ends_with_its_example(ui):
    comparison = ui.window.stage.comparison
    ui.session.edit("", lambda run: edits.with_training(run, epochs=10**12))
    assert comparison.what_if("learning_rate", [0.1, 0.01], seeds=1)
    ui.wait_until(lambda: bool(comparison.variants[0].outcomes))
    ui.click("Stop")
    assert not comparison.busy
    assert comparison.variants[0].work.run.epoch > 0
    assert not comparison.what_if("depth", [-1])
    assert "count of hidden layers" in ui.message
    comparison.what_if("seed")
    ui.open("xor")
    assert (comparison.busy, comparison.variants) == (False, [])
    comparison.what_if("seed")  # The fixture checks that closing leaves no thread behind.
