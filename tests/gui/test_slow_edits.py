"""An edit to large data is worked out on another thread, while the window goes on answering."""

import threading

import pytest

from nnviz.experiment import edits, files
from nnviz.gui.files.file_commands import example_work
from nnviz.gui.state import session


@pytest.fixture
def release(plain, ui, monkeypatch):
    """Every task counts as large, and no edit to one gets any further until this is set."""
    event, with_task = threading.Event(), edits.with_task

    def held(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        event.wait()
        return with_task(*arguments)

    ui.open("words")
    monkeypatch.setattr(session, "MANY_ROWS", 0)
    monkeypatch.setattr(edits, "with_task", held)
    yield event
    event.set()


def test_no_edit_is_lost_that_is_made_meanwhile(ui, release):
    ui.type("merges", "7")
    ui.type("window", "5")
    ui.type("learning_rate", "0.123")
    ui.session.set_speed(3)
    assert ui.run.setup.task.merges == 0
    release.set()
    ui.settle()
    task = ui.run.setup.task
    assert (task.merges, task.window, ui.run.setup.training.learning_rate) == (7, 5, 0.123)
    assert (ui.run.about.speed, ui.find("merges").text()) == (3, "7")
    ui.do("undo")
    assert (ui.run.setup.task.merges, ui.run.setup.training.learning_rate) == (0, 0.123)


def test_cancel_puts_the_field_and_the_slider_back(ui, release):
    run, loader, slider = ui.run, ui.window.file_commands.loader, ui.view("Tokens").slider
    slider.setValue(40)
    ui.type("window", "5")
    loader.cancel()
    release.set()
    assert (slider.value(), ui.find("window").text()) == (0, str(run.setup.task.window))
    assert (ui.run, loader.busy) == (run, False)


@pytest.mark.parametrize(("typed", "cause"), [("1.5", "whole number"), ("9999", "1024")])
def test_a_fault_is_named_and_changes_nothing(ui, release, typed, cause):
    run, problems = ui.run, []
    ui.session.problem.connect(problems.append)
    ui.type("merges", typed)
    ui.settle()
    [problem] = problems
    assert problem.startswith("Merges: ")
    assert cause in problem
    assert (ui.run, ui.find("merges").text()) == (run, "0")


def test_undo_takes_back_the_edit_on_its_way_and_not_the_one_before(ui, release):
    ui.type("learning_rate", "0.123")
    ui.type("merges", "7")
    ui.do("undo")
    release.set()
    ui.settle()
    assert (ui.run.setup.task.merges, ui.run.setup.training.learning_rate) == (0, 0.123)
    assert ui.find("merges").text() == "0"


def test_undo_offers_a_first_edit_that_is_on_its_way(ui, release):
    ui.session.steps.past.clear()
    ui.session.switched.emit()
    ui.type("merges", "7")
    undo = ui.window.commands["undo"]
    assert (undo.text(), undo.isEnabled()) == ("&Undo Merges", True)
    ui.do("undo")
    assert (ui.find("merges").text(), undo.isEnabled()) == ("0", False)


def test_save_waits_for_the_edit_on_its_way(ui, release, tmp_path):
    ui.session.saver.save(ui.session.work, path := tmp_path / "words.nnviz")
    ui.type("merges", "7")
    release.set()
    ui.do("save")
    assert files.load(path).setup.task.merges == 7


def test_an_edit_on_its_way_is_never_made_to_other_work(ui, release):
    ui.type("merges", "7")
    ui.session.open(example_work("words"))  # As a lesson's step does.
    ui.type("window", "5")
    release.set()
    ui.settle()
    assert (ui.run.setup.task.merges, ui.run.setup.task.window) == (0, 5)


def test_closing_asks_about_the_edit_on_its_way(ui, release, monkeypatch):
    commands, asked = ui.window.file_commands, []
    with monkeypatch.context() as patch:
        patch.setattr(commands, "_may_drop", lambda work: asked.append(work.run.setup.task.merges))
        ui.type("merges", "7")
        release.set()
        assert not commands.may_close()
    assert asked == [7]
