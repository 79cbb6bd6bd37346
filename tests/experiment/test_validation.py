"""The three parts of a table, early stopping, and that nothing is chosen by the test rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ailments import noisy
from making import classification, regression, sequence, typed
from sklearn.linear_model import LogisticRegression

from nnviz.data.split import TEST
from nnviz.data.tasks import RegressionTask
from nnviz.experiment import edits, files, trainer
from nnviz.experiment.defaults import default_layers, default_training
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose
from nnviz.problems import InputError

FAULTS = Path(__file__).parents[1] / "faults"
WIDE = [(32, "relu"), (1, "sigmoid")]


def counts(run):
    return [int(np.sum(run.setup.data.parts == part)) for part in range(3)]


def opened(name, seed=0):
    return trained(files.open_source(str(FAULTS / name), seed=seed))


def test_a_table_that_has_the_rows_gets_validation_and_patience():
    large, small = typed(classification(300)), typed(classification(60))
    assert (counts(large), counts(small)) == ([180, 45, 75], [45, 0, 15])
    assert (large.setup.training.patience, small.setup.training.patience) == (215, None)
    assert counts(typed(classification(300, test_fraction=0))) == [300, 0, 0]


def test_no_example_but_the_text_has_validation_rows():
    validated = {name for name in files.EXAMPLES if counts(files.example(name))[1]}
    assert validated == {"words", "names", "shakespeare", "reverse", "sums"}


def test_a_sequence_is_validated_just_before_its_test():
    run = typed(sequence(range(14), window=4, validation_fraction=0.3, test_fraction=0.2))
    assert run.setup.data.parts.tolist() == [0] * 5 + [1] * 3 + [2] * 2


def test_shares_that_leave_no_training_rows_are_refused():
    with pytest.raises(InputError, match="leave no rows to train on"):
        typed(classification(validation_fraction=0.5, test_fraction=0.5))


@pytest.mark.parametrize("inputs", [1, 3])
def test_copies_of_a_row_stay_in_one_part(inputs):
    task = regression(50, inputs, test_fraction=0.25, validation_fraction=0.2)
    picks = np.random.default_rng(0).integers(50, size=300)
    run = typed(task | {key: np.array(task[key])[picks] for key in ("inputs", "targets")})
    assert all(len(set(run.setup.data.parts[picks == row])) == 1 for row in set(picks))
    assert counts(run) == pytest.approx([165, 60, 75], abs=8)


def test_rows_that_cannot_help_being_alike_are_split_like_any_others():
    inputs = np.random.default_rng(0).integers(2, size=(400, 3))
    run = typed({"kind": "classification", "inputs": inputs, "labels": [0, 1] * 200})
    assert counts(run) == [240, 60, 100]


def test_wide_rows_are_copies_only_if_every_column_is_the_same():
    inputs = np.tile(np.arange(200.0), (6, 1))
    inputs[1, 0], inputs[[2, 4], 1], inputs[5, 199] = 0.5, np.nan, 0.5
    task = RegressionTask.of(inputs=inputs, targets=np.zeros(6))
    assert task.first_copies.tolist() == [0, 1, 2, 0, 2, 5]


def test_copies_of_random_labels_score_as_a_coin_does():
    runs = [opened("dups.csv", seed) for seed in range(10)]
    scores = [run.answers.accuracy(run.setup.data.test_rows) for run in runs]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.12)


def test_a_rare_class_that_is_never_named_is_no_better_than_guessing():
    assert [finding.code for finding in diagnose(opened("rare.csv"))] == ["no_better_than_guessing"]


def test_the_class_under_another_name_is_a_leak_and_its_fix_ignores_it():
    run = opened("leak.csv")
    [finding] = diagnose(run)
    assert (finding.code, finding.fix.text) == ("leak", "Ignore 'alive'")
    assert finding.fix.apply(run).setup.task.columns == ("a",)


@pytest.mark.parametrize("slice_seconds", [0, 0.012])
def test_early_stopping_goes_back_to_the_best_epoch(slice_seconds, monkeypatch, tmp_path):
    monkeypatch.setattr(trainer, "SLICE_SECONDS", slice_seconds)
    start = noisy(WIDE, patience=12, learning_rate=0.002)
    run, errors = trained(start), trained(start, 100).history.validation_errors
    best = next(e for e in range(1, 88) if errors[e] == errors[1 : e + 13].min())
    assert (run.epoch, run.best_epoch, run.furthest) == (best, best, best + 12)
    assert np.array_equal(run.state.parameters, trained(start, best).state.parameters)
    assert run.answers.validation_error == pytest.approx(errors[best])

    files.save(run, tmp_path / "stopped.nnviz")
    again = files.load(tmp_path / "stopped.nnviz")
    assert (again.epoch, again.finished, counts(again)) == (best, True, counts(run))
    assert trained(trainer.rewound(again, 1)).epoch == best
    assert trained(again, 50).epoch == best + 50


def outcome(data):
    layers = default_layers(data)
    runs = (
        trained(Run.begin(Setup(data, layers, default_training(data, layers, **chosen))))
        for chosen in ({}, {"l2": 0, "patience": None, "learning_rate": 0.03})
    )
    return [
        (run.state.parameters.tolist(), run.epoch, [(f.message, f.fix.text) for f in diagnose(run)])
        for run in runs
    ]


@pytest.mark.parametrize("rows", [60, 240])
def test_the_test_rows_classes_change_no_weight_no_stopping_epoch_and_no_advice(rows):
    data = noisy(rows=rows).setup.data
    flipped = np.where(data.parts == TEST, 1 - data.task.class_numbers, data.task.class_numbers)
    other = replace(data, task=data.task.but(labels=flipped.tolist()))
    assert outcome(other) == outcome(data)
    assert outcome(data)[1][2], "There should be some advice to compare."


@pytest.mark.parametrize("rows", [40, 240])
def test_the_test_rows_targets_change_nothing_from_the_split_on(rows):
    x = np.linspace(-3, 3, rows)
    data = typed({"kind": "regression", "inputs": x, "targets": np.sin(2 * x)}).setup.data
    wild = np.where(data.parts == TEST, 1000 * x, np.sin(2 * x))
    assert outcome(edits.new_run(data.task.but(targets=wild)).setup.data) == outcome(data)


@pytest.mark.parametrize(("rows", "inputs"), [(80, 10), (120, 3), (300, 8)])
def test_defaults_match_logistic_regression_on_a_small_noisy_table(rows, inputs):
    gaps = []
    for seed in range(10):
        run = trained(noisy(rows=rows, inputs=inputs, seed=seed))
        data, classes = run.setup.data, run.setup.task.class_numbers
        line = LogisticRegression().fit(data.x[data.parts != TEST], classes[data.parts != TEST])
        rival = line.score(data.x[data.test_rows], classes[data.test_rows])
        gaps.append(run.answers.accuracy(data.test_rows) - rival)
    assert np.mean(gaps) > -0.02
