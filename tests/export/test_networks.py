"""The ONNX model and the script must answer as `nnviz predict` does."""

import csv
import io
import json
import runpy
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from making import NAMES, classification, regression, sequence, survey, typed

from nnviz import cli
from nnviz.data.features import EXTRAS
from nnviz.engine import activations
from nnviz.experiment import edits, files
from nnviz.export import csv_files
from nnviz.export.formula import variable

TASKS = {
    "regression": regression(scaling="standard"),
    "extras": regression(inputs=2, scaling="minmax", extras=list(EXTRAS)),
    "two classes": classification(classes=2),
    "three classes": classification(),
    "categories": survey(),
    **{
        how: sequence([n * n for n in range(1, 31)], window=4, predict=how)
        for how in ("change", "ratio", "value", "season")
    },
    **{
        f"{show} {window}": sequence(np.sin(np.arange(30.0) ** 2), window=window, show=show)
        for show in ("relative", "whitened")
        for window in (1, 4)
    },
}


def stirred(task, activation):
    """A network with the activation in every place that allows it, and a silenced neuron."""
    outputs = typed(task).setup.task.outputs
    hidden = "tanh" if activation == "softmax" else activation
    layers = [{"neurons": 6, "activation": hidden, "silenced": [1]}, (5, "tanh")]
    run = typed(task, [*layers, (outputs, activation)], loss="squared")
    values = np.random.default_rng(1).normal(0, 0.6, len(run.initial))
    return edits.with_parameters(run, np.arange(len(values)), values)


def questions(task):
    """Rows as numbers, and the same rows as a person gives them."""
    numbers = np.array(task.inputs[:20])
    if task.kind != "sequence":
        numbers[0, 0] = numbers[1, -1] = np.nan
    given = [
        [
            None if np.isnan(cell) else names[int(cell)] if names else cell
            for cell, names in zip(row, task.features.categories, strict=True)
        ]
        for row in numbers.tolist()
    ]
    return numbers, given


@pytest.fixture
def exported(tmp_path, capsys):
    def export(run, given):
        """What `nnviz predict` says, the ONNX session, and the script's globals."""
        file, model, script = (str(tmp_path / f"net.{end}") for end in ("nnviz", "onnx", "py"))
        files.save(run, tmp_path / "net.nnviz")
        assert cli.main(["export", file, model]) == cli.main(["export", file, script]) == 0
        lines = io.StringIO()
        csv.writer(lines).writerows(given)
        inputs = [f"--input={line}" for line in lines.getvalue().splitlines()]
        assert cli.main(["predict", file, "--json", *inputs]) == 0
        onnx.checker.check_model(model, full_check=True)
        said = json.loads(capsys.readouterr().out)
        return said, onnxruntime.InferenceSession(model), runpy.run_path(script)

    return export


@pytest.mark.parametrize(
    ("kind", "activation"),
    [
        (kind, activation)
        for kind, task in TASKS.items()
        for activation in activations.NUMBER
        if activation != "softmax"
        or kind in ("regression", "extras", "three classes", "categories")
    ],
)
def test_every_activation_on_every_kind_of_task(exported, kind, activation):
    run = stirred(TASKS[kind], activation)
    numbers, given = questions(run.setup.task)
    said, model, script = exported(run, given)
    answers = model.run(None, {"inputs": numbers})[0], script["predict"](given)
    for outputs in answers:
        np.testing.assert_allclose(outputs, said["outputs"], rtol=0, atol=1e-9)
    if "labels" in said:
        assert script["classify"](given) == said["labels"]


@pytest.mark.parametrize("shape", [[6], [2, 3]])
def test_norm_layers_and_a_silenced_neuron_before_one(exported, shape):
    norm = {"kind": "norm", "activation": "tanh"}
    task = regression(inputs=6, shape=shape, scaling="standard")
    run = typed(task, [norm, {"neurons": 5, "silenced": [1]}, {"kind": "norm"}, {}])
    values = np.random.default_rng(1).normal(0, 0.6, len(run.initial))
    run = edits.with_parameters(run, np.arange(len(values)), values)
    numbers, given = questions(run.setup.task)
    said, model, script = exported(run, given)
    for outputs in model.run(None, {"inputs": numbers})[0], script["predict"](given):
        np.testing.assert_allclose(outputs, said["outputs"], rtol=0, atol=1e-9)
    rows = list(csv.reader(io.StringIO(csv_files.weights(run).decode("utf-8-sig"))))
    assert ["3", "2", "neuron 2", repr(float(run.model.weights(2)[1]))] in rows


