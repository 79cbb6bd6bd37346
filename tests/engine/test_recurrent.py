"""Recurrent layers: against central differences, and through the file and the edits."""

import numpy as np
import pytest
from differences import ONE_STEP, backpropagated_gradient, numerical_gradient
from making import regression, sequence, typed

from nnviz.experiment import edits, files
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import rewound, trained
from nnviz.problems import InputError

RNN, LSTM = {"kind": "rnn", "neurons": 3}, {"kind": "lstm", "neurons": 2}


def stacked(steps=4, channels=2, layers=(LSTM, RNN, {}), rows=9, **training):
    task = regression(rows, inputs=steps * channels, shape=[steps, channels])
    return typed(task, list(layers), **training)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("seed", range(8))
def test_gradient_matches_central_differences(seed):
    random = np.random.default_rng(seed)
    steps, channels, first, second = random.integers(1, [6, 4, 10, 4]).tolist()
    rnn = RNN | {"activation": ("tanh", "elu", "sine", "linear")[seed // 2]}
    one, other = (LSTM, rnn) if seed % 2 else (rnn, LSTM)
    layers = one | {"neurons": first}, other | {"neurons": second}, {}
    rows = 300 if seed == 0 else int(random.integers(2, 12))  # 300 go through in two chunks.
    run = stacked(steps, channels, layers, rows, **ONE_STEP)
    w = random.normal(0, 0.4, len(run.initial))
    run = edits.with_parameters(run, np.arange(len(w)), w)
    assert backpropagated_gradient(run) == pytest.approx(numerical_gradient(run), abs=1e-7)


def test_the_steps_are_those_of_the_textbook():
    run = stacked(layers=(LSTM, {}))
    x, arrays = run.setup.examples.x, run.model.arrays(0)
    steps = run.model.steps(0, run.model.trace(x))
    z = x[:, 2:4] @ arrays["weights"].T + steps["state"][:, 0] @ arrays["recurrent_weights"].T
    i, f, g, o = np.hsplit(z + arrays["biases"], 4)
    i, f, o = 1 / (1 + np.exp(-np.array([i, f, o])))
    c = f * steps["cell"][:, 0] + i * np.tanh(g)
    names = "input gate", "forget gate", "candidate", "output gate", "cell", "state"
    found = np.array([steps[name][:, 1] for name in names])
    assert found == pytest.approx(np.array([i, f, np.tanh(g), o, c, o * np.tanh(c)]))


def test_the_gradient_shrinks_by_the_recurrent_weight_at_each_step_back():
    halving = {"kind": "rnn", "activation": "linear", "neurons": 1, "recurrent_weights": [[0.5]]}
    run = stacked(layers=(halving, {}))
    trace, _ = run.model.backpropagate(run.setup.backpropagation, *run.setup.examples[:2])
    sizes = run.model.gradient_by_step(0, trace)
    assert sizes / sizes[-1] == pytest.approx([1 / 8, 1 / 4, 1 / 2, 1])


def test_every_parameter_has_one_address():
    model = stacked().model
    places = range(model.net.parameter_count)
    assert [model.place(*model.locate(place)) for place in places] == list(places)


def test_a_run_with_changes_saves_rewinds_and_goes_on_bit_for_bit(tmp_path):
    early = trained(stacked(batch_size=4), 5)
    run = trained(edits.with_layer(trained(early, 3), 0, frozen=True), 4)
    files.save(run, tmp_path / "a.nnviz")
    again = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(again, 5).state.parameters, trained(run, 5).state.parameters)
    assert np.array_equal(rewound(again, 5).state.parameters, early.state.parameters)


def test_typed_weights_tell_how_many_neurons_there_are():
    run = stacked(layers=({"kind": "lstm", "weights": np.ones((12, 2)).tolist()}, {}))
    assert run.setup.layers[0].neurons == 3


@pytest.mark.parametrize(
    ("task", "layers", "message"),
    [
        (regression(), [RNN, {}], "reads steps in time"),
        (sequence(range(20), window=4), [(3, "tanh"), LSTM, {}], "Layer 2 does not fit"),
        (sequence(range(20), window=4), [LSTM | {"activation": "relu"}, {}], "no 'activation'"),
        (sequence(range(20), window=4), [RNN | {"activation": "softmax"}, {}], "cannot be softmax"),
        (sequence(range(20), window=4), [RNN | {"recurrent_weights": [[1]]}, {}], "be 3 × 3"),
        (sequence(range(20), window=4), [{"recurrent_weights": [[1]]}], "no recurrent_weights"),
        (sequence(range(900), window=800), [RNN | {"neurons": 1000}, {}], "for one row"),
    ],
)
def test_what_does_not_fit_is_refused(task, layers, message):
    with pytest.raises(InputError, match=message):
        typed(task, layers)


@pytest.mark.parametrize("kind", ["rnn", "lstm"])
def test_a_sequence_that_is_given_one_forecasts_well(kind):
    t = np.arange(65.0)
    values = t + 5 * np.sin(t * np.pi / 6) + np.random.default_rng(0).normal(size=len(t))
    run = typed(sequence(values[:-5]))
    recurrent = edits.with_layers(run, (Layer.of(kind=kind), *run.setup.layers))
    misses = trained(recurrent).answers.forecast(5) - values[-5:]
    assert np.abs(misses).mean() < 0.3 * np.abs(values[-6] - values[-5:]).mean()
    assert edits.with_layers(recurrent, run.setup.layers).setup.training == run.setup.training
