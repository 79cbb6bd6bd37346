import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import regression, sequence, typed

import nnviz
from nnviz.engine import routes
from nnviz.engine.model import Model
from nnviz.experiment import edits, files, reshaping, saved_run, trainer, transfer
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import rewound, trained
from nnviz.experiment.undo import UndoStep, Work
from nnviz.insight import landscape
from nnviz.insight.backtest import _trained_copy
from nnviz.insight.changes import network_changes
from nnviz.insight.doctor import diagnose
from nnviz.insight.lesson import LessonStep
from nnviz.problems import InputError
from nnviz.schema import pack

LAST = {"neurons": 2, "activation": "linear"}
CONV = {"kind": "conv", "filters": 3, "size": 3, "activation": "tanh"}
POOL = {"kind": "pool", "size": 2}
PICTURES, STEPS = regression(inputs=128, shape=[8, 8, 2]), regression(inputs=8, shape=[4, 2])
# The first layer of each is the one that grows.
NETWORKS = {
    "dense": (regression(), [(3, "tanh"), (3, "relu"), LAST]),
    "conv, dense": (PICTURES, [CONV, POOL, LAST]),
    "conv, conv": (PICTURES, [CONV, POOL, CONV | {"padding": 1}, LAST]),
    "rnn": (STEPS, [{"kind": "rnn", "neurons": 3}, {"kind": "lstm", "neurons": 2}, LAST]),
    "lstm": (STEPS, [{"kind": "lstm", "neurons": 3}, LAST]),
}


@pytest.fixture
def plain(monkeypatch):
    """Each set of kinds would take seconds to compile."""
    monkeypatch.setattr(routes, "always_plain", True)


def start(**training):
    return typed(regression(), [(3, "tanh"), LAST], batch_size=10, **training)


def outputs(run):
    return run.model.outputs(run.setup.examples.x)


def distance(one, other):
    return np.abs(outputs(one) - outputs(other)).max()


def widened(run, count):
    key = "filters" if run.setup.layers[0].kind == "conv" else "neurons"
    return reshaping.with_layer(run, 0, **{key: count})


def bits(run):
    return run.epoch, run.setup.layers, run.state.parameters.tobytes(), run.state.memory.tobytes()


def reopened(run, folder):
    files.save(run, folder / "run.nnviz")
    return files.load(folder / "run.nnviz")


@pytest.mark.parametrize("name", NETWORKS)
def test_a_new_neuron_changes_no_answer_and_then_learns(plain, name):
    old = trained(typed(*NETWORKS[name]), 5)
    new = widened(old, 5)
    anywhere = np.random.default_rng(0).normal(0, 3, (50, old.setup.sizes[0]))
    assert np.abs(new.model.outputs(anywhere) - old.model.outputs(anywhere)).max() < 1e-12
    assert new.epoch == 5
    assert (trained(new, 3).model.weights(0) != new.model.weights(0)).all()
    undone = reshaping.without_neuron(reshaping.without_neuron(new, 0, 3), 0, 3)
    assert bits(undone) == bits(old)


@pytest.mark.parametrize("name", ["dense", "conv, dense", "lstm"])
def test_a_deleted_neuron_is_replaced_by_its_average(plain, name):
    old = trained(typed(*NETWORKS[name]), 5)
    if name == "lstm":  # What it tells the others within its own layer is simply lost.
        places = Model(old.setup.net, np.arange(len(old.initial))).arrays(0)["recurrent_weights"]
        old = edits.with_parameters(old, places[:, 1], np.zeros(12))
    new, k, x = reshaping.without_neuron(old, 0, 1), 1 + name.count("conv"), old.setup.examples.x
    inputs = old.model.trace(x).a[k - 1].reshape(-1, 3).copy()
    inputs[:, 1] = inputs[:, 1].mean()
    sums = inputs.reshape(len(x), -1) @ old.model.weights(k).T + old.model.biases(k)
    assert new.model.trace(x).z[k] == pytest.approx(sums, abs=1e-12)


def test_silence_stays_with_its_neuron():
    run = edits.with_layer(trained(start(), 5), 0, silenced=(0, 2))
    assert widened(run, 4).setup.layers[0].silenced == (0, 2)
    assert widened(run, 2).setup.layers[0].silenced == (0,)
    without = reshaping.without_neuron(run, 0, 0)
    assert without.setup.layers[0].silenced == (1,)
    assert distance(without, run) < 1e-12


