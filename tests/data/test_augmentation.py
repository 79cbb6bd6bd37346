"""Training pictures are changed anew in each epoch, and no other picture ever is."""

import numpy as np
import pytest
from PIL import Image

import nnviz
from nnviz.data.draws import Draw
from nnviz.data.pictures.augmentation import Augment, moved
from nnviz.experiment import edits, files
from nnviz.experiment.labelled import open_split
from nnviz.experiment.networks import Wishes
from nnviz.experiment.trainer import rewound, trained
from nnviz.insight.doctor import diagnose
from nnviz.problems import InputError

ALL = {"shift": 2, "turn": 20, "flip": True}


@pytest.fixture
def bars():
    return edits.with_task_settings(files.example("bars"), augment=ALL)


@pytest.mark.parametrize("degrees", [0, 90, -33])
def test_a_picture_is_moved_as_pillow_moves_it(degrees):
    picture = np.random.default_rng(0).integers(1, 256, (20, 16, 3), np.uint8)
    ours = moved(picture[None], np.array([[2], [-1]]), np.array([degrees]), np.array([True]))[0]
    theirs = np.asarray(Image.fromarray(picture[:, ::-1]).rotate(degrees, translate=(-1, 2)))
    is_inside = theirs.all(axis=2)  # Pillow leaves the gaps black.
    assert is_inside.mean() > 0.6
    assert np.array_equal(ours[is_inside], theirs[is_inside])


def test_every_shift_within_the_limit_is_used_and_nothing_is_flipped_unasked():
    pictures = np.zeros((500, 9, 9, 1))
    pictures[:, 4, 2] = 1
    changed = Augment(shift=1).applied(pictures, Draw(0, 0, np.arange(500)))
    places = {(int(y), int(x)) for _, y, x, _ in np.argwhere(changed)}
    assert places == {(y, x) for y in (3, 4, 5) for x in (1, 2, 3)}


def test_a_picture_s_change_depends_only_on_its_row_and_the_epoch(bars):
    rows, setup = bars.setup.data.train_rows, bars.setup
    assert np.array_equal(setup.batch(3, rows)[0][5:7], setup.batch(3, rows[5:7])[0])
    assert not np.array_equal(setup.batch(3, rows)[0], setup.batch(4, rows)[0])


def test_it_learns_other_weights_but_is_scored_on_the_unchanged_pictures(bars):
    plain, run = trained(files.example("bars"), 2), trained(bars, 2)
    assert not np.allclose(run.state.parameters, plain.state.parameters)
    assert np.array_equal(run.setup.data.x, plain.setup.data.x)
    same_weights = plain.restarted(plain.setup, run.state.parameters)
    assert run.history.test_errors[-1] == pytest.approx(same_weights.answers.test_error, rel=1e-5)


def test_a_saved_run_rewinds_and_goes_on_bit_for_bit(bars, tmp_path):
    files.save(trained(bars, 5), tmp_path / "bars.nnviz")
    run = files.load(tmp_path / "bars.nnviz")
    assert run.setup.task.augment == Augment(**ALL)
    for ours, epochs in (rewound(run, 3), 3), (trained(run, 1), 6):
        assert np.array_equal(ours.state.parameters, trained(bars, epochs).state.parameters)


def test_an_autoencoder_must_give_back_the_changed_picture():
    setup = edits.with_task_settings(files.example("autoencoder"), augment=ALL).setup
    x, t = setup.batch(0, setup.data.train_rows[:9])
    assert np.array_equal(x, t)
    assert not np.array_equal(x, setup.data.x[setup.data.train_rows[:9]])


def test_a_table_cannot_be_augmented():
    with pytest.raises(InputError, match="Only pictures"):
        nnviz.new([[0], [1]], [0, 1], augment=ALL)


def test_a_folder_is_shifted_and_turned_but_never_flipped(tmp_path):
    for number, pixels in enumerate(
        np.random.default_rng(0).integers(0, 256, (4, 48, 32), np.uint8)
    ):
        Image.fromarray(pixels).save(tmp_path / f"{'left' if number % 2 else 'right'}.{number}.png")
    assert files.open_source(str(tmp_path)).setup.task.augment == Augment(shift=3, turn=10)
    smaller = open_split(str(tmp_path), wishes=Wishes(picture_size=16))
    assert smaller.setup.task.augment == Augment(shift=1, turn=10)


def test_the_doctor_mends_overfitted_pictures_by_augmenting_them_and_never_by_a_penalty():
    pictures = np.random.default_rng(0).integers(0, 256, (60, 24, 24, 1))
    run = nnviz.new(pictures, [0, 1] * 30, layers=[], epochs=30)._run
    run = edits.with_task_settings(run, validation_fraction=0.3)
    [finding] = (found for found in diagnose(trained(run, 29)) if found.code == "overfitting")
    mended = finding.fix.apply(run)
    assert mended.setup.task.augment == Augment(shift=1, turn=10)
    assert mended.setup.training == run.setup.training
