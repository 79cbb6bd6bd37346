"""What the views of one row's steps share: the choice of the row, and what was made of it."""

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, cell, figure
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.controls import RowChoice
from nnviz.insight.unrolling import RowReading, read, row_of

STATES = "states"  # The id of the view under which the row is kept.
MOST_CHANNELS_TOLD = 8


class RowView(Drawing):
    """It shows the input that is being tried, or else the chosen row, or the first test row."""

    shows_gradient = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.row_choice = RowChoice(self, STATES, in_header=False)
        self.row_choice.field.lineEdit().setPlaceholderText("tried")
        self.readings = self.follower(in_one_go(read), 30)
        self.reading: RowReading | None = None
        self._probe = session.probe

    def arrange(self, run: Run) -> None:
        data, self._probe = run.setup.data, self.session.probe
        self.row_choice.arrange(run, data.judged_rows[0])
        self.row: int | None = self.row_choice.row
        self.inputs = data.task.inputs[self.row_choice.row]
        if self._probe is not None and not np.array_equal(self._probe, self.inputs):
            self.inputs, self.row = self._probe, row_of(run.setup, self._probe)
            self.row_choice.field.show_value(None if self.row is None else self.row + 1)
        self.readings.forget()

    def follow_probe(self, run: Run) -> None:
        if self.session.probe is not self._probe:
            self.arrange(run)

    def draw(self, run: Run) -> None:
        self.follow_probe(run)
        reading = self.readings.keep_up(run, self.inputs, self.row, self.shows_gradient)
        if reading is not self.reading:
            self.reading = reading
            self.show_reading(reading)
            self.update()

    def show_reading(self, reading: RowReading) -> None:
        """Called before a new reading is painted."""


def input_label(reading: RowReading, step: int) -> str:
    """One step's symbol or number. Several numbers have no label."""
    if symbol := reading.symbol(step):
        return symbol
    value, *others = given_at(reading, step).tolist()
    if others:
        return ""
    return brief(value) if value.is_integer() and abs(value) < 1e4 else cell(value)


def input_text(reading: RowReading, step: int) -> str:
    """One step's input, for a hover."""
    if symbol := reading.symbol(step):
        return f"Input: {symbol}"
    given, seen = (
        ", ".join(figure(value, 4) for value in values[:MOST_CHANNELS_TOLD])
        + ("…" if len(values) > MOST_CHANNELS_TOLD else "")
        for values in (given_at(reading, step), reading.levels[0][step])
    )
    return f"Input: {given}" if given == seen else f"Input: {given}\nThe network gets {seen}"


def given_at(reading: RowReading, step: int) -> Array:
    """One step's channels, in the user's units."""
    return np.asarray(reading.inputs.reshape(len(reading.levels[0]), -1)[step], float)
