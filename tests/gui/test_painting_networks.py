"""What the drawings of a network paint: dense, on the worksheet, as maps and unrolled."""

import numpy as np
import pytest
from making import classification, pictures, regression, typed
from painted import colour_at, pixels_of, where, words_on
from PySide6.QtCore import QPointF, QRectF
from textbook import textbook_run

from nnviz.experiment import edits, files
from nnviz.gui.state.session import Selection
from nnviz.gui.toolkit.formatting import cell, figure
from nnviz.gui.toolkit.theme import rgb

pytestmark = pytest.mark.usefixtures("plain")
CONV = {"kind": "conv", "filters": 2, "size": 3}


def about(point, reach):
    return QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)


def has_first_kernel(run, words):
    return "".join(map(cell, run.model.weights(0)[0].ravel())) in "".join(words)


def remember(kind, gap):
    generator = {"shape": "remember", "gap": gap, "rows": 20}
    task = {"kind": "classification", "scaling": "none", "generator": generator}
    return typed(task, [{"kind": kind, "neurons": 3}, {}])


def test_the_diagram_has_its_names_weights_signals_and_marks(ui):
    ui.show(textbook_run())
    view, theme = ui.view("Network"), ui.theme
    assert {"2 inputs", "2 sigmoid", "0.150", "0.550"} <= set(words_on(view))
    x1, y1, x2, y2 = view.lines.ends[-1]
    along = about(QPointF(0.85 * x1 + 0.15 * x2, 0.85 * y1 + 0.15 * y2), 4)
    red, _, blue = pixels_of(view, along).min(axis=(0, 1))
    assert blue > red + 40  # The weight is positive.
    ui.session.try_input(np.array([0.05, 0.1]))
    ui.wait_until(lambda: view.flow.currentValue() == 1)
    assert words_on(view, view.diagram.box(2, 0)) == ["0.75"]
    around = view.diagram.box(1, 1).adjusted(-5, -5, 5, 5)
    assert not where(theme.accent, view, around).any()
    ui.session.select(Selection(0, 1))
    assert where(theme.accent, view, around).sum() > 40
    ui.show(typed(regression(), [{"neurons": 3, "silenced": [1]}, {}]))
    assert colour_at(view, view.diagram.centre(1, 1)) == rgb(theme.alarm).tolist()


def test_a_neuron_shows_its_response_and_its_bias(ui):
    hidden = {"neurons": 2, "activation": "tanh", "weights": [[5, 0], [0, 0]], "biases": [0, 0]}
    ui.show(typed(classification(), [hidden, {"biases": [-99, 0, 0]}]))
    view = ui.view("Network")
    box = view.diagram.box(1, 0)
    (red, _, blue), *_, (other_red, _, other_blue) = pixels_of(view, box.adjusted(4, 4, -4, -4))[2]
    assert (red > blue, other_red < other_blue) == (True, True)  # From negative to positive.
    silent = view.diagram.box(1, 1)
    top = pixels_of(view, QRectF(silent.center().x(), silent.top() - 2, 1, 4))
    assert np.abs(top - rgb(ui.theme.card)).max() > 20  # It is blank, but for its frame.
    dot = view.diagram.box(2, 0).bottomLeft() + QPointF(-1, 1)
    assert colour_at(view, dot) == pytest.approx(rgb(ui.theme.negative), abs=3)


def test_a_crowded_layer_is_a_bar_of_its_biases(ui):
    ui.show(typed(regression(), [{"neurons": 300, "biases": [-99] * 150 + [99] * 150}, {}]))
    view = ui.view("Network")
    for neuron, colour in (75, ui.theme.negative), (225, ui.theme.positive):
        assert colour_at(view, view.diagram.centre(1, neuron)) == pytest.approx(rgb(colour), abs=3)


def test_a_dropped_neuron_is_left_empty(ui):
    hidden = {"neurons": 6, "biases": [99] * 6, "dropout": 0.5}
    ui.show(typed(regression(), [hidden, {}]))
    view = ui.view("Worksheet")
    view.go_to(2)
    diagram, is_dropped = view.diagram, view.sheet.masks[0] == 0
    assert 0 < is_dropped.sum() < 6
    boxes = [diagram.diagram.box(1, neuron) for neuron in range(6)]
    corners = [colour_at(diagram, box.topLeft() + QPointF(1, 1)) for box in boxes]
    assert [corner == rgb(ui.theme.card).tolist() for corner in corners] == is_dropped.tolist()


def test_the_worksheet_paints_the_books_numbers_as_they_are_reached(ui):
    ui.show(textbook_run())
    view, theme = ui.view("Worksheet"), ui.theme
    view.go_to(1)
    diagram = view.diagram
    assert words_on(diagram, diagram.diagram.box(1, 0)) == ["?"]
    assert f"z {figure(0.3775)}" in words_on(diagram)
    neuron = diagram.diagram.box(1, 0)
    assert colour_at(diagram, neuron.topLeft() - QPointF(4, 4)) == rgb(theme.wash).tolist()
    ui.wait_until(lambda: view.page.is_whole)
    assert where(theme.accent, view.page, within=40).sum() > 50  # The answers.
    view.go_to(2)
    assert words_on(diagram, neuron) == ["0.59"]
    ui.session.select(Selection(0, 0))
    assert words_on(view.tangent)[1:] == ["gives 0.593", "slope 0.241"]


