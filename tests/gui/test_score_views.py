import numpy as np
import pytest
from making import typed
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.experiment.undo import Work
from nnviz.gui.views.names import row_text
from nnviz.insight.importance import importance


@pytest.fixture
def noisy(ui):
    """Only the first input tells the class, and one label in ten is wrong."""
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 4))
    labels = np.where((abs(x[:, 0]) > 0.7) ^ (random.random(200) < 0.1), "far", "near").tolist()
    task = {"kind": "classification", "inputs": x.tolist(), "labels": labels}
    task |= {"validation_fraction": 0.2}
    run = typed(task, [(16, "tanh"), (1, "sigmoid")], epochs=2000, patience=30, learning_rate=0.03)
    ui.session.open(Work(run, "noisy"))
    return ui


def test_play_stops_early_goes_back_says_so_and_then_goes_on(noisy):
    ui, plot = noisy, noisy.find("Error")
    ui.play_through()
    history, best = ui.run.history, ui.epoch
    assert best == history.epochs[history.validation_errors.argmin()] == ui.run.furthest - 30
    assert list(plot.best.data["x"]) == [best]
    assert plot.validation.yData[-1] == pytest.approx(np.log10(history.validation_errors.min()))
    assert f"stopped early, at {best})" in plot.axes["bottom"].labelText
    ui.window.doctor.hush(True)
    assert f"went back to epoch {best}," in ui.message
    assert "(validation)" in row_text(ui.run, ui.run.setup.data.validation_rows[0])

    ui.click("Play")
    ui.wait_until(lambda: ui.run.epoch > best + 100)
    ui.click("Pause")
    assert f"the best is {ui.run.best_epoch})" in plot.axes["bottom"].labelText
    assert "went back" not in ui.message


def test_the_output_panel_shows_guessing_probabilities_class_scores_and_importance(noisy):
    ui, headline = noisy, noisy.window.stage.output.above
    ui.play_through()
    labels = np.array(ui.run.setup.task.labels)[ui.run.setup.data.test_rows]
    share = max(np.mean(labels == name) for name in ("far", "near"))
    assert headline.results(ui.run)[1].note == f"guessing {100 * share:.1f} %"

    ui.type("Try an input", "0, 0, 0, 0")
    assert headline.isAncestorOf(ui.find("Try an input"))
    near = ui.run.answers.predict(np.zeros((1, 4))).item()
    assert ui.headline["Probability of near"] == f"{100 * near:.1f} %"
    assert ui.headline["Probability of far"] == f"{100 - 100 * near:.1f} %"

    confusion = ui.view("Confusion")
    told = confusion.describe(QPointF(confusion.width() - 10, confusion.height() - 20))
    assert f"of the {np.sum(labels == 'near')} rows of near were found" in told

    inputs = ui.view("Inputs")
    ui.wait_until(lambda: inputs.growths is not None)
    assert np.array_equal(inputs.growths, importance(ui.run))
    assert "When x1 is shuffled, the validation error grows" in inputs.describe(QPointF(50, 30))

    ui.window.resize(1024, 768)
    QApplication.processEvents()
    assert ui.window.width() == 1024


def test_compare_ranks_by_validation_and_cross_validates_on_request(noisy):
    ui, view = noisy, noisy.view("Compare")
    ui.session.edit("", trained)
    pinned = ui.run
    ui.click("Pin")
    ui.session.edit("", lambda run: trained(edits.with_depth(run, 0)))
    first, second = view.results.columns[:2]
    assert (first.heading, second.heading) == ("A · 16 neurons", "now · no hidden layer")
    assert view.results.headings[:2] == ["training", "validation"]
    assert "test" not in view.results.headings
    assert view.results.best.name == "A"
    assert view.held_out_lines[0].yData[-1] == pytest.approx(
        np.log10(pinned.answers.validation_error)
    )

    ui.click("Cross-validate")
    ui.wait_until(lambda: not view.folds.busy)
    assert view.verdict.text() == "“A” is better than “now” by more than chance explains."
    assert first.cells[0] == f"{100 * view.folds.scores[0].mean():.1f} %"
    ui.type("learning_rate", "0.1")  # The folds were of another network.
    assert (view.verdict.isVisible(), view.canvas.isVisible()) == (False, True)


def test_cross_validation_can_be_stopped_and_says_why_a_sequence_has_none(ui):
    view = ui.view("Compare")
    ui.click("Cross-validate")
    assert "A sequence cannot be cross-validated" in ui.message
    ui.open("moons")
    ui.session.edit("", lambda run: edits.with_training(run, epochs=10**12))
    ui.click("Cross-validate")
    assert view.verdict.text() == "Cross-validating: 0 of 10 folds are done."
    ui.click("Stop")
    assert "no verdict" in view.verdict.text()
    ui.click("Close")
    ui.click("Cross-validate")
    ui.view("Network")
    ui.open("xor")
    assert not view.folds.busy
