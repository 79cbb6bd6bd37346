"""Opening the window from Python.

The window gets a process of its own. Qt wants the main thread, its own signal handlers and its own
garbage collection, and a notebook could give it none of them.
"""

import os
import pickle
import subprocess
import sys
import tempfile

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment.run import Run
from nnviz.experiment.undo import Work

COMMAND = "from nnviz.api.window import main; main()"
# Restarting a notebook on Windows ends all its descendants. So a go-between starts the window and
# then ends, which leaves the window with no parent.
GO_BETWEEN = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2)"
OPENED = b"opened\n"
ONE_THREAD_ON_A_MAC = {"VECLIB_MAXIMUM_THREADS": "1"}  # As the command line sets it.


def show(run: Run) -> None:
    """Returns when the window is open."""
    python, modules = [sys.executable, "-P", "-c"], os.pathsep.join(map(str, sys.path))
    with tempfile.TemporaryFile() as handed, tempfile.TemporaryFile() as complaints:
        pickle.dump(run, handed)
        handed.seek(0)
        process = subprocess.Popen(
            [*python, GO_BETWEEN, *python, COMMAND],
            stdin=handed,
            stdout=subprocess.PIPE,
            stderr=complaints,
            env=os.environ | ONE_THREAD_ON_A_MAC | {"PYTHONPATH": modules},
            start_new_session=True,  # Interrupting a notebook leaves it open.
        )
        assert process.stdout
        with process:  # At its end, it waits for the go-between.
            if any(line.endswith(OPENED) for line in process.stdout):
                return
        complaints.seek(0)
        raise RuntimeError(
            "The window could not open. It needs a screen on the computer that runs Python.\n"
            + complaints.read().decode(errors="replace").strip()
        )


@one_blas_thread()
def main() -> None:
    """The other process."""
    from nnviz.gui.app import launch

    def opened() -> None:
        os.write(1, OPENED)
        os.dup2(2, 1)  # Nobody reads the pipe from now on.

    run = pickle.load(sys.stdin.buffer)
    # Like an example, it can be had again, so closing asks only if it was edited.
    launch(Work(run, run.about.title or "Untitled", is_example=True), opened=opened)
