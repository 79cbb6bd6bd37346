"""The PyTorch script. PyTorch is no dependency, so most of these run only where it is installed."""

import numpy as np
import pytest
from making import classification, pictures, regression, sequence, survey, typed

from nnviz import cli
from nnviz.engine import activations, routes
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.export.pytorch import module, pytorch_script

STEPS = regression(inputs=12, shape=[3, 4], scaling="standard")
TEXT = {"kind": "text", "text": "the cat sat on the mat and ate a hat. " * 3, "window": 5}
CONV = {"kind": "conv", "filters": 3, "padding": 1}
NETWORKS = {
    **{name: (regression(), [(4, name), (3, "tanh"), {}]) for name in activations.NUMBER},
    "softmax": (classification(), [{"neurons": 4, "silenced": [1], "dropout": 0.1}, {}]),
    "two classes": (classification(classes=2), [{"neurons": 2, "skip": 1, "bias": "off"}, {}]),
    "ratio": (sequence([n * n for n in range(1, 31)], window=4, predict="ratio"), [{}, {}]),
    "pictures": (
        pictures(shape=(8, 6, 2)),
        [CONV, CONV | {"skip": 1}, {"kind": "norm"}, {"kind": "pool"}, CONV | {"stride": 2}, {}],
    ),
    "mean": (pictures(), [CONV | {"frozen": True}, {"kind": "pool", "mode": "mean"}, {}]),
    "recurrent": (STEPS, [{"kind": "rnn", "activation": "sine"}, {"kind": "lstm"}, {}]),
    "last step": (STEPS, [{"kind": "lstm"}, {"kind": "rnn"}, {"reads": "last"}]),
    "unmasked": (
        STEPS,
        [{"kind": "attention", "heads": 2, "causal": False, "silenced_heads": [0]}, {}],
    ),
    "transformer": (TEXT, [{"kind": "embed"}, {"kind": "block", "heads": 2}, {"reads": "each"}]),
    "no positions": (TEXT, [{"kind": "embed", "positions": False}, {}]),
}


def stirred(name):
    run = typed(*NETWORKS[name], optimizer="adam", learning_rate=0.01, batch_size=8)
    learned = np.flatnonzero(run.initial)
    return edits.with_parameters(
        run, learned, np.random.default_rng(1).normal(0, 0.4, len(learned))
    )


def imported(run):
    pytest.importorskip("torch").manual_seed(0)
    exec(pytorch_script(run), names := {})
    return names


@pytest.mark.parametrize("name", NETWORKS)
def test_it_answers_as_the_engine_does_and_its_loop_lowers_the_loss(name, capsys):
    run = stirred(name)
    script, task = imported(run), run.setup.task
    rows = np.array(task.inputs[:])
    assert script["predict"](rows) == pytest.approx(run.answers.predict(rows), abs=1e-9)
    if task.gives == "tokens":
        answers = run.setup.examples.t[:].reshape(len(rows), -1, task.outputs).argmax(axis=2)
    else:
        answers = task.labels if task.classes else task.targets
    script["train"](rows, answers, epochs=15)
    first, *_, last = (
        float(line.split()[-1][:-1]) for line in capsys.readouterr().out.splitlines()
    )
    assert last < first


@pytest.mark.parametrize("loss", ["squared", "half_squared", "absolute", "cross_entropy"])
@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
def test_its_loop_takes_the_engines_steps(loss, optimizer, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    task = classification(test_fraction=0)
    run = typed(task, [{}, {}], loss=loss, optimizer=optimizer, batch_size=None, l2=0, epochs=3)
    script = imported(run)
    script["train"](task["inputs"], task["labels"], epochs=3)
    expected = trained(run, 3).answers.predict(run.setup.task.inputs)
    assert script["predict"](task["inputs"]) == pytest.approx(expected, abs=1e-5)


def test_the_module_reads_like_one_written_by_hand():
    assert module(typed(regression(), [(4, "relu"), {}])).splitlines()[3:] == [
        "        self.layer1 = nn.Linear(3, 4)",
        "        self.layer2 = nn.Linear(4, 2)",
        "",
        "    def forward(self, x):",
        "        x = F.relu(self.layer1(x))",
        "        x = self.layer2(x)",
        "        return x",
    ]


def test_the_command_line_writes_it_only_when_asked(tmp_path):
    file, out = tmp_path / "a.nnviz", tmp_path / "a.py"
    files.save(typed(survey()), file)
    for asked in [], ["--what", "pytorch"]:
        assert cli.main(["export", str(file), str(out), *asked]) == 0
        compile(source := out.read_text(encoding="utf-8"), "a.py", "exec")
        assert ("import torch" in source) == bool(asked)
