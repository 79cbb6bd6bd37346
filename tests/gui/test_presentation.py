"""Presenting shows one or two views, large, and the settings that are being taught."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QApplication

from nnviz.experiment.trainer import trained
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.painter import show_tip
from nnviz.insight.view_state import ViewState


def in_sight(ui):
    return {view.id for view in ui.window.stage.views if view.isVisible()}


def pick(button, text):
    button.menu().aboutToShow.emit()
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def test_any_two_views_are_presented_and_then_go_back_to_their_panels(ui):
    ui.open("ring")
    usual, (left, right) = in_sight(ui), ui.window.stage.presentation.frames
    ui.press("F5")
    assert in_sight(ui) == {"regions"}
    pick(left.title, "Error")
    pick(left.add, "Gradients")
    assert in_sight(ui) == {"error", "gradients"}
    assert ui.session.views == ViewState(presented=("error", "gradients"))
    ui.click("Log scale")
    assert ui.session.views.options == {"error": {"log_scale": False}}
    ui.click(right.remove)
    assert in_sight(ui) == {"error"}
    ui.press("Alt+3")
    assert in_sight(ui) == {"gradients"}
    ui.press("Ctrl+1")
    assert in_sight(ui) == {"network"}
    ui.session.set_views(ViewState(presented=("forecast", "no such view")))
    assert in_sight(ui) == {"regions"}
    ui.press("Esc")
    assert in_sight(ui) == usual
    assert ui.button("Log scale").isChecked()
    assert ui.window.size() == QSize(1280, 720)


def test_the_settings_being_taught_are_changed_in_place(ui):
    ui.open("moons")
    ui.press("F5")
    ui.type("learning_rate", "0,3")
    pick(ui.window.presenter.settings.chooser, "Noise")
    ui.settle()
    ui.type("noise", "0.25")
    ui.session.set_views(ViewState(settings=("dropout", "layers", "window", "no such setting")))
    ui.settle()
    assert not ui.find("learning_rate").isVisible()
    hidden = len(ui.run.setup.layers) - 1
    ui.type("dropout", "0.5")
    ui.click("Add layer")
    setup = ui.run.setup
    assert (setup.training.learning_rate, setup.task.generator.noise) == (0.3, 0.25)
    assert [layer.dropout for layer in setup.layers] == [*[0.5] * hidden, 0.5, 0]


def test_the_result_does_not_give_the_worksheet_away(ui):
    ui.press("F5")
    assert ui.window.presenter.settings.result.isVisible()
    ui.press("PgDown")
    assert in_sight(ui) == {"worksheet"}
    assert not ui.window.presenter.settings.result.isVisible()


@pytest.fixture
def drawing(ui):
    ui.open("moons")
    ui.choose(ui.view("Regions").pen, "Add 0")
    return ui.view("Regions")


def test_the_pen_is_put_down_in_the_next_example(ui, drawing):
    ui.open("ring")
    assert drawing.pen.currentText() == "Click to try"


def test_a_point_added_at_the_stopping_point_is_learned(ui, drawing):
    ui.type("learning_rate", "0.05")
    ui.session.edit("", lambda run: trained(run, run.setup.training.epochs))
    stopped = ui.run
    ui.session.set_speed("max")
    ui.click_plot(drawing, 0.5, 0.5)
    ui.settle()
    assert ui.epoch == 2 * stopped.epoch
    assert len(ui.run.setup.task.inputs) == len(stopped.setup.task.inputs) + 1


def test_a_tooltip_grows_with_the_presentation(ui):
    look = ui.session.look
    look.use(look.theme, 2.0, is_presenting=True)
    show_tip(ui.window, QPoint(300, 300), "Epoch 5")
    tips = [widget for widget in QApplication.topLevelWidgets() if widget.inherits("QTipLabel")]
    assert [tip.font().pixelSize() for tip in tips if tip.isVisible()] == [look.font().pixelSize()]


def test_entering_and_leaving_restyle_the_window_once_each(ui, monkeypatch):
    window, scales, restyle = ui.window, [], ui.window.setStyleSheet
    monkeypatch.setattr("nnviz.gui.toolkit.appearance.MILLISECONDS_TO_RESIZE", 60_000)
    monkeypatch.setattr(QScreen, "size", lambda _: QSize(1920, 1080))
    monkeypatch.setattr(window, "setWindowState", lambda _: None)
    monkeypatch.setattr(
        window, "setStyleSheet", lambda s: (scales.append(ui.session.look.scale), restyle(s))
    )
    for size in QSize(1920, 1080), QSize(1280, 720):
        ui.press("F5")
        window.resize(size)  # A real system does this a moment later, too.
        assert window.size() == size
    assert scales == [2.25, 1.0]


def test_the_table_preview_fits_while_presenting_and_after(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(QScreen, "size", lambda _: QSize(1280, 720))
    (path := tmp_path / "a.csv").write_text("".join(f"{n},{n % 7},{n % 3}\n" for n in range(60)))
    monkeypatch.setattr(ui.window, "setWindowState", lambda _: None)
    preview = ui.window.preview
    ui.do("present")
    ui.open(path)
    preview.resize(846, preview.height())  # What the settings leave of such a screen.
    top = preview.layout().itemAt(0).layout()
    question, done = top.itemAt(0).widget(), ui.button("Done")
    assert question.width() >= question.sizeHint().width()
    for left, right in pairwise([question, preview.target, preview.kind, done]):
        assert left.geometry().right() < right.x()
    assert preview.table.rowHeight(0) > 26
    ui.do("present")
    assert preview.table.rowHeight(0) == 26
    ui.press("Esc")
    assert not preview.isVisible()
    assert ui.window.stage.isVisible()


@pytest.mark.parametrize(("view", "is_in_sight"), [("network", True), ("error", False)])
def test_escape_stops_at_a_selection_only_if_it_is_in_sight(ui, view, is_in_sight):
    ui.do("present")
    ui.session.set_views(ViewState(presented=(view,)))
    ui.session.select(Selection(0, 0, None))
    ui.settle()
    ui.press("Esc")
    assert (ui.session.selection, ui.window.presenter.is_on) == (None, is_in_sight)
