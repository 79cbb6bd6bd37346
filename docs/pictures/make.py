"""Make the manual's screenshots, and the README's animation.

    python docs/pictures/make.py [SCENE ...]

It needs a screen of 1280×720, real or Xvfb. With no scenes named, it makes them all.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest

from nnviz.data import task_cells
from nnviz.experiment import edits, files
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import trained
from nnviz.folders import RESOURCES
from nnviz.gui import app
from nnviz.insight.unrolling import passage

HERE = Path(__file__).parent
LEFT = Qt.MouseButton.LeftButton
# The strokes of a 3, in hundredths of the pad's side.
THREE = (20, 22), (38, 12), (58, 16), (62, 30), (42, 44), (64, 52), (68, 70), (48, 82), (22, 76)


def wait(window, milliseconds=400):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    if window.session.busy or window.stage.comparison.busy or window.file_commands.loader.busy:
        wait(window, milliseconds)


def take(window, name, widget=None):
    wait(window)
    (widget or window).grab().save(str(HERE / f"{name}.png"))


def take_enlarged(window, name):
    window.stage.network.toggle_filling()
    wait(window, 1500)
    take(window, name, window.stage.network)
    window.stage.network.toggle_filling()


def trained_to(window, name, epoch):
    window.file_commands.open_example(name)
    speed = window.session.run.about.speed
    window.session.set_speed("max")
    window.session.play()
    wait(window)
    window.session.set_speed(speed)
    window.session.seek(epoch)
    wait(window)


def draw_a_three(pad):
    """Yields after each stroke."""
    spots = [(pad.area.topLeft() + QPointF(*at) * pad.area.width() / 100).toPoint() for at in THREE]
    QTest.mousePress(pad, LEFT, pos=spots[0])
    for spot in spots[1:]:
        QTest.mouseMove(pad, spot)
        yield
    QTest.mouseRelease(pad, LEFT, pos=spots[-1])


def rewound(window, epochs):
    """Yields at each of these epochs."""
    for epoch in epochs:
        window.session.seek(epoch)
        yield


def choose(window, view, **options):
    window.session.set_views(window.session.views.with_options(view, options))


def flowing(window):
    """Yields on the way from noise to data."""
    for time in 0, 0.6, 0.8, 0.9, 1:
        choose(window, "flow", time=time)
        yield


def tour(window):
    """The ring is learned, a digit is read, attention appears, and noise becomes a spiral."""
    stage, frames, durations = window.stage, [], []

    def film(moments, milliseconds):
        shots = []
        for _ in moments:
            wait(window, 700)
            shots.append(ImageQt.fromqpixmap(window.grab()).convert("RGB"))
        # With one palette for a scene, a frame holds only what has changed since the last.
        reel = Image.fromarray(np.vstack(shots)).quantize(255, Image.Quantize.MEDIANCUT)
        width, height = shots[0].size
        frames.extend(reel.crop((0, y, width, y + height)) for y in range(0, reel.height, height))
        durations.extend([600, *[milliseconds] * (len(shots) - 2), 1600])

    trained_to(window, "ring", 0)
    film(rewound(window, (0, 120, 180, 240, 300, 420, 1500)), 350)
    trained_to(window, "mnist", 12)
    film(draw_a_three(stage.output.view), 250)
    trained_to(window, "reverse", 0)
    stage.reveal("attention")
    choose(window, "attention", token=12, key=5)
    stage.network.toggle_filling()
    film(rewound(window, (0, 1, 2, 3, 5, 30)), 550)
    trained_to(window, "diffusion", 10**6)
    window.session.set_views(window.session.views.filled_by(stage.network.id))
    film(flowing(window), 450)
    stage.network.toggle_filling()
    stage.reveal("network")
    first, *rest = frames
    first.save(HERE / "tour.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def lesson(window):
    window.presenter.toggle()
    window.teacher.begin("optimisers")
    for _ in range(3):
        window.teacher.next()
        window.session.set_speed("max")
        wait(window)
    take(window, "lesson")
    window.teacher.end()
    window.presenter.toggle()


def inside_the_layers(window):
    session, stage = window.session, window.stage
    for name, epoch, view, picture in (
        ("ring", 1500, "space", "space"),
        ("curve", 600, "pieces", "pieces"),
        ("autoencoder", 50, "space", "codes"),
    ):
        trained_to(window, name, epoch)
        stage.reveal(view)
        wait(window, 1500)
        take(window, picture, None if name == "ring" else stage.network)

    window.file_commands.open_example("and")
    rule = {"perceptron": True, "order": "one_at_a_time", "learning_rate": 0.5}
    session.edit("Step", lambda run: edits.with_layer(run, 0, activation="threshold"))
    session.edit("Rule", lambda run: trained(edits.with_training(run, **rule), 3))
    stage.reveal("worksheet")
    stage.worksheet.go_to(6)
    wait(window, 1200)
    take(window, "perceptron", stage.network)

    trained_to(window, "moons", 80)
    stage.comparison.what_if("optimizer", seeds=1)
    wait(window)
    stage.reveal("landscape")
    wait(window, 3000)
    take(window, "race", stage.network)


def pictures(window):
    stage = window.stage
    trained_to(window, "mnist", 8)
    stage.reveal("network")
    pad, maps = stage.output.view, stage.network.view
    list(draw_a_three(pad))
    take(window, "pad")

    stage.network.toggle_filling()
    wait(window)
    cells = maps.activity.levels[3].reshape(8, 8, -1)
    row, column, tile = np.unravel_index(cells.argmax(), cells.shape)
    QTest.mouseMove(maps, maps.columns[3].maps.cell_box(tile, row, column).center().toPoint())
    take(window, "feature-maps", stage.network)
    QCursor.setPos(0, 0)
    stage.network.toggle_filling()

    stage.reveal("gallery")
    gallery = stage.output.view
    QTest.mouseClick(gallery, LEFT, pos=gallery.mosaic.tile_box(1).center().toPoint())
    take(window, "mistakes", stage.output)


def writing(window):
    trained_to(window, "words", 5)
    window.stage.reveal("writing").view.beginning.set("four hundred and ")
    take(window, "writing")


def attention(window):
    trained_to(window, "reverse", 10)
    window.stage.reveal("attention")
    choose(window, "attention", token=12, key=5)
    take_enlarged(window, "attention")
    window.stage.reveal("network")


def diffusion(window):
    trained_to(window, "diffusion", 10**6)
    window.stage.reveal("flow")
    take_enlarged(window, "diffusion")


def memory(window):
    session, stage = window.session, window.stage
    window.file_commands.open_example("remember")
    session.edit("Gap", lambda run: trained(edits.with_generator(run, gap=80), 10))
    stage.reveal("network")
    stage.reveal("by_step")
    take(window, "unrolled")

    layers = Layer.of(kind="lstm", neurons=16), session.run.setup.layers[-1]
    session.edit("LSTM", lambda run: trained(edits.with_layers(edits.reset(run), layers), 100))
    stage.reveal("states")
    states = stage.network.view
    states.chosen_neuron.set(int(np.ptp(states.picture.held["forget gate"], axis=0).argmax()))
    take(window, "states", stage.network)

    window.file_commands.open_example("words")
    session.edit("Train", lambda run: trained(run, 20))
    stage.reveal("states")
    found = passage(session.run, states.inputs, states.row, 0)
    is_space = np.array([character == " " for character in found.text])
    at_spaces, elsewhere = (
        found.held["state"][part].mean(axis=0) for part in (is_space, ~is_space)
    )
    states.chosen_neuron.set(int(np.abs(at_spaces - elsewhere).argmax()))
    take(window, "coloured-text", stage.network)
    stage.reveal("network")
    stage.reveal("error")


def ring(window):
    gallery = window.sidebar.data.gallery.popup
    trained_to(window, "ring", 600)
    take(window, "ring")
    gallery.popup(window.pos())
    take(window, "gallery", gallery)
    gallery.close()


def table(window):
    iris = files.example("iris").setup.task
    rows = [
        [task_cells.cell(iris, row, k) for k in range(5)] for row in range(task_cells.length(iris))
    ]
    lines = [",".join(row) for row in (task_cells.header(iris), *rows)]
    path = Path(os.environ["XDG_DATA_HOME"], "iris.csv")
    path.write_text("\n".join(lines))
    window.file_commands.open(str(path))
    take(window, "table")


def worksheet(window):
    stage = window.stage
    window.file_commands.open(str(RESOURCES / "lessons" / "by-hand.nnviz"))
    wait(window)
    stage.reveal("worksheet")
    stage.worksheet.go_to(7)
    wait(window, 1200)
    take(window, "worksheet")


def landscape(window):
    stage = window.stage
    trained_to(window, "moons", 200)
    stage.reveal("landscape")
    stage.reveal("gradients")
    wait(window, 1500)
    take(window, "landscape")
    stage.comparison.what_if("width")
    stage.reveal("error")
    take(window, "compare")


def presenting(window):
    stage = window.stage
    trained_to(window, "spiral", 60)
    stage.reveal("network")
    window.appearance.choose("dark")
    views = window.session.views.presenting("network", "regions")
    window.session.set_views(views.but(settings=("learning_rate", "optimizer")))
    window.presenter.toggle()
    take(window, "presenting")


SCENES = (
    tour, ring, lesson, table, worksheet, landscape, inside_the_layers, pictures, memory, attention,
    diffusion, writing, presenting,
)  # fmt: skip


def main(folder, names):
    os.environ["XDG_DATA_HOME"] = str(folder)
    application = app.Application()
    _kept = app.prepare(application)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = app.open_window("squares")
    window.appearance.choose("light")
    QCursor.setPos(0, 0)  # Where it lights nothing up.
    for scene in SCENES:
        if scene.__name__ in names or not names:
            scene(window)
    window.session.close()  # Closing the window would ask whether to save the pins.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
