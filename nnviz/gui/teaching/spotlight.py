"""Marks, in the views, the place that the doctor's finding is about."""

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Slot

from nnviz.gui.panels.stage import Stage
from nnviz.gui.state.doctor import Doctor
from nnviz.gui.toolkit.painter import Canvas, Painter, translucent
from nnviz.gui.toolkit.widgets import mark
from nnviz.gui.views.network.drawings import NetworkDrawing
from nnviz.insight.doctor.finding import Place


class Spotlight(Canvas):
    """A clear sheet over the network. A place in another panel gives that panel a border."""

    def __init__(self, doctor: Doctor, stage: Stage) -> None:
        self.drawings = [view for view in stage.network.views if isinstance(view, NetworkDrawing)]
        self.view = self.drawings[0]
        super().__init__(self.view.look)
        self.setParent(self.view)
        self.doctor, self.panels = doctor, {"error": stage.error, "output": stage.output}
        self.place: Place | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        for view in self.drawings:
            view.installEventFilter(self)
        doctor.changed.connect(self._follow)

    @Slot()
    def _follow(self) -> None:
        self.place = place = self.doctor.shown.place if self.doctor.shown else None
        setup = self.view.session.run.setup
        self.view = next((view for view in self.drawings if view.suits(setup)), self.view)
        if self.parent() is not self.view:
            self.setParent(self.view)
            self.resize(self.view.size())
        self.setVisible(place is not None and place.panel == "network")
        self.update()
        for name, panel in self.panels.items():
            mark(panel, "marked", bool(place and place.panel == name))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(self.view.size())
        return False

    def boxes(self) -> list[QRectF]:
        view, place = self.view, self.place
        if not place or place.level > len(view.session.run.setup.layers):
            return []  # An edit is ahead of the doctor.
        return view.boxes(place.level, place.neurons)

    def paint(self, painter: Painter) -> None:
        look, alarm = self.look, self.look.theme.alarm
        for box in self.boxes():
            painter.rounded(box, look.px(8), translucent(alarm, 0.1), look.pen(alarm, 2))
