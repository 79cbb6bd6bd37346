"""The unrolled network, its states and its gradient by step, in the real window."""

from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF

from nnviz.experiment import edits
from nnviz.experiment.document import run_of
from nnviz.experiment.settings import Layer
from nnviz.experiment.undo import Work
from nnviz.gui.exports.pictures import Scene, picture
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.theme import Look
from nnviz.gui.views.memory.coloured_text import ColouredText
from nnviz.insight.unrolling import gradient_lengths


def opened(ui, *kinds, gap=80, task=None):
    generator = {"shape": "remember", "gap": gap, "rows": 20}
    task = task or {"kind": "classification", "scaling": "none", "generator": generator}
    network = {"layers": [*({"kind": kind, "neurons": 3} for kind in kinds), {}]}
    file = {"format": "nnviz", "version": 2, "task": task, "network": network}
    ui.session.open(Work(run_of(file | {"training": {"epochs": 30}}), "Test"), keep_unsaved=False)
    ui.settle()
    return ui.find("Network")


def held(ui, row, k=0):
    model = ui.run.model
    steps = model.steps(k, model.trace(ui.run.setup.data.x[[row]]))
    return {name: values[0] for name, values in steps.items()}


def nodes(view, level):
    return [node for node in view.chain.nodes if node.level == level]


def test_every_step_shows_the_same_weights_and_they_fold_into_one_loop(ui):
    view = opened(ui, "rnn")
    ui.type("Row", "6")
    first, *_, last = nodes(view, 1)
    shown = [node.step for node in nodes(view, 1)]
    assert sorted([*shown, *view.chain.left_out[1]]) == list(range(81))
    assert view.describe(nodes(view, 0)[0].box.center()).endswith(ui.run.setup.task.labels[5])
    state = figure(held(ui, 5)["state"][80, 2], 4)
    assert f"neuron 3\nstate: {state}" in view.describe(last.cell(2).center())

    loops = [arrow for arrow in view.chain.arrows if arrow.letter == "u"]
    chips = [view.grab(arrow.chip.toRect().adjusted(1, 1, -1, -1)).toImage() for arrow in loops]
    assert len(chips) >= 3
    assert all(chip == chips[0] for chip in chips)
    assert "All 81 steps use these same numbers." in view.describe(loops[0].chip.center())

    weight = Selection(0, 1, 6)  # From state 3 to neuron 2.
    ui.click(view, view.spot(weight))
    assert ui.session.selection == weight
    view.weight_editor.type_in(weight)
    ui.type(view.weight_editor.field, "-7")
    assert ui.run.model.arrays(0)["recurrent_weights"][1, 2] == -7

    view.folding.setDuration(30)
    ui.click("Fold")
    ui.wait_until(lambda: view.fold == 1)
    assert ui.session.views.options["network"] == {"folded": True}
    assert [node.step for node in nodes(view, 1)] == [80]
    ui.click(view, next(node for node in nodes(view, 0) if node.step == 79).box.center())
    ui.press("Left")
    assert [node.step for node in nodes(view, 1)] == [78]
    ui.click("Unroll")
    ui.wait_until(lambda: view.fold == 0)
    assert nodes(view, 1)[0].box == first.box


