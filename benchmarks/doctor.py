"""Time the doctor: one look at a run, and what its looks cost training in the real window.

    python benchmarks/doctor.py [--seconds N] [--rounds N] [--only TEXT]

The window trains at full speed, in turns with the doctor and without. Speeds on a busy machine
are noisy, so the doctor's own processor time is given too, as a share of the time trained. Turns
are lengthened where a look is slow, since the doctor then rests for longer than a usual turn.
"""

import argparse
import statistics
import time

from common import LARGE, flat_out, print_head, print_row, scratch_window, wait

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.gui.state import doctor

MOST_COST = 0.05


CASES = {
    "ring": lambda: files.open_source("ring"),
    "squares-naive": lambda: files.open_source("squares-naive"),
    "stalled moons": lambda: edits.with_training(files.open_source("moons"), learning_rate=0),
    **LARGE,
}


def speed(session, run, seconds, diagnose):
    """Epochs a second, with the window's doctor asking this function."""
    doctor.diagnose = diagnose
    session.edit("Start", lambda _: run)
    session.play()
    began = time.perf_counter()
    wait(seconds)
    session.pause()
    return (session.run.epoch - run.epoch) / (time.perf_counter() - began)


def silent(run):
    return ()


def compare(session, options):
    """Print the table, and return the doctor's greatest share of the time."""
    diagnose, looks, costs = doctor.diagnose, [], []

    def timed(run):
        began = time.thread_time()
        findings = diagnose(run)
        looks.append(time.thread_time() - began)
        return findings

    print_head("run", "a look, ms", "doctor's time", "speed with ÷ without")
    for name in (name for name in CASES if options.only in name):
        run = trained(flat_out(CASES[name]()), 1)
        looks.clear()
        timed(run)
        seconds = max(options.seconds, looks.pop() / doctor.SHARE)
        speeds = {timed: [], silent: []}
        for ask in (timed, silent, silent, timed) * options.rounds:  # Neither always goes first.
            speeds[ask].append(speed(session, run, seconds, ask))
        costs.append(sum(looks) / (2 * options.rounds * seconds))
        look, ratio = 1000 * statistics.median(looks), sum(speeds[timed]) / sum(speeds[silent])
        print_row(name, f"{look:.0f}", f"{costs[-1]:.1%}", f"{ratio:.2f}")
    return max(costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="of each turn")
    parser.add_argument("--rounds", type=int, default=3, help="of four turns")
    parser.add_argument("--only", default="", help="the runs whose name has this in it")
    options = parser.parse_args()
    with scratch_window("ring") as (window, _):
        return int(compare(window.session, options) >= MOST_COST)


if __name__ == "__main__":
    raise SystemExit(main())
