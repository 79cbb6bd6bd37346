"""Lessons that teachers write: their text, their keys, and Add This as a Step."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QTimer, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QApplication

from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.trainer import trained
from nnviz.folders import MANUAL
from nnviz.insight.lesson import load_lesson
from nnviz.insight.lesson.recording import from_the_start, without_answer

pytestmark = pytest.mark.slow


@pytest.fixture
def begin(ui, tmp_path):
    def begin(*steps):
        path = tmp_path / "mine.toml"
        path.write_text('title = "A"\n' + "".join(f"[[steps]]\n{s}\n" for s in steps), "utf-8")
        ui.window.teacher.begin(str(path))
        QApplication.processEvents()
        return ui.window.lesson.words

    return begin


def formats(page):
    block = page.document().begin()
    while block.isValid():
        yield from (piece.format for piece in block.textFormats())
        block = block.next()


def pictures(page):
    return [f.toImageFormat().name() for f in formats(page) if f.isImageFormat()]


def test_markdown_and_formulas_are_set(begin):
    page = begin(r"text = '**Bold** at {epoch}: $\frac{a}{b}$, `{x}`, $5 and $10 $$z = w x$$'")
    assert page.toPlainText() == "Bold at 0: \ufffc, {x}, $5 and $10 \ufffc"
    assert next(formats(page)).font().bold()
    kind = QTextDocument.ResourceType.ImageResource.value
    fraction, line = (page.loadResource(kind, QUrl(name)) for name in pictures(page))
    assert fraction.height() > fraction.width() > 4
    assert line.width() > 2 * fraction.width()
    assert np.frombuffer(line.constBits(), np.uint8).any()


def test_a_lesson_loads_nothing_that_its_text_names(begin, tmp_path):
    QImage(40, 40, QImage.Format.Format_RGB32).save(str(path := tmp_path / "red.png"))
    url = path.as_uri()
    for text in [
        f'<img src="{url}">',
        f'<table background="{url}"><tr><td>a</td></tr></table>',
        f"![a]({url})",
        f"[a]({url})",
        f"<{url}>",
        f"[a]: {url}",
    ]:
        page = begin(f"text = '{text}'\nask = '{text}'\nchoices = ['{text}']")
        assert page.toPlainText().count(text) == 3
        assert pictures(page) == []
        assert {f.anchorHref() for f in formats(page)} == {"", "#A"}
    assert page.loadResource(QTextDocument.ResourceType.ImageResource.value, url).width() == 1


def test_a_formula_that_cannot_be_set_is_shown_as_typed(begin):
    for latex in r"\frac{<b>", r"\def\a{\a\a}\a", "x+" * 300 + "x", r"\left(":
        assert begin(f"text = '${latex}$'").toPlainText() == latex


def test_faults_in_the_new_keys_are_named(ui, begin, tmp_path):
    for fault, cause in [
        ('choices = ["a", "b"]\nanswer = "C"', "a choice's letter: A, B"),
        ('answer = "A"', "needs choices"),
        ('choices = ["{eror}"]', "{eror} should be one of"),
        ('show = ["Regoins"]', "shows 'Regoins'"),
        ("options = { space = { stag = 1 } }", "an option 'stag'"),
        (f"open = '{tmp_path / 'a.nnviz'}'", "no full path"),
        (f"then = '{'a' * 5001}'", "at most 5000"),
    ]:
        begin(f'text = "B"\n{fault}')
        assert cause in ui.message


def test_the_run_reveals_the_right_choice_beside_the_vote(ui, begin):
    question = 'open = "or"\ntext = ""\nask = "?"\nchoices = ["one", "two", "three"]\nanswer = "B"'
    page = begin(f"{question}\nrun = true\nexpect = {{ train_accuracy = [1, 1] }}")
    middle = page.cursorRect(page.document().find("thr")).center() - QPoint(4, 0)
    ui.click(page.viewport(), QPointF(middle))
    assert page.toPlainText().split() == ["?", "A", "one", "B", "two", "C", "three"]
    ui.play_through()
    assert page.toPlainText().split() == ["?", "✓", "B", "two", "✗", "C", "three"]
    begin(f"{question}\nrun = true\nexpect = {{ train_accuracy = [0, 0.5] }}")
    ui.play_through()
    assert "✓" not in page.toPlainText()
    begin(question)  # With nothing to run, it still waits.
    assert "✓" not in page.toPlainText()
    ui.press("PgDown")
    assert "✓" in page.toPlainText()


def test_a_steps_views_and_pins_go_when_it_is_left(ui, begin):
    second = 'pin = true\nreset = true\nshow = ["Space"]\noptions = { space = { stage = 1 } }'
    begin('open = "xor"\ntext = ""\nrun = true', f'text = "{{pinned_epoch}}"\n{second}')
    ui.play_through()
    ui.press("PgDown")
    [space] = (view for view in ui.window.stage.views if view.isVisible())
    assert (space.id, space.position, ui.window.lesson.words.toPlainText()) == ("space", 1, "600")
    ui.press("PgUp")
    assert (ui.run.pins, ui.session.views.filling, ui.session.views.options) == ((), (), {})


def test_page_down_reads_a_long_text_to_its_end(ui, begin):
    page = begin(f"text = '{'word ' * 300}'", "text = 'Second'")
    ui.press("PgDown")
    assert (page.verticalScrollBar().value() > 0, ui.window.teacher.number) == (True, 1)
    for _ in range(12):
        ui.press("PgDown")
    assert page.toPlainText() == "Second"


def test_the_manuals_lesson_plays(ui, tmp_path):
    text = (MANUAL / "lessons.md").read_text("utf-8").split("```toml")[1].split("```")[0]
    (path := tmp_path / "manual.toml").write_text(text, "utf-8")
    ui.drop(path)
    for _ in range(2):
        ui.play_through()
        assert ui.window.teacher.is_borne_out
        ui.press("PgDown")


def add_step(ui, text, path=None, action="", **fields):
    """Returns what the dialog complained of."""
    said = []

    def write():
        dialog = QApplication.activeModalWidget()
        dialog.text.setPlainText(text)
        for name, typed in fields.items():
            getattr(dialog, name).setPlainText(typed)
        dialog.action.setCurrentIndex(dialog.action.findData(action))
        dialog.answer.setCurrentIndex(dialog.answer.count() - 1)
        if path:
            ui.answer(path)
        ui.button("Add Step", dialog).click()
        said.append(dialog.problem.text())
        dialog.close()

    QTimer.singleShot(0, write)
    ui.menu("Lessons", "Add This as a Step…")
    return said[0]


def test_a_lesson_made_in_the_window_plays_back_the_same(ui, tmp_path):
    path, session, seen = tmp_path / "Week 3.toml", ui.session, []

    def remember():
        in_sight = [view.id for view in ui.window.stage.views if view.isVisible()]
        seen.append((ui.run.epoch, ui.run.state.parameters.tolist(), session.views, in_sight))

    ui.open("moons")
    session.edit("", lambda run: edits.with_generator(run, rows=80))
    session.edit("", lambda run: edits.with_task_settings(run, extras=["x1*x2"]))
    session.edit("", lambda run: edits.with_layer(run, 0, neurons=3, activation="relu"))
    session.edit("", lambda run: edits.with_training(run, learning_rate=0.05, epochs=30))
    ui.play_through()
    ui.view("Space").stage.set(1.0)
    ui.press("Ctrl+1")
    words = 'Say "$\\eta$",\n\nthen é.'
    assert add_step(ui, words, path, "replay", choices="a\nb", then="{train_error}") == ""
    assert "step 1 of Week 3.toml" in ui.message
    assert list(tmp_path.glob("*.nnviz")) == []  # An example needs no file of its own.
    remember()
    path.write_text(path.read_text("utf-8") + "# My comment\n", "utf-8")

    ui.do("pin")
    session.edit("", lambda run: reshaping.with_layer(run, 0, neurons=5))
    session.edit("", lambda run: edits.with_training(run, batch_size=None, epochs=50))
    ui.play_through()
    ui.press("Ctrl+3")
    assert "{eror} should be" in add_step(ui, "{eror}")
    assert add_step(ui, "Through the change", action="replay") == ""
    remember()
    session.set_views(session.views.filled_by())
    assert add_step(ui, "As it is") == ""
    remember()

    first, *others = load_lesson(path).steps
    assert (first.text, first.choices, first.answer, len(others)) == (words, ("a", "b"), "B", 2)
    assert "# My comment" in path.read_text("utf-8")
    recorded, seen = seen, []
    ui.window.teacher.begin(str(path))
    for _ in recorded:
        if ui.window.teacher.is_waiting:
            assert ui.run.epoch == 0
            ui.play_through()
        remember()
        ui.window.teacher.next()
    assert seen == recorded
    assert len(ui.run.pins) == 1


def test_a_presented_what_if_is_added_to_a_typed_lesson(ui, tmp_path):
    (path := tmp_path / "typed.toml").write_text('title = "A"\nsteps = [{ text = "First" }]\n')
    ui.open("xor")
    ui.press("F5")
    comparison, teacher = ui.window.stage.comparison, ui.window.teacher

    def outcome():
        ui.wait_until(lambda: not comparison.busy)
        return ui.session.views, [(v.name, v.median("train_error")) for v in comparison.variants]

    comparison.what_if("width", [2, 3])
    ui.session.set_views(ui.session.views.presenting("compare", "error").but(settings=["l2"]))
    recorded = outcome()
    assert add_step(ui, 'Two\n"""lines"', path, "what_if") == ""
    ui.open("ring")
    teacher.begin(str(path))
    ui.press("PgDown")
    assert teacher.step.text == 'Two\n"""lines"'
    assert [variant.outcomes for variant in comparison.variants] == [(), ()]
    ui.press("PgDown")
    assert outcome() == recorded


