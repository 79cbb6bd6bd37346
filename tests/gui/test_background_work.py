"""Slow questions that are answered on other threads."""

import itertools
import threading

from nnviz.experiment.files import example
from nnviz.experiment.trainer import trained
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
