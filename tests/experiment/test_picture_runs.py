"""Networks of pictures and autoencoders: learning, files, edits and the command line."""

import csv
import io
import json

import numpy as np
import pytest
from drawing import drawn_digit, drawn_shape, shapes_folder
from making import typed
from sklearn.metrics import mean_squared_error

from nnviz.cli import main
from nnviz.data import task_cells
from nnviz.data.pictures.fitting import row_of
from nnviz.experiment import edits, files, pins
from nnviz.experiment.trainer import rewound, trained
from nnviz.export import csv_files
from nnviz.insight.report import report
from nnviz.problems import InputError


def printed(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def table(content):
    return [*csv.DictReader(io.StringIO(content.decode("utf-8-sig")))]


@pytest.mark.slow
def test_mnist_learns_and_reads_drawn_digits():
    run, random = trained(files.example("mnist"), 3), np.random.default_rng(0)
    assert run.answers.accuracy(run.setup.data.test_rows) > 0.94
    digits = np.arange(60) % 10
    rows = [row_of(run.setup.task, drawn_digit(d, random, random.integers(4, 22))) for d in digits]
    assert np.mean(run.answers.predict(np.array(rows)).argmax(axis=1) == digits) >= 0.9
    assert [*table(csv_files.predictions(run))[0]][:4] == ["row", "set", "actual", "predicted"]


def test_some_kernels_of_bars_become_bars():
    kernels = trained(files.example("bars")).model.weights(0)[..., 0]
    for lines in kernels, kernels.transpose(0, 2, 1):
        sums = np.sort(lines.sum(axis=2))
        assert ((sums[:, -1] > 2) & (sums[:, -2] < 0.5)).any()


def test_a_folder_is_learned_untouched_and_asked_about_pictures(tmp_path, capsys):
    folder, saved = (
        shapes_folder(tmp_path / "shapes", 80, ["disc", "triangle"], 24),
        tmp_path / "a.nnviz",
    )
    results = printed(capsys, "train", folder, "-o", saved, "--keep-ignored")
    assert results["test_accuracy"] >= 0.9
    assert "importance" not in results
    random, new = np.random.default_rng(1), [tmp_path / "triangle.jpg", tmp_path / "disc.png"]
    for path in new:
        drawn_shape(path.stem, random, 300).save(path)
    results = printed(capsys, "predict", saved, *new, saved, "-o", tmp_path / "out.csv")
    assert (results["labels"], results["files"]) == (["triangle", "disc"], [*map(str, new)])
    assert "a.nnviz'. It is not a JPEG" in results["notes"][0]
    assert table((tmp_path / "out.csv").read_bytes())[1]["predicted"] == "disc"
    rows = table(csv_files.predictions(edits.without_points(files.load(saved), [0])))
    assert (rows[0]["file"], rows[0]["actual"]) == ("disc/1.png", "disc")
    assert main(["predict", "xor", str(new[0])]) == 2
    assert "not trained on pictures" in capsys.readouterr().err


def test_a_table_of_pixels_is_learned_untouched_and_asked_about_others(tmp_path, capsys):
    task, saved = files.example("digits").setup.task, tmp_path / "a.nnviz"
    names = [f"pixel{k}" for k in range(64)]

    def write(name, columns, header):
        np.savetxt(
            tmp_path / name,
            np.column_stack(columns),
            "%d",
            ",",
            header=",".join(header),
            comments="",
        )
        return tmp_path / name

    source = write("train.csv", [task.labels, task.inputs], ["label", *names])
    assert printed(capsys, "train", source, "-o", saved)["test_accuracy"] >= 0.96
    run, rows, labels = files.load(saved), task.inputs[:30], task.labels[:30]
    assert run.setup.layers[0].kind == "conv"
    for columns, header in (
        ([rows], names),
        ([rows[:, ::-1]], names[::-1]),
        ([rows, labels], []),
        ([labels[:1], rows[:1]], []),
    ):
        outputs = printed(capsys, "predict", saved, write("new.csv", columns, header))["outputs"]
        assert outputs == pytest.approx(run.answers.outputs[: len(columns[0])])
    assert main(["export", str(saved), str(source), "--what", "predictions"]) == 2
    assert main(["train", str(write("test.csv", [rows], names))]) == 2
    assert "use nnviz predict" in capsys.readouterr().err


@pytest.mark.parametrize("shape", [(1, 9, 1), (6, 6, 3), (7, 40, 1), (13, 12, 2), (100, 100, 3)])
def test_the_default_network_fits_any_picture(shape):
    inputs = np.random.default_rng(0).random((4, np.prod(shape)))
    run = typed({"kind": "classification", "shape": shape, "inputs": inputs, "labels": [0, 1] * 2})
    assert (run.setup.layers[0].kind == "conv") == (shape[0] > 1)


@pytest.fixture
def autoencoder():
    inputs = files.example("digits").setup.task.inputs
    task = {"kind": "regression", "shape": [8, 8, 1], "inputs": inputs, "targets": "inputs"}
    return trained(typed(task))


def test_an_autoencoder_gives_its_pictures_back(autoencoder):
    results, rows = report(autoencoder), autoencoder.setup.data.test_rows
    actual, given = autoencoder.setup.task.inputs[rows], autoencoder.answers.outputs[rows]
    assert 2 in autoencoder.setup.sizes
    mean = np.broadcast_to(actual.mean(axis=0), actual.shape)
    missed = mean_squared_error(actual, given) / mean_squared_error(actual, mean)
    assert results["test_r2"] == pytest.approx(1 - missed)
    assert results["test_r2"] > 0.4  # The best flat map, PCA's, explains 0.29.
    assert results["findings"] == []
    errors = [float(row["mean squared error"]) for row in table(csv_files.predictions(autoencoder))]
    assert np.mean(np.take(errors, rows)) == pytest.approx(np.mean((actual - given) ** 2))


def test_an_autoencoder_s_targets_follow_its_inputs(autoencoder, tmp_path):
    task = autoencoder.setup.task
    assert task_cells.header(task) == task.columns
    with pytest.raises(InputError, match="pixels of a picture"):
        task_cells.without_column(task, 0)
    with pytest.raises(InputError, match="Row 1 is missing a number"):
        task_cells.with_cell(task, 0, 3, "")
    run = edits.with_task(pins.pinned(autoencoder), task_cells.with_cell(task, 0, 3, "7"))
    run = trained(edits.without_points(trained(run, 3), [1]), 3)
    assert run.setup.task.targets.shape == (1796, 64)
    assert run.setup.task.targets[0, 3] == 7
    files.save(run, tmp_path / "a.nnviz")
    assert json.loads((tmp_path / "a.nnviz").read_bytes())["task"]["targets"] == "inputs"
    again = files.load(tmp_path / "a.nnviz")
    assert again.pins[0].run.setup.task == task
    assert np.array_equal(rewound(again, 2).answers.outputs, rewound(run, 2).answers.outputs)
