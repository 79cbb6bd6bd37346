"""A run's stopping point, record and pins stay true through pauses, files and other processors."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import regression, sequence, survey, typed

from nnviz import cli
from nnviz.data import task_cells
from nnviz.data.difference import Difference
from nnviz.data.tasks import RegressionTask
from nnviz.engine import routes
from nnviz.experiment import edits, files, pins, saved_run
from nnviz.experiment.trainer import Stop, rewound, slices, stopping_point, trained
from nnviz.export import csv_files
from nnviz.problems import InputError

LAYERS = [(8, "tanh"), (2, "linear")]


def reopened(run, folder):
    files.save(run, folder / "run.nnviz")
    return files.load(folder / "run.nnviz")


def played(run, pauses, end):
    """As Play does it, with a pause at each of these epochs. It gives up at `end`."""
    for pause in *pauses, end:
        stop = stopping_point(run)
        for run in slices(run, stop._replace(epoch=min(stop.epoch, pause))):  # noqa: B007, B020
            pass
        if run.epoch < pause:
            break
    return run


def test_a_pause_does_not_change_where_a_target_error_stops():
    start = typed(regression(), LAYERS, batch_size=2, learning_rate=0.01, epochs=5000)
    run, errors = trained(start, 1024), {}
    while run.epoch < 1400:
        run = trained(run, 1)
        errors[run.epoch] = run.answers.train_error
    # An epoch that is not recorded, and is better than all those before it.
    lows = [e for e in errors if e % 2 and errors[e] < run.history.until(e).train_errors.min()]
    start = edits.with_training(start, target_error=errors[lows[0]] * 1.000001)
    stop = played(start, [], 6000).epoch
    assert lows[0] < stop < 5000
    assert played(start, [lows[0]], 6000).epoch == stop
    # Play goes on from there without end, though the error rises above its target again.
    assert played(trained(start), range(stop + 1, stop + 50), 6000).epoch == 6000


def test_a_pause_does_not_change_where_patience_stops(tmp_path):
    task = regression(60, validation_fraction=0.4)
    start = typed(task, LAYERS, batch_size=2, learning_rate=0.05, patience=5, epochs=500)
    whole = played(start, [], 600)
    errors = whole.history.validation_errors
    assert (whole.epoch, whole.furthest) == (1 + errors[1:].argmin(), whole.epoch + 5)
    paused = played(start, range(1, 600), 600)
    assert (paused.epoch, paused.furthest) == (whole.epoch, whole.furthest)
    assert not reopened(whole, tmp_path).is_rewound
    assert rewound(whole, whole.epoch - 1).final_epoch == whole.epoch
    assert played(whole, range(whole.epoch + 1, 100), 600).epoch == 600


def test_when_to_stop_is_no_change_in_mid_run(tmp_path):
    run = edits.with_training(trained(typed(regression(), LAYERS), 20), learning_rate=0.02)
    run = edits.with_training(rewound(trained(run, 30), 10), epochs=40, target_error=1e-9)
    assert ([event.epoch for event in run.events], run.furthest) == ([20], 50)
    assert trained(rewound(reopened(run, tmp_path), 0)).epoch == 40


def test_on_another_processor_the_record_is_true_of_the_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_run, "SAVED_KEYFRAME_BYTES", 20_000)
    saved = trained(typed(regression(), LAYERS, batch_size=2, learning_rate=0.05), 303)
    opened, route_for = reopened(saved, tmp_path), routes.route_for

    def with_other_rounding(*chosen):
        usual = route_for(*chosen)

        def train(net, rule, *rest):
            rule = rule._replace(learning_rate=rule.learning_rate * 1.001)
            return usual.train(net, rule, *rest)

        return usual._replace(train=train)

    monkeypatch.setattr(routes, "route_for", with_other_rounding)
    run, drifted = rewound(opened, 0), 0
    while run.epoch < 303:
        run = trained(run, 1)
        last_row = csv_files.history(run).decode().splitlines()[-1].split(",")
        assert float(last_row[1]) == pytest.approx(run.answers.train_error, rel=1e-9)
        drifted += run.history.train_errors[run.epoch] != saved.history.train_errors[run.epoch]
    assert drifted > 200
    assert np.array_equal(run.state.parameters, saved.state.parameters)
    # Even a file that is saved at an earlier epoch still has the trained network.
    early = reopened(rewound(opened, 100), tmp_path)
    *_, ended = slices(early, Stop(303))
    assert np.array_equal(ended.state.parameters, saved.state.parameters)


def test_pins_share_the_table_in_a_file_and_in_memory(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(6000, 20))
    run = edits.new_run(RegressionTask.of(inputs=inputs, targets=inputs[:, :1]))
    files.save(trained(run, 1), tmp_path / "alone.nnviz")
    for change in (
        lambda run: run,
        lambda run: edits.with_training(run, learning_rate=0.001),
        lambda run: edits.with_task_settings(run, scaling="minmax"),
        lambda run: edits.with_task(run, task_cells.with_cell(run.setup.task, 3, 3, "")),
        lambda run: edits.with_point(run, [1.0] * 20, 1.0),
        lambda run: edits.with_task(run, task_cells.without_rows(run.setup.task, [5, 4000])),
        lambda run: edits.with_task(run, task_cells.without_column(run.setup.task, 7)),
    ):
        run = pins.pinned(trained(change(run), 1))
    with pytest.raises(InputError, match="7 runs are pinned already"):
        pins.pinned(trained(run, 1))
    opened = reopened(run, tmp_path)
    sizes = [(tmp_path / name).stat().st_size for name in ("alone.nnviz", "run.nnviz")]
    assert sizes[1] < 2.5 * sizes[0]  # The table is there twice: with that column, and without.
    for pin, before in zip(opened.pins, run.pins, strict=True):
        assert (pin.name, pin.run.setup.task) == (before.name, before.run.setup.task)
        ends = [trained(rewound(one.run, 0), 3).state.parameters for one in (pin, before)]
        assert np.array_equal(*ends)
    assert opened.pins[0].run.setup.data is opened.pins[1].run.setup.data
    assert opened.pins[-1].run.setup.data is opened.setup.data


def test_the_command_line_keeps_pins(tmp_path):
    files.save(pins.pinned(trained(typed(regression()), 3)), path := tmp_path / "run.nnviz")
    assert cli.main(["train", str(path), "--seed", "5", "-o", str(path)]) == 0
    assert [(pin.name, pin.run.epoch) for pin in files.load(path).pins] == [("A", 3)]


@pytest.mark.parametrize(
    "stretches", [[[0, 1e15]], [[0, 1e90]], [[99, 3]], [1, 2], [], [[0, -1]], [[None, 1]]]
)
def test_a_damaged_pin_is_refused(tmp_path, stretches):
    run, path = pins.pinned(trained(typed(regression()), 3)), tmp_path / "run.nnviz"
    files.save(edits.with_task(run, task_cells.with_row(run.setup.task, 2)), path)
    content = json.loads(path.read_text())
    content["pins"][0]["run"]["data"][0]["difference"]["stretches"] = stretches
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="pins"):
        files.load(path)


GRID_EDITS = (
    lambda task, n: task_cells.with_cell(task, n, 0, "12.5"),
    lambda task, n: task_cells.with_cell(task, n, len(task_cells.header(task)) - 1, "3"),
    lambda task, n: task_cells.with_row(task, n),
    lambda task, n: task_cells.without_rows(task, [n]),
    lambda task, n: task_cells.renamed(task, 0, f"name {n}"),
    lambda task, _: task.but(scaling="minmax"),
)


@pytest.mark.parametrize("entry", [regression(), survey(), survey(300), sequence(range(30))])
@given(moves=st.lists(st.tuples(st.sampled_from(GRID_EDITS), st.integers(0, 15)), max_size=6))
def test_a_difference_gives_the_task_back(entry, moves):
    task = base = typed(entry).setup.task
    for change, n in moves:
        task = change(task, n)
    for one, other in (base, task), (task, base):
        assert Difference.between(one, other).applied(one) == other
