"""Every command in the menus, as one table."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from nnviz.experiment import edits
from nnviz.experiment.files import DIFFUSION
from nnviz.gui.editors.notes import edit_notes
from nnviz.gui.files.other_data import OtherData
from nnviz.gui.panels.panel import Panel
from nnviz.gui.teaching.step_dialog import StepRecorder, reword
from nnviz.gui.toolkit.menus import SEPARATOR, Command, Group, Key, Menus, Submenu
from nnviz.gui.toolkit.widgets import unmarked
from nnviz.gui.views.compare.view import fill_what_if
from nnviz.gui.window.manual import Manual
from nnviz.gui.window.parts import Parts
from nnviz.insight.lesson import LESSONS, course


def command_table(window: Parts) -> Menus:
    session, stage, lesson, doctor = window.session, window.stage, window.lesson, window.doctor
    appearance, presenter, say = window.appearance, window.presenter, session.remarked.emit
    file_commands, export_commands = window.file_commands, window.export_commands
    other_data = OtherData(file_commands)
    change_words = partial(reword, window, lesson.teacher)

    def show_about() -> None:
        say(f"nnviz {version('nnviz')}: watch a neural network learn. Free under the MIT licence.")

    def for_each_panel(
        verb: str, text: str, act: Callable[[Panel], None], key: str
    ) -> list[Command]:
        return [
            Command(f"{verb}_{p.id}", text.format(p.id.title()), partial(act, p), f"{key}+{n}")
            for n, p in enumerate(stage.panels, 1)
        ]

    def topic(text: str, titles: dict[str, str]) -> Group:
        commands = [
            Command(f"lesson_{name}", unmarked(title), partial(lesson.teacher.begin, name))
            for name, title in titles.items()
        ]
        return Group(unmarked(text), commands)

    def page_down() -> None:
        if not lesson.words.scroll_on():
            presenter.page(True)

    def theme(name: str, text: str) -> Command:
        choose = partial(appearance.choose, name)
        return Command(name, text, choose, checked=lambda: appearance.choice == name, group="theme")

    return {
        "&File": [
            Command("new", "&New", file_commands.new, Key.New),
            Command(
                "hand_calculation", "New &Hand Calculation", file_commands.new_hand_calculation
            ),
            Command("new_text", "New &Text", file_commands.new_text),
            Command("open", "&Open…", file_commands.choose_file, Key.Open),
            Command("open_pictures", "Open &Folder of Pictures…", file_commands.choose_folder),
            Group("Open for &Diffusion", [
                Command(
                    "diffuse_file", "A &Table…", partial(file_commands.choose_file, DIFFUSION),
                    tip="Learn to make more rows like those of a table of numbers.",
                ),
                Command(
                    "diffuse_folder", "A &Folder of Pictures…",
                    partial(file_commands.choose_folder, DIFFUSION),
                    tip="Learn to make more pictures like these. They need no classes.",
                ),
            ]),
            Submenu("Open E&xample", file_commands.fill_examples),
            Submenu("Open &Recent", file_commands.fill_recent),
            Submenu("Re&cover", window.autosave.fill),
            SEPARATOR,
            Command("save", "&Save", file_commands.save, Key.Save),
            Command("save_as", "Save &As…", file_commands.save_as, "Ctrl+Shift+S"),
            Command(
                "save_epoch", "Save This Epoch As…", file_commands.save_this_epoch,
                tip="Save the network on screen, even if training has gone further.",
            ),
            Command(
                "keep_ignored", "Save &Ignored Columns Too", file_commands.toggle_keep_ignored,
                tip="Save the whole table, and the names of pictures' files. They may be private.",
                checked=lambda: session.run.about.keep_ignored,
            ),
            Command("predict", "&Predict a Table…", export_commands.predict_table),
            Submenu("Test", other_data.fill_test),
            Submenu("&Export", export_commands.fill),
            Command("homework", "Ho&mework…", export_commands.homework.ask),
            SEPARATOR,
            Command("quit", "&Quit", window.close, "Ctrl+Q"),
        ],
        "&Edit": [
            Command("undo", "&Undo", file_commands.loader.undo, Key.Undo),
            Command("redo", "&Redo", session.redo, Key.Redo),
            SEPARATOR,
            Command("paste", "&Paste Table or Text", file_commands.paste, Key.Paste),
            Command("columns", "Table &Columns…", window.preview.show_open_table),
            Command("notes", "&Notes…", partial(edit_notes, window, session)),
        ],
        "&Train": [
            Command(
                "play", "&Play", lambda: session.pause() if session.playing else session.play(),
                "Space", "Train, epoch after epoch, or pause.",
            ),
            Command("step", "&Step", session.step, "Ctrl+Right", "Train for one epoch."),
            SEPARATOR,
            Command(
                "reset", "&Reset", partial(session.edit, "Reset", edits.reset),
                "Ctrl+R", "Go back to the same starting weights, with the current settings.",
            ),
            Command(
                "new_weights", "New &Weights",
                partial(session.edit, "New Weights", edits.new_weights),
                "Ctrl+Shift+R", "Start again from other random weights.",
            ),
            SEPARATOR,
            Submenu("Fine-&Tune", other_data.fill_fine_tune),
            Command(
                "pin", "P&in This Run", lambda: stage.comparison.pin(),
                "Ctrl+K", "Keep this run, to see it beside the next.",
            ),
            Submenu("What I&f", lambda menu: fill_what_if(stage.comparison, menu)),
            Command(
                "doctor", "Ask the &Doctor", window.strip.consult,
                "Ctrl+D", "Say what, if anything, keeps this network from learning.",
            ),
            Command(
                "only_when_asked", "Doctor &Only When Asked", doctor.toggle_only_when_asked,
                tip="The doctor keeps quiet until you ask, so that a class can find the fault.",
                checked=lambda: doctor.only_when_asked,
            ),
        ],
        "&View": [
            Command("present", "&Present", presenter.toggle, "F5", "Fill the screen. Esc leaves."),
            Command("escape", "&Back Out", presenter.escape, "Esc"),
            SEPARATOR,
            *for_each_panel("expand", "Fill with {}", Panel.toggle_filling, "Ctrl"),
            SEPARATOR,
            *for_each_panel("next", "Next {} View", Panel.show_next_view, "Alt"),
            SEPARATOR,
            theme("system", "&System Theme"),
            theme("light", "&Light Theme"),
            theme("dark", "&Dark Theme"),
            SEPARATOR,
            Command(
                "thresholds", "Biases as &Thresholds", appearance.toggle_thresholds,
                tip="Show each bias b as the threshold θ = −b, as many textbooks do.",
                checked=lambda: session.look.thresholds,
            ),
        ],
        "&Lessons": [
            Command(
                "start_course", "&Start the Course",
                partial(lesson.teacher.begin, next(iter(LESSONS))),
                tip="Begin with the first lesson, which needs nothing but a straight line.",
            ),
            SEPARATOR,
            *(topic(*entry) for entry in course().items()),
            SEPARATOR,
            Command("open_lesson", "&Open Lesson…", lesson.choose_file),
            Command(
                "add_step", "&Add This as a Step…", StepRecorder(window, stage.comparison).add,
                tip="Write what the window shows now as the next step of a lesson of your own.",
            ),
            Command("reword", "Change This Step's &Words…", change_words),
            SEPARATOR,
            Command("page_down", "&Next Step", page_down, "PgDown"),
            Command("page_up", "&Previous Step", partial(presenter.page, False), "PgUp"),
        ],
        "&Help": [
            Command("manual", "&Manual", partial(Manual, window, session.look), Key.HelpContents),
            Command("about", "&About nnviz", show_about),
        ],
    }  # fmt: skip
