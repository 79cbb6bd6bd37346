import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from textbook import BIASES, INPUTS, PRINTED, TARGETS, WEIGHTS, textbook_run

from nnviz.engine.activations import ACTIVATIONS
from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.experiment.undo import Work
from nnviz.export.formats import FORMATS
from nnviz.gui.state.session import Selection
from nnviz.gui.views.worksheet.typeset import FormulaLayout
from nnviz.insight.worksheet.notation import LOSS_TERMS, constant, function, put
from nnviz.insight.worksheet.update import StepKind

LEFT = Qt.MouseButton.LeftButton


def type_on(text):
    """To wherever the focus is, as a keyboard does."""
    for letter in text:
        keys = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return, "\x1b": Qt.Key.Key_Escape}
        QTest.keyClick(QApplication.focusWidget(), keys.get(letter, letter))
    QApplication.processEvents()


def click(view, chosen):
    QTest.mouseClick(view.weight_editor.surface, LEFT, pos=view.spot(chosen).toPoint())


def drag(view, chosen, rises, between=lambda: None):
    surface, start = view.weight_editor.surface, view.spot(chosen).toPoint()
    QTest.mousePress(surface, LEFT, pos=start)
    for rise in rises:
        QTest.mouseMove(surface, start - QPoint(0, rise))
        between()
    QTest.mouseRelease(surface, LEFT, pos=start - QPoint(0, rises[-1]))


def from_menu(view, chosen, text):
    surface, point = view.weight_editor.surface, view.spot(chosen).toPoint()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, surface.mapToGlobal(point))
    QApplication.sendEvent(surface, event)
    next(action for action in view.weight_editor.menu.actions() if action.text() == text).trigger()
    view.weight_editor.menu.close()


def equations(view):
    while not view.page.is_whole:
        QTest.qWait(1)
    return view.page.shown


def shown(view):
    return {equation.left.name: equation.left.numbers for equation in equations(view)}


@pytest.fixture
def book(ui):
    ui.session.open(Work(textbook_run(), "Book"))
    return ui


def test_a_textbook_typed_into_the_window_gives_the_books_numbers(ui):
    ui.window.resize(1700, 930)
    ui.do("hand_calculation")
    grid = ui.view("Data")
    next(action for action in grid.menu.actions() if action.text() == "Add Target").trigger()
    for column, value in enumerate([*INPUTS, *TARGETS]):
        grid.cells.setData(grid.cells.index(0, column), str(value))
    for k in 0, 1:
        ui.session.edit("Biases", lambda run, k=k: edits.with_layer(run, k, bias="fixed"))
    click(ui.view("Matrix"), Selection(0, 0))
    rows = [[bias, *row] for bias, layer in zip(BIASES, WEIGHTS, strict=True) for row in layer]
    type_on("".join(f"{number}\t" for row in rows for number in row))

    view, seen = ui.view("Worksheet"), {}
    for _ in range(12):
        ui.press("Right")
        seen |= shown(view)
    assert {name: seen[name] for name in PRINTED} == PRINTED
    assert not view.next_step()

    before = ui.run
    ui.click("Apply")
    assert ui.run.epoch == 0
    assert np.abs(ui.run.state.parameters - trained(before, 1).state.parameters).max() < 1e-12
    ui.do("undo")
    assert ui.run is before


def test_a_page_that_is_set_a_line_at_a_time_ends_up_the_same(ui, monkeypatch):
    view, pages = ui.view("Worksheet"), []
    for seconds in 100, 0:
        monkeypatch.setattr("nnviz.gui.views.worksheet.page.SECONDS_AT_ONCE", seconds)
        view.go_to(0)
        view.go_to(1)
        assert view.page.is_whole == bool(seconds)
        pages.append((shown(view), view.page.verticalScrollBar().maximum()))
    assert pages[0] == pages[1]


def test_close_ups_fill_in_as_the_steps_are_reached(book):
    view = book.view("Worksheet")
    click(view.diagram, Selection(0, 0))
    assert view.tangent.caption == ["sum ?", "gives ?", "slope ?"]
    assert shown(view)["z_{1}^{(1)}"] == "{?}"
    book.press("Right")
    book.press("Right")
    assert view.tangent.caption[1:] == ["gives 0.593", "slope 0.241"]
    book.press("Left")
    assert shown(view)["z_{1}^{(1)}"] == "0.3775"
    assert "gives ?" in view.diagram.describe(view.diagram.spot(Selection(0, 0)))

    view.go_to(12)
    click(view.diagram, Selection(1, 0, 0))
    product, check = equations(view)[:2]
    assert product.right.numbers.split("\n\\cdot ") == ["0.741365", "0.186816", "0.59327"]
    assert product.left.numbers == check.left.numbers == "0.082167"
    type_on("\x1b")
    assert view.heading.text() == "The error afterwards"


def test_the_animation_runs_to_the_end_and_the_tab_gives_its_room_back(book):
    assert book.window.stage.output.isVisible()
    view = book.view("Worksheet")
    view.go_to(9)
    view.timer.setInterval(1)
    book.click(view.animate)
    book.wait_until(lambda: not view.timer.isActive())
    assert view.count.text() == "13 of 13"
    book.view("Network")
    assert book.window.stage.output.isVisible()


