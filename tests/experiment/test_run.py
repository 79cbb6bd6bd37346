import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import classification, regression, typed

from nnviz.experiment import answers, edits, files, trainer
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError


def same(one, other):
    return (
        np.array_equal(one.state.parameters, other.state.parameters)
        and np.array_equal(one.state.memory, other.state.memory)
        and np.array_equal(one.history.records, other.history.records, equal_nan=True)
    )


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
@pytest.mark.parametrize("order", ["shuffled", "one_at_a_time"])
@pytest.mark.parametrize("width", [5, 200])
def test_a_save_in_between_changes_nothing(tmp_path, optimizer, order, width):
    layers = [(width, "tanh"), (width, "relu"), (3, "softmax")]
    run = typed(classification(60), layers, optimizer=optimizer, order=order, repeats=7)
    files.save(trained(run, 60), tmp_path / "a.nnviz")
    assert same(trained(files.load(tmp_path / "a.nnviz"), 40), trained(run, 100))


@given(st.lists(st.integers(1, 900), min_size=2, max_size=5))
def test_pauses_change_nothing(stretches):
    start = run = typed(regression(), batch_size=10)
    for epochs in stretches:
        run = trained(run, epochs)
    assert same(run, trained(start, sum(stretches)))


def test_an_epoch_taken_a_batch_at_a_time_is_the_same_epoch(monkeypatch):
    run = typed(regression(), batch_size=4, mistakes=["reset_each_epoch"])
    whole = trained(run, 5)
    monkeypatch.setattr(trainer, "SLICE_SECONDS", 0)
    pieces = list(trainer.slices(run, trainer.Stop(5)))
    assert len(pieces) == 5 * 7
    assert same(pieces[-1], whole)


def test_a_change_in_mid_run_keeps_the_weights_and_is_saved(tmp_path):
    before = trained(typed(regression()), 20)
    run = edits.with_training(before, learning_rate=0.001, optimizer="momentum", batch_size=3)
    assert (run.epoch, list(run.state.parameters)) == (20, list(before.state.parameters))
    assert not run.state.memory.any()
    files.save(trained(run, 5), tmp_path / "a.nnviz")
    opened = files.load(tmp_path / "a.nnviz")
    assert [opened.setup_at(epoch).training.optimizer for epoch in (19, 20)] == ["adam", "momentum"]
    assert same(trained(opened, 5), trained(run, 10))


def test_reset_replays_the_same_start_with_the_current_settings():
    run = edits.with_training(trained(typed(classification()), 20), learning_rate=0.1)
    again = edits.reset(trained(run, 5))
    assert again.events == ()
    assert same(trained(again, 9), trained(typed(classification(), learning_rate=0.1), 9))


def test_new_weights_keep_the_test_rows():
    run = typed(classification())
    other = edits.new_weights(edits.new_weights(run))
    assert (other.model.weights(0) != run.model.weights(0)).all()
    assert list(other.setup.data.test_rows) == list(run.setup.data.test_rows)


def test_typed_weights_outlive_a_change_that_leaves_the_shape():
    run = typed(regression(inputs=1, targets=1), [{"weights": [[0.25]], "biases": [2]}])
    assert list(edits.with_layer(trained(run, 3), 0, activation="tanh").initial) == [0.25, 2]
    assert list(edits.with_layer(run, 0, bias="off").initial) == [0.25, 0]


def test_cross_entropy_gives_way_to_a_last_layer_that_it_does_not_suit():
    run = edits.with_layer(typed(classification()), 1, activation="linear")
    assert run.setup.training.loss == "squared"
    with pytest.raises(InputError, match="sigmoid or softmax"):
        edits.with_training(run, loss="cross_entropy")


def test_a_large_table_gets_the_same_answers_chunk_by_chunk(monkeypatch):
    run = trained(typed(classification(60)), 3)
    whole = run.answers.train_error, run.answers.outputs
    monkeypatch.setattr(answers, "MOST_KEPT", 0)
    monkeypatch.setattr(answers, "SIGNALS_AT_ONCE", 20)
    chunked = answers.Answers(run.setup, run.model)
    assert chunked.train_error == pytest.approx(whole[0], rel=1e-12)
    assert chunked.outputs == pytest.approx(whole[1], rel=1e-12)
    assert "_last_layer" not in vars(chunked)


def test_new_weights_share_the_scaled_rows():
    run = edits.new_run(files.example("iris").setup.task)
    before = run.setup.data
    after = edits.new_weights(run).setup.data
    assert (before.task.split_seed, after.task.split_seed) == (None, run.setup.training.seed)
    assert after.x is before.x
    assert after.task.inputs is before.task.inputs
    assert after.token is not before.token
