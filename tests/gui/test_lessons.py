import re

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.experiment import files
from nnviz.folders import MANUAL
from nnviz.gui.teaching.lesson_panel import ASIDE, UNEXPECTED
from nnviz.gui.toolkit.theme import DARK
from nnviz.gui.window import layout_memory
from nnviz.gui.window.manual import Manual
from nnviz.insight.lesson import LESSONS, course
from nnviz.insight.lesson.course import PARTS
from nnviz.insight.lesson.markup import facts_in


def finish_step(ui):
    teacher = ui.window.teacher
    while teacher.is_waiting:
        ui.press("PgDown")
        if ui.session.playing:
            ui.press("PgDown")  # Hurry.
        ui.wait_until(lambda: not (ui.session.busy or teacher.comparison.busy))


@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.slow
def test_every_lesson_plays_on_page_down_alone_and_its_claims_hold(ui, name):
    """A step says its `then` only if all that it expects and finds is true of the run."""
    problems, window = [], ui.window
    ui.session.problem.connect(problems.append)
    ui.do(f"lesson_{name}")
    teacher, panel = window.teacher, window.lesson
    for number, step in enumerate(teacher.lesson.steps, 1):
        assert panel.count.text().startswith(f"{number} of")
        assert not (teacher.is_waiting and window.doctor.shown)
        pages = panel.words.toPlainText()
        finish_step(ui)
        measured = {fact: teacher.facts[fact] for fact in step.expect}
        assert teacher.is_borne_out, (number, measured, window.doctor.examine())
        assert step.expect or step.finds or not step.then
        if step.finds:
            window.doctor.examine()
        assert (window.doctor.shown is not None) == step.doctor
        pages += panel.words.toPlainText()
        assert all(
            teacher.after(fact) in pages.replace(" %", "\xa0%") for fact in facts_in(step.then)
        )
        assert ("✓" in pages) == bool(step.choices)
        assert not set("–$*{\\") & set(pages)  # No fact that does not apply, and nothing raw.
        while teacher.number == number < len(teacher.lesson.steps):
            ui.press("PgDown")
    assert not panel.next.isEnabled()
    assert panel.onward.isVisible() == (name != list(LESSONS)[-1])
    assert problems == []
    assert not ui.window.isWindowModified()


def test_the_menu_and_the_manual_have_the_same_course(ui):
    ui.menu("Lessons", "Optimisers and schedules", "A race downhill")
    assert ui.window.lesson.title.text() == "A race downhill"
    manual = (MANUAL / "course.md").read_text("utf-8")
    lessons = [(title, name) for topic in course().values() for name, title in topic.items()]
    assert re.findall(r"\| ([^|]+) \| `(.+)` \|", manual) == lessons
    assert all(f"| {topic} |" in manual for topic in course())
    assert {part: list(titles) for part, titles in course().items()} == PARTS
    released = "and xor backpropagation activations learning-rate overfitting squares ring"
    assert set(released.split()) < set(LESSONS)


def test_the_doctor_keeps_the_punchline_until_it_is_asked(ui):
    ui.do("lesson_xor")
    finish_step(ui)
    assert ui.window.doctor.examine()
    assert not ui.message.startswith("Doctor:")
    ui.press("Ctrl+D")
    assert ui.message.startswith("Doctor:")


def test_a_lesson_sets_the_real_controls_and_goes_back(ui):
    ui.do("lesson_learning-rate")
    assert ui.find("learning_rate").text() == "0.0005"
    finish_step(ui)
    ui.click("Next")
    assert (ui.find("learning_rate").text(), ui.epoch) == ("0.1", 0)
    ui.press("PgUp")
    assert (ui.find("learning_rate").text(), ui.epoch) == ("0.0005", 0)


def test_a_what_if_step_lines_its_variants_up_before_it_runs(ui, tmp_path):
    lesson = tmp_path / "race.toml"
    lesson.write_text(
        'title = "Race"\n[[steps]]\nopen = "xor"\ntext = "First."\n'
        '[[steps]]\ntext = "Second."\nwhat_if = { setting = "width", values = [1, 3] }\n'
    )
    teacher = ui.window.teacher
    teacher.begin(str(lesson))
    for leave in teacher.back, teacher.end:
        teacher.next()
        assert [(v.name, v.outcomes) for v in teacher.comparison.variants] == [("1", ()), ("3", ())]
        assert teacher.is_waiting
        leave()
        assert teacher.comparison.variants == []


def test_a_lesson_does_not_claim_what_did_not_happen(ui):
    ui.do("lesson_learning-rate")
    ui.type("learning_rate", "0.1")
    ui.play_through()
    assert UNEXPECTED in ui.window.lesson.words.toPlainText()


