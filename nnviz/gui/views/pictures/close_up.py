"""The picture that is being tried, shown large, with the pixels that mattered."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.formatting import figure
from nnviz.gui.toolkit.painter import CENTRE, Painter
from nnviz.gui.toolkit.theme import GAP, rgb
from nnviz.gui.views.base import View
from nnviz.gui.views.legend import Key
from nnviz.gui.views.pictures.mosaic import Mosaic
from nnviz.insight.pictures.occlusion import evidence

EVIDENCE_KEYS = Key("against"), Key("for the answer", mark="scale")


class Shown(NamedTuple):
    row: Array
    name: str


def shown_picture(session: Session) -> Shown:
    """The one that is being tried, or else the first test row."""
    if session.probe is not None:
        return Shown(session.probe, "input")
    data = session.run.setup.data
    first = int(data.judged_rows[0])
    return Shown(data.task.inputs[first], f"row {first + 1:,}")


class CloseUp:
    """The picture, and under it the pixels that mattered or an autoencoder's reconstruction."""

    def __init__(self, view: View) -> None:
        self.session, self.look = view.session, view.look
        self.covering = view.follower(evidence)

    def place(self, area: QRectF) -> None:
        shape = 1, *self.session.run.setup.task.style.shape[:2]
        line = self.look.px(18)
        height = min(area.height() / 2 - line - GAP / 2, area.width() * shape[1] / shape[2])
        upper = QRectF(area.left(), area.top() + line, area.width(), height)
        self.area, self.upper = area, Mosaic.fitted(shape, upper)
        self.lower = Mosaic.fitted(shape, upper.translated(0, height + line + GAP))

    def follow(self, run: Run) -> None:
        if not run.setup.task.is_autoencoder:
            self.covering.ask(run, shown_picture(self.session).row)

    def paint(self, painter: Painter, run: Run, title: str = "") -> None:
        theme, task, (row, name) = self.look.theme, run.setup.task, shown_picture(self.session)
        self.upper.paint(painter, theme, task.style.colours(row))
        if task.is_autoencoder:
            self.lower.paint(painter, theme, task.style.colours(run.answers.predict(row[None])))
        elif found := self.covering.answer:
            grey = task.style.colours(found.row)[0].mean(axis=2) / 255
            ink = np.abs(grey - (task.style.ground or 0.0))
            under = theme.tinted(rgb(theme.ink), 0.2 * ink)
            shares = found.pixels / (np.abs(found.pixels).max() or 1.0)
            over, cover = theme.signed(np.sign(shares)), np.abs(shares)[..., None] ** 0.7
            self.lower.paint(painter, theme, (under * (1 - cover) + over * cover).astype(np.uint8))
        if self.area.width() >= self.look.px(88):
            lower = "reconstruction" if task.is_autoencoder else "what mattered"
        else:
            lower = "rebuilt" if task.is_autoencoder else "why"
        for mosaic, text in (self.upper, title or name), (self.lower, lower):
            top, line = mosaic.rect.top(), self.look.px(18)
            box = QRectF(self.area.left() - GAP, top - line, self.area.width() + 1.5 * GAP, line)
            painter.write(box, text, theme.muted, CENTRE, 12)

    def describe(self, point: QPointF) -> str:
        run, row = self.session.run, shown_picture(self.session).row
        task, lower = run.setup.task, self.lower.cell_at(point)
        if not (cell := lower or self.upper.cell_at(point)):
            return ""
        pixel = f"Row {cell[1] + 1}, column {cell[2] + 1}"
        if not lower or task.is_autoencoder:
            values = run.answers.predict(row[None]) if lower else row
            return f"{pixel}: {pixel_text(task.style.pictures(values)[0][cell[1:]])}"
        if not (found := self.covering.answer):
            return ""
        answer = task.classes[found.answer] if task.classes else "the output"
        return (
            f"{pixel} adds {figure(found.pixels[cell[1:]])} to the score of {answer}.\n"
            "Each small patch was covered in turn, to see how far the score fell."
        )


def pixel_text(channels: Array) -> str:
    return ", ".join(figure(value) for value in channels[:4])
