import numpy as np
import pytest
from painted import where, words_on
from PySide6.QtCore import QRectF
from transformers import remembering

from nnviz.experiment import edits, files
from nnviz.experiment.settings import Layer
from nnviz.gui.editors.layers import BlockRow

pytestmark = pytest.mark.usefixtures("plain")


def blocks(ui):
    return [row for row in ui.window.sidebar.layers.findChildren(BlockRow) if row.isVisible()]


def offered(ui, k):
    menu = ui.window.sidebar.layers.rows[k].menu
    menu.aboutToShow.emit()
    return {action.text(): action for action in menu.actions()}


def test_a_block_is_added_in_mid_run_as_one_row_and_changes_no_answer(ui):
    ui.show(remembering())
    ui.train(1)
    before, x = ui.run, ui.run.setup.data.x
    ui.click("Add block")
    assert (ui.epoch, len(ui.run.setup.layers), len(blocks(ui))) == (1, 12, 2)
    assert [row.k for row in ui.window.sidebar.layers.rows] == [0, 11]
    assert np.allclose(ui.run.model.outputs(x), before.model.outputs(x))
    heads = blocks(ui)[1].heads
    assert [heads.itemText(n) for n in range(heads.count())] == ["1 head", "2 heads", "4 heads"]
    ui.choose(heads, "4 heads")
    ui.click(blocks(ui)[0].remove)
    assert [layer.heads for layer in ui.run.setup.layers if layer.has("heads")] == [4]
    for _ in range(3):
        ui.do("undo")
    assert ui.run.setup.layers == before.setup.layers


def test_a_block_unfolds_and_a_skip_comes_back_as_it_was(ui):
    ui.show(remembering())
    layers, rows = ui.run.setup.layers, ui.window.sidebar.layers.rows
    ui.click("block")
    assert [row.kind.text() for row in rows] == [layer.kind for layer in layers]
    assert "Skip" not in offered(ui, 4) | offered(ui, 6)
    for k in 2, 5:
        offered(ui, k)["Skip"].trigger()
        assert (ui.run.setup.layers[k].skip, blocks(ui)) == (0, [])
        offered(ui, k)["Skip"].trigger()
        assert ui.run.setup.layers == layers
        ui.click("block")
    ui.click(rows[2].summary)
    rows[2].details.rows["causal"][1].click()
    assert not ui.run.setup.layers[2].causal


def test_a_dense_network_is_offered_only_skips_and_its_diagram_shows_them(ui):
    run = files.example("iris")
    ui.show(edits.with_layers(run, (Layer(neurons=6), Layer(neurons=6), run.setup.layers[-1])))
    view = ui.view("Network")
    assert not ui.window.sidebar.layers.add_block.isVisible()
    assert {"Skip", "Reads…"}.isdisjoint(offered(ui, 0))
    offered(ui, 1)["Skip"].trigger()
    assert ui.run.setup.layers[1].skip == 1
    xs, top = view.diagram.xs, view.diagram.area.bottom()
    inked = [
        where(ui.theme.ink, view, QRectF(x - 5, top, 10, 24), within=90).any()
        for x in (xs[1:] + xs[:-1]) / 2
    ]
    assert inked == [False, True, False]
    assert "skip" in words_on(view)
