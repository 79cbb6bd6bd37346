"""Schedules, dropout and the worksheet's colours and digits, in the real window."""

import numpy as np
import pytest

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.insight.worksheet.update import StepKind


def test_the_rate_is_drawn_only_under_a_schedule_and_another_stop_leaves_it_alone(ui):
    ui.open("xor")
    rate = next(view for view in ui.window.stage.views if view.id == "rate")
    assert not rate.suits(ui.run.setup)
    ui.click(ui.window.sidebar.training.more.button)
    ui.choose(ui.find("schedule"), "cosine")
    ui.type(ui.find("epochs"), "40")
    start, full = ui.run, ui.run.setup.training.learning_rate
    ui.view("Rate")
    ui.play_through()
    assert np.array_equal(ui.run.state.parameters, trained(start, 40).state.parameters)
    ui.type(ui.find("epochs"), "80")
    assert ui.find("schedule_length").text() == "40"
    ui.play_through()
    assert rate.past.yData[[0, 20, 40, 80]] == pytest.approx(
        full * np.array([1, 0.505, 0.01, 0.01])
    )
    assert np.array_equal(ui.run.state.parameters, trained(start, 80).state.parameters)


def test_labels_of_crossing_lines_stand_beside_their_neurons(ui):
    ui.open("ring")
    view = ui.view("Network")
    spots = view.diagram.stacked_spots(view.lines, np.full(12, 40), 16)
    assert np.isnan(spots[8:]).all()  # The lines to the one output do not cross.
    assert (spots[:8, 0] == view.diagram.box(1, 0).left() - 22).all()
    assert np.abs(spots[:8, 1] - view.lines.ends[:8, 3]).max() < view.diagram.pitches[1] / 2
    assert spots[4:8, 1] - spots[:4, 1] == pytest.approx(16)  # x1's label is above x2's.


def test_the_neurons_that_blink_out_are_those_that_the_next_step_leaves_alone(ui):
    ui.open("xor")
    session, view = ui.window.session, ui.view("Network")
    chosen = {"optimizer": "sgd", "order": "one_at_a_time", "l2": 0}
    session.edit("Rule", lambda run: edits.with_training(run, **chosen))
    session.edit("Dropout", lambda run: edits.with_layer(run, 0, dropout=0.5))
    seen = set()
    for _ in range(6):
        dropped, picture = view.dropped.levels[1], view.grab().toImage()
        centres = (view.diagram.centre(1, j).toPoint() for j in range(len(dropped)))
        blank = [picture.pixelColor(centre).name() == view.look.theme.card for centre in centres]
        assert np.array(blank)[dropped].all()
        before = ui.run.model.biases(0)
        session.edit("Step", lambda run: trained(run, 1))
        assert list(ui.run.model.biases(0) == before) == list(dropped)
        seen.add(tuple(dropped))
    assert len(seen) > 2


def test_the_worksheet_has_the_gradients_own_colours_and_the_chosen_digits(ui):
    ui.open("ring")
    view, theme = ui.view("Worksheet"), ui.window.session.look.theme
    kinds = [step.kind for step in view.steps]
    view.go_to(kinds.index(StepKind.GRADIENTS))
    name, scale, *_ = view.legend.keys
    assert name.text.startswith("gradient")
    assert (scale.signs.positive, scale.signs.negative) == (theme.rising, theme.falling)
    view.go_to(kinds.index(StepKind.ERROR))
    assert view.legend.keys[0].text.startswith("weight")
    for digits in 3, 10:
        ui.choose(ui.find("worksheet_digits"), str(digits))
        assert view.page.shown[0].left.numbers == f"{view.sheet.error:.{digits}g}"
