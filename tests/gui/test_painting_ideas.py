"""The pictures that the lessons point at show what their texts say."""

import numpy as np
import pytest
from measuring import painted_texts
from painted import has_painted, where, words_on
from PySide6.QtCore import QPointF

from nnviz.data import task_cells
from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.gui.toolkit.formatting import figure
from nnviz.insight.lesson import lesson_path, load_lesson


def test_a_border_is_traced_where_the_answer_tips_and_a_still_map_is_finer(ui):
    ui.show(trained(files.example("moons"), 60))
    plot = ui.view("Regions")
    ui.wait_until(lambda: len(plot.image.image) > 400)
    points = np.column_stack(plot.border.getData())
    assert len(points) > 50
    assert np.median(np.abs(ui.run.answers.predict(points) - 0.5)) < 0.002


def test_beside_another_presented_view_a_plane_is_no_sliver(ui):
    ui.do("lesson_ring")
    ui.press("F5")
    ui.window.resize(1280, 720)
    ui.qtbot.wait(50)
    plot = ui.window.stage.presented[0]
    assert plot.canvas.height() > 1.3 * plot.canvas.width()
    assert plot.box.height() < 1.25 * plot.box.width()


def test_three_neurons_turn_without_stretching_and_the_sheet_is_the_border(ui):
    run = files.example("ring")
    ui.show(trained(edits.with_layers(run, (Layer(neurons=3), run.setup.layers[-1])), 200))
    plot = ui.view("Space")
    solid, flat = plot.projector.current[2].solid, plot.spots.rows
    plot.turner.slider.setValue(180)
    assert has_painted(plot, "the box has an axis for each neuron")
    assert np.ptp(plot.spots.rows - flat * (-1, 1), axis=0) == pytest.approx(0, abs=1e-9)
    sheet = [corner.x() for corner in plot.sheet.polygon()]
    assert np.ptp(sheet) == pytest.approx(0, abs=1e-9)  # It is seen edge on.
    says_yes = ui.run.answers.outputs[plot.projector.space.rows, 0] > 0.5
    assert ((plot.spots.rows[:, 0] < sheet[0]) == says_yes).all()
    assert np.ptp(solid.turned(90).sheet[:, 0]) > 0.1
    for x in 0, 0.5:
        plot.clicked(QPointF(x, 0))
    assert plot.turn.value > 180


def test_a_kernel_slides_and_fills_its_map(ui):
    ui.open("bars")
    view = ui.window.stage.network.view
    hidden = []
    for cells, name in (1, "(1, 1)"), (11, "(2, 3)"), (63, "(8, 7)"):
        view.slide.slider.setValue(cells)
        assert has_painted(view, f"Layer 1, map 1 {name}")
        hidden.append(where(ui.theme.faint, view, view.columns[1].maps.tile_box(0), 2).sum())
    assert hidden == sorted(hidden, reverse=True)
    assert hidden[0] > 3 * hidden[2]


def test_the_card_keeps_its_text_and_the_large_number_is_the_error(ui):
    ui.do("lesson_learning-rate")
    ui.play_through()
    assert set(ui.headline) == {"Training error", "Test error"}
    assert ui.headline["Training error"] == figure(ui.run.answers.train_error)
    ui.window.lesson.setFixedHeight(500)
    ui.settle()
    words = ui.window.lesson.words.toPlainText()
    assert words.index("which way is downhill") < words.index("Only time")
    ui.press("PgDown")
    assert "A · learning rate 0.0005" in [key.text for key in ui.view("Error").legend.keys]
    ui.window.teacher.end()
    assert "Training R²" in ui.headline


def test_the_worksheet_hides_no_weight_and_ends_with_the_new_output(ui):
    ui.do("lesson_backpropagation")
    ui.press("F5")
    ui.window.resize(1280, 720)
    ui.qtbot.wait(50)
    view = ui.window.stage.worksheet
    for position in 6, 7:
        view.go_to(position)
        texts = painted_texts(view.diagram)
        weights = [text.box for text in texts if text.words.endswith(("0.600", "0.400"))]
        deltas = [text.box for text in texts if text.words.endswith(("0.992", "0.149"))]
        assert len(weights) == 2
        assert deltas
        assert not any(weight.intersects(delta) for weight in weights for delta in deltas)
    view.go_to(12)
    assert "0.38" in words_on(view.diagram)
    assert "0.01" not in words_on(view.diagram)


def test_an_autoencoders_labels_colour_its_codes_and_follow_their_rows(ui):
    run = files.example("autoencoder")
    task = task_cells.only_rows(run.setup.task, [*range(3, 60, 5)])
    assert task.labels == (3, 8) * 6
    ui.show(edits.with_task(run, task))
    assert [key.text for key in ui.view("Space").rows.keys] == ["3", "8"]


@pytest.mark.parametrize("name", ["mnist", "words"])
def test_a_first_dense_layer_is_no_bottleneck(name):
    run = trained(files.example(name), 1)
    deeper = reshaping.with_one_more_layer(run)
    assert deeper.setup.layers[-2].neurons == 64
    assert deeper.answers.test_error == pytest.approx(run.answers.test_error, rel=0.05)
    assert np.abs(deeper.state.parameters).max() < 4


def test_plain_descent_races_at_about_its_best_rate():
    path = lesson_path("optimisers")
    start = load_lesson(path).steps[0].start(files.example("xor"), path.parent)
    rate = start.setup.training.learning_rate
    slower, own, faster = (
        trained(edits.with_training(start, learning_rate=share * rate)).answers.train_error
        for share in (0.9, 1, 1.1)
    )
    assert own < min(slower, faster)
