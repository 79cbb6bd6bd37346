"""Space, Pieces, Perceptron and the race on the landscape, in the real window."""

from functools import partial

import numpy as np
import pytest
from painted import check_drawn
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from nnviz.experiment import edits, reshaping
from nnviz.experiment.trainer import trained
from nnviz.gui.views.space import projector
from nnviz.insight.space import decoded


def train(ui, epochs):
    ui.session.edit("Train", lambda run: trained(run, epochs))


def grown(run, neurons):
    return reshaping.with_layer(run, 0, neurons=neurons)


def drawn_rows(space):
    return np.column_stack([space.rows.data["x"], space.rows.data["y"]])


def test_each_task_has_the_one_tab_that_suits_it_and_the_tabs_fit(ui):
    ui.window.resize(1024, 768)
    panel = ui.window.stage.network
    for name, own in (
        ("squares", []),
        ("ring", ["Space"]),
        ("curve", ["Pieces"]),
        ("or", ["Perceptron"]),
    ):
        ui.open(name)
        tabs = [tab for tab in panel.tabs.buttons() if tab.isVisible()]
        assert [tab.text() for tab in tabs][1:-4] == own
        assert all(tab.width() >= tab.minimumSizeHint().width() for tab in tabs)
        assert ui.window.width() == 1024


def test_space_slides_through_the_stages_and_follows_the_timeline(ui):
    ui.open("ring")
    ui.session.edit("Narrow", lambda run: edits.with_layer(run, 0, neurons=2))
    train(ui, 40)
    space, x = ui.view("Space"), ui.run.setup.data.x
    assert np.allclose(drawn_rows(space), ui.run.model.trace(x).a[0])
    late = drawn_rows(space)
    ui.session.seek(3)
    ui.settle()
    assert np.allclose(drawn_rows(space), ui.run.model.trace(x).a[0])
    assert not np.allclose(drawn_rows(space), late)
    assert space.describe(QPointF(*drawn_rows(space)[7])).startswith("Row 8 ")

    for _ in range(10):
        QTest.keyClick(space.sweep.slider, Qt.Key.Key_Left)
    assert ui.session.views.options["space"] == {"stage": 1.0}
    assert space.stages.currentText() == "Layer 1 sums"
    assert np.allclose(drawn_rows(space), ui.run.model.trace(x).z[0])
    ui.choose(space.stages, "Input")
    assert np.allclose(drawn_rows(space), ui.run.setup.task.inputs)
    ui.click_plot(space, *ui.run.setup.task.inputs[100])
    assert np.allclose(space.cross.getData(), ui.session.probe[:, None])
    ui.click(space.sweep.button)
    ui.wait_until(lambda: 0 < space.position < 1)


@pytest.mark.parametrize(("name", "title"), [("moons", "Space"), ("curve", "Pieces")])
def test_they_follow_a_change_of_shape_and_a_run_that_blows_up(ui, name, title):
    ui.open(name)
    view = ui.view(title)
    train(ui, 5)
    for neurons in 1, 3:
        ui.session.edit("Grow", partial(grown, neurons=neurons))
        train(ui, 5)
    for epoch in 2, 7, 12:
        ui.session.seek(epoch)
        ui.settle()
        shown = view.projector.current[2].width if title == "Space" else len(view.pieces.parts)
        assert shown == ui.run.setup.sizes[1]
    assert ui.run.setup.sizes[1] == 3
    ui.session.edit(
        "Wild", lambda run: edits.with_training(run, optimizer="sgd", learning_rate=1e6)
    )
    train(ui, 30)
    assert view.isVisible()
    check_drawn(view)
    assert view.describe(QPointF())


def test_pointing_on_the_map_of_codes_draws_that_codes_picture(ui):
    ui.open("autoencoder")
    space = ui.view("Space")
    ui.wait_until(lambda: space.spots)
    assert space.stages.currentText() == "Map of codes"
    ui.click_plot(space, *np.quantile(drawn_rows(space), 0.9, axis=0))
    code = [option.value for option in space.code]
    assert np.allclose(code, np.quantile(drawn_rows(space), 0.9, axis=0), atol=0.05)
    picture = decoded(ui.run, 4, np.array([code]))[0]
    assert abs(np.corrcoef(picture, space.preview.pixels[..., 0].ravel())[0, 1]) > 0.98


