"""A table is trained on, and then new rows are asked about and answers written."""

import csv
import io
import json
import re
import runpy
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from nnviz import cli
from nnviz.data import task_cells
from nnviz.data.tables.edited import with_edits
from nnviz.data.tables.reading import read_text
from nnviz.experiment import edits, files
from nnviz.export import csv_files

FAULTS = Path(__file__).parent / "faults"


@pytest.fixture
def nnviz(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "percent", "kilograms", "hues", "hues_new":
        shutil.copy(FAULTS / f"{name}.csv", tmp_path)

    def call(line, *more, status=0):
        assert cli.main([*line.split(), *more]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return call


def answers(nnviz, *inputs, table=None):
    if table:
        Path("new.csv").write_text(table, "utf-8")
    given = ["new.csv"] if table else [f"--input={line}" for line in inputs]
    return [row[0] for row in nnviz("predict m.nnviz --json", *given)["outputs"]]


def written(path="out.csv", separator=","):
    text = Path(path).read_text("utf-8-sig")
    return list(csv.reader(io.StringIO(text), delimiter=separator))


def exported(nnviz):
    nnviz("export m.nnviz m.py")
    nnviz("export m.nnviz m.onnx")
    model = onnxruntime.InferenceSession("m.onnx")
    return runpy.run_path("m.py")["predict"], lambda x: model.run(None, {"inputs": x})[0]


def test_a_column_of_percentages_stays_one(nnviz):
    nnviz("train percent.csv -o m.nnviz")
    [right] = answers(nnviz, "50%,5")
    assert right == pytest.approx(45, abs=4)
    assert answers(nnviz, "50,5", "50 %,5") == pytest.approx([right] * 2)
    for cells in "50", "50%":
        assert answers(nnviz, table=f"attendance,hours\n{cells},5") == [right]
    assert answers(nnviz, "0.5,5") == answers(nnviz, "0.5%,5") != [right]
    script, model = exported(nnviz)
    assert script([[50, 5], ["50%", "5"]])[:, 0] == pytest.approx([right] * 2)
    for cells in ("0.5", "50", "70"), ("0.5", "0.7", "0.5%"):
        table = "attendance,hours" + "".join(f"\n{cell},5" for cell in cells)
        said = answers(nnviz, table=table)
        assert script([[cell, 5] for cell in cells])[:, 0] == pytest.approx(said)
    assert model(np.array([[50.0, 5]])).item() == pytest.approx(right)
    task = files.load(Path("m.nnviz")).setup.task
    assert (task_cells.cell(task, 0, 0), task_cells.with_cell(task, 0, 0, "7").inputs[0, 0]) == (
        "68%",
        0.07,
    )


def test_another_unit_is_refused_with_both_named(nnviz):
    nnviz("train kilograms.csv -o m.nnviz --epochs 5")
    [right] = answers(nnviz, "2,1")
    assert answers(nnviz, "2 kg,1", "2KG,1") == pytest.approx([right] * 2)
    assert answers(nnviz, table="mass,n\n2,1\n2 kg,1\n2,1") == pytest.approx([right] * 3)
    Path("new.csv").write_text("mass,n\n2 kg,1\n3 kg,1\n2000 g,1")
    for given in "--input=2000 g,1", "new.csv":
        assert "in g, but the network learned 'mass' in kg" in nnviz(
            "predict m.nnviz", given, status=2
        )
    script, _ = exported(nnviz)
    assert script([["2 kg", 1]]).item() == pytest.approx(right)
    with pytest.raises(ValueError, match="'2000 g' is not a number of kg"):
        script([["2000 g", 1]])


def test_a_version_1_file_reads_new_rows_by_its_marks(nnviz):
    task = {"kind": "regression", "inputs": [1000, 2000], "targets": [1, 2], "scaling": "none"}
    task |= {"input_names": ["km"], "marks": {"km": {".": "thousands"}}}
    layers = [{"weights": [[1]], "biases": [0]}]
    content = {"format": "nnviz", "version": 1, "task": task, "network": {"layers": layers}}
    Path("m.nnviz").write_text(json.dumps(content))
    assert answers(nnviz, table="id,km\na,45.000") == [45_000]


def test_every_row_is_answered_and_keeps_its_cells(nnviz):
    nnviz("train hues.csv -o m.nnviz --epochs 5")
    assert len(nnviz("predict m.nnviz hues_new.csv -o out.csv --json")["outputs"]) == 5
    assert [row[:3] for row in written()] == written("hues_new.csv")
    assert all(row[3] for row in written())
    assert len(answers(nnviz, table="hue,n,id\nred,?,007\n,,008\nblue,lots,\n,,Total 9")) == 4
    assert (
        len(answers(nnviz, table="id,hue,n\n,,unknown\nTotal Recall,red,1\nMean Girls,red,2")) == 3
    )
    assert len(answers(nnviz, table="id,hue,n\n,,(kg)\na,red,1\nTotal,,1")) == 1
    script, _ = exported(nnviz)
    said = answers(nnviz, "Red,1", "GREEN.,1", "?,1")
    assert script([["Red", 1], [" GREEN.", 1], ["?", 1]])[:, 0] == pytest.approx(said)


GERMAN = "Nr;Notiz;km;Preis\n" + "".join(
    f"{7 * n:03};a,=1+{n};{20 + n}.000;{'' if n == 3 else f'{n},50'}\n" for n in range(30)
)


def test_the_predictions_export_is_the_table_as_written(nnviz):
    Path("cars.csv").write_text(GERMAN)
    nnviz("train cars.csv -o m.nnviz --keep-ignored --epochs 5")
    Path("cars.csv").unlink()
    nnviz("export m.nnviz out.csv --what predictions")
    header, *rows = written(separator=";")
    assert header == ["Nr", "Notiz", "km", "Preis", "set", "actual Preis", "predicted Preis"]
    assert [";".join(row[:4]).replace("'", "") for row in rows] == GERMAN.splitlines()[1:]
    assert (rows[3][4:6], rows[4][5]) == (["", ""], "4,5")
    said = answers(nnviz, *(str(1000 * (20 + n)) for n in range(30)))
    assert [float(row[6].replace(",", ".")) for row in rows] == pytest.approx(said)
    nnviz("export m.nnviz out.csv --what weights")
    assert re.fullmatch(r"-?\d,\d+", written(separator=";")[1][3])


def test_a_sequence_is_written_beside_its_dates(nnviz):
    days = "".join(f"2024-01-{day:02},{day}.50\n" for day in range(28, 0, -1) if day != 20)
    Path("sales.csv").write_text("day,sold\n" + days)
    nnviz("train sales.csv -o m.nnviz --epochs 5")
    nnviz("export m.nnviz out.csv --what predictions")
    assert [row[:2] for row in written()] == written("sales.csv")
    assert (written()[1][3], written()[-1][2:]) == ("28.5", ["", "", ""])
    outputs = nnviz("predict m.nnviz sales.csv -o out.csv --json")["outputs"]
    assert [row[:2] for row in written()] == written("sales.csv")
    assert float(written()[1][2]) == outputs[-1][0]


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula_under_either_separator(nnviz, separator):
    nnviz("train hues.csv -o m.nnviz --epochs 0")
    names = ["a;=1+1", "a,=1+1", 'a;"@A1', "a\t+A1", "a\n=1", "-A1", "b, -A1;=2"]
    rows = [["name", "hue", "n", "x;=2"], *([name, "red", "-3", "-5%"] for name in names)]
    with Path("new.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    nnviz("predict m.nnviz new.csv -o out.csv")
    assert [row[0].replace("'", "") for row in written(separator=separator)[1:]] == names
    assert written(separator=separator)[1][2:4] == ["-3", "-5%"]
    for other in ",;\t":
        cells = [cell for row in written(separator=other) for cell in row]
        assert not [cell for cell in cells if re.match(r'[\s"]*([=@]|[-+]\D)', cell)]


def link(name, target):
    with suppress(OSError):
        Path(name).symlink_to(target)
    if not Path(name).is_symlink():
        pytest.skip("Windows lets only administrators make links, and Wine makes none.")
    return Path(name)


@pytest.mark.parametrize("way", ["itself", "link", "moved", "renamed", "edited"])
def test_no_output_replaces_the_training_table(nnviz, tmp_path, way):
    nnviz(f"train {tmp_path / 'hues.csv'} -o m.nnviz --epochs 0")
    assert tmp_path.name not in Path("m.nnviz").read_text("utf-8")
    Path("sub").mkdir()
    table = Path("sub/../hues.csv")
    if way == "link":
        table = link("link.csv", "hues.csv")
        link("link.nnviz", "hues.csv")
        assert "would replace" in nnviz("train m.nnviz -o link.nnviz", status=2)
    elif way != "itself":
        table = table.rename("other.csv" if way == "renamed" else "sub/hues.csv")
    if way == "edited":
        table.write_text(table.read_text() + "red,1,1\n")
    before = table.read_bytes()
    for line in "export m.nnviz --what history", "predict m.nnviz hues_new.csv -o":
        assert "the table that the network came from" in nnviz(line, str(table), status=2)
    assert table.read_bytes() == before


def test_no_output_replaces_an_input_but_an_old_output_may_go(nnviz):
    nnviz("train hues.csv -o m.nnviz --epochs 0")
    assert "being read" in nnviz("predict m.nnviz hues_new.csv -o ./hues_new.csv", status=2)
    for _ in range(2):
        nnviz("export m.nnviz out.csv --what history")
    link("link.py", "m.nnviz")
    assert "being read" in nnviz("export m.nnviz link.py", status=2)


def test_the_command_line_takes_the_encoding_and_the_decimal_mark(nnviz):
    text = "x\tкласс\n" + "".join(f"{n + 1},250\t{'ая'[n % 2]}\n" for n in range(9))
    Path("a.txt").write_text(text, "koi8-r")
    line = "train a.txt --encoding koi8-r --decimal comma --epochs 0 --json -o m.nnviz"
    assert nnviz(line)["classes"] == ["а", "я"]
    assert files.load(Path("m.nnviz")).setup.task.inputs[0, 0] == 1.25


def test_edits_outlast_changes_of_role_and_show_in_the_export():
    reading = read_text(GERMAN)
    task = task_cells.renamed(task_cells.with_cell(reading.task, 0, 0, "2.1250"), 0, "far")
    task = task_cells.with_row(task_cells.without_rows(task, [1]), 1)
    task = task_cells.with_cell(task_cells.with_input(task), 2, 1, "8")
    lines = csv_files.predictions(edits.new_run(task)).decode("utf-8-sig").splitlines()
    assert [line.split(";")[::2][:3] for line in lines[:5]] == [
        ["Nr", "far", "x2"],
        ["000", "2,125", "0"],
        ["007", "21.000", ""],
        ["014", "22.000", "0"],
        ["014", "22.000", "8"],
    ]
    aside = with_edits(reading, task).with_column(2, "ignored")
    back = with_edits(aside, aside.task).with_column(2, "input").task
    assert (back.columns, back.targets.tolist()) == (task.columns, task.targets.tolist())
    assert back.inputs.tolist() == task.inputs.tolist()


def test_an_export_with_its_tables_name_can_be_written_again(nnviz):
    nnviz("train hues.csv -o m.nnviz --epochs 0")
    Path("results").mkdir()
    for what in "history", "weights", "predictions", "history":
        nnviz(f"export m.nnviz results/hues.csv --what {what}")
    for _ in range(2):
        nnviz("predict m.nnviz hues_new.csv -o results/hues.csv")
    nnviz("train results/hues.csv -o m.nnviz --epochs 0 --target 4")
    Path("results/hues.csv").write_bytes(Path("results/hues.csv").read_bytes() + b"\r\n")
    assert "came from" in nnviz("export m.nnviz results/hues.csv --what history", status=2)


@pytest.mark.parametrize("separator", ",;")
def test_a_large_table_is_saved_once_and_exported_as_written(tmp_path, monkeypatch, separator):
    monkeypatch.setattr("nnviz.experiment.saved_data.LONGEST_LISTED", 100)
    rows = [
        f"p{n} {n / 7:.3f} {n % 11 / 7!r} {n % 9 / 4:g} {n % 5:03} {n / 3:.18e}".split()
        for n in range(200)
    ]
    rows[5][1], rows[6][2], rows[7][3], rows[8][5] = "+1.5", "", "?", ""
    text = "\n".join(map(separator.join, [["name", *"abcdy"], *rows]))
    task = read_text(text.replace(".", ",") if separator == ";" else text).task
    task = task_cells.renamed(
        task_cells.without_rows(task_cells.with_cell(task, 0, 0, "9"), [1]), 1, "new"
    )
    run = edits.with_about(edits.new_run(task), keep_ignored=True)
    right = csv_files.predictions(run)
    for for_people in True, True, False:
        files.save(run, tmp_path / "m.nnviz", for_people)
        run = files.load(tmp_path / "m.nnviz")
        assert csv_files.predictions(run) == right
        columns = json.loads((tmp_path / "m.nnviz").read_bytes())["task"]["source"]["columns"]
        assert [name for name in columns if isinstance(columns[name], str)] == ["name", "d"]
        assert ("values" in columns["a"]) != for_people


def test_shortened_numbers_powers_and_chinese_commas_in_new_rows(nnviz):
    rows = (f"{n / 10}万" if n > 30 else str(1000 * n) for n in range(10, 60))
    lines = (f"{views},{20 + n % 5} м2,{n / 3}\n" for n, views in enumerate(rows))
    Path("a.csv").write_text("views,area,y\n" + "".join(lines), "utf-8")
    nnviz("train a.csv -o m.nnviz --epochs 5")
    [right] = answers(nnviz, "50000,22")
    assert answers(nnviz, "5万，22 м2", "5万；22 м²") == pytest.approx([right] * 2)
    assert answers(nnviz, table="views,area\n5万,22 м2") == pytest.approx([right])
    script, _ = exported(nnviz)
    assert script([[50_000, "22 м2"], ["5万", 22], ["50 K", 22]])[:, 0] == pytest.approx(
        [right] * 3
    )
    with pytest.raises(ValueError, match="not a number of м²"):
        script([[50_000, "22K"]])
