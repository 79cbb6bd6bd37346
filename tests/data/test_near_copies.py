"""Near-copies of a picture stay in one part, and different pictures stay apart."""

import json
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from sklearn.cluster import DBSCAN

import nnviz
from nnviz import cli
from nnviz.data.pictures.near_copies import near_copies, thumbnails, with_near_copies
from nnviz.data.split import TEST, TRAINING
from nnviz.experiment import files
from nnviz.insight.cross_validation import folds_for


def scene(number):
    blobs = np.random.default_rng(number).integers(30, 220, (5, 5, 3), np.uint8)
    return Image.fromarray(blobs).resize((100, 100), Image.Resampling.BICUBIC)


def shot(number, take=0):
    """The same scene, from a hand that shakes, in light that changes."""
    x, y, light = np.random.default_rng([number, take]).integers(0, 4, 3).tolist()
    picture = scene(number).crop((x, y, 96 + x, 96 + y)).resize((24, 24))
    return picture.point(lambda value: value * (0.94 + light / 25))


def folder(top, pictures):
    for name, picture in pictures.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(top / name)
    return top


def scenes_of(task):
    return [name.split("/")[-1].split("_")[0] for name in task.source.cells("file")]


def test_a_burst_stays_in_one_part_and_in_one_fold(tmp_path):
    bursts = {f"{'ab'[n % 2]}/{n}_{k}.jpg": shot(n, k) for n in range(40) for k in range(5)}
    setup = files.open_source(str(folder(tmp_path, bursts))).setup
    for shares in setup.task.groups, setup.data.parts, folds_for([setup], 5):
        assert len({*zip(scenes_of(setup.task), shares, strict=True)}) == 40
    assert len({*setup.task.groups}) == 40
    assert len(setup.data.test_rows) == 50
    assert "near-copies" in setup.data.test_words
    x = np.array([np.asarray(picture) for picture in bursts.values()])
    parts = nnviz.new(x, [name[0] for name in bursts])._run.setup.data.parts
    assert len({*zip(np.arange(200) // 5, parts, strict=True)}) == 40


def test_the_users_own_folders_are_the_split(tmp_path):
    pictures = {
        f"{'train' if n < 20 else 'val'}/{'ab'[n % 2]}/{n}_0.png": shot(n) for n in range(26)
    }
    both = files.open_source(str(folder(tmp_path, pictures))).setup.data
    given = nnviz.load(tmp_path / "train", test=tmp_path / "val")._run.setup.data
    for data in both, given:
        assert data.parts.tolist() == [TRAINING] * 20 + [TEST] * 6
        assert data.test_words == "your own test rows"
    assert np.abs(both.task.inputs - given.task.inputs).max() <= 1
    assert both.task.labels == given.task.labels


def test_pictures_that_are_in_two_classes_are_named(tmp_path):
    pictures = {f"{'ab'[n % 2]}/{n}.png": scene(n) for n in range(30)}
    pictures |= {f"b/copy{n}.jpg": scene(n) for n in range(0, 16, 2)}
    [note] = [n for n in nnviz.load(folder(tmp_path, pictures)).report()["notes"] if " = " in n]
    assert all(f"'a/{n}.png' = 'b/copy{n}.jpg'" in note for n in range(0, 16, 2))
    assert "8 in all" in note


@pytest.mark.parametrize("frames", [12, 150])
def test_a_class_that_is_one_burst_is_not_tested(frames):
    films = [shot(n, k) for n in range(2) for k in range(frames)]
    results = nnviz.new(films, [0] * frames + [1] * frames).report()
    assert "test_accuracy" not in results
    assert "no near-copies, to hold any out" in results["notes"][-1]
    others = [shot(n) for n in range(1, 30)]
    assert nnviz.new(films[:frames] + others, [0] * frames + [1] * 29).report()[
        "untested_classes"
    ] == [0]


@pytest.mark.parametrize("noise", [0, 5])
def test_pictures_are_no_copies_for_having_one_colour(noise):
    random = np.random.default_rng(0)
    colours = np.array([[180, 40, 40], [40, 40, 180]] * 20) + random.integers(0, 40, (40, 3))
    x = colours[:, None, None] + random.integers(0, 1 + noise, (40, 30, 30, 3))
    assert nnviz.new(x, [0, 1] * 20)._run.setup.task.groups is None


def test_copies_of_the_users_own_test_are_not_trained_on_or_scored(tmp_path, capsys):
    def named(part, numbers, take):
        return {f"{part}/{'ab'[n % 2]}/{n}_{take}.png": shot(n, take) for n in numbers}

    top = folder(tmp_path / "all", named("train", range(20), 0) | named("test", range(16, 26), 1))
    for run in nnviz.load(top), nnviz.load(top / "train", test=top / "test"):
        data = run._run.setup.data
        learned = {data.task.file_names[row].split("/")[-1] for row in data.train_rows}
        assert learned == {f"{n}_0.png" for n in range(16)}
        assert len(data.test_rows) == 10
        assert any("new: 4 rows" in note for note in data.notes())
    run.save(saved := tmp_path / "m.nnviz")
    for numbers, scored in (range(10, 20), 4), (range(10), None):
        new = folder(tmp_path / str(scored), named("new", numbers, 2))
        assert cli.main(["predict", str(saved), str(new), "--json"]) == 0
        assert json.loads(capsys.readouterr().out).get("scored") == scored


def test_one_lookalike_leaves_the_users_own_split_as_it_is():
    x, test = [shot(n) for n in range(20)], [shot(n, 2) for n in range(19, 39)]
    data = nnviz.new(x, [0, 1] * 10, test=(test, [1, 0] * 10))._run.setup.data
    assert data.parts.tolist() == [TRAINING] * 20 + [TEST] * 20
    assert data.test_words == "your own test rows, 1 with a copy in training"


def test_handwritten_digits_form_no_long_chains():
    sizes = np.bincount(with_near_copies(files.example("mnist").setup.task).groups.astype(int))
    assert sizes.max() < 20
    assert np.count_nonzero(sizes) > 4800


def test_a_long_chain_is_broken_up_unless_it_is_in_order_like_a_film():
    turns = np.arange(300) * 0.25  # Each correlates 0.969 with the next.
    pairs = np.zeros((300, 301), np.float32)
    for k in range(300):
        pairs[k] = pairs[k - 1] * np.cos(0.25) if turns[k] else 0
        pairs[k, k] = np.sin(0.25) if turns[k] else 1
    assert len({*near_copies(np.random.default_rng(0).permutation(pairs))}) == 300
    assert len({*near_copies(pairs)}) == 1
    assert len({*near_copies(pairs[:50])}) == 1


def test_memory_does_not_grow_with_the_number_of_pairs():
    pictures = np.random.default_rng(0).random((2, 12, 12, 1)).repeat(3000, axis=0)
    small = thumbnails(pictures)
    tracemalloc.start()
    leaders = near_copies(small)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert {*leaders} == {0, 3000}
    assert peak < 40e6


def test_chains_of_neighbours_are_the_groups_that_scikit_learn_finds():
    """The points are compared in several blocks, and a later one can join two earlier chains."""
    points = np.random.default_rng(0).normal(size=(3000, 7)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    groups = DBSCAN(1 - 0.95, min_samples=1, metric="cosine").fit_predict(points)
    firsts, sizes = np.unique(groups, return_index=True, return_counts=True)[1:]
    assert 5 < sizes.max() <= 100  # A larger group would be held to closer neighbours.
    np.testing.assert_array_equal(near_copies(points), firsts[groups])


@pytest.mark.parametrize("unit", [1e-99, 1e99])
def test_the_unit_of_the_pixels_does_not_matter(unit):
    pictures = np.array([shot(number) for number in range(5)], float)
    assert thumbnails(unit * pictures) == pytest.approx(thumbnails(pictures), abs=1e-5)
