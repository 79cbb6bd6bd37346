"""What the network has made of its inputs: class regions, a curve or a surface, under the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from nnviz.data.split import TEST, TRAINING, VALIDATION
from nnviz.engine.arrays import Array, Mask
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.theme import MARKERS, rgb
from nnviz.gui.views.legend import Key
from nnviz.gui.views.output.plane_plot import PlanePlot, held_out_keys
from nnviz.insight.borders import MOST_BORDERED, traced
from nnviz.insight.plane import Plane, number_columns

WORK_A_FRAME = 4_000_000  # Grid points × weights: a large network gets a coarser map.
FINER = 7  # While the run stands still, the map has so many times the points along each side.
Border = tuple[Array, Mask] | None  # Its points, and which are joined to the next.


def _border(run: Run, plane: Plane, side: int) -> Border:
    """It is traced between the map's points, so it has no steps."""
    task = run.setup.task
    has_one = task.gives == "classes" and len(task.classes) <= MOST_BORDERED
    return traced(run, plane, side) if has_one and len(plane.columns) == 2 else None


def _finer_map(run: Run, plane: Plane, side: int) -> Iterator[tuple[Array, Border] | None]:
    (across, up), parts = plane.centres(FINER * side), []
    for heights in np.array_split(up, FINER**2):
        parts.append(run.answers.predict(plane.rows_at(*np.meshgrid(across, heights))))
        yield None
    yield np.vstack(parts), _border(run, plane, 2 * side)


