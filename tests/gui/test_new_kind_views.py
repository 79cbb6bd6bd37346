"""A kind that declares nothing but its passes and arrays, in the real window."""

import numpy as np
import pytest
from painted import words_on

from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.settings import Layer
from nnviz.gui.state.session import Selection
from nnviz.gui.views.network.painter import NetworkPainter

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("new_kind")
def test_every_view_falls_back_on_something_plain(ui, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    ui.open("ring")
    row = ui.window.sidebar.layers.rows[0]
    row.menu.aboutToShow.emit()
    next(a for a in row.menu.actions() if a.text() == "Add Scale Layer After").trigger()
    for chosen in None, Selection(1, 2):
        for panel in ui.window.stage.panels:
            for view in (view for view in panel.views if view.suits(ui.run.setup)):
                ui.session.select(chosen)
                ui.view(view.title).grab()  # pytest-qt fails the test if a painter raises.

    matrix = ui.view("Matrix")
    ui.session.set_options("matrix", layer=1)
    assert np.array_equal(matrix.layer.numbers[:, 0], ui.run.model.arrays(1)["gains"])
    assert matrix.layer.titles == ["gains"]
    assert "no formulas for layer 2" in ui.view("Worksheet").text.text()
    with_box = ui.view("Network").grab().toImage()
    monkeypatch.setattr(NetworkPainter, "boxes", lambda *_: None)
    assert ui.view("Network").grab().toImage() != with_box


@pytest.mark.usefixtures("new_kind", "plain")
@pytest.mark.parametrize("example", ["remember", "bars"])
def test_the_drawings_of_steps_and_of_maps_fall_back_too(ui, example):
    run = files.example(example)
    first, *rest = run.setup.layers
    ui.show(edits.with_layers(run, (first, Layer.of(kind="scale"), *rest)))
    for chosen in None, Selection(1, 0):
        ui.session.select(chosen)
        assert any("scale" in words for words in words_on(ui.window.stage.network.view))
