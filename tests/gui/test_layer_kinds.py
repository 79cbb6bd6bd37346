"""A norm layer in the real window."""

import numpy as np
from painted import check_every_view, has_painted
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nnviz.gui.state.session import Selection


def with_norm(ui):
    ui.open("ring")
    row = ui.window.sidebar.layers.rows[0]
    row.menu.aboutToShow.emit()
    next(a for a in row.menu.actions() if a.text() == "Add Norm Layer After").trigger()
    return ui.window.sidebar.layers.rows[1]


def test_it_is_added_trained_rewound_and_undone(ui):
    row = with_norm(ui)
    assert (row.kind.text(), row.kind.isVisible(), [*row.fields]) == ("norm", True, ["activation"])
    ui.choose(row.fields["activation"], "tanh")
    messages = []
    ui.session.switched.connect(lambda: messages.append(ui.message))
    ui.play_through()
    assert any("Getting the engine ready" in message for message in messages)
    assert ui.run.answers.train_error < 0.1
    check_every_view(ui)
    ui.session.seek(0)
    ui.settle()
    assert (ui.run.model.weights(1) == 1).all()
    for _ in range(2):
        ui.do("undo")
    assert [layer.kind for layer in ui.run.setup.layers] == ["dense", "dense"]


def test_its_gains_are_typed_in_order_and_worked_by_hand(ui):
    with_norm(ui)
    network = ui.view("Network")
    gain = Selection(1, 2, 2)
    assert network.describe(network.spot(gain)).startswith("Gain from layer 1, neuron 3 to")
    QTest.mouseClick(network, Qt.MouseButton.LeftButton, pos=network.spot(gain).toPoint())
    network.weight_editor.type_in(ui.session.selection)
    for text in "2", "3", "4":
        QTest.keyClicks(network.weight_editor.field, text)
        QTest.keyClick(network.weight_editor.field, Qt.Key.Key_Tab)
    model = ui.run.model
    assert (model.weights(1)[2], model.biases(1)[3], model.weights(1)[3]) == (2, 3, 4)
    ui.session.select(gain)
    table = ui.view("Matrix").layer
    assert table.titles == ["bias", "gain"]
    assert np.array_equal(table.numbers[3], [3, 4])
    sheet = ui.view("Worksheet")
    for step in range(len(sheet.steps)):
        sheet.go_to(step)
        assert has_painted(sheet, sheet.page.page.title)
