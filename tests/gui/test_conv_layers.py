"""Conv and pool layers in the real window."""

import pytest
from making import pictures, typed

from nnviz.experiment import files

LAYERS = [{"kind": "conv", "filters": 3, "padding": 1}, {"kind": "pool"}, {}]


@pytest.fixture
def on_pictures(ui, tmp_path):
    files.save(typed(pictures(), LAYERS, epochs=5), tmp_path / "a.nnviz")
    ui.open(str(tmp_path / "a.nnviz"))
    return ui


def test_every_view_that_is_offered_draws(on_pictures):
    ui = on_pictures
    ui.play_through()
    assert ui.run.epoch == 5
    for panel in ui.window.stage.panels:
        for view in panel.views:
            if view.suits(ui.run.setup):
                assert not ui.view(view.title).grab().isNull()
