"""Kinds of layer: against PyTorch and central differences, and through the file and the edits."""

import json
from pathlib import Path

import numpy as np
import pytest
from differences import ONE_STEP, backpropagated_gradient, numerical_gradient
from making import regression, sequence, typed

from nnviz.engine.activations import ACTIVATIONS, NUMBER, alone
from nnviz.experiment import edits, files
from nnviz.experiment.document import document_of, run_of
from nnviz.experiment.settings import Layer
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight import whatif
from nnviz.insight.doctor import diagnose, fixes
from nnviz.problems import InputError

PYTORCH = {  # In float64.
    name: case
    for file in ("pytorch.json", "attention.json")
    for name, case in json.loads(Path(__file__).with_name(file).read_text()).items()
}
NORM = {"kind": "norm"}


def normed(**training):
    layers = [(4, "linear"), NORM | {"activation": "tanh"}, (2, "linear")]
    return typed(regression(), layers, **training)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", PYTORCH)
def test_pytorch(name):
    case = PYTORCH[name]
    run = run_of(case["file"])
    assert run.answers.outputs == pytest.approx(np.array(case["outputs_before"]), abs=1e-9)
    after = trained(run).answers.outputs
    assert after == pytest.approx(np.array(case["outputs_after"]), abs=1e-9)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    ("shape", "rows", "layers"),
    [
        *(([3], 7, [(width, "tanh"), NORM, {}]) for width in (2, 3, 4, 5, 8, 9, 17)),
        ([3], 300, [{"neurons": 4, "silenced": [1]}, NORM | {"activation": "sigmoid"}, {}]),
        ([3, 2, 4], 5, [NORM | {"activation": "tanh"}, NORM, {}]),
        ([3], 5, [(2, "tanh"), NORM]),
    ],
)
def test_gradient_matches_central_differences(shape, rows, layers):
    task = regression(rows, inputs=int(np.prod(shape)), shape=shape)
    run = typed(task, layers, **ONE_STEP)
    w = np.random.default_rng(0).normal(0, 0.7, len(run.initial))
    run = edits.with_parameters(run, np.arange(len(w)), w)
    assert backpropagated_gradient(run) == pytest.approx(numerical_gradient(run), abs=1e-7)


def test_every_parameter_has_one_address():
    model = typed(regression(inputs=6, shape=[2, 3]), [NORM, (4, "tanh"), NORM, {}]).model
    places = range(model.net.parameter_count)
    assert [model.place(*model.locate(place)) for place in places] == list(places)
    assert model.place(0, 4, 4) == model.place(0, 1, 1)  # Both steps use the second gain.


def test_edits_share_one_table_of_places():
    run = normed()
    models = run.model, edits.with_training(run, l2=0.1).model
    assert np.shares_memory(*(model.connections(0).weights for model in models))


def test_a_run_with_changes_saves_rewinds_and_goes_on_bit_for_bit(tmp_path):
    early = trained(normed(batch_size=4), 5)
    run = trained(edits.with_layer(trained(early, 3), 1, frozen=True), 4)
    assert np.array_equal(run.model.weights(1), trained(early, 3).model.weights(1))
    files.save(run, tmp_path / "a.nnviz")
    again = files.load(tmp_path / "a.nnviz")
    assert np.array_equal(trained(again, 5).state.parameters, trained(run, 5).state.parameters)
    assert np.array_equal(rewound(again, 5).state.parameters, early.state.parameters)


def test_a_file_lists_only_the_keys_of_each_kind():
    entry = document_of(normed())["network"]["layers"][1]
    settings = {"kind": "norm", "activation": "tanh", "bias": "learned", "frozen": False}
    assert entry == settings | {"dropout": 0, "weights": [1.0] * 4, "biases": [0.0] * 4}


@pytest.mark.parametrize(
    ("task", "layers", "message"),
    [
        (regression(), [NORM | {"neurons": 8}, {}], "A norm layer has no 'neurons'"),
        (regression(), [{"kind": "nrom"}, {}], "'dense'.* not 'nrom'"),
        (regression(), [NORM | {"weights": [1, 2]}, {}], "weights should have 3, not 2"),
        (regression(), [NORM | {"weights": [[1, 2, 3]]}, {}], "should have 3, not 1 × 3"),
        (regression(), [(1, "tanh"), NORM, {}], "Layer 2 does not fit"),
        (sequence(range(20), window=4), [NORM, {}], "one at a time"),
        (regression(shape=[2, 2]), None, "holds 4 numbers, but each row has 3"),
    ],
)
def test_what_does_not_fit_is_refused(task, layers, message):
    with pytest.raises(InputError, match=message):
        typed(task, layers)


def test_a_kind_cannot_be_swapped_under_a_saved_run():
    document = document_of(trained(normed(), 2), for_people=False)
    document["network"]["layers"][1] = {"neurons": 4}
    with pytest.raises(InputError, match="run:"):
        run_of(json.loads(json.dumps(document)))


def test_inputs_with_a_shape_are_scaled_by_channel():
    task = regression(inputs=6, shape=[3, 2], scaling="standard")
    x = np.reshape(task["inputs"], (-1, 3, 2))
    expected = (x - x.mean(axis=(0, 1))) / x.std(axis=(0, 1))
    assert typed(task).setup.data.x == pytest.approx(expected.reshape(-1, 6))


def test_what_if_and_the_doctors_fixes_keep_a_norm_layer():
    run, (first, norm, last) = normed(), normed().setup.layers

    def changed(name, value):
        return whatif.SETTINGS[name].change(run, value).setup.layers

    assert changed("width", 7) == (first.but(neurons=7), norm, last)
    assert changed("activation", "relu") == (first, norm.but(activation="relu"), last)
    assert changed("depth", 3) == (first, norm, first, last)
    assert fixes.unhindered((norm.but(frozen=True),)) == (norm,)
    assert not Layer.of(kind="norm").is_linear


def test_the_doctor_sees_through_a_norm_layer():
    def codes(**training):
        return [finding.code for finding in diagnose(trained(normed(**training), 200))]

    assert codes() == []
    assert "wrong_gradient" in codes(mistakes=["slope_at_output"])
    assert "symmetric" in codes(init="zero")


@pytest.mark.parametrize("row", ACTIVATIONS, ids=NUMBER)
def test_an_activations_row_agrees_with_its_formula(row):
    formula, z = alone(NUMBER[row.name]), np.r_[-1e9, np.linspace(-20, 20, 4001), 1e9]
    with np.errstate(over="ignore"):
        a = formula.value(z)
        slope = formula.slope(z, a)
    ends = np.clip([a.min(), a.max()], -1e3, 1e3)
    assert ends == pytest.approx(np.clip(row.range, -1e3, 1e3), abs=1e-4)
    assert row.is_step == (not slope.any())
    assert row.is_humped == (np.diff(a) < 0).any()
    assert row.can_die == (not row.is_step and not a[z < -1].any())
