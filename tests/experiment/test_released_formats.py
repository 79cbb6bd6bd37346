"""A file that a released version saved must open in every later one. Never save it again."""

import json
import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_up_weights import made_up_photo
from PIL import Image
from transformers import next_odds

from nnviz.data.tables.new_rows import typed_rows
from nnviz.data.tasks import KINDS
from nnviz.engine import routes
from nnviz.engine.kinds import KINDS as LAYER_KINDS
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.sampling import Order, samples


def test_version_1_opens_whole():
    run = files.load(Path(__file__).with_name("version-1.nnviz"))
    assert (run.epoch, run.about.title) == (40, "Pets")
    assert run.setup.task.classes == ("cat", "dog", "émeu")
    expected = [
        [0.9746343907877582, 0.024928396591203324, 0.0004372126210383847],
        [0.0075557673840909514, 0.9689329002461148, 0.023511332369794233],
        [0.009620359387690446, 0.9410332930068411, 0.04934634760546836],
    ]
    outputs = run.answers.predict(np.array([[2, 0], [5, 1], [np.nan, 0]]))
    assert outputs == pytest.approx(np.array(expected), abs=1e-12)

    assert run.history.train_errors[[0, -1]] == pytest.approx([1.5170059397, 0.1527909652])
    assert [event.epoch for event in run.events] == [20, 25, 30]
    again = trained(run.arrived_at(run.keyframes[0]), 40)
    assert again.state.parameters == pytest.approx(run.state.parameters, abs=1e-9)
    assert trained(run, 10).answers.train_error == pytest.approx(0.1219531123)


def test_version_1_keeps_its_ties_as_rounding_decided_them_until_it_starts_again(tmp_path):
    """Its weights are 0.05, 0.05 and −0.05. By hand that is OR, but it answered AND."""
    files.save(files.load(Path(__file__).with_name("version-1-step.nnviz")), tmp_path / "a.nnviz")
    run = files.load(tmp_path / "a.nnviz")
    assert (list(run.answers.outputs.ravel()), run.events) == ([0, 0, 0, 1], ())
    again = trained(run.arrived_at(run.keyframes[0]), 40)
    assert again.state.parameters == pytest.approx([0.05, 0.05, -0.05])
    anew = edits.with_parameters(edits.reset(run), np.arange(3), run.state.parameters)
    assert list(anew.answers.outputs.ravel()) == [0, 1, 1, 1]


# No one chain can hold both conv and lstm, and each task has keys of its own. For each file: its
# layers, the epochs of its changes, and its training error now, at epoch 3 and five epochs on.
VERSION_2 = {
    "pictures": ("conv pool dense norm dense", [2, 4], [3.81801564237, 3.97742885407, 3.562694280]),
    "text": ("lstm rnn dense", [2, 4], [1.69758064799, 1.76337124580, 1.67102955914]),
    "table": ("dense dense", [2, 4], [0.563583862775, 0.650903352707, 0.602291320556]),
    "forecast": ("dense dense", [3], [0.864698677884, 1.50217305498, 0.335213395553]),
}


def version_2(name):
    return Path(__file__).with_name(f"version-2-{name}.nnviz")


def replayed(run):
    """The weights that it comes to from its very start."""
    start = replace(run, keyframes=run.keyframes[:1]).arrived_at(run.keyframes[0])
    return trained(start, run.epoch).state.parameters


