"""Schedules, warm-up and clipping."""

import numpy as np
import pytest
from making import regression, typed

from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.trainer import rewound, trained

# The first layer's weights, from PyTorch 2.13 in float64: LinearLR for the warm-up, then StepLR,
# ExponentialLR or CosineAnnealingLR, with clip_grad_norm_ and weight_decay.
PYTORCH = [
    ("step", "sgd", [0.167686692, -0.003029193, 1.436950768, -0.140737576]),
    ("exponential", "momentum", [-0.62778634, 0.733781384, 3.005998031, -0.823314575]),
    ("cosine", "adam", [-0.049601284, 0.149178713, 1.736138399, -0.203831399]),
]
LAYERS = [{"neurons": 4, "dropout": 0.2}, {}]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(("schedule", "optimizer", "weights"), PYTORCH)
def test_pytorch(schedule, optimizer, weights):
    task = regression() | {"inputs": [[0, 1], [1, 0.5], [-1, 2], [2, -1]], "targets": [1, -2, 3, 0]}
    layers = [
        {"weights": [[0.5, -0.3], [0.8, 0.2]], "biases": [0.1, -0.1]},
        {"weights": [[1, -1.5]], "biases": [0.2]},
    ]
    chosen = {"learning_rate": 0.1, "batch_size": 2, "order": "fixed", "l2": 0.1, "epsilon": 1e-30}
    chosen |= {"schedule": schedule, "optimizer": optimizer, "warmup": 3, "epochs": 12, "clip": 5}
    run = trained(typed(task, layers, **chosen))
    assert run.model.weights(0).ravel() == pytest.approx(weights, abs=1e-6)  # It clips to 5 − 1e-6.


@pytest.mark.usefixtures("route")
def test_clipping_counts_only_what_can_move():
    layers = [{"frozen": True}, {"bias": "off"}]
    run = typed(regression(), layers, optimizer="sgd", learning_rate=1, clip=0.01, l2=0)
    step = trained(run, 1).state.parameters - run.initial
    assert np.linalg.norm(step) == pytest.approx(0.01)


@pytest.mark.parametrize("schedule", ["step", "exponential", "cosine"])
def test_past_its_end_a_schedule_goes_on_at_a_hundredth(schedule):
    chosen = typed(regression(), schedule=schedule, learning_rate=2, epochs=10).setup.training
    assert [chosen.rate_at(epoch) for epoch in (0, 10, 17, 10**15)] == [2, 0.02, 0.02, 0.02]


@pytest.mark.parametrize("epochs", [5, 90])
def test_another_stop_changes_neither_the_past_nor_the_known_future(tmp_path, epochs):
    start = typed(regression(), LAYERS, schedule="cosine", epochs=30, warmup=2)
    run = edits.with_training(rewound(trained(start, 20), 10), epochs=epochs)
    assert (run.events, run.furthest) == ((), 20)
    files.save(run, tmp_path / "run.nnviz")
    for same in run, files.load(tmp_path / "run.nnviz"), edits.reset(run):
        replayed = trained(same.arrived_at(same.keyframes[0]), 40)
        assert np.array_equal(replayed.state.parameters, trained(start, 40).state.parameters)


def test_before_training_the_schedule_follows_the_stop():
    start = typed(regression(), LAYERS, schedule="cosine", epochs=30)
    run = edits.with_training(start, epochs=60)
    assert run.setup.training.rate_schedule.length == 60
    assert run.state is not start.state  # Or the window's trainer would go on with the old rule.


@pytest.mark.usefixtures("route")
def test_the_recorded_gradient_is_the_errors_alone():
    run = typed(regression(), [(4, "tanh"), {}], l2=5, l1=1, clip=0.001, batch_size=None)
    examples = run.setup.examples
    gradient = run.model.backpropagate(run.setup.backpropagation, examples.x, examples.t)[1]
    sizes = [np.sqrt(np.mean(gradient.parameters[run.setup.net.places(k)] ** 2)) for k in (0, 1)]
    assert trained(run, 1).history.gradient_sizes[-1] == pytest.approx(sizes)


@pytest.mark.usefixtures("route")
def test_saving_and_rewinding_are_exact_with_dropout_a_schedule_and_a_new_shape(tmp_path):
    start = typed(regression(), LAYERS, schedule="exponential", warmup=4, clip=1, batch_size=7)
    grown = reshaping.with_layer(trained(start, 10), 0, neurons=6)
    assert grown.epoch == 10
    files.save(trained(grown, 5), tmp_path / "run.nnviz")
    run = trained(files.load(tmp_path / "run.nnviz"), 15)
    for epoch, straight in (
        (30, trained(grown, 20)),
        (13, trained(grown, 3)),
        (7, trained(start, 7)),
    ):
        state = rewound(run, epoch).state
        assert state.parameters.tobytes() == straight.state.parameters.tobytes()
        assert state.memory.tobytes() == straight.state.memory.tobytes()
