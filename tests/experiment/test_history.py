import numpy as np

from nnviz.engine.training import EPOCH
from nnviz.experiment import files
from nnviz.experiment.history import Recorder


def records_like(history, epochs, value):
    records = np.full((len(epochs), history.records.shape[1]), float(value))
    records[:, EPOCH] = epochs
    return records


def test_a_growing_history_is_seldom_copied():
    history, recorder, copies = files.example("xor").history, Recorder(), 0
    expected = records_like(history, range(1500), 0.5)
    history = history.plus(expected[:1000])
    for record in expected[1000:]:
        before, history = history, recorder.added(history, record[None])
        copies += not np.shares_memory(before.records, history.records)
    assert np.array_equal(history.records, expected)
    assert copies <= 4


def test_two_futures_of_one_history_do_not_write_over_each_other():
    history, recorder = files.example("xor").history, Recorder()
    history = history.plus(records_like(history, range(99), 0))
    history = recorder.added(history, records_like(history, [99], 0))
    one, other = (recorder.added(history, records_like(history, [100], n)) for n in (1, 2))
    assert [each.train_errors[-1] for each in (history, one, other)] == [0, 1, 2]
