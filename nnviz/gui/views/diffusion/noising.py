"""What the network learns from: one row, the noise that is mixed into it, and the target."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.data.draws import Draw
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.follower import in_one_go
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.views.controls import RowChoice
from nnviz.gui.views.diffusion.pictures import CAPTION, PicturesView
from nnviz.gui.views.diffusion.plane import PointsPlot
from nnviz.gui.views.legend import Key
from nnviz.gui.views.pictures.mosaic import Mosaic
from nnviz.insight.sampling import direction, scale_of, task_of

TIP = "What the network learns from: a row that is mixed with noise, and the way back to it."


class Noised(NamedTuple):
    """Each is a row in the user's units."""

    row: Array
    noise: Array
    mixed: Array
    guess: Array  # Where the network's direction leads, in the time that is left.


def noised(run: Run, row: int, t: float) -> Noised:
    task, scale, t = task_of(run), scale_of(run), min(t, 0.999)
    noise = Draw(run.setup.training.seed, 0, np.array([row])).normal(task.outputs)  # The first.
    mixed = (1 - t) * noise + t * scale.apply(task.inputs[[row]])
    way = np.nan_to_num(direction(run, mixed, t, task.class_numbers[[row]], guided=False))
    guess = (mixed + (1 - t) * way).clip(-1e3, 1e3)
    return Noised(task.inputs[row], *scale.undo(np.vstack([noise, mixed, guess])))


class NoisingPlot(PointsPlot):
    id, title, tip = "noising", "Noising", TIP

    def __init__(self, session: Session) -> None:
        super().__init__(session, usual_time=0.5)
        self.choice, self.answers = RowChoice(self), self.follower(in_one_go(noised), 50)

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        self.choice.arrange(run)
        theme = self.look.theme
        self._drawn: Noised | None = None
        # It lies under the input and is larger, so it shows even where its arrow is too short to.
        guess = self.dots(theme.accent, "d", 30, hollow=True)
        self.way = self.curve(theme.muted, 1, dashed=True)
        self.target, self.answer = self.curve(theme.ink, 2.5), self.curve(theme.accent, 2.5)
        self.points = (
            self.dots(theme.ink, "o", 12),
            self.dots(theme.muted, "o", 12, hollow=True),
            self.dots(theme.accent, "s", 12),
            guess,
        )
        self.legend.show_keys(
            Key("row", theme.ink, "o"),
            Key("noise", theme.muted, "o", hollow=True),
            Key("input", theme.accent, "s"),
            Key("target", theme.ink, "line"),
            Key("answer", theme.accent, "d", hollow=True),
        )

    def draw(self, run: Run) -> None:
        self.time.show_time()
        found = self.answers.keep_up(run, self.choice.row, self.time.t)
        if found is not self._drawn:
            self._drawn = found
            places = self.placed(np.array(found), np.array([1, 0, self.time.t, 1]))
            for dots, place in zip(self.points, places, strict=True):
                dots.setData(*place[:, None])
            self.way.setData(*places[1:3].T)
            target, answer = self.arrows(places[[2, 2]], places[[0, 3]], head=13)
            self.target.setData(*target.T)
            self.answer.setData(*answer.T)


class NoisingPictures(PicturesView):
    id, title, tip = "noising_pictures", "Noising", TIP

    def __init__(self, session: Session) -> None:
        super().__init__(session, usual_time=0.3)
        self.choice, self.answers = RowChoice(self), self.follower(in_one_go(noised), 50)
        self.found: Noised | None = None

    def arrange(self, run: Run) -> None:
        self.choice.arrange(run)
        self.time.show_time()
        self.update()

    def draw(self, run: Run) -> None:
        if (found := self.answers.keep_up(run, self.choice.row, self.time.t)) is not self.found:
            self.found = found
            self.update()

    def paint(self, painter: Painter, run: Run) -> None:
        if (found := self.found) is None:
            return
        look, task, area, t = self.look, task_of(run), self.area, self.time.t
        top = {f"{t:.2f} × picture": found.row, f"{1 - t:.2f} × noise": found.noise}
        bottom = {"input": found.mixed, "answer": found.guess, "target": found.row}
        (height, width, _), caption, between = task.style.shape, look.px(CAPTION), look.px(30)
        zoom = min((area.width() - 2 * between) / 3 / width, (area.height() / 2 - caption) / height)
        tile = max(int(zoom * width), 1), max(int(zoom * height), 1)
        pitch = tile[0] + between, tile[1] + caption
        corner = area.center().x() - 1.5 * tile[0] - between, area.center().y() - tile[1]
        mosaic = Mosaic((6, height, width), tile, pitch, 3).at(*corner)
        tiles = [*top.items(), ("input", found.mixed), *bottom.items()]
        mosaic.paint(painter, look.theme, task.style.colours(np.array([r for _, r in tiles])))
        for k, ((name, _), sign) in enumerate(zip(tiles, "+= →≈ ", strict=True)):
            box, theme = mosaic.tile_box(k), look.theme
            above = QRectF(box.left() - between / 2, box.top() - caption, pitch[0], caption)
            painter.write(above, name, theme.accent if name == "answer" else theme.ink, CENTRE)
            beside = QRectF(box.right(), box.top(), between, tile[1])
            painter.write(beside, sign, theme.muted, CENTRE, 20)
