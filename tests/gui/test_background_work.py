"""Slow questions that are answered on other threads."""

import itertools
import threading

import pytest

from nnviz.engine.training import TRAIN_ERROR
from nnviz.experiment import edits, reshaping
from nnviz.experiment.answers import ERRORS, Answers
from nnviz.experiment.files import example
from nnviz.experiment.trainer import rewound, trained
from nnviz.gui.state.background import Background
from nnviz.gui.state.follower import in_one_go


def test_background_work_drops_stale_answers_and_reports_faults(ui):
    background, began, release = Background(ui.session, 1), threading.Event(), threading.Event()

    def stale():
        began.set()
        release.wait()
        yield from itertools.repeat("stale")

    background.start([stale()])
    began.wait()
    background.start([iter(["rough", "fresh", None])])
    release.set()
    ui.wait_until(lambda: not background.busy)
    assert background.answers == ["fresh"]
    with ui.qtbot.captureExceptions() as faults:
        background.start([(1 / n for n in (1, 0))])
        ui.wait_until(lambda: not background.busy)
    assert [fault[0] for fault in faults] == [ZeroDivisionError]


def test_a_view_gets_late_answers_but_none_about_another_task(ui):
    asked, release = [], threading.Event()

    def epoch_and(run, detail):
        asked.append(run.epoch)
        release.wait()
        return run.epoch, detail

    follower = ui.view("Network").follower(in_one_go(epoch_and), 1)
    first, later = ui.run, trained(ui.run, 3)
    assert follower.ask(first, "a") is None
    assert follower.ask(later, "a") is None  # The first is let finish.
    release.set()
    ui.wait_until(lambda: not follower.busy)
    assert (follower.ask(later, "a"), follower.run) == ((0, "a"), first)
    ui.wait_until(lambda: not follower.busy)
    assert (follower.ask(later, "a"), follower.busy, asked) == ((3, "a"), False, [0, 3])
    assert follower.wait_for(later, "b") == (3, "b")
    assert follower.ask(example("xor"), "b") is None


def test_a_view_that_is_hidden_gives_up_its_work(ui):
    follower = ui.view("Network").follower(lambda run: itertools.repeat(None))
    follower.ask(ui.run)
    assert follower.busy
    ui.view("Data")
    assert not follower.busy


@pytest.mark.parametrize("name", ["words", "autoencoder"])  # The second is measured on a sample.
def test_each_frames_errors_are_those_of_its_weights_even_where_a_change_is_replayed(ui, name):
    run = trained(edits.with_training(example(name), epochs=6), 3)
    ui.show(rewound(trained(reshaping.with_layer(run, 0, neurons=9)), 1))
    shown = {}
    ui.session.changed.connect(lambda: shown.setdefault(ui.run.epoch, ui.run))
    ui.play_through(speed=30)
    assert {2, 3, 4} <= shown.keys()
    for run in shown.values():
        anew = Answers(run.setup, run.model)
        errors, expected = ([getattr(each, e) for e in ERRORS] for each in (run.answers, anew))
        assert errors == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_a_target_error_set_in_a_pause_is_judged_on_all_the_training_rows(ui):
    ui.show(edits.with_training(example("digits"), epochs=2))
    ui.play_through()
    assert ui.run.setup.sampled_parts[0]
    ui.session.edit("Stop", lambda run: edits.with_training(run, epochs=5, target_error=1e-6))
    shown = {}
    ui.session.changed.connect(lambda: shown.setdefault(ui.run.epoch, ui.run))
    ui.play_through(speed=30)
    for epoch in 3, 4:
        run = shown[epoch]
        whole = pytest.approx(Answers(run.setup, run.model).train_error, rel=1e-4)
        assert run.answers.train_error == whole
        assert ui.run.history.records[epoch, TRAIN_ERROR] == whole


def test_a_text_is_not_scored_again_for_each_frame(ui, monkeypatch):
    ui.show(edits.with_training(example("words"), epochs=5))
    scored, error = set(), Answers.error
    monkeypatch.setattr(Answers, "error", lambda *given: scored.add(given[0]) or error(*given))
    shown = {}
    ui.session.changed.connect(lambda: shown.setdefault(ui.run.epoch, ui.run.answers))
    ui.play_through(speed=30)
    assert [epoch for epoch, answers in shown.items() if epoch and answers in scored] == [5]
