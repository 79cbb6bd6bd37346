"""Pictures from scratch, untouched: python benchmarks/from_scratch.py SOURCE ... [--seeds N]

A SOURCE is a folder of pictures or a table of pixels. Each seed has its own split and weights.
It prints the test accuracies, the processor's seconds for a run, and what the doctor's fix makes
of them, unless that is the pretrained network. --plain also trains without augmentation, and
--ungrouped without keeping near-copies in one part.
"""

import argparse
import time

import numpy as np

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose


def accuracy(run):
    return 100 * run.answers.accuracy(run.setup.data.test_rows)


def measure(name, task, seeds):
    scores, seconds, fixes = [], [], []
    for seed in range(seeds):
        began = time.process_time()
        run = trained(edits.new_run(task, seed=seed))
        seconds.append(time.process_time() - began)
        scores.append(accuracy(run))
        for finding in diagnose(run)[:1]:
            mended = finding.fix.apply(run)
            gain = "" if mended is run else f" {accuracy(trained(mended)) - scores[-1]:+.1f}"
            fixes.append(finding.fix.text + gain)
    tested = np.bincount(task.class_numbers[run.setup.data.test_rows])
    cells = (
        name,
        f"{np.mean(scores):.1f}",
        ", ".join(f"{score:.1f}" for score in scores),
        f"{tested.min()} to {tested.max()}",
        f"{np.median(seconds):.1f}",
        "; ".join(fixes) or "none",
    )
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--ungrouped", action="store_true")
    options = parser.parse_args()
    print("| source | mean | each seed | test rows of a class | seconds | the doctor's fix |")
    print("|---" * 6 + "|")
    with one_blas_thread():
        for source in options.sources:
            task = files.open_source(source).setup.task
            measure(source, task, options.seeds)
            if options.plain:
                measure("not augmented", task.but(augment={}), options.seeds)
            if options.ungrouped:
                measure("not grouped", task.but(groups=None), options.seeds)
