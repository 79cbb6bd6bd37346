"""Writing to disk in ways that hold on Windows too."""

import time
import uuid
from contextlib import suppress
from pathlib import Path

WAITS = 0.01, 0.03, 0.1, 0.3, 0.6, 1.0  # In seconds, between tries.


def draft_in(folder: Path) -> Path:
    """An unused name for a file or a folder.

    `tempfile` would not do: on Windows, in a folder that refuses it, it tries new names for hours.
    """
    return folder / f".nnviz-{uuid.uuid4().hex}.tmp"


def check_can_write_in(folder: Path) -> None:
    """Only trying tells: on Windows, `os.access` says yes to every folder."""
    draft = draft_in(folder)
    draft.touch(exist_ok=False)
    draft.unlink()


def put_in_place(draft: Path, path: Path) -> None:
    """Windows refuses this for the moment that a virus scanner or OneDrive has either one open."""
    for seconds in WAITS:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)
