import re
from functools import partial

import numpy as np
import pytest
from calculator import all_pages, calculated
from differences import central_differences
from making import classification, regression, typed
from textbook import PRINTED, textbook_run

from nnviz import cli
from nnviz.engine.activations import NUMBER
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.export.worksheet import exercise
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.pages import step_page
from nnviz.insight.worksheet.update import Worksheet, steps_of

HIDDEN = [name for name in NUMBER if name != "softmax"]


def case(hidden="tanh", last="linear", first=None, **training):
    """One row, so that an epoch of the engine's own training is one step on that row."""
    task = regression(1) | {"targets": [[0.25, 0.75]]}
    layers = [{"neurons": 3, "activation": hidden} | (first or {}), (2, hidden), (2, last)]
    run = typed(task, layers, **{"optimizer": "sgd", "learning_rate": 0.3} | training)
    drawn = np.random.default_rng(1).normal(0, 0.7, len(run.initial))
    return edits.with_parameters(run, np.arange(len(drawn)), run.setup.without_absent_biases(drawn))


RIGHT = {name: {"hidden": name} for name in HIDDEN} | {
    "softmax": {"last": "softmax", "loss": "half_squared"},
    "softmax entropy": {"last": "softmax", "loss": "cross_entropy"},
    "sigmoid entropy": {"last": "sigmoid", "loss": "cross_entropy"},
    "absolute": {"last": "tanh", "loss": "absolute"},
    "penalties": {"l1": 0.02, "l2": 0.1},
    "frozen": {"first": {"frozen": True}},
    "silenced": {"first": {"silenced": [1]}},
    "dropout": {"first": {"dropout": 0.4}, "seed": 1},
    "sigmoid dropout": {"hidden": "sigmoid", "first": {"dropout": 0.5}, "seed": 2},
    "clipped": {"clip": 0.1, "l2": 0.1, "first": {"bias": "fixed", "dropout": 0.2}},
    "too short to clip": {"clip": 100},
    "warm-up": {"warmup": 3},
    "fixed biases": {"first": {"bias": "fixed"}},
    "no biases": {"first": {"bias": "off"}},
    "bias per weight": {"mistakes": ["bias_per_weight"]},
    "reset": {"mistakes": ["reset_each_epoch"]},
}
WRONG = {
    "perceptron": {"hidden": "signum", "last": "threshold", "perceptron": True},
    "slope at output": {"hidden": "sigmoid", "last": "gaussian", "mistakes": ["slope_at_output"]},
    "slope at softmax": {"last": "softmax", "mistakes": ["slope_at_output"], "loss": "squared"},
}
CASES = RIGHT | WRONG


def assert_adds_up(maths):
    worked = [e for page in all_pages(maths) for e in page.equations() if e.right]
    assert len(worked) > 40
    for equation in worked:
        assert calculated(equation.right.numbers) == pytest.approx(
            calculated(equation.left.numbers), rel=2e-4, abs=2e-5
        ), equation.worked


@pytest.mark.parametrize("name", CASES)
def test_every_line_adds_up_and_apply_is_the_engines_own_step(name):
    run = case(**CASES[name])
    sheet = Worksheet(run, 0)
    for thresholds in False, True:
        assert_adds_up(Equations(sheet, thresholds=thresholds))
    stepped = trained(run, 1)
    assert np.abs(sheet.applied().state.parameters - stepped.state.parameters).max() < 1e-12
    if not run.setup.has_dropout:  # The sheet's errors are under the row's mask.
        assert sheet.error == pytest.approx(run.answers.train_error)
        assert sheet.new_error == pytest.approx(stepped.answers.train_error)


def test_in_mid_run_apply_has_that_epochs_mask_and_rate():
    run, dropped = case(first={"dropout": 0.4}, schedule="cosine", epochs=9, clip=0.2), set()
    for _ in range(12):
        sheet, run = Worksheet(run, 0), trained(run, 1)
        assert sheet.applied().state.parameters == pytest.approx(run.state.parameters, abs=1e-12)
        assert_adds_up(Equations(sheet))
        for j in np.flatnonzero(sheet.a(0) == 0):
            assert Equations(sheet).for_activation(0, j).remark == "dropped"
            assert f"neuron {j + 1} dropped" in exercise(sheet.run)
            dropped.add(j)
    assert dropped == {0, 1, 2}


@pytest.mark.parametrize(
    ("shape", "layer"),
    [
        ([2, 2], {"kind": "rnn", "neurons": 2}),
        ([2, 2], {"kind": "lstm", "neurons": 2}),
        ([2, 2], {"kind": "norm"}),
        ([2, 2, 1], {"kind": "conv", "filters": 1, "size": 1, "activation": "tanh"}),
    ],
)
def test_dropout_adds_up_in_other_kinds_of_layer(monkeypatch, shape, layer):
    monkeypatch.setattr("nnviz.engine.routes.always_plain", True)
    layers = [layer | {"dropout": 0.4}] * 2 + [{}]
    run = typed(regression(1, inputs=4, shape=shape), layers, optimizer="sgd")
    for _ in range(4):
        sheet, run = Worksheet(run, 0), trained(run, 1)
        assert sheet.updated.parameters == pytest.approx(run.state.parameters, abs=1e-12)
        assert_adds_up(Equations(sheet, digits=9))


def test_a_steps_tie_is_written_as_zero():
    task = regression(1) | {"inputs": [[1, 1]], "targets": [[0]]}
    layer = {"activation": "threshold", "weights": [[0.3, -0.1]], "biases": [-0.2]}
    run = typed(task, [layer], perceptron=True, learning_rate=0.1 + 0.2, loss="half_squared")
    maths = Equations(Worksheet(run, 0))
    written = maths.z(0, 0), maths.a(0, 0), maths.new_parameter(0, 0, 0)
    assert [term.numbers for term in written] == ["0", "1", "0"]