def test_new_neurons_are_never_copies_even_from_a_start_of_zeros():
    run = widened(trained(start(init="zero"), 5), 4)
    run = widened(reshaping.without_neuron(run, 0, 0), 4)
    third, fourth = run.model.weights(0)[2:]
    assert (third != fourth).all()
    assert third.all()


def test_adam_remembers_the_old_weights_and_takes_no_leap_with_the_new():
    old = trained(start(optimizer="adam", learning_rate=0.001), 400)
    new = widened(old, 4)
    for was, now in zip(old.state.memory, new.state.memory, strict=True):
        kept = Model(new.setup.net, now[:-1]).weights(1)[:, :3]
        assert np.array_equal(kept, Model(old.setup.net, was[:-1]).weights(1))
        assert was[-1] == now[-1] > 0.5
    steps = np.abs(trained(new, 4).state.parameters - new.state.parameters) / 12
    assert steps.max() < 2 * 0.001


@pytest.mark.parametrize(
    ("activation", "most"),
    [("linear", 1e-12), ("relu", 1e-12), ("satlins", 1e-12), ("tanh", 0.06), ("sigmoid", 0.02)],
)
def test_a_new_layer_hands_on_what_it_is_given(activation, most):
    old = trained(start(), 100)
    new = reshaping.arranged(old, [0, Layer(neurons=5, activation=activation), 1])
    assert distance(new, old) < most
    assert trained(new, 100).answers.train_error < old.answers.train_error


def test_a_narrow_layer_keeps_what_the_next_one_uses():
    old = trained(start(), 100)
    new = reshaping.arranged(old, [0, Layer(neurons=2, activation="linear"), 1])
    assert distance(new, old) < 1e-12


def test_a_new_conv_layer_hands_on_its_picture(plain):
    old = trained(typed(*NETWORKS["conv, dense"]), 5)
    added = Layer.of(**CONV | {"filters": 4, "padding": 1, "activation": "relu"})
    assert distance(reshaping.arranged(old, [0, added, 1, 2]), old) < 1e-12
    assert distance(reshaping.with_layer(old, 0, size=5, padding=1), old) < 1e-12


def test_without_a_layer_the_next_is_the_best_straight_fit():
    old = trained(start(), 100)
    new, x = reshaping.arranged(old, [1]), np.column_stack([old.setup.examples.x, np.ones(25)])
    assert outputs(new) == pytest.approx(x @ np.linalg.lstsq(x, outputs(old))[0])
    assert "layer 1 were fitted" in new.events[-1].note


def test_a_fit_that_is_exact_only_on_its_own_rows_is_not_called_exact(monkeypatch):
    monkeypatch.setattr(transfer, "MOST_ROWS", 4)
    assert "moved the outputs" in reshaping.arranged(trained(start(), 100), [1]).events[-1].note


def test_the_note_gives_the_largest_move_of_an_average_row():
    old = trained(start(), 100)
    new = reshaping.arranged(old, [1])
    moves = np.abs(outputs(new) - outputs(old))
    assert f"move averages {moves.max(axis=1).mean():.2g}." in new.events[-1].note


def test_what_cannot_be_kept_is_said(plain):
    old = trained(typed(*NETWORKS["conv, conv"]), 2)
    assert "layer 2 no longer fit" in reshaping.arranged(old, [1, 2, 3]).events[-1].note
    old = trained(typed(regression(), [(3, "tanh"), {"kind": "norm"}, LAST]), 20)
    new = widened(old, 4)
    assert np.array_equal(new.model.weights(1)[:3], old.model.weights(1))
    assert "moved the outputs" in new.events[-1].note


def test_another_activation_keeps_every_weight_and_reset_starts_afresh():
    old = trained(start(), 20)
    new = reshaping.with_layer(old, 0, activation="relu")
    assert (new.epoch, list(new.state.parameters)) == (20, list(old.state.parameters))
    new = trained(widened(new, 4), 5)
    fresh = edits.with_layer(start(), 0, activation="relu", neurons=4)
    assert bits(edits.reset(new)) == bits(fresh)
    assert bits(reshaping.with_layer(start(), 0, activation="relu", neurons=4)) == bits(fresh)
    assert not reshaping.with_layer(old, 0, bias="off").model.biases(0).any()


