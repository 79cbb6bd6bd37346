import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QMenu

from nnviz.experiment import edits, files
from nnviz.gui import app
from nnviz.gui.state import saver


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lecture.nnviz"


def test_save_then_open(ui, path):
    ui.type("learning_rate", "0.02")
    ui.play_through()
    assert ui.window.isWindowModified()
    saved = ui.run
    ui.answer(path.with_suffix(""))
    ui.press("Ctrl+S")
    assert (ui.window.windowTitle(), ui.window.isWindowModified()) == ("lecture.nnviz[*]", False)

    ui.do("new")
    assert ui.epoch == 0
    ui.answer(path)
    ui.do("open")
    ui.settle()
    assert (ui.epoch, ui.find("learning_rate").text()) == (3000, "0.02")
    assert np.array_equal(ui.run.state.parameters, saved.state.parameters)


def test_training_a_file_makes_it_unsaved_and_saving_does_not_stop_it(ui, path):
    files.save(files.example("ring"), path)
    ui.drop(path)
    assert not ui.window.isWindowModified()
    ui.do("play")
    ui.wait_until(ui.window.isWindowModified)
    ui.do("save")
    ui.wait_until(lambda: ui.epoch > files.load(path).epoch > 0)


def test_undoing_to_what_was_saved_is_saved_but_past_it_is_not(ui, path):
    ui.type("learning_rate", "0.02")
    ui.answer(path)
    ui.do("save")
    ui.type("learning_rate", "0.03")
    ui.do("undo")
    assert not ui.window.isWindowModified()
    ui.do("undo")
    assert (ui.window.windowTitle(), ui.window.isWindowModified()) == ("lecture.nnviz[*]", True)


@pytest.mark.parametrize("looks_at_theirs", [False, True])
def test_save_keeps_what_another_window_wrote(ui, path, looks_at_theirs):
    files.save(files.example("ring"), path)
    ui.open(path)
    files.save(edits.with_about(files.example("ring"), notes="Theirs"), path)
    if looks_at_theirs:
        ui.open(path)
        ui.do("undo")
    ui.type("learning_rate", "0.02")
    unasked = ui.answer(mine := path.with_name("mine.nnviz"))
    ui.do("save")
    assert (unasked, files.load(path).about.notes) == ([], "Theirs")

    ui.type("learning_rate", "0.03")
    ui.do("save")
    assert files.load(mine).setup.training.learning_rate == 0.03


def test_ignored_columns_are_saved_only_while_the_user_asks(ui, path):
    rows = "".join(f"Zebedee {n}x,{n % 7},{n / 4}\n" for n in range(30))
    path.with_suffix(".csv").write_text("name,a,y\n" + rows)
    ui.open(path.with_suffix(".csv"))
    assert "leaves out the column 'name'" in ui.window.preview.notes.toPlainText()
    ui.answer(path)
    ui.do("save")
    assert "Zebedee" not in path.read_text()
    ui.menu("File", "Save Ignored Columns Too")
    assert ui.window.isWindowModified()
    ui.do("save")
    ui.open(path)
    assert ("Zebedee" in path.read_text(), ui.window.commands["keep_ignored"].isChecked()) == (1, 1)

    path.write_text(path.read_text().replace('"keep_ignored": true,', ""))  # As older files are.
    ui.open(path)
    assert "leaves out the column 'name'" in ui.message
    assert not ui.window.commands["keep_ignored"].isChecked()


def test_recent_files_open(ui, path):
    files.save(files.example("ring"), path)
    ui.open(path)
    ui.open("squares")
    menu = next(m for m in ui.window.findChildren(QMenu) if m.title() == "Open &Recent")
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    ui.settle()
    assert ui.run.setup.sizes == (2, 4, 1)


def test_a_broken_file_is_explained_and_what_was_open_stays(ui, path):
    path.write_text('{"format": "nnviz", "version": 9}')
    before = ui.run
    ui.drop(path)
    assert "newer nnviz" in ui.message
    assert ui.run is before


def test_a_source_that_cannot_be_read_is_reported_in_the_window(ui, path):
    window = app.open_window(str(path), play=True)
    ui.wait_until(lambda: "No such file" in window.strip.text.text())
    assert not window.session.playing
    assert window.close()


def test_unsaved_work_is_asked_about(ui, path):
    ui.type("learning_rate", "0.02")
    ui.answer("Cancel")
    ui.do("new")
    assert ui.window.windowTitle() == "Squares[*]"
    ui.answer("Save", path)
    ui.do("new")
    assert ui.window.windowTitle() == "Untitled[*]"
    assert files.load(path).setup.training.learning_rate == 0.02


def test_large_work_is_saved_while_the_window_goes_on(ui, path, monkeypatch):
    may_write, save = threading.Event(), files.save
    monkeypatch.setattr(saver, "SLOW_TO_SAVE", 0)
    monkeypatch.setattr(files, "save", lambda *what: may_write.wait(30) and save(*what))
    ui.type("learning_rate", "0.02")
    ui.answer(path)
    ui.do("save")
    ui.type("learning_rate", "0.03")
    assert not path.exists()
    may_write.set()
    ui.wait_until(lambda: ui.session.work.path == path)
    assert files.load(path).setup.training.learning_rate == 0.02
    assert ui.window.isWindowModified()
    ui.do("undo")
    assert not ui.window.isWindowModified()


@pytest.mark.parametrize("slow_to_save", [0, saver.SLOW_TO_SAVE])
def test_a_failed_save_keeps_the_window_open(ui, path, monkeypatch, slow_to_save):
    monkeypatch.setattr(saver, "SLOW_TO_SAVE", slow_to_save)
    files.save(files.example("ring"), path)
    ui.open(path)
    ui.do("new_weights")
    path.unlink()
    path.mkdir()
    ui.answer("Save")
    assert not ui.window.close()
    assert "Cannot save" in ui.message


def test_closing_asks_about_work_that_an_example_replaced(ui, path):
    ui.type("learning_rate", "0.03")
    ui.open("ring")
    ui.answer("Save", path)
    assert ui.window.close()
    assert files.load(path).setup.training.learning_rate == 0.03


def test_an_example_that_was_only_played_closes_without_a_question(ui):
    ui.play_through()
    ui.do("reset")
    unasked = ui.answer("Cancel")
    assert ui.window.close()
    assert unasked == ["Cancel"]


def test_a_name_that_could_not_be_opened_again_is_not_saved_to(ui, tmp_path):
    ui.answer(tmp_path / "rate 0.1")
    ui.do("save_as")
    assert ui.message == "Cannot save rate 0.1: it should end in .nnviz."
    assert not (tmp_path / "rate 0.1").exists()


@pytest.mark.parametrize(
    ("before", "away"),
    [(["new"], ["undo"]), (["new", "xor", "undo"], ["redo"]), (["new"], ["undo", "reset"])],
)
def test_closing_asks_about_training_that_undo_or_redo_left(ui, path, before, away):
    for command in before:
        ui.open(command) if command in files.EXAMPLES else ui.do(command)
    ui.do("step")
    ui.settle()
    for command in away:
        ui.do(command)
    ui.answer("Save", path)
    assert ui.window.close()
    assert files.load(path).epoch == 1


def test_a_new_sequence_drops_an_examples_notes_but_not_the_users(ui):
    ui.type("values", "1, 2, 3, 4")
    assert ui.run.about.notes == ""
    ui.session.edit("Notes", lambda run: edits.with_about(run, notes="Due on Monday."))
    ui.type("values", "1, 2, 3, 5")
    assert ui.run.about.notes == "Due on Monday."
