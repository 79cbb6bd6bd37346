"""The forms in which Python programs hold their data."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nnviz
from nnviz.data.tasks import ClassificationTask, RegressionTask
from nnviz.problems import LIMITS

X, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def task_of(*data, **keys):
    return nnviz.new(*data, **keys)._run.setup.task


def test_numbers_never_become_text(monkeypatch):
    monkeypatch.delattr("nnviz.data.tables.python_data._text")
    x = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32)
    x[:, 0] = range(30)  # In a file, that would be an identifier.
    run = nnviz.new(x, x[:, 1] / 3)
    assert np.array_equal(run._run.setup.task.inputs, x)
    assert run.predict(x).shape == (30,)


def test_a_task_keeps_its_own_numbers():
    x, y = np.arange(8.0).reshape(4, 2), np.array([0.5, 1, 2, 4])
    tasks = RegressionTask.of(inputs=x, targets=y), task_of(x, y)
    x[:], y[:] = -1, -1
    for task in tasks:
        assert (task.inputs.sum(), task.targets.sum()) == (28, 7.5)
        assert task.but(scaling="none").inputs is task.inputs


def test_a_task_takes_numpy_labels():
    for labels in (np.array(XOR), [*np.array(XOR, np.uint8)]):
        assert repr(ClassificationTask.of(inputs=X, labels=labels).labels) == "(0, 1, 1, 0)"


@pytest.mark.parametrize(
    "y",
    [
        np.array(XOR, np.int8),
        np.array(XOR, float),
        np.array(XOR, bool),
        np.array(["0", "1", "1", "0"]),
        pd.Series(["no", "yes", "yes", "no"], dtype="string"),
        pd.Series([2.5, 70, 70, 2.5], dtype="category"),
        pd.Series(XOR, dtype="Int64"),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_they_were_given(y, tmp_path):
    run = nnviz.new(np.array(X, bool), y, layers=8, learning_rate=0.1).train(100)
    run.save(tmp_path / "a.nnviz")
    run.export(tmp_path / "a.py")
    run.export(tmp_path / "a.onnx")
    for each in (run, nnviz.load(tmp_path / "a.nnviz")):
        assert repr(each.predict(X).tolist()) == repr(y.tolist())


def test_every_kind_of_column_and_gap():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4, 5], "Int64"),
            "member": pd.array([True, False, None, True, True], "boolean"),
            "club": pd.array(["b", "a", pd.NA, "a", "b"], "string"),
            "room": pd.Categorical([10, 9, 10, None, 9]),
            "typed": ["1.5", "2", "", "4", "5"],
            "born": pd.to_datetime(["2001-01-01", "2002-03-04", None, "2003-05-06", "2004-07-08"]),
        }
    )
    task, gap = task_of(frame, [0.5, 1, 2, 3, None]), np.nan
    assert task.columns == ("count", "member", "club", "room", "typed")
    assert task.categories == {"club": ("a", "b"), "room": ("9", "10")}
    expected = [[1, 1, 1, 1, 1.5], [gap, 0, 0, 0, 2], [3, gap, gap, 1, gap], [4, 1, 0, gap, 4]]
    np.testing.assert_array_equal(task.inputs, expected)
    masked = np.ma.masked_equal([[1, 2], [-9, 3]], -9)
    np.testing.assert_array_equal(task_of(masked, [0.5, 1]).inputs, [[1, 2], [gap, 3]])


def test_rows_to_predict_in_every_form():
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [5, 3, 8, 1], "c": ["u", "v", "u", "v"]})
    run = nnviz.new(frame, [0.5, 1, 2, 4]).train(5)
    expected, turned = run.predict(frame), frame[["c", "b", "a"]].assign(extra=1)
    assert len(set(expected)) == 4
    for many in (turned, frame.to_numpy(), frame.to_numpy().tolist(), turned.to_dict("records")):
        np.testing.assert_array_equal(run.predict(many), expected)
    for one in ([2, 3, "v"], turned.iloc[1], turned.iloc[[1]], {"c": "v", "a": 2, "b": 3}):
        assert run.predict(one) == pytest.approx(expected[1:2])
    with pytest.warns(UserWarning, match="Never seen|Missing"):
        run.predict([2, 3, "w"])
    with pytest.raises(nnviz.InputError, match="needs 'b'"):
        run.predict(frame.rename(columns={"b": "d"}))
    with pytest.raises(nnviz.InputError, match="That makes 3, but x has 4"):
        run.predict([[2, 3, "v", 1]])


def test_one_input_and_several_targets():
    run = nnviz.new([1, 2, 3], [[2, 10], [4, 20], [6, 30]], layers=[], learning_rate=0.1).train()
    assert run.predict([4, 5]) == pytest.approx(np.array([[8, 40], [10, 50]]))
    assert run.predict(4).shape == (1, 2)


def test_rows_with_a_shape():
    x = np.random.default_rng(0).integers(0, 255, (4, 3, 2, 1), np.uint8)
    assert task_of(x, XOR).shape == task_of(x[..., 0], XOR, shape=[3, 2, 1]).shape == (3, 2, 1)
    run = nnviz.new(x, [0.5, 1, 2, 4])
    assert run.predict(x[2]) == pytest.approx(run.predict(x.reshape(4, 6))[2:3])
    assert run.predict(x).shape == (4,)


def test_sequences():
    values = [n * n for n in range(1, 21)]
    frame = pd.DataFrame({"day": pd.date_range("2020-01-20", periods=20), "sales": values})[::-1]
    for data in (values, range(20), pd.Series(values), frame):
        assert task_of(data).kind == "sequence"
    assert task_of(frame).values.tolist() == values
    assert task_of(frame[["sales"]], values).kind == "regression"
    run = nnviz.new(frame, window=3).train(20)
    forecast = run.report()["forecast"][0]
    for data in (values[-3:], [values[-3:]], values, frame):
        assert run.predict(data)[-1] == pytest.approx(forecast)
    assert len(run.predict(values)) == 18


def test_the_kind_can_be_given_and_so_can_a_whole_task():
    assert task_of(X, XOR, kind="regression").targets.ravel().tolist() == XOR
    assert task_of(X, [1.5, 2, 3, 4], kind="classification").classes == (1.5, 2, 3, 4)
    assert task_of(kind="sequence", values=[1, 2, 3]).values.tolist() == [1, 2, 3]
    assert task_of(X, XOR, input_names=np.array(["p", "q"])).columns == ("p", "q")


def test_a_chosen_column_that_counts_is_not_taken_for_an_identifier():
    frame = pd.DataFrame({"dose": range(30), "id": range(30), "age": [3, 5, 9] * 10})
    assert task_of(frame, frame.dose / 7 + frame.age).columns == ("dose", "age")


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        ((), {}, "no data"),
        (([], []), {}, "empty"),
        ((X,), {}, "Give y"),
        ((X, XOR[:3]), {}, "4 rows, but y has 3"),
        (([[1, 2], [3]], [0, 1]), {}, "Row 2 has 1 values"),
        (([1, np.inf], [0, 1]), {}, "Row 2 has a number beyond"),
        (([1, 10**400], [0, 1]), {}, "a number beyond"),
        (([1j, 2j], [0, 1]), {}, "ordinary numbers"),
        (("a.csv",), {}, "use nnviz.load"),
        (({"a": XOR, "b": [1, 2]}, "a"), {}, "'b' has 2 values"),
        (({"a": XOR, "b": XOR}, "c"), {}, "no column 'c'"),
        ((X, list("abab")), {"kind": "regression"}, "learns numbers"),
        ((X, XOR), {"kind": "classes"}, "kind should be one of"),
        ((X, XOR), {"optimiser": "sgd"}, "Did you mean 'optimizer'"),
        ((X, XOR), {"window": 2}, "Unknown key 'window'"),
        ((X, XOR), {"learning_rate": -1}, "learning_rate"),
        ((X, XOR), {"layers": ["8"]}, "number of neurons or a dict"),
        ((X, XOR), {"layers": [{"neuron": 3}]}, "Did you mean 'neurons'"),
        ((X, XOR), {"output": {}}, "hidden layers too"),
    ],
)
def test_mistakes_are_named(data, keys, message):
    with pytest.raises(nnviz.InputError, match=message):
        nnviz.new(*data, **keys)


def test_numbers_for_a_column_of_percentages(tmp_path):
    (tmp_path / "a.csv").write_text("share,mark\n10%,1.5\n20%,2\n50%,4\n70%,6\n")
    run = nnviz.load(tmp_path / "a.csv")
    assert run.predict([50]) == run.predict(["50%"]) != run.predict([0.5]) == run.predict(["0.5%"])


def test_an_autoencoder_needs_no_y():
    x = np.linspace(0, 1, 12)[:, None] * [1, 2, -3]
    run = nnviz.new(x, targets="inputs", layers=[{"neurons": 1, "activation": "linear"}])
    assert run.train(1500).predict(x) == pytest.approx(x, abs=0.02)
    with pytest.raises(nnviz.InputError, match="a number in every row of 'b'"):
        nnviz.new({"a": [1, 2], "b": [3, None]}, targets="inputs")


def test_grey_pictures_need_no_channel_and_files_can_be_asked_about(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 100, (12, 4, 4), np.uint8)
    pictures[::2, :, :2] += 155
    pictures[1::2, :, 2:] += 155
    sides = ["left", "right"] * 6
    run = nnviz.new(pictures, sides, layers=[{"kind": "pool", "size": 2}]).train(100)
    paths = [tmp_path / "left.png", tmp_path / "right.png"]
    for path, picture in zip(paths, pictures, strict=False):
        Image.fromarray(picture).save(path)
    assert run.predict(iter(paths)).tolist() == ["left", "right"]
    assert run.predict(str(paths[1])).tolist() == ["right"]
    with pytest.raises(nnviz.InputError, match=r"absent\.png"):
        run.predict([tmp_path / "absent.png", *paths])


def test_pictures_to_predict_count_as_pixel_values_and_not_as_cells(monkeypatch):
    pictures = np.random.default_rng(0).integers(0, 256, (12, 4, 4))
    run = nnviz.new(pictures, [0, 1] * 6, layers=[{"kind": "pool", "size": 2}])
    monkeypatch.setitem(LIMITS, "table cells", 100)
    assert len(run.predict(pictures)) == 12
    monkeypatch.setitem(LIMITS, "pixel values", 100)
    with pytest.raises(nnviz.InputError, match="192 pixel values"):
        run.predict(pictures)


def test_a_loaded_sequence_takes_a_horizon():
    assert len(nnviz.load("squares", horizon=3).report()["forecast"]) == 3
    with pytest.raises(nnviz.InputError, match="needs a sequence"):
        nnviz.load("ring", horizon=3)


def test_patience_with_no_validation_rows_gets_a_note():
    run = nnviz.new([[0], [1]], [0.5, 2.5], patience=3).train(5)
    assert "Patience had no effect, because there are no validation rows." in run.report()["notes"]
