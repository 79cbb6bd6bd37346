"""Keeps the look in step with the system's theme, the user's choice and the window's size."""

from PySide6.QtCore import QEvent, QObject, QSettings, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from nnviz.gui.toolkit.theme import DARK, LIGHT, Look

THEMES = {"light": LIGHT, "dark": DARK}


class Appearance(QObject):
    def __init__(self, window: QWidget, look: Look) -> None:
        super().__init__(window)
        self.window, self.look = window, look
        self._enlarged: float | None = None
        self.choice = str(QSettings().value("theme", "system"))
        look.thresholds = bool(QSettings().value("thresholds", False, bool))
        self.refresh()
        self._restyle()
        look.changed.connect(self._restyle)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationPaletteChange, QEvent.Type.Resize):
            self.refresh()
        return False

    def choose(self, choice: str) -> None:
        """`light`, `dark` or `system`."""
        self.choice = choice
        QSettings().setValue("theme", choice)
        self.refresh()

    def enlarge(self, scale: float | None) -> None:
        """With None, the scale follows the window's size again."""
        self._enlarged = scale
        self.refresh()

    def toggle_thresholds(self) -> None:
        self.look.thresholds = not self.look.thresholds
        QSettings().setValue("thresholds", self.look.thresholds)
        self.look.changed.emit()

    def refresh(self) -> None:
        # Only the window is restyled, so the application's palette is still the system's own.
        is_dark = QGuiApplication.palette().window().color().lightness() < 128
        is_large = self.window.width() >= 1760 and self.window.height() >= 940
        theme = THEMES.get(self.choice, DARK if is_dark else LIGHT)
        self.look.use(theme, self._enlarged or (1.25 if is_large else 1.0))

    @Slot()
    def _restyle(self) -> None:
        self.window.setStyleSheet(self.look.style_sheet())
