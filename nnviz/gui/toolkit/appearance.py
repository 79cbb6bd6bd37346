"""Keeps the look in step with the system's theme, the user's choice and the window's size."""

from PySide6.QtCore import QEvent, QObject, QSettings, QSize, QTimer, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from nnviz.gui.toolkit.theme import DARK, LIGHT, Look

THEMES = {"light": LIGHT, "dark": DARK}
# The room that the window's parts need at a scale of 1.
NEEDED, NEEDED_TO_PRESENT = QSize(1070, 640), QSize(850, 480)
MILLISECONDS_TO_RESIZE = 500  # After this long, the system is not going to resize the window.


class Appearance(QObject):
    def __init__(self, window: QWidget, look: Look) -> None:
        super().__init__(window)
        self.window, self.look = window, look
        self._is_presenting = False
        self._patience = QTimer(self, singleShot=True)
        self._patience.timeout.connect(self.refresh)
        self.choice = str(QSettings().value("theme", "system"))
        look.thresholds = bool(QSettings().value("thresholds", False, bool))
        look.changed.connect(self._restyle)
        window.installEventFilter(self)

    def start(self) -> None:
        """Once the window has its parts and its size, so that they are styled only once."""
        self.refresh()
        self.look.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationPaletteChange, QEvent.Type.Resize):
            self.refresh()
        return False

    def choose(self, choice: str) -> None:
        """`light`, `dark` or `system`."""
        self.choice = choice
        QSettings().setValue("theme", choice)
        self.refresh()

    def present(self, is_presenting: bool, size: QSize) -> None:
        """`size` is what the window is about to have. Restyling is slow, so it is done once."""
        self._is_presenting = is_presenting
        scale = self._scale(size)
        if scale > self.look.scale and size != self.window.size():
            # Type that grew before the window did would push the window's edges out.
            scale = self.look.scale
            self._patience.start(MILLISECONDS_TO_RESIZE)
        self.look.use(self.look.theme, scale, is_presenting)

    def toggle_thresholds(self) -> None:
        self.look.thresholds = not self.look.thresholds
        QSettings().setValue("thresholds", self.look.thresholds)
        self.look.changed.emit()

    def refresh(self) -> None:
        self._patience.stop()
        # Only the window is restyled, so the application's palette is still the system's own.
        is_dark = QGuiApplication.palette().window().color().lightness() < 128
        theme = THEMES.get(self.choice, DARK if is_dark else LIGHT)
        self.look.use(theme, self._scale(self.window.size()), self._is_presenting)

    def _scale(self, size: QSize) -> float:
        """A presentation is as large as fits. Otherwise, only a small window shrinks the type."""
        width, height = size.width(), size.height()
        needed = NEEDED_TO_PRESENT if self._is_presenting else NEEDED
        fitting = max(int(20 * min(width / needed.width(), height / needed.height())), 8) / 20
        if self._is_presenting:
            return fitting
        return 1.25 if width >= 1760 and height >= 940 else min(fitting, 1.0)

    @Slot()
    def _restyle(self) -> None:
        if (sheet := self.look.style_sheet()) != self.window.styleSheet():
            self.window.setStyleSheet(sheet)
