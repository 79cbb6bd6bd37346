"""A run as an animated GIF. It is replayed on a stage of its own, which nobody sees."""

import io
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING

import numpy as np
from pyqtgraph.functions import ndarray_from_qimage
from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QImage

from nnviz.gui.exports.pictures import Scene, scene_of
from nnviz.gui.panels.panel import Panel
from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.background import Background
from nnviz.gui.state.session import Session
from nnviz.gui.toolkit.theme import GAP
from nnviz.gui.toolkit.widgets import label

if TYPE_CHECKING:
    from PIL.Image import Image

FRAMES = 60
FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 100, 2000
WIDTH = 1000  # A narrower scene is drawn at twice its size, to stay sharp on a slide.


def frame_epochs(last: int) -> list[int]:
    """Closer together at the start, where most changes."""
    return sorted({round(last * share**2) for share in np.linspace(0, 1, FRAMES).tolist()})


class Animation(QObject):
    """Of one panel, or with None of the whole stage, from epoch 0 to the one on screen."""

    progressed = Signal(int)  # Per cent.
    shot = Signal(object)  # Every frame, each as a Future.

    def __init__(self, session: Session, stage: Stage, panel: Panel | None, pool: Executor) -> None:
        super().__init__(session)
        self._pool, self._epochs = pool, frame_epochs(session.run.epoch)
        self._frames: list[Future[Image]] = []
        self._session = Session(self, session.work)
        self._session.look.use(session.look.theme, session.look.scale, session.look.is_presenting)
        self._session.look.thresholds = session.look.thresholds
        self._session.set_views(session.views)
        self._stage = Stage(self._session, stage.comparison.still(self._session))
        self._stage.backtester.is_on = False  # It would train copies again for every frame.
        self._caption = label(role="large")
        for widget in self._stage, self._caption:
            widget.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
            widget.setStyleSheet(session.look.style_sheet())
            widget.show()
        self._stage.resize(stage.size())
        for splitter, twin in zip(stage.splitters, self._stage.splitters, strict=True):
            twin.setSizes(splitter.sizes())
        self._session.select(session.selection)
        self._session.try_input(session.probe)
        self._session.set_views(session.views)  # Some views have just turned to the selection.
        self._panel = panel and self._stage.panels[stage.panels.index(panel)]
        self._caption.setIndent(GAP // 2)
        self._caption.resize(session.look.px(300), session.look.px(28))
        self._timer = QTimer(self, interval=15)  # The window has its turn between two frames.
        self._timer.timeout.connect(self._shoot)
        self._session.start()
        self._session.seek(0)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._session.close()
        for part in self._stage, self._caption, self:
            part.deleteLater()

    @Slot()
    def _shoot(self) -> None:
        session = self._session
        if session.busy or any(work.busy for work in session.findChildren(Background)):
            return
        self._caption.setText(f"Epoch {session.run.epoch:,}")
        scene = scene_of(self._stage, self._panel)
        scene = Scene([self._caption, *scene.parts], scene.background)
        image = scene.image(2 if scene.size.width() < WIDTH else 1)
        self._frames.append(self._pool.submit(_in_few_colours, image))
        if len(self._frames) == len(self._epochs):
            self.shot.emit(self._frames)
        else:
            self.progressed.emit(100 * len(self._frames) // len(self._epochs))
            session.seek(self._epochs[len(self._frames)])


def _in_few_colours(image: QImage) -> "Image":
    from PIL import Image  # Here, so that starting the app does not wait for it.

    rgb = image.convertToFormat(QImage.Format.Format_RGB888)
    method = Image.Quantize.MEDIANCUT  # The quicker octree merges the ground with the cards.
    return Image.fromarray(ndarray_from_qimage(rgb)).quantize(method=method)


def gif(frames: "list[Future[Image]]") -> bytes:
    first, *rest = (frame.result() for frame in frames)
    durations, file = [*[FRAME_MILLISECONDS] * len(rest), LAST_FRAME_MILLISECONDS], io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
