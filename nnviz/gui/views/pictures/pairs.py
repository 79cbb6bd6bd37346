"""Each picture above another version of it: as it was rebuilt, or as it is augmented."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage

from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.views.legend import Key
from nnviz.gui.views.pictures.gallery import PicturePages
from nnviz.gui.views.pictures.mosaic import Mosaic, tile_size


class PicturePairs(PicturePages):
    """Rows keep their places, so that each can be watched as it changes."""

    def below(self, run: Run) -> Array:
        """The other version of each row on this page."""
        raise NotImplementedError

    def arrange(self, run: Run) -> None:
        super().arrange(run)
        look, style, height = self.look, run.setup.task.style, self.area.height()
        bands = min(max(round(height / look.px(110)), 1), 4)
        self.tile = tile_size(style.shape, max((height / bands - look.px(11)) / 2, 8))
        self.pitch = self.tile[0] + look.px(2), 2 * self.tile[1] + look.px(10)

    def ordered(self, run: Run, rows: Integers) -> Integers:
        """Mixed, since rows often come sorted by class."""
        return np.random.default_rng(0).permutation(rows)

    def pictures(self, run: Run) -> list[tuple[Mosaic, QImage]]:
        x, y = self.mosaic.corner
        mosaic = self.mosaic.at(x, y + self.tile[1])
        colours = run.setup.task.style.colours(self.below(run))
        return [*super().pictures(run), (mosaic, mosaic.image(self.look.theme, colours))]


class Reconstructions(PicturePairs):
    id = "reconstructions"
    title = "Rebuilt"
    tip = "Each picture, above what the autoencoder gives back for it."

    def suits(self, setup: Setup) -> bool:
        return setup.task.is_pictures and setup.task.is_autoencoder

    def rank(self, setup: Setup) -> int:
        return 0

    def below(self, run: Run) -> Array:
        return run.answers.predict(run.setup.task.inputs[self.shown])

    def draw(self, run: Run) -> None:
        super().draw(run)
        self.show_keys(Key("originals above, reconstructions below"))

    def describe(self, point: QPointF) -> str:
        if (found := self.row_at(point)) is None:
            return ""
        run = self.session.run
        original = run.setup.task.inputs[found]
        error = float(np.abs(run.answers.predict(original[None]) - original).mean())
        return f"Row {found + 1:,}\nA pixel is off by {figure(error)} on average."


class Augmented(PicturePairs):
    id = "augmented"
    title = "Augmented"
    tip = "Each training picture, above the changed one that the next epoch learns from."
    usual_part = "training"

    def suits(self, setup: Setup) -> bool:
        return setup.task.can_augment and setup.task.draws_anew

    def below(self, run: Run) -> Array:
        if self.shown_part != "training":
            return run.setup.task.inputs[self.shown]
        return run.setup.data.coding.inputs.undo(run.setup.batch(run.epoch, self.shown)[0])

    def draw(self, run: Run) -> None:
        super().draw(run)
        words = f"originals above, as in epoch {run.epoch + 1:,} below"
        is_changed = self.shown_part == "training"
        self.show_keys(Key(words if is_changed else "never changed"))
