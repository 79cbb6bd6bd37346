"""Schedules and dropout, in the real window."""

import numpy as np
import pytest

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained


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
