"""What importance costs, and how often cross-validation takes chance for a real difference."""

import time

import numpy as np

from nnviz.data.tasks import ClassificationTask
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.insight.cross_validation import FOLDS, cross_validated, folds_for, verdict
from nnviz.insight.importance import importance

TABLES = 100


def noisy_run(rows: int, columns: int, seed: int = 0) -> Run:
    """The class is whether the first input is far from 0, with one label in ten wrong."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    labels = (abs(x[:, 0]) > 0.7) ^ (random.random(rows) < 0.1)
    return edits.new_run(ClassificationTask.of(inputs=x, labels=labels.astype(int).tolist()))


def is_told_apart(*runs: Run) -> bool:
    folds = folds_for([run.setup for run in runs], FOLDS)
    found = verdict(np.array([cross_validated(run, folds, None, lambda: None) for run in runs]))
    return bool(found and found.worse)


@one_blas_thread()
def main() -> None:
    for rows, columns in (200, 7), (100_000, 20), (5000, 785), (1000, 3000):
        run, began = noisy_run(rows, columns), time.process_time()
        importance(run)
        print(f"Importance on {rows:,} × {columns:,}: {time.process_time() - began:.2f} s")

    flukes = found = 0
    for seed in range(TABLES):
        run = edits.with_task_settings(noisy_run(200, 4, seed), split_seed=0)
        flukes += is_told_apart(run, edits.new_weights(run, 1000))
        found += is_told_apart(run, edits.with_depth(run, 0))
    print(f"Of {TABLES} tables, a network differed from itself with other seeds on {flukes},")
    print(f"and from one with no hidden layer on {found}.")


if __name__ == "__main__":
    main()
