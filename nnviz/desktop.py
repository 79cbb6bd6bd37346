"""A place in a Linux desktop's menu, and .nnviz files that open on a double click."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nnviz.folders import RESOURCES
from nnviz.problems import InputError

FILES = {
    "applications/nnviz.desktop": "packaging/nnviz.desktop",
    "mime/packages/nnviz.xml": "packaging/nnviz.xml",
    "icons/hicolor/scalable/apps/nnviz.svg": "icons/nnviz.svg",
}
# The desktop reads an index of each folder: the tool that writes it, and the package that has that.
INDEXES = {
    "applications": ("update-desktop-database", "desktop-file-utils"),
    "mime": ("update-mime-database", "shared-mime-info"),
}


def install() -> None:
    # With -P, a folder called nnviz in the place where the menu starts us is not taken for us.
    command = [sys.executable] + ([] if hasattr(sys, "frozen") else ["-P", "-m", "nnviz"])
    with _changing() as share:
        for name, source in FILES.items():
            text = (RESOURCES / source).read_text(encoding="utf-8")
            text = text.replace("Exec=nnviz", "Exec=" + " ".join(map(_quoted, command)))
            (share / name).parent.mkdir(parents=True, exist_ok=True)
            (share / name).write_text(text, encoding="utf-8")


def remove() -> None:
    with _changing() as share:
        for name in FILES:
            (share / name).unlink(missing_ok=True)


@contextmanager
def _changing() -> Iterator[Path]:
    """The user's own data folder, whose indexes are brought up to date afterwards."""
    if sys.platform in ("win32", "darwin"):
        raise InputError("That is for Linux. Here, installing the nnviz app does the same.")
    for tool, package in INDEXES.values():
        if not shutil.which(tool):
            raise InputError(f"That needs {tool}. Install the package {package}.")
    share = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    try:
        yield share
        for folder, (tool, _) in INDEXES.items():
            if (share / folder).is_dir():
                subprocess.run([tool, share / folder], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"Cannot change the menu in {share}: {error}") from None


def _quoted(argument: str) -> str:
    """A desktop entry escapes a command's argument once as in a shell, and once more as text."""
    as_in_a_shell = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + as_in_a_shell.replace("\\", "\\\\").replace("%", "%%") + '"'
