import numpy as np
import pytest
from making import sequence, typed
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider

from nnviz.experiment import edits, undo
from nnviz.gui.toolkit.widgets import Button


def shape(ui):
    return [(layer.neurons, layer.activation) for layer in ui.run.setup.layers]


def from_layer_menu(ui, k, text):
    menu = ui.window.sidebar.layers.rows[k].menu
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_layers_are_added_set_moved_and_removed_and_it_all_undoes(ui):
    ui.play_through()
    before, rows = ui.run, ui.window.sidebar.layers.rows
    ui.click("Add layer")
    ui.type(rows[3].fields["neurons"], "5")
    ui.choose(rows[3].fields["activation"], "relu")
    from_layer_menu(ui, 3, "Move Up")
    from_layer_menu(ui, 0, "Remove Layer")
    assert shape(ui) == [(14, "sigmoid"), (5, "relu"), (14, "sigmoid"), (1, "linear")]
    sizes = [row.fields["neurons"].text() for row in rows if row.isVisible()]
    assert sizes == ["14", "5", "14", "1"]
    assert ui.epoch == 3000
    for _ in range(5):
        ui.press("Ctrl+Z")
    assert ui.run is before
    assert ui.epoch == 3000
    ui.do("redo")
    assert len(shape(ui)) == 5


def test_a_deep_network_is_listed_a_dozen_layers_at_a_time(ui):
    rows, (first, *_, last) = ui.window.sidebar.layers.rows, ui.run.setup.layers
    ui.session.edit("Deepen", lambda run: edits.with_layers(run, (*[first] * 29, last)))
    ui.click("18 more layers")
    ui.click("6 more layers")
    ui.click("Add layer")
    assert [row.fields["neurons"].text() for row in rows if row.isVisible()] == ["14"] * 30 + ["1"]
    assert not ui.window.sidebar.layers.more.isVisible()


def test_a_long_sequence_reads_back_from_its_box(ui):
    values = np.sin(np.arange(1200))
    ui.session.edit("Lengthen", lambda _: typed(sequence(values)))
    box = ui.find("values")
    box.setFocus()
    QTest.keyClicks(box, "7, ")
    QTest.keyClick(box, Qt.Key.Key_Return)
    assert list(ui.run.setup.task.values) == [7, *values]


def test_settings_change_in_mid_run_without_a_reset(ui):
    ui.click("Play")
    ui.wait_until(lambda: ui.epoch > 10)
    ui.type("learning_rate", "0,002")
    ui.choose("optimizer", "momentum")
    ui.type("batch_size", "4")
    changed = ui.epoch
    ui.wait_until(lambda: ui.epoch > changed + 10)
    training = ui.run.setup.training
    assert (training.learning_rate, training.optimizer, training.batch_size) == (
        0.002,
        "momentum",
        4,
    )
    assert ui.run.events[0].epoch > 10

    ui.do("undo")
    assert not ui.session.playing
    assert 10 < ui.epoch <= changed
    assert ui.find("batch_size").text() == ""


def test_space_plays_even_straight_after_typing_a_number(ui):
    field = ui.find("learning_rate")
    field.setFocus()
    QTest.keyClicks(field, "5")
    ui.press("Space")
    assert ui.session.playing
    assert ui.run.setup.training.learning_rate == 0.0455


def test_arrow_keys_step_a_rate_along_round_numbers(ui):
    field, seen = ui.find("learning_rate"), []
    for key in [Qt.Key.Key_Up] * 3 + [Qt.Key.Key_Down] * 5:
        QTest.keyClick(field, key)
        seen.append(field.text())
    assert seen == ["0.05", "0.1", "0.2", "0.1", "0.05", "0.02", "0.01", "0.005"]


def test_a_bad_entry_is_explained_and_changes_nothing(ui):
    for field, text, cause in [
        ("learning_rate", "fast", "'fast' is not a number"),
        ("learning_rate", "-1", "greater than or equal to 0"),
        ("batch_size", "2.5", "not a whole number"),
        ("window", "30", "at least 31 values"),
    ]:
        before, shown = ui.run, ui.find(field).text()
        ui.type(field, text)
        assert cause in ui.message
        assert ui.run is before
        assert ui.find(field).text() == shown


def test_a_typed_sequence_is_forecast(ui):
    ui.type("values", "2 5 8 11 14 17 20 23")
    ui.play_through()
    assert float(ui.headline["Next value"]) == pytest.approx(26, abs=0.09)
    assert "True value" not in ui.headline
    assert "900" not in ui.message


def test_a_sequence_with_a_fault_stays_to_be_put_right(ui):
    ui.type("values", "1 2 x 4")
    assert "'x' is not a number" in ui.message
    assert ui.find("values").toPlainText() == "1 2 x 4"


def test_switching_example_asks_nothing_and_undoes(ui):
    ui.type("learning_rate", "0.02")
    ui.play_through()
    before, gallery = ui.run, ui.window.sidebar.data.gallery
    gallery.popup.popup(ui.window.pos())
    ui.click(ui.find("ring"))
    assert ui.run.setup.sizes == (2, 4, 1)
    ui.do("undo")
    assert ui.run is before


def test_undo_forgets_old_steps_rather_than_outgrow_its_budget(ui, monkeypatch):
    monkeypatch.setattr(undo, "MOST_BYTES", 200_000)
    for _ in range(20):
        ui.do("new_weights")
    arrays = {id(a): a for step in ui.session.steps.past for a in step.work.run.arrays()}
    assert 150_000 < np.sum([array.nbytes for array in arrays.values()]) < 230_000


def test_every_control_has_a_tooltip(ui):
    ui.open("moons")
    for kind in QAbstractButton, QAbstractSpinBox, QComboBox, QSlider:
        controls = [control for control in ui.window.findChildren(kind) if control.isVisible()]
        assert controls
        assert [control for control in controls if not control.toolTip()] == []


def test_a_button_is_not_left_lit_when_its_menu_closes(ui):
    ui.open("moons")
    button = next(b for b in ui.window.findChildren(Button) if b.isVisible() and b.menu())
    button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    button.menu().popup(button.mapToGlobal(button.rect().center()))
    button.menu().close()
    assert not button.underMouse()
