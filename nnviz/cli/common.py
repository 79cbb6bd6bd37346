"""What the commands share: exit statuses, opening a network, and ways to print."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

from nnviz.data.tables.cells import Watcher
from nnviz.data.texts.tokens import visible
from nnviz.experiment import files
from nnviz.experiment.run import Run
from nnviz.problems import InputError

DONE, BAD_INPUT, DIVERGED, INTERRUPTED = 0, 2, 3, 130


def saved_network(source: str) -> Run:
    if files.is_table(source):
        raise InputError(f"{source} is not a .nnviz file. Make one with nnviz train -o.")
    return files.open_source(source)


@contextmanager
def progress_bar(doing: str) -> Iterator[Watcher]:
    with tqdm(total=1, bar_format=doing + " {l_bar}{bar}|", delay=1, disable=None) as bar:
        yield lambda share: bar.update(share - bar.n)


reading_bar = partial(progress_bar, "Reading")


def as_json(results: dict[str, Any]) -> str:
    try:
        return json.dumps(results, allow_nan=False)
    except ValueError:  # JSON has no NaN or infinity, so they are read back as null.
        return json.dumps(json.loads(json.dumps(results), parse_constant=lambda _: None))


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: visible(found[0]), text)


def print_notes(*notes: str) -> None:
    for note in notes:
        print("Note:", printable(note), file=sys.stderr)
