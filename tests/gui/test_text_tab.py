import pytest
from painted import where, words_on
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from transformers import next_odds

from nnviz.experiment import files
from nnviz.experiment.trainer import trained
from nnviz.gui.toolkit.formatting import percent
from nnviz.insight.writing import Passage, Piece, exact_accuracy, sample

MARKED_UP = "<b>Bold</b> words &amp; a smile 🙂 stay just as they were typed, and so does this. "


def passage(ui):
    ui.settle()
    ui.wait_until(lambda: not ui.view("Writing").passages.busy)
    return ui.find("What the network writes").toPlainText()


def test_the_network_writes_on_from_a_beginning_at_any_epoch(ui):
    ui.open("words")
    noise = passage(ui)
    for _ in range(2):
        ui.do("step")
        ui.settle()
    assert passage(ui) == sample(ui.run) != noise
    ui.session.seek(0)
    assert passage(ui) == noise

    ui.type("Beginning", "seven")
    ui.find("Temperature").setValue(0)
    assert passage(ui) == "seven" + sample(ui.run, "seven", temperature=0)
    odds = ui.find("The odds of the next character")
    assert odds.bars[0] == (passage(ui)[5], 1)
    ui.click(odds, QPointF(5, 5))
    assert ui.find("Beginning").text() == "seven" + sample(ui.run, "seven", 1, temperature=0)

    for panel in ui.window.stage.panels:
        for view in (view for view in panel.views if view.suits(ui.run.setup)):
            panel.show_view(view)
            QApplication.processEvents()
            assert panel.view is view


def test_a_passage_that_lags_says_which_epoch_wrote_it(ui):
    ui.open("words")
    noise, view = passage(ui), ui.view("Writing")
    later = trained(ui.run, 2)
    view.draw(later)
    assert (view.page.toPlainText(), view.written.text()) == (noise, "at epoch 0")
    ui.session.edit("Train", lambda _: later)
    assert (passage(ui), view.written.text()) == (sample(later), "at epoch 2")


def test_a_text_is_pasted_typed_and_dropped(plain, ui, tmp_path):
    QApplication.clipboard().setText(MARKED_UP)
    ui.do("paste")
    ui.settle()
    assert ui.run.setup.task.text == MARKED_UP
    ui.type("Beginning", "<b>Bold</b>")
    assert passage(ui).startswith("<b>Bold</b>")

    box = ui.find("text")
    box.setFocus()
    QTest.keyClicks(box, "Quiz")
    QTest.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    assert ui.run.setup.task.text == "Quiz" + MARKED_UP
    assert ui.run.setup.layers[-1].neurons == len(set("Quiz" + MARKED_UP))
    ui.do("undo")
    assert box.toPlainText() == MARKED_UP

    (path := tmp_path / "story.txt").write_text(MARKED_UP * 2, "utf-8")
    ui.answer("Discard")
    ui.drop(path)
    assert ui.run.setup.task.text == MARKED_UP * 2


def test_it_writes_one_token_at_a_time_and_from_the_top_k(plain, ui):
    ui.open("words")
    whole, view = passage(ui), ui.view("Writing")
    ui.click(view.stepping)
    assert passage(ui) == ""
    for _ in range(3):
        ui.click(view.next)
    assert passage(ui) == whole[:3]
    odds = next_odds(ui.run, whole[:3], 0.7)
    assert ui.find("The odds of the next character").bars[0].chance == pytest.approx(odds.max())
    ui.type("Top-k", "2")
    passage(ui)
    assert sum(bar.chance > 0 for bar in ui.find("The odds of the next character").bars) == 2


def test_a_typed_question_is_answered(plain, ui):
    ui.open("sums")
    assert passage(ui).startswith(ui.run.setup.task.rows.question(ui.run.setup.data.test_rows[0]))
    ui.type("Beginning", "12+30")
    assert passage(ui).strip() == "12+30=" + sample(ui.run, "12+30")
    assert ui.find("verdict").text() == f"Test: {percent(exact_accuracy(ui.run))} exact"


def test_the_slider_cuts_the_text_into_the_tokens_that_are_learned(plain, ui):
    ui.open("words")
    view, letters = ui.view("Tokens"), ui.run.setup.task.outputs
    ui.window.stage.reveal("tokens")
    ui.wait_until(lambda: view.found.answer is not None)
    view.slider.setSliderDown(True)
    view.slider.setSliderPosition(40)
    cut = view.cut
    assert ui.run.setup.task.merges == 0
    assert " hundred" in cut
    view.slider.setSliderDown(False)
    task = ui.run.setup.task
    assert ui.run.setup.layers[-1].neurons == letters + 40
    assert task.tokens.spelled(task.inputs[0].astype(int).tolist()) == cut[: task.window]
    image, boxes = view.grab().toImage(), dict(view.coloured.boxes)
    start = task.text.index(" hundred")
    before, first, last = (
        image.pixel(boxes[place].topLeft().toPoint() + QPoint(1, 0))
        for place in (start - 1, start, start + 7)
    )
    assert before != first == last
    ui.do("undo")
    assert (view.slider.value(), ui.run.setup.task.outputs) == (0, letters)


def test_one_click_gives_a_transformer(plain, ui):
    assert not ui.find("use_transformer").isVisible()  # The first screen is kept simple.
    ui.open("remember")
    ui.click(ui.find("use_transformer"))
    assert "attention" in [layer.kind for layer in ui.run.setup.layers]
    assert not ui.find("use_transformer").isVisible()


def test_what_it_wrote_of_one_text_is_never_shown_for_another(plain, ui):
    ui.open("words")
    assert passage(ui)
    ui.view("Writing").arrange(files.example("sums"))
    assert (ui.find("What the network writes").toPlainText(), ui.find("verdict").text()) == ("", "")


def test_an_answer_that_is_not_right_is_never_in_colour(plain, ui):
    ui.open("sums")
    page = ui.view("Writing").page
    page.show_passage(Passage("1+1=", [Piece("9")] * 8, words=[]))
    assert not where(ui.theme.accent, page).any()


def test_errors_within_one_power_of_ten_fill_their_plot(plain, ui):
    ui.open("words")
    view = ui.view("Error")
    assert 1 < view.baseline < 2 < ui.run.answers.train_error < 4.5
    assert {"1", "2", "5"} <= set(words_on(view))
    assert 10 ** view.box.viewRange()[1][1] < 6
