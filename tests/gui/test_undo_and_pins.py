"""What the user has made stays within reach: trained weights, pins and entered data."""

import json
import tracemalloc

import numpy as np
import pytest
from making import regression, typed

from nnviz import cli
from nnviz.data.tasks import RegressionTask
from nnviz.experiment import edits, files, saved_run, undo
from nnviz.experiment.trainer import rewound, trained
from nnviz.experiment.undo import Work
from nnviz.gui.files import autosave

pytestmark = pytest.mark.slow


def play_to(ui, epoch):
    ui.window.sidebar.training.more.button.setChecked(True)
    ui.type("epochs", str(epoch))
    ui.play_through()
    assert ui.epoch == epoch


def seek(ui, epoch):
    ui.find("timeline").setValue(epoch)
    ui.settle()
    assert ui.epoch == epoch


def weights(run):
    return run.epoch, run.state.parameters.tobytes()


def pin_names(ui):
    return [entry.name for entry in ui.view("Compare").entries if entry.name != "now"]


def type_cell(ui, row, text):
    cells = ui.view("Data").cells
    assert cells.setData(cells.index(row, 0), text)


def undo_all(ui):
    while ui.session.steps.past:
        ui.do("undo")
        yield ui.run


@pytest.fixture
def trained_file(tmp_path):
    files.save(trained(files.example("ring"), 200), path := tmp_path / "ring.nnviz")
    return path


# Undo


def test_cell_edits_on_a_large_table_are_small_steps(ui):
    inputs = np.random.default_rng(0).normal(size=(10_000, 20))
    run = trained(edits.new_run(RegressionTask.of(inputs=inputs, targets=inputs[:, :1])), 2)
    ui.session.open(Work(run, "Large"))
    ui.session.steps.past.clear()
    type_cell(ui, 0, "7")
    tracemalloc.start()
    try:
        type_cell(ui, 1, "7")
        before = tracemalloc.get_traced_memory()[0]
        for row in 2, 3, 4:
            type_cell(ui, row, "7")
        assert tracemalloc.get_traced_memory()[0] - before < inputs.nbytes
    finally:
        tracemalloc.stop()
    assert [(r.setup.task.inputs == 7).sum() for r in undo_all(ui)] == [4, 3, 2, 1, 0]
    assert ui.run is run
    assert sum(step.packed is not None for step in ui.session.steps.future) == 5
    for _ in range(5):
        ui.do("redo")
    assert (ui.run.setup.task.inputs != inputs).nonzero()[0].tolist() == [0, 1, 2, 3, 4]


def test_old_trained_steps_are_made_lighter_and_still_rewind_exactly(ui, monkeypatch):
    monkeypatch.setattr(saved_run, "SAVED_KEYFRAME_BYTES", 1)
    runs = [trained(edits.new_weights(files.example("ring"), seed), 40) for seed in range(4)]
    one_run = sum({id(array): array.nbytes for array in runs[0].arrays()}.values())
    monkeypatch.setattr(undo, "MOST_BYTES", 1.5 * one_run)
    ui.session.open(Work(runs[0], "Ring"))
    ui.session.steps.past.clear()
    for run in *runs[1:], edits.reset(runs[0]):
        ui.session.edit("Train", lambda _, run=run: run)
    steps = [step.work.run for step in ui.session.steps.past]
    assert steps[2:] == runs[2:]
    for step, run in zip(steps[:2], runs, strict=False):
        assert [state.epoch for state in step.keyframes] == [0, 40]
        assert weights(rewound(step, 23)) == weights(rewound(run, 23))


@pytest.mark.parametrize("loss", ["cell", "reset", "rewind", "weight", "example", "undo"])
def test_no_budget_drops_the_only_copy_of_trained_weights(ui, monkeypatch, loss):
    monkeypatch.setattr(undo, "MOST_BYTES", 0)
    monkeypatch.setattr(undo, "MOST_STEPS", 1)
    ui.open("ring")
    play_to(ui, 50)
    learned = weights(ui.run)
    {
        "cell": lambda: type_cell(ui, 0, "1"),
        "reset": lambda: ui.click("Reset"),
        "rewind": lambda: seek(ui, 10),
        "weight": lambda: ui.session.edit(
            "Weight", lambda run: edits.with_parameters(run, np.array([0]), np.array([9.0]))
        ),
        "example": lambda: ui.open("xor"),
        "undo": lambda: ui.do("undo"),
    }[loss]()
    for rate in "0.1", "0.2", "0.3":
        ui.type("learning_rate", rate)
    assert learned in [weights(rewound(run, run.furthest)) for run in undo_all(ui)]


# Pins


def test_pins_are_unsaved_work_that_is_undone_copied_and_saved(ui, trained_file, monkeypatch):
    monkeypatch.setattr(autosave, "SECONDS", 0)
    ui.open(trained_file)
    pinned = weights(ui.run)
    ui.do("pin")
    assert (pin_names(ui), ui.window.isWindowModified()) == (["A"], True)
    ui.do("undo")
    assert (pin_names(ui), ui.window.isWindowModified()) == ([], False)
    ui.do("redo")
    ui.click("Unpin all")
    ui.do("undo")
    ui.wait_until(lambda: [c for c in autosave.own_folder().rglob("*.nnviz") if files.load(c).pins])

    ui.do("new_weights")
    asked = ui.answer("Save")
    ui.do("new")
    assert (asked, pin_names(ui)) == ([], [])
    ui.open(trained_file)
    assert (pin_names(ui), len(ui.find("Error").pinned)) == (["A"], 1)
    assert ui.window.stage.comparison.adopt("A")
    assert (weights(ui.run), pin_names(ui)) == (pinned, ["A"])


