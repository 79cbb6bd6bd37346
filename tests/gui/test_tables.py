import threading

import pytest
from making import survey, typed
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from nnviz.experiment import edits, files
from nnviz.export.formats import FORMATS

PETS = "name;weight;coat;kind\n" + "".join(
    f"pet{n};{n % 7 + 20 * (n % 2)},5;{'<b>long' if n % 3 else 'short'};{['cat', 'dog'][n % 2]}\n"
    for n in range(40)
)


@pytest.fixture
def pets(tmp_path):
    (tmp_path / "pets.csv").write_text(PETS)
    return tmp_path / "pets.csv"


def shown(ui, line):
    sample = ui.window.preview.sample
    return [sample.index(line, k).data().removesuffix(" ▾") for k in range(sample.columnCount())]


def correct(ui, line, k, choice):
    preview = ui.window.preview
    cell = preview.table.visualRect(preview.sample.index(line, k))
    ui.click(preview.table.viewport(), QPointF(cell.center()))
    preview.menu.close()
    next(action for action in preview.menu.actions() if action.text() == choice).trigger()
    ui.settle()


def test_drop_a_table_and_press_play(ui, pets):
    ui.drop(pets)
    assert shown(ui, 0) == ["ignored", "input", "input", "target"]
    assert shown(ui, 2) == ["pet0", "0,5", "short", "cat"]
    assert "'name'" in ui.window.preview.notes.toPlainText()
    ui.play_through()
    assert not ui.window.preview.isVisible()
    assert ui.window.width() == 1280
    assert ui.headline["Test accuracy"] == "100.0 %"
    assert ui.window.isWindowModified()
    ui.type("Try an input", "24, short")
    assert ui.headline["Answer to your input"] == "dog"


def test_a_guess_is_corrected_and_the_correction_undone(ui, pets):
    ui.open(pets)
    correct(ui, 0, 1, "target")
    assert (ui.run.setup.task.kind, ui.run.setup.task.columns) == ("regression", ("coat", "kind"))
    ui.do("undo")
    assert shown(ui, 0) == ["ignored", "input", "input", "target"]
    ui.click("Done")
    assert ui.find("Network").isVisible()
    ui.do("columns")
    ui.click(ui.window.preview.header, QPointF(8, 10))
    ui.settle()
    assert shown(ui, 2) == ["name", "weight", "coat", "kind"]


def test_a_table_with_a_fault_replaces_nothing_until_it_is_put_right(ui, pets):
    pets.write_text(PETS.replace("pet9;22,5;", "pet9;"))
    before = ui.run
    ui.open(pets)
    assert "Row 11 has 3 cells" in ui.message
    assert ui.run is before
    ui.click(ui.window.preview.uneven, QPointF(8, 10))
    ui.settle()
    assert len(ui.run.setup.task.inputs) == 39


def test_a_pasted_column_is_a_sequence(ui):
    QApplication.clipboard().setText("sales\n" + "\n".join(str(5 * n) for n in range(20)))
    ui.press("Ctrl+V")
    ui.settle()
    ui.play_through()
    assert float(ui.headline["Next value"]) == pytest.approx(100, abs=0.15)


def test_a_slow_table_shows_progress_and_can_be_cancelled(ui, pets, monkeypatch):
    stopped = threading.Event()

    def endless(path, watcher, choices):
        try:
            while not stopped.wait(0.01):
                watcher(0.4)
        finally:
            stopped.set()

    monkeypatch.setattr(files, "read_table", endless)
    before, loader = ui.run, ui.window.file_commands.loader
    ui.window.file_commands.open(str(pets))
    ui.wait_until(lambda: loader.isVisible() and loader.bar.value() == 40)
    ui.click("Cancel")
    assert stopped.wait(30)
    assert ui.run is before


def test_the_grid_edits_the_data(ui):
    ui.do("hand_calculation")
    grid = ui.view("Data")
    ui.click(grid.add)
    for k, text in enumerate(["0,25", "-3", "0"]):
        assert grid.cells.setData(grid.cells.index(1, k), text)
    assert ui.run.setup.task.inputs.tolist() == [[1, 0.5], [0.25, -3]]
    assert not grid.cells.setData(grid.cells.index(1, 0), "much")
    assert "'much' is not a number" in ui.message
    grid.table.selectRow(0)
    ui.click(grid.remove)
    assert ui.run.setup.task.targets.tolist() == [[0]]


