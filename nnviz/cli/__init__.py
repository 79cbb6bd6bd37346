"""The command line, with a file for each command."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

# On a Mac, NumPy's BLAS is Accelerate. `one_blas_thread` cannot limit it, but this does.
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

from nnviz.cli import export, homework, install_desktop, predict, sample, train, window
from nnviz.cli.common import BAD_INPUT, DONE, INTERRUPTED
from nnviz.engine.blas import one_blas_thread
from nnviz.problems import InputError

COMMANDS = {
    "train": train.train,
    "predict": predict.predict,
    "sample": sample.sample,
    "export": export.export,
    "homework": homework.homework,
    "install-desktop": install_desktop.install_desktop,
}


@one_blas_thread()
def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A terminal may lack a name's letters. So would a file, in Windows' local code page.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        if arguments and arguments[0] in COMMANDS:
            return COMMANDS[arguments[0]](arguments[1:])
        return window.window(arguments, list(COMMANDS))
    except InputError as error:
        print("nnviz:", " ".join(str(error).splitlines()), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        as_on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        if isinstance(error, BrokenPipeError) or as_on_windows:
            return DONE  # The reader, such as `head`, has all that it wants.
        raise


def main_without_console() -> int:
    """Started from an icon on Windows, a program has no streams to write to."""
    nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (needed until the exit)
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    return main()