def test_the_pieces_are_added_one_by_one_up_to_the_fit(ui):
    ui.open("curve")
    train(ui, 30)
    view = ui.view("Pieces")
    fit = ui.run.answers.predict(view.inputs[:, None])[:, 0]
    assert np.abs(view.total.yData - fit).max() < 1e-9
    QTest.keyClick(view.sweep.slider, Qt.Key.Key_Left)
    assert view.caption.text() == "bias + 11 of 12 pieces"
    assert np.allclose(view.total.yData + view.pieces.parts[view.pieces.order[-1]], fit)
    j = np.abs(view.pieces.parts[:, 5]).argmax()
    spot = view.inputs[5], view.pieces.parts[j, 5]
    assert f"neuron {j + 1}," in view.describe(QPointF(*spot))


def test_a_perceptron_learns_one_row_to_a_step_beside_the_worksheet(ui):
    ui.open("and")
    plot = ui.view("Perceptron")
    ui.click("Learn one row a step")
    foretold = plot.tips[1] / plot.zoom
    ui.click("Step")
    ui.settle()
    assert np.allclose(ui.run.model.weights(0), foretold)
    assert np.allclose(plot.tips[0] / plot.zoom, foretold)
    sheet = ui.view("Worksheet")
    for number in 1, 2, 3, 0:
        assert sheet.row == number
        assert np.array_equal(
            np.ravel(sheet.perceptron.ring.getData()), ui.run.setup.data.x[number]
        )
        foretold = sheet.sheet.updated.parameters
        ui.click("Step")
        ui.settle()
        assert np.allclose(ui.run.state.parameters, foretold)
    ui.type("Row", "4")
    assert sheet.perceptron.verdict.keys[0].text.startswith("Row 4:")
    ui.session.edit("Zero", lambda run: edits.with_parameters(run, np.arange(3), np.zeros(3)))
    ui.type("Row", "1")
    assert sheet.perceptron.legend.keys[0].text == "w"
    ui.open("xor")
    assert not sheet.perceptron.isVisible()


def test_pins_and_variants_race_on_axes_that_hold_still(ui):
    ui.open("curve")
    comparison = ui.window.stage.comparison
    train(ui, 2)
    comparison.pin()
    ui.session.edit("Line", lambda run: edits.with_depth(edits.reset(run), 0))
    ui.session.edit("Short", lambda run: edits.with_training(run, epochs=20))
    train(ui, 20)
    comparison.pin()
    view = ui.view("Landscape")
    ui.wait_until(lambda: view.race.racers and not view.surveys.busy)
    assert view.places == (0, 1)
    assert [key.text for key in view.race.keys][1:] == [
        "B · to epoch 20",
        "Of another shape, so not on this map: A",
    ]
    bounds = view.landscape.frame.bounds
    ui.session.seek(5)
    ui.settle()
    ui.wait_until(lambda: not view.surveys.busy)
    assert np.array_equal(view.landscape.frame.bounds, bounds)
    assert np.allclose(
        np.ravel(view.race.racers[0].now.getData()), ui.run.state.parameters, atol=0.02
    )

    comparison.what_if("optimizer", ["sgd", "adam"], seeds=1)
    ui.view("Landscape")
    ui.wait_until(lambda: len(view.race.racers) == 2 and not (comparison.busy or view.surveys.busy))
    for racer, variant in zip(view.race.racers, comparison.variants, strict=True):
        assert np.allclose(racer.trail[-1], variant.work.run.state.parameters)
        assert f"Run {variant.name} at epoch" in view.describe(QPointF(*racer.trail[-1]))


def test_space_shows_a_run_that_is_opened_again(ui, monkeypatch):
    ui.open("ring")
    before = drawn_rows(space := ui.view("Space"))
    monkeypatch.setattr(projector, "WORK_A_FRAME", 0)  # As in a large network, its look comes late.
    ui.show(ui.run)
    ui.do("dark")
    ui.qtbot.waitUntil(lambda: space.spots is not None)
    np.testing.assert_allclose(drawn_rows(space), before)
