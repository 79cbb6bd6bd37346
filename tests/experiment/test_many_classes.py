"""With many classes, the outputs for all rows together are too large to keep."""

import numpy as np

from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import answers, edits
from nnviz.insight.report import report


def test_classes_and_scores_need_no_table_of_all_outputs(monkeypatch):
    inputs = np.random.default_rng(0).normal(size=(300, 3))
    task = ClassificationTask.of(inputs=inputs, labels=[n % 30 for n in range(300)])
    right = edits.new_run(task).answers.outputs.argmax(axis=1)
    monkeypatch.setattr(answers, "MOST_KEPT", 1000)
    monkeypatch.setattr(answers, "SIGNALS_AT_ONCE", 1000)
    run = edits.new_run(task)
    run.answers.prepare()
    report(run)
    assert run.answers.is_prepared
    assert run.answers.classes.tolist() == right.tolist()
    assert vars(run.answers).keys().isdisjoint({"outputs", "_last_layer"})