def test_a_new_table_is_predicted_by_its_column_names(ui, pets, tmp_path):
    new, answers = tmp_path / "new.csv", tmp_path / "answers.csv"
    new.write_text("Name,Coat,Weight\n=Tom,SHORT.,2\nRex,curly,25\n")
    ui.open(pets)
    ui.do("predict")
    assert "play first" in ui.message
    ui.play_through()
    ui.answer(new, answers)
    ui.do("predict")
    ui.wait_until(lambda: "Exported" in ui.message)
    rows = [line.split(",")[:4] for line in answers.read_text("utf-8-sig").splitlines()]
    assert rows == [
        ["Name", "Coat", "Weight", "predicted"],
        ["'=Tom", "SHORT.", "2", "cat"],
        ["Rex", "curly", "25", "dog"],
    ]
    assert "'coat': 'curly'." in ui.message


def test_a_correction_keeps_the_users_network_and_notes_and_cells(ui, pets):
    ui.open(pets)
    ui.click("Add layer")
    ui.session.edit("Notes", lambda run: edits.with_about(run, notes="Mine"))
    ui.session.edit("Scaling", lambda run: edits.with_task_settings(run, scaling="minmax"))
    correct(ui, 0, 2, "ignored")
    assert (ui.run.setup.sizes, ui.run.setup.task.scaling) == ((1, 16, 16, 1), "minmax")
    assert ui.message.startswith("Mine")

    ui.click("Done")
    cells = ui.view("Data").cells
    cells.setData(cells.index(0, 0), "99")
    ui.do("columns")
    correct(ui, 0, 2, "input")
    assert ui.run.setup.task.inputs[0].tolist() == [99, 1]
    ui.click(ui.window.preview.header, QPointF(8, 10))
    ui.settle()
    assert "without your edits" in ui.message


def test_it_asks_first_what_to_learn_and_shows_that_column(ui, tmp_path):
    rows = (",".join(f"{n * k % 17}.5" for k in range(40)) for n in range(30))
    (tmp_path / "wide.csv").write_text("\n".join([",".join(f"c{k}" for k in range(40)), *rows]))
    ui.open(tmp_path / "wide.csv")
    preview = ui.window.preview
    for k in 39, 3:
        cell = preview.table.visualRect(preview.sample.index(0, k))
        assert preview.table.viewport().rect().contains(cell)
        assert preview.target.currentText() == f"c{k}"
        assert ui.run.setup.task.target_names == (f"c{k}",)
        preview.target.setCurrentIndex(3)
        preview.target.activated.emit(3)
        ui.settle()


def test_it_asks_about_unclear_dates_and_takes_an_encoding(ui, tmp_path):
    text = "on,£\n03/01/2024,1\n01/02/2024,2\n07/05/2024,3\n02/09/2024,4\n11/04/2024,5"
    (tmp_path / "a.csv").write_text(text, "cp1252")
    ui.open(tmp_path / "a.csv")
    assert "more than one way" in ui.message
    preview = ui.window.preview
    for field, value in (preview.dates, "mdy"), (preview.encoding, "windows-1252"):
        assert field.isVisible()
        field.show_value(value)
        field.activated.emit(field.currentIndex())
        ui.settle()
    task = ui.run.setup.task
    assert (task.target_names, list(task.values)) == (("£",), [2, 4, 1, 3, 5])


def test_an_export_never_replaces_the_table(ui, pets, monkeypatch):
    ui.open(pets)
    monkeypatch.setattr("nnviz.gui.exports.export_commands.file_to_write", lambda *_: pets)
    ui.window.export_commands.export(next(kind for kind in FORMATS if kind.name == "history"))
    ui.wait_until(lambda: "would replace the table" in ui.message)
    assert pets.read_text() == PETS


def test_one_input_can_be_tried_with_a_decimal_comma(ui):
    ui.open("curve")
    ui.type("Try an input", "1,25")
    assert list(ui.session.probe) == [1.25]


def test_a_plane_through_some_of_the_inputs_names_them_all(ui, tmp_path):
    files.save(typed(survey()), tmp_path / "survey.nnviz")
    ui.open(tmp_path / "survey.nnviz")
    regions = ui.view("Regions")
    assert [axis.label.toPlainText().strip() for axis in regions.axes.values()] == ["age", "score"]
    assert "with colour green, member yes" in regions.describe(QPointF(0, 9))
