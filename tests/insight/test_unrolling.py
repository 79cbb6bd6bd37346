"""What the views of a recurrent network show, beside the textbook's loops written out anew."""

from functools import partial

import numpy as np
import pytest
from differences import central_differences

from nnviz.experiment.document import run_of
from nnviz.insight.unrolling import gradient_lengths, passage, read, row_of

REMEMBER = {
    "kind": "classification",
    "scaling": "none",
    "generator": {"shape": "remember", "gap": 5, "rows": 20},
}


def run_with(task, *kinds):
    layers = [*({"kind": kind, "neurons": 3} for kind in kinds), {}]
    return run_of({"format": "nnviz", "version": 2, "task": task, "network": {"layers": layers}})


def textbook(run, x, nudged=None, nudge=0.0):
    """Each layer's numbers at each step, and the softmax. `nudged` is a layer and a step."""
    held = []
    for k, layer in enumerate(run.setup.layers[:-1]):
        w, u, b = run.model.arrays(k).values()
        h, c, steps = np.zeros(3), np.zeros(3), []
        for t, given in enumerate(x):
            z, extra = w @ given + u @ h + b, nudge if nudged == (k, t) else 0.0
            if layer.kind == "rnn":
                h = np.tanh(z + extra)
                steps.append({"sum": z, "state": h})
                continue
            i, f, _, o = np.split(1 / (1 + np.exp(-z)), 4)
            c = f * c + i * np.tanh(z[6:9]) + extra
            h = o * np.tanh(c)
            steps.append(
                {"input gate": i, "forget gate": f, "output gate": o, "cell": c, "state": h}
            )
        held.append({name: np.array([step[name] for step in steps]) for name in steps[0]})
        x = held[-1]["state"]
    powers = np.exp(run.model.weights(k + 1) @ h + run.model.biases(k + 1))
    return held, powers / powers.sum()


def slopes(run, row, k):
    """steps × neurons, by central differences."""
    task = run.setup.task

    def error(t, nudge):
        _, odds = textbook(run, task.inputs[row].reshape(6, 4), (k, t), nudge)
        return -np.log(odds[task.class_numbers[row]])

    return np.array(
        [central_differences(partial(error, t), np.zeros(3), nudge=1e-5) for t in range(6)]
    )


@pytest.mark.parametrize("kinds", [["rnn"], ["lstm"], ["lstm", "rnn"], ["rnn", "lstm"]])
def test_a_reading_has_every_step_of_every_layer(kinds):
    run = run_with(REMEMBER, *kinds)
    inputs = run.setup.task.inputs[7]
    reading = read(run, inputs, row_of(run.setup, inputs), with_gradient=True)
    held, odds = textbook(run, inputs.reshape(6, 4))
    assert (reading.row, reading.symbol(0)) == (7, run.setup.task.labels[7])
    assert reading.answer == pytest.approx(odds)
    for k, expected in enumerate(held):
        assert reading.levels[k + 1] == pytest.approx(expected["state"])
        for name, values in expected.items():
            assert reading.held[k][name] == pytest.approx(values)
        assert reading.held[k]["gradient"] == pytest.approx(slopes(run, 7, k), rel=1e-7, abs=1e-8)


def test_the_gradients_length_is_that_of_the_training_rows_as_one_batch():
    run = run_with(REMEMBER, "rnn", "lstm")
    rows = run.setup.data.train_rows
    each = np.array([[slopes(run, row, k) for row in rows] for k in (0, 1)]) / len(rows)
    assert gradient_lengths(run) == pytest.approx(np.sqrt((each**2).sum(axis=(1, 3))), abs=1e-8)


def test_an_input_that_is_no_row_has_no_gradient():
    run, inputs = run_with(REMEMBER, "rnn"), np.full(24, 0.5)
    assert row_of(run.setup, inputs) is None
    assert not read(run, inputs, None, with_gradient=True).held[0]["gradient"].any()


def test_each_character_gets_the_state_of_the_window_that_ends_there():
    text = "мама мыла 😀 раму, " * 3
    run = run_with({"kind": "text", "text": text, "window": 4}, "lstm")
    task = run.setup.task
    found = passage(run, task.inputs[5], 5, 0)
    assert found.text == text[5:-1]
    for place in range(len(found.text)):
        window = found.text[max(place - 3, 0) : place + 1]
        x = np.array([[float(c == known) for known in task.alphabet] for c in window])
        [held], _ = textbook(run, x)
        assert found.held["cell"][place] == pytest.approx(held["cell"][-1])
    typed = task.row_after("маzы")
    assert passage(run, typed, None, 0).text == "ма\ufffdы"
    assert [*map(read(run, typed, None).symbol, range(4))] == [*"ма\ufffdы"]


@pytest.mark.parametrize("lines", [False, True])
def test_on_a_text_the_gradient_is_that_of_the_last_answer_alone(lines):
    """The longest line is held out, so in the training rows the last steps are empty."""
    text = "abc\nbca\ncab\nab\n" * 4 + "abcabc\n"
    task = {"kind": "text", "text": text, "lines": lines, "window": 4, "split": "time"}
    layers = [{"kind": "rnn", "neurons": 3}, {"reads": "each"}]
    document = {"format": "nnviz", "version": 3, "network": {"layers": layers}}
    run = run_of(document | {"task": task | {"test_fraction": 0.1}})
    [lengths] = gradient_lengths(run)
    assert len(lengths) == 4
    assert lengths.all()
    run.model.arrays(0)["recurrent_weights"][:] = 0  # Now nothing can come back.
    assert (gradient_lengths(run)[0] > 0).tolist() == [False, False, False, True]
