"""Train > Fine-Tune, in the real window."""

import numpy as np

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained


def test_the_weights_stay_a_fresh_start_is_pinned_and_undo_goes_back(ui, tmp_path):
    fresh = edits.with_training(files.example("digits"), epochs=2, seed=1)
    files.save(fresh, tmp_path / "other.nnviz")
    ui.show(first := trained(files.example("digits"), 3))
    ui.answer(tmp_path / "other.nnviz")
    ui.menu("Train", "Fine-Tune", "Keep the Weights, and Learn a File…")
    ui.settle()
    assert ui.run.epoch == 0
    assert np.array_equal(ui.run.state.parameters, first.state.parameters)
    assert "weights of the first network: 1, 2." in ui.message
    assert ui.run.setup.data.test_words.endswith(", new to both networks")
    ui.menu("Train", "Fine-Tune", "Pin a Fresh Start")
    ui.settle()
    [pin] = ui.window.stage.comparison.pins
    assert pin.work.run.epoch == 2
    assert pin.work.run.setup.data is ui.run.setup.data
    assert not pin.work.run.has_typed_start
    ui.do("undo")
    ui.do("undo")
    assert ui.run is first
