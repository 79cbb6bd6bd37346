"""Recurrent networks in the real window."""

import pytest
from painted import check_every_view
from PySide6.QtCore import Qt

from nnviz.experiment import edits
from nnviz.experiment.settings import Layer
from nnviz.gui.state.session import Selection


def opened(ui, kind):
    ui.open("remember")
    layers = Layer.of(kind=kind, neurons=2), ui.run.setup.layers[-1]
    ui.session.edit("Layers", lambda run: edits.with_layers(run, layers))
    ui.type(ui.find("gap"), "2")


@pytest.mark.parametrize("kind", ["rnn", "lstm"])
def test_the_gap_is_set_and_every_view_draws(ui, kind):
    opened(ui, kind)
    assert ui.run.setup.data.shape == (3, 4)
    ui.play_through()
    ui.session.select(Selection(0, 1, 5))
    check_every_view(ui)
    ui.do("undo")
    assert ui.run.setup.data.shape == (11, 4)


def test_the_matrix_and_the_worksheet_show_an_lstms_gates(ui):
    opened(ui, "lstm")
    layer = ui.view("Matrix").layer
    assert layer.headerData(2, Qt.Orientation.Vertical) == "1 (forget gate)"
    assert layer.titles[-3:] == ["input 4", "state 1", "state 2"]
    sheet = ui.view("Worksheet")
    ui.click(sheet.page.viewport())
    for _ in range(2):
        ui.press("Right")
    assert sheet.heading.text() == "States of layer 1 at step 3 of 3"
    ui.session.select(Selection(0, 7, 5))
    assert sheet.heading.text() == "Weight from state 2 to layer 1, neuron 2 (output gate)"
    ui.session.select(Selection(0, 7))
    assert sheet.heading.text() == "Bias of layer 1, neuron 2 (output gate)"


def test_a_sequence_gets_one_from_the_menu_and_a_table_does_not(ui):
    def offered(example):
        ui.open(example)
        menu = ui.window.sidebar.layers.rows[0].menu
        menu.aboutToShow.emit()
        return {action.text(): action for action in menu.actions()}

    assert not any("LSTM" in text for text in offered("ring"))
    offered("squares")["Add LSTM Layer Before"].trigger()
    assert ui.run.setup.net.shapes[:2] == ((14, 1), (8,))