def holds(new, old):
    """A later version may add keys, but keeps each one that there was."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", VERSION_2)
def test_version_2_opens_whole_rewinds_and_goes_on(name, tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)  # Each mix of kinds would be compiled anew.
    run, (kinds, changes, errors) = files.load(version_2(name)), VERSION_2[name]
    assert [layer.kind for layer in run.setup.layers] == kinds.split()
    assert [event.epoch for event in run.events] == changes
    files.save(edits.with_about(run, keep_ignored=True), again := tmp_path / "again.nnviz")
    new, old = (json.loads(path.read_bytes()) for path in (again, version_2(name)))
    old["task"]["notes"] = [n for n in old["task"]["notes"] if "ignored columns too" not in n]
    assert holds(new, old | {"version": 3})

    moments = run, rewound(run, 3), trained(run, 5)
    assert [moment.answers.train_error for moment in moments] == pytest.approx(errors, rel=1e-9)
    assert replayed(run) == pytest.approx(run.state.parameters)


def test_version_2_predicts_as_it_did():
    pictures, text, table, forecast = (files.load(version_2(name)) for name in VERSION_2)
    pixels = pictures.answers.predict(10 * np.arange(25.0)[None])[0, ::12]
    assert pixels == pytest.approx([45.063449459135, 201.285494835497, 102.845430900365], rel=1e-9)
    odds = next_odds(text, "a ta")[:3]
    assert odds == pytest.approx([0.201989195636, 0.051969947384, 0.042464531694], rel=1e-9)
    [odds] = table.answers.predict(typed_rows(table.setup.task, ["12,50 €;40 %;grün"]).rows)
    assert odds == pytest.approx([0.252272290007, 0.247715475137, 0.500012234856], rel=1e-9)
    values = forecast.answers.forecast(forecast.about.horizon)
    assert values == pytest.approx([305.019832985758, 291.984955520749, 265.011396086942], rel=1e-9)

    pinned = [pin.run.answers.train_error for run in (pictures, text, table) for pin in run.pins]
    assert pinned == pytest.approx([4.059755394253, 1.800463552501, 0.673192240503], rel=1e-9)
    assert (table.epoch, table.furthest, table.out_of_patience) == (7, 10, True)


# Each was pinned at epoch 2, changed at epochs 2 and 4, and saved at epoch 6. For each file: its
# layers, its test rows, and its training error now, at epoch 3, five epochs on and in its pin.
VERSION_3 = {
    "pictures": (  # Augmented, with a given split and groups, in single precision.
        "conv pool dense",
        [10, 11],
        [0.993514606748, 1.18219310851, 0.866103032104, 1.32797396783],
    ),
    "questions": (  # Lines with merges, and a block with a silenced head.
        "embed norm attention norm dense dense dense",
        [2, 4, 6, 19],
        [0.909619130768, 1.32372911386, 0.763275162209, 1.69852169069],
    ),
    "prose": (  # Fine-tuned, learned at each step, and widened in mid-run.
        "lstm rnn dense",
        [*range(35, 45)],
        [1.2733029654, 1.38954040288, 1.13155422499, 1.44218894828],
    ),
    "table": (  # Split by time with groups, with a skip and an added row.
        "dense dense dense",
        [3, 6, 9, 12],
        [0.795810177835, 2.53854985991, 0.298716584207, 3.3919758798],
    ),
    "forecast": (  # It has no mask, reads the last step, and lost its positions in mid-run.
        "embed attention dense",
        [],
        [0.89684889944, 0.900034503136, 0.865980879149, 0.919392742737],
    ),
    "diffusion": (  # With classes and an erased row.
        "dense dense",
        [],
        [2.34246484324, 1.46968650977, 2.18848243466, 1.632718155],
    ),
    "pretrained": (  # Its frozen weights are made up, and repeat so that they pack small.
        "dense",
        [2, 4],
        [0.622259126088, 0.670718073787, 0.564846907119, 0.698489202737],
    ),
}


@pytest.fixture(scope="module")
def version_3(tmp_path_factory):
    """The path of each file. The pretrained one has to be unpacked."""
    paths = {name: Path(__file__).with_name(f"version-3-{name}.nnviz") for name in VERSION_3}
    whole = lzma.decompress(paths["pretrained"].with_suffix(".nnviz.xz").read_bytes())
    (unpacked := tmp_path_factory.mktemp("unpacked") / "photos.nnviz").write_bytes(whole)
    return (paths | {"pretrained": unpacked}).get


@pytest.mark.parametrize("name", VERSION_3)
def test_version_3_opens_whole_rewinds_and_goes_on(name, version_3, tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)
    run, (kinds, test_rows, errors) = files.load(version_3(name)), VERSION_3[name]
    assert [layer.kind for layer in run.setup.layers] == kinds.split()
    assert (run.epoch, [event.epoch for event in run.events]) == (6, [2, 4])
    assert run.setup.data.test_rows.tolist() == test_rows
    files.save(run, again := tmp_path / "again.nnviz")
    assert holds(*(json.loads(path.read_bytes()) for path in (again, version_3(name))))

    # Another processor may round differently.
    rounding = {"single": 1e-5, "double": 1e-9}[run.setup.training.precision]
    moments = run, rewound(run, 3), trained(run, 5), run.pins[0].run
    assert [own.answers.train_error for own in moments] == pytest.approx(errors, rel=rounding)
    assert replayed(run) == pytest.approx(run.state.parameters, abs=100 * rounding)


def test_version_3_predicts_as_it_did(version_3):
    pictures, questions, prose, table, forecast, diffusion, pretrained = (
        files.load(version_3(name)) for name in VERSION_3
    )
    assert questions.setup.task.tokens.texts[-2:] == ("11", "12")
    for answers, expected in (
        (pictures.answers.predict(10 * np.arange(16.0)[None])[0], [0.413360499989]),
        (next_odds(questions, "12+1=")[:2], [0.00265016718386, 0.00310083395448]),
        (next_odds(prose, "a ta")[:3], [0.15625293621, 0.17299189137, 0.28536776264]),
        (table.answers.predict(np.array([[1.0, -1.0]]))[0], [-0.592010984866]),
        (forecast.answers.forecast(3), [18.3270059607, 17.9164268738, 17.7564035732]),
        (samples(diffusion, Order(1, 1, 0, None)).rows[0], [2.76353566528, 2.96579676899]),
    ):
        assert answers == pytest.approx(expected, rel=1e-9)
    photo = pretrained.setup.task.frozen_part.row_of(Image.fromarray(made_up_photo()))
    assert pretrained.answers.predict(photo[None])[0] == pytest.approx([0.7194905], rel=1e-4)


def test_the_files_of_version_3_have_every_kind_of_layer_and_task(version_3):
    setups = [files.load(version_3(name)).setup for name in VERSION_3]
    assert {setup.task.kind for setup in setups} == {*KINDS}
    kinds = {layer.kind for setup in setups for layer in setup.layers}
    assert kinds == {kind.name for kind in LAYER_KINDS}
