"""A cloud of noise that flows into the data, and a pen to draw other data with."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Slot
from PySide6.QtGui import QColor

from nnviz.data.diffusion.recipes import Outline, points_along
from nnviz.data.diffusion.task import DiffusionTask
from nnviz.data.labels import NO_CLASS
from nnviz.engine.arrays import Array
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.widgets import Button, row
from nnviz.gui.views.diffusion.controls import Sampler, novelty_words
from nnviz.gui.views.diffusion.plane import PointsPlot
from nnviz.gui.views.legend import Key
from nnviz.gui.views.scales import tile_middles
from nnviz.insight.sampling import Journey, direction, scale_of

PATHS = 200  # So many of the samples leave a trail.
SPACING = 30  # Pixels between the arrows.
SCATTER = 0.008  # Of a drawn shape's points about its lines, as a share of the plot's height.
MOST_CLASSES, HUES = 10, 10
YOUR_SHAPE = "Your shape"


class FlowPlot(PointsPlot):
    id, title = "flow", "Flow"
    tip = "How the network carries noise to new points like the data."
    is_main = True

    def __init__(self, session: Session) -> None:
        super().__init__(session, usual_time=1.0)
        self.sampler, self.fields = Sampler(self), self.follower(in_one_go(_field))
        self.pen = Button(self.look, "Draw", "Draw a shape for it to learn.", icon="draw")
        self.pen.setCheckable(True)
        self.pen.toggled.connect(self._take_pen)
        self.hidden.connect(self._drop_pen)
        self.tools.setLayout(row(self.sampler, self.pen))
        self.strokes: dict[object, list[tuple[float, float]]] = {}  # One for each gesture.
        self._drawn: tuple[object, ...] = ()

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        task, theme, self._drawn = run.setup.task, self.look.theme, (None,) * 3
        self.sampler.arrange(run)
        self.pen.setVisible(task.outputs == 2)
        self.known.setVisible(not self.pen.isChecked())
        self.time.setEnabled(not self.pen.isChecked())
        self.field = self.threads(theme.muted, 0.45)
        self.keys = [Key("data", theme.faint, "o")]
        self.by_class = 0 < len(task.classes) <= MOST_CLASSES
        if self.by_class:
            colours = theme.class_colours(len(task.classes))
            self.keys += [Key(str(c), colours[k], "o") for k, c in enumerate(task.classes)]
        else:
            colours = _wheel(theme.accent)
            self.keys.append(Key("samples, coloured by where they began", theme.accent, "o"))
        if task.outputs == 2:
            self.keys.append(Key("its arrows", theme.muted, "line"))
        self.paths = [self.threads(colour, 0.4) for colour in colours]
        self.links = self.threads(theme.ink, 0.7)
        self.samples = [self.specks(colour, 4.5, 0.9) for colour in colours]
        self.ink = self.specks(theme.ink, 7, 0.5)

    def draw(self, run: Run) -> None:
        self.time.show_time()
        if self.pen.isChecked():
            self.legend.show_keys(Key("Drag to draw a shape, and then press Learn It."))
            self.ink.setData(*self._drawing().T)
            return
        sampler, t, field = self.sampler, self.time.t, None
        made = sampler.journeys.ask(run, sampler.order, sampler.nearest.value)
        if made and run.setup.task.outputs == 2:
            asked = NO_CLASS if sampler.order.label is None else int(made.classes[0])
            last_step = min(t, 1 - 1 / made.steps)
            counts = np.maximum(np.array(self.box.size().toTuple()) // self.look.px(SPACING), 2)
            grid = tile_middles(self.bounds, *counts)
            field = self.fields.ask(sampler.journeys.run, grid, last_step, asked)
        if made and (made is not self._drawn[0] or t != self._drawn[1]):
            self._draw_samples(run, made, t)
        if field is not None and field is not self._drawn[2]:
            self._draw_field(*field)
        self._drawn = made, t, field

    def _draw_samples(self, run: Run, made: Journey, t: float) -> None:
        rows = made.until(t)
        places = self.placed(rows, np.minimum(np.arange(len(rows)) / made.steps, t)[:, None])
        across, up = scale_of(run).apply(made.rows[0])[:, self.columns].T
        turns = np.arctan2(up, across if rows.shape[2] > 1 else -1) / (2 * np.pi)
        kinds = made.classes if self.by_class else np.floor(turns * HUES) % HUES
        for k, (paths, dots) in enumerate(zip(self.paths, self.samples, strict=True)):
            paths.show_lines(places[:, :PATHS][:, kinds[:PATHS] == k].swapaxes(0, 1))
            dots.setData(*places[-1, kinds == k].T)
        keys = [*self.keys]
        if made.nearest is not None:
            nearest = self.placed(run.setup.task.inputs[made.nearest], 1.0)
            self.links.show_lines(np.stack([places[-1], nearest], axis=1))
            words = f"nearest training row{novelty_words(made.novelty)}"
            keys.append(Key(words, self.look.theme.ink, "line"))
        self.links.setVisible(made.nearest is not None and t == 1)
        self.legend.show_keys(*keys)

    def _draw_field(self, starts: Array, directions: Array) -> None:
        """A long arrow is shortened, so that it keeps clear of the next."""
        pixels = directions * self.box.size().toTuple() / np.ptp(self.bounds, axis=1)
        lengths = np.hypot(*pixels.T)[:, None] + 1e-9
        shortened = (
            0.75 * self.look.px(SPACING) * np.tanh(lengths / self.box.height() * 2) / lengths
        )
        halves = directions * shortened / 2
        self.field.show_lines(self.arrows(starts - halves, starts + halves, head=5))

    def clicked(self, point: QPointF) -> None:
        if self.pen.isChecked():
            self.strokes.setdefault(self.gesture, []).append((point.x(), point.y()))
            self.refresh()

    def _drawing(self) -> Array:
        """Points along the strokes, as evenly as they look on screen."""
        if not self.strokes:
            return np.empty((0, 2))
        corner, size = self.bounds[:, 0], np.array(self.box.size().toTuple())
        unit = np.ptp(self.bounds, axis=1) / size * size[1]
        strokes = [(np.array(stroke) - corner) / unit for stroke in self.strokes.values()]
        return np.asarray(corner + unit * points_along(strokes, Outline().rows, SCATTER))

    @Slot(bool)
    def _take_pen(self, is_taken: bool) -> None:
        """The shape is opened as new work, so that Undo comes back to this."""
        points, self.strokes = self._drawing(), {}
        self.pen.setText("Learn It" if is_taken else "Draw")
        self.canvas.setCursor(
            Qt.CursorShape.CrossCursor if is_taken else Qt.CursorShape.ArrowCursor
        )
        if len(points):
            run = edits.new_run(DiffusionTask.of(inputs=points), YOUR_SHAPE)
            self.session.open(Work(run, YOUR_SHAPE, edited=True))
            self.session.play()
        self.rearrange()

    @Slot()
    def _drop_pen(self) -> None:
        self.strokes = {}
        self.pen.setChecked(False)


def _wheel(accent: str) -> list[str]:
    """Hues that swing from the accent to pink, back and on to turquoise, and back again."""
    middle = QColor(accent)
    hues = middle.hslHueF() + 0.2 * np.sin(2 * np.pi * (np.arange(HUES) + 0.5) / HUES)
    lightness = middle.lightnessF() - 0.06
    return [QColor.fromHslF(hue % 1, 0.8, lightness).name() for hue in hues]


@np.errstate(all="ignore")
def _field(run: Run, grid: Array, t: float, asked: int) -> tuple[Array, Array]:
    scale = scale_of(run)
    directions = direction(run, scale.apply(grid), t, np.full(len(grid), asked))
    return grid, np.nan_to_num(directions).clip(-1e3, 1e3) * scale.unit
