import threading
from itertools import pairwise

import numpy as np
import pytest
from painted import check_drawn
from PySide6.QtCore import QPointF, QThread

from nnviz.engine import routes
from nnviz.experiment import edits
from nnviz.experiment.files import example
from nnviz.experiment.trainer import Trainer, trained
from nnviz.experiment.undo import Work


def test_space_plays_the_squares_to_961(ui):
    ui.session.set_speed("max")
    ui.press("Space")
    ui.settle()
    assert ui.epoch == 3000
    assert float(ui.headline["Next value"]) == pytest.approx(961, abs=1)
    assert ui.headline["True value"] == "961"
    assert not ui.window.isWindowModified()


def test_pause_holds_and_step_adds_one(ui):
    ui.click("Play")
    ui.wait_until(lambda: ui.epoch > 5)
    ui.click("Pause")
    paused = ui.epoch
    ui.qtbot.wait(60)
    assert ui.epoch == paused
    for _ in range(3):
        ui.do("step")
    ui.settle()
    assert ui.epoch == paused + 3


@pytest.mark.parametrize("speed", [60, 700, "max"])
def test_speed_and_pauses_never_change_the_result(ui, speed):
    ui.open("moons")  # Adam, with shuffled batches.
    ui.session.edit("", lambda run: edits.with_training(run, epochs=40))
    ui.session.set_speed(speed)
    while not ui.run.finished:
        epoch = ui.epoch
        ui.do("play")
        ui.wait_until(lambda epoch=epoch: ui.epoch >= min(epoch + 7, 40))
        ui.session.pause()
    assert np.array_equal(ui.run.state.parameters, trained(example("moons"), 40).state.parameters)


def test_up_to_the_frame_rate_every_epoch_is_a_frame(ui):
    seen = []
    ui.session.changed.connect(lambda: seen.append(ui.run.epoch))
    ui.session.set_speed(50)
    ui.do("play")
    ui.wait_until(lambda: ui.epoch >= 12)
    assert {b - a for a, b in pairwise(seen)} <= {0, 1}


def test_play_goes_on_past_the_stopping_point(ui):
    ui.play_through()
    ui.click("Play")
    ui.wait_until(lambda: ui.epoch > 10_000)
    assert ui.session.playing


def test_training_stops_at_the_target_error(ui):
    ui.window.sidebar.training.more.button.click()
    ui.type("target_error", "0,001")
    ui.play_through()
    assert ui.epoch == np.argmax(trained(example("squares")).history.train_errors <= 0.001)


def test_reset_replays_the_same_start_and_new_weights_do_not(ui):
    start = ui.run.initial
    ui.play_through()
    ui.click("Reset")
    assert ui.epoch == 0
    assert np.array_equal(ui.run.state.parameters, start)
    ui.do("new_weights")
    assert not np.array_equal(ui.run.state.parameters, start)


def test_a_run_that_blows_up_stops_and_says_why(ui):
    ui.choose("optimizer", "sgd")
    ui.type("learning_rate", "1000")
    ui.play_through()
    ui.wait_until(lambda: "blew up" in ui.message)
    assert np.isfinite(ui.run.state.parameters).all()
    for title in "Matrix", "Spread", "Rows":
        check_drawn(ui.view(title))


def test_the_timeline_rewinds_exactly_and_replays_changes(ui):
    ui.session.edit("", lambda run: trained(edits.with_training(trained(run, 700), l2=0.01)))
    end, timeline = ui.run, ui.find("timeline")
    ui.click(timeline, QPointF(timeline.width() / 8, 10))
    ui.settle()
    assert 300 < ui.epoch < 400
    assert np.array_equal(
        ui.run.state.parameters, trained(example("squares"), ui.epoch).state.parameters
    )
    ui.play_through()
    assert np.array_equal(ui.run.state.parameters, end.state.parameters)


def test_closing_in_mid_training_stops_the_worker(ui):
    ui.session.edit("", lambda run: edits.with_training(run, epochs=10**9))
    ui.session.set_speed("max")
    ui.do("play")
    ui.wait_until(lambda: ui.epoch > 100)
    ui.answer("Discard")
    assert ui.window.close()
    assert not any(thread.isRunning() for thread in ui.window.findChildren(QThread))


@pytest.mark.parametrize("button", ["Play", "Step"])
def test_compiling_begins_on_opening_and_shows_only_if_it_is_waited_for(ui, monkeypatch, button):
    compiled = threading.Event()
    monkeypatch.setattr(Trainer, "warm_up", lambda _: compiled.wait(30))
    monkeypatch.setattr(routes, "always_plain", True)  # It is then unlike the squares.
    ui.open("xor")
    ui.wait_until(lambda: not ui.session.compiled)
    bar, notes = ui.find("Getting the engine ready"), ui.message
    assert not bar.isVisible()
    ui.click(button)
    assert bar.isVisible()
    assert ui.message.startswith("Getting the engine ready")
    compiled.set()
    ui.wait_until(lambda: ui.epoch > 0)
    assert (bar.isVisible(), ui.message) == (False, notes)


def test_a_long_recurrent_task_gets_compiled_answers_after_a_short_one(ui, monkeypatch):
    asked = []
    monkeypatch.setattr(routes, "always_plain", True)
    monkeypatch.setattr(routes, "compile_answers", lambda net, many_steps: asked.append(many_steps))
    for gap in 2, 80:
        run = edits.with_generator(example("remember"), gap=gap)
        ui.session.open(Work(run, "Remember"))
        ui.wait_until(lambda gap=gap: (gap == 80) in asked)
    assert asked == [False, True]
