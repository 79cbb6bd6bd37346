"""Putting rows in order, from the worst answered to the best."""

import numpy as np

from nnviz.engine.arrays import Integers
from nnviz.experiment.run import Run


def worst_first(run: Run, rows: Integers) -> Integers:
    """A classifier's mistakes come first, led by those in which it gave the truth least chance."""
    task, outputs = run.setup.task, run.answers.outputs[rows]
    if task.gives != "classes":
        errors = np.square(outputs - task.targets[rows]).sum(axis=1)
        return rows[np.argsort(-errors, kind="stable")]
    actual, sure = task.class_numbers[rows], run.answers.probabilities(outputs)
    is_right = run.answers.classes[rows] == actual
    return rows[np.lexsort((sure[np.arange(len(rows)), actual], is_right))]