def test_signals_travel_along_the_lines(ui):
    ui.show(textbook_run())
    ui.view("Worksheet").go_to(1)
    diagram = ui.view("Worksheet").diagram
    diagram.flow.setDuration(10**7)  # So that they stand still.
    diagram.flow.start()
    diagram.flow.setCurrentTime(2 * 10**6)
    start, end = diagram.lines.ends[0].reshape(2, 2)
    spot = QPointF(*(start + diagram.flow.currentValue() * (end - start)))
    assert where(ui.theme.accent, diagram, about(spot, 5)).sum() > 20


def test_the_worksheet_paints_a_kernels_numbers(ui):
    ui.show(typed(pictures(), [CONV, {}]))
    ui.view("Worksheet").go_to(1)
    patches = ui.view("Worksheet").patches
    assert has_first_kernel(ui.run, words_on(patches))


def test_the_maps_are_titled_and_a_cells_sum_is_worked_out(ui):
    ui.show(typed(pictures(), [CONV, {"neurons": 3, "silenced": [1]}, {}]))
    view, theme = ui.find("Network"), ui.theme
    ui.session.select(Selection(0, 0))
    assert "8×8" in " ".join(words_on(view, view.columns[0].rect.adjusted(-50, 0, 50, 400)))
    assert any("down" in words or "across" in words for words in words_on(view))
    strip = words_on(view, view.strip_area)
    assert has_first_kernel(ui.run, strip)
    row = ui.run.setup.data.x[ui.run.setup.data.judged_rows[:1]]
    assert cell(ui.run.model.trace(row).a[0][0, 0]) in words_on(view, view.strip.text_area)
    assert where(theme.alarm, view, view.columns[2].maps.tile_box(1), within=40).any()
    between = QRectF(view.columns[0].rect.topRight(), view.columns[1].rect.bottomLeft())
    before = where(theme.wash, view, between.normalized(), within=1).sum()
    ui.hover(view, view.columns[1].maps.cell_box(0, 3, 3).center())
    assert where(theme.wash, view, between.normalized(), within=1).sum() > before + 100  # The beam.


def test_the_unrolled_network_has_its_steps_weights_and_answer(ui):
    ui.show(remember("rnn", 80))
    view, theme = ui.find("Network"), ui.theme
    chain, words = view.chain, words_on(view)
    label = ui.run.setup.task.labels[view.row]
    assert {"step", "1", "81"} <= set(words)
    assert any(f"actual {label}" in line for line in words)
    first, state = (next(node for node in chain.nodes if node.level == k) for k in (0, 1))
    assert words_on(view, first.box) == [label]
    held = view.reading.levels[1][0] / view.picture.output_limit
    assert colour_at(view, state.cell(2).center()) == theme.signed(held)[2].tolist()
    block = chain.blocks[0]
    weight = view.picture.tables[block.k][0, block.columns.start] / view.picture.weight_limit
    assert colour_at(view, block.box.topLeft() + QPointF(2, 2)) == theme.signed(weight).tolist()
    assert where(theme.muted, view, about(chain.arrows[0].points[-1], 5), within=25).sum() > 4
    gap = QPointF(chain.left_out[0], chain.bands[0].center().y())
    assert where(theme.muted, view, about(gap, 2), within=25).any()  # The steps that are left out.
    around = block.box.adjusted(-4, -4, 4, 4)
    ui.hover(view, block.box.center())
    assert where(theme.accent, view, around).sum() > 40


def test_the_states_are_a_map_over_the_inputs_with_a_lane_for_each_gate(ui):
    ui.show(remember("lstm", 4))
    view = ui.view("States")
    words, picture = words_on(view), view.picture
    assert {"input", "neurons", "forget gate", "0 to 1", "step", "5"} <= set(words)
    assert words_on(view, picture.boxes["input"])[0] == ui.run.setup.task.labels[view.row]
    colours = picture.scale.colours(picture.held["state"])
    corner = picture.boxes["map"].bottomRight() - QPointF(4, 4)
    assert colour_at(view, corner) == colours[-1, -1].tolist()


def test_a_text_is_coloured_by_a_neuron(ui):
    ui.show(edits.with_training(files.example("words"), epochs=1))
    view = ui.view("States")
    place, box = view.coloured.boxes[3]
    colours = view.scale.colours(view.passages.answer.held["state"][:, view.neuron])
    assert colour_at(view, QPointF(box.center().x(), box.bottom() - 1.5)) == colours[place].tolist()
    assert view.passages.answer.text.split()[1] in " ".join(words_on(view))
