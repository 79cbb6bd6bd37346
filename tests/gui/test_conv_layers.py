"""Conv and pool layers in the real window."""

import pytest
from making import pictures, typed
from painted import check_drawn, check_every_view, has_painted
from PySide6.QtCore import QPointF, Qt

from nnviz.experiment import files
from nnviz.gui.state.session import Selection

LAYERS = [{"kind": "conv", "filters": 3, "padding": 1}, {"kind": "pool"}, {}]


@pytest.fixture
def on_pictures(ui, tmp_path):
    files.save(typed(pictures(), LAYERS, epochs=5), tmp_path / "a.nnviz")
    ui.open(str(tmp_path / "a.nnviz"))
    return ui


def test_every_view_that_is_offered_draws(on_pictures):
    ui = on_pictures
    ui.play_through()
    assert ui.run.epoch == 5
    check_every_view(ui)


def offered(row):
    row.menu.aboutToShow.emit()
    return {action.text(): action for action in row.menu.actions()}


def kinds_offered(row):
    return [text.removeprefix("Add ") for text in offered(row) if text.startswith("Add ")]


def test_each_kind_is_offered_only_where_it_suits(on_pictures):
    ui, rows = on_pictures, on_pictures.window.sidebar.layers.rows
    after = ["Norm Layer After", "Conv Layer After", "Pool Layer After"]
    assert kinds_offered(rows[0]) == ["Conv Layer Before", "Pool Layer Before", *after]
    assert kinds_offered(rows[2]) == ["Norm Layer After"]
    assert "Frozen" not in offered(rows[1])
    ui.open("ring")
    assert kinds_offered(rows[0]) == ["Norm Layer After"]
    assert (rows[0].summary, rows[0].kind.isVisible()) == (None, False)
    ui.open("squares")
    offered(rows[0])["Add RNN Layer Before"].trigger()
    assert "LSTM Layer After" in kinds_offered(rows[0])


def test_the_editor_shows_each_shape_and_explains_one_that_does_not_fit(on_pictures):
    ui = on_pictures
    conv, pool, _ = ui.window.sidebar.layers.rows
    ui.type(conv.fields["filters"], "5")
    ui.choose(pool.fields["mode"], "mean")
    ui.click(conv.summary)
    for name, text in ("size", "4"), ("stride", "2"), ("padding", "2"):
        ui.type(conv.details.rows[name][1], text)
    assert (conv.summary.text(), pool.summary.text()) == ("4×4 gives 5×5×5", "2×2 gives 2×2×5")
    assert ui.run.setup.layers[1].mode == "mean"
    ui.type(conv.details.rows["size"][1], "12")
    assert "Layer 2 does not fit" in ui.message
    assert "the picture that reaches it is only 1 × 1" in ui.message
    assert conv.details.rows["size"][1].text() == "4"
    ui.do("undo")
    assert conv.summary.text() == "4×4 gives 4×4×5"


def test_dropout_opens_from_a_hidden_layers_menu(ui):
    ui.open("ring")
    hidden, last = ui.window.sidebar.layers.rows
    assert "Dropout…" not in offered(last)
    offered(hidden)["Dropout…"].trigger()
    ui.type(hidden.details.rows["dropout"][1], "0.25")
    assert (ui.run.setup.layers[0].dropout, hidden.summary.text()) == (0.25, "dropout 0.25")


def test_the_worksheet_shows_the_patch_and_a_click_works_out_a_weight(on_pictures):
    ui, sheet = on_pictures, on_pictures.view("Worksheet")
    for step in range(len(sheet.steps)):
        sheet.go_to(step)
        assert sheet.patches.isVisible() == (sheet.steps[step].k < 2)
        assert has_painted(sheet, sheet.page.page.title)
    sheet.go_to(1)
    assert sheet.patches.squares[0].values.shape == (10, 10)  # With its padding.
    ui.click(sheet.patches, sheet.patches.boxes()[2].center())
    assert sheet.heading.text().endswith("row 2, column 2")
    assert "a sum over the places" in sheet.text.text()
    sheet.go_to(3)
    ui.press("Esc")
    ui.click(sheet.patches, sheet.patches.boxes()[1].topLeft() + QPointF(2, 2))
    assert sheet.heading.text().startswith("Layer 2, row 1, column 1, channel")


def test_a_pool_neuron_can_be_chosen_in_every_view(on_pictures):
    for title in "Landscape", "Matrix", "Worksheet":
        view = on_pictures.view(title)
        on_pictures.session.select(Selection(1, 5))
        check_drawn(view)
    assert has_painted(view, "Layer 2, row 1, column 2, channel 3")


def test_a_pool_layer_has_neither_a_gradient_nor_sums_to_show(on_pictures):
    ui = on_pictures
    ui.play_through()
    assert ui.view("Gradients").bars.opts["x"].tolist() == [1, 3]
    sums = ui.view("Sums")
    sums.grab()
    assert [k for k, _, _ in sums.shown] == [0, 2]


def test_the_matrix_has_room_for_the_whole_name_of_a_place_in_a_kernel(ui):
    ui.show(typed(pictures(), [LAYERS[0], LAYERS[0], {}]))
    matrix = ui.view("Matrix")
    matrix.choice.option.set(1)
    header = matrix.table.horizontalHeader()
    assert matrix.layer.titles[2] == "row 1, column 1\nchannel 2"
    assert header.sectionSize(2) >= header.sectionSizeFromContents(2).width()
    assert header.textElideMode() == Qt.TextElideMode.ElideNone
