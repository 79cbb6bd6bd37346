import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QToolTip

from nnviz.experiment import edits
from nnviz.experiment.files import example
from nnviz.experiment.trainer import trained
from nnviz.gui.state.session import Selection


def train(ui, name, epochs):
    ui.open(name)
    ui.session.edit("", lambda run: trained(run, epochs))


def sharp(ui):
    view = ui.view("Landscape")
    ui.wait_until(lambda: bool(view.landscape) and not view.surveys.busy)
    return view


def test_a_click_on_the_error_plot_rewinds_and_a_change_there_is_marked(ui):
    train(ui, "ring", 1500)
    old, plot, timeline = ui.run, ui.find("Error"), ui.find("timeline")
    ui.click_plot(plot, 600, -1.5)
    ui.settle()
    epoch = ui.epoch
    assert epoch == pytest.approx(600, abs=6)
    assert np.array_equal(ui.run.state.parameters, trained(example("ring"), epoch).state.parameters)
    ui.type("learning_rate", "0.5")
    ui.session.edit("", lambda run: edits.with_parameters(run, np.array([0]), np.array([2.0])))
    ui.play_through()
    assert plot.abandoned.yData[-1] == pytest.approx(np.log10(old.answers.train_error))
    assert "abandoned future" in plot.describe(QPointF(1000, 0))

    mark = timeline.x_of(epoch) + 2
    spot = QPointF(mark, 10).toPoint()
    QApplication.sendEvent(timeline, QHelpEvent(QEvent.Type.ToolTip, spot, spot))
    told = QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
    assert [line.strip() for line in told.splitlines()] == [
        f"At epoch {epoch}",
        "Learning rate: 0.01 → 0.5",
        "Weight from input x1 to layer 1, neuron 1 set to 2.00",
    ]
    ui.click(timeline, QPointF(mark, 10))
    ui.settle()
    assert (ui.epoch, ui.run.state.parameters[0]) == (epoch, 2)


def test_a_quick_drag_shows_only_true_states_and_ends_on_the_exact_epoch(ui):
    ui.open("xor")
    run, seen = ui.run, {}
    for _ in range(400):  # As when it is watched: a keyframe every few epochs.
        run = trained(run, 5)
    ui.session.edit("", lambda _: run)
    ui.session.changed.connect(lambda: seen.update({ui.run.epoch: ui.run.state.parameters}))
    for epoch in 1903, 1207, 1206, 33, 1498:
        ui.find("timeline").setValue(epoch)
    assert 1490 <= ui.epoch <= 1498
    ui.settle()
    assert ui.epoch == ui.find("timeline").value() == 1498
    for epoch, parameters in seen.items():
        assert np.array_equal(parameters, trained(example("xor"), epoch).state.parameters)


def test_a_click_on_the_landscape_starts_from_there_and_can_be_undone(ui):
    train(ui, "ring", 300)
    view, before = sharp(ui), ui.run
    frame = view.landscape.frame
    spot, error = view.landscape.nearest(frame.bounds @ (0.75, 0.25))
    ui.click_plot(view, *spot)
    assert ui.run.answers.train_error == pytest.approx(error, rel=0.03)
    assert sharp(ui).landscape.frame is frame
    assert list(view.now.data[["x", "y"]][0]) == pytest.approx(spot, abs=0.05)
    ui.do("undo")
    assert ui.run is before


def test_the_landscape_follows_the_chosen_weights_a_rewind_and_another_network(ui):
    train(ui, "ring", 300)
    view = sharp(ui)
    ui.choose(view.over, "Two weights")
    ui.choose(view.pickers.across, "layer 2: bias of class 1")
    ui.session.select(Selection(0, 2, 1))
    ui.session.seek(100)
    ui.settle()
    assert sharp(ui).landscape.run.epoch == 100
    weights = [ui.run.model.weights(0)[2, 1], ui.run.model.biases(1)[0]]
    assert list(view.now.data[["x", "y"]][0]) == pytest.approx(weights)
    ui.choose(view.pickers.up, view.pickers.across.currentText())
    assert len(set(view.places)) == 2
    ui.open("and")
    assert view.landscape is None or view.landscape.run is ui.run
    ui.play_through()
    assert sharp(ui).landscape.run.state is ui.run.state
