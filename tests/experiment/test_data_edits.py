import json
import weakref

import numpy as np
import pytest
from making import classification, regression, sequence, typed

from nnviz import problems
from nnviz.data import task_cells
from nnviz.data.dataset import prepare
from nnviz.data.tables.reading import read_text
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError


def reopened(run, folder):
    files.save(run, folder / "a.nnviz")
    return files.load(folder / "a.nnviz")


def test_data_is_prepared_again_only_where_that_could_change_it():
    run = typed(classification(40))
    assert edits.reset(edits.with_layer(run, 0, neurons=3)).setup.data is run.setup.data
    for changed in (
        edits.with_training(run, seed=5),
        edits.with_training(edits.new_weights(edits.new_weights(run)), seed=9),
        edits.reset(edits.with_point(run, [100, -3], 2)),
    ):
        data, fresh = changed.setup.data, prepare(changed.setup.task, changed.setup.training.seed)
        assert np.array_equal(data.held_out, fresh.held_out)
        assert np.array_equal(data.x, fresh.x)


def test_points_come_and_go_while_the_weights_split_and_scaling_stay():
    before = trained(typed(classification(40)), 5)
    old = before.setup.data
    run = edits.without_points(edits.with_point(before, [100, -3], 2), [0, 7])
    data = run.setup.data
    assert (run.epoch, list(run.state.parameters)) == (5, list(before.state.parameters))
    assert np.array_equal(data.x[:-1], np.delete(old.x, [0, 7], axis=0))
    assert list(data.held_out) == [*np.delete(old.held_out, [0, 7]), False]
    assert (list(data.task.inputs[-1]), data.task.labels[-1]) == ([100, -3], 2)


def test_a_class_outlives_its_last_row(tmp_path):
    run = edits.without_points(trained(typed(classification(30)), 5), range(1, 30, 3))
    for later in (run, reopened(run, tmp_path), edits.reset(run)):
        assert 1 not in later.setup.task.labels
        assert trained(later, 5).answers.outputs.shape == (20, 3)
    with pytest.raises(InputError, match="no inputs"):
        edits.without_points(run, range(20))


def test_a_point_of_a_new_class_gets_an_output():
    run = edits.with_point(typed(classification(classes=2)), [0, 0], 2)
    assert (run.setup.layers[-1].neurons, run.setup.layers[-1].activation) == (3, "softmax")


@pytest.mark.parametrize("name", ["moons", "surface"])
def test_hundreds_of_points_are_cheap_to_save_and_come_back(name, tmp_path):
    run = trained(files.example(name), 1)
    for n in range(200):
        run = edits.without_points(run, [n]) if n % 4 == 3 else edits.with_point(run, [n, 1], 1)
        run = trained(run, n % 2)
    opened = reopened(run, tmp_path)
    saved = json.loads((tmp_path / "a.nnviz").read_text())["run"]
    assert len(json.dumps([saved["data"], saved["stages"]])) < 200 * 400
    for mine, theirs in zip(run.events, opened.events, strict=True):
        assert mine.setup.task == theirs.setup.task
        assert np.array_equal(mine.setup.data.held_out, theirs.setup.data.held_out)
    assert np.array_equal(trained(opened, 3).state.parameters, trained(run, 3).state.parameters)


def test_the_last_layer_and_the_loss_follow_the_task():
    run, seen = typed(classification(classes=2), [(5, "relu"), (1, "sigmoid")]), []
    for task in (classification(classes=4), regression(), classification(classes=2)):
        run = edits.with_task(run, typed(task).setup.task)
        seen.append((run.setup.sizes, run.setup.layers[-1].activation, run.setup.training.loss))
    assert seen == [
        ((2, 5, 4), "softmax", "cross_entropy"),
        ((3, 5, 2), "linear", "squared"),
        ((2, 5, 1), "sigmoid", "cross_entropy"),
    ]


