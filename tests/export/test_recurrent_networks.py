"""The exports of recurrent networks must answer as the engine does."""

import csv
import io

import numpy as np
import onnx
import onnxruntime
import pytest
from making import regression, sequence, typed

from nnviz.export import csv_files
from nnviz.export.onnx_graph import onnx_model
from nnviz.export.script import script

RNN, LSTM = {"kind": "rnn", "neurons": 3}, {"kind": "lstm", "neurons": 2}
TASKS = {
    "squares": sequence([n * n for n in range(1, 31)], window=6),
    "one step": sequence([n * n for n in range(1, 31)], window=1),
    "channels": regression(inputs=12, shape=[4, 3], scaling="standard"),
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "layers",
    [[RNN], [LSTM], [LSTM, RNN | {"activation": "relu"}], [RNN | {"activation": "signum"}, LSTM]],
)
def test_onnxruntime_and_the_script_agree_with_predict(task, layers):
    run = typed(TASKS[task], [*layers, {}])
    rows = np.array(run.setup.task.inputs)
    expected, model, names = run.answers.predict(rows), onnx_model(run), {}
    onnx.checker.check_model(model, full_check=True)
    [outputs] = onnxruntime.InferenceSession(model).run(None, {"inputs": rows})
    assert outputs == pytest.approx(expected, abs=1e-9)
    exec(script(run), names)
    assert names["predict"](rows) == pytest.approx(expected, abs=1e-9)


def test_the_weights_table_names_each_gate_and_source():
    run = typed(TASKS["channels"], [LSTM, {}])
    _, *rows = csv.reader(io.StringIO(csv_files.weights(run).decode("utf-8-sig")))
    found = {tuple(names): float(weight) for *names, weight in rows}
    assert len(found) == run.setup.net.parameter_count
    assert (
        found["1", "1 (forget gate)", "state 2"] == run.model.arrays(0)["recurrent_weights"][2, 1]
    )
    assert found["1", "2 (output gate)", "input 3"] == run.model.weights(0)[7, 2]
