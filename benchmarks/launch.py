"""Time a launch, and the first Play on a machine where nothing has been compiled yet.

    python benchmarks/launch.py

It needs a screen; on a server, `xvfb-run -s "-screen 0 1600x900x24"`.
"""

import os
import subprocess
import sys
import tempfile
import time

from common import print_head, print_row

# It prints the time when the window is drawn and answers, when the engine is ready, and when the
# first epoch is on screen. Play is pressed as soon as the engine is ready.
USER = """
import time
from nnviz import cli
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
def run(app):
    window, session = app.window, app.window.session
    def note(delay=0.0):
        window.repaint()
        print(time.time() - delay)
    def leave_once_trained():
        if session.playing and session.run.epoch:
            note()
            session.close()
            app.exit()
    def play():
        note()
        session.play()
    def look():
        note(0.05)
        play() if session.compiled else session.engine_ready.connect(play)
    QTimer.singleShot(50, look)
    session.changed.connect(leave_once_trained)
    return QApplication.exec()
from nnviz.gui.app import Application
Application.exec = run
cli.main([])
"""


def main():
    print_head("launch", "to a usable window, s", "then the engine is ready, s", "then Play, ms")
    with tempfile.TemporaryDirectory() as folder:
        own = "NUMBA_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"
        environment = os.environ | dict.fromkeys(own, folder) | {"PYTHONDONTWRITEBYTECODE": ""}
        for name in "the very first", "the second", "the third":
            began = time.time()
            printed = subprocess.check_output([sys.executable, "-c", USER], env=environment)
            shown, ready, trained = map(float, printed.split())
            times = f"{shown - began:.2f}", f"{ready - shown:.2f}"
            print_row(name, *times, f"{1000 * (trained - ready):.0f}")


if __name__ == "__main__":
    main()
