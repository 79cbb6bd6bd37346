import json

import numpy as np
import pytest
from ailments import AND, BROKEN, SGD, UNLEARNABLE, XOR, example, noisy, started, trend
from making import pictures, regression, sequence, typed

from nnviz.cli import main
from nnviz.engine import routes
from nnviz.engine.activations import NUMBER
from nnviz.experiment import edits
from nnviz.experiment.trainer import trained
from nnviz.folders import RESOURCES
from nnviz.insight.doctor import CODES, diagnose
from nnviz.insight.doctor.gradients import exploding
from nnviz.insight.doctor.patient import Patient

EXAMPLES = sorted(path.name.removesuffix(".nnviz") for path in (RESOURCES / "examples").iterdir())
# The benchmarks train these, and show any findings.
SLOW = "mnist", "autoencoder", "words", "names", "shakespeare", "reverse", "sums"
SLOW += "diffusion", "diffusion-digits"


def codes(run):
    return [finding.code for finding in diagnose(run)]


def codes_on_the_way(run, shares=(0, 0.03, 0.2, 1)):
    epochs, found = run.setup.training.epochs, []
    for share in shares:
        run = trained(run, round(share * epochs) - run.epoch)
        found += codes(run)
    return found


def test_every_code_has_three_cases():
    every = BROKEN | {"no_better_than_guessing": UNLEARNABLE}
    assert {code for code, cases in every.items() if len(cases) >= 3} == set(CODES)


@pytest.mark.parametrize("case", UNLEARNABLE)
def test_inputs_that_say_nothing_are_no_better_than_guessing(case):
    assert "no_better_than_guessing" in codes(trained(case()))


@pytest.mark.parametrize("rows", [60, 240])
def test_a_noisy_table_on_default_settings_is_healthy(rows):
    for seed in range(5):
        assert codes(trained(noisy(rows=rows, inputs=4, strength=1.5, seed=seed))) == []


@pytest.mark.parametrize("inputs", [1, 2, 5])
@pytest.mark.parametrize("neurons", [2, 8, 32])
@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "elu"])
def test_the_slope_at_the_output_is_found_in_any_smooth_layer(inputs, neurons, activation):
    layers = [(neurons, activation), (1, "linear")]
    run = typed(regression(inputs=inputs, targets=1), layers, mistakes=["slope_at_output"])
    assert codes(run) == ["wrong_gradient"]


@pytest.mark.parametrize(("code", "case"), [(c, k) for c in BROKEN for k in range(len(BROKEN[c]))])
def test_the_cause_comes_first_and_its_fix_removes_it(code, case):
    run = trained(BROKEN[code][case]())
    finding, *_ = diagnose(run)
    assert finding.code == code
    mended = finding.fix.apply(run)
    assert mended.epoch == 0
    assert codes(trained(mended)) == []


@pytest.mark.parametrize("name", [n for n in EXAMPLES if not n.endswith(("naive", *SLOW))])
@pytest.mark.slow
def test_no_healthy_example_gets_a_finding(name):
    for seed in range(10):
        assert codes_on_the_way(example(name, seed=seed)) == [], seed


@pytest.mark.parametrize("seed", range(4))
def test_a_network_that_is_only_slow_at_first_is_not_stalled(seed):
    layers = [(3, "sigmoid"), (1, "sigmoid")]
    run = typed(XOR, layers, optimizer="sgd", learning_rate=0.5, loss="squared", seed=seed)
    plateau = trained(run, 200)
    assert plateau.answers.train_error > 0.2
    assert codes(plateau) == []
    assert trained(plateau, 10_000).answers.train_error < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_no_illness(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(400, 2))
    noisy = regression() | {"inputs": x, "targets": x[:, :1] + random.normal(size=(400, 1))}
    walk = sequence(random.normal(size=80).cumsum())
    for run in typed(noisy, [(1, "linear")]), typed(noisy, [(8, "relu"), (1, "linear")]):
        assert codes_on_the_way(run) == []
    assert codes_on_the_way(typed(walk)) == ["no_better_than_guessing"]


def test_the_doctor_and_the_gradients_tab_agree_on_how_much_vanishes():
    run = trained(example("moons", [(6, "sigmoid")] * 8, **SGD, l2=1e-4))
    first, *_, last = np.sqrt(np.mean(run.history.gradient_sizes[-50:] ** 2, axis=0))
    said = diagnose(run)[0].message.split("gets ")[1].split()[0].replace("−", "-")
    assert float(said) == pytest.approx(first / last, rel=0.4)


