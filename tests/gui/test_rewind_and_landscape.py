import itertools
import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QToolTip

from nnviz.experiment import edits
from nnviz.experiment.files import example
from nnviz.experiment.trainer import trained
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Selection


def train(ui, name, epochs):
    ui.open(name)
    ui.session.edit("", lambda run: trained(run, epochs))


def sharp(ui):
    view = ui.view("Landscape")
    ui.wait_until(lambda: bool(view.landscape) and not view.surveys.busy)
    return view


def columns(view):
    return {c.heading: c for c in view.results.columns if c.isVisible()}


def test_a_click_on_the_error_plot_rewinds_and_a_change_there_is_marked(ui):
    train(ui, "ring", 1500)
    old, plot, timeline = ui.run, ui.find("error_plot"), ui.find("timeline")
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


def test_many_sigmoids_show_a_vanishing_gradient_and_unscaled_inputs_saturation(ui):
    layers = ui.run.setup.layers
    ui.session.edit("", lambda run: edits.with_layers(run, layers[:1] * 8 + layers))
    gradients = ui.view("Gradients")
    assert "no gradients" in gradients.legend.keys[0].text
    ui.do("step")
    ui.settle()
    assert gradients.lines[0].yData[-1] < gradients.lines[-1].yData[-1] - 3
    ui.open("squares-naive")
    sums = ui.view("Sums")
    sums.repaint()
    assert "100.0 % of them all are where the activation is flat" in sums.describe(QPointF(20, 60))


def test_a_pinned_run_stays_beside_the_next_and_can_be_gone_back_to(ui):
    ui.do("pin")
    assert "nothing to pin" in ui.message
    train(ui, "ring", 1500)
    view, pinned = ui.view("Compare"), ui.run
    ui.click("Pin")
    ui.click("Reset")
    ui.type("learning_rate", "0.001")
    ui.play_through()
    [line] = ui.find("error_plot").pinned
    assert line.yData[-1] == pytest.approx(np.log10(pinned.answers.train_error))
    table = columns(view)
    assert table["A · learning rate 0.01"].cells() == ["0.0044", "100.0 %", "1,500"]
    assert float(table["now · learning rate 0.001"].cells()[0]) == pytest.approx(
        ui.run.answers.train_error, rel=0.05
    )
    ui.click(table["A · learning rate 0.01"])
    assert ui.run.state is pinned.state
    ui.click("Unpin all")
    assert (list(columns(view)), ui.find("error_plot").pinned) == (["now"], [])


def test_a_run_pinned_in_one_file_is_never_saved_over_another(ui, tmp_path):
    comparison = ui.window.stage.comparison
    train(ui, "ring", 5)
    comparison.pin()
    ui.open("ring-naive")
    assert ui.find("error_plot").legend.keys[-1].text == "A · Ring"
    ui.open("squares")  # Its error has nothing to do with the ring's.
    assert len(ui.find("error_plot").legend.keys) == 1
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
    assert columns(view)["1"].cells()[1] != columns(view)["8"].cells()[1] == "100.0 %"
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


def test_background_work_drops_stale_answers_and_reports_faults(ui):
    background, began, release = Background(ui.session, 1), threading.Event(), threading.Event()

    def stale():
        began.set()
        release.wait()
        yield from itertools.repeat("stale")

    background.start([stale()])
    began.wait()
    background.start([iter(["rough", "fresh", None])])
    release.set()
    ui.wait_until(lambda: not background.busy)
    assert background.answers == ["fresh"]
    with ui.qtbot.captureExceptions() as faults:
        background.start([(1 / n for n in (1, 0))])
        ui.wait_until(lambda: not background.busy)
    assert [fault[0] for fault in faults] == [ZeroDivisionError]