@pytest.mark.parametrize(("digits", "error"), [(3, "0.298"), (9, "0.298371109")])
def test_the_number_of_digits_can_be_chosen(digits, error):
    assert f"= {error}$" in exercise(textbook_run(), digits=digits)


@pytest.mark.parametrize("shape", [[6], [2, 3]])
def test_norm_layers_add_up_forward_and_back(shape, monkeypatch):
    monkeypatch.setattr("nnviz.insight.worksheet.notation.MOST_TERMS", 6)  # Sums are shown whole.
    norm = {"kind": "norm", "activation": "tanh"}
    layers = [norm, norm, {"neurons": 3, "silenced": [2]}, norm, (2, "linear")]
    run = typed(regression(1, inputs=6, shape=shape), layers, optimizer="sgd", l2=0.1)
    drawn = np.random.default_rng(1).normal(0, 0.7, len(run.initial))
    sheet = Worksheet(run := edits.with_parameters(run, np.arange(len(drawn)), drawn), 0)
    for thresholds in False, True:
        assert_adds_up(Equations(sheet, thresholds=thresholds))
    assert sheet.updated.parameters == pytest.approx(trained(run, 1).state.parameters, abs=1e-12)
    assert Equations(sheet).numerical_gradient(0, 1, 1).remark == "numerical: it agrees"
    assert "| neuron | gain | bias |" in exercise(run)


@pytest.mark.parametrize("name", CASES)
def test_the_numerical_gradient_catches_only_wrong_slopes(name):
    maths = Equations(Worksheet(case(**CASES[name]), 0))
    verdicts = {maths.numerical_gradient(0, j, 1).remark for j in range(3)}
    assert ("numerical: it differs" in verdicts) == (name in WRONG)


@pytest.mark.parametrize("task", [regression(scaling="standard"), classification(classes=2)])
def test_scaled_rows_show_their_scaling(task):
    run = typed(task, [(3, "tanh"), (len(task.get("targets", [[0]])[0]), "tanh")], loss="squared")
    maths = Equations(Worksheet(run, 4))
    lines = list(step_page(maths, steps_of(run.setup)[0]).equations())
    assert f"{task['inputs'][4][0]:.6g}" in lines[0].right.numbers
    seen = [*run.setup.examples.x[4], *run.setup.examples.t[4]]
    said = [calculated((line.right or line.left).numbers) for line in lines]
    assert said == pytest.approx(seen, abs=1e-4)


@pytest.mark.parametrize("last", ["tanh", "softmax"])
def test_the_tangent_touches_the_curve(last):
    sheet = Worksheet(case(last=last), 0)
    curve, z = partial(sheet.curve, 2, 1), sheet.z(2)[[1]]
    assert curve(z) == pytest.approx(sheet.a(2)[1])
    assert central_differences(curve, z).item() == pytest.approx(sheet.tangent(2, 1))


def test_nothing_is_given_away_early():
    sheet = Worksheet(case(), 0)
    steps = steps_of(sheet.setup)
    for position, step in enumerate(steps[1:], 1):
        before, at = (step_page(Equations(sheet, p), step) for p in (position - 1, position))
        assert {equation.left.numbers for equation in before.equations()} == {"{?}"}
        assert not any("?" in equation.worked for equation in at.equations())


def test_apply_keeps_the_epoch_and_the_optimisers_memory():
    run = trained(typed(regression(), [(3, "tanh"), (2, "linear")], optimizer="adam"), 5)
    sheet = Worksheet(run, 3)
    applied = sheet.applied()
    assert applied.epoch == 5
    assert np.array_equal(applied.state.memory, run.state.memory)
    assert np.array_equal(applied.state.parameters, sheet.updated.parameters)
    assert sheet.caveats() == [
        "This is plain SGD on one row; the run uses adam on batches of 25 rows."
    ]
    assert Worksheet(case(), 0).caveats() == []


def test_a_long_sum_shows_its_largest_terms():
    task = regression(1, inputs=200) | {"inputs": [[0.0] * 150 + [7.0] + [0.0] * 49]}
    maths = Equations(Worksheet(typed(task, [(2, "linear")]), 0))
    line = maths.for_sums(0, 0)[-1].right.numbers
    assert r"\cdot 7" in line
    assert r"\cdots" in line
    assert len(line) < 120


def test_the_exported_answer_key_has_the_books_numbers(tmp_path):
    files.save(textbook_run(), tmp_path / "book.nnviz")
    assert cli.main(["export", str(tmp_path / "book.nnviz"), str(tmp_path / "book.md")]) == 0
    questions, key = (tmp_path / "book.md").read_text("utf-8").split("## Answer key")
    answers = dict(re.findall(r"^- \$(.+?) = (?:.* = )?([^=$]+)\$", key, re.MULTILINE))
    assert {name: answers[name] for name in PRINTED} == PRINTED
    assert "| 1 | 0.15 | 0.2 | 0.35 |" in questions
    assert not any(figure in questions for figure in PRINTED.values())


def test_a_wide_exercise_has_every_answer_and_names_stay_text():
    task = regression(inputs=30, input_names=["<b>$x$*", *map(str, range(29))])
    run = typed(task, [(30, "relu"), (2, "linear")])
    text, sheet = exercise(run, 2), Worksheet(run, 2)
    assert r"(\<b\>\$x\$\*)" in text
    for numbers in sheet.gradient.parameters, sheet.updated.parameters, sheet.delta(0):
        assert all(f"{number + 0.0:.6g}" in text for number in numbers if abs(number) > 1e-4)
