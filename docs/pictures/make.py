"""Make the manual's screenshots. It needs a screen of at least 1280×720, real or Xvfb."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtGui import QCursor

from nnviz.data import grid
from nnviz.experiment import files
from nnviz.folders import RESOURCES
from nnviz.gui import app

HERE = Path(__file__).parent


def wait(window, milliseconds=400):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    if window.session.busy or window.stage.comparison.busy or window.file_commands.loader.busy:
        wait(window, milliseconds)


def take(window, name, widget=None):
    wait(window)
    (widget or window).grab().save(str(HERE / f"{name}.png"))


def trained_to(window, name, epoch):
    window.file_commands.open_example(name)
    speed = window.session.run.about.speed
    window.session.set_speed("max")
    window.session.play()
    wait(window)
    window.session.set_speed(speed)
    window.session.seek(epoch)
    wait(window)


def main(folder):
    os.environ["XDG_DATA_HOME"] = str(folder)
    application = app.Application([])
    _kept = app.prepare(application)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = app.open_window("squares")
    window.appearance.choose("light")
    QCursor.setPos(0, 0)  # Where it lights nothing up.
    stage, gallery = window.stage, window.sidebar.data.gallery.popup

    trained_to(window, "squares", 1500)
    take(window, "squares")
    trained_to(window, "ring", 600)
    take(window, "ring")
    gallery.popup(window.pos())
    take(window, "gallery", gallery)
    gallery.close()

    window.teacher.begin("ring")
    for _ in range(3):
        window.teacher.next()
        window.session.set_speed("max")
        wait(window)
    take(window, "lesson")
    window.teacher.end()

    iris = files.example("iris").setup.task
    rows = [[grid.cell(iris, row, k) for k in range(5)] for row in range(grid.length(iris))]
    lines = [",".join(row) for row in (grid.header(iris), *rows)]
    (folder / "iris.csv").write_text("\n".join(lines))
    window.file_commands.open(str(folder / "iris.csv"))
    take(window, "table")

    window.file_commands.open(str(RESOURCES / "lessons" / "by-hand.nnviz"))
    wait(window)
    stage.reveal("worksheet")
    stage.worksheet.go_to(7)
    wait(window, 1200)
    take(window, "worksheet")

    trained_to(window, "moons", 200)
    stage.reveal("landscape")
    stage.reveal("gradients")
    wait(window, 1500)
    take(window, "landscape")
    stage.comparison.what_if("width")
    stage.reveal("error")
    take(window, "compare")

    trained_to(window, "spiral", 60)
    stage.reveal("network")
    window.appearance.choose("dark")
    window.presenter.toggle()
    take(window, "presenting")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