def test_a_teachers_own_lesson(ui, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('title = "<b>A"\n[[steps]]\nopen = "or"\ntext = "<i>Epoch {epoch}"\n')
    ui.answer(path)
    ui.do("open_lesson")
    assert ui.window.lesson.words.toPlainText() == "<i>Epoch 0"
    assert ui.run.setup.task.labels == (0, 1, 1, 1)
    for fault, cause in [
        ("trainig = {}", "Did you mean 'training'"),
        ("training = {learning_rate = -1}", "Step 1 of the lesson: learning_rate"),
        ("training = {run = true}", "Unknown key 'run'"),
        ('ask = "{eror}"', "{eror} should be one of"),
        ('look = ["Regoins"]', "'Regoins'"),
        ("run = yes", "line 4"),
    ]:
        path.write_text(f'title = "A"\n[[steps]]\ntext = "B"\n{fault}\n')
        ui.window.teacher.begin(str(path))
        assert cause in ui.message


def test_presenting_fills_the_screen_and_backs_out(ui):
    ui.press("F5")
    assert ui.window.isFullScreen()
    assert not ui.window.sidebar.isVisible()
    ui.press("Ctrl+3")
    assert [view.id for view in ui.window.stage.views if view.isVisible()] == ["error"]
    ui.press("Space")
    assert ui.session.playing
    ui.press("Esc")
    assert ui.window.stage.output.view.isVisible()
    ui.press("Esc")
    assert ui.window.sidebar.isVisible()
    assert (ui.window.isFullScreen(), ui.session.look.scale) == (False, 1)


def test_a_clicker_moves_through_the_worksheet(ui):
    ui.press("Alt+1")
    worksheet, seen = ui.window.stage.worksheet, set()
    while worksheet.position == 0:
        ui.wait_until(lambda: worksheet.page.is_whole)
        seen |= {equation.left.name for equation in worksheet.page.shown}
        ui.press("PgDown")
    assert (len(seen), worksheet.position) == (15, 1)  # Each input and the target, in turn.
    ui.press("PgUp")
    assert worksheet.position == 0


def test_enter_presses_the_button_that_has_the_focus(ui):
    QTest.keyClick(ui.button("Add layer"), Qt.Key.Key_Return)
    assert len(ui.run.setup.layers) == 5


def test_a_lesson_waits_in_silence_while_other_work_is_open(ui):
    ui.do("lesson_learning-rate")
    words = ui.window.lesson.words
    ui.open("ring-naive")
    assert words.toPlainText() == ASIDE
    assert not ui.find("learning_rate").property("pointed")
    ui.click("Step")
    ui.wait_until(lambda: ui.message.startswith("Doctor:"))
    ui.click("Resume")
    assert ui.find("learning_rate").text() == "0.0005"
    assert "small steps" in words.toPlainText()


def test_presenting_enlarges_a_lesson_and_keeps_the_menus_within_reach(ui):
    ui.do("lesson_and")
    ui.press("F5")
    words, *_ = ui.window.lesson.words.document().firstBlock().textFormats()
    assert words.format.font().pixelSize() == ui.session.look.px(14)
    assert ui.window.menuBar().height() == 0
    ui.press("Alt+L")
    assert QApplication.activePopupWidget().title() == "&Lessons"
    QApplication.activePopupWidget().close()


def test_the_worksheet_gives_the_weights_before_it_asks_for_what_they_make(ui):
    ui.do("lesson_backpropagation")
    view = ui.window.stage.worksheet
    for position, weights in (0, [-1, 0.4, 0.5, 1.2]), (2, [-0.4, 0.6]), (6, [-0.4, 0.6]):
        view.go_to(position)
        assert sorted(ui.run.state.parameters[view.diagram.active_lines(ui.run).places]) == weights


def test_notes_are_written_from_the_keyboard(ui):
    def write():
        dialog = QApplication.activeModalWidget()
        QTest.keyClicks(dialog.focusWidget(), "Due on Monday.\t")
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
        dialog.close()

    QTimer.singleShot(0, write)
    ui.do("notes")
    assert ui.message == "Due on Monday."


def test_the_manuals_links_follow_the_theme(ui):
    ui.do("manual")
    ui.do("dark")
    pages = ui.window.findChild(Manual).pages
    [link] = pages.document().find("A guide").block().layout().formats()
    assert link.format.foreground().color().name() == DARK.accent


def test_a_window_too_tall_for_the_screen_opens_maximised(ui):
    assert not ui.window.isMaximized()
    ui.window.resize(1280, ui.window.screen().size().height())
    layout_memory.restore(ui.window, ui.window.stage)
    assert ui.window.isMaximized()


def test_page_up_goes_back_through_a_lessons_worksheet(ui):
    ui.do("lesson_backpropagation")
    for key in "PgDown", "PgDown", "PgUp":
        ui.press(key)
    assert ui.window.stage.worksheet.position == 1
    finish_step(ui)
    ui.press("PgDown")
    ui.press("PgUp")
    assert ui.window.teacher.number == 1


def test_a_lesson_keeps_its_folder_when_another_fails_to_begin(ui, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "a.csv").write_text("1\n2\n3\n")
    step = '[[steps]]\ntext = ""\nopen = "a.csv"\n'
    for folder in tmp_path, tmp_path / "other":
        (folder / "mine.toml").write_text(f'title = "A"\n{step}{step}')
        ui.window.teacher.begin(str(folder / "mine.toml"))
    assert "No such file" in ui.message
    ui.press("PgDown")
    assert ui.window.teacher.number == 2


def test_a_lesson_can_be_dropped_on_the_window(ui, tmp_path):
    (path := tmp_path / "Mine.TOML").write_text('title = "Mine"\n[[steps]]\ntext = "Hello"')
    ui.drop(path)
    assert ui.window.lesson.words.toPlainText() == "Hello"


def test_a_lesson_opens_its_example_beside_a_file_of_the_same_name(ui, tmp_path, monkeypatch):
    (tmp_path / "xor").write_text("1\n2\n3\n")
    (tmp_path / "mine.toml").write_text('title = "A"\n[[steps]]\ntext = ""\nopen = "xor"\n')
    monkeypatch.chdir(tmp_path)
    ui.window.teacher.begin("mine.toml")
    assert ui.run.setup.task == files.example("xor").setup.task
