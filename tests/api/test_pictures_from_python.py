"""Pictures as Python programs hold them, and folders given to `predict`."""

import json
import shutil

import numpy as np
import pytest
from drawing import shapes_folder
from PIL import Image

import nnviz
from nnviz.api.run import new_rows
from nnviz.cli import main
from nnviz.problems import InputError

RANDOM = np.random.default_rng(0)
COLOUR = RANDOM.integers(0, 256, (6, 10, 12, 3), np.uint8)
LABELS = ["a", "b"] * 3


def task_of(run):
    return run._run.setup.task


def test_files_images_and_full_size_arrays_are_read_like_their_folder(tmp_path):
    paths = sorted(shapes_folder(tmp_path, 2, side=300).glob("*/*.png"))
    known, labels = task_of(nnviz.load(tmp_path)), [path.parent.name for path in paths]
    images = [Image.open(path) for path in paths]
    arrays = [*map(np.asarray, images)]
    for x in (
        paths,
        [*map(str, paths)],
        np.array([*map(str, paths)]),
        images,
        arrays,
        np.array(arrays),
    ):
        task = task_of(nnviz.new(x, labels, layers=[]))
        assert (task.shape, task.labels) == ((48, 48, 3), known.labels)
        assert np.array_equal(task.inputs, known.inputs)
        assert np.array_equal(new_rows(task, x).rows, known.inputs)
        assert np.array_equal(new_rows(task, x[2]).rows, known.inputs[2:3])
    assert np.array_equal(new_rows(known, arrays[0] / 255).rows, known.inputs[:1])
    assert np.array_equal(new_rows(known, tmp_path).rows, known.inputs)
    with pytest.raises(InputError, match=r"gone\.png"):
        nnviz.new([*paths[1:], tmp_path / "gone.png"], labels)


def test_pictures_of_several_sizes_get_the_usual_one():
    x = [*COLOUR[:5], COLOUR[5].repeat(2, axis=0)]
    assert task_of(nnviz.new(x, LABELS, layers=[])).shape == (10, 12, 3)


@pytest.mark.parametrize(
    ("shape", "layers", "expected"),
    [
        ((28, 28), None, (28, 28, 1)),
        ((12, 16), None, (12, 16, 1)),
        ((50, 3), None, (50, 3)),
        ((28, 28), [{"kind": "lstm", "neurons": 2}], (28, 28)),
    ],
)
def test_an_array_of_two_axes_is_a_grey_picture_unless_it_looks_like_steps(shape, layers, expected):
    run = nnviz.new(RANDOM.integers(0, 256, (6, *shape)), LABELS, layers=layers)
    assert task_of(run).shape == expected
    assert (run.layers[0]["kind"] == "conv") == (len(expected) == 3)


def test_channels_first_are_refused():
    run, first = nnviz.new(COLOUR, LABELS, layers=[]), np.moveaxis(COLOUR, -1, 1)
    for x in first, first[0], [*first], first.tolist(), first.repeat(3, axis=3):
        with pytest.raises(InputError, match="channels first"):
            run.predict(x)
    with pytest.raises(InputError, match="channels first"):
        nnviz.new(first, LABELS)
    grey = nnviz.new(COLOUR[..., 0], LABELS)
    assert np.array_equal(new_rows(task_of(grey), first[:, :1]).rows, task_of(grey).inputs)


def test_pixels_of_another_range_are_refused():
    run = nnviz.new(COLOUR, LABELS, layers=[])
    for x in COLOUR / 255, COLOUR[0] / 255, COLOUR.reshape(6, -1) / 255, (COLOUR - 120.0) / 60:
        with pytest.raises(InputError, match="divided by 255"):
            run.predict(x)
    assert len(run.predict([0 * COLOUR[0], COLOUR[0] // 8, COLOUR[0] * 0.9])) == 3
    with pytest.raises(InputError, match=r"go up to 25\d, but .* go up to 1"):
        nnviz.new(COLOUR / 255, LABELS, layers=[]).predict(COLOUR)
    with pytest.raises(InputError, match="That makes 360"):
        run.predict(np.ones((200, 361)))


def test_predict_answers_and_scores_a_folder_or_a_zip(tmp_path, capsys):
    shapes = shapes_folder(tmp_path / "shapes", 8, side=12)
    run = nnviz.load(shapes)
    run.save(file := tmp_path / "m.nnviz")

    def predicted(folder):
        assert main(["predict", str(file), str(folder), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    new = shapes_folder(tmp_path / "new", 3, side=20)
    paths = sorted(new.glob("*/*.png"))
    said = run.predict(paths)
    right = np.mean(said == [path.parent.name for path in paths])
    for folder in new, shutil.make_archive(new, "zip", new):
        found = predicted(folder)
        assert found["files"] == [path.relative_to(new).as_posix() for path in paths]
        assert (found["labels"], found["accuracy"], found["scored"]) == ([*said], right, 9)
    assert predicted(shapes)["scored"] == 24 - len(run._run.setup.data.train_rows)
    assert "accuracy" not in predicted((new / "disc").rename(tmp_path / "holiday"))
