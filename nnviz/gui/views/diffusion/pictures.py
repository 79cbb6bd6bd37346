"""Pictures that come out of noise, and the steps by which one of them does."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import Painter
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import STRETCH, column, row
from nnviz.gui.views.base import Drawing
from nnviz.gui.views.diffusion.controls import Sampler, TimeSlider, novelty_words
from nnviz.gui.views.pictures.mosaic import Mosaic
from nnviz.insight.samples import spread_over
from nnviz.insight.sampling import Journey, task_of

ACROSS, CAPTION = 10, 22


class PicturesView(Drawing):
    """The base of the views of pictures: a drawing, with the slider under it."""

    def __init__(self, session: Session, usual_time: float) -> None:
        super().__init__(session)
        self.time = TimeSlider(self, usual_time)
        self.setLayout(column(STRETCH, self.time))

    def suits(self, setup: Setup) -> bool:
        return setup.task.gives == "samples" and setup.task.is_pictures

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(GAP / 2, 0, -GAP / 2, -self.time.height() - GAP / 2)


class Band(NamedTuple):
    caption: str
    rows: Array
    marked: int | None = None


class SamplesView(PicturesView):
    id, title = "samples", "Samples"
    tip = "New pictures, each made from its own noise. Click one to follow its steps."
    is_main = True

    def __init__(self, session: Session) -> None:
        super().__init__(session, usual_time=1.0)
        self.sampler, self.followed = Sampler(self), self.option("sample", 0)
        self.tools.setLayout(row(self.sampler))
        self.made: Journey | None = None
        self.mosaics: list[Mosaic] = []

    def arrange(self, run: Run) -> None:
        self.sampler.arrange(run)
        self.time.show_time()
        self.update()

    def draw(self, run: Run) -> None:
        made = self.sampler.journeys.ask(run, self.sampler.order, self.sampler.nearest.value)
        if made is not self.made:
            self.made = made
            self.update()

    def bands(self, run: Run, made: Journey) -> list[Band]:
        t, asked = self.time.t, self.sampler.order.label
        now = made.until(t)[-1, : None if made.nearest is None else ACROSS]
        k, steps = self.followed.index(len(now)), spread_over(range(made.steps), ACROSS)
        step = int(np.searchsorted(steps, t * made.steps, side="right")) - 1 if t < 1 else None
        what = "New pictures" if asked is None else f"New pictures of {asked}"
        bands = [Band(f"{what}, each from its own noise", now, k)]
        if made.nearest is not None:
            caption = f"The nearest training picture to each{novelty_words(made.novelty)}"
            bands.append(Band(caption, run.setup.task.inputs[made.nearest[:ACROSS]]))
        counted = f"{made.steps} steps" if made.steps > 1 else "one step"
        return [
            *bands,
            Band(f"The marked one on its way from noise, in {counted}", made.rows[steps, k], step),
            Band("What the network guesses at each step", made.guesses(k)[steps], step),
        ]

    def paint(self, painter: Painter, run: Run) -> None:
        if self.made is None:
            return
        look, task, area = self.look, task_of(run), self.area
        bands, (height, width, _) = self.bands(run, self.made), task.style.shape
        caption, gap = look.px(CAPTION), look.px(3)
        room = area.height() - len(bands) * caption
        zoom = max(min((area.width() / ACROSS - gap) / width, (room / 4 - gap) / height), 0.1)
        tile = max(int(zoom * width), 1), max(int(zoom * height), 1)
        pitch = tile[0] + gap, tile[1] + gap
        spare = min((room - 4 * pitch[1]) / len(bands), caption)
        left, top = area.center().x() - ACROSS * pitch[0] / 2, (room - 4 * pitch[1]) / 2
        top, self.mosaics = top - spare * (len(bands) - 1) / 2, []
        for words, rows, marked in bands:
            painter.write(QRectF(left, top, area.right() - left, caption), words, look.theme.muted)
            mosaic = Mosaic((len(rows), height, width), tile, pitch, ACROSS).at(left, top + caption)
            mosaic.paint(painter, look.theme, task.style.colours(rows))
            if marked is not None:
                painter.frame(mosaic.tile_box(marked), look.theme.accent, 3)
            self.mosaics.append(mosaic)
            top = mosaic.rect.bottom() + gap + spare

    def clicked(self, point: QPointF) -> None:
        if self.mosaics and (cell := self.mosaics[0].cell_at(point)):
            self.followed.set(cell[0])

    def describe(self, point: QPointF) -> str:
        if not (self.made and self.mosaics and (cell := self.mosaics[0].cell_at(point))):
            return ""
        classes = self.session.run.setup.task.classes
        asked = f", asked for as {classes[self.made.classes[cell[0]]]}" if classes else ""
        return f"Sample {cell[0] + 1}{asked}\nClick to follow its steps."
