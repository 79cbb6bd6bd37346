"""Keeping a network's weights, and changing its data."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import nnviz
from nnviz.cli import main
from nnviz.data.task_cells import only_rows
from nnviz.data.tasks import ClassificationTask
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.document import run_of
from nnviz.experiment.fine_tuning import fine_tuned, fresh_start
from nnviz.experiment.networks import Wishes, as_wished
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.cross_validation import folds_for
from nnviz.problems import InputError


def digits(*classes):
    task = files.example("digits").setup.task
    rows = [row for row, label in enumerate(task.labels) if label in classes]
    return edits.with_task(files.example("digits"), only_rows(task, rows).but(empty_classes=()))


@pytest.fixture(scope="module")
def first():
    return trained(digits(0, 1, 2, 3), 3)


def test_shared_classes_keep_their_neurons_and_a_new_one_starts_afresh(first):
    run = fine_tuned(digits(2, 3, 7), first)
    assert np.array_equal(run.model.weights(0), first.model.weights(0))
    assert np.array_equal(run.model.weights(-1)[:2], first.model.weights(-1)[2:])
    assert np.array_equal(run.model.biases(-1), [*first.model.biases(-1)[2:], 0])
    assert np.array_equal(run.model.weights(-1)[2], digits(2, 3, 7).model.weights(-1)[2])


def test_the_one_output_of_two_classes_is_no_other_class_s(first):
    run = fine_tuned(digits(2, 3), first)
    assert np.array_equal(run.model.weights(-1), digits(2, 3).model.weights(-1))


def test_no_seed_fold_or_saving_puts_a_learned_row_in_the_test(first, tmp_path):
    learned = {row.tobytes() for row in first.setup.task.inputs[first.setup.data.train_rows]}
    files.save(trained(fine_tuned(digits(2, 3, 7), first), 2), tmp_path / "tuned.nnviz")
    run = files.load(tmp_path / "tuned.nnviz")
    for again in run, edits.with_training(run, seed=5), edits.reset(run):
        rows = again.setup.data.held_out | (folds_for([again.setup], 3) >= 0)
        assert len(again.setup.data.test_rows) > 50
        assert learned.isdisjoint(row.tobytes() for row in again.setup.task.inputs[rows])
        assert np.array_equal(rewound(again, 0).model.weights(0), first.model.weights(0))


def test_a_fresh_start_is_not_held_back_by_frozen_layers(first):
    run = edits.with_training(fine_tuned(digits(2, 3, 7), first), epochs=2)
    frozen, *others = run.setup.layers
    held = run.restarted(replace(run.setup, layers=(frozen.but(frozen=True), *others)))
    assert np.array_equal(fresh_start(held).state.parameters, fresh_start(run).state.parameters)


def test_the_notes_say_why_there_is_no_test_until_it_starts_from_scratch(first):
    seen = only_rows(first.setup.task, first.setup.data.train_rows.tolist())
    run = fine_tuned(edits.new_run(seen), first)
    assert "too few new rows" in run.setup.data.notes()[-1]
    again = as_wished(run, Wishes(picture_size=8)).setup.data
    assert len(again.test_rows) > 50
    assert not any("first network" in note for note in again.notes())


def test_a_table_s_inputs_go_by_name():
    first = trained(files.example("iris"), 3)
    old = first.setup.task
    task = ClassificationTask.of(
        inputs=old.inputs[:, ::-1], input_names=old.columns[::-1], labels=old.labels
    )
    run = fine_tuned(edits.new_run(task, seed=3), first)
    assert np.array_equal(run.model.weights(0), first.model.weights(0)[:, ::-1])
    assert not {*run.setup.data.test_rows} & {*first.setup.data.train_rows}


def test_a_folder_gets_the_first_size_and_grey_filters_read_colour(tmp_path, capsys):
    bars = trained(files.example("bars"), 2)
    files.save(bars, tmp_path / "bars.nnviz")
    (tmp_path / "new").mkdir()
    for k, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (6, 30, 20, 3), np.uint8)):
        Image.fromarray(pixels).save(tmp_path / "new" / f"{'cat' if k % 2 else 'dog'}.{k}.png")
    names = (str(tmp_path / name) for name in ("new", "bars.nnviz", "out.nnviz"))
    command = ["train", "{}", "--start-from", "{}", "-o", "{}", "--epochs", "0", "--json"]
    assert main([next(names) if word == "{}" else word for word in command]) == 0
    notes = json.loads(capsys.readouterr().out)["notes"]
    assert "Layers that began with weights of the first network: 1." in notes
    run = files.load(tmp_path / "out.nnviz")
    assert run.setup.data.shape == (10, 10, 3)
    assert run.model.weights(0).sum(axis=3) == pytest.approx(bars.model.weights(0)[..., 0])


def test_another_sort_of_data_is_refused(first):
    with pytest.raises(InputError, match="learned pictures, but this is a table"):
        fine_tuned(files.example("iris"), first)


def test_python_starts_from_a_trained_run_with_its_own_settings():
    pictures = digits(7, 8, 9).setup.task
    x, y = pictures.inputs.reshape(-1, 8, 8), pictures.labels
    with pytest.raises(InputError, match="learned nothing yet"):
        nnviz.new(x, y, start_from="digits")
    first = nnviz.load("digits").train(2)
    for run in nnviz.new(x, y, start_from=first, epochs=7), nnviz.load("digits", start_from=first):
        assert np.array_equal(run._run.model.weights(0), first._run.model.weights(0))
    assert nnviz.new(x, y, start_from=first, epochs=7).train().epoch == 7


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)


def text_run(text, *hidden, **keys):
    layers = [*hidden, {"reads": "each"}]
    task = {"kind": "text", "text": text, **keys}
    return run_of({"format": "nnviz", "version": 3, "task": task, "network": {"layers": layers}})


def scribble(letters, count, seed):
    return "".join(np.random.default_rng(seed).choice([*letters], count))


@pytest.mark.parametrize(
    "hidden",
    [[{"kind": "lstm", "neurons": 4}], [{"kind": "embed", "neurons": 4}, {"kind": "block"}]],
)
def test_shared_characters_keep_their_weights_and_shared_text_is_no_test(hidden, plain):
    old = scribble("bcd ", 3000, 0)
    first = text_run(old, *hidden, window=5)
    first = first.restarted(first.setup, first.state.parameters + 0.1)
    run = fine_tuned(text_run(scribble("abcd ", 2850, 1) + old[:150]), first)
    assert run.setup.task.alphabet == (" ", "a", "b", "c", "d")
    ours, theirs = (
        each.answers.predict(each.setup.task.row_after("bd cb")[None])[0] for each in (run, first)
    )
    assert np.delete(ours, 1) / (1 - ours[1]) == pytest.approx(theirs, rel=1e-5)
    assert len(run.setup.data.test_rows) > 100
    assert run.setup.data.test_rows.max() + 5 < 2850
    assert old[150:200] not in json.dumps(run.setup.task.model_dump())


def test_lines_that_the_first_network_learned_are_no_test(plain):
    names = [scribble("abcdef", 5, seed) for seed in range(400)]
    first = text_run("\n".join(names[:200]), {"kind": "embed", "neurons": 4})
    run = fine_tuned(text_run("\n".join([*names[::-1], "abcdefgh"])), first)
    learned = {names[row] for row in first.setup.data.train_rows}
    tested = {run.setup.task.rows.lines[row] for row in run.setup.data.test_rows}
    assert len(tested) > 10
    assert not tested & learned
    positions = [each.model.arrays(0)["position_weights"] for each in (run, first)]
    assert np.array_equal(positions[0][:6], positions[1])