@pytest.mark.parametrize("mode", ["max", "mean"])
def test_conv_and_pool_layers(exported, mode):
    task = regression(inputs=9 * 11 * 2, shape=[9, 11, 2], scaling="standard")
    first = {"kind": "conv", "filters": 3, "size": 3, "stride": 2, "padding": 2}
    second = {"kind": "conv", "filters": 4, "size": 2, "activation": "tanh"}
    run = typed(task, [first, {"kind": "pool", "mode": mode}, second, {"activation": "linear"}])
    values = np.random.default_rng(1).normal(0, 0.3, len(run.initial))
    run = edits.with_parameters(run, np.arange(len(values)), values)
    numbers, given = questions(run.setup.task)
    said, model, script = exported(run, given)
    np.testing.assert_allclose(script["predict"](given), said["outputs"], rtol=0, atol=1e-9)
    in_float32 = model.run(None, {"inputs": numbers})[0]
    np.testing.assert_allclose(in_float32, said["outputs"], rtol=0, atol=1e-5)
    rows = list(csv.reader(io.StringIO(csv_files.weights(run).decode("utf-8-sig"))))
    assert len(rows) == 1 + len(values)
    weight = repr(float(run.model.weights(0)[1, 0, 2, 1]))
    assert ["1", "2", "row 1, column 3, channel 2", weight] in rows


@pytest.mark.parametrize("activation", [name for name in activations.NUMBER if name != "softmax"])
def test_corners_and_far_ends(exported, activation):
    z = [[value] for value in (-1e6, -800.0, -1.0, -1e-12, 0.0, 1e-12, 1.0, 800.0, 1e6)]
    task = regression(inputs=1, targets=1)
    run = typed(task, [{"activation": activation, "weights": [[1]], "biases": [0]}])
    said, model, script = exported(run, z)
    for outputs in model.run(None, {"inputs": np.array(z)})[0], script["predict"](z):
        np.testing.assert_allclose(outputs, said["outputs"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(("step", "answer"), [("threshold", 1), ("signum", -1)])
def test_a_sum_that_is_zero_by_hand_is_a_tie(exported, step, answer):
    rows, layer = [[1.0, 1.0], [-1.0, -1.0]], {"activation": step, "weights": [[0.1, 0.2]]}
    for row, bias in zip(rows, (-0.3, 0.3), strict=True):
        run = typed(regression(inputs=2, targets=1), [layer | {"biases": [bias]}])
        said, model, script = exported(run, [row])
        onnx_said = model.run(None, {"inputs": np.array([row])})[0]
        assert (
            said["outputs"] == onnx_said.tolist() == script["predict"]([row]).tolist() == [[answer]]
        )


def test_names_stay_text(exported):
    task = regression(inputs=len(NAMES), input_names=NAMES)
    task = task | {"kind": "classification", "labels": (NAMES * 25)[:25]}
    del task["targets"]
    _, model, script = exported(typed(task), [[0] * len(NAMES)])
    described = model.get_modelmeta().custom_metadata_map
    assert json.loads(described["inputs"]) == script["INPUTS"] == NAMES
    assert json.loads(described["classes"]) == script["CLASSES"] == sorted(NAMES)


def test_the_script_refuses_a_short_row_and_warns_of_a_strange_category(exported):
    said, _, script = exported(typed(survey()), [[30, "mauve", 1.5, "no"]])
    with pytest.warns(UserWarning, match="'mauve' is not a known 'colour'"):
        np.testing.assert_allclose(script["predict"]([[30, "mauve", 1.5, "no"]]), said["outputs"])
    with pytest.raises(ValueError, match="needs 4 inputs, not 1"):
        script["predict"]([[30]])


def test_the_script_needs_nothing_from_nnviz(tmp_path):
    assert cli.main(["export", "squares", str(tmp_path / "net.py")]) == 0
    code = (
        "import sys; sys.modules['nnviz'] = None; import net; print(net.predict([1] * 14).item())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert float(printed) == pytest.approx(
        files.example("squares").answers.predict(np.ones((1, 14))).item()
    )


def test_a_formula_reads_as_it_was_written():
    z = variable("z")
    assert str(activations.activation("sigmoid").value(z)) == "1.0 / (1.0 + np.exp(-z))"
    assert str((z > 0) * 2 - (z - 1)) == "(z > 0.0) * 2.0 - (z - 1.0)"
