import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import NAMES, regression, sequence, survey, typed

import nnviz
from nnviz import cli
from nnviz.data.source import Dialect
from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.export import csv_files


@pytest.fixture
def sheet(tmp_path):
    def export(run, what):
        files.save(run, tmp_path / "a.nnviz")
        out = tmp_path / "a.csv"
        assert cli.main(["export", str(tmp_path / "a.nnviz"), str(out), "--what", what]) == 0
        with out.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return export


def numbers(rows, name):
    return [float(row[name]) for row in rows]


def test_the_history_ends_at_the_current_epoch(sheet):
    run = trained(typed(regression(rows=4)), 20_001)
    rows = sheet(run, "history")
    assert [rows[0]["epoch"], rows[1]["epoch"], rows[-1]["epoch"]] == ["0", "1", "20001"]
    assert numbers(rows, "train_error")[:-1] == run.history.train_errors[: len(rows) - 1].tolist()
    assert float(rows[-1]["train_error"]) == pytest.approx(run.answers.train_error)
    assert {row["test_error"] for row in rows} == {""}


def test_validation_rows_are_named_and_their_error_comes_after_the_older_columns(sheet):
    run = trained(typed(regression(rows=40, test_fraction=0.25, validation_fraction=0.2)), 5)
    rows = sheet(run, "history")
    assert list(rows[0]) == ["epoch", "train_error", "test_error", "validation_error"]
    assert numbers(rows, "validation_error")[-1] == pytest.approx(run.answers.validation_error)
    sets = [row["set"] for row in sheet(run, "predictions")]
    assert [sets.count(name) for name in ("training", "validation", "test")] == [22, 8, 10]


def test_weights_are_listed_by_neuron(sheet):
    layers = [
        {"weights": [[1, 2], [3, 4]], "biases": [5, 6]},
        {"weights": [[7, -8]], "biases": [9]},
    ]
    rows = sheet(typed(regression(inputs=2, targets=1), layers), "weights")
    assert [",".join(row.values()) for row in rows[3:]] == [
        "1,2,input x1,3.0", "1,2,input x2,4.0", "1,2,bias,6.0",
        "2,1,neuron 1,7.0", "2,1,neuron 2,-8.0", "2,1,bias,9.0",
    ]  # fmt: skip


def test_predictions_are_in_the_users_own_terms(sheet):
    run = trained(typed(survey()), 200)
    rows = sheet(run, "predictions")
    assert [row["colour"] for row in rows[:4]] == ["", "green", "red", "blue"]
    assert [row["set"] == "test" for row in rows] == run.setup.data.held_out.tolist()
    assert [row["actual"] for row in rows] == survey()["labels"]
    for row in rows:
        best = max(("cat", "dog", "eel"), key=lambda name, row=row: float(row[f"output {name}"]))
        assert row["predicted"] == best

    rows = sheet(trained(typed(sequence(range(0, 100, 5), window=2))), "predictions")
    np.testing.assert_allclose(numbers(rows, "predicted"), range(10, 100, 5), atol=0.1)
    run = typed(regression(scaling="standard"))
    assert numbers(sheet(run, "predictions"), "predicted y2") == run.answers.outputs[:, 1].tolist()


@given(st.text("-+=@1.,; a\n", max_size=5))
def test_a_whole_column_is_written_as_its_cells_would_be(text):
    whole = csv_files._of_columns(Dialect(), ("name", [text]))
    assert whole == csv_files.csv_bytes(Dialect(), ["name"], [[text]])


def test_names_stay_text_and_numbers_stay_numbers(sheet):
    labels = ["=A1", " +cmd", "-1", "-1.5", "ok"] * 5
    task = regression(inputs=len(NAMES), input_names=NAMES) | {"kind": "classification"}
    del task["targets"]
    rows = sheet(typed(task | {"labels": labels}), "predictions")
    assert list(rows[0])[: len(NAMES)] == [f"'{n}" if n[0] in "=@-" else n for n in NAMES]
    assert [row["actual"] for row in rows[:5]] == ["'=A1", "' +cmd", "-1", "-1.5", "ok"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("xor a.csv", "needs --what history|weights|predictions"),
        ("xor a.csv --what script", "needs --what"),
        ("xor a.py --what weights", "needs --what script|pytorch"),
        ("xor a.onnx --what weights", "takes no --what"),
        ("xor a.nnviz", "should end in .onnx, .py, .csv"),
        ("table.csv a.py", "not a .nnviz file"),
        ("xor nowhere/a.py", "No such file or directory"),
    ],
)
def test_a_bad_export_is_refused(tmp_path, monkeypatch, capsys, line, cause):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["export", *line.split()]) == 2
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("causal", [True, False])
def test_a_lines_error_is_what_writing_would_score_even_with_no_mask(sheet, causal):
    layers = [{"kind": "embed", "neurons": 4}, {"kind": "attention", "causal": causal}]
    names = "\n".join(a + b * n for a in "abc" for b in "xyz" for n in (1, 2, 3))
    net = nnviz.new(names, layers=layers, output={"reads": "each"})
    for row in sheet(net._run, "predictions")[::5]:
        line = row["line"] + "\n"
        odds = net.probabilities([line[:n] for n in range(len(line))])
        chances = odds[np.arange(len(line)), [*map(net.classes.index, line)]]
        assert float(row["error"]) == pytest.approx(-np.log(chances).mean())
