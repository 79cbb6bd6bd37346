import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from making import NAMES, classification, regression, typed
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLabel, QMenu

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.export.formats import FORMATS
from nnviz.gui.exports.pictures import picture, scene_of
from nnviz.gui.toolkit.theme import GAP

pytestmark = pytest.mark.slow

MARKED_FILE = "&amp;a.nnviz" if os.name == "nt" else "<b>&a.nnviz"  # Windows forbids < in a name.


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[..., :3].astype(float)


def blurred(colours):
    return np.array(Image.fromarray(colours.astype(np.uint8)).resize((60, 40), Image.BOX), float)


def export(ui, path, *choices):
    ui.answer(path)
    ui.menu("File", "Export", *choices)
    ui.wait_until(lambda: ui.message.startswith(("Exported", "Cannot")))
    return ui.message


def test_the_menu_has_every_format(ui, tmp_path):
    for kind in FORMATS:
        path = tmp_path / f"{kind.name}{kind.suffix}"
        said = export(ui, tmp_path / kind.name, f"{kind.title} ({kind.suffix})…")
        assert said == f"Exported {path}."
        kind.write(ui.run, tmp_path / "expected")
        assert path.read_bytes() == (tmp_path / "expected").read_bytes()


def test_the_first_export_goes_beside_the_file_that_was_opened(ui, tmp_path):
    (folder := tmp_path / "class").mkdir()
    files.save(files.example("xor"), folder / "xor.nnviz")
    ui.open(folder / "xor.nnviz")
    assert export(ui, "error.png", "Picture", "Error") == f"Exported {folder / 'error.png'}."


def test_a_failed_export_is_explained(ui, tmp_path):
    assert "should end in .png or .svg or .pdf" in export(
        ui, tmp_path / "a.nnviz", "Picture", "Error"
    )
    assert not (tmp_path / "a.nnviz").exists()


@pytest.mark.parametrize("example", ["moons", "squares"])
def test_pictures_of_every_view_look_like_the_screen(ui, example):
    ui.open(example)
    ui.session.edit("Train", lambda run: trained(run, 30))
    stage = ui.window.stage
    for panel in stage.panels:
        for view in (view for view in panel.views if view.suits(ui.run.setup)):
            ui.view(view.title)
            ui.settle()
            scene = scene_of(stage, panel)
            drawn = QImage(scene.size, QImage.Format.Format_RGB32)
            with QPainter(drawn) as painter:
                QSvgRenderer(picture(scene, ".svg")).render(painter)
            screen = pixels(
                ui.window.grab(
                    view.rect().translated(view.mapTo(ui.window, view.rect().topLeft()))
                ).toImage()
            )
            for image in scene.image(1), drawn:
                shown = pixels(image)[-GAP - view.height() : -GAP, GAP:-GAP]
                blank = np.abs(blurred(screen) - 255).mean()
                assert np.abs(blurred(shown) - blurred(screen)).mean() < 0.4 * blank, view.title
        panel.show_view(next(view for view in panel.views if view.suits(ui.run.setup)))


def test_each_kind_of_picture_and_the_clipboard(ui, tmp_path):
    size = scene_of(ui.window.stage, ui.window.stage.error).size
    for name in "plain", "a.svg", "a.pdf":
        export(ui, tmp_path / name, "Picture", "Error")
    assert Image.open(tmp_path / "plain.png").size == (size * 3).toTuple()
    assert "epoch" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    ui.menu("File", "Export", "Picture to Clipboard", "Error")
    copied = pixels(QGuiApplication.clipboard().image())
    assert (copied == np.array(Image.open(tmp_path / "plain.png"))).all()


def test_names_stay_text(ui, tmp_path):
    task = regression(inputs=len(NAMES), targets=1, input_names=NAMES, target_names=["<i>y"])
    files.save(edits.with_about(typed(task), notes="<h1>Hi</h1>"), tmp_path / MARKED_FILE)
    ui.open(tmp_path / MARKED_FILE)
    assert ui.message == "<h1>Hi</h1>"
    export(ui, tmp_path / "a.svg", "Picture", "All Views")
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()}
    assert {"<b>x</b>", "=1+1", "<i>y", "вес"} <= texts


def test_an_animation_replays_the_run_and_changes_nothing(ui, tmp_path):
    ui.session.edit("Train", lambda run: trained(run, 12))
    work, steps, path = ui.session.work, list(ui.session.steps.past), tmp_path / "run.gif"
    ui.click("Log scale")
    assert export(ui, path, "Animated GIF", "Error") == f"Exported {path}."
    assert (ui.session.work, ui.session.steps.past) == (work, steps)

    film = Image.open(path)
    assert film.n_frames == 13
    first = np.array(film.convert("RGB"), float)
    film.seek(12)
    now = pixels(scene_of(ui.window.stage, ui.window.stage.error).image(2))
    now = now[2 * GAP :]
    differences = [
        np.abs(frame[-len(now) :] - now).mean() for frame in (first, np.array(film.convert("RGB")))
    ]
    assert differences[1] < 0.2 * differences[0]