def test_a_step_is_not_added_to_a_file_that_is_no_lesson(ui, tmp_path):
    (path := tmp_path / "other.toml").write_text("[project]\n")
    assert "Cannot open other.toml" in add_step(ui, "Hello", path)
    assert path.read_text() == "[project]\n"


@pytest.mark.parametrize("rule", [{"epochs": 20}, {"target_error": 0.5}, {"patience": 1}])
@pytest.mark.parametrize("changes", [False, True])
def test_a_recorded_step_trains_to_the_promised_epoch(rule, changes):
    run = edits.with_task_settings(files.example("ring"), validation_fraction=0.2)
    run = edits.with_training(run, learning_rate=1, **rule)
    if changes:
        run = reshaping.with_layer(trained(run, 10), 0, neurons=5)
    run = trained(run, 200 - run.epoch)
    assert run.finished
    again = trained(without_answer(from_the_start(run)))
    assert again.epoch == 200
    assert np.array_equal(again.state.parameters, run.state.parameters)


@pytest.mark.parametrize(("action", "start", "end"), [("replay", 0, 12), ("run", 12, 600)])
def test_a_recorded_step_does_not_give_its_answer_away(ui, tmp_path, action, start, end):
    ui.open("xor")
    ui.train(4)
    ui.do("pin")  # Another network, to compare with.
    ui.session.edit("", lambda run: edits.with_layer(run, 0, neurons=3))
    ui.train(10)
    ui.session.seek(6)
    ui.settle()
    ui.session.edit("", lambda run: reshaping.with_layer(run, 0, neurons=5))
    ui.train(10)
    ui.do("pin")
    ui.session.seek(12)
    ui.settle()
    assert ui.run.abandoned
    assert add_step(ui, "What will it do?", tmp_path / "week.toml", action) == ""

    ui.window.teacher.begin(str(tmp_path / "week.toml"))
    assert (ui.run.furthest, ui.run.history.epochs.max(), ui.run.abandoned) == (start, start, None)
    assert [pin.run.epoch for pin in ui.run.pins] == [4]
    ui.view("Landscape")
    ui.window.grab()
    ui.play_through()
    assert (ui.epoch, ui.run.setup.sizes) == (end, (2, 5, 1))