def test_a_network_that_blew_up_can_be_changed():
    run = trained(typed(regression(), [(3, "linear"), LAST], optimizer="sgd", learning_rate=3))
    assert run.diverged
    for order in [1], [0, Layer(), 1]:
        assert np.isfinite(reshaping.arranged(run, order).state.parameters).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_stuck_ring_escapes_with_two_more_neurons(seed):
    stuck = trained(edits.new_weights(widened(files.example("ring"), 2), seed))
    rows = stuck.setup.data.train_rows
    assert stuck.answers.accuracy(rows) < 0.9
    assert trained(widened(stuck, 4), stuck.epoch).answers.accuracy(rows) >= 0.98


def deleted(run):
    return run if reshaping.why_it_stays(run.setup, 0) else reshaping.without_neuron(run, 0, 0)


CHANGES = {
    "widen": lambda run: widened(run, run.setup.layers[0].neurons + 3),
    "delete": deleted,
    "deepen": reshaping.with_one_more_layer,
    "remove": lambda run: reshaping.arranged(run, range(len(run.setup.layers))[-2:]),
    "activation": lambda run: reshaping.with_layer(run, 0, activation="elu"),
    "weight": lambda run: edits.with_parameters(
        run, np.array([len(run.initial) - 1]), np.array([0.5])
    ),
    "momentum": lambda run: edits.with_training(run, optimizer="momentum"),
}
moves = st.tuples(
    st.sampled_from([0, 1, 7, 300]),
    st.just(1.0) | st.floats(0, 1),
    st.booleans(),
    st.sampled_from(list(CHANGES)),
)


def with_dropout_and_a_schedule():
    run = start(schedule="cosine", warmup=5, epochs=1000)
    return edits.with_layer(run, 0, dropout=0.2)


def stopped_at(epoch, script):
    """A run that never went further than `epoch`, never went back and was never saved."""
    run = with_dropout_and_a_schedule()
    for when, change in script:
        if when <= epoch:
            run = CHANGES[change](trained(run, when - run.epoch))
    return trained(run, epoch - run.epoch)


@pytest.mark.parametrize("few_keyframes", [False, True])
@settings(max_examples=10)
@given(moves=st.lists(moves, min_size=1, max_size=5))
def test_with_dropout_a_schedule_and_new_shapes_every_epoch_comes_back_bit_for_bit(
    tmp_path_factory, few_keyframes, moves
):
    folder, script = tmp_path_factory.mktemp("reshaped"), [(10, "widen")]
    with pytest.MonkeyPatch.context() as patch:
        if few_keyframes:  # As for a large network.
            patch.setattr(trainer, "KEYFRAMES", 4)
            patch.setattr(saved_run, "SAVED_KEYFRAME_BYTES", 1000)
        run = stopped_at(10, script)
        for epochs, share, saves, change in moves:
            run = trained(run, epochs)
            run = rewound(run, int(share * run.furthest))
            run = reopened(run, folder) if saves else run
            if (changed := CHANGES[change](run)) is not run:
                script = [*(line for line in script if line[0] <= run.epoch), (run.epoch, change)]
            run = changed
        run = trained(run, 20)
        opened, whole = reopened(run, folder), run.history.records
        marks = [max(when + offset, 0) for when, _ in script for offset in (1, 0, -1)]
        for epoch in *marks, *marks[::-1], 0:
            run, opened = rewound(run, epoch), rewound(opened, epoch)
            assert bits(run) == bits(opened) == bits(stopped_at(epoch, script))
        end = run.furthest + 5
        replayed = trained(reopened(run, folder), end)
    assert bits(replayed) == bits(stopped_at(end, script))
    assert np.array_equal(replayed.history.records[: len(whole)], whole, equal_nan=True)


def grown(neurons=4):
    """Wider at epoch 10, and deeper at 20."""
    run = trained(widened(trained(start(), 10), neurons), 10)
    return trained(reshaping.with_one_more_layer(run), 10)


