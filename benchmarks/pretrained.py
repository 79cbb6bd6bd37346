"""Photos and the pretrained network, in the window: python benchmarks/pretrained.py [FOLDER ...]

For each folder, it times the way from the drop to the end of training, untouched, and then finds
the test accuracy on five seeds. With no folder, it opens photos of 12 megapixels, which it draws.
The network is downloaded first, if it must be.
"""

import argparse
import os
import resource
import time
from pathlib import Path

import numpy as np
from common import print_head, print_row, scratch_window, timed, wait_until
from PIL import Image

from nnviz.data.pretrained.hub import frozen_network
from nnviz.experiment import edits
from nnviz.experiment.trainer import goal, trained


def from_the_drop(window, folder):
    session, commands, began = window.session, window.file_commands, time.perf_counter()
    for step in lambda: commands.open(str(folder)), commands.pictures.use_pretrained, session.play:
        step()
        wait_until(lambda: not (commands.loader.busy or session.busy))
    seconds, task, scores = time.perf_counter() - began, session.run.setup.task, []
    for seed in range(5):
        run = edits.new_run(task, seed=seed)
        run = trained(run, goal(run, None).epoch)
        scores.append(f"{100 * run.answers.accuracy(run.setup.data.test_rows):.1f}")
    print_row(folder.name, f"{len(task.inputs):,}", f"{seconds:.1f}", ", ".join(scores))


def large_photos(folder, count):
    """Twenty different ones, each under many names."""
    random = np.random.default_rng(0)
    for k in range(count):
        path = folder / f"class {k % 4}" / f"{k}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if k < 20:
            blots = Image.fromarray(random.integers(0, 256, (60, 80, 3), np.uint8))
            blots.resize((4000, 3000), Image.Resampling.BICUBIC).save(path, quality=90)
        else:
            os.link(path.with_stem(str(k % 20)), path)
    return folder


def in_how_much_memory(window, folder):
    commands, loader = window.file_commands, window.file_commands.loader
    steps = {
        "open": lambda: commands.open(str(folder / "photos")),
        "find the features": commands.pictures.use_pretrained,
    }
    for name, step in steps.items():
        total, hold = timed(step, lambda: not loader.busy)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print_row(name, f"{total / 1000:.0f}", f"{hold:.0f}", f"{peak:.2f}")
    assert window.session.run.setup.task.frozen_part


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--count", type=int, default=2000, help="of the large photos")
    options = parser.parse_args()
    frozen_network()
    with scratch_window("squares") as (window, scratch):
        if options.folders:
            print_head("folder", "photos", "drop to trained, s", "test accuracy, %")
        for folder in options.folders:
            window.file_commands.open_example("squares")  # It asks nothing about unsaved work.
            from_the_drop(window, folder)
        if not options.folders:
            large_photos(scratch / "photos", options.count)
            print_head("step", "s", "longest hold, ms", "peak memory so far, GB")
            in_how_much_memory(window, scratch)


if __name__ == "__main__":
    main()
