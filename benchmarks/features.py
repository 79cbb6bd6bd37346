"""Time each feature at a usual size and at ten times that: in the window, by command, from Python.

    python benchmarks/features.py [--only TEXT] [--cpu]

It needs Linux and a screen; on a server, `xvfb-run -s "-screen 0 1600x900x24"`. The jobs are in
`scenes.py`. A time is the processor time of all threads, without start-up or compiling. In the
window it runs until the result is painted, and "held" is the longest for which the window did not
answer meanwhile. A command also opens its file, and `train` also reports. "MB" is the most that
memory grew during the job, in any of the three ways.

The last column names what needs a look: a time that grows faster than the job, a window that is
held for long, or a window that takes much longer than the command or Python.
"""

import argparse
import io
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from common import add_clock, print_head, print_row, scratch_window, timed, wait, wait_until
from jobs import is_idle
from PySide6.QtCore import QTimer
from scenes import SCENES

from nnviz import cli
from nnviz.engine import routes

NOTICED = 100  # In ms. Nobody waits for less.


class Cost(NamedTuple):
    """Times are in ms, and None where the job cannot be done in that way."""

    window: float | None
    held: float | None
    command: float | None
    python: float | None
    megabytes: float


def memory(field):
    """In MB: VmRSS is what this process has now, and VmHWM the most that it has had."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def spent(work):
    """Its processor time in ms, and the most that memory grew meanwhile."""
    if work is None:
        return None, 0
    Path("/proc/self/clear_refs").write_text("5")  # VmHWM starts again from VmRSS.
    before, began = memory("VmRSS"), time.process_time()
    work()
    return 1000 * (time.process_time() - began), memory("VmHWM") - before


def run_command(command):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        assert cli.main([*map(str, command)]) == cli.DONE


def cost_of(job, window, clock):
    wait_until(partial(is_idle, window))
    wait(0.05)
    holds = []

    def in_window():
        holds.append(timed(job.act, job.is_done or partial(is_idle, window), clock)[1])

    costs = [spent(job.act and in_window)]
    for work in job.command and partial(run_command, job.command), job.python:
        # As in a process of its own, it starts without the compiled answers that the window has.
        compiled = set(routes._answers_compiled)
        routes._answers_compiled.clear()
        costs.append(spent(work))
        routes._answers_compiled |= compiled
    (took, command, python), grown = zip(*costs, strict=True)
    return Cost(took, max(holds, default=None), command, python, max(grown))


def costs_in(scene, size, clock):
    """For the usual size and the large one, each job's cost. A first round does any compiling."""
    with scratch_window("ring") as (window, folder):
        window.session.problem.connect(partial(print, "The window said:"))
        for part in window.doctor, window.autosave:  # They would work in the midst of other jobs.
            for timer in part.findChildren(QTimer):
                timer.blockSignals(True)
        warnings.filterwarnings("ignore", "Missing inputs")
        rounds = []
        for number, count in enumerate((size, size, 10 * size)):
            (place := folder / str(number)).mkdir()
            jobs = scene(window, place, count)
            rounds.append({job.name: cost_of(job, window, clock) for job in jobs})
        return rounds[1:]


def gaps(usual, large):
    ways = [way for way in ("window", "command", "python") if getattr(large, way) is not None]
    times = {way: getattr(large, way) for way in ways}
    for way, took in times.items():
        if took > max(15 * getattr(usual, way), NOTICED):
            yield f"{way} grows"
    if large.window is None:
        return
    if large.held > NOTICED:
        yield "held"
    others = [took for way, took in times.items() if way != "window"]
    if others and large.window > 1.5 * max(others) + NOTICED:
        yield "window is slower"


def growth(usual, large):
    return "–" if usual is None else f"{usual:,.0f} → {large:,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the scenes whose unit has this text")
    add_clock(parser)
    options = parser.parse_args()
    print_head("job", "window, ms", "held, ms", "command, ms", "Python, ms", "MB", "look at")
    # Each scene has a process of its own, so that none inherits another's memory or caches.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for scene, size, unit in (entry for entry in SCENES if options.only in entry[2]):
            usual, large = pool.submit(costs_in, scene, size, options.clock).result()
            print_row(f"**{size:,} → {10 * size:,} {unit}**")
            for name in (name for name in usual if name in large):
                pair = usual[name], large[name]
                print_row(name, *map(growth, *pair), ", ".join(gaps(*pair)))


if __name__ == "__main__":
    main()
