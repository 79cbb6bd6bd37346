"""Kills a process while it saves. The file must then be the old one or the new one, exactly.

python tests/helpers/killing.py KILLS
"""

import itertools
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from nnviz.experiment import edits, files


def versions():
    """Long notes, so that writing is much of the work of saving."""
    return [edits.with_about(files.example("xor"), notes=letter * 2_000_000) for letter in "ab"]


def keep_saving(path, saved):
    for run in itertools.cycle(versions()):
        files.save(run, path)
        saved.set()  # On Windows, a look at the file would keep it from being replaced.


def outcomes(folder, kills):
    path, wholes, tally, dice = folder / "lecture.nnviz", [], Counter(), random.Random(0)
    for run in versions():
        files.save(run, path)
        wholes.append(path.read_bytes())
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["nnviz.experiment.files"])
    for _ in range(kills):
        saver = context.Process(target=keep_saving, args=(path, saved := context.Event()))
        saver.start()
        while saver.is_alive() and not saved.is_set():  # Until it has saved once,
            time.sleep(0.001)
        deadline = time.monotonic() + 0.2
        while len(list(folder.iterdir())) == 1 and time.monotonic() < deadline:  # and writes again.
            time.sleep(0.0001)
        time.sleep(dice.uniform(0, 0.002))
        saver.kill()
        saver.join()
        assert saver.exitcode < 0  # It was killed, and did not fail by itself.
        tally["whole" if path.read_bytes() in wholes else "lost"] += 1
        for draft in set(folder.iterdir()) - {path}:
            tally["in mid-write"] += 1
            draft.unlink()
    return tally


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(tally := outcomes(Path(folder), int(sys.argv[1])))
    sys.exit(tally["lost"] > 0)
