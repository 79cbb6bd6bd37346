import numpy as np
import pytest
from making import typed
from sklearn.datasets import load_digits, load_iris

from nnviz.data.generators import CURVES, SHAPES
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained

FOUNDING = ("squares", "squares-naive", "ring", "ring-naive")  # They have tests of their own.
LARGE = ("mnist", "autoencoder")  # See test_pictures.py, and benchmarks/pictures.py for whole runs.
MAKERS = ("diffusion", "diffusion-digits")  # See their lessons, and benchmarks/diffusion.py.
TEXTS = ("words", "names", "shakespeare", "reverse", "sums")  # See benchmarks/language.py.
ELSEWHERE = (*FOUNDING, *LARGE, *MAKERS, *TEXTS)
LEAST = {"spiral": 0.97, "digits": 0.95, "iris": 0.9}


def score(run):
    data, answers = run.setup.data, run.answers
    rows = data.test_rows if len(data.test_rows) else data.train_rows
    return answers.accuracy(rows) if data.task.kind == "classification" else answers.r2(rows)


@pytest.mark.parametrize("name", [name for name in files.EXAMPLES if name not in ELSEWHERE])
@pytest.mark.slow
def test_every_example_learns(name):
    start = files.example(name)
    for seed in range(5):
        run = trained(edits.with_training(start, seed=seed))
        assert score(run) >= LEAST.get(name, 0.94)
        if run.setup.task.kind == "sequence":
            truth = run.setup.task.truth
            assert run.answers.forecast(len(truth)) == pytest.approx(truth, rel=0.03, abs=0.03)


def test_the_gallery_has_every_example_and_each_plays_for_about_ten_seconds():
    entries = [entry for group in files.gallery().values() for entry in group]
    assert entries[0].name == "squares"
    assert sorted(entry.name for entry in entries) == sorted(files.EXAMPLES)
    for name, title, notes, has_mistakes in entries:
        run = files.example(name)
        assert (title, notes) == (run.about.title, run.about.notes)
        assert has_mistakes == name.endswith("naive")
        assert 5 <= run.setup.training.epochs / run.about.speed <= 15


@pytest.mark.parametrize(("name", "load"), [("iris", load_iris), ("digits", load_digits)])
def test_real_data_is_as_published(name, load):
    task, published = files.example(name).setup.task, load()
    assert np.array_equal(task.inputs, published.data)
    assert np.array_equal(task.class_numbers, published.target)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_default_settings_learn_every_shape(shape, classes):
    generator = {"shape": shape, "classes": classes, "rows": 600, "noise": 0.05}
    run = typed({"kind": "classification", "generator": generator})
    assert list(np.bincount(run.setup.task.class_numbers)) == [600 // classes] * classes
    assert score(trained(run)) >= 0.95


@pytest.mark.parametrize("shape", CURVES)
def test_default_settings_learn_every_curve(shape):
    run = typed({"kind": "regression", "generator": {"shape": shape, "rows": 400, "noise": 0}})
    assert score(trained(run)) >= 0.9
