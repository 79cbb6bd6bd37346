"""What a newcomer sees and can point at, and the way into the course."""

import numpy as np
from PySide6.QtCore import QPointF

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained


def test_play_bends_the_line_onto_the_squares(ui):
    plot, squares = ui.view("Forecast"), np.arange(15, 31) ** 2
    assert np.abs(plot.fit_curve.getData()[1] - squares).max() > 300
    ui.play_through()
    assert np.abs(plot.fit_curve.getData()[1] - squares).max() < 1


def test_the_squares_error_falls_without_a_spike():
    for seed in range(10):
        run = trained(edits.with_training(files.example("squares"), seed=seed))
        errors = run.history.train_errors
        assert (errors < 2 * np.minimum.accumulate(errors)).all()


def test_a_newcomer_can_point_at_the_first_words(ui):
    network, transport = ui.view("Network"), ui.window.transport
    on_the_name = QPointF(10, network.diagram.centre(0, 0).y())
    assert "t−14 is the value 14 places before the one to predict" in network.describe(on_the_name)
    assert "t−1 is the latest" in ui.find("window").toolTip()
    assert transport.speed_label.text() == "300/s"
    assert transport.speed_label.toolTip().startswith("Epochs a second")
    assert transport.epoch_label.toolTip().startswith("An epoch is")


def test_the_course_starts_from_the_strip_and_each_lesson_offers_the_next(ui):
    ui.click("Start the course")
    teacher, title = ui.window.teacher, ui.window.lesson.title
    assert ui.window.strip.buttons.isEmpty()
    for _ in range(10):  # More presses than it takes, which must not leave the lesson.
        ui.press("PgDown")
        ui.session.set_speed("max")
        ui.settle()
    assert (title.text(), teacher.number) == ("A line and its loss", 3)
    ui.click("Next lesson")
    assert (title.text(), teacher.number) == ("Rolling downhill", 1)
