import numpy as np
import pytest
from painted import check_every_view, colour_at, has_painted, where, words_on
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor
from transformers import remembering

from nnviz.experiment import edits, files
from nnviz.folders import RESOURCES
from nnviz.gui.views.worksheet.page import PageView
from nnviz.insight.attention import read_tokens

pytestmark = pytest.mark.usefixtures("plain")


@pytest.fixture
def cat(ui):
    """The head that tests/insight/test_worked_head.py works out, reading "cat"."""
    ui.show(files.open_source(str(RESOURCES / "lessons" / "one-head.nnviz")))
    return ui


def shown(ui, view_id):
    return ui.window.stage.reveal(view_id).view


def middle_of(view, row, column):
    box, steps = view.matrix, view.steps
    return box.topLeft() + QPointF((column + 0.5) * box.width(), (row + 0.5) * box.height()) / steps


def test_a_click_on_a_cell_writes_it_out(cat):
    view = shown(cat, "attention")
    assert {"0.79", "0.02", "0.19", "79 %"} <= set(words_on(view))
    assert colour_at(view, middle_of(view, 0, 0)) == [*QColor(cat.theme.accent).getRgb()[:3]]
    assert colour_at(view, middle_of(view, 0, 2)) == [*QColor(cat.theme.line).getRgb()[:3]]
    assert "cannot look" in view.describe(middle_of(view, 0, 2))
    cat.click(view, middle_of(view, 2, 0))
    said = {"q · k = 3.000", "exp(2.121) ÷ 10.61", "0.19 × v of t"}
    assert said <= set(words_on(view, view.side))
    assert has_painted(view, "3.000 ÷ √2 = 2.121")
    cat.press("Up")
    assert "q of a" in words_on(view, view.side)


def test_a_typed_text_is_read_by_both_views(cat):
    view = shown(cat, "attention")
    cat.type(view.field, "sa")
    assert sorted(words_on(view, view.chips)) == ["a", "s"]
    view = shown(cat, "network")
    cat.type(view.field, view.field.text() + "z")
    assert sorted(words_on(view, view.levels[0])) == ["a", "s"]
    assert "'z'" in view.warning.text()


def test_a_question_is_followed_by_the_networks_own_answer():
    reading = read_tokens(files.example("reverse"), "12", 0)
    assert reading.tokens[:4] == ["↵", "1", "2", "="]
    assert reading.tokens[4:] == [name for name, _ in reading.answers.values()][:-1]


def test_the_switches_change_the_run_and_undo(ui):
    ui.show(remembering())
    ui.train(1)
    view, before = shown(ui, "attention"), ui.run.setup.layers
    ui.click(view, view.thumbnails[1].center())
    for switch in view.silence, *view.switches.values():
        switch.click()
    embed, _, attention, *_ = ui.run.setup.layers
    assert (attention.silenced_heads, attention.causal, embed.positions) == ((1,), False, False)
    assert ui.epoch == 1
    assert view.reading.head(2, 1).shares.all()
    assert where(ui.theme.alarm, view, view.matrix).any()
    for _ in range(3):
        ui.do("undo")
    assert ui.run.setup.layers == before


def test_the_stream_has_a_band_and_a_skip_for_each_half_of_a_block(ui):
    ui.show(remembering())
    view = shown(ui, "network")
    titles = [words_on(view, view._margin(band)) for band in view.bands]
    assert titles == [["embed"], ["attention"], ["dense, dense"], ["dense"]]
    beside = [QRectF(b.right() + 20, b.center().y() - 2, 26, 4) for b in view.bands]
    assert [where(ui.theme.ink, view, box, 90).any() for box in beside] == [
        False,
        True,
        True,
        False,
    ]
    assert where(ui.theme.positive, view, view.levels[3], 60).any()
    [said] = ui.run.answers.predict(view.reading.inputs[None])
    assert words_on(view, view.levels[7]) == ["ABCD"[np.argmax(said)]]


def test_space_has_each_token_at_its_embedding(cat):
    view = shown(cat, "embeddings")
    assert {"a", "c", "s", "t", "vowels"} <= set(words_on(view))
    assert [view.describe(QPointF(*spot)) for spot in ((0, 1), (1, 0), (1, 1))] == ["a", "c", "t"]


def test_the_worksheet_goes_through_one_head(cat):
    sheet = shown(cat, "worksheet")
    sheet.go_to(5)
    assert (sheet.heading.text(), sheet.count.text()) == ("Softmax, in head 1 of layer 2", "6 of 7")
    assert not sheet.apply.isEnabled()


@pytest.mark.parametrize("name", ["remember", "reverse"])
def test_every_view_draws_a_transformer(ui, name):
    run = remembering() if name == "remember" else files.example(name)
    if name == "reverse":
        run = edits.with_text(run, "".join(f"{n}={str(n)[::-1]}\n" for n in range(100, 160)))
    ui.show(run)
    ui.train(2)
    check_every_view(ui)
    assert len(ui.window.stage.network.offered) == 6


def test_no_number_of_a_given_vector_is_coloured_as_a_result(cat):
    page = shown(cat, "worksheet").findChild(PageView)
    cat.wait_until(lambda: page.is_whole and page.shown)
    assert not where(cat.theme.accent, page, within=40).any()


def test_the_columns_of_an_embedding_are_named_by_their_tokens(cat):
    assert shown(cat, "matrix").layer.titles == list(cat.run.setup.task.output_names)


def test_any_head_can_be_chosen_in_a_small_window(ui):
    ui.show(remembering())
    ui.window.resize(1024, 768)
    view = shown(ui, "attention")
    assert words_on(view)
    assert view.head_choice.isVisible()


def test_the_stream_shows_the_chosen_token_reading_the_one_that_it_attends_to(cat):
    """The t gives 79 % of its attention to the c, so a curve crosses over the a."""
    view = shown(cat, "network")
    band = view.bands[1]
    middle = view.columns(band)[1].center()
    beside = QRectF(middle.x() - 25, band.center().y() - 8, 15, 16)
    crossings = []
    for token in 0, 2:
        view.chosen_token.set(token)
        crossings.append(where(cat.theme.accent, view, beside, 70).any())
    assert crossings == [False, True]


def test_the_tokens_tab_writes_out_the_text(cat):
    view = shown(cat, "tokens")
    cat.wait_until(lambda: view.found.answer is not None)
    assert has_painted(view, cat.run.setup.task.text[:6])
