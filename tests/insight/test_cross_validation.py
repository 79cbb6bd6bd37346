import json

import numpy as np
import pytest
from making import classification, regression, sequence, typed
from scipy import stats
from sklearn.linear_model import LinearRegression

from nnviz import cli
from nnviz.experiment import edits
from nnviz.insight.cross_validation import (
    NO_FOLD,
    cross_validated,
    fold_start,
    folds_for,
    p_value,
    verdict,
)
from nnviz.problems import InputError


def scores_of(run, count=4):
    return cross_validated(run, folds_for([run.setup], count), None, lambda: None)


def test_folds_are_stratified_keep_copies_together_and_leave_out_every_test_row():
    task = classification(rows=120)
    task |= {"inputs": task["inputs"] * 2, "labels": task["labels"] * 2}
    setups = [typed(task, seed=seed).setup for seed in (0, 1)]
    folds = folds_for(setups, 5)
    assert set(np.flatnonzero(folds == NO_FOLD)) == {r for s in setups for r in s.data.test_rows}
    assert np.array_equal(folds[:120], folds[120:])
    for label in range(3):
        counts = np.bincount(folds[:120][(folds[:120] != NO_FOLD) & (np.arange(120) % 3 == label)])
        assert (len(counts), np.ptp(counts) <= 1) == (5, True)


def test_a_fold_scales_trains_and_validates_on_the_other_folds_alone():
    run = typed(classification(rows=150, validation_fraction=0.15))
    folds = folds_for([run.setup], 5)
    data = fold_start(run, folds, 2).setup.data
    assert np.array_equal(data.task.inputs, run.setup.task.inputs[~np.isin(folds, (2, NO_FOLD))])
    assert len(data.test_rows) == 0
    assert len(data.validation_rows) / len(data.x) == pytest.approx(0.2, abs=0.03)
    np.testing.assert_allclose(data.x[data.train_rows].mean(axis=0), 0, atol=1e-12)


def test_a_linear_network_scores_as_least_squares_does_and_never_sees_the_test_rows():
    task = regression(rows=60, targets=1, test_fraction=0.2, scaling="standard")
    settings = {"optimizer": "sgd", "learning_rate": 0.2, "batch_size": None, "epochs": 300}
    run = typed(task, [(1, "linear")], **settings)
    x, t, folds = run.setup.task.inputs, run.setup.task.targets, folds_for([run.setup], 4)
    for fold, score in enumerate(found := scores_of(run)):
        others = ~np.isin(folds, (fold, NO_FOLD))
        misses = LinearRegression().fit(x[others], t[others]).predict(x) - t
        expected = 1 - np.mean(misses[folds == fold] ** 2) / t[folds != NO_FOLD].var()
        assert score == pytest.approx(expected)
    changed = edits.with_task_settings(run, targets=np.where(folds[:, None] == NO_FOLD, 9, t))
    assert np.array_equal(scores_of(changed), found)


def test_a_network_that_blows_up_has_no_score():
    run = typed(regression(), [(2, "linear")], optimizer="sgd", learning_rate=100)
    assert np.isnan(scores_of(run)).all()


@pytest.mark.parametrize("count", [2, 3, 10, 50])
@pytest.mark.parametrize("lead", [0, 0.5, 2])
def test_the_p_value_is_that_of_the_corrected_t_test(count, lead):
    differences = np.random.default_rng(count).normal(lead, size=count)
    t = stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + count / (count - 1))
    assert p_value(differences) == pytest.approx(2 * stats.t.sf(abs(t), count - 1), rel=1e-3)


def test_the_verdict_pairs_the_folds():
    random = np.random.default_rng(0)
    folds, luck = random.normal(0.8, 0.1, 10), random.normal(0, 0.005, 10)
    luck -= luck.mean()
    scores = np.array([folds - 0.02 + luck, folds, folds, folds - 0.001 + luck, folds * np.nan])
    assert verdict(scores) == (1, [0, 4], [2, 3])
    assert verdict(scores[4:]) is None


@pytest.mark.parametrize(
    ("tasks", "count", "cause"),
    [
        ([sequence(range(40))], 5, "rows overlap"),
        ([regression(rows=4)], 5, "this data has 4"),
        ([regression()], 1, "at least 2 folds"),
        ([regression(), regression(rows=26)], 5, "different rows"),
    ],
)
def test_what_cannot_be_folded_is_refused(tasks, count, cause):
    with pytest.raises(InputError, match=cause):
        folds_for([typed(task).setup for task in tasks], count)


def test_the_command_line_gives_a_mean_and_a_spread(capsys):
    cli.main(["train", "iris", "--folds", "5", "--json"])
    found = json.loads(capsys.readouterr().out)["cross_validation"]
    assert (found["score"], len(found["scores"])) == ("accuracy", 5)
    assert found["mean"] == pytest.approx(np.mean(found["scores"]))
    assert found["mean"] > 0.9
    assert found["baseline"] == pytest.approx(1 / 3, abs=0.01)
    cli.main(["train", "iris", "--folds", "5"])
    assert f"standard deviation of {np.std(found['scores'], ddof=1):.3f}" in capsys.readouterr().out