def change_words(ui, text, *replies):
    """Returns what the dialog complains of."""
    complaints = []

    def write():
        dialog = QApplication.activeModalWidget()
        dialog.text.setPlainText(text)
        if replies:
            QTimer.singleShot(0, lambda: ui.answer(*replies))
        ui.button("Save a Copy…" if replies else "Save", dialog).click()
        complaints.append(dialog.problem.text())
        dialog.close()

    QTimer.singleShot(0, write)
    ui.do("reword")
    return complaints[0]


def test_a_steps_words_are_changed_and_all_else_in_its_file_stays(ui, begin, tmp_path):
    page = begin('# Mine\nopen = "or"\ntext = "Old"\nask = "Why?"', 'text = "Second"')
    before = (path := tmp_path / "mine.toml").read_text()
    assert "{eror} should be one of" in change_words(ui, "{eror}")
    assert path.read_text() == before
    assert change_words(ui, "New at {epoch}") == ""
    assert path.read_text() == before.replace("Old", "New at {epoch}")
    assert page.toPlainText() == "New at 0\nWhy?"
    path.write_text(before)
    assert "has changed since" in change_words(ui, "Newer")


def test_a_lesson_of_the_course_is_reworded_in_a_copy_with_its_files(ui, tmp_path):
    ui.do("lesson_backpropagation")
    before = (shipped := ui.window.teacher.path).read_bytes()
    assert change_words(ui, "Mine", tmp_path / "week 3.toml") == ""
    assert shipped.read_bytes() == before
    ui.window.teacher.begin(str(tmp_path / "week 3.toml"))
    assert ui.window.lesson.words.toPlainText().startswith("Mine")
    assert ui.run.about.title == "By hand"
