"""Is any example's score worse in single precision than in double?

    python benchmarks/precision.py [EXAMPLE ...]

It trains each example that has single precision to its stopping point in both, on five seeds, and
gives the means. The same seed gives both the same split and the same start. Rounding still sends
them different ways, so a difference counts only if it is over 2.13 standard errors, which chance
gives one time in twenty. The exit status is 1 if any such difference is for the worse.
"""

import sys

import numpy as np
from common import print_head, print_row

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.folders import RESOURCES
from nnviz.insight.writing import exact_accuracy

SEEDS, CHANCE = range(5), 2.13


@one_blas_thread()
def scores(example, seed, precision):
    run = trained(edits.with_training(example, seed=seed, precision=precision))
    task, found = run.setup.task, {"test error": run.answers.test_error}
    if not len(run.setup.data.test_rows):
        return {"training error": run.answers.train_error}
    if task.gives == "tokens" and task.questions:
        found["wrong answers"] = 1 - exact_accuracy(run)
    elif task.gives == "classes":
        found["wrong answers"] = 1 - run.answers.accuracy(run.setup.data.test_rows)
    return found


def are_worse(name, example):
    single, double = ([scores(example, seed, p) for seed in SEEDS] for p in ("single", "double"))
    for score in single[0]:
        ours, theirs = (np.array([each[score] for each in runs]) for runs in (single, double))
        more, error = np.mean(ours - theirs), np.std(ours - theirs, ddof=1) / len(SEEDS) ** 0.5
        print_row(
            name, score, f"{ours.mean():.4g}", f"{theirs.mean():.4g}", f"{more:.2g} ± {error:.2g}"
        )
        yield more > CHANCE * error and not np.allclose(ours, theirs, rtol=1e-3)


if __name__ == "__main__":
    names = sys.argv[1:] or sorted(path.stem for path in (RESOURCES / "examples").glob("*.nnviz"))
    print_head("example", "score", "single", "double", "difference")
    examples = {name: files.example(name) for name in names}
    singles = {n: run for n, run in examples.items() if run.setup.training.precision == "single"}
    sys.exit(sum(worse for case in singles.items() for worse in are_worse(*case)) > 0)