class MapPlot(PlanePlot):
    """Colours every point of the plane by the network's answer there."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.finer = self.follower(_finer_map)

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        cost = run.setup.cost + 20 * sum(run.setup.sizes)
        self.side = int(np.clip(np.sqrt(WORK_A_FRAME / cost), 12, 64))
        self.grid = self.plane.grid(self.side)
        self.image = self.add(pg.ImageItem(axisOrder="row-major"))
        self.image.setZValue(-10)
        self.border = self.curve(self.look.theme.muted, 1.5)
        self.border.setZValue(1)  # A crowd of rows would hide it.
        self.finer.forget()
        self._shown: object = None

    def colours(self, run: Run, outputs: Array) -> Any:
        raise NotImplementedError

    def draw(self, run: Run) -> None:
        found = None
        if not self.session.busy and len(self.plane.columns) == 2:
            found = self.finer.ask(run, self.plane, self.side)
        if found is None or self.finer.run.state is not run.state:
            found = run.answers.predict(self.grid), _border(run, self.plane, self.side)
        if found is not self._shown:
            self._shown = found
            self.show_map(run, *found)
        probe = self.session.probe
        self.place_cross(*() if probe is None else [*probe[list(self.plane.columns)], 0][:2])

    def show_map(self, run: Run, outputs: Array, border: Border) -> None:
        if border:
            self.border.setData(*border[0].T, connect=border[1])
        colours = self.colours(run, np.nan_to_num(outputs))
        side = round(len(colours) ** (1 / len(self.plane.columns)))
        self.image.setImage(colours.reshape(-1, side, 3), autoLevels=False, levels=None)
        (left, right), (bottom, top) = self.box.viewRange()
        self.image.setRect(QRectF(left, bottom, right - left, top - bottom))


class RegionsPlot(MapPlot):
    id = "regions"
    title = "Regions"
    tip = "The class that the network gives to each point; paler where it is less sure."

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "classes" and len(number_columns(setup.task)) > 0

    def coordinates(self, run: Run) -> Array:
        task, points = run.setup.task, super().coordinates(run)
        return points if points.shape[1] == 2 else np.column_stack([points, task.class_numbers])

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        task, theme = run.setup.task, self.look.theme
        if len(self.plane.columns) == 1:  # Each class gets a line of its own.
            self.axes["left"].showLabel(False)
            self.set_range("y", -0.5, len(task.classes) - 0.5)
        self.axes["left"].whole = len(self.plane.columns) == 1
        colours = theme.class_colours(len(task.classes))
        self.class_rgb = np.array([rgb(colour) for colour in colours])
        keys: list[Key] = []
        classes = task.class_numbers[self.shown_rows]
        for number in np.unique(classes)[::-1]:
            marker = MARKERS[number % len(MARKERS)]
            self.add_points(run, self.shown_rows[classes == number], colours[number], marker)
            keys.insert(0, Key(str(task.classes[number]), colours[number], marker))
        # The outline has the class's colour, so a validation row is marked by a spot inside it.
        data = run.setup.data
        spotted = self.shown_rows[data.parts[self.shown_rows] == VALIDATION]
        self.dots(theme.validation, size=0.7 * self.dot_size).setData(*self.points[spotted].T)
        if len(data.validation_rows):
            keys.append(Key("validation", theme.validation, "o"))
        if len(data.test_rows):
            keys.append(Key("test", theme.muted, "o", hollow=True))
        self.legend.show_keys(*keys)

    def colours(self, run: Run, outputs: Array) -> Any:
        sure = run.answers.sureness(outputs)
        if sure.shape[1] == 1:
            lead = np.abs(2 * sure[:, 0] - 1)
        else:
            second, first = np.partition(sure, -2, axis=1)[:, -2:].T
            lead = first - second
        winners = self.class_rgb[run.answers.class_numbers(outputs)]
        return self.look.theme.tinted(winners, 0.34 * np.sqrt(lead))


class SurfacePlot(MapPlot):
    id = "surface"
    title = "Surface"
    tip = "The network's answer at each point. A row that it fits has the colour of its ground."

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "numbers" and len(number_columns(setup.task)) > 1

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        task, theme, rows = run.setup.task, self.look.theme, self.shown_rows
        self.low, self.high = task.targets[:, 0].min(), task.targets[:, 0].max()
        if self.low == self.high:
            self.low, self.high = self.low - 1, self.high + 1
        # Few enough shades for pyqtgraph to cache.
        shades = self.colours(run, task.targets[rows]) // 8 * 8
        brushes = {shade: pg.mkBrush(shade) for shade in set(map(tuple, shades.tolist()))}
        for part, colour, symbol in (
            (TRAINING, theme.ink, "o"),
            (VALIDATION, theme.validation, "s"),
            (TEST, theme.test, "s"),
        ):
            chosen = run.setup.data.parts[rows] == part
            self.dots(colour, symbol, self.dot_size - 1).setData(
                *self.points[rows[chosen]].T,
                brush=[brushes[tuple(shade)] for shade in shades[chosen].tolist()],
                pen=self.look.pen(colour),
            )
        self.legend.show_keys(
            Key(f"{task.output_names[0]}  {figure(self.low, 2)}"),
            Key(figure(self.high, 2), theme.accent, "scale"),
            *held_out_keys(run.setup.data, theme, "s"),
        )

    def colours(self, run: Run, outputs: Array) -> Any:
        shares = (outputs[:, 0] - self.low) / ((self.high - self.low) or 1.0)
        return self.look.theme.tinted(rgb(self.look.theme.accent), shares.clip(0, 1))


class CurvePlot(PlanePlot):
    id = "curve"
    title = "Curve"
    tip = "The network's answer for each input, through the rows that it learns from."

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "numbers" and len(number_columns(setup.task)) == 1

    def coordinates(self, run: Run) -> Array:
        return np.column_stack([super().coordinates(run), run.setup.task.wanted[:, 0]])

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        theme, rows, data = self.look.theme, self.shown_rows, run.setup.data
        for part, colour in enumerate((theme.ink, theme.validation, theme.test)):
            self.add_points(run, rows[data.parts[rows] == part], colour)
        self.fit("y", run.start.task.wanted[:, 0].min(), run.start.task.wanted[:, 0].max())
        self.line, self.grid = self.curve(theme.accent, 3), self.plane.grid(160)
        self.legend.show_keys(
            Key("fit", theme.accent, "line"),
            Key("training", theme.ink, "o"),
            *held_out_keys(data, theme),
        )

    def draw(self, run: Run) -> None:
        [column], probe = self.plane.columns, self.session.probe
        self.line.setData(
            self.grid[:, column], self.near_view(run.answers.predict(self.grid)[:, 0])
        )
        self.place_cross(
            *() if probe is None else (probe[column], run.answers.predict(probe[None])[0, 0])
        )