def test_the_states_are_those_of_the_chosen_row_layer_and_neuron(ui):
    network = opened(ui, "lstm", "lstm", gap=4)
    ui.type("Row", "999")
    ui.click(network, nodes(network, 2)[0].cell(1).center())
    view = ui.view("States")
    assert (view.row_choice.field.text(), view.layer_choice.currentText()) == ("20", "layer 2")
    expected, lane = held(ui, 19, k=1), view.picture.boxes["forget gate"]
    assert f"forget gate: {figure(expected['forget gate'][2, 1], 4)}" in view.describe(
        lane.center()
    )
    ui.click(view, lane.center())
    corner = view.picture.boxes["map"].bottomRight() - QPointF(4, 4)
    ui.click(view, corner)
    assert view.describe(corner).endswith(figure(expected["forget gate"][4, 2], 4))
    chosen = {"row": 19, "layer": 1, "neuron": 2, "show": "forget gate"}
    assert ui.session.views.options["states"] == chosen

    ui.choose("Show", "gradient")
    ui.session.try_input(ui.run.setup.task.inputs[3])
    assert view.row_choice.field.text() == "4"
    assert view.picture.held["gradient"].all()
    ui.session.try_input(np.full(20, 0.5))
    assert "no gradient" in view.legend.keys[0].text

    ui.window.resize(1024, 768)
    ui.settle()
    assert ui.window.width() == 1024
    for panel in ui.window.stage.panels:
        tabs = [tab for tab in panel.tabs.buttons() if tab.isVisible()]
        assert len(tabs) <= 6
        assert all(tab.width() >= tab.minimumSizeHint().width() for tab in tabs)


def test_they_follow_training_a_change_of_shape_a_rewind_and_a_blow_up(ui):
    opened(ui, "rnn", gap=30)
    states, by_step = ui.view("States"), ui.view("By step")
    start = by_step.lengths
    assert figure(start[0, 0] / start[0, -1], 2) in by_step.legend.keys[0].text

    def check():
        assert states.picture.held["state"] == pytest.approx(held(ui, states.row)["state"])
        assert by_step.lengths == pytest.approx(gradient_lengths(ui.run), rel=1e-9, abs=0)

    ui.session.edit("Longer", lambda run: edits.with_training(run, epochs=100_000))
    ui.session.play()
    ui.wait_until(lambda: states.reading.run.epoch > 2 and by_step.lengths is not start)
    ui.type("Neuron", "3")
    layers = Layer.of(kind="rnn", neurons=2, activation="relu"), ui.run.setup.layers[-1]
    ui.session.edit("Layers", lambda run: edits.with_layers(run, layers))
    assert states.neuron == 1
    ui.session.pause()
    check()
    ui.session.seek(1)
    ui.settle()
    check()

    places = np.arange(len(ui.run.state.parameters))
    ui.session.edit("Huge", lambda run: edits.with_parameters(run, places, 1e30 + 0.0 * places))
    assert by_step.legend.keys[0].text == "The gradient is too large to measure."
    for view in states, by_step, ui.view("Network"):
        ui.window.stage.reveal(view.id)
        assert picture(Scene([view], "white"), ".svg").count(b"<text") > 3
        view.describe(QPointF(view.rect().center()))


def test_a_text_is_coloured_by_a_neuron_and_stays_text(ui):
    text = "<b>да</b> &\n" * 9
    opened(ui, "lstm", task={"kind": "text", "text": text, "window": 4})
    view = ui.view("States")
    ui.type("Row", "1")
    ui.type("Neuron", "2")
    assert view.coloured.layout.text() == text[:-1].replace("\n", "↵")
    place, box = view.coloured.boxes[15]
    state = held(ui, place - 3)["state"][-1, 1]
    assert view.describe(box.center()) == f"Neuron 2, just after д\nstate: {figure(state, 4)}"
    stripe = view.grab().toImage().pixelColor(int(box.center().x()), int(box.bottom()) - 1)
    assert stripe.toTuple()[:3] == tuple(view.scale.colours(np.array(state)))
    assert b"&lt;b&gt;" in picture(Scene([view], "white"), ".svg")
    ui.click(view, box.center())
    assert view.picture.labels == [*"<b>д"]


@pytest.mark.parametrize(
    ("text", "places", "way"),
    [("a😀b", [0, 1, 2], 1), ("שלום", [0, 1, 2, 3], -1), ("aq\u0301b", [0, 2, 3], 1)],
)
def test_colours_lie_behind_their_characters_in_any_script(application, text, places, way):
    boxes = ColouredText(text, QRectF(0, 0, 400, 200), Look()).boxes
    assert [place for place, _ in boxes] == places
    for (_, box), (_, following) in pairwise(boxes):
        assert box.width() > 0
        assert following.left() == box.right() if way > 0 else following.right() == box.left()
