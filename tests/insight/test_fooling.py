"""The smallest shift, noise or nudge that changes a network's answer."""

import numpy as np
import pytest
from differences import central_differences

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.insight.pictures.fooling import WAYS, fooled


@pytest.fixture(scope="module")
def digits():
    return trained(files.example("digits"), 5)


@pytest.mark.parametrize("name", ["bars", "digits"])
def test_the_gradient_by_the_pixels_matches_central_differences(name):
    run = files.example(name)
    x, t = run.setup.examples.x[:1], run.setup.examples.t[:1]
    x = x + np.random.default_rng(0).normal(0, 0.1, x.shape)  # No ties in a pool.
    slopes = central_differences(lambda at: -np.log(run.model.outputs(at[None]) @ t.T).item(), x[0])
    trace, _ = run.model.backpropagate(run.setup.backpropagation, x, t)
    assert run.model.handed_back(0, trace)[0] == pytest.approx(slopes, abs=1e-6)


@pytest.mark.parametrize("way", WAYS)
def test_the_changed_picture_is_a_picture_that_gets_the_answer_stated(digits, way):
    task, changed = digits.setup.task, 0
    for row in task.inputs[:5]:
        *_, found = fooled(digits, row, way)
        said = digits.answers.predict(np.array([row, found.row])).argmax(axis=1)
        assert said.tolist() == [found.before, found.after]
        assert task.style.low <= found.row.min() < found.row.max() <= task.style.high
        if way != "shift":
            assert np.abs(found.row - row).max() <= found.size / 255 * task.style.high + 1e-9
        changed += found.before != found.after
    assert changed >= 3


def test_a_nudge_needs_far_less_than_noise(digits):
    row = digits.setup.task.inputs[0]
    nudge, noise = ([*fooled(digits, row, way)][-1].size for way in ("nudge", "noise"))
    assert 2 * nudge < noise