def test_a_generator_can_be_set_again_after_saving(tmp_path):
    run = reopened(edits.with_generator(files.example("blobs"), rows=50, classes=5), tmp_path)
    assert (len(run.setup.task.inputs), run.setup.sizes[-1]) == (50, 5)
    again = edits.with_generator(run, rows=240, classes=3)
    assert again.setup.task == files.example("blobs").setup.task
    assert edits.with_generator(files.example("curve"), shape="saddle").setup.sizes[0] == 2


def test_a_hand_calculation_typed_into_the_grid_follows_the_formulas():
    run = edits.hand_calculation()
    task = task_cells.with_target(task_cells.with_input(run.setup.task))
    for column, text in enumerate(["0,05", "0.1", "−1", "0.01", "0.99"]):
        task = task_cells.with_cell(task, 0, column, text)
    run = edits.with_task(run, task)
    x, t, model = np.array([0.05, 0.1, -1]), np.array([0.01, 0.99]), run.model
    h = 1 / (1 + np.exp(-model.weights(0) @ x - model.biases(0)))
    y = 1 / (1 + np.exp(-model.weights(1) @ h - model.biases(1)))
    step = 0.5 * np.outer((y - t) * y * (1 - y), h)
    assert trained(run, 1).model.weights(1) == pytest.approx(model.weights(1) - step, abs=1e-14)


def shown(task):
    columns = range(len(task_cells.header(task)))
    rows = ([task_cells.cell(task, i, k) for k in columns] for i in range(task_cells.length(task)))
    return [" ".join(row) for row in (task_cells.header(task), *rows)]


def test_the_grid_edits_a_classification():
    given = {"inputs": [[0, 1.5], [1, 2]], "labels": ["01", "b"], "categories": {"x1": ["p", "q"]}}
    task = task_cells.with_row(typed(classification() | given).setup.task, 0)
    for column, text in enumerate(["r", "", "1"]):
        task = task_cells.with_cell(task, 1, column, text)
    task = task_cells.renamed(task, 0, "sort")
    assert shown(task) == ["sort x2 class", "p 1.5 01", "r  1", "q 2 b"]
    assert shown(task_cells.without_column(task_cells.without_rows(task, [0, 1]), 0)) == [
        "x2 class",
        "2 b",
    ]
    with pytest.raises(InputError, match="'ten' is not a number"):
        task_cells.with_cell(task, 0, 1, "ten")


def test_the_grid_edits_a_sequence():
    task = task_cells.without_rows(typed(sequence([1, 2, 3, 4], window=3)).setup.task, [1])
    assert shown(task_cells.with_cell(task, 2, 0, "9")) == ["value", "1", "3", "9"]


def test_points_added_before_training_keep_no_old_versions_of_the_table():
    run = edits.with_point(typed(classification()), [0, 0], 1)
    old = weakref.ref(run.setup.data)
    run = edits.with_point(run, [1, 1], 1)
    assert old() is None


def test_a_run_with_all_the_versions_it_may_have_still_opens(tmp_path, monkeypatch):
    monkeypatch.setitem(problems.LIMITS, "cells in all versions of a table", 1000)
    run = trained(typed(classification(rows=30, classes=2)), 1)
    for row in range(10):  # Eleven versions, the largest with 90 cells.
        run = edits.without_points(run, [row])
    with pytest.raises(InputError, match=r"1,080 cells .* Reset keeps the points"):
        edits.without_points(run, [0])
    assert len(reopened(run, tmp_path).events) == 10
    assert len(edits.without_points(edits.reset(run), [0]).setup.task.inputs) == 19


def test_a_new_reading_keeps_only_what_the_user_chose():
    reading = read_text("day,height\n" + "".join(f"{n},{n * (40 - n) / 4}\n" for n in range(41)))
    run = edits.with_task_settings(edits.new_weights(edits.new_run(reading.task)), window=3)
    again = edits.with_reading(run, reading.task, edits.new_run(reading.with_decimal(".").task))
    assert (again.setup.task.window, again.setup.training.seed) == (3, 1)
    curve = edits.with_reading(
        run, reading.task, edits.new_run(reading.with_kind("regression").task)
    )
    assert trained(curve).answers.r2(np.arange(41)) > 0.99
