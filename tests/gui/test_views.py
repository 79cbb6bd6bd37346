import numpy as np
import pytest
from driving import LEFT, NO_KEYS
from making import classification, regression, sequence, typed
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.metrics import confusion_matrix, r2_score

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.experiment.undo import Work
from nnviz.gui.files.file_commands import example_work
from nnviz.gui.toolkit import theme
from nnviz.gui.toolkit.formatting import figure

ODD = {
    "one row": typed(regression(1, 1, 1)),
    "two targets": typed(regression(30, 3, 2, test_fraction=0.3)),
    "one input, classes": typed(classification(6, 2, inputs=[1, 2, 3, 4, 5, None])),
    "constant": typed(sequence([0] * 5)),
    "categories": typed(classification(4, 2, inputs=[0, 1, 0, 1], categories={"x1": ["a", ""]})),
    "wide": typed(classification(40, 20), [(300, "relu"), (20, "softmax")]),
    "deep": typed(classification(), [(2, "tanh")] * 99 + [(3, "softmax")]),
}


@pytest.mark.parametrize("name", ODD)
@pytest.mark.slow
def test_every_view_draws_and_answers_a_hover_on_odd_tasks(ui, name):
    ui.session.open(Work(trained(ODD[name], 3), name))
    ui.session.try_input(ui.run.setup.task.inputs[-1])
    for view in (view for panel in ui.window.stage.panels for view in panel.views):
        if view.suits(ui.run.setup):
            picture = ui.view(view.title).grab().toImage()
            assert len(set(bytes(picture.constBits())[::7])) > 8, view.title
            assert isinstance(view.describe(QPointF(1, 1)), str)


@pytest.mark.parametrize(
    ("before", "after"),
    [("squares", "iris"), ("iris", "sine"), ("sine", "xor"), ("moons", "squares")],
)
@pytest.mark.slow
def test_a_view_that_leaves_in_mid_drag_ignores_the_rest_of_it(ui, before, after):
    """Qt goes on sending a drag to where it began, and that still shows the old network."""
    screen, left = ui.window.windowHandle(), []
    for view in (view for panel in ui.window.stage.panels for view in panel.views):
        ui.session.open(Work(trained(example_work(before).run, 3), before))
        if view.suits(ui.run.setup):
            ui.window.stage.reveal(view.id)
            QApplication.processEvents()
            middle = view.mapTo(ui.window, view.rect().center())
            QTest.mousePress(screen, LEFT, NO_KEYS, middle)
            ui.session.open(Work(trained(example_work(after).run, 3), after))
            for across in range(-100, 100, 20):
                QTest.mouseMove(screen, middle + QPoint(across, 0))
            if not view.isVisible():
                left.append(view)
                QTest.mouseClick(view, LEFT)
                assert (ui.session.probe, ui.session.selection, ui.run.epoch) == (None, None, 3)
            QTest.mouseRelease(screen, LEFT, NO_KEYS, middle)
    assert left


def test_a_press_on_a_hidden_confusion_matrix_keeps_the_tried_input(ui):
    ui.open("iris")
    confusion = ui.view("Confusion")
    ui.view("Rows")
    ui.session.try_input(tried := ui.run.setup.task.inputs[0])
    QTest.mouseClick(confusion, LEFT)
    assert ui.session.probe is tried


def test_a_wide_matrix_does_not_keep_the_column_widths_of_a_narrow_one(ui):
    ui.open("squares")
    header = ui.view("Matrix").table.horizontalHeader()
    ui.open("digits")
    ui.view("Matrix")
    assert header.count() > 40
    assert {*map(header.sectionSize, range(header.count()))} == {header.defaultSectionSize()}


def test_the_diagram_and_the_matrix_show_the_engines_weights(ui):
    ui.open("ring")
    ui.play_through()
    network, weight = ui.find("Network"), ui.run.model.weights(1)[0, 2]
    middle = (network.diagram.centre(1, 2) + network.diagram.centre(2, 0)) / 2
    assert figure(weight, 6) in network.describe(middle)
    red, _, blue, _ = network.grab().toImage().pixelColor(middle.toPoint()).getRgb()
    assert (blue > red) == (weight > 0)
    ui.click(network, middle)
    assert ui.view("Matrix").layer.index(0, 3).data() == f"{weight:.2f}".replace("-", "−")


def test_the_error_plot_shows_the_record_on_either_scale(ui):
    ui.open("moons")
    ui.play_through()
    plot, errors = ui.find("Error"), ui.run.history.test_errors
    assert plot.test.getData()[1][[0, -1]] == pytest.approx(np.log10(errors[[0, -1]]))
    ui.click("Log scale")
    assert plot.test.getData()[1][[0, -1]] == pytest.approx(errors[[0, -1]])


