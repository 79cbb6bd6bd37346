"""What the views of one row's steps share: the choice of the row, and what was made of it."""

import numpy as np
from PySide6.QtCore import Slot

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import brief, cell, figure
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.counter import counter
from nnviz.gui.views.options import Option, open_work
from nnviz.insight.unrolling import RowReading, read, row_of

STATES = "states"  # The id of the view under which the row is kept.
MOST_CHANNELS_TOLD = 8


class RowView(Drawing):
    """It shows the input that is being tried, or else the chosen row, or the first test row."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.chosen_row = Option(session, STATES, "row", -1, about=open_work)
        self.options.append(self.chosen_row)
        self.row_field = counter(self, "Row", "The row that the network reads.", self._choose_row)
        self.row_field.setObjectName("steps_row")
        self.row_field.lineEdit().setPlaceholderText("tried")
        self.readings = self.follower(in_one_go(read), 30)
        self.reading: RowReading | None = None
        self._probe, self._row_shown = session.probe, self.chosen_row.value
        session.views_changed.connect(self._follow_row)

    def arrange(self, run: Run) -> None:
        data, self._probe = run.setup.data, self.session.probe
        self.row: int | None = int(data.judged_rows[0])
        if self.chosen_row.value >= 0:
            self.row = self.chosen_row.index(len(data.parts))
        self.inputs = data.task.inputs[self.row]
        if self._probe is not None and not np.array_equal(self._probe, self.inputs):
            self.inputs, self.row = self._probe, row_of(run.setup, self._probe)
        self.row_field.show_value(None if self.row is None else self.row + 1)
        self.row_field.setFixedSize(self.look.px(76), self.look.px(26))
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

    @property
    def shows_gradient(self) -> bool:
        return False

    def show_reading(self, reading: RowReading) -> None:
        """Called before a new reading is painted."""

    def _choose_row(self, row: int) -> None:
        self.session.try_input(None)
        self.chosen_row.set(min(row, len(self.session.run.setup.data.parts) - 1))

    @Slot()
    def _follow_row(self) -> None:
        if self.chosen_row.value != self._row_shown:
            self._row_shown = self.chosen_row.value
            self.rearrange()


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
