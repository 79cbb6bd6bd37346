import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import regression, typed

from nnviz import cli
from nnviz.experiment import edits, files, saved_run, trainer
from nnviz.experiment.trainer import trained
from nnviz.problems import InputError
from nnviz.schema import pack

CHANGES = {
    "rate": lambda run: edits.with_training(run, learning_rate=0.003),
    "momentum": lambda run: edits.with_training(run, optimizer="momentum", batch_size=3),
    "adam": lambda run: edits.with_training(run, optimizer="adam", l2=0.01),
    "order": lambda run: edits.with_training(run, order="one_at_a_time", repeats=3),
    "weight": lambda run: edits.with_parameters(run, np.array([1]), np.array([0.5])),
    "weights": lambda run: edits.with_parameters(run, np.array([4, 1]), np.array([-1.0, 0.25])),
    "freeze": lambda run: edits.with_layer(run, 0, frozen=not run.setup.layers[0].frozen),
    "silence": lambda run: edits.with_layer(run, 0, silenced=(1,)),
    "dropout": lambda run: edits.with_layer(run, 0, dropout=0.3),
    "schedule": lambda run: edits.with_training(run, schedule="cosine", warmup=3, clip=0.5),
    "add": lambda run: edits.with_point(run, [0.1, 0.2, 0.3], [0.5, -0.5]),
    "erase": lambda run: edits.without_points(run, [0]),
}


def start():
    return typed(regression(), [(3, "tanh"), (2, "linear")], batch_size=10)


def rewound(run, epoch):
    run = run.on_the_way_to(epoch)
    return trained(run, epoch - run.epoch)


def stopped_at(epoch, script):
    """A run that never went further than `epoch`, and never went back."""
    run = start()
    for when, change in script:
        if when <= epoch:
            run = CHANGES[change](trained(run, when - run.epoch))
    return trained(run, epoch - run.epoch)


def with_line(script, epoch, change):
    """A change drops the future, but for its changes to the data, which are made now."""
    brought = [what for when, what in script if when > epoch and what in ("add", "erase")]
    is_done = change == "erase" and "erase" in brought  # The first row on screen has gone already.
    now = brought if is_done else [*brought, change]
    return [*(line for line in script if line[0] <= epoch), *((epoch, what) for what in now)]


def bits(run):
    return run.epoch, run.state.parameters.tobytes(), run.state.memory.tobytes()


def reopened(run, folder):
    files.save(run, folder / "run.nnviz")
    return files.load(folder / "run.nnviz")


# Each move trains, rewinds by a share of the run, perhaps saves and opens, and makes a change.
moves = st.tuples(
    st.sampled_from([0, 1, 7, 300, 1100]),
    st.just(1.0) | st.floats(0, 1),
    st.booleans(),
    st.sampled_from(list(CHANGES)),
)


@pytest.mark.parametrize("few_keyframes", [False, True])
@given(moves=st.lists(moves, max_size=5), shares=st.lists(st.floats(0, 1), max_size=3))
def test_any_epoch_is_bit_for_bit_a_run_stopped_there(
    tmp_path_factory, few_keyframes, moves, shares
):
    folder, run, script = tmp_path_factory.mktemp("rewind"), start(), []
    with pytest.MonkeyPatch.context() as patch:
        if few_keyframes:  # As for a large network.
            patch.setattr(trainer, "KEYFRAMES", 4)
            patch.setattr(saved_run, "SAVED_KEYFRAME_BYTES", 1000)
        for epochs, share, saves, change in moves:
            run = trained(run, epochs)
            run = rewound(run, int(share * run.furthest))
            run = reopened(run, folder) if saves else run
            if (changed := CHANGES[change](run)) is not run:
                script = with_line(script, run.epoch, change)
            run = changed
        run = trained(run, 50)
        opened = reopened(run, folder)
    marks = [max(when + offset, 0) for when, _ in script for offset in (-1, 0, 1)]
    for epoch in [*(int(share * run.furthest) for share in shares), *marks, run.furthest, 0]:
        epoch = min(epoch, run.furthest)
        run, opened = rewound(run, epoch), rewound(opened, epoch)
        assert bits(run) == bits(opened) == bits(stopped_at(epoch, script))


@pytest.mark.parametrize("epoch", [0, 20])
@pytest.mark.parametrize("first", ["rate", "weight"])
def test_the_abandoned_future_outlives_more_changes_and_a_save(tmp_path, epoch, first):
    old = trained(start(), 50)
    run = CHANGES["weights"](CHANGES["momentum"](CHANGES[first](rewound(old, epoch))))
    run = reopened(trained(run, 5), tmp_path)
    assert run.furthest == epoch + 5
    assert np.array_equal(run.abandoned.train_errors, old.history.train_errors)


@pytest.mark.parametrize("records", [np.empty((0, 3)), np.ones(3), np.full((2, 3), np.nan)])
def test_a_damaged_abandoned_future_is_refused(tmp_path, records):
    path = tmp_path / "run.nnviz"
    files.save(trained(start(), 3), path)
    content = json.loads(path.read_text())
    content["run"]["abandoned"] = pack(records)
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="abandoned future"):
        files.load(path)


def test_a_drag_is_one_event():
    run = trained(start(), 5)
    for value in range(100):
        run = edits.with_parameters(run, np.array([value % 2]), np.array([value / 100]))
    [event] = run.events
    assert list(event.values) == list(run.state.parameters[:2]) == [0.98, 0.99]


def test_the_command_line_rewinds(tmp_path, capsys):
    script, source, out = [(30, "rate")], tmp_path / "run.nnviz", tmp_path / "out.nnviz"
    files.save(stopped_at(80, script), source)

    def train(*options):
        assert cli.main(["train", str(source), *options, "-o", str(out)]) == 0
        return files.load(out)

    back = train("--rewind", "45", "--epochs", "0")
    assert (bits(back), back.furthest) == (bits(stopped_at(45, script)), 80)
    assert bits(train("--rewind", "10", "--epochs", "25")) == bits(stopped_at(35, script))
    assert bits(train("--rewind", "0")) == bits(stopped_at(500, script))
    assert cli.main(["train", str(source), "--rewind", "81"]) == 2
    assert "this run reached 80" in capsys.readouterr().err
    assert cli.main(["train", str(source), "--rewind", "5", "--seed", "3"]) == 2