def test_points_are_added_and_erased_while_training_goes_on(ui):
    ui.open("ring")
    plot = ui.view("Regions")
    ui.do("play")
    ui.wait_until(lambda: ui.epoch > 5)
    ui.choose(plot.pen, "Add 0")
    ui.click_plot(plot, 5, 3)
    task, added = ui.run.setup.task, ui.epoch
    assert (task.inputs[-1], task.labels[-1]) == (pytest.approx([5, 3], abs=0.1), 0)
    ui.wait_until(lambda: ui.epoch > added + 5)
    ui.choose(plot.pen, "Erase points")
    ui.click_plot(plot, 5, 3)
    assert len(ui.run.setup.task.inputs) == 150
    assert ui.session.playing


def test_a_click_on_the_regions_tries_that_input(ui):
    ui.open("ring")
    ui.play_through()
    for x, answer in (0, "0"), (5, "1"):
        ui.click_plot(ui.view("Regions"), x, 0)
        assert ui.headline["Answer to your input"] == answer
        assert float(ui.find("Try an input").text().split(",")[0]) == pytest.approx(x, abs=0.1)


def test_a_generator_and_extra_inputs_reshape_the_network(ui):
    ui.open("blobs")
    ui.window.sidebar.data.more.button.click()
    ui.type("rows", "50")
    ui.type("classes", "4")
    ui.click("x₁²")
    assert (len(ui.run.setup.task.inputs), *ui.run.setup.sizes[:: len(ui.run.setup.layers)]) == (
        50,
        3,
        4,
    )


def test_scores_match_scikit_learn(ui):
    ui.open("iris")
    ui.session.edit("", lambda run: trained(run, 1))
    rows, task = ui.run.setup.data.test_rows, ui.run.setup.task
    expected = confusion_matrix(
        task.class_numbers[rows], ui.run.answers.outputs[rows].argmax(axis=1)
    )
    assert ui.view("Confusion").counts.tolist() == expected.tolist()
    ui.open("curve")
    ui.play_through()
    rows, task = ui.run.setup.data.test_rows, ui.run.setup.task
    assert ui.headline["Test R²"] == figure(
        r2_score(task.targets[rows], ui.run.answers.outputs[rows])
    )


def test_rows_sort_by_how_far_off_they_are(ui):
    ui.open("curve")
    rows = ui.view("Rows")
    rows.table.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    worst = np.abs(ui.run.answers.outputs - ui.run.setup.task.targets).argmax()
    assert rows.results.index(0, 0).data() == str(worst + 1)


def test_the_theme_follows_the_system_until_one_is_chosen(ui):
    def ground():
        QApplication.processEvents()
        return ui.window.grab().toImage().pixelColor(2, 300).name()

    system = QApplication.palette()
    QApplication.setPalette(QPalette(QColor("#202020")))
    try:
        assert ground() == theme.DARK.ground
        ui.do("light")
        assert ground() == theme.LIGHT.ground
    finally:
        QApplication.setPalette(system)


def test_the_first_screen_fits_1280_by_720(ui):
    assert ui.window.size().toTuple() == (1280, 720)
    assert ui.window.sidebar.scroller.verticalScrollBar().maximum() == 0


def test_the_keyboard_points_and_clicks_on_a_plot(ui):
    ui.open("ring")
    plot = ui.view("Regions")
    ui.choose(plot.pen, "Add 1")
    plot.setFocus()
    for key in "Return", "Right", "Right", "Up", "Return":
        ui.press(key)
    first, second = ui.run.setup.task.inputs[150:]
    assert (second - first) / plot.box.viewPixelSize() == pytest.approx([20, 10], abs=1)


def test_many_sigmoids_show_a_vanishing_gradient_and_unscaled_inputs_saturation(ui):
    layers = ui.run.setup.layers
    ui.session.edit("", lambda run: edits.with_layers(run, layers[:1] * 8 + layers))
    gradients = ui.view("Gradients")
    assert "no gradients" in gradients.legend.keys[0].text
    ui.do("step")
    ui.settle()
    assert len(heights := gradients.bars.opts["height"]) == len(ui.run.setup.layers)
    assert heights[0] < heights[-1] - 3
    ui.open("squares-naive")
    sums = ui.view("Sums")
    sums.repaint()
    assert "100.0 % of them all are where the activation is flat" in sums.describe(QPointF(20, 60))


def test_labels_of_crossing_lines_stand_beside_their_neurons(ui):
    ui.open("ring")
    view = ui.view("Network")
    spots = view.diagram.stacked_spots(view.lines, np.full(12, 40), 16)
    assert np.isnan(spots[8:]).all()  # The lines to the one output do not cross.
    assert (spots[:8, 0] == view.diagram.box(1, 0).left() - 22).all()
    assert np.abs(spots[:8, 1] - view.lines.ends[:8, 3]).max() < view.diagram.pitches[1] / 2
    assert spots[4:8, 1] - spots[:4, 1] == pytest.approx(16)  # x1's label is above x2's.
