"""Data as other libraries hold it: an index of dates, one-hot labels, odd columns and Arrow."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import nnviz

DAYS = pd.date_range("2024-01-01", periods=30)
X = np.random.default_rng(0).normal(size=(400, 2))
FRAME = pd.DataFrame({"a": X[:40, 0], "club": ["art", "chess"] * 20, "y": X[:40, 1]})


def task_of(run):
    return run._run.setup.task


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.tz_localize("UTC"),
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        pd.period_range("2020-01", periods=30, freq="M"),
        range(1991, 2021),
    ],
)
def test_a_series_is_put_in_the_order_of_its_dates(index):
    series = pd.Series(np.arange(30.0) ** 2, index)
    for given in series[::-1], series.sample(frac=1, random_state=0), series[::-1].to_frame("sold"):
        if isinstance(index, range) and not given.equals(series[::-1]):
            continue  # Years are known only by their order.
        run = nnviz.new(given)
        assert task_of(run).values.tolist() == series.tolist()
        assert run.predict(given).tolist() == run.predict(series.tolist()).tolist()


@pytest.mark.parametrize("levels", [[DAYS], [pd.Index(["N", "S"] * 15), DAYS]])
def test_an_index_of_dates_is_no_input_but_splits_a_frame_in_time(levels):
    task = task_of(nnviz.new(FRAME[:30].set_index(levels), "y"))
    assert (task.columns, task.split) == (("a", "club"), "time")


@pytest.mark.parametrize("first", [0, 1])
def test_many_numbered_labels_are_classes_but_counts_are_not(first):
    assert task_of(nnviz.new(X, np.repeat(np.arange(40) + first, 10))).classes == tuple(
        range(first, first + 40)
    )
    assert task_of(nnviz.new(X, np.random.default_rng(0).poisson(5, 400))).kind == "regression"
    assert task_of(nnviz.new(X, np.arange(400))).kind == "regression"


def test_one_hot_labels_are_classes():
    labels = np.arange(400) % 3
    assert task_of(nnviz.new(X, np.eye(3)[labels])).labels == tuple(labels)
    names = np.array(["cat", "dog", "eel"])[labels]
    assert task_of(nnviz.new(X, pd.get_dummies(names))).labels == tuple(names)
    assert task_of(nnviz.new(X, np.eye(3)[labels], kind="regression")).outputs == 3
    assert task_of(nnviz.new(X, X > 0)).kind == "regression"


@pytest.mark.parametrize(
    "cells",
    [pd.to_timedelta(range(40), "s"), [[1, 2]] * 40, [[n] * n for n in range(40)], [{}] * 40],
)
def test_a_column_of_durations_or_lists_matters_only_if_it_is_needed(cells):
    odd, plain = FRAME.assign(odd=cells), nnviz.new(FRAME, "y")
    for run in nnviz.new(odd, "y"), nnviz.new(odd, odd["y"]), plain:
        assert run.predict(odd).tolist() == plain.predict(FRAME).tolist()
    with pytest.raises(nnviz.InputError, match="column 'odd'"):
        nnviz.new(odd, "odd")
    with pytest.raises(nnviz.InputError, match="column 'a'"):
        plain.predict(FRAME.assign(a=cells))


def test_an_arrow_table_is_read_as_a_frame_is():
    table, right = pa.Table.from_pandas(FRAME), nnviz.new(FRAME, "y").predict(FRAME).tolist()
    for run in nnviz.new(table, "y"), nnviz.new(table.drop_columns("y"), table["y"]):
        assert run.predict(table).tolist() == run.predict(table.to_batches()[0]).tolist() == right


def test_a_list_of_messages_is_refused_as_free_text():
    with pytest.raises(nnviz.InputError, match="Free text cannot be an input"):
        nnviz.new([f"call me at {n} today" for n in range(40)], [0, 1] * 20)


def test_an_index_that_cannot_be_read_is_passed_over():
    frame = FRAME.set_index(pd.to_timedelta(np.arange(40), "s"))
    assert task_of(nnviz.new(frame, "y")).columns == ("a", "club")


@pytest.mark.parametrize("outer", [range(2020, 2023), DAYS[:3]])
def test_a_series_that_was_grouped_by_two_units_of_time_keeps_its_order(outer):
    series = pd.Series(np.arange(36.0) ** 2, pd.MultiIndex.from_product([outer, range(1, 13)]))
    assert task_of(nnviz.new(series)).values.tolist() == series.tolist()
