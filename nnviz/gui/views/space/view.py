"""The Space tab: the rows at any stage of the network, or on their way from one to the next."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Slot
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from nnviz.data.pictures.style import tiled
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.fields import Choice
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import translucent
from nnviz.gui.toolkit.widgets import Button, label, row
from nnviz.gui.views.class_regions import ClassRegions
from nnviz.gui.views.legend import Key, Legend
from nnviz.gui.views.names import answer_text, row_text
from nnviz.gui.views.options import open_work
from nnviz.gui.views.plot import Plot
from nnviz.gui.views.row_dots import RowDots
from nnviz.gui.views.scales import has_like_spans, tile_middles, undistorted
from nnviz.gui.views.space.pictures import Preview, Thumbnails, faded
from nnviz.gui.views.space.projector import Projector
from nnviz.gui.views.space.wording import axis_names, stage_name
from nnviz.gui.views.sweep import Sweep
from nnviz.insight.solid import Solid
from nnviz.insight.space import Spots, code_stage, decoded, has_space, stage_count, telling_stage

TILE = 34  # Pixels, at the least.
TILE_VALUES = 160_000  # In all the tiles together.


class SpacePlot(Plot):
    id = "space"
    title = "Space"
    tip = "The rows as each layer sees them. Slide through the layers, and watch space bend."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # Below 0: the stage that tells most.
        self.stage = self.option("stage", -1.0, about=open_work)
        self.faces_answer = self.option("face_answer", True)
        self.turn = self.option("turn", 0.0, about=open_work)  # In degrees.
        self.code = (
            self.option("code_across", 0.0, about=open_work),
            self.option("code_up", 0.0, about=open_work),
        )
        self.pointed_row = self.option("row", 0, about=open_work)
        self.projector, self.preview = Projector(self), Preview(self.look)
        tip = "The place in the network at which the rows are shown."
        self.stages, self.more_keys = Choice((), "Stage", tip), Legend(self.look)
        self.stages.activated.connect(self._choose_stage)
        self.facing = Button(
            self.look, "Face the answer",
            "Show the directions that the last layer reads, not those in which the rows vary most.",
            lambda: self.faces_answer.set(not self.faces_answer.value), role="tab",
        )  # fmt: skip
        self.facing.setCheckable(True)
        for legend in self.legend, self.more_keys:
            legend.setToolTip("A percentage is how much of the rows' variance lies in this plane.")
        self.column.insertWidget(1, self.more_keys)
        tip = "Move the rows from the input through each layer's sums and outputs."
        self.sweep = Sweep(self.look, "Way through the layers", tip, 100, 1600, self._goal)
        self.sweep.moved.connect(self.stage.set)
        tip = "Turn the rows in three dimensions, one for each neuron. So does a drag."
        self.turner = Sweep(self.look, "Turn", tip, 1, 30, lambda: 360)
        self.turner.moved.connect(self.turn.set)
        self._dragged: tuple[object, float] = None, 0.0
        self.column.removeWidget(self.canvas)
        self.column.addLayout(row(self.canvas, self.preview, gap=0), 1)
        self.turner.parts.addWidget(label("Turn", "quiet"))
        self.column.addWidget(self.turner)
        self.column.addLayout(row(self.sweep, self.stages))
        self.tools.setLayout(row(self.facing))
        self.when_resized(self.refresh)
        self.spots: Spots | None = None

    def suits(self, setup: Setup) -> bool:
        return has_space(setup)

    @property
    def position(self) -> float:
        """A stage's number, or a number between those of two stages."""
        setup, chosen = self.session.run.setup, self.stage.value
        return min(chosen, stage_count(setup) - 1) if chosen >= 0 else telling_stage(setup)

    @property
    def shows_codes(self) -> bool:
        return self.position == code_stage(self.session.run.setup)

    def _goal(self) -> int:
        return telling_stage(self.session.run.setup)

    @Slot(int)
    def _choose_stage(self, stage: int) -> None:
        self.sweep.motion.stop()
        self.stage.set(float(stage))

    def show_options(self) -> None:
        self.refresh()

    def arrange(self, run: Run) -> None:
        look, theme, setup = self.look, self.look.theme, run.setup
        self.projector.start_on(run)
        space, self.spots = self.projector.space, None
        self.start_afresh(" ", " ", has_grid=False)  # The only grid is the one that bends.
        self.tiles = self.add(pg.ImageItem(axisOrder="row-major"))
        self._tiled_for: object = None
        self.regions = self.add(ClassRegions(look, theme.ink, 1.5))
        self.cuts = self.add(ClassRegions(look, theme.muted, 1, dashed=True))
        self.grid, self.border = self.curve(theme.faint, 1), self.curve(theme.ink, 1.5)
        self.edges, self.sheet = self.curve(theme.muted, 1), self.add(QGraphicsPolygonItem())
        self.sheet.setPen(look.pen(theme.ink, 1.5))
        self.sheet.setBrush(translucent(theme.ink, 0.12))
        size = float(np.interp(len(space.rows), (4, 40, 150, 900), (16, 10, 9, 6.5)))
        size = 9 if setup.task.is_autoencoder else size  # The pictures behind them must show.
        self.rows = self.add(RowDots(look, setup, space.rows, size))
        self.movers = [self.rows]
        if setup.task.frozen_part:
            self.movers.append(self.add(Thumbnails(look, setup.task, space.rows)))
        self.cross = self.dots(theme.ink, "+", 18)
        self.stages.fill({stage: stage_name(setup, stage) for stage in range(stage_count(setup))})
        self.stages.setFixedWidth(look.px(156))
        self.more_keys.setVisible(len(self.rows.keys) > 4)
        self.facing.setVisible(space.can_face_answer(stage_count(setup) - 3))
        self.preview.setFixedWidth(look.px(104))
        self.preview.setVisible(setup.task.is_pictures)

    def draw(self, run: Run) -> None:
        position, projector = self.position, self.projector
        first, last, nearest = math.floor(position), math.ceil(position), round(position)
        self.sweep.show_position(position, stage_count(run.setup) - 1)
        self.stages.setCurrentIndex(nearest)
        self.facing.setChecked(self.faces_answer.value and projector.space.can_face_answer(nearest))
        self.facing.setEnabled(projector.space.can_face_answer(nearest))
        projector.ask(run, sorted({first, last}), self.faces_answer.value)
        if first not in projector.current or last not in projector.current:
            if self.spots is None:
                self.legend.show_keys(Key("Following the rows through the network…"))
            return
        solid = projector.current[first].solid if first == last else None
        self.turner.setVisible(3 in run.setup.sizes[1:-1])
        self.turner.setEnabled(solid is not None)
        self.turner.show_position(self.turn.value % 360, 360)
        is_turned = solid is not None and self.turn.value % 360 > 0
        for item in self.edges, self.sheet:
            item.setVisible(is_turned)
        if solid and is_turned:
            self._draw_turned(solid, first)
            return
        share = position - first
        share = share * share * (3 - 2 * share)  # It sets off and arrives gently.
        bounds = self._bounds(nearest)
        start, end = (self._placed(stage, bounds) for stage in (first, last))
        spots = Spots(*(a + share * (b - a) for a, b in zip(start, end, strict=True)))
        self._move_to(spots, bounds)
        self._draw_borders(spots, nearest, bounds, strength=(1 - 2 * share) ** 4)
        self._draw_pictures(projector.run, bounds)
        self._show_words(nearest, is_between=first != last)

    def _move_to(self, spots: Spots, bounds: Array) -> None:
        self.spots = spots
        self.set_bounds(bounds)
        for mover in self.movers:
            mover.move_to(spots.rows)
        self.grid.setData(*spots.grid.T, connect=self.projector.space.grid_joins)
        marked = self._code_within(bounds)[None] if self.shows_codes else spots.tried
        if len(marked) or len(self.cross.data):
            self.cross.setData(*marked.T)

    def _draw_turned(self, solid: Solid, stage: int) -> None:
        seen, theme = solid.turned(self.turn.value), self.look.theme
        ends = np.cumsum([len(part) for part in self.projector.current[stage].spots[:-1]])
        bounds = undistorted(seen.bounds, self.box.size().toTuple())
        self._move_to(Spots(*np.split(seen.spots, ends)), bounds)
        for flat in self.regions, self.cuts, self.border:
            flat.setOpacity(0)
        self.edges.setData(*seen.edges.reshape(-1, 2).T, connect="pairs")
        self.sheet.setPolygon(QPolygonF([QPointF(x, y) for x, y in seen.sheet.tolist()]))
        self.name_axes("the box has an axis for each neuron", " ", numbered=False)
        self._show_keys([Key("border", theme.ink, "line")] if len(seen.sheet) else [])

    def _bounds(self, stage: int) -> Array:
        bounds = self.projector.bounds[stage]
        is_round = (
            stage == 0 and has_like_spans(bounds) and len(self.movers) == 1
        )  # Photos need room.
        return undistorted(bounds, self.box.size().toTuple()) if is_round else bounds

    def _placed(self, stage: int, bounds: Array) -> Spots:
        """A stage's spots, on another's axes, at the places on screen that its own would give."""
        own, spots = self._bounds(stage), self.projector.current[stage].spots
        if np.array_equal(own, bounds):
            return spots
        zoom = np.ptp(bounds, axis=1) / np.ptp(own, axis=1)
        return Spots(*(bounds[:, 0] + zoom * (part - own[:, 0]) for part in spots))

    def _draw_borders(self, spots: Spots, stage: int, bounds: Array, strength: float) -> None:
        """The input's own border moves with the rows. A straight one fades in to replace it."""
        projection = self.projector.current[stage]
        whole = None if projection.is_cut else projection.scores
        self.regions.show_scores(whole, bounds)
        self.cuts.show_scores(projection.scores if projection.is_cut else None, bounds)
        for straight in self.regions, self.cuts:
            straight.setOpacity(strength)
        self.border.setOpacity(1 - strength if projection.scores else 1)
        self.border.setData(*spots.border.T, connect=projection.border_joins)

    def _code_within(self, bounds: Array) -> Array:
        return np.nan_to_num([option.value for option in self.code]).clip(*bounds.T)

    def _draw_pictures(self, run: Run, bounds: Array) -> None:
        task, theme, stage = run.setup.task, self.look.theme, round(self.position)
        self.tiles.setVisible(self.shows_codes and task.is_pictures)
        if not task.is_pictures:
            return
        if not self.shows_codes:
            number = self.pointed_row.index(len(task.inputs))
            [picture] = task.style.colours(task.inputs[number])
            self.preview.show_picture(picture, f"Row {number + 1:,}")
            return
        code = self._code_within(bounds)
        [picture] = task.style.colours(decoded(run, stage, code[None]))
        self.preview.show_picture(picture, "drawn from code", ", ".join(map(figure, code)))
        size = np.maximum(self.box.size().toTuple(), 1)
        side = max(self.look.px(TILE), math.sqrt(size.prod() * task.outputs / TILE_VALUES))
        across, up = np.maximum(size // side, 1).astype(int).tolist()
        if (wanted := (run.state, bounds.tobytes(), across, up)) != self._tiled_for:
            self._tiled_for = wanted
            answers = decoded(run, stage, tile_middles(bounds, across, up))
            pictures = faded(task.style.colours(answers), task.style.ground, theme)
            image = tiled(pictures[:, ::-1], across)  # A plot's first line is its lowest.
            self.tiles.setImage(image, autoLevels=False, levels=None)
            self.tiles.setRect(QRectF(*bounds[:, 0], *np.ptp(bounds, axis=1)))

    def _show_words(self, stage: int, is_between: bool) -> None:
        theme, space = self.look.theme, self.projector.space
        projection = self.projector.current[stage]
        across, up = axis_names(space, stage, projection)
        if is_between:
            first = math.floor(self.position)
            ends = (stage_name(space.setup, s).lower() for s in (first, first + 1))
            across, up = "from {} to {}".format(*ends), " "
        self.name_axes(across, up, numbered=not is_between)
        keys = []
        if projection.scores and projection.is_cut:
            keys.append(Key("border, cut by this plane", theme.muted, "dash"))
        elif projection.scores or len(projection.border_joins):
            keys.append(Key("border", theme.ink, "line"))
        if space.plane:
            keys.append(Key("grid", theme.faint, "line"))
        if self.tiles.isVisible():
            keys.append(Key("Point anywhere, to see the picture that its code gives."))
        if projection.directions is not None:
            keys.append(Key(f"{100 * projection.share:.0f} % of {projection.width:,} dimensions"))
        self._show_keys(keys)

    def _show_keys(self, keys: list[Key]) -> None:
        self.more_keys.show_keys(*keys)
        self.legend.show_keys(*self.rows.keys, *(keys if self.more_keys.isHidden() else ()))

    def pointed(self, point: QPointF) -> None:
        if self.shows_codes:
            self.session.set_options(self.id, code_across=point.x(), code_up=point.y())
        elif (
            self.preview.isVisible()
            and (under := self.rows.row_under(self, point, reach=8)) is not None
        ):
            self.pointed_row.set(under)

    def clicked(self, point: QPointF) -> None:
        (gesture, before), pixel = self._dragged, self.box.mapViewToScene(point).x()
        self._dragged = self.gesture, pixel
        if gesture is self.gesture and self.turner.isEnabled():
            self.turn.set(round(self.turn.value + (pixel - before) / 2, 1) % 360)
        elif (under := self.rows.row_under(self, point, reach=8)) is not None:
            self.session.try_input(self.session.run.setup.task.inputs[under])

    def describe(self, point: QPointF) -> str:
        run, under = self.session.run, self.rows.row_under(self, point, reach=8)
        where = f"at {figure(point.x())}, {figure(point.y())}"
        if self.shows_codes and not run.setup.task.is_pictures:
            [answer] = decoded(run, round(self.position), np.array([point.toTuple()]))
            return f"The code {where} gives {answer_text(run, answer)}"
        if under is not None:
            return f"Row {under + 1:,}" if run.setup.task.is_autoencoder else row_text(run, under)
        if self.edges.isVisible():
            return "Drag to turn it."
        if self.position % 1:
            return "The rows are on their way from one stage to the next."
        return f"{stage_name(run.setup, round(self.position))}, {where}"
