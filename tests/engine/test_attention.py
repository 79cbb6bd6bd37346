"""Skips, `reads`, embeddings and attention. `test_kinds.py` compares them with PyTorch.

Each mix of kinds costs a compile, so on the compiled route most cases share one transformer.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from differences import backpropagated_gradient, central_differences, training_error
from making import regression, typed
from transformers import EACH, reversing, stirred, transformer

from nnviz.engine import routes
from nnviz.engine.one_hot import OneHotRows
from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import Trainer, rewound, trained
from nnviz.insight.doctor import diagnose
from nnviz.problems import InputError

PYTORCH = json.loads(Path(__file__).with_name("attention.json").read_text())  # In float64.


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)


def assert_gradient_is_right(run):
    """Along a random direction within each array."""
    directions, random = [], np.random.default_rng(1)
    for k in range(len(run.setup.layers)):
        for name in run.model.arrays(k):
            along = run.model.zeros(run.setup.net)
            along.arrays(k)[name][:] = random.normal(size=along.arrays(k)[name].shape)
            directions.append(along.parameters)
    measured = central_differences(training_error(run), run.state.parameters, directions)
    assert directions @ backpropagated_gradient(run) == pytest.approx(measured, abs=1e-7, rel=1e-6)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("seed", range(12))
def test_gradient_matches_central_differences_over_random_shapes(seed):
    random = np.random.default_rng(seed)
    rows, steps, tokens, heads, width = random.integers(
        [2, 1, 2, 1, 2], [30, 20, 20, 5, 12]
    ).tolist()
    task, loss = reversing(rows, steps, tokens), ("cross_entropy", "squared")[seed % 2]
    if seed % 3 == 0:  # Not one-hot, so nothing can be looked up.
        task["inputs"] = random.normal(size=(rows, steps * tokens)).tolist()
    run = transformer(task, heads * width, heads, causal=seed % 4 < 2, loss=loss)
    run = edits.with_layer(run, 0, positions=seed % 5 > 0)
    run = edits.with_layer(run, 2, silenced_heads=[heads - 1] * (seed > 8))
    assert_gradient_is_right(stirred(edits.with_layer(run, 4, silenced=[1])))


@pytest.mark.usefixtures("plain")
@pytest.mark.parametrize(
    "layers",
    [
        [{"kind": "rnn", "neurons": 5, "skip": 1}, {"kind": "norm", "skip": 2}, EACH],
        [{"kind": "lstm", "neurons": 5}, {"kind": "norm", "skip": 2}, {"activation": "tanh"}],
        [
            {"kind": "norm"},
            {"kind": "embed", "neurons": 5, "skip": 1},
            {"reads": "each", "skip": 3},
        ],
    ],
)
def test_any_kind_may_have_a_skip(layers):
    assert_gradient_is_right(stirred(typed(reversing(), layers)))


@pytest.mark.usefixtures("plain")
def test_a_skip_is_added_after_dropout():
    run = stirred(typed(regression(), [(3, "tanh"), {"neurons": 3, "skip": 1, "dropout": 0.5}, {}]))
    setup, (x, t) = run.setup, run.setup.examples[:2]
    dropout = setup.dropout(0, np.arange(len(x)))
    trace, gradient = run.model.backpropagate(setup.backpropagation, x, t, dropout)
    own = np.tanh(trace.z[1]) * run.model.dropout_mask(1, dropout)
    assert trace.a[1] == pytest.approx(own + trace.a[0])

    def error(w):
        return np.sum((type(run.model)(setup.net, w).trace(x, dropout).a[-1] - t) ** 2) / len(x)

    measured = central_differences(error, run.state.parameters)
    assert gradient.parameters == pytest.approx(measured, abs=1e-7)


@pytest.mark.usefixtures("route")
def test_the_error_is_a_mean_over_the_steps_that_have_a_target():
    run = trained(transformer(), 1)
    y, t = (rows.reshape(-1, 5) for rows in (run.answers.outputs, run.setup.examples.t))
    assert y.sum(axis=1) == pytest.approx(1)
    by_hand = -np.log(y[t == 1]).mean()
    assert run.answers.train_error == pytest.approx(by_hand)
    assert run.history.records[-1, 1] == pytest.approx(by_hand)


@pytest.mark.usefixtures("route")
def test_rows_of_tokens_train_as_they_would_if_spelled_out():
    run = transformer()
    spelled = run.setup.examples
    x, t = (rows.reshape(-1, 5) for rows in spelled[:2])
    x, t = (OneHotRows(np.where(a.any(axis=1), a.argmax(axis=1), -1), 4, 5, 4) for a in (x, t))
    assert np.array_equal(t[:], spelled.t)
    errors = [
        Trainer(run).error_with(run.initial, e) for e in (spelled, spelled._replace(x=x, t=t))
    ]
    assert errors[0] == errors[1]


@pytest.mark.parametrize("causal", [True, False])
def test_a_later_token_never_changes_an_earlier_answer(causal):
    model = stirred(transformer(reversing(steps=11), causal=causal)).model
    x = np.random.default_rng(0).normal(size=(2, 11, 5))
    x[1, :7] = x[0, :7]
    one, other = (model.outputs(row.reshape(1, -1)).reshape(11, 5) for row in x)
    assert np.array_equal(one[:7], other[:7]) == causal
    assert not np.allclose(one[7:], other[7:])


def test_a_view_can_read_each_stage_of_attention():
    run = stirred(transformer(causal=True))
    trace = run.model.trace(run.setup.examples.x[:3])
    kept, x = run.model.kept(2, trace), trace.a[1].reshape(3, 4, 8)
    for name, array in ("queries", "query"), ("keys", "key"), ("values", "value"):
        assert kept[name] == pytest.approx(x @ run.model.arrays(2)[f"{array}_weights"].T)
    score = kept["queries"][1, 3, 4:] @ kept["keys"][1, 2, 4:] / 2
    assert kept["scores"][1, 1, 3, 2] == pytest.approx(score)
    assert kept["softmax"][1, 1, 0].tolist() == [1, 0, 0, 0]


def test_it_learns_saves_resumes_and_rewinds_bit_for_bit(tmp_path):
    early = trained(transformer(reversing(200), 16, batch_size=16), 5)
    run = trained(reshaping.with_block(trained(early, 10), 6, heads=4), 25)
    assert run.answers.train_error < 0.01
    assert not diagnose(run)
    run = trained(reshaping.with_layer(run, 2, silenced_heads=[0]), 2)
    files.save(run, tmp_path / "a.nnviz")
    again = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(again, 3).state.parameters, trained(run, 3).state.parameters)
    assert np.array_equal(rewound(again, 5).state.parameters, early.state.parameters)


@pytest.fixture(scope="module")
def learned():
    return trained(transformer(reversing(200), 16, batch_size=16), 30)


def skips_of(run):
    return [layer.skip for layer in run.setup.layers]


def test_a_block_that_is_added_in_mid_run_changes_no_answer(learned):
    for place in 1, 6:
        deeper = reshaping.with_block(learned, place)
        assert deeper.answers.outputs == pytest.approx(learned.answers.outputs, abs=1e-12)
        assert trained(deeper, 1).model.weights(place + 1).any()


def test_skips_stay_right_as_layers_come_and_go(learned):
    extra = Layer.of(neurons=16, activation="linear", reads="each")
    inside = reshaping.arranged(learned, [0, 1, extra, *range(2, 7)])
    assert skips_of(inside) == [0, 0, 0, 3, 0, 0, 3, 0]
    assert inside.answers.outputs == pytest.approx(learned.answers.outputs, abs=1e-9)
    assert skips_of(reshaping.arranged(learned, [0, extra, *range(1, 7)]))[3] == 2
    assert skips_of(reshaping.arranged(learned, [0, 2, 4, 5, 6])) == [0, 1, 0, 2, 0]
    assert skips_of(reshaping.arranged(learned, [0, 3, 4, 5, 1, 2, 6])) == [0, 0, 0, 3, 0, 2, 0]
    assert skips_of(reshaping.arranged(learned, [0, 4, 1, 2, 3, 5, 6])) == [0, 0, 0, 2, 0, 5, 0]


def test_the_stream_keeps_one_width(learned):
    wider = reshaping.with_layer(learned, 0, neurons=20)
    assert [shape[1] for shape in wider.setup.net.shapes] == [5, 20, 20, 20, 20, 64, 20, 5]
    assert np.array_equal(wider.model.weights(0)[:16], learned.model.weights(0))
    assert trained(wider, 30).answers.train_error < 0.05
    narrower = reshaping.without_neuron(reshaping.with_layer(learned, 2, heads=1), 5, 3)
    assert np.array_equal(narrower.model.weights(0), np.delete(learned.model.weights(0), 3, axis=0))


def test_positions_and_the_mask_are_switched_with_the_weights_kept(learned):
    for k, change in (0, {"positions": False}), (2, {"causal": True}):
        changed = reshaping.with_layer(learned, k, **change)
        assert changed.answers.train_error > 10 * learned.answers.train_error
        for n in range(7):
            for name, array in changed.model.arrays(n).items():
                assert array == pytest.approx(learned.model.arrays(n)[name], abs=1e-12)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"kind": "attention", "heads": 2}, {}], "2 heads cannot share 5 channels"),
        ([{"kind": "attention", "silenced_heads": [1]}, {}], "no head 1"),
        ([{"kind": "attention", "neurons": 3}, {}], "An attention layer has no 'neurons'"),
        ([{"kind": "block", "haeds": 2}, {}], r"layers\[0\].*Did you mean 'heads'"),
        ([{"kind": "block"}, {"biases": [1]}], r"layers\[1\].biases should have 20"),
        ([{}, {"kind": "embed"}, {}], "Layer 2 does not fit. An embed layer needs a row of steps"),
        ([{}, {"reads": "last"}], "reads last needs a row of steps"),
        ([{"neurons": 20, "skip": 1}, {}], "add 4 × 5 numbers to its own 20"),
        ([{"kind": "norm", "skip": 2}, {}], "past the first layer"),
        ([EACH | {"skip": 1}], "gives probabilities cannot have a skip"),
    ],
)
def test_what_does_not_fit_is_refused(layers, message):
    with pytest.raises(InputError, match=message):
        typed(reversing(), layers)