def test_the_window_exports_the_chosen_row(ui, tmp_path):
    view = ui.view("Worksheet")
    ui.type("Row", "7")
    assert view.heading.text() == "The inputs of row 7"
    assert "plain SGD" in view.legend.keys[-1].text
    ui.answer(tmp_path / "seven.md")
    ui.window.export_commands.export(next(kind for kind in FORMATS if kind.suffix == ".md"))
    ui.wait_until(lambda: ui.message.startswith("Exported"))
    assert "on row 7," in (tmp_path / "seven.md").read_text("utf-8")
    view.go_to(20)
    ui.open("and")
    assert view.heading.text() == "The inputs of row 1"


def test_every_formula_is_set_on_one_line(application):
    assert {row.name for row in ACTIVATIONS if not row.latex} == {"softmax", "gelu"}
    terms = {name: constant(name, -1.5e-7) for name in "zayt"}
    for pair in (*map(function, ACTIVATIONS), *LOSS_TERMS.values()):
        flow = FormulaLayout(0, 0, 2000)
        flow.add(put(" = ".join(pair), **terms).numbers, 20, ("black", "black"))
        assert all(placed.outline.isValid() for placed in flow.placed)
        assert 20 < flow.bottom < 70


@pytest.mark.parametrize("title", ["Network", "Matrix"])
def test_a_weight_is_dragged_or_typed_and_undone(book, title):
    view, first, chosen = book.view(title), book.run, Selection(0, 1, 0)
    assert book.headline == {"Output": "0.7514, 0.7729"}
    drag(view, chosen, [15, 30, 50])
    assert book.run.model.weights(0)[1, 0] == 0.75
    assert book.headline == {"Output": "0.7519, 0.7735"}
    type_on("-1,5\n")
    assert book.run.model.weights(0)[1, 0] == -1.5
    type_on("1x\n")
    assert book.message == "'1x' is not a number."
    type_on("\x1b")
    book.do("undo")
    book.do("undo")
    assert book.run is first


@pytest.mark.parametrize("title", ["Network", "Matrix"])
@pytest.mark.parametrize("other", ["xor", "digits"])
def test_a_press_on_a_weight_does_not_carry_over_to_another_network(ui, title, other):
    weight_editor = ui.view(title).weight_editor
    spot = weight_editor.where.spot(Selection(0, 3)).toPoint()
    QTest.mousePress(weight_editor.surface, LEFT, pos=spot)
    assert weight_editor.where.under(QPointF(spot)) == Selection(0, 3)
    ui.open(other)
    opened = ui.run
    QTest.mouseMove(weight_editor.surface, spot + QPoint(0, 40))
    QTest.mouseRelease(weight_editor.surface, LEFT, pos=spot)
    assert ui.run is opened


def test_a_long_drag_while_training_leaves_few_events(ui):
    ui.open("ring")
    view = ui.view("Network")
    ui.session.set_speed(1000)
    ui.click("Play")
    ui.wait_until(lambda: ui.run.epoch > 0)
    drag(view, Selection(0, 0), range(15, 75), QApplication.processEvents)
    epoch = ui.run.epoch
    assert 1 <= len(ui.run.events) < 10
    ui.wait_until(lambda: ui.run.epoch > epoch)


def test_silencing_and_freezing_from_the_menu(book):
    view, first = book.view("Network"), book.run
    picture = view.grab().toImage()
    from_menu(view, Selection(0, 1), "Silence Neuron")
    assert book.run.model.trace(book.run.setup.data.x).a[0][0, 1] == 0
    assert view.grab().toImage() != picture
    from_menu(view, Selection(1, 0), "Freeze Layer")
    stepped = trained(book.run, 1).model
    assert np.array_equal(stepped.weights(1), first.model.weights(1))
    assert stepped.weights(0)[0, 0] != first.model.weights(0)[0, 0]
    book.do("undo")
    book.do("undo")
    assert book.run is first


def test_thresholds_are_shown_and_typed_with_the_other_sign(book):
    book.do("thresholds")
    network, matrix, bias = book.view("Network"), book.view("Matrix"), Selection(0, 0)
    assert "Threshold of layer 1, neuron 1: −0.350000" in network.describe(network.spot(bias))
    assert matrix.layer.headerData(0, Qt.Orientation.Horizontal) == "threshold"
    assert matrix.layer.index_of(bias).data() == "−0.35"
    click(matrix, bias)
    type_on("2\n")
    assert book.run.model.biases(0)[0] == -2
    view = book.view("Worksheet")
    view.next_step()
    assert view.page.page.formulas[0].endswith(r"- \theta_{j}^{(1)}")

    landscape = book.view("Landscape")
    book.choose(landscape.over, "Two weights")
    book.choose(landscape.pickers.across, "layer 1: threshold of 1")
    book.wait_until(lambda: landscape.landscape is not None)
    at = landscape.describe(QPointF(-2, 0.25)).split(" at ")[1].split(",")[0]
    assert float(at) == pytest.approx(2, abs=0.5)


def test_the_worksheet_has_the_gradients_own_colours_and_the_chosen_digits(ui):
    ui.open("ring")
    view, theme = ui.view("Worksheet"), ui.window.session.look.theme
    kinds = [step.kind for step in view.steps]
    view.go_to(kinds.index(StepKind.GRADIENTS))
    name, scale, *_ = view.legend.keys
    assert name.text.startswith("gradient")
    assert (scale.signs.positive, scale.signs.negative) == (theme.rising, theme.falling)
    view.go_to(kinds.index(StepKind.ERROR))
    assert view.legend.keys[0].text.startswith("weight")
    for digits in 3, 10:
        ui.choose(ui.find("Digits"), str(digits))
        assert view.page.shown[0].left.numbers == f"{view.sheet.error:.{digits}g}"
