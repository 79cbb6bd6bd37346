"""Runs from Python, against the command line and the manual."""

import copy
import doctest
import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import nnviz
from nnviz import cli
from nnviz.experiment import edits, files, trainer
from nnviz.folders import MANUAL

X, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def same_weights(one, other):
    pairs = zip(one.weights + one.biases, other.weights + other.biases, strict=True)
    return all(a.tobytes() == b.tobytes() for a, b in pairs)


@pytest.fixture(scope="module")
def ring():
    return nnviz.load("ring").train(40)


def test_the_manual_s_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(MANUAL / "python.md"), False, encoding="utf-8")
    assert results.attempted > 20
    assert not results.failed


@pytest.mark.parametrize("target", ["grade", "score", "level"])
def test_a_frame_a_file_and_the_command_line_give_the_same_run(target, tmp_path, capsys):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "id": range(1, 121),
            "name": [f"pupil {n}" for n in range(120)],
            "hours": np.where(random.random(120) < 0.1, np.nan, random.normal(size=120)),
            "club": random.choice(["art", "chess", None], 120),
            "level": random.integers(9, 12, 120),
            "score": random.normal(size=120),
            "grade": random.choice(["a", "b"], 120),
        }
    )
    table, saved = tmp_path / "pupils.csv", tmp_path / "pupils.nnviz"
    frame.to_csv(table, index=False)
    cli.main(["train", str(table), "--target", target, "--seed", "3", "-o", str(saved), "--json"])
    expected, printed = nnviz.load(saved), json.loads(capsys.readouterr().out)
    for start in (
        nnviz.load(table, target=target, seed=3),
        nnviz.new(frame, target, seed=3),
        nnviz.new(frame, frame[target], seed=3),
        nnviz.new(frame.drop(columns=target), frame[target], seed=3),
    ):
        run = start.train()
        assert run.epoch == expected.epoch > 0
        assert same_weights(run, expected)
        assert run.report()["test_error"] == printed["test_error"]


def test_training_in_steps_and_rewinding_agree(ring):
    early = nnviz.load("ring").train(np.int64(15))
    assert same_weights(ring.at(15), early)
    assert same_weights(early.train(25.0), ring)
    assert (early.epoch, ring.epoch) == (15, 40)
    assert same_weights(early.train(5, learning_rate=0), early)


def test_what_it_hands_out_are_copies(ring):
    before = copy.deepcopy(ring)
    for array in (*ring.weights, *ring.biases, *ring.history.values(), ring.predict(X)):
        array[:] = 0
    assert same_weights(ring, before)
    assert ring.history["epoch"].tolist() == [*range(41)]
    assert ring.history["train_error"][-1] == pytest.approx(ring.report()["train_error"])


def test_its_layers_can_start_another_run():
    run = nnviz.new(X, XOR, layers=[3, {"neurons": 2, "activation": "relu"}]).train(5)
    *hidden, last = run.layers
    assert same_weights(nnviz.new(X, XOR, layers=hidden, output=last), run)
    assert [w.shape for w in nnviz.new(X, XOR, layers=[]).weights] == [(1, 2)]


def test_a_run_with_an_added_point_can_be_pickled_and_copied(tmp_path):
    inner = edits.with_point(trainer.trained(files.example("ring"), 3), [0.1, 0.2], 0)
    run = nnviz.Run(inner).train(3)
    assert (run.epoch, run.report()["rows"]) == (6, 151)
    run.save(tmp_path / "first.nnviz")
    for twin in (pickle.loads(pickle.dumps(run)), copy.deepcopy(run)):
        assert same_weights(twin.at(1).train(9), run.train(4))
        twin.save(tmp_path / "twin.nnviz")
        assert (tmp_path / "twin.nnviz").read_bytes() == (tmp_path / "first.nnviz").read_bytes()


def test_ctrl_c_keeps_what_was_learned(ring, monkeypatch):
    advance = trainer.Trainer.advance

    def interrupted(self, stop):
        if self.run.epoch > 42:
            raise KeyboardInterrupt
        return advance(self, stop)

    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "advance", interrupted)
        with pytest.warns(UserWarning, match="interrupted at epoch"):
            run = ring.train(10**9)
    assert run.epoch > 42
    assert same_weights(run, ring.train(run.epoch - 40))


def test_blowing_up_gives_a_warning():
    start = nnviz.new([1, 2, 3], [1.5, 3, 9], layers=[], optimizer="sgd", learning_rate=50)
    with pytest.warns(UserWarning, match="blew up"):
        run = start.train()
    assert np.isfinite(run.weights[0]).all()
    assert "blew up" in run._repr_html_()


def test_a_notebook_gets_the_curve_and_text_stays_text(ring):
    page = ElementTree.fromstring(ring._repr_html_())
    curves = page.findall(".//{*}polyline")
    assert [len(curve.get("points").split()) for curve in curves] == [41]
    assert "epoch 40" in page.find("pre").text == repr(ring)
    marked = nnviz.new({"<b>a</b>": ["x", "y"] * 2}, XOR, title="<i>R&D</i>")
    page = ElementTree.fromstring(marked._repr_html_())
    assert [element.tag for element in page.iter()] == ["div", "pre"]
    assert "<i>R&D</i>" in page[0].text
    assert "<b>a</b>" in page[0].text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.train(-1), "whole number"),
        (lambda run: run.train(2.5), "whole number"),
        (lambda run: run.train(rate=1), "Unknown key 'rate'"),
        (lambda run: run.at(41), "no epoch 41"),
        (lambda run: run.save("a.csv"), "should end in .nnviz"),
        (lambda run: run.export("a.csv"), "needs what history"),
        (lambda run: nnviz.load("rign"), "no file or example"),
        (lambda run: nnviz.load("ring", target="x"), "Only a table"),
        (lambda run: nnviz.load("a.csv", kind="classes"), "kind should be one of"),
        (lambda run: nnviz.load("a.csv", targets="x"), "Did you mean 'target'"),
        (lambda run: nnviz.load(X), "use nnviz.new"),
    ],
)
def test_mistakes_are_named(ring, call, message):
    with pytest.raises(nnviz.InputError, match=message):
        call(ring)
