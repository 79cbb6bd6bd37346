"""Choosing the test in the window, and reading beside the score how it was chosen."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtGui import QPainter

from nnviz.experiment import files
from nnviz.gui.views.output.headline import Headline

FAULTS = Path(__file__).parent.parent / "faults"


def painted_beside_the_score(ui, monkeypatch):
    texts, draw = [], QPainter.drawText
    with monkeypatch.context() as patch:
        patch.setattr(QPainter, "drawText", lambda *a: (texts.append(a[-1]), draw(*a))[1])
        ui.window.findChild(Headline).grab()
    return texts


def sides(path, seed, names=("left", "right")):
    x = np.random.default_rng(seed).normal(size=(2, 60)).round(3)
    columns = {"who": [f"p{k % 20}" for k in range(60)], "a": x[0] + np.sign(x[0]), "b": x[1]}
    pd.DataFrame(columns | {"side": np.where(x[0] > 0, *names)}).to_csv(path, index=False)
    return path


def test_the_score_says_how_its_test_was_chosen(ui, monkeypatch):
    ui.open(FAULTS / "walks.csv")
    ui.click(ui.button("Done"))
    assert "Test: the latest rows, in order of 'date'" in painted_beside_the_score(ui, monkeypatch)
    ui.click(ui.button("More settings", ui.window.sidebar.data))
    ui.choose(ui.find("split"), "random")
    assert "Test: random rows" in painted_beside_the_score(ui, monkeypatch)


def test_a_column_can_be_made_the_group(ui, tmp_path):
    ui.open(sides(tmp_path / "train.csv", 0))
    preview = ui.window.preview
    ui.click(
        preview.table.viewport(),
        preview.table.visualRect(preview.sample.index(0, 0)).center().toPointF(),
    )
    next(action for action in preview.menu.actions() if action.text() == "group").trigger()
    preview.menu.close()
    ui.settle()
    assert ui.run.setup.task.columns == ("a", "b")
    assert len({*zip(np.arange(60) % 20, ui.run.setup.data.parts, strict=True)}) == 20
    assert "Test: random groups by 'who'." in preview.notes.toPlainText()


def test_a_table_can_be_scored_and_made_the_test(ui, tmp_path):
    ui.open(sides(tmp_path / "train.csv", 0))
    ui.play_through()
    trained, swapped = ui.run, sides(tmp_path / "test.csv", 1, ("right", "left"))
    ui.answer(swapped)
    ui.menu("File", "Test", "Score a Table…")
    ui.settle()
    assert "60 rows of test.csv" in ui.message
    assert "accuracy 0" in ui.message
    assert ui.run is trained
    ui.answer(tmp_path / "train.csv")
    ui.menu("File", "Test", "Score a Table…")
    ui.settle()
    assert "15 rows of train.csv" in ui.message
    assert "leaves out 45 rows" in ui.message

    ui.answer(swapped)
    ui.menu("File", "Test", "Use a Table as the Test…")
    ui.settle()
    assert ui.run.setup.data.test_rows.tolist() == [*range(60, 120)]
    assert ui.run.epoch == 0
    preview = ui.window.preview
    preview.show_open_table()
    preview._correct(lambda reading, *_: reading.with_column(0, role="ignored"), None)
    ui.settle()
    assert ui.run.setup.task.columns == ("a", "b")
    assert ui.run.setup.data.test_rows.tolist() == [*range(60, 120)]
    ui.do("undo")
    ui.do("undo")
    assert ui.run.epoch == trained.epoch


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_test_folder_keeps_its_names_and_is_read_again_at_another_size(
    ui, tmp_path, plain, is_zipped
):
    random = np.random.default_rng(0)
    for album, count in ("own", 6), ("new", 4):
        for k in range(count):
            (folder := tmp_path / album / "ab"[k % 2]).mkdir(parents=True, exist_ok=True)
            pixels = random.integers(1, 256, (64, 64, 3), np.uint8)
            Image.fromarray(pixels).save(folder / f"photo{k}.png")
    new = tmp_path / "new"
    ui.drop(tmp_path / "own")
    ui.answer(chosen := Path(shutil.make_archive(new, "zip", new)) if is_zipped else new)
    ui.menu("File", "Test", f"Use a {'Table' if is_zipped else 'Folder'} as the Test…")
    ui.settle()
    ui.choose("picture_size", "64 pixels")
    ui.settle()
    task = ui.run.setup.task
    assert ui.run.setup.data.test_rows.tolist() == [6, 7, 8, 9]
    assert task.file_names[-1] == f"../{chosen.name}/b/photo3.png"
    assert np.array_equal(task.inputs[-1], pixels.ravel())
    files.save(ui.run, tmp_path / "a.nnviz")
    assert "photo3" not in (tmp_path / "a.nnviz").read_text()
