import json

import numpy as np
import pytest
from making import classification, regression, sequence, survey, typed
from sklearn import dummy, metrics

from nnviz import cli
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.insight import importance, scores
from nnviz.insight.changes import distinctions
from nnviz.insight.report import report


def rare():
    """One row in ten is of the rare class, and the inputs say nothing about it."""
    x = np.random.default_rng(0).normal(size=(200, 3))
    labels = ["rare" if row % 10 == 0 else "usual" for row in range(200)]
    return {"kind": "classification", "inputs": x.tolist(), "labels": labels}


def test_class_scores_match_scikit_learn_where_a_class_is_never_predicted_or_absent():
    actual, predicted = [0, 0, 0, 1, 1, 2, 2, 0], [0, 1, 0, 1, 3, 0, 1, 0]
    *expected, _ = metrics.precision_recall_fscore_support(
        actual, predicted, labels=range(5), zero_division=np.nan
    )
    found = scores.class_scores(metrics.confusion_matrix(actual, predicted, labels=range(5)))
    np.testing.assert_allclose(found, expected)


def test_the_report_scores_each_class_and_guessing_on_the_test_rows():
    run = trained(typed(survey(90)), 3)
    results, data = report(run), run.setup.data
    actual, predicted = (c[data.test_rows] for c in (data.task.class_numbers, run.answers.classes))
    expected = metrics.precision_recall_fscore_support(actual, predicted, zero_division=np.nan)
    assert list(results["per_class"]) == ["cat", "dog", "eel"]
    for score, values in zip(("precision", "recall", "f1"), expected, strict=False):
        np.testing.assert_allclose([c[score] for c in results["per_class"].values()], values)
    guesser = dummy.DummyClassifier().fit(data.train_rows, data.task.class_numbers[data.train_rows])
    assert results["baseline_accuracy"] == guesser.score(actual, actual)


def test_guessing_a_number_is_answering_the_training_mean():
    data = typed(regression(rows=40, test_fraction=0.25)).setup.data
    train, test = data.task.targets[data.train_rows], data.task.targets[data.test_rows]
    expected = dummy.DummyRegressor().fit(train, train).score(test, test)
    assert scores.baseline_r2(data, data.test_rows) == pytest.approx(expected)


def test_train_shows_guessing_beside_the_accuracy_and_json_has_no_nan(tmp_path, capsys):
    layers = [{"weights": [[0, 0, 0]], "biases": [5], "activation": "sigmoid"}]
    files.save(typed(rare() | {"target_names": ["kind"]}, layers), path := tmp_path / "a.nnviz")
    cli.main(["train", str(path), "--epochs", "1"])
    assert "0.9  (guessing gets 0.9)" in capsys.readouterr().out
    cli.main(["train", str(path), "--epochs", "1", "--json"])
    results = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert results["per_class"]["rare"] == {"precision": None, "recall": 0, "f1": 0}
    assert (results["target"], results["best_epoch"]) == (["kind"], 1)
    assert results["validation_error"] > 0


def test_importance_is_what_the_weights_of_a_linear_network_foretell():
    """Shuffling an input of weight w adds 2·w²·(its variance) to a squared error of 0."""
    x, weights = np.random.default_rng(0).normal(size=(500, 3)), np.array([2.0, 0.0, -1.0])
    task = regression(validation_fraction=0.2, test_fraction=0.2)
    task |= {"inputs": x.tolist(), "targets": (x @ weights)[:, None].tolist()}
    layers = [{"weights": [weights.tolist()], "biases": [0], "activation": "linear"}]
    run = typed(task, layers)
    expected = 2 * weights**2 * x[run.setup.data.validation_rows].var(axis=0)
    np.testing.assert_allclose(importance.importance(run), expected, rtol=0.05)

    targets = run.setup.task.targets.copy()
    targets[run.setup.data.test_rows] = 99
    other = edits.with_task_settings(run, targets=targets)
    assert np.array_equal(importance.importance(other), importance.importance(run))


@pytest.mark.parametrize(
    "task", [survey(120), classification(120, extras=["x1*x2"])], ids=["categories", "extras"]
)
def test_a_column_is_shuffled_whole(task):
    run = trained(typed(task), 30)
    data, (rows, donors) = run.setup.data, importance._shuffles(run.setup, importance.MOST_ROWS)

    def error(inputs):
        return metrics.log_loss(data.task.class_numbers[rows], run.answers.predict(inputs))

    for column, growth in enumerate(importance.importance(run)):
        inputs = data.task.inputs[rows]
        inputs[:, column] = data.task.inputs[donors, column]
        assert growth == pytest.approx(error(inputs) - error(data.task.inputs[rows]), abs=1e-9)


def test_importance_is_left_out_where_it_means_nothing_or_costs_too_much(monkeypatch):
    for task in regression(), sequence(range(40), test_fraction=0.2):
        assert "importance" not in report(typed(task))
    monkeypatch.setattr(importance, "MOST_WORK", 1)
    results = report(typed(rare()))
    assert "importance" not in results
    assert "too many inputs" in results["notes"][-1]


@pytest.mark.parametrize(("gap", "is_compiled"), [(2, False), (80, True)])
def test_importance_over_many_steps_is_worth_compiling(monkeypatch, gap, is_compiled):
    asked = []
    monkeypatch.setattr(routes, "compile_answers", lambda net, many_steps: asked.append(many_steps))
    run = edits.with_generator(files.example("remember"), gap=gap)
    assert any(asked for _ in importance.measuring_importance(run)) == is_compiled


def test_runs_are_told_apart_by_all_that_differs_and_nothing_else():
    def told(*runs):
        return distinctions([run.setup for run in runs])

    def run(*hidden, task=None, **training):
        return typed(
            task or classification(), [*hidden, (3, "softmax")], optimizer="adam", **training
        )

    wide, narrow = (16, "tanh"), (4, "tanh")
    assert told(run(wide), run(narrow)) == [["16 neurons"], ["4 neurons"]]
    assert told(run(wide, wide), run(narrow), run()) == [
        ["16-16 neurons"], ["4 neurons"], ["no hidden layer"],
    ]  # fmt: skip
    assert told(run(wide, learning_rate=0.1), run((4, "relu"), learning_rate=1)) == [
        ["16 neurons", "tanh", "learning rate 0.1"], ["4 neurons", "relu", "learning rate 1"],
    ]  # fmt: skip
    fewer = classification() | {"inputs": [row[:1] for row in classification()["inputs"]]}
    assert told(run(), run(task=fewer)) == [["all inputs"], ["without x2"]]
    moons = files.example("moons")
    assert told(moons, edits.with_generator(moons, noise=0.5))[1] == ["noise 0.5"]