def last_frame_difference(ui, path, panel):
    film = Image.open(path)
    film.seek(film.n_frames - 1)
    frame = np.array(film.convert("RGB"), float)
    scene = scene_of(ui.window.stage, panel)
    now = pixels(scene.image(frame.shape[1] // scene.size.width()))[2 * GAP :]
    return np.mean(np.abs(frame[-len(now) :] - now) > 40)


def test_an_animation_has_the_pinned_runs_and_the_worksheets_place(ui, tmp_path):
    stage, path = ui.window.stage, tmp_path / "run.gif"
    ui.open("xor")
    ui.session.edit("Train", lambda run: trained(run, 300))
    ui.do("pin")
    ui.do("new_weights")
    ui.session.edit("Train", lambda run: trained(run, 3))
    ui.view("Worksheet")
    ui.type("Row", "3")
    stage.worksheet.go_to(2)
    for title, panel in ("Error", stage.error), ("Worksheet", stage.network):
        export(ui, path, "Animated GIF", title)
        assert last_frame_difference(ui, path, panel) < 0.001
        path.unlink()


def test_an_animation_keeps_its_variants_while_the_user_goes_on(ui, tmp_path):
    ui.open("xor")
    ui.session.edit("Train", lambda run: trained(run, 3))
    comparison = ui.window.stage.comparison
    comparison.what_if("width", [1, 4], seeds=1)
    ui.wait_until(lambda: not comparison.busy)
    ui.answer(tmp_path / "run.gif")
    ui.menu("File", "Export", "Animated GIF", "Compare")
    comparison.close_what_if()
    ui.wait_until(lambda: ui.message.startswith("Exported"))
    comparison.what_if("width", [1, 4], seeds=1)
    ui.wait_until(lambda: not comparison.busy)
    assert last_frame_difference(ui, tmp_path / "run.gif", ui.window.stage.network) < 0.004


def test_an_animation_shows_the_cross_validation(ui, tmp_path):
    ui.open("moons")
    ui.session.edit("Train", lambda run: trained(edits.with_training(run, epochs=3), 2))
    ui.type("learning_rate", "0.1")  # The first frames are then of other settings.
    ui.session.edit("Train", lambda run: trained(run, 3))
    view = ui.view("Compare")
    ui.click("Cross-validate")
    ui.wait_until(lambda: not view.folds.busy)
    export(ui, tmp_path / "run.gif", "Animated GIF", "Compare")
    assert view.chart.isVisible()
    assert last_frame_difference(ui, tmp_path / "run.gif", ui.window.stage.network) < 0.001


def test_pictures_have_no_controls_but_say_what_was_chosen(ui):
    def words():
        drawn = picture(scene_of(ui.window.stage, None), ".svg")
        return {text.strip() for text in ElementTree.fromstring(drawn).itertext()}

    ui.open("moons")
    ui.view("Compare")
    ui.view("Matrix")
    assert {"Compare", "Regions", "Layer 1", "Log scale"} <= words()
    assert not {"Try an input", "Pin", "What if…", "Landscape"} & words()


def test_a_picture_keeps_wide_spaces_and_the_word_for_a_blank_number(ui):
    ui.open("names")
    ui.wait_until(ui.find("verdict").text)
    drawn = picture(scene_of(ui.window.stage, ui.window.stage.output), ".svg")
    texts = [*ElementTree.fromstring(drawn).itertext()]
    assert "all" in texts
    assert any("\N{EM SPACE}" in text for text in texts)


def test_an_animation_can_be_cancelled_or_closed_on(ui, tmp_path):
    ui.menu("File", "Export", "Animated GIF", "Network")
    assert "play first" in ui.message
    ui.session.edit("Train", lambda run: trained(run, 500))
    for leave in lambda: ui.click("Cancel"), ui.session.close:
        ui.answer(tmp_path / "run.gif")
        ui.menu("File", "Export", "Animated GIF", "All Views")
        assert ui.message.startswith("Replaying")
        leave()
    ui.qtbot.wait(50)
    assert not (tmp_path / "run.gif").exists()


def test_no_label_or_tooltip_reads_a_name_as_markup(ui, tmp_path):
    task = classification(input_names=["<b>x", "<b>y"], labels=["<b>a", "<b>b", "<b>c"] * 10)
    files.save(trained(typed(task), 3), tmp_path / MARKED_FILE)
    ui.open(tmp_path / MARKED_FILE)
    for panel in ui.window.stage.panels:
        for view in reversed([view for view in panel.views if view.suits(ui.run.setup)]):
            ui.view(view.title)
            labels = [widget for widget in ui.widgets() if isinstance(widget, QLabel)]
            rich = [w.text() for w in labels if w.textFormat() != Qt.TextFormat.PlainText]
            rich += [widget.toolTip() for widget in ui.widgets()]
            assert [text for text in rich if re.search("<b>[xyabc.]", text)] == []
    drawn = ElementTree.fromstring(
        picture(scene_of(ui.window.stage, ui.window.stage.output), ".svg")
    )
    assert {"<b>x", "<b>y"} <= {text.strip() for text in drawn.itertext()}


def test_a_network_with_no_worksheet_says_why_in_the_menu(ui):
    ui.open("reverse")
    ui.window.export_commands.fill(menu := QMenu())
    [refused] = [action for action in menu.actions() if not action.isEnabled()]
    assert refused.text() == "Worksheet (.md)…"
    assert "no formulas for layer" in refused.toolTip()
