import numpy as np
import pytest
from making import classification, regression, typed

from nnviz.experiment import edits, files
from nnviz.experiment.skips import blocks_in
from nnviz.experiment.trainer import trained
from nnviz.insight.changes import changes
from nnviz.insight.sketch import MapSketch, TextSketch, sketch_of
from nnviz.insight.whatif import SETTINGS, trial, variants
from nnviz.problems import InputError

LAYERS = [(5, "tanh"), (3, "softmax")]


def outcome(variant, repeat=0):
    return list(trial(variant.start, repeat))[-1]


@pytest.mark.parametrize(
    ("setting", "value", "layers", "training"),
    [
        ("learning_rate", 0.3, LAYERS, {"learning_rate": 0.3}),
        ("optimizer", "momentum", LAYERS, {"optimizer": "momentum"}),
        ("init", "positive", LAYERS, {"init": "positive"}),
        ("activation", "relu", [(5, "relu"), (3, "softmax")], {}),
        ("width", 2, [(2, "tanh"), (3, "softmax")], {}),
        ("depth", 0, LAYERS[1:], {}),
        ("depth", 3, LAYERS[:1] * 2 + LAYERS, {}),
        ("seed", 4, LAYERS, {"seed": 4}),
        ("batch_size", None, LAYERS, {"batch_size": None}),
        ("l2", 0.1, LAYERS, {"l2": 0.1}),
        ("dropout", 0.3, [{"neurons": 5, "dropout": 0.3}, LAYERS[1]], {}),
        ("schedule", "cosine", LAYERS, {"schedule": "cosine"}),
    ],
)
def test_a_variant_is_the_run_that_one_would_have_typed(setting, value, layers, training):
    task, same = classification(split_seed=0), {"epochs": 20, "batch_size": 8, "optimizer": "adam"}
    same |= {"learning_rate": 0.01}
    [variant] = variants(trained(typed(task, LAYERS, **same), 7), setting, [value])
    for repeat in 0, 2:
        settings = same | training | {"seed": training.get("seed", 0) + repeat}
        expected, found = trained(typed(task, layers, **settings)), outcome(variant, repeat)
        assert np.array_equal(found.curve.test_errors, expected.history.test_errors)
        assert found.accuracy == expected.answers.accuracy(expected.setup.data.test_rows)
        assert found.seconds > 0


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_usual_values_include_the_present_one_and_keep_the_test_rows(setting):
    run = typed(classification(), [(7, "satlin"), (3, "softmax")], learning_rate=0.0123)
    found = variants(run, setting)
    assert 4 <= len({variant.name for variant in found}) == len(found) <= 8
    assert sum(not changes(run.setup, variant.start.setup) for variant in found) == 1
    for variant in found:
        assert np.array_equal(variant.start.setup.data.held_out, run.setup.data.held_out)


def test_variants_start_from_weights_that_were_typed():
    run = edits.with_parameters(typed(regression()), np.array([0]), np.array([0.125]))
    assert {variant.start.initial[0] for variant in variants(run, "learning_rate")} == {0.125}


def test_a_variant_that_blows_up_is_the_worst():
    run = typed(regression(), [(2, "linear")], optimizer="sgd")
    assert outcome(*variants(run, "learning_rate", [100])).train_error == np.inf


@pytest.mark.parametrize(
    ("setting", "values", "cause"),
    [
        ("colour", None, "can vary learning_rate"),
        ("width", None, "no hidden layer"),
        ("learning_rate", [-1], "learning_rate"),
        ("learning_rate", [], "1 to 8 values"),
        ("activation", ["sigmod"], "sigmod"),
        ("depth", [10**12], "the limit is 100"),
        ("depth", ["two"], "count of hidden layers"),
    ],
)
def test_what_cannot_be_varied_is_refused(setting, values, cause):
    with pytest.raises(InputError, match=cause):
        variants(typed(regression(), [(2, "linear")]), setting, values)


def test_the_picture_of_the_ring_has_the_disc_in_its_middle():
    classes = sketch_of(trained(files.example("ring"))).classes
    assert classes[20, 20] == 0
    assert classes[[0, -1]].all()


@pytest.mark.parametrize("name", files.EXAMPLES)
def test_every_example_has_a_picture(name):
    sketch = sketch_of(files.example(name))
    if isinstance(sketch, TextSketch):
        assert len(sketch.text) == 60
        return
    shown = sketch.strengths if isinstance(sketch, MapSketch) else sketch.dots
    assert shown.size > 1
    assert 0 <= shown.min() <= shown.max() <= 1


def test_a_blocks_inner_layer_keeps_its_proportion_at_any_width():
    run = files.example("sums")
    now, inner = SETTINGS["width"].now(run.setup), min(blocks_in(run.setup.layers)) + 3
    same, twice = (one.start.setup.layers for one in variants(run, "width", [now, 2 * now]))
    assert same == run.setup.layers
    assert [at.neurons for at in twice[inner : inner + 2]] == [2 * same[inner].neurons, 2 * now]
