"""Every command in the menus, as one table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from nnviz.experiment import edits
from nnviz.gui.panels.panel import Panel
from nnviz.gui.toolkit.widgets import unmarked
from nnviz.gui.views.compare.view import fill_what_if
from nnviz.gui.window.manual import Manual
from nnviz.insight.lesson import lesson_titles

if TYPE_CHECKING:
    from nnviz.gui.window.main_window import Window

Key = QKeySequence.StandardKey


class Command(NamedTuple):
    name: str
    text: str
    run: Callable[[], object]
    keys: Key | str = ""
    tip: str = ""
    checked: Callable[[], bool] | None = None  # For a switch.
    group: str = ""  # Of the switches in a group, one is on.


class Submenu(NamedTuple):
    text: str
    fill: Callable[[QMenu], object]  # Called each time it opens.


SEPARATOR = None
Menus = dict[str, list[Command | Submenu | None]]


def menus(window: "Window") -> Menus:
    session, file_commands, appearance = window.session, window.file_commands, window.appearance
    stage, presenter = window.stage, window.presenter

    def for_each_panel(
        verb: str, text: str, act: Callable[[Panel], None], key: str
    ) -> list[Command]:
        panels = zip(("network", "output", "error", "weights"), stage.panels, strict=True)
        return [
            Command(f"{verb}_{name}", text.format(name.title()), partial(act, panel), f"{key}+{n}")
            for n, (name, panel) in enumerate(panels, 1)
        ]

    def theme(name: str, text: str) -> Command:
        choose = partial(appearance.choose, name)
        return Command(name, text, choose, checked=lambda: appearance.choice == name, group="theme")

    return {
        "&File": [
            Command("new", "&New", file_commands.new, Key.New),
            Command(
                "hand_calculation", "New &Hand Calculation", file_commands.new_hand_calculation
            ),
            Command("open", "&Open…", file_commands.choose_file, Key.Open),
            Submenu("Open E&xample", file_commands.fill_examples),
            Submenu("Open &Recent", file_commands.fill_recent),
            Submenu("Re&cover", window.autosave.fill),
            SEPARATOR,
            Command("save", "&Save", file_commands.save, Key.Save),
            Command("save_as", "Save &As…", file_commands.save_as, "Ctrl+Shift+S"),
            Command("predict", "&Predict a Table…", window.export_commands.predict_table),
            Submenu("&Export", window.export_commands.fill),
            SEPARATOR,
            Command("quit", "&Quit", window.close, "Ctrl+Q"),
        ],
        "&Edit": [
            Command("undo", "&Undo", session.undo, Key.Undo),
            Command("redo", "&Redo", session.redo, Key.Redo),
            SEPARATOR,
            Command("paste", "&Paste Table", file_commands.paste, Key.Paste),
            Command("columns", "Table &Columns…", window.preview.show_open_table),
            Command("notes", "&Notes…", window.edit_notes),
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
            Command(
                "pin", "P&in This Run", lambda: window.stage.comparison.pin(),
                "Ctrl+K", "Keep this run, to see it beside the next.",
            ),
            Submenu("What I&f", lambda menu: fill_what_if(window.stage.comparison, menu)),
            Command(
                "doctor", "Ask the &Doctor", window.strip.consult,
                "Ctrl+D", "Say what, if anything, keeps this network from learning.",
            ),
        ],
        "&View": [
            Command("present", "&Present", presenter.toggle, "F5", "Fill the screen, and enlarge."),
            Command("escape", "&Back Out", presenter.escape, "Esc"),
            SEPARATOR,
            *for_each_panel("expand", "Fill with {}", stage.toggle_expanded, "Ctrl"),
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
            *(
                Command(f"lesson_{name}", unmarked(title), partial(window.teacher.begin, name))
                for name, title in lesson_titles().items()
            ),
            SEPARATOR,
            Command("open_lesson", "&Open Lesson…", window.lesson.choose_file),
            Command("page_down", "&Next Step", partial(presenter.page, True), "PgDown"),
            Command("page_up", "&Previous Step", partial(presenter.page, False), "PgUp"),
        ],
        "&Help": [
            Command("manual", "&Manual", partial(Manual, window, session.look), Key.HelpContents),
            Command("about", "&About nnviz", window.show_about),
        ],
    }  # fmt: skip


def install(window: "Window") -> dict[str, QAction]:
    """Fill the menu bar, and return the actions by name."""
    actions: dict[str, QAction] = {}
    groups: dict[str, QActionGroup] = {}
    for title, entries in menus(window).items():
        menu = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for entry in entries:
            if entry is SEPARATOR:
                menu.addSeparator()
            elif isinstance(entry, Submenu):
                submenu = menu.addMenu(entry.text)
                submenu.aboutToShow.connect(partial(entry.fill, submenu))
            else:
                action = actions[entry.name] = _action(window, entry)
                if entry.group:
                    groups.setdefault(entry.group, QActionGroup(menu)).addAction(action)
                menu.addAction(action)
    return actions


def _action(window: "Window", command: Command) -> QAction:
    action = QAction(command.text, window)
    action.setObjectName(command.name)
    action.triggered.connect(lambda: command.run())
    if isinstance(command.keys, Key):
        action.setShortcuts(command.keys)
    else:
        action.setShortcut(command.keys)
    if command.tip:
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{command.tip} ({keys})" if keys else command.tip)
    if command.checked:
        action.setCheckable(True)
        action.setChecked(command.checked())
    window.addAction(action)  # Its keys then work while the menu bar is out of sight, too.
    return action
