"""The views of diffusion, in the real window."""

import numpy as np
import pytest
from painted import check_drawn, colour_at, has_painted, where
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from nnviz.data.diffusion.task import DiffusionTask
from nnviz.experiment import edits
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.insight import sampling

pytestmark = pytest.mark.usefixtures("plain")
RANDOM = np.random.default_rng(0)


def small(**task):
    run = edits.new_run(DiffusionTask.of(**task))
    return trained(edits.with_layers(run, (Layer(neurons=6), run.setup.layers[-1])), 3)


def shown(ui, title):
    """The view, once it has the samples of the run on screen."""
    [view] = (v for v in ui.window.stage.views if v.title == title and v.suits(ui.run.setup))
    journeys = view.sampler.journeys
    ui.wait_until(lambda: journeys.answer and not journeys.busy)
    return view


def dots_of(flow):
    points = np.vstack([np.column_stack(dots.getData()) for dots in flow.samples])
    return points[points[:, 0].argsort()]


def in_order(points):
    return pytest.approx(points[points[:, 0].argsort()])


def test_the_flow_runs_from_the_seeds_noise_to_the_samples_at_any_epoch(ui):
    rows = RANDOM.normal((100, -3), (20, 0.1), (60, 2))
    ui.show(run := small(inputs=rows))
    flow = shown(ui, "Flow")
    assert dots_of(flow) == in_order(sampling.samples(run, sampling.Order(600)).rows)
    ui.wait_until(lambda: flow.field.xData is not None)
    ui.session.seek(1)
    ui.settle()
    earlier = sampling.samples(ui.run, sampling.Order(600)).rows
    assert dots_of(shown(ui, "Flow")) == in_order(earlier)
    flow.time.slider.setValue(0)
    known = rows[run.setup.data.train_rows]
    noise = np.random.default_rng(0).standard_normal((600, 2)) * known.std(0) + known.mean(0)
    assert dots_of(flow) == in_order(noise)
    assert has_painted(flow, "t = 0.00")


@pytest.mark.parametrize(
    "task",
    [
        {"inputs": RANDOM.normal(size=(30, 1))},
        {"inputs": RANDOM.normal(size=(30, 3)), "labels": ["a", "b"] * 15},
        {"inputs": RANDOM.random((30, 12)), "shape": (2, 2, 3)},
    ],
)
def test_every_tab_that_is_offered_draws(ui, task):
    ui.show(small(**task))
    ui.do("pin")
    assert [len(panel.offered) for panel in ui.window.stage.panels[:2]] == [6, 1]
    for panel in ui.window.stage.panels:
        for view in panel.offered:
            panel.show_view(view)
            if view is panel.offered[0] and panel is ui.window.stage.network:
                shown(ui, view.title)
            check_drawn(view)


def test_a_drawn_shape_is_learned_and_can_be_undone(ui):
    ui.show(run := small(inputs=RANDOM.normal(size=(60, 2))))
    flow = shown(ui, "Flow")
    ui.click("Draw")
    ends = [flow.canvas.mapFromScene(flow.box.mapViewToScene(QPointF(x, x))) for x in (-1, 1)]
    QTest.mousePress(flow.canvas.viewport(), Qt.MouseButton.LeftButton, pos=ends[0])
    QTest.mouseMove(flow.canvas.viewport(), ends[1])
    QTest.mouseRelease(flow.canvas.viewport(), Qt.MouseButton.LeftButton, pos=ends[1])
    ui.click("Learn It")
    assert ui.session.playing
    x, y = ui.run.setup.task.inputs.T
    assert (x.min(), x.max(), np.abs(x - y).mean()) == pytest.approx((-1, 1, 0), abs=0.15)
    ui.do("undo")
    assert ui.run.setup is run.setup


def test_pictures_show_the_samples_their_nearest_and_what_is_learned_from(ui):
    pictures = RANDOM.integers(256, size=(30, 4))
    ui.show(run := small(inputs=pictures, shape=(2, 2, 1), labels=[3, 7] * 15))
    view = shown(ui, "Samples")
    ui.choose(view.sampler.classes, "Ask for 7")
    ui.click(view.sampler.switch, QPointF(8, view.sampler.switch.height() / 2))
    assert has_painted(shown(ui, "Samples"), "New pictures of 7")
    ui.click(view, view.mosaics[0].tile_box(4).center())
    made = sampling.samples(run, sampling.Order(5, 7)).rows[4]
    known = pictures[run.setup.data.train_rows]
    nearest = known[np.linalg.norm(known - made, axis=1).argmin()]
    assert has_painted(view, "What the network guesses")
    for band, tile, picture in (0, 4, made), (1, 4, nearest), (3, 9, made):
        pixel = colour_at(view, view.mosaics[band].cell_box(tile, 0, 1).center())
        assert pixel == pytest.approx([picture[1]] * 3, abs=1)
    noising = ui.window.stage.output.view
    noising.time.slider.setValue(50)
    assert has_painted(noising, "0.25 × picture")
    assert where("#" + f"{pictures[0, 0]:02x}" * 3, noising, within=0).sum() > 1000


def test_a_tables_preview_offers_diffusion(ui, tmp_path):
    np.savetxt(path := tmp_path / "points.csv", RANDOM.normal(size=(30, 2)), delimiter=",")
    ui.open(path)
    ui.choose(ui.window.preview.kind, "diffusion")
    ui.settle()
    assert (ui.run.setup.task.kind, ui.run.setup.task.inputs.shape) == ("diffusion", (30, 2))


def test_an_answer_is_marked_however_short_its_arrow_is(ui):
    ui.show(small(inputs=np.random.default_rng(0).normal(size=(30, 2))))
    view = ui.view("Noising")
    *_, mixed, answer = view.points
    assert np.ravel(answer.getData()) == pytest.approx(view._drawn.guess)
    assert answer.opts["size"] > 2 * mixed.opts["size"]
