"""Augmented pictures, and a picture that fools the network, as the window shows them."""

import numpy as np
from painted import has_painted, pixels_of

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.insight.pictures.fooling import fooled


def first_pair(view):
    box = view.mosaic.tile_box(0)
    return pixels_of(view, box), pixels_of(view, box.translated(0, view.tile[1]))


def test_only_training_pictures_are_shown_changed_and_anew_in_each_epoch(ui):
    ui.open("bars")
    assert "Augmented" not in [view.title for view in ui.window.stage.output.offered]
    ui.type(ui.find("shift"), "3")
    assert ui.run.setup.task.augment.shift == 3
    view = ui.view("Augmented")
    original, changed = first_pair(view)
    assert not np.array_equal(original, changed)
    ui.train(1)
    assert has_painted(view, "as in epoch 2 below")
    assert np.array_equal(first_pair(view)[0], original)
    assert not np.array_equal(first_pair(view)[1], changed)
    ui.choose(view.choice, "Test rows")
    assert np.array_equal(*first_pair(view))


def test_the_pad_shows_the_nudged_picture_and_its_answer(ui):
    ui.show(trained(files.example("digits"), 5))
    pad, run = ui.view("Draw"), ui.run
    *_, found = fooled(run, run.setup.task.inputs[run.setup.data.test_rows[0]], "nudge")
    ui.choose(pad.fooler, "Nudge it")
    ui.wait_until(lambda: pad.fooler.found)
    assert has_painted(pad, f"Nudged by {found.size} in 255: {found.before} → {found.after}")
    bars = pad.bars(run)
    assert max(bars, key=bars.get) == found.after != found.before
    shades = np.unique(run.setup.task.style.bytes_of(found.row))
    assert {*shades} <= {*np.unique(pixels_of(pad, pad.area))}
    ui.choose(pad.fooler, "Fool it…")
    assert has_painted(pad, "Draw here")
