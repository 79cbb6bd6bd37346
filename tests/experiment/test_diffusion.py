"""Diffusion: what it learns from, how it samples, and the ways in and out."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import nnviz
from nnviz import cli
from nnviz.data import task_cells
from nnviz.data.diffusion.recipes import Digits, points_along
from nnviz.data.diffusion.task import DiffusionTask
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.insight import sampling
from nnviz.problems import InputError

RANDOM = np.random.default_rng(0)
SIDES = np.arange(200) % 2
BLOBS = RANDOM.normal(np.outer(SIDES, [4, -4]), 0.2)
NAMES = np.array(["left", "right"])[SIDES]
QUICK = {"kind": "diffusion", "layers": [{"neurons": 16, "activation": "relu"}] * 2}


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.setattr(routes, "always_plain", True)


def printed(capsys, *arguments):
    plain = ["--plain"] * (arguments[0] == "train")
    assert cli.main([*map(str, arguments), *plain, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_an_input_lies_on_the_line_from_its_noise_to_its_row():
    setup = edits.new_run(DiffusionTask.of(inputs=BLOBS, labels=NAMES)).setup
    rows = setup.data.train_rows
    inputs, targets = setup.batch(3, rows)
    x = (BLOBS[rows] - BLOBS[rows].mean(axis=0)) / BLOBS[rows].std(axis=0)
    t, noise = np.arccos(inputs[:, 2:3]) / np.pi, x - targets
    assert inputs[:, :2] == pytest.approx((1 - t) * noise + t * x, abs=1e-6)
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.15)
    is_told = inputs[:, 6:].any(axis=1)
    assert np.array_equal(inputs[is_told, 7], SIDES[rows][is_told])
    assert 0.8 < is_told.mean() < 1
    assert not np.allclose(setup.batch(4, rows)[1], targets)


def test_a_sample_takes_straight_steps_from_the_seeds_noise():
    run = nnviz.new(BLOBS, kind="diffusion", layers=[], test_fraction=0).train(2)
    x = np.random.default_rng(5).standard_normal((3, 2))
    for angle in np.pi * np.arange(4) / 4:
        clock = np.cos(angle), np.sin(angle), np.cos(2 * angle), np.sin(2 * angle)
        x = x + (np.c_[x, [clock] * 3] @ run.weights[0].T + run.biases[0]) / 4
    assert run.sample(3, seed=5, steps=4) == pytest.approx(x * BLOBS.std(0) + BLOBS.mean(0))


@pytest.mark.parametrize(("factor", "offset"), [((1e9, 1e-9), 0), (1e-3, 1e6)])
def test_it_makes_the_class_that_is_asked_for_in_the_users_units(factor, offset):
    rows = np.c_[BLOBS * factor + offset, np.full(200, 7.0)]
    run = nnviz.new(rows, NAMES, epochs=200, **QUICK).train()
    for name, centre in ("left", (0, 0)), ("Right", (4, -4)):
        made = run.sample(100, name)
        assert np.mean(np.hypot(*((made[:, :2] - offset) / factor - centre).T) < 1) > 0.9
        assert (made[:, 2] == 7).all()


def test_saving_rewinding_and_every_way_of_asking_give_the_same_samples(tmp_path, capsys):
    start, path = nnviz.new(BLOBS, NAMES, **QUICK), tmp_path / "blobs.nnviz"
    start.train(3).save(path)
    resumed = nnviz.load(path).train(4)
    assert np.array_equal(resumed.sample(9), start.train(7).sample(9))
    assert np.array_equal(resumed.at(3).sample(9), start.train(3).sample(9))
    made = start.train(3).sample(9, "left", seed=2)
    asked = "sample", path, "--count", 9, "--label", "left", "--seed", 2
    assert printed(capsys, *asked, "-o", tmp_path / "made.csv")["samples"] == made.tolist()
    header, *lines = csv.reader((tmp_path / "made.csv").read_text("utf-8-sig").splitlines())
    assert (header, lines[8]) == (["x1", "x2", "class"], [*map(str, made[8]), "left"])
    *_, shown = sampling.journey(files.load(path), sampling.Order(600, "left", 2), False)
    assert shown.rows[-1, :9] == pytest.approx(made, abs=1e-12)


@pytest.mark.parametrize(
    ("text", "columns", "classes", "rows"),
    [
        ("a,b,c\n{a},{b},{b}", ("a", "b", "c"), (), 29),
        ("a\n{a}", ("a",), (), 30),
        ("a,town,b,sort\n{a},{town},{b},{sort}", ("a", "b"), ("no", "yes"), 29),
        ("{a},{b},{k}", ("column 1", "column 2"), ("0", "1"), 29),
    ],
)
def test_a_tables_numbers_are_its_rows_and_its_classes_are_labels(
    tmp_path, text, columns, classes, rows
):
    *header, line = text.split("\n")
    cells = [
        {"a": a, "b": b if k != 9 else "", "town": "ABC"[k % 3], "sort": ("no", "yes")[k % 2]}
        for k, (a, b) in enumerate(BLOBS[:30])
    ]
    lines = [line.format(**own, k=k % 2) for k, own in enumerate(cells)]
    (tmp_path / "rows.csv").write_text("\n".join([*header, *lines]))
    files.save(files.open_source(str(tmp_path / "rows.csv"), files.DIFFUSION), tmp_path / "r.nnviz")
    task = files.load(tmp_path / "r.nnviz").setup.task
    assert (task.columns, (*map(str, task.classes),), len(task.inputs)) == (columns, classes, rows)
    edited = task_cells.with_cell(task_cells.without_rows(task, [0]), 0, 0, "5")
    assert (edited.inputs[0, 0], edited.labels) == (5, task.labels[1:])


def test_percentages_are_written_as_they_were_read(tmp_path, capsys):
    (tmp_path / "t.csv").write_text(
        "a;b\n" + "".join(f"{40 + k % 7},5%;{k % 5},1\n" for k in range(30))
    )
    saved, out = tmp_path / "t.nnviz", tmp_path / "out.csv"
    printed(capsys, "train", tmp_path / "t.csv", "--kind", "diffusion", "--epochs", 0, "-o", saved)
    [[share, _]] = printed(capsys, "sample", saved, "--count", 1, "-o", out)["samples"]
    cell = out.read_text("utf-8-sig").splitlines()[1].split(";")[0]
    assert cell == f"{100 * share:.15g}%".replace(".", ",")


def test_a_folder_needs_no_classes_and_its_pictures_are_scaled_to_fit(tmp_path, capsys):
    (folder := tmp_path / "flags").mkdir()
    for k in range(6):
        flag = np.full((32, 32, 3), (200, 10 * k, 0), np.uint8)
        flag[:, 16:] = 0, 0, 250
        Image.fromarray(flag).save(folder / f"{k}.png")
    printed(
        capsys, "train", folder, "--kind", "diffusion", "--epochs", 80, "-o", tmp_path / "f.nnviz"
    )
    made = printed(capsys, "sample", tmp_path / "f.nnviz", "--count", 2, "-o", tmp_path / "f.png")
    picture = np.reshape(made["samples"][0], (18, 18, 3))
    halves = picture[:, :9].mean(axis=(0, 1)), picture[:, 9:].mean(axis=(0, 1))
    assert np.array(halves) == pytest.approx(np.array([(200, 25, 0), (0, 0, 250)]), abs=40)
    assert Image.open(tmp_path / "f.png").getpixel((0, 0)) == (*picture[0, 0].round(),)


def test_the_nearest_row_is_a_training_row():
    run = edits.new_run(DiffusionTask.of(inputs=BLOBS))
    rows, scaled = run.setup.data.train_rows, sampling.scale_of(run).apply(BLOBS)
    gaps = np.linalg.norm(scaled[:, None] - scaled[rows], axis=2)
    found, distances = sampling.nearest(run, scaled)
    assert np.array_equal(found, rows[gaps.argmin(axis=1)])
    assert distances == pytest.approx(gaps.min(axis=1), abs=1e-6)


def test_the_digits_are_those_of_mnist_with_their_own_labels():
    mnist, few = files.example("mnist").setup.task, Digits.of(rows=20).data()
    for picture, label in zip(few["inputs"], few["labels"], strict=True):
        assert mnist.labels[np.flatnonzero((mnist.inputs == picture).all(axis=1))[0]] == label


def test_points_are_spread_by_length_and_never_between_strokes():
    strokes = np.array([[0.0, 0], [1, 0]]), np.array([[0.0, 5], [1, 5], [3, 5]])
    heights = points_along(strokes, 2000, 0.01)[:, 1].round()
    assert ({*heights}, np.mean(heights == 5)) == ({0, 5}, pytest.approx(0.75, abs=0.03))


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda run: run.sample(2, "up"), "no class 'up'. There are left, right"),
        (lambda run: run.sample(0), "1 or more"),
        (lambda run: run.sample(10**9), "limit"),
        (lambda run: run.sample(2, steps=0), "from 1 to 200"),
        (lambda run: run.predict([1, 2]), "run.sample"),
        (lambda _: nnviz.load("xor").sample(1), "this is a"),
        (lambda _: nnviz.new(BLOBS, **QUICK).sample(1, 0), "no labels"),
        (lambda _: nnviz.new(np.zeros((3, 1025)), **QUICK), "1,024"),
    ],
)
def test_what_cannot_be_done_is_said(act, message):
    with pytest.raises(InputError, match=message):
        act(nnviz.new(BLOBS, NAMES, **QUICK))
