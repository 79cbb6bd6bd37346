"""Opens the window on the real screen with nothing compiled, and trains a convolutional network.

    python tests/helpers/first_launch.py

It fails if the app crashes, logs an exception, tries to open any file or does not train in time.
"""

import faulthandler
import logging
import os
import sys
import tempfile
from logging.handlers import BufferingHandler
from pathlib import Path

from PySide6.QtCore import QTimer

from nnviz.gui import app

MOST_SECONDS = 300


def main(folder):
    os.environ |= dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
    faulthandler.enable()
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    logging.getLogger("nnviz").addHandler(log := BufferingHandler(1000))
    sent = []

    def opened():
        application = app.Application.instance()
        window = application.window
        window.file_commands.open = sent.append  # As a Mac might, with this very script.

        def leave_once_trained():
            if window.session.run.epoch >= 2 or log.buffer:
                print(f"Epoch {window.session.run.epoch}, on {application.platformName()}.")
                window.session.close()
                application.exit()

        QTimer(window, interval=100, timeout=leave_once_trained).start()

    app.launch("bars", play=True, opened=opened)
    assert not log.buffer, "The app logged an exception."
    assert not sent, f"The app was told to open {sent}."
    assert any(Path(folder).rglob("*.nbc")), "Nothing was compiled."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(folder))
