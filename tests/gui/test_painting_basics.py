"""The views of the first lessons, against the textbook's formulas."""

import re

import numpy as np
import pytest
from driving import LEFT
from measuring import clipped_texts, clipped_widgets, painted_texts
from painted import check_drawn, colour_at, has_painted, where, words_on
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.experiment import edits
from nnviz.experiment.document import run_of
from nnviz.experiment.trainer import trained
from nnviz.gui.views.basics.softmax import BAR
from nnviz.insight.basics import is_chain, is_line

VIEWS = {
    "misses": "loss",
    "valley": "gradient-descent",
    "neuron": "and",
    "softmax": "softmax",
    "chain": "chain-rule",
}


def lay_out():
    for _ in range(4):
        QApplication.processEvents()


def shown(ui, view_id):
    """On the run that its lesson begins with."""
    ui.do(f"lesson_{VIEWS[view_id]}")
    ui.window.teacher.end()
    view = ui.window.stage.reveal(view_id).view
    lay_out()
    return view


def term(view, caption):
    """A minus sign may come from another font, and so be painted by itself."""
    written = "".join(words_on(view.terms)).replace(" ", "").replace("−", "-")
    return float(re.match(r"-?[\d.]+", written.partition(caption.replace(" ", ""))[2])[0])


def drag(widget, *spots):
    QTest.mousePress(widget, LEFT, pos=spots[0])
    for spot in spots[1:]:
        QTest.mouseMove(widget, spot)
    QTest.mouseRelease(widget, LEFT, pos=spots[-1])
    lay_out()


def drag_plot(plot, *points):
    spots = [plot.canvas.mapFromScene(plot.box.mapViewToScene(QPointF(*at))) for at in points]
    drag(plot.canvas.viewport(), *spots)


def test_a_line_is_dragged_to_the_least_squares_and_undone(ui):
    view, task = shown(ui, "misses"), ui.run.setup.task
    x, t = task.inputs[:, 0], task.targets[:, 0]
    best, seen = np.polyfit(x, t, 1), []
    for handle in view.handles:
        seen.append(ui.run.state.parameters)
        drag_plot(view, (handle, 2), (handle, 3), (handle, np.polyval(best, handle)))
    assert ui.run.state.parameters == pytest.approx(best, abs=0.05)
    misses = np.polyval(ui.run.state.parameters, x) - t
    assert term(view, "loss") == pytest.approx(np.mean(misses**2), abs=0.001)
    squares, (across, up) = view.squares.opts, view.box.viewPixelSize()
    assert squares["y1"] - squares["y0"] == pytest.approx(misses)
    assert abs(squares["x1"] - squares["x0"]) / across == pytest.approx(abs(misses) / up)
    for before in reversed(seen):
        ui.do("undo")
        assert list(ui.run.state.parameters) == list(before)


def test_the_valley_gives_the_derivative_and_the_step_that_training_takes(ui):
    view, task = shown(ui, "valley"), ui.run.setup.task
    drag_plot(view, (1, 20), (3.5, 20))
    weight, x, t = ui.run.state.parameters[0], task.inputs[:, 0], task.targets[:, 0]
    assert weight == pytest.approx(3.5, abs=0.03)
    slope = np.mean(2 * (weight * x - t) * x)
    assert term(view, "derivative") == pytest.approx(slope, abs=0.05)
    ends, heights = view.tangents[1].getData()
    assert np.diff(heights) / np.diff(ends) == pytest.approx(slope)
    assert term(view, "next w") == pytest.approx(trained(ui.run, 1).state.parameters[0], abs=0.005)
    ui.choose("optimizer", "adam")  # Whose step is not the rate times the derivative.
    assert not has_painted(view, "next w")


def test_a_neuron_shows_the_sum_of_the_row_that_is_clicked(ui):
    view = shown(ui, "neuron")
    ui.session.edit("", lambda run: edits.with_parameters(run, np.arange(3), np.r_[2, 3, -4.5]))
    ui.click_plot(view, -1.5, 1 / (1 + np.exp(1.5)))
    assert has_painted(view, "x₁ × w₁ 0 × 2.00 + x₂ × w₂ 1 × 3.00")
    assert [term(view, name) for name in ("bias", "sum z", "output")] == [-4.5, -1.5, 0.18]


