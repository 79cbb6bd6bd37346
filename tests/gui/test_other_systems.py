"""What the window does for the sake of Windows and Macs."""

import sys

import pytest
import qtawesome
from PySide6.QtCore import QThread

from nnviz.gui import app
from nnviz.gui.toolkit import icons


def test_every_thread_of_qt_has_room_for_the_compiler(ui):
    """Left at 0, it is the system's choice: 512 KB on a Mac."""
    assert min(thread.stackSize() for thread in ui.window.findChildren(QThread)) >= 8 * 2**20


def test_the_switch_interval_is_not_rounded_to_nothing_on_windows(application, monkeypatch):
    intervals = []
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "setswitchinterval", intervals.append)
    monkeypatch.setattr(app, "guard_overrides", lambda: None)
    monkeypatch.setattr(app, "GarbageCollector", lambda: None)
    app.prepare(application)
    assert intervals == [pytest.approx(0.001)]


def test_icons_are_drawn_without_installing_a_font(application, monkeypatch):
    monkeypatch.delattr(qtawesome.IconicFont, "_install_fonts")
    icons._font.cache_clear()
    picture = icons.coloured_icon("stop", "#123456").pixmap(72).toImage()
    assert picture.pixelColor(picture.rect().center()).name() == "#123456"


def test_presenting_needs_no_function_key(ui):
    ui.press("Ctrl+Shift+P")
    assert ui.window.isFullScreen()
