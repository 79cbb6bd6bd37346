import pytest

import nnviz
from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import edits
from nnviz.experiment.settings import Layer
from nnviz.insight.attention import read_tokens


def test_a_texts_own_middle_dot_is_answered_but_an_unknown_character_is_not():
    layers = [{"kind": "embed", "neurons": 4}]
    run = nnviz.new("a col·lecció " * 9, layers=layers, output={"reads": "each"})._run
    assert [*read_tokens(run, "l·zl", 0).answers] == [0, 1, 3]


def test_a_tanh_output_gives_the_class_and_the_probability_that_predicting_does():
    task = ClassificationTask.of(generator={"shape": "remember", "gap": 2, "symbols": 2})
    run = edits.with_layers(edits.new_run(task), (Layer(neurons=1, activation="tanh"),))
    for row in range(8):
        [odds] = run.answers.probabilities(run.answers.outputs[[row]])
        [(name, chance)] = read_tokens(run, "", row).answers.values()
        assert (name, chance) == (task.classes[odds.argmax()], pytest.approx(odds.max()))