def test_a_dragged_score_moves_the_probabilities_and_the_cross_entropy(ui):
    bars = (view := shown(ui, "softmax")).bars
    drag(bars, *(bars.spot(1, score).toPoint() for score in (1, 2, 4)))
    scores = ui.run.model.biases(0)
    assert scores == pytest.approx([2, 4, -1], abs=0.11)
    chances = np.exp(scores) / np.exp(scores).sum()
    assert {f"{100 * chance:.1f} %" for chance in chances} < set(words_on(bars))
    dog, bar = bars.look.theme.class_colours(3)[1], bars.box(1, BAR)
    assert where(dog, bars, bar).any(axis=0).mean() == pytest.approx(chances[1], abs=0.04)
    assert colour_at(bars, bars.spot(1, 2)) == list(QColor(dog).getRgb()[:3])
    assert term(view, "cross-entropy, -ln p") == pytest.approx(-np.log(chances[0]), abs=0.005)
    ui.do("undo")
    assert list(ui.run.model.biases(0)) == [2, 1, -1]


def test_each_node_of_the_chain_has_the_slope_of_the_loss_by_it(ui):
    def loss(w=0, x=0, u=0, b=0, z=0, a=0, t=0, L=0):
        """Each argument nudges a node."""
        total = (0.5 + w) * (2 + x) + u + (-1 + b) + z
        return (1 / (1 + np.exp(-total)) + a - (1 + t)) ** 2 + L

    view = shown(ui, "chain")
    for node in *view.chain, *view.sides:
        card = view.card(node)
        last_line = "".join(words_on(view, card.adjusted(0, 0.65 * card.height(), 0, 0)))
        slope = (loss(**{node.symbol: 1e-6}) - loss()) / 1e-6
        assert float(last_line.replace("−", "-")) == pytest.approx(slope, abs=1e-4)
    assert has_painted(view, "∂a/∂z × 0.250")
    assert has_painted(view, "∂L/∂w = −1.00 × 0.250 × 1.00 × 2.00 = −0.500")
    gap = view.card(view.chain[2]).adjusted(-8, 0, 4 - view.card(view.chain[2]).width(), 0)
    assert where(view.look.theme.muted, view, gap, within=40).any()  # An arrow's head.
    view.links.set(1)
    assert words_on(view).count("?") == 5


def test_each_fits_a_small_window_and_a_projector_and_outlasts_wild_weights(ui):
    for size in (1024, 768), (1280, 720):
        for view_id in VIEWS:
            ui.window.resize(*size)
            view = shown(ui, view_id)
            texts = painted_texts(view)
            assert clipped_texts(view, texts) + clipped_widgets(ui.window) == []
            assert max(len(panel.offered) for panel in ui.window.stage.panels) <= 6
            assert ui.window.size().toTuple() == size
            assert size[0] == 1024 or min(text.size for text in texts) >= 18
            run = edits.with_parameters(ui.run, np.arange(2), np.r_[-9e99, 9e99])
            ui.session.edit("", lambda _, run=run: run)
            check_drawn(view)
        ui.press("F5")


@pytest.mark.parametrize("skip", [0, 1])
def test_a_neuron_with_a_skip_is_not_shown_as_if_it_had_none(skip):
    task = {"kind": "regression", "inputs": [[0], [1]], "targets": [[1], [3]]}
    layers = [{"activation": "linear", "skip": skip}]
    run = run_of({"format": "nnviz", "version": 3, "task": task, "network": {"layers": layers}})
    assert is_line(run.setup) == is_chain(run.setup) == (not skip)


def test_misses_are_drawn_before_their_plot_has_any_height(ui):
    view = shown(ui, "misses")
    view.box.setGeometry(0, 0, 300, 0)
    view.box.updateMatrix()
    view.draw(ui.run)
    assert np.isfinite(view.squares.opts["x1"]).all()
