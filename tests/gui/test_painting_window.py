"""What is painted around the views, and for pictures and paper."""

import pytest
from making import regression, typed
from painted import colour_at, pixels_of, where
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from nnviz.experiment import files
from nnviz.experiment.trainer import rewound, trained
from nnviz.export.homework_pages import NetworkFigure
from nnviz.gui.exports.paper import PrintedFigure, PrintedText
from nnviz.gui.exports.pictures import Scene
from nnviz.gui.panels.transport import Timeline
from nnviz.gui.toolkit.theme import GAP, rgb

pytestmark = pytest.mark.usefixtures("plain")


def test_the_timeline_is_filled_up_to_the_epoch_on_screen(ui):
    ui.show(rewound(trained(typed(regression(), epochs=100), 60), 30))
    timeline, theme = ui.window.findChild(Timeline), ui.theme
    for epoch, colour in (15, theme.accent), (45, theme.faint), (80, theme.line):
        spot = QPointF(timeline.x_of(epoch), timeline.height() / 2)
        assert colour_at(timeline, spot) == rgb(colour).tolist()


def test_the_bar_of_an_epoch_is_filled_by_its_share(ui):
    bar = ui.find("epoch_progress")
    bar.resize(100, 2)
    bar.share = 0.25
    assert where(ui.theme.accent, bar).mean() == pytest.approx(0.25, abs=0.02)


def test_the_spotlight_rings_the_neurons_of_a_finding(ui):
    ui.show(trained(files.example("ring-naive"), 20))
    spotlight = ui.window.spotlight
    spotlight.doctor.examine()
    spotlight.doctor.show("symmetric")
    [box] = spotlight.boxes()
    edge = QPointF(box.center().x(), box.top())
    assert colour_at(spotlight.view, edge) == pytest.approx(rgb(ui.theme.alarm), abs=12)


def test_a_scene_has_its_views_on_its_background(ui):
    view = ui.view("Network")
    scene = Scene([view], "#123456")
    image = QImage(scene.size, QImage.Format.Format_RGB32)
    image.fill("black")  # A new image may hold the pixels of an old one.
    scene.paint_on(image)
    assert where("#123456", image, within=0)[:GAP].all()
    assert abs(pixels_of(image)[GAP:-GAP, GAP:-GAP] - pixels_of(view)).mean() < 1


def inked(block):
    """rows × columns: where a block that is 200 wide puts ink on white paper."""
    paper = QImage(200, 200, QImage.Format.Format_RGB32)
    paper.fill("white")
    with QPainter(paper) as painter:
        block.paint(painter, QPointF(0, 20))
    return ~where("white", paper)


def test_paper_gets_text_and_figures_where_they_are_put(application):
    short, long = (inked(PrintedText(text, 200)) for text in ("HH", "HHHH"))
    assert not long[:20].any()
    assert long.sum() == pytest.approx(2 * short.sum(), rel=0.2)
    assert short.sum() > 30
    figure = PrintedFigure(NetworkFigure(["", ""], [[""], [""]]), 200)
    assert inked(figure)[:, 40:160].any(axis=0).sum() > 70  # The line from one to the other.
