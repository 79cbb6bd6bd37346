"""Asking the user for a file."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from nnviz.problems import InputError

RECENT = 8


def recent_files() -> list[str]:
    paths = QSettings().value("recent", [], list)
    return [str(path) for path in paths] if isinstance(paths, list) else []


def remember(path: Path) -> None:
    QSettings().setValue("recent", list(dict.fromkeys([str(path), *recent_files()]))[:RECENT])


def recent_folder() -> Path:
    return next((Path(name).parent for name in recent_files()), Path.home())


def file_to_open(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(recent_folder()), kinds)
    return Path(name) if name else None


def folder_to_open(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(recent_folder()))
    return Path(name) if name else None


def file_to_write(parent: QWidget, title: str, suggested: Path, *suffixes: str) -> Path | None:
    """A name with a dot in it gets no suffix from Qt, so it may have to be refused."""
    kinds = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
    dialog = QFileDialog(parent, title, str(suggested.parent), ";;".join(kinds))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
    dialog.selectFile(suggested.name + suffixes[0])
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot save {path.name}: it should end in {' or '.join(suffixes)}.")
    return path
