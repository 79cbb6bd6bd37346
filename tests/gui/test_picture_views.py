"""The pad, the feature maps, the gallery and the reconstructions, in the real window."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest
from driving import LEFT, NO_KEYS, drop_on
from making import pictures
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.engine import routes
from nnviz.experiment import answers, edits, files
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import Trainer, trained
from nnviz.experiment.undo import Work
from nnviz.gui.exports.animation import Animation
from nnviz.gui.teaching.spotlight import Spotlight
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.pictures.feature_maps import FeatureMaps
from nnviz.insight.doctor.finding import Finding, Fix, Place
from nnviz.insight.scores import confusion_matrix

CONV, POOL = {"kind": "conv", "filters": 2, "size": 3}, {"kind": "pool"}


@pytest.fixture(autouse=True)
def _no_more_compiling(ui, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)


def run_with(task, layers):
    return run_of({"format": "nnviz", "version": 2, "task": task, "network": {"layers": layers}})


def show(ui, run):
    ui.session.open(Work(run, "Pictures"))
    QApplication.processEvents()
    return ui.find("Network")


def autoencoder(shape=(8, 8, 1)):
    inputs = np.random.default_rng(0).integers(0, 256, (40, np.prod(shape))).tolist()
    return {"kind": "regression", "shape": list(shape), "inputs": inputs, "targets": "inputs"}


def colour_at(view, point):
    return QColor(view.grab().toImage().pixel(point.toPoint())).getRgb()[:3]


def stroke(pad, *points):
    area = pad.area
    spots = [area.topLeft() + QPointF(x * area.width(), y * area.height()) for x, y in points]
    QTest.mousePress(pad, LEFT, NO_KEYS, spots[0].toPoint())
    for spot in spots[1:]:
        QTest.mouseMove(pad, spot.toPoint())
    QTest.mouseRelease(pad, LEFT, NO_KEYS, spots[-1].toPoint())
    QApplication.processEvents()


def test_the_pad_takes_a_drawing_or_a_file_and_shows_the_engines_answer(ui, tmp_path):
    show(ui, run_with(pictures(), [CONV, POOL, {}]))
    pad = ui.find("pad")
    assert pad.isVisible()
    assert not ui.find("Try an input").isVisible()
    stroke(pad, (0.05, 0.19), (0.5, 0.19), (0.95, 0.19))
    lines = ui.session.probe.reshape(8, 8).mean(axis=1)
    assert np.abs(lines - np.median(lines)).argmax() == 1
    [[chance]] = ui.run.answers.predict(ui.session.probe[None])
    assert pad.bars(ui.run) == pytest.approx({0: 1 - chance, 1: chance})
    covering = pad.close_up.covering
    ui.wait_until(lambda: covering.answer and covering.answer.row is ui.session.probe)
    ui.click("Clear")
    assert (ui.session.probe, pad.paper) == (None, None)

    Image.new("RGB", (30, 20), "grey").save(tmp_path / "grey.png")
    drop_on(pad, tmp_path / "grey.png")
    assert len(set(ui.session.probe)) == 1
    tried = ui.session.probe
    (tmp_path / "bad.png").write_text("no picture")
    drop_on(pad, tmp_path / "bad.png")
    assert "bad.png" in ui.message
    assert ui.session.probe is tried


def test_a_cell_shows_its_value_lights_what_it_sees_and_follows_the_timeline(ui):
    maps = show(ui, trained(run_with(pictures(), [CONV | {"activation": "tanh"}, POOL, {}]), 3))
    ui.session.try_input(ui.run.setup.task.inputs[1])
    spot, theme = maps.columns[1].maps.cell_box(1, 4, 2).center(), ui.session.look.theme
    for epoch in 3, 0:
        ui.session.seek(epoch)
        ui.settle()
        value = ui.run.model.trace(ui.run.setup.data.x[1:2]).a[0].reshape(6, 6, 2)[4, 2, 1]
        assert maps.describe(spot).endswith(f"tanh gives: {figure(value, 4)}")
        assert colour_at(maps, spot) == tuple(theme.signed(value / maps.picture.limits[1]))
    seen, unseen = (maps.columns[0].maps.cell_box(0, *at).center() for at in ((5, 3), (1, 0)))
    before = [colour_at(maps, point) for point in (seen, unseen)]
    QTest.mouseMove(maps, spot.toPoint())
    ui.wait_until(lambda: maps.hovered)
    assert colour_at(maps, seen) == before[0]
    assert colour_at(maps, unseen) != before[1]


def test_a_kernel_is_typed_in_or_chosen_and_undone(ui):
    maps = show(ui, run_with(pictures(), [CONV | {"padding": 1}, POOL, {}]))
    before = ui.run.model.weights(0).copy()
    ui.click(maps, maps.columns[1].maps.cell_box(1, 0, 0).center())  # Its patch is on padding.
    ui.click(maps, maps.strip.weights.cell_box(0, 0, 0).center())
    QTest.keyClick(maps, Qt.Key.Key_Return)
    for number in range(9):
        QTest.keyClicks(maps.weight_editor.field, str(number))
        QTest.keyClick(
            maps.weight_editor.field, Qt.Key.Key_Tab if number < 8 else Qt.Key.Key_Return
        )
    assert list(ui.run.model.weights(0)[1].ravel()) == list(range(9))
    maps.kernels.menu().actions()[0].trigger()
    assert list(ui.run.model.weights(0)[1, 1, :, 0]) == [-2, 0, 2]
    for _ in range(10):
        ui.session.undo()
    assert (ui.run.model.weights(0) == before).all()


def test_a_dense_neuron_shows_its_weights_as_a_picture(ui):
    maps = show(ui, run_with(pictures(), [{"neurons": 3}, {}]))
    spot = maps.columns[1].weights.cell_box(2, 1, 5).center()
    weight = ui.run.model.weights(0)[2, 8 + 5]
    assert figure(weight, 6) in maps.describe(spot)
    red, _, blue = colour_at(maps, spot)
    assert (blue > red) == (weight > 0)


def test_a_cell_of_the_confusion_matrix_opens_its_pictures(ui):
    show(ui, files.example("digits"))
    confusion, task, test = ui.view("Confusion"), ui.run.setup.task, ui.run.setup.data.test_rows
    actual, said = np.unravel_index(confusion.counts.argmax(), (10, 10))
    area = confusion._area()
    shift = QPointF((said + 0.5) * area.width(), (actual + 0.5) * area.height()) / 10
    ui.click(confusion, area.topLeft() + shift)
    gallery = ui.window.stage.output.view
    wanted = test[(task.class_numbers[test] == actual) & (ui.run.answers.classes[test] == said)]
    assert sorted(gallery.rows) == list(wanted)
    ui.click(gallery, gallery.mosaic.tile_box(1).center())
    assert (ui.session.probe == task.inputs[gallery.rows[1]]).all()
    ui.choose(gallery.choice, gallery.choice_text("training"))
    ui.click(gallery.on)
    assert len(gallery.rows) == len(ui.run.setup.data.train_rows)
    assert gallery.shown[0] == gallery.rows[gallery.per_page]
    typed = {"part": "other", "page": 10**6, "actual": 10, "said": 0}
    ui.session.set_views(ui.session.views.with_options("gallery", typed))
    assert sorted(gallery.rows) == list(test)
    assert gallery.shown[-1] == gallery.rows[-1]


def test_an_autoencoder_shows_originals_above_reconstructions(ui):
    show(ui, run_with(autoencoder((6, 8, 3)), [{"neurons": 2}, {}]))
    view = ui.window.stage.output.view
    original = ui.run.setup.task.inputs[view.shown[1]]
    rebuilt = ui.run.answers.predict(original[None]).clip(0, 255)
    spot = view.mosaic.cell_box(1, 2, 5).center()
    assert colour_at(view, spot) == tuple(original.reshape(6, 8, 3)[2, 5])
    below = colour_at(view, spot + QPointF(0, view.tile[1]))
    assert below == pytest.approx(rebuilt.reshape(6, 8, 3)[2, 5], abs=1)


ODD = {
    "100 classes": (
        pictures(200, (9, 12, 3), labels=[f"<b>{n % 100}" for n in range(200)]),
        [CONV | {"filters": 200}, POOL, {"kind": "norm"}, {}],
    ),
    "two channels": (pictures(shape=(6, 14, 2)), [POOL, {"neurons": 4, "silenced": [1]}, {}]),
    "deep": (pictures(), [CONV | {"padding": 1}] * 30 + [{}]),
    "ends in a conv": (autoencoder(), [CONV | {"padding": 1}, CONV | {"padding": 1, "filters": 1}]),
    "regression": (autoencoder() | {"targets": list(range(40))}, [{}]),
}


def test_the_views_draw_and_answer_the_mouse_on_odd_pictures(ui):
    for name, (task, layers) in ODD.items():
        show(ui, run_with(task, layers))
        for view in ui.window.stage.views:
            if ".pictures." in type(view).__module__ and view.suits(ui.run.setup):
                ui.window.stage.reveal(view.id)
                QApplication.processEvents()
                shares = np.random.default_rng(0).random((100, 2))
                points = [QPoint(int(x * view.width()), int(y * view.height())) for x, y in shares]
                told = [point for point in points if view.describe(QPointF(point))]
                for point in told[:8]:
                    QTest.mouseClick(view, LEFT, NO_KEYS, point)
                picture = view.grab().toImage()
                assert len(set(bytes(picture.constBits())[::7])) > 8, (name, view.title)
                assert told, (name, view.title)


def test_a_bar_shows_how_far_a_long_epoch_has_got(ui, monkeypatch):
    bar, go_on, advance = ui.find("epoch_progress"), threading.Event(), Trainer.advance

    def one_batch_then_wait(trainer, stop):
        run = advance(trainer, stop)
        go_on.wait(30)
        return run

    monkeypatch.setattr(Trainer, "advance", one_batch_then_wait)
    show(ui, edits.with_training(run_with(pictures(test_fraction=0), [{}]), batch_size=6))
    ui.click("Step")
    ui.wait_until(bar.isVisible)
    assert (bar.share, ui.epoch) == (6 / 24, 0)
    go_on.set()
    ui.wait_until(lambda: ui.epoch == 1 and not bar.isVisible())


def test_on_many_pictures_an_edit_shows_at_once_and_its_scores_follow(ui, monkeypatch):
    maps = show(ui, run_with(pictures(), [CONV, POOL, {}]))
    confusion, before = ui.view("Confusion"), ui.run
    monkeypatch.setattr(answers, "SLOW_ANSWERS", 1)
    maps.kernels.menu().actions()[0].trigger()
    assert maps.activity.model.parameters is ui.run.state.parameters
    assert confusion.shown_run is before is not ui.run
    ui.wait_until(lambda: confusion.shown_run is ui.run)
    assert (confusion.counts == confusion_matrix(ui.run, confusion.rows)).all()


def test_on_many_pictures_the_scores_follow_an_edit_to_a_cell_too(ui, monkeypatch):
    show(ui, run_with(pictures(), [CONV, POOL, {}]))
    confusion, before = ui.view("Confusion"), ui.run
    monkeypatch.setattr(answers, "SLOW_ANSWERS", 1)
    cells = ui.view("Data").cells
    cells.setData(cells.index(0, 0), "0.25")
    assert confusion.shown_run is before is not ui.run
    ui.wait_until(lambda: confusion.shown_run is ui.run)
    ui.click(ui.view("Data").add)  # The old answers are for other rows, so they cannot stay.
    assert confusion.shown_run is ui.run


def test_an_animation_shows_the_drawing_and_the_maps_as_they_learn(ui):
    show(ui, trained(run_with(pictures(), [CONV, POOL, {}]), 2))
    stroke(ui.find("pad"), (0.1, 0.3), (0.9, 0.3))
    stage, frames = ui.window.stage, []
    with ThreadPoolExecutor(1) as pool:
        animation = Animation(ui.session, stage, stage.network, pool)
        animation.shot.connect(lambda shot: (frames.extend(shot), animation.stop()))
        [copy] = animation._stage.findChildren(FeatureMaps)
        assert copy.activity.row is ui.session.probe
        ui.wait_until(lambda: frames)
    below_caption = [np.asarray(frame.result().convert("RGB"))[100:] for frame in frames]
    assert len({frame.tobytes() for frame in below_caption}) == 3


def test_tab_goes_through_every_weight_from_any_cell_and_past_a_pool(ui):
    maps = show(ui, run_with(pictures(), [CONV, POOL, CONV | {"filters": 1}, {}]))
    field, model = maps.weight_editor.field, ui.run.model
    for level, tile, layer_after in (1, 0, 0), (2, 1, 2):
        ui.click(maps, maps.columns[level].maps.cell_box(tile, 2, 1).center())
        QTest.keyClick(maps, Qt.Key.Key_Return)
        visited = []
        while field.isVisible():
            visited.append(model.place(*astuple(ui.session.selection)))
            QTest.keyClick(field, Qt.Key.Key_Tab)
        first = model.net.layers[layer_after].first_parameter
        assert sorted(visited) == list(range(first, model.net.parameter_count))


def test_the_doctors_finding_is_marked_on_the_maps(ui, monkeypatch):
    maps, spotlight = (
        show(ui, run_with(pictures(), [CONV, POOL, {}])),
        ui.window.findChild(Spotlight),
    )
    finding = Finding("", "", Place("network", 1, (1, 3, 5)), Fix(""), code="dead")
    with monkeypatch.context() as patch:
        patch.setattr(type(spotlight.doctor), "shown", finding)
        spotlight._follow()
    assert spotlight.isVisible()
    assert spotlight.parent() is maps
    assert spotlight.boxes() == [maps.columns[1].maps.tile_box(1)]


def test_the_one_output_of_two_classes_is_pale_when_its_class_is_unlikely(ui):
    run = trained(run_with(pictures(), [CONV, POOL, {}]), 30)
    maps, outputs = show(ui, run), run.answers.outputs[:, 0]
    ui.session.try_input(run.setup.task.inputs[outputs.argmin()])
    spot = maps.columns[-1].maps.tile_box(0).center()
    assert outputs.min() < 0.5
    assert colour_at(maps, spot) == tuple(ui.theme.signed(outputs.min()))
