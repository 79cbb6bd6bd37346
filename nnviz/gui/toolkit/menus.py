"""Menus: the bar, from a table of commands, and those that are filled as they open."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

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


class Group(NamedTuple):
    """A submenu that never changes."""

    text: str
    commands: list[Command]


SEPARATOR = None
Menus = dict[str, list[Command | Submenu | Group | None]]


def install(window: QMainWindow, menus: Menus) -> dict[str, QAction]:
    """Fill the menu bar, and return the actions by name."""
    actions: dict[str, QAction] = {}
    groups: dict[str, QActionGroup] = {}
    for title, entries in menus.items():
        menu = window.menuBar().addMenu(title)
        menu.setToolTipsVisible(True)
        for entry in entries:
            if entry is SEPARATOR:
                menu.addSeparator()
            elif isinstance(entry, Submenu):
                filled_on_opening(menu.addMenu(entry.text), entry.fill)
            elif isinstance(entry, Group):
                own = {command.name: _action(window, command) for command in entry.commands}
                menu.addMenu(entry.text).addActions(list(own.values()))
                actions |= own
            else:
                action = actions[entry.name] = _action(window, entry)
                if entry.group:
                    groups.setdefault(entry.group, QActionGroup(menu)).addAction(action)
                menu.addAction(action)
    return actions


def _action(window: QMainWindow, command: Command) -> QAction:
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


def filled_on_opening(menu: QMenu, fill: Callable[[QMenu], object]) -> QMenu:
    def fill_anew() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)

    menu.setToolTipsVisible(True)
    menu.aboutToShow.connect(fill_anew)
    return menu


def add_entry(
    menu: QMenu, text: str, run: Callable[[], object], tip: str = "", possible: bool = True
) -> QAction:
    action = menu.addAction(text, lambda: run())
    action.setToolTip(tip)
    action.setEnabled(possible)
    return action


def add_switch(menu: QMenu, text: str, run: Callable[[], object], is_on: bool) -> None:
    action = add_entry(menu, text, run)
    action.setCheckable(True)
    action.setChecked(is_on)
