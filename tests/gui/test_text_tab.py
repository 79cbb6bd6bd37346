from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.insight.writing import sample

MARKED_UP = "<b>Bold</b> words &amp; a smile 🙂 stay just as they were typed, and so does this. "


def passage(ui):
    ui.settle()
    ui.wait_until(lambda: not ui.view("Writing").passages.busy)
    return ui.find("passage").toPlainText()


def test_the_network_writes_on_from_a_beginning_at_any_epoch(ui):
    ui.open("words")
    noise = passage(ui)
    for _ in range(2):
        ui.do("step")
        ui.settle()
    assert passage(ui) == sample(ui.run) != noise
    ui.session.seek(0)
    assert passage(ui) == noise

    ui.type("beginning", "seven")
    ui.find("temperature").setValue(0)
    assert passage(ui) == "seven" + sample(ui.run, "seven", temperature=0)
    odds = ui.find("odds")
    assert odds.bars[0] == (passage(ui)[5], 1)
    ui.click(odds, QPointF(5, 5))
    assert ui.find("beginning").text() == "seven" + sample(ui.run, "seven", 1, temperature=0)

    for panel in ui.window.stage.panels:
        for view in (view for view in panel.views if view.suits(ui.run.setup)):
            panel.show_view(view)
            QApplication.processEvents()
            assert panel.view is view


def test_a_text_is_pasted_typed_and_dropped(ui, tmp_path):
    QApplication.clipboard().setText(MARKED_UP)
    ui.do("paste")
    ui.settle()
    assert ui.run.setup.task.text == MARKED_UP
    ui.type("beginning", "<b>Bold</b>")
    assert passage(ui).startswith("<b>Bold</b>")

    box = ui.find("text")
    box.setFocus()
    QTest.keyClicks(box, "Quiz")
    QTest.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    assert ui.run.setup.task.text == "Quiz" + MARKED_UP
    assert ui.run.setup.sizes[-1] == len(set("Quiz" + MARKED_UP))
    ui.do("undo")
    assert box.toPlainText() == MARKED_UP

    (path := tmp_path / "story.txt").write_text(MARKED_UP * 2, "utf-8")
    ui.answer("Discard")
    ui.drop(path)
    assert ui.run.setup.task.text == MARKED_UP * 2
