"""The pretrained network as one box, between a photo and its features."""

from PySide6.QtCore import QPointF, QRectF

from nnviz.data.pretrained import FEATURES, NAME, WEIGHTS
from nnviz.experiment.run import Run
from nnviz.gui.toolkit.painter import CENTRE, Painter, box_around, image_of
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.views.network.view import NetworkView
from nnviz.gui.views.pictures.close_up import shown_picture

ABOUT = (
    f"{NAME} has {WEIGHTS}, learned from the million photos of ImageNet.\n"
    f"They never change here. It turns each photo into {FEATURES:,} features."
)


class PretrainedView(NetworkView):
    way = "pretrained"

    @property
    def box(self) -> QRectF:
        room, area = self.diagram.xs[0], self.diagram.area
        middle = QPointF(0.64 * room, area.center().y())
        return box_around(middle, 0.5 * room, min(0.8 * area.height(), 0.7 * room))

    def describe(self, point: QPointF) -> str:
        return ABOUT if self.box.contains(point) else super().describe(point)

    def paint(self, painter: Painter, run: Run) -> None:
        super().paint(painter, run)
        look, theme, box = self.look, self.look.theme, self.box
        side, middle, line = 0.28 * self.diagram.xs[0], box.center().y(), look.px(20)
        photo = QRectF(GAP / 2, middle - side / 2, side, side)
        features = QPointF(self.diagram.xs[0] - look.px(6), middle)
        painter.line(photo.center(), features, theme.muted, 1.5)
        dashes = look.pen(theme.muted, 1.5, dashed=True)  # As round any frozen layer.
        painter.rounded(box, GAP, theme.wash, dashes)
        painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform)
        [pixels] = run.setup.task.style.colours(shown_picture(self.session).row)
        painter.drawImage(photo, image_of(pixels))
        painter.write(QRectF(photo.left(), 0, side, line), "photo", theme.muted, CENTRE, 12)
        for down, text in enumerate([NAME, "pretrained", "and frozen"]):
            place = QRectF(box.left() + 2, middle + (down - 1.5) * line, box.width() - 4, line)
            painter.write(place, text, theme.ink, CENTRE, 13, bold=not down)