def test_the_doctor_goes_by_the_rate_in_force():
    spent = trained(example("ring", **SGD, schedule="step", schedule_length=1))
    assert diagnose(spent)[0].fix.text == "Keep the rate constant"
    rising = trained(
        typed(regression(), [(2, "linear")], optimizer="sgd", learning_rate=50, warmup=99)
    )
    assert f"The learning rate, {(rising.epoch + 1) / 2:g}, is" in diagnose(rising)[0].message


@pytest.mark.parametrize("name", ["ring", "moons", "iris", "curve"])
def test_dropout_a_schedule_and_clipping_are_no_illness(name):
    run = example(name, [(32, "relu")], schedule="cosine", warmup=20, clip=1)
    assert codes_on_the_way(edits.with_layer(run, 0, dropout=0.2)) == []


def test_dead_neurons_do_not_count_while_the_rest_do_the_work():
    run = trained(started(example("moons", [(32, "relu")]), biases=[0, -20] * 16))
    assert np.mean(~run.model.trace(run.setup.data.x).a[0].any(axis=0)) >= 0.5
    assert codes(run) == []


@pytest.mark.parametrize("activation", sorted(set(NUMBER) - {"softmax"}))
@pytest.mark.parametrize("loss", ["absolute", "cross_entropy"])
def test_a_right_gradient_passes_at_kinks_and_under_the_perceptron_rule(activation, loss):
    layers = [(3, "tanh"), (3, activation), (1, "sigmoid")]
    assert "wrong_gradient" not in codes(typed(XOR, layers, loss=loss, perceptron=True))


def test_a_mistake_that_changes_nothing_is_not_reported():
    """The slope of relu is the same at a as at z, and with one input there is one bias step."""
    layers = [(8, "relu"), (1, "linear")]
    assert codes(typed(regression(targets=1), layers, mistakes=["slope_at_output"])) == []
    one_input = regression(inputs=1, targets=1)
    assert codes(typed(one_input, [(1, "linear")], mistakes=["bias_per_weight"])) == []


def test_a_step_neuron_with_the_right_weights_needs_no_slope():
    layer = {"neurons": 1, "activation": "threshold", "weights": [[1, 1]], "biases": [-1.5]}
    assert codes(typed(AND, [layer])) == []


def test_a_series_that_stays_in_its_range_is_not_extrapolated():
    assert codes(trained(trend(np.sin(np.arange(60) / 3)))) == []


def test_diverging_names_the_rate_or_the_penalty():
    rate, penalty = (
        trained(example("curve", **SGD | c)) for c in ({"learning_rate": 9}, {"l2": 90})
    )
    assert "learning rate, 9," in diagnose(rate)[0].message
    assert "penalty, 90," in diagnose(penalty)[0].message


def test_the_evidence_and_the_place_are_those_of_the_run():
    run = trained(started(example("moons", [(4, "relu")], **SGD), biases=[-9, -9, 0, -9]))
    finding, *_ = diagnose(run)
    assert "3 of 4 neurons are dead" in finding.message
    assert finding.place == ("network", 1, (0, 1, 3))


def test_only_the_past_since_the_last_change_counts():
    stalled = trained(example("moons", learning_rate=0))
    assert codes(stalled) == ["stalled"]
    assert codes(edits.with_training(stalled, learning_rate=0.01)) == []
    assert codes(stalled.on_the_way_to(0)) == []


def test_the_command_line_reports_findings(capsys):
    assert main(["train", "ring-naive", "--epochs", "20", "--json"]) == 0
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert [finding["code"] for finding in findings] == ["restarting", "symmetric"]
    assert "4 of 4 neurons" in findings[1]["message"]


def test_targets_whose_variance_rounds_to_zero_count_as_alike():
    task = regression(4, targets=1) | {"targets": [0, 1e-170, 2e-170, 3e-170]}
    assert codes(trained(typed(task))) == []


def test_a_layer_that_is_all_dead_is_named_at_once():
    run = trained(example("mnist", learning_rate=1), 1)
    assert codes(run) == ["dead"]


def test_a_last_layer_with_no_weights_has_no_gradient_to_explode(monkeypatch):
    """NumPy's warning about the mean of no numbers would fail this."""
    monkeypatch.setattr(routes, "always_plain", True)
    layers = [{"kind": "conv", "filters": 1, "padding": 1}, {"kind": "pool"}, {"kind": "pool"}]
    patient = Patient(trained(typed(pictures(12, (4, 4, 1)), layers), 2))
    assert patient.is_high
    assert exploding(patient) is None
