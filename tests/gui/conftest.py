import gc
import os
import threading

import pytest
from driving import Driver
from PySide6.QtCore import QEvent, QSettings, QSize
from PySide6.QtGui import QFont, QScreen

from nnviz.engine import routes
from nnviz.gui import app


@pytest.fixture(scope="session")
def application(qapp):
    if os.name == "nt":  # With no screen, Qt would take the first font of the alphabet there.
        QFont.insertSubstitutions(qapp.font().family(), ["Segoe UI", "DejaVu Sans"])
    collector = app.prepare(qapp)
    yield qapp
    del collector
    gc.enable()


@pytest.fixture
def plain(monkeypatch):
    """For tests that need no speed, so that a new mix of kinds costs no compile."""
    monkeypatch.setattr(routes, "always_plain", True)


@pytest.fixture
def ui(application, qtbot, tmp_path, monkeypatch):
    """The real window, open on the squares, with settings and folders of its own."""
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "CONFIG")
    )
    # Qt's offscreen screen is only 800 pixels wide.
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(1600, 800))
    threads = set(threading.enumerate())
    window = app.open_window("squares")
    qtbot.waitUntil(lambda: window.session.compiled and window.isActiveWindow(), timeout=100_000)
    yield (driver := Driver(window, qtbot))
    window = driver.window  # A test may have closed the first, and opened another.
    window.session.close()
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    started = set(threading.enumerate()) - threads
    assert [t for t in started if not isinstance(t, threading._DummyThread)] == []
