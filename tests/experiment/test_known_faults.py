"""Faults that users of similar tools have met, each from a table to the result."""

import locale
import shutil
import subprocess

import numpy as np
import pytest

from nnviz.data.tables.reading import read_text
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.export import csv_files
from nnviz.export.script import script
from nnviz.insight.report import report
from nnviz.problems import InputError


def opened(header, row, count=40, **task):
    text = "\n".join([header, *map(row, range(count))])
    return edits.new_run(read_text(text).task.but(**task))


def line(**task):
    return opened("x,y", lambda i: f"{i / 4},{3 * i + 0.5}", **task)


def test_a_learning_rate_of_one_stops_with_the_last_finite_weights():
    run = trained(edits.with_training(line(), optimizer="sgd", learning_rate=1))
    assert run.diverged
    assert np.isfinite(run.answers.outputs).all()
    assert any("learning rate" in finding["message"] for finding in report(run)["findings"])


def test_reset_replays_the_same_start_and_new_weights_do_not():
    run = trained(line(), 9)
    assert np.array_equal(trained(edits.reset(run), 9).state.parameters, run.state.parameters)
    assert not np.array_equal(edits.new_weights(run).initial, run.initial)


def test_a_constant_column_trains_and_is_named():
    results = report(trained(opened("x,site,y", lambda i: f"{i / 4},0.1,{3 * i + 0.5}")))
    assert results["test_r2"] > 0.98
    assert any("no help: 'site'" in note for note in results["notes"])


def test_a_reloaded_network_predicts_the_same(tmp_path):
    run = opened("z,hue,a,y", lambda i: f"{i * 90},{'rg'[i % 2]},{i % 7 or ''},0{i % 3}")
    files.save(run := trained(run, 20), tmp_path / "a.nnviz")
    again, rows = files.load(tmp_path / "a.nnviz"), np.array([[5, 1, np.nan], [900, np.nan, 2]])
    assert np.array_equal(again.answers.predict(rows), run.answers.predict(rows))
    assert again.setup.task.columns == ("z", "hue", "a")
    assert again.setup.task.classes == ("00", "01", "02")


@pytest.fixture
def german(tmp_path, monkeypatch):
    """Switches the whole process to a real decimal-comma locale, as Qt does when it starts."""
    if shutil.which("localedef"):  # Linux seldom has it installed, but can build it.
        source = "-i", "de_DE", "-f", "ISO-8859-1"
        subprocess.run(["localedef", *source, tmp_path / "de_DE"], capture_output=True)
        monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)

    def switch():
        try:
            locale.setlocale(locale.LC_NUMERIC, "de_DE")
        except locale.Error:
            pytest.skip("This machine has no German locale.")
        assert f"{0.5:n}" == "0,5"

    yield switch
    monkeypatch.undo()  # The locale from before is not in that folder.
    locale.setlocale(locale.LC_NUMERIC, before)


def test_files_ignore_a_decimal_comma_locale(tmp_path, german):
    def written():
        files.save(trained(line(), 3), tmp_path / "a.nnviz")
        run = files.load(tmp_path / "a.nnviz")
        assert run.setup.task.inputs[1, 0] == 0.25
        tables = csv_files.weights(run), csv_files.history(run), csv_files.predictions(run)
        return (tmp_path / "a.nnviz").read_bytes(), *tables, script(run)

    usual = written()
    german()
    assert written() == usual


def test_sorted_classes_are_all_tested_and_a_sequence_stays_in_order():
    data = opened("x,kind", lambda i: f"{i / 4},{'abc'[i // 20]}", 60).setup.data
    assert list(np.bincount(data.task.class_numbers[data.test_rows])) == [5, 5, 5]
    data = opened("y", str, 20, window=10, test_fraction=0.2).setup.data
    assert list(data.task.targets[data.test_rows, 0]) == [18, 19]


def test_every_one_of_25_rows_trains_in_batches_of_10():
    def weights(odd_row):
        task = {"scaling": "none", "test_fraction": 0}
        run = opened("x,y", lambda i: f"{i / 25},{i / 50 + (i == odd_row)}", 25, **task)
        return trained(edits.with_training(run, batch_size=10, order="fixed"), 1).state.parameters

    usual = weights(None)
    assert all((weights(row) != usual).any() for row in range(25))


def test_a_row_with_a_cell_too_few_is_named():
    with pytest.raises(InputError, match="Row 9 has 2 cells"):
        opened("a,b,y", lambda i: f"{i / 4},{i}" + ",1.5" * (i != 7))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
@pytest.mark.parametrize("labels", [("1", "2"), ("-1", "+1")])
def test_any_labels_suit_any_output(labels, activation):
    run = opened("x,y", lambda i: f"{i / 4 + 3 * (i >= 20)},{labels[i >= 20]}")
    results = report(trained(edits.with_layer(run, 1, activation=activation)))
    assert (results["classes"], results["test_accuracy"]) == (list(labels), 1)


def test_too_few_rows_mean_no_test_set_and_a_note():
    results = report(opened("x,y", lambda i: f"{i / 4},{i}", 8))
    assert "test_r2" not in results
    assert any("no test set" in note for note in results["notes"])
