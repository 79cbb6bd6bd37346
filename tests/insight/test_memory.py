"""The remember task, and what the doctor, the landscape and What If make of recurrent networks."""

import numpy as np
import pytest
from making import sequence, typed

from nnviz.data import task_cells
from nnviz.experiment import edits, files
from nnviz.experiment.defaults import default_layers
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.insight import whatif
from nnviz.insight.doctor import diagnose
from nnviz.problems import InputError


def remember(gap, **training):
    return edits.with_training(edits.with_generator(files.example("remember"), gap=gap), **training)


def accuracy(run):
    return run.answers.accuracy(run.setup.data.test_rows)


def test_the_answer_is_the_first_symbol_and_the_gap_is_saved(tmp_path):
    files.save(edits.with_generator(remember(3), symbols=5), tmp_path / "a.nnviz")
    task = files.load(tmp_path / "a.nnviz").setup.task
    assert (task.shape, task.generator.gap, task.classes) == ((4, 5), 3, tuple("ABCDE"))
    assert np.array_equal(task.inputs[:, :5], task.wanted)
    assert (task.inputs.reshape(-1, 5).sum(axis=1) == 1).all()


def test_too_many_cells_are_refused():
    with pytest.raises(InputError, match="table cells"):
        edits.with_generator(remember(3), gap=500, rows=100_000)


def test_a_fading_gradient_is_found_and_an_lstm_cures_it():
    run = trained(remember(80))
    [finding] = diagnose(run)
    assert accuracy(run) < 0.5
    assert (finding.code, finding.fix.text) == ("vanishing", "Use an LSTM")
    assert "step 1 of 81" in finding.message
    cured = trained(finding.fix.apply(run), 60)
    assert accuracy(cured) >= 0.95
    assert diagnose(cured) == ()


def test_an_exploding_gradient_is_found_and_cured():
    run = trained(remember(20, init_scale=4, optimizer="sgd", learning_rate=0.1), 20)
    finding = diagnose(run)[0]
    assert finding.message.startswith("The gradient explodes through time")
    cured = trained(finding.fix.apply(run))
    assert cured.setup.training.clip == 1
    assert accuracy(cured) >= 0.95 > 0.5 > accuracy(run)


def test_a_gradient_may_fade_where_the_early_steps_tell_nothing():
    noise = np.random.default_rng(0).normal(size=200).cumsum()
    run = trained(typed(sequence(noise, window=40), [{"kind": "rnn"}, {}], epochs=40))
    trace, _ = run.model.backpropagate(run.setup.backpropagation, *run.setup.examples[:2])
    sizes = run.model.gradient_by_step(0, trace)
    assert sizes[0] < sizes[-1] / 1000
    assert "vanishing" not in [finding.code for finding in diagnose(run)]


@pytest.mark.parametrize("kind", ["rnn", "lstm"])
@pytest.mark.parametrize("name", whatif.SETTINGS)
def test_what_if_can_change_each_setting(kind, name):
    run = typed(sequence(range(400), window=4), [{"kind": kind}, {}])
    setting = whatif.SETTINGS[name]
    for value in setting.usual(setting.now(run.setup)):
        assert setting.now(setting.change(run, value).setup) == value


def test_the_symbol_to_remember_is_no_leak():
    run = edits.with_generator(remember(3), symbols=2)
    assert "leak" not in [finding.code for finding in diagnose(run)]


def test_the_inputs_of_steps_cannot_be_added_or_removed_one_by_one():
    task = remember(3).setup.task
    for edit in task_cells.with_input, lambda task: task_cells.without_column(task, 0):
        with pytest.raises(InputError, match="belong to the steps"):
            edit(task)


def test_the_usual_network_replaces_a_last_layer_that_is_not_dense(monkeypatch):
    monkeypatch.setattr("nnviz.engine.routes.always_plain", True)
    run = edits.with_generator(remember(3, learning_rate=0, epochs=1), rows=60)
    run = trained(edits.with_layers(run, (Layer.of(kind="lstm", neurons=4),)))
    [finding] = diagnose(run)
    assert (finding.code, finding.fix.text) == ("no_better_than_guessing", "Use the usual network")
    assert finding.fix.apply(run).setup.layers == default_layers(run.setup.data)
