"""The base of the views that draw a network's answers over one or two of its inputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QSizeF, Slot

from nnviz.data.dataset import Dataset
from nnviz.data.split import PARTS, TEST, VALIDATION
from nnviz.data.tasks import Task
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.undo import Work
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.theme import Theme
from nnviz.gui.views.controls import Picker, axis_row
from nnviz.gui.views.legend import Key
from nnviz.gui.views.names import answer_text, row_text
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.scales import has_like_spans, undistorted
from nnviz.insight.plane import Plane, is_drawable, number_columns, telling_columns
from nnviz.insight.samples import sampled
from nnviz.problems import listed

TRY, ERASE = "try", "erase"
MOST_DOTS = 1500  # No more can be told apart.
SPACING = 18  # Pixels between the points that a drag adds.


def held_out_keys(data: Dataset, theme: Theme, symbol: str = "o") -> list[Key]:
    """For the validation and the test rows, where there are any."""
    return [
        Key(PARTS[part], theme.part_colour(part), symbol, hollow=True)
        for part in (VALIDATION, TEST)
        if part in data.parts
    ]


def _choices(work: Work) -> object:
    """All that the axes and the pen are chosen from."""
    task = work.run.setup.task
    return task.columns, number_columns(task), task.classes, task.outputs


def _pens(work: Work) -> object:
    """A pen that changes the data is put down when other work is opened."""
    return work.origin, _choices(work)


def _pens_for(task: Task) -> dict[str, str]:
    """One that adds points is known by the number of their class."""
    adding = {str(number): f"Add {name}" for number, name in enumerate(task.classes)}
    if not task.classes and len(task.columns) == task.outputs == 1:
        adding = {"0": "Add points"}
    return {TRY: "Click to try"} | ({**adding, ERASE: "Erase points"} if is_drawable(task) else {})


class PlanePlot(Plot):
    """Lets the user choose the axes, try an input, and add and erase points."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        tip = "What a click on the plot does. Points can change while training goes on."
        self.pen = Picker(self.option("click", TRY, _pens), "What a click does", tip, width=116)
        self.pen.setProperty("role", "pen")
        tip = "The input on this axis. The others stay at their middle values."
        across, up = self.option("across", -1, _choices), self.option("up", -1, _choices)
        self.pickers = Picker(across, "Across", tip), Picker(up, "Up", tip)
        self.picking = axis_row(*self.pickers)
        self.top.addWidget(self.pen)
        self.column.addWidget(self.picking)
        self.when_resized(self._follow_size)
        self._arranged_at = QSizeF()
        self._offered: object = None
        self._last_added: tuple[object, QPointF] = None, QPointF()

    def rank(self, setup: Setup) -> int:
        return 0 if is_drawable(setup.task) else 2

    @Slot()
    def _follow_size(self) -> None:
        """Several resizes may be in the queue, and only the last one counts."""
        if self.box.size() != self._arranged_at:
            self.rearrange()

    def arrange(self, run: Run) -> None:
        task, self._arranged_at = run.setup.task, self.box.size()
        self.pen.pick(_pens_for(task), usual=TRY)
        columns = self._pick_columns(task)
        self.plane = Plane.through(run.start.task, columns)  # Added points do not move the axes.
        if len(columns) == 2 and is_drawable(task) and has_like_spans(self.plane.bounds):
            bounds = undistorted(self.plane.bounds, self.box.size().toTuple())
            self.plane = replace(self.plane, bounds=bounds)
        titles = [*(task.columns[k] for k in columns), *task.output_names]
        self.start_afresh(*titles[:2])
        self.set_bounds(self.plane.bounds)
        self.points = self.coordinates(run)
        self.shown_rows = sampled(np.flatnonzero(~np.isnan(self.points).any(axis=1)), MOST_DOTS)
        self.dot_size = np.interp(len(self.points), (4, 40, 150, 1500), (18, 10, 9, 5))
        self.cross = self.dots(self.look.theme.ink, "+", 18)
        self.cross.setZValue(10)

    def coordinates(self, run: Run) -> Array:
        """Where each of the task's rows is drawn."""
        return run.setup.task.inputs[:, self.plane.columns]

    def place_cross(self, *point: float) -> None:
        point = point if np.isfinite(point).all() else ()
        if point or len(self.cross.data):
            self.cross.setData(*np.reshape(point, (2, -1)))

    def add_points(self, run: Run, rows: Integers, colour: str, symbol: str = "o") -> None:
        """Held-out rows are hollow."""
        held_out = run.setup.data.held_out[rows]
        for hollow in False, True:
            dots = self.dots(colour, symbol, self.dot_size, hollow)
            dots.setData(*self.points[rows[held_out == hollow]].T)

    def _pick_columns(self, task: Task) -> tuple[int, ...]:
        """Until the user chooses, the axes are the inputs that tell most."""
        if (offer := _choices(self.session.work)) != self._offered:
            self._offered, self._telling = offer, telling_columns(task)
        names = {k: task.columns[k] for k in number_columns(task)}
        self.picking.setVisible(len(names) > 2)
        axes = zip(self.pickers[: len(names)], self._telling * 2, strict=False)
        return tuple(picker.pick(names, usual) for picker, usual in axes)

    def _row_under(self, point: QPointF) -> int | None:
        x, y = self.points[self.shown_rows].T
        found = self.nearest(point, x, y, reach=8)
        return None if found is None else int(self.shown_rows[found])

    def _input_at(self, point: QPointF) -> Array:
        """Rounded to what a pixel can tell."""
        pixel = min(self.pixel_size())
        exact = np.round(point.toTuple(), 1 - int(np.floor(np.log10(pixel))))
        return np.asarray(self.plane.rows_at(*exact)[0])

    def clicked(self, point: QPointF) -> None:
        session, task, pen = self.session, self.session.run.setup.task, self.pen.currentData()
        under = self._row_under(point)
        if pen == TRY:
            session.try_input(self._input_at(point) if under is None else task.inputs[under])
        elif pen == ERASE:
            if under is not None:
                self._change_points("Erase Points", partial(edits.without_points, rows=[under]))
        elif self._last_added[0] is not self.gesture or self._is_far(point, self._last_added[1]):
            self._last_added = self.gesture, point
            answer = task.classes[int(pen)] if task.classes else [float(f"{point.y():.4g}")]
            add = partial(edits.with_point, inputs=self._input_at(point).tolist(), answer=answer)
            self._change_points("Add Points", add)

    def _change_points(self, text: str, change: Callable[[Run], Run]) -> None:
        """A run that has stopped by itself goes on, or the new points would seem to do nothing."""
        session = self.session
        had_stopped = session.run.finished and session.run.epoch > 0
        if session.edit(text, change, self.gesture) and had_stopped and not session.playing:
            session.train_on()

    def _is_far(self, point: QPointF, other: QPointF) -> bool:
        return self.nearest(point, np.array([other.x()]), np.array([other.y()]), SPACING) is None

    def describe(self, point: QPointF) -> str:
        run, under = self.session.run, self._row_under(point)
        if under is not None:
            return row_text(run, under)
        inputs = self._input_at(point)
        task, answer = run.setup.task, answer_text(run, run.answers.predict(inputs[None])[0])
        where = ", ".join(f"{task.columns[k]} {figure(inputs[k])}" for k in self.plane.columns)
        held = [
            f"{task.columns[k]} {names[int(inputs[k])] if names else figure(inputs[k])}"
            for k, names in enumerate(task.features.categories)
            if k not in self.plane.columns and not np.isnan(inputs[k])
        ]
        others = f"\nwith {listed(held, 5)}" if held else ""
        return f"At {where}{others}\nthe network says {answer}"
