"""The exports of networks with attention must answer as the engine does."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from transformers import stirred, transformer

from nnviz.experiment import edits
from nnviz.experiment.document import run_of
from nnviz.export.onnx_graph import onnx_model
from nnviz.export.script import script

PYTORCH = json.loads((Path(__file__).parents[1] / "engine" / "attention.json").read_text())


@pytest.mark.parametrize("name", [*PYTORCH, "each"])
def test_onnxruntime_and_the_script_agree_with_predict(name):
    if name in PYTORCH:
        run = run_of(PYTORCH[name]["file"])
    else:
        run = edits.with_layer(transformer(causal=True), 2, silenced_heads=[1])
        run = stirred(edits.with_layer(run, 4, silenced=[3]))
    rows = np.array(run.setup.task.inputs)
    expected, model, names = run.answers.predict(rows), onnx_model(run), {}
    onnx.checker.check_model(model, full_check=True)
    [outputs] = onnxruntime.InferenceSession(model).run(None, {"inputs": rows})
    assert outputs == pytest.approx(expected, abs=1e-5)
    exec(script(run), names)
    assert names["predict"](rows) == pytest.approx(expected, abs=1e-9)
