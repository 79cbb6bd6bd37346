"""What the user has made outlives a lesson's steps, a look back and a table that moves."""

import numpy as np
import pytest

from nnviz.experiment import edits, files
from nnviz.gui.files.autosave import own_folder

TABLE = "a,b,y\n" + "".join(f"{n % 7},{n % 5},{n / 4}\n" for n in range(30))


def autosaved(ui):
    autosave = ui.window.autosave
    autosave.save_now()
    ui.wait_until(lambda: not autosave._is_writing)
    return [files.load(path) for path in own_folder().glob("recovery/*/*.nnviz")]


def lesson(ui, folder, *steps):
    steps = "".join(f'[[steps]]\ntext = ""\n{step}\n' for step in steps)
    (folder / "mine.toml").write_text(f'title = "A"\n{steps}')
    ui.window.teacher.begin(str(folder / "mine.toml"))


@pytest.mark.parametrize("keys", ["PgUp PgDown", "PgDown PgUp", "PgUp PgUp PgDown PgDown PgUp"])
def test_a_step_is_found_as_the_user_left_it(ui, tmp_path, keys):
    lesson(ui, tmp_path, 'open = "xor"', "layers = [{ neurons = 3 }, {}]", "layers = [{}]")
    ui.press("PgDown")
    ui.session.edit("Layer", lambda run: edits.with_depth(run, 2))
    ui.train(5)
    ui.do("pin")
    ui.session.edit("Notes", lambda run: edits.with_about(run, notes="Mine"))
    made = ui.run
    for key in keys.split():
        ui.press(key)
        [copy] = autosaved(ui)
        assert (copy.about.notes, copy.epoch, len(copy.pins)) == ("Mine", 5, 1)
    assert (ui.window.teacher.number, ui.run, ui.session.unsaved) == (2, made, True)
    assert ui.session.steps.set_aside() == []

    ui.press("PgUp")
    unasked = ui.answer("Save", tmp_path / "kept.nnviz")
    assert (ui.window.close(), unasked) == (True, [])
    assert len(files.load(tmp_path / "kept.nnviz").setup.layers) == 3


@pytest.mark.parametrize(
    ("steps", "is_saved"),
    [(["layers = [{}]"], False), (["layers = [{}]"], True), (["", "reset = true"], False)],
)
def test_a_lesson_works_on_a_copy_of_the_users_table(ui, tmp_path, steps, is_saved):
    (tmp_path / "marks.csv").write_text(TABLE)
    ui.open(tmp_path / "marks.csv")
    ui.train(3)
    if is_saved:
        ui.answer(tmp_path / "marks.nnviz")
        ui.do("save")
    lesson(ui, tmp_path, *steps)
    ui.press("PgDown")
    assert (ui.epoch, len(ui.run.setup.task.inputs), ui.session.work.path) == (0, 30, None)
    if not is_saved:
        assert [run.epoch for run in autosaved(ui)] == [3]
        ui.answer("Save", tmp_path / "marks.nnviz")
    assert ui.window.close()
    assert files.load(tmp_path / "marks.nnviz").epoch == 3


def test_a_lesson_that_was_only_played_closes_without_a_question(ui, tmp_path):
    lesson(ui, tmp_path, 'open = "xor"', "layers = [{}]")
    for key in "PgDown", "PgUp", "PgDown":
        ui.train(2)
        ui.press(key)
    unasked = ui.answer("Cancel")
    assert (ui.window.close(), unasked) == (True, ["Cancel"])


@pytest.mark.parametrize("command", ["save", "save_as"])
def test_saving_while_looking_back_keeps_the_trained_network(ui, tmp_path, command):
    ui.train(9)
    end = ui.run.state.parameters
    ui.session.seek(2)
    ui.settle()
    ui.answer(path := tmp_path / "a.nnviz")
    ui.do(command)
    assert np.array_equal(files.load(path).state.parameters, end)
    assert (ui.epoch, ui.session.unsaved) == (2, False)
    assert "Save This Epoch As" in ui.message


@pytest.mark.parametrize("is_opened_again", [False, True])
def test_going_to_the_end_changes_a_file_of_an_early_epoch(ui, tmp_path, is_opened_again):
    ui.train(9)
    ui.session.seek(2)
    ui.settle()
    ui.answer(path := tmp_path / "a.nnviz")
    ui.do("save_epoch")
    if is_opened_again:
        ui.open(path)
    ui.do("save")
    assert (files.load(path).epoch, ui.window.isWindowModified()) == (2, False)
    ui.session.seek(9)
    ui.settle()
    assert ui.window.isWindowModified()
    ui.do("save")
    assert (files.load(path).epoch, ui.window.isWindowModified()) == (9, False)


@pytest.mark.parametrize("since", ["moved", "rewritten"])
def test_an_encoding_is_chosen_for_the_table_as_it_was_read(ui, tmp_path, since):
    rows = "".join(f"{n / 4},{'çñ'[n % 2]}\n" for n in range(30))
    (path := tmp_path / "a.csv").write_bytes(f"x,kind\n{rows}".encode("windows-1252"))
    ui.open(path)
    path.unlink() if since == "moved" else path.write_text(TABLE)
    ui.choose(ui.window.preview.encoding, "Cyrillic")
    ui.settle()
    assert ui.run.setup.task.classes == ("з", "с")
