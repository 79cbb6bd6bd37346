"""What the views of answers, weights and comparisons paint."""

import numpy as np
import pytest
from making import classification, pictures, regression, typed
from painted import colour_at, pixels_of, where, words_on
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QApplication
from textbook import textbook_run

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.gui.toolkit.formatting import percent
from nnviz.gui.toolkit.theme import rgb
from nnviz.gui.views.pictures.pad import Pad
from nnviz.gui.views.space.pictures import Preview
from nnviz.gui.views.text.odds import Odds, OddsBars

pytestmark = pytest.mark.usefixtures("plain")


def test_a_classifiers_scores_bars_counts_and_importance(ui):
    ui.show(trained(files.example("iris"), 20))
    run, headline = ui.run, ui.window.stage.output.above
    accuracy = run.answers.accuracy(run.setup.data.test_rows)
    assert percent(accuracy) in words_on(headline)
    row = run.setup.task.inputs[0]
    ui.session.try_input(row)
    assert {f"{100 * p:.0f} %" for p in run.answers.predict(row[None])[0]} <= set(
        words_on(headline)
    )
    view = ui.view("Confusion")
    words = words_on(view)
    assert {*run.setup.task.classes, *map(str, view.counts.diagonal())} <= set(words)
    assert {f"{share:.2f}" for share in view.counts.diagonal() / view.counts.sum(axis=1)} <= {
        *words
    }
    view = ui.view("Inputs")
    ui.wait_until(lambda: view.growths is not None)
    assert words_on(view)[1] == run.setup.task.columns[view.growths.argmax()]


def test_the_matrix_paints_the_weights_and_the_sums_their_layers(ui):
    ui.show(textbook_run())
    assert {"0.15", "0.25", "0.35"} <= set(words_on(ui.view("Matrix")))
    ui.show(typed(regression(), [{"neurons": 2, "activation": "tanh", "biases": [99, 99]}, {}]))
    assert {"1 · tanh", "100 % flat"} <= set(words_on(ui.view("Sums")))


def test_no_sum_counts_as_flat_where_cross_entropy_cancels_the_slope(ui):
    layers = [{"neurons": 2, "activation": "tanh", "biases": [99, 99]}, {}]
    ui.show(run := typed(classification(), layers))
    assert run.setup.training.loss == "cross_entropy"
    words = words_on(ui.view("Sums"))
    assert [w for w in words if "flat" in w or "slope" in w][:2] == ["100 % flat", "slope cancels"]


def test_a_view_lies_on_its_card_and_its_legend_has_marks_beside_words(ui):
    ui.show(trained(typed(regression()), 5))
    plot = ui.find("Error")
    assert any(words.startswith("training") for words in words_on(plot.legend))
    assert where(ui.theme.accent, plot.legend).sum() > 15
    assert where(ui.theme.accent, plot.canvas, within=40).any(axis=0).sum() > 100  # The curve.
    assert where(ui.theme.card, ui.view("Network"), within=0).mean() > 0.5


def test_a_perceptrons_rows_lie_on_tinted_sides(ui):
    ui.show(files.example("and"))
    view = next(view for view in ui.window.stage.views if view.id == "perceptron")
    ui.view(view.title)
    for colour in ui.theme.class_colours(2):
        tint = ui.theme.tinted(rgb(colour), np.array(0.13))
        assert (np.abs(pixels_of(view.canvas) - tint).max(axis=2) <= 2).sum() > 500


def test_rows_are_dots_of_their_class(ui):
    ui.show(typed(classification(classes=2, test_fraction=0)))
    plot = ui.view("Regions")
    row, number = ui.run.setup.task.inputs[0], ui.run.setup.task.class_numbers[0]
    spot = plot.canvas.mapFromScene(plot.box.mapViewToScene(QPointF(*row)))
    box = QRectF(spot.x() - 5, spot.y() - 5, 10, 10)
    assert where(ui.theme.class_colours(2)[number], plot.canvas, box).sum() > 8


def test_compare_paints_each_runs_column_and_its_folds(ui):
    ui.show(trained(typed(classification(60), epochs=2)))
    view = ui.view("Compare")
    column = view.results.columns[0]
    ui.wait_until(lambda: column.entry.outcomes)
    assert set(view.results.headings) <= set(words_on(view.results))
    assert {column.heading, *column.cells} <= set(words_on(column))
    side = view.results.side
    sketch = QRectF((column.width() - side) / 2 + 2, view.results.head + 2, side - 4, side - 4)
    assert np.ptp(pixels_of(column, sketch), axis=(0, 1)).max() > 30  # The regions.
    ui.click("Cross-validate")
    ui.wait_until(lambda: not view.folds.busy)
    assert percent(view.folds.scores.max()) in words_on(view.chart)


def test_the_gallery_and_the_pad_paint_pictures_and_answers(ui):
    ui.show(trained(typed(pictures(40), [{}]), 30))
    view, task = ui.view("Gallery"), ui.run.setup.task
    assert {"down", "across", "what mattered"} <= set(words_on(view))
    tiles = (view.mosaic, view.shown[0]), (view.close_up.upper, ui.run.setup.data.judged_rows[0])
    for mosaic, row in tiles:
        pixels = pixels_of(view)
        centres = (mosaic.cell_box(0, *cell).center() for cell in np.ndindex(8, 8))
        greys = [pixels[int(centre.y()), int(centre.x()), 0] for centre in centres]
        assert abs(np.corrcoef(greys, task.inputs[row])[0, 1]) > 0.9
    assert {"Draw here", "down", "across"} <= set(words_on(ui.view(Pad.title)))


def test_the_preview_of_a_row_has_its_picture_and_its_words(ui):
    preview = Preview(ui.session.look)
    preview.resize(100, 150)
    preview.show_picture(np.full((2, 2, 3), (200, 10, 30), np.uint8), "row 7")
    assert colour_at(preview, QPointF(30, 30)) == [200, 10, 30]
    assert words_on(preview) == ["row 7"]


def test_the_odds_are_bars_as_high_as_their_chances(ui):
    odds = OddsBars(ui.session.look)
    odds.resize(200, 138)
    odds.show_bars([Odds("a", 0.75), Odds("b", 0.25)])
    assert words_on(odds) == ["75 %", "a", "25 %", "b"]
    heights = where(ui.theme.accent, odds).sum(axis=0)
    assert heights[[50, 150]] == pytest.approx([75, 25], abs=1)


def test_the_rows_show_whether_each_is_right_without_scrolling(ui):
    ui.window.resize(1280, 720)
    ui.open("iris")
    table = ui.view("Rows").table
    QApplication.processEvents()
    assert table.visualRect(table.model().index(0, 4)).center().x() < table.viewport().width()


def test_where_room_is_short_sums_shows_the_layers_that_bend(ui):
    ui.show(typed(classification(), [*[(3, "linear")] * 5, (3, "gelu"), *[(3, "linear")] * 6, {}]))
    titles = [word for word in words_on(ui.view("Sums")) if " · " in word]
    assert titles[0] == "6 · gelu"
    assert len(titles) == 2
