import json
import os

import numpy as np
import pytest
from making import classification, regression, sequence, typed

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "network.nnviz"


def written(path, **parts):
    path.write_text(json.dumps({"format": "nnviz", "version": 1, "task": regression(4)} | parts))
    return path


@pytest.mark.parametrize(
    "task",
    [
        regression(scaling="minmax", test_fraction=0.3, input_names=["é", "<b>", '"\n']),
        regression(40_000, scaling="standard"),
        classification(4, 2, labels=["01", "1.0", "01", "1.0"]),
        sequence(range(1, 12), predict="ratio"),
    ],
)
def test_a_saved_run_opens_whole(path, task):
    run = trained(typed(task), 2)
    files.save(run, path)
    opened = files.load(path)
    assert opened.setup.task == run.setup.task
    assert (opened.epoch, opened.events) == (2, ())
    assert np.array_equal(opened.answers.outputs, run.answers.outputs)
    assert np.array_equal(opened.initial, run.initial)


def test_a_saved_file_has_its_current_weights_where_a_person_would_type_them(path):
    run = trained(typed(regression(), [(2, "linear")]), 5)
    files.save(run, path)
    [layer] = json.loads(path.read_text())["network"]["layers"]
    by_hand = run.setup.task.inputs @ np.transpose(layer["weights"]) + layer["biases"]
    assert by_hand == pytest.approx(run.answers.outputs)


def test_edits_to_a_saved_file_count(path):
    files.save(trained(typed(regression()), 5), path)
    content = json.loads(path.read_text())
    content["training"]["learning_rate"] = 0.5
    content["network"]["layers"][0]["weights"][1][2] = 7
    path.write_text(json.dumps(content))
    run = files.load(path)
    assert (run.epoch, run.setup.training.learning_rate, run.model.weights(0)[1, 2]) == (5, 0.5, 7)


def layers(*entries):
    return {"network": {"layers": entries}}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"format": "onnx"}, "not an nnviz file"),
        ({"version": 4, "novelty": 1}, "newer nnviz"),
        ({"trainig": {}}, "Unknown key 'trainig'. Did you mean 'training'"),
        ({"cls": 1}, "Unknown key 'cls'"),
        ({"training": {"learning_rate": -1}}, "training.learning_rate"),
        ({"training": {"learning_rate": float("nan")}}, "finite"),
        ({"training": {"loss": "cross_entropy"}}, "sigmoid or softmax"),
        ({"task": {"kind": "ranking"}}, "task.kind"),
        ({"task": {"kind": "regression", "inputs": [[1]]}}, "task.targets"),
        ({"task": regression(4) | {"inputs": [[1, 2], [1]]}}, "Row 2 has 1 values"),
        ({"task": regression(4) | {"inputs": [[1], ["a"]]}}, "Row 2 has 'a'"),
        ({"task": regression(4) | {"targets": [1, 2, None, 3]}}, "Row 3 is missing"),
        ({"task": regression(4) | {"targets": [1]}}, "4 rows of inputs but 1"),
        ({"task": classification(classes=1)}, "two classes"),
        ({"task": sequence([1, 2], window=2)}, "at least 3 values"),
        ({"task": sequence([1, 0, 2], predict="ratio")}, "value 2 is 0"),
        ({"network": {"inputs": 5}}, "network.inputs is 5"),
        (layers({"activation": "sigmod"}), r"layers\[0\].activation.*'sigmod'"),
        (layers({"neurons": 3}), "this task needs 2"),
        (layers({"weights": [[1, 2], [3, 4]]}), "should be 2 × 3"),
        (layers({"biases": [1]}), "should have 2"),
        (layers({"activation": "softmax"}, {}), "Only the last"),
        (layers(*[{}] * 101), "101 layers; the limit is 100"),
        (layers({"neurons": 10**9}, {}), "limit is 1,024"),
        (layers(*[{"neurons": 1024}] * 3, {}), "limit is 2,000,000"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(path, parts, cause):
    with pytest.raises(InputError, match=cause):
        files.load(written(path, **parts))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{\n"a": 1,,', "line 2"), (b"\xff\x00\xfe", "JSON"), (b'{"a": 1, "a": 2}', "twice")],
)
def test_broken_json_is_refused(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        files.load(path)


def test_a_saved_run_that_no_longer_fits_its_network_is_refused(path):
    files.save(trained(typed(regression()), 5), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | layers({})))
    with pytest.raises(InputError, match="does not fit"):
        files.load(path)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        files.save(typed(regression()), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_what_is_written_in_pieces_joins_up(path):
    run = typed(regression(rows=40_001))
    run = edits.with_about(run, notes='a "quoted"\nnote \\ ✓' * 40_000)
    files.save(run, path)
    again = files.load(path)
    assert (again.setup.task, again.about) == (run.setup.task, run.about)


def test_whole_numbers_too_large_to_show_are_refused():
    with pytest.raises(InputError, match="batch_size"):
        typed(regression(), batch_size=10**400)
    with pytest.raises(InputError, match="split_seed"):
        typed(regression(split_seed=10**400))