@pytest.mark.parametrize("neurons", [4, 30])
def test_traces_and_gradients_follow_their_weights_and_layers(neurons):
    run = grown(neurons)
    for epoch in 5, 15, 25:
        then = rewound(run, epoch)
        [traces] = then.past.traces([epoch])
        assert np.array_equal(traces, then.state.parameters[then.past.traced])
    first, before = trained(start(), 10), rewound(run, 15).past
    assert np.array_equal(run.history.gradient_sizes[:11, [0, 2]], first.history.gradient_sizes)
    assert np.isnan(run.history.gradient_sizes[:21, 1]).all()
    [traces] = before.traces([9])
    widened_then = widened(rewound(run, 9), neurons).state.parameters[before.traced]
    assert np.array_equal(traces[~np.isnan(traces)], widened_then[~np.isnan(traces)])
    assert np.count_nonzero(~np.isnan(traces)) == len(first.initial)
    assert list(network_changes(run)) == [10, 20]
    assert network_changes(run)[10] == f"3 neurons → {neurons} neurons"


@pytest.mark.parametrize("neurons", [4, 30])
def test_the_landscape_and_the_doctor_see_the_shape_on_screen(neurons):
    for epoch, span in (5, [0, 9]), (10, [10, 19]), (30, [20, 30]):
        run = rewound(grown(neurons), epoch)
        path = next(filter(None, landscape.survey(run))).path
        assert path.epochs[0] == span[0]
        assert path.epochs[-1] <= span[1]
        for at, point in zip(path.epochs, path.points, strict=True):
            assert np.array_equal(point, rewound(run, int(at)).state.parameters)
    assert not {finding.code for finding in diagnose(run)} & {"symmetric", "restarting"}


def test_python_sees_each_epoch_in_its_own_shape(tmp_path):
    files.save(grown(), tmp_path / "run.nnviz")
    run = nnviz.load(tmp_path / "run.nnviz")
    assert [w.shape for w in run.at(9).weights] == [(3, 3), (2, 3)]
    assert [w.shape for w in run.at(9).at(20).weights] == [(4, 3), (4, 4), (2, 4)]
    assert list(run.history["epoch"]) == list(range(31))


def test_undo_holds_on_to_the_weights_from_before():
    old = trained(start(), 10)
    assert UndoStep.between("", Work(old, ""), Work(deleted(old), "")).is_only_copy


def test_a_lesson_can_keep_the_weights_or_start_afresh():
    old, layers = trained(start(), 10), [{"neurons": 5}, {"activation": "linear"}]
    assert bits(LessonStep.of(text="", reshape=layers).applied(old)) == bits(widened(old, 5))
    assert LessonStep.of(text="", layers=layers).applied(old).epoch == 0


def test_a_backtest_does_not_borrow_weights_that_have_seen_the_future():
    def copy_of(ending):
        task = sequence([*np.sin(np.arange(30)), *ending], window=3, scaling="none")
        run = typed(task | {"test_fraction": 0}, [(3, "tanh"), (1, "linear")])
        steps = _trained_copy(trained(widened(trained(run, 10), 4), 10), run.setup.task, 15)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            return end.value

    one, other = copy_of([0.5] * 5), copy_of([-0.5] * 5)
    assert bits(one) == bits(other)
    assert (one.epoch, one.setup.sizes) == (20, (3, 4, 1))


DAMAGE = [
    lambda run, stage: stage.update(reshaped=None),
    lambda run, stage: stage.update(epoch=11),
    lambda run, stage: stage.update(layers=None),
    lambda run, stage: stage.update(places=pack(np.array([26.0])), values=pack(np.ones(1))),
    lambda run, stage: stage["reshaped"].update(state=run["keyframes"][0] | {"epoch": 10}),
    lambda run, stage: stage["reshaped"]["state"].update(memory=pack(np.ones((2, 21)))),
    lambda run, stage: stage["reshaped"].update(traced=pack(np.arange(1.0, 27))),
    lambda run, stage: stage["reshaped"].update(columns=pack(np.arange(28.0))),
    lambda run, stage: stage["reshaped"].update(columns=pack(np.full(28, 5.0))),
    lambda run, stage: stage["reshaped"].update(columns=pack(np.arange(28.0) + 1e9)),
    lambda run, stage: run["stages"][0].update(reshaped=stage["reshaped"]),
    lambda run, stage: run.update(keyframes=[run["keyframes"][0] | {"epoch": n} for n in (0, 10)]),
    lambda run, stage: run["state"].update(epoch=15),
    lambda run, stage: run.update(history=pack(np.zeros((1, 26)))),
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_saved_change_of_shape_that_does_not_fit_is_refused(tmp_path, damage):
    path = tmp_path / "run.nnviz"
    files.save(grown(), path)
    content = json.loads(path.read_text())
    damage(content["run"], content["run"]["stages"][1])
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="does not fit"):
        files.load(path)
