"""The command line, with a file for each command."""

import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from nnviz.cli import export, homework, install_desktop, predict, train, window
from nnviz.cli.common import BAD_INPUT, DONE, INTERRUPTED
from nnviz.engine.blas import one_blas_thread
from nnviz.problems import InputError

COMMANDS = {
    "train": train.train,
    "predict": predict.predict,
    "export": export.export,
    "homework": homework.homework,
    "install-desktop": install_desktop.install_desktop,
}


@one_blas_thread()
def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments and arguments[0] in COMMANDS:
            return COMMANDS[arguments[0]](arguments[1:])
        return window.window(arguments, list(COMMANDS))
    except InputError as error:
        print("nnviz:", " ".join(str(error).splitlines()), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        return DONE


def main_without_console() -> int:
    """Started from an icon on Windows, a program has no streams to write to."""
    nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (needed until the exit)
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    return main()
