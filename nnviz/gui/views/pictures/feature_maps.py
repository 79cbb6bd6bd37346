"""The Network tab for pictures: each layer's feature maps, for the picture that is being tried."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtWidgets import QMenu

from nnviz.engine.layer import shape_text
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Selection, Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, Button, column, label, row
from nnviz.gui.views.legend import Key
from nnviz.gui.views.network.drawings import NetworkDrawing
from nnviz.gui.views.network.painter import layer_title
from nnviz.gui.views.network.weight_editor import HINT, WeightEditor
from nnviz.gui.views.options import open_work
from nnviz.gui.views.pictures.cell_sum import CellSum, cell_name
from nnviz.gui.views.pictures.close_up import pixel_text, shown_picture
from nnviz.gui.views.pictures.columns import columns_for, is_picture, weights_shape
from nnviz.gui.views.pictures.maps_painter import MapsPainter
from nnviz.gui.views.sweep import Sweep
from nnviz.insight.pictures.cells import Activity, field_of, map_shape
from nnviz.insight.pictures.kernels import KERNELS, with_kernel


class FeatureMaps(NetworkDrawing):
    way = "maps"
    tip = "What each layer makes of one picture. Point at a cell to see what it sees, and its sum."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.weight_editor, self.legend = WeightEditor(session, self, self, self), self.add_legend()
        self.kernels = Button(
            self.look, "Set kernel", "Give this filter a well-known kernel.", role="flat"
        )
        self.kernels.setMenu(QMenu(self.kernels))
        for name in KERNELS:
            self.kernels.menu().addAction(name, partial(self._set_kernel, name))
        self.slid = self.option("slid", 0, about=open_work)  # Over so many cells of its map.
        tip = "Slide the chosen kernel over its picture, and fill in its map cell by cell."
        self.slide = Sweep(self.look, "Slide the kernel", tip, 1, 120, lambda: self._cells)
        self.slide.parts.insertWidget(0, label("Slide", "quiet"))
        self.slide.moved.connect(lambda cells: self.slid.set(round(cells)))
        foot = row(self.legend, self.slide, self.kernels, grows=self.legend)
        self.setLayout(column(STRETCH, foot))
        self._drawn_for: tuple[object, object] = None, None

    def show_options(self) -> None:
        self.refresh()

    def arrange(self, run: Run) -> None:
        look, line = self.look, self.look.px(18)
        self.kernels.setFixedHeight(look.px(24))
        self.slide.setFixedSize(min(look.px(200), int(0.3 * self.width())), look.px(26))
        whole = self.area_between(0, look.px(26))
        height = np.clip(0.3 * whole.height(), look.px(80), look.px(170))
        self.strip_area = whole.adjusted(0, whole.height() - height, 0, 0)
        self.area = whole.adjusted(0, line + 2, 0, -height - line - GAP)
        self.columns = columns_for(run.setup, self.area, look)
        self.hovered, self._drawn_for = None, (None, None)
        keys = [Key("negative"), Key("positive", mark="scale")]
        if run.setup.data.shape[2] == 3 and self.columns[1].weights:
            keys.append(Key("weights in colour: grey is 0"))
        self.legend.show_keys(*keys)

    def draw(self, run: Run) -> None:
        if self._drawn_for[0] is not run.state or self._drawn_for[1] is not self.session.probe:
            self._drawn_for = run.state, self.session.probe
            picture, name = shown_picture(self.session)
            self.activity = Activity(run, picture)
            self.picture = MapsPainter(self.activity, name, self.columns, self.area, self.look)
        chosen = self.hovered or self.session.selection or self._strongest()
        has_kernel = run.setup.layers[chosen.layer].has("filters")
        height, width, count = map_shape(run.setup, chosen.layer + 1)
        self._cells = height * width
        self._is_sliding = has_kernel and not self.hovered and 0 < self.slid.value < self._cells
        if self._is_sliding:
            chosen = Selection(chosen.layer, (self.slid.value - 1) * count + chosen.neuron % count)
        self.strip = CellSum(self.activity, chosen, self.strip_area, self.look)
        self.slide.show_position(self.slid.value, self._cells)
        for control in self.kernels, self.slide:
            control.setVisible(has_kernel)
        self.update()

    def _strongest(self, k: int = 0, tile: int = 0) -> Selection:
        """The cell of a map that answers most strongly."""
        count = map_shape(self.activity.setup, k + 1)[2]
        return Selection(k, int(self.activity.levels[k + 1][tile::count].argmax()) * count + tile)

    def paint(self, painter: Painter, run: Run) -> None:
        self.picture.paint(painter, self.strip.chosen, bool(self.hovered) or self._is_sliding)
        if self._is_sliding:
            self.picture.cover_after(painter, self.strip.chosen)
        above = self.strip_area.translated(0, -GAP / 2)
        painter.line(above.topLeft(), above.topRight(), self.look.theme.line)
        self.strip.paint(painter)

    def _set_kernel(self, name: str) -> None:
        chosen, setup = self.strip.chosen, self.session.run.setup
        if self.is_current and setup.layers[chosen.layer].has("filters"):
            number = chosen.neuron % map_shape(setup, chosen.layer + 1)[2]
            change = partial(with_kernel, k=chosen.layer, number=number, kernel=KERNELS[name])
            self.session.edit("Set Kernel", change)

    # What lies where

    def boxes(self, level: int, neurons: Sequence[int]) -> list[QRectF]:
        """Around the maps that hold some neurons or, with none, around the whole level."""
        maps = self.columns[level].maps
        tiles = sorted({neuron % maps.shape[0] for neuron in neurons})
        return [maps.tile_box(tile) for tile in tiles] or [self.columns[level].rect]

    def _cell_at(self, point: QPointF) -> Selection | None:
        """A pixel of the input counts as a neuron of layer −1."""
        setup = self.session.run.setup
        for level, own in enumerate(self.columns):
            if found := own.maps.cell_at(point):
                shape = setup.data.shape if is_picture(setup, level) else map_shape(setup, level)
                return Selection(
                    level - 1, int(np.ravel_multi_index((*found[1:], found[0]), shape))
                )
        return None

    def _weight_at(self, point: QPointF) -> Selection | None:
        run = self.session.run
        for k, own in enumerate(self.columns[1:]):
            if own.weights and (found := own.weights.cell_at(point)):
                number = np.ravel_multi_index((*found[1:], 0), weights_shape(run.setup, k) or ())
                neuron = self._strongest(k, found[0]).neuron
                return Selection(k, neuron, run.model.sources(k, neuron)[number])
        return None

    def under(self, point: QPointF) -> Selection | None:
        return self._cell_at(point) or self._weight_at(point) or self.strip.weight_at(point)

    def spot(self, chosen: Selection) -> QPointF:
        strip = CellSum(self.activity, chosen, self.strip_area, self.look)
        return (strip.weight_box(chosen) or strip.text_area).center()

    def describe(self, point: QPointF) -> str:
        run, under = self.session.run, self.under(point)
        if under is None:
            value = self.strip.input_at(point)
            return self._level_text(point) if value is None else f"Input: {figure(value, 6)}"
        if under.layer < 0:
            rows, columns, _ = field_of(run.setup, 0, under.neuron)
            values = self.activity.row[under.neuron :][: run.setup.data.shape[2]]
            return f"Row {rows.stop}, column {columns.stop}: {pixel_text(values)}"
        if under.source is not None:
            return f"{self.weight_editor.describe(under)}\n{HINT}"
        strip = CellSum(self.activity, under, self.strip_area, self.look)
        return f"{cell_name(run.setup, under.layer + 1, under.neuron)}\n{strip.written_out()}"

    def _level_text(self, point: QPointF) -> str:
        """For a column's title, and for its note."""
        setup = self.activity.setup
        for level, own in enumerate(self.columns[1:], 1):
            is_beside = own.rect.left() <= point.x() <= own.rect.right()
            if is_beside and point.y() < self.strip_area.top() and not own.rect.contains(point):
                shape, limit = shape_text(setup.net.shapes[level]), self.picture.limits[level]
                return (
                    f"Layer {level}: {layer_title(setup.layers[level - 1])}\n"
                    f"It gives {shape} numbers. Their colours end at ±{limit:g}."
                )
        return ""

    # The mouse

    def clicked(self, point: QPointF) -> None:
        under = self.under(point)
        self.session.select(under if under and under.layer >= 0 else None)

    def part_at(self, point: QPointF) -> Selection | None:
        under = self._cell_at(point) or self._weight_at(point)
        return under if under and under.layer >= 0 and not self.weight_editor.is_busy else None

    def show_hovered(self) -> None:
        self.refresh()
