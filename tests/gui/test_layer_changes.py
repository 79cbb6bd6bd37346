import numpy as np
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from nnviz.experiment import edits, reshaping
from nnviz.experiment.trainer import trained
from nnviz.gui.state.session import Selection


def accuracy(ui):
    return ui.run.answers.accuracy(ui.run.setup.data.train_rows)


def test_the_ring_is_stuck_at_its_stopping_point_and_escapes_with_more_neurons(ui):
    ui.open("ring")
    neurons = ui.window.sidebar.layers.rows[0].fields["neurons"]
    ui.type(neurons, "2")
    ui.play_through()
    stuck = ui.run
    assert stuck.finished
    assert accuracy(ui) < 0.9

    ui.type(neurons, "4")
    assert ui.epoch == stuck.epoch
    assert "left the answers as they were" in ui.message
    ui.click("Play")
    ui.wait_until(lambda: accuracy(ui) >= 0.98)
    ui.session.pause()
    error = ui.view("Error")
    assert error.train.xData[0] == 0
    assert list(error.marks.xData) == [stuck.epoch] * 2
    assert "2 neurons → 4 neurons" in error.describe(QPointF(stuck.epoch, 0))

    ui.do("reset")
    assert (ui.epoch, neurons.text()) == (0, "4")
    assert ui.run.is_untouched
    ui.do("undo")
    ui.do("undo")
    assert ui.run.state is stuck.state


def test_a_neuron_is_deleted_from_its_menu(ui):
    ui.open("ring")
    ui.session.edit("", lambda run: trained(run, 20))
    before, editor = ui.run.model.weights(0), ui.view("Network").weight_editor

    def delete(selection):
        ui.session.select(selection)
        asked = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
        QApplication.sendEvent(editor.keys, asked)
        editor.menu.close()
        return next(action for action in editor.menu.actions() if action.text() == "Delete Neuron")

    assert not delete(Selection(1, 0)).isEnabled()
    delete(Selection(0, 1)).trigger()
    assert ui.epoch == 20
    assert np.array_equal(ui.run.model.weights(0), before[[0, 2, 3]])


def test_every_view_follows_the_timeline_across_changes_of_shape(ui):
    def grow(run):
        run = trained(reshaping.with_layer(trained(run, 10), 0, neurons=12), 10)
        run = edits.with_parameters(run, np.array([45]), np.array([0.5]))
        return trained(reshaping.with_one_more_layer(trained(run, 10)), 10)

    ui.open("ring")
    ui.session.edit("", grow)
    views = [view for panel in ui.window.stage.panels for view in panel.views]
    for title in [view.title for view in views if view.suits(ui.run.setup)]:
        view = ui.view(title)
        for epoch, sizes in (30, (2, 12, 12, 1)), (5, (2, 4, 1)), (29, (2, 12, 1)):
            ui.session.select(Selection(0, ui.run.setup.sizes[1] - 1, 0))
            ui.session.seek(epoch)
            ui.settle()
            view.describe(QPointF(3, 0))
            assert (ui.epoch, ui.run.setup.sizes) == (epoch, sizes)

    ui.session.seek(5)
    ui.settle()
    timeline = ui.window.transport.timeline
    assert "Neurons (layer 1): 4 → 12" in timeline.describe(timeline.x_of(10))
    assert "set to 0.5" in timeline.describe(timeline.x_of(20))
    ui.session.seek(40)
    ui.settle()
    assert (ui.view("Gradients").bars.opts["height"] > 0).tolist() == [True] * 3