def test_a_pin_shows_only_on_its_own_task(ui):
    ui.open("moons")
    play_to(ui, 20)
    ui.do("pin")
    ui.session.edit("Point", lambda run: edits.with_point(run, [5, 3], 0))
    assert pin_names(ui) == ["A"]
    ui.session.edit("Shape", lambda run: edits.with_generator(run, shape="spiral"))
    assert (pin_names(ui), ui.find("Error").pinned) == ([], [])
    ui.do("undo")
    assert pin_names(ui) == ["A"]
    ui.open("ring")  # It has the same kind of task, and the same names.
    assert (pin_names(ui), ui.find("Error").pinned) == ([], [])
    ui.open("moons")
    assert pin_names(ui) == ["A"]


def test_a_pin_does_not_show_on_another_sequence(ui):
    ui.play_through()
    ui.do("pin")
    ui.type("values", "2 3 5 7 11 13 17 19")
    assert pin_names(ui) == []


# Entered data


@pytest.mark.parametrize(
    ("epoch", "then"),
    [
        (0, "rate"),
        *(
            (10, then)
            for then in ("reset", "new_weights", "rate", "seed", "cell", "noise", "erase")
        ),
    ],
)
def test_points_stay_when_a_rewound_run_is_changed(ui, epoch, then):
    ui.open("moons")
    count = len(ui.run.setup.task.inputs)
    play_to(ui, 50)
    first, second = ui.run.setup.task.inputs[:2].tolist()
    ui.session.edit("Erase", lambda run: edits.without_points(run, [0]))
    plot = ui.view("Regions")
    ui.choose(plot.pen, "Add 0")
    ui.click_plot(plot, 1, 1)
    point = ui.run.setup.task.inputs[-1].tolist()
    seek(ui, epoch)
    assert point not in ui.run.setup.task.inputs.tolist()
    {
        "reset": lambda: ui.click("Reset"),
        "new_weights": lambda: ui.do("new_weights"),
        "rate": lambda: ui.type("learning_rate", "0.2"),
        "seed": lambda: ui.session.edit("", lambda run: edits.with_training(run, seed=9)),
        "cell": lambda: type_cell(ui, 5, "1"),
        "noise": lambda: ui.session.edit("", lambda run: edits.with_generator(run, noise=0.5)),
        "erase": lambda: ui.session.edit("", lambda run: edits.without_points(run, [1])),
    }[then]()
    rows = ui.run.setup.task.inputs.tolist()
    assert (point in rows, first in rows) == (True, False)
    assert (second in rows) == (then not in ("noise", "erase"))
    assert len(rows) == count + {"noise": 1, "erase": -1}.get(then, 0)


# Looking back


def test_looking_back_is_no_change(ui, trained_file):
    ui.open(trained_file)
    saved = trained_file.read_bytes()
    seek(ui, 10)
    ui.do("step")
    ui.settle()
    assert (ui.epoch, ui.window.isWindowModified()) == (11, False)
    assert ui.window.close()  # A question would wait for ever.
    assert trained_file.read_bytes() == saved


@pytest.mark.parametrize(("button", "epoch"), [("Save", 210), ("Save at Epoch 10", 10)])
def test_closing_a_rewound_run_saves_its_trained_network(ui, trained_file, button, epoch):
    ui.open(trained_file)
    play_to(ui, 210)
    seek(ui, 10)
    ui.answer(button)
    assert ui.window.close()
    run = files.load(trained_file)
    assert (weights(run), run.furthest) == (weights(trained(files.example("ring"), epoch)), 210)


def test_a_file_saved_at_an_earlier_epoch_says_so(ui, trained_file, tmp_path, capsys):
    def notes():
        assert cli.main(["predict", str(trained_file), "--input=1,2", "--json"]) == 0
        assert cli.main(["export", str(trained_file), str(tmp_path / "ring.py")]) == 0
        out, err = capsys.readouterr()
        return json.loads(out).get("notes", []), err

    assert notes() == ([], "")
    ui.open(trained_file)
    seek(ui, 10)
    ui.window.file_commands.save(as_shown=True)
    [note], err = notes()
    assert "saved at epoch 10," in note
    assert "epoch 200" in note
    assert note in err


# When to stop


def test_stop_at_epoch_holds_after_a_rewind(ui):
    ui.open("ring")
    ui.session.edit("Train", lambda run: trained(run, 20))
    play_to(ui, 40)
    seek(ui, 10)
    ui.play_through()
    assert (ui.epoch, ui.run.events) == (40, ())


def test_patience_that_is_switched_on_late_goes_back_to_the_best_epoch(ui):
    task = regression(60, targets=1, validation_fraction=0.4)
    task["targets"] = np.random.default_rng(1).normal(size=(60, 1)).tolist()
    run = trained(typed(task, [(16, "tanh"), (1, "linear")], patience=None, l2=0), 300)
    best = 1 + np.argmin(run.history.validation_errors[1:])
    assert best < 250
    ui.session.open(Work(run, "Noise"))
    ui.session.edit("Patience", lambda run: edits.with_training(run, patience=20))
    ui.settle()
    assert (ui.epoch, ui.run.furthest, ui.run.is_rewound) == (best, 300, False)
    assert trained(edits.with_training(run, patience=20)).epoch == best
