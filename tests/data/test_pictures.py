"""Pictures from folders and from tables of pixels, and single ones made into rows."""

import base64
import io
import zlib
from functools import cache

import numpy as np
import pytest
from drawing import drawn_digit, shapes_folder
from PIL import Image, ImageOps

from nnviz.data.dataset import prepare
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.folders import read_folder
from nnviz.data.pictures.picture_files import NO_PICTURE, read_picture
from nnviz.data.pictures.pixel_tables import read_pixel_table
from nnviz.data.tables.cells import Cancelled
from nnviz.data.tables.reading import Choices
from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import files
from nnviz.problems import LIMITS, InputError

RAMP = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)


@cache
def task_of(name):
    return files.example(name).setup.task


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6  # To be shown, it must be turned a quarter clockwise.
    Image.fromarray(np.rot90(RAMP)).save(path, "PNG", exif=exif)


WAYS_TO_SAVE = {
    "grey": lambda path: Image.fromarray(RAMP).save(path, "PNG"),
    "rgb": lambda path: Image.fromarray(RAMP).convert("RGB").save(path, "PNG"),
    "palette": lambda path: Image.fromarray(RAMP).convert("P").save(path, "PNG"),
    "16 bits": lambda path: Image.fromarray(RAMP.astype(np.uint16) * 257).save(path, "PNG"),
    "black ink on glass": lambda path: Image.fromarray(np.dstack([0 * RAMP, 255 - RAMP])).save(
        path, "PNG"
    ),
    "white ink on glass": lambda path: Image.fromarray(np.dstack([0 * RAMP + 255, RAMP])).save(
        path, "PNG"
    ),
    "cmyk": lambda path: Image.fromarray(RAMP).convert("CMYK").save(path, "JPEG", quality=100),
    "turned": turned,
}


def test_a_picture_is_the_same_however_it_was_saved(tmp_path):
    for name, save in WAYS_TO_SAVE.items():
        (tmp_path / name).mkdir()
        save(tmp_path / name / "picture")
    task = read_folder(tmp_path)
    assert (task.shape, task.classes) == ((4, 6, 1), tuple(sorted(WAYS_TO_SAVE)))
    assert np.abs(task.inputs - RAMP.ravel()).max() <= 1


def test_clutter_is_ignored_and_other_files_are_named(tmp_path):
    clean = read_folder(shapes_folder(tmp_path, 3))
    whole = (tmp_path / "disc/0.png").read_bytes()
    for name in ".git/a.png", "__MACOSX/a.png", "disc/._0.png", "disc/Thumbs.db", "loose.png":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(whole)
    (tmp_path / "disc/notes.txt").write_text("Not a picture")
    (tmp_path / "square/cut.png").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "star").mkdir()
    task = read_folder(tmp_path)
    assert task.changes_from(clean).keys() == {"notes"}
    assert task.notes == (
        "Read as colour pictures, each scaled to 48 × 48 pixels.",
        "The subfolder 'star' is empty.",
        f"Skipped 'disc/notes.txt'. {NO_PICTURE}",
        "Not in any class, so skipped: 'loose.png'.",
        "Skipped 'square/cut.png'. It is a damaged picture.",
    )


def test_folders_named_train_and_test_are_not_classes(tmp_path):
    for split in "train", "test":
        shapes_folder(tmp_path / "archive" / split, 2, side=12)
    task = read_folder(tmp_path)
    assert (task.classes, len(task.inputs)) == (("disc", "square", "triangle"), 12)


def test_a_folder_needs_two_classes(tmp_path):
    with pytest.raises(InputError, match="subfolder of pictures for each class"):
        files.open_source(str(shapes_folder(tmp_path, 2, ["disc"])))
    with pytest.raises(InputError, match="It is one picture"):
        files.open_source(str(tmp_path / "disc/0.png"))


def test_a_folder_of_pictures_comes_before_an_example_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "digits/notes").mkdir(parents=True)
    assert files.open_source("digits").setup.task.shape == (8, 8, 1)
    shapes_folder(tmp_path / "digits", 2, side=12)
    assert files.open_source("digits").setup.task.shape == (12, 12, 3)


def test_limits_shrink_or_refuse_a_folder(tmp_path, monkeypatch):
    shapes_folder(tmp_path, 2)
    monkeypatch.setitem(LIMITS, "pixel values", 6 * 3 * 20 * 20)
    assert read_folder(tmp_path).shape == (20, 20, 3)
    monkeypatch.setitem(LIMITS, "pictures", 5)
    with pytest.raises(InputError, match="more than 5 files"):
        read_folder(tmp_path)


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_a_huge_picture_is_refused_before_it_is_unpacked(tmp_path, side):
    Image.new("1", (1, 1)).save(content := io.BytesIO(), "PNG")
    png = bytearray(content.getvalue())
    png[16:24] = 2 * side.to_bytes(4)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(InputError, match="more than 80,000,000 pixels"):
        read_picture(tmp_path / "huge.png")


def pixel_table(path, rows, labels, header="pixel{}", is_label_first=True, separator=",", **how):
    lines = [[*map("{:g}".format, row)] for row in rows]
    if header:
        lines, labels = [[*map(header.format, range(len(rows[0])))], *lines], ["label", *labels]
    pairs = zip(map(str, labels), lines, strict=True)
    cells = [[label, *line] if is_label_first else [*line, label] for label, line in pairs]
    path.write_text("".join(separator.join(line) + "\n" for line in cells), **how)
    return path


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"header": "{}", "is_label_first": False},
        {"header": '"V{}"', "separator": ";", "encoding": "utf-8-sig", "newline": "\r\n"},
        {"header": None, "separator": "\t", "encoding": "utf-16"},
        {"header": None, "is_label_first": False, "separator": " "},
    ],
)
@pytest.mark.parametrize("name", ["mnist", "digits"])
def test_a_table_of_pixels_is_read_however_it_was_saved(tmp_path, name, how):
    known = task_of(name)
    rows = np.argsort(known.labels[:60])
    labels = tuple(known.labels[row] for row in rows)
    task = read_pixel_table(pixel_table(tmp_path / "t.csv", known.inputs[rows], labels, **how))
    assert (task.shape, task.labels) == (known.shape, labels)
    assert np.array_equal(task.inputs, known.inputs[rows])


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)], ids=["by pixel", "by channel"])
def test_colour_pixels_may_come_in_either_order(tmp_path, axes):
    known = read_folder(shapes_folder(tmp_path / "shapes", 10, side=16))
    rows = known.inputs.reshape(30, -1, 3).transpose(axes).reshape(30, -1)
    task = read_pixel_table(pixel_table(tmp_path / "t.csv", rows, known.labels))
    assert (task.shape, task.labels) == (known.shape, known.labels)
    assert np.array_equal(task.inputs, known.inputs)


def test_faulty_rows_are_named_and_skipped(tmp_path):
    known = task_of("digits")
    path = pixel_table(tmp_path / "t.csv", known.inputs[:30] / 16, known.labels[:30], separator=";")
    lines = path.read_text().replace(".", ",").splitlines()
    lines[2], lines[4], lines[6] = lines[2][:40], lines[4].replace(";0;", ";?;"), lines[6][1:]
    path.write_text("\n".join([*lines, "", ";" * 64]))
    task = read_pixel_table(path)
    assert "by row number: 3, 5, 7." in task.notes[1]
    assert np.array_equal(task.inputs, np.delete(known.inputs[:30] / 16, [1, 3, 5], axis=0))


@pytest.mark.parametrize("cell", ["-1e308", "1e100", "inf"])
def test_a_pixel_that_is_too_large_is_a_faulty_cell(tmp_path, cell):
    known = task_of("digits")
    rows = known.inputs[:30].copy()
    rows[1, 0] = rows[3, 20] = rows[5, -1] = float(cell)
    task = read_pixel_table(pixel_table(tmp_path / "t.csv", rows, known.labels[:30]))
    assert "by row number: 3, 5, 7." in task.notes[1]
    assert np.array_equal(task.inputs, np.delete(rows, [1, 3, 5], axis=0))


def test_other_wide_tables_stay_tables(tmp_path):
    random, labels = np.random.default_rng(0), [0, 1] * 50
    counts = random.integers(0, 9, (100, 64))
    curves = 100 + random.integers(-3, 4, (100, 64)).cumsum(axis=1)
    for rows in counts, curves, random.normal(size=(100, 64)):
        for header in "x{}", None:
            assert read_pixel_table(pixel_table(tmp_path / "t.csv", rows, labels, header)) is None
    pixels = pixel_table(tmp_path / "t.csv", task_of("digits").inputs[:100], labels)
    assert read_pixel_table(pixels, choices=Choices(targets=("pixel20",))) is None
    assert read_pixel_table(pixels, choices=Choices(kind="regression")).kind == "regression"


def test_reading_shows_progress_and_can_be_cancelled(tmp_path):
    known = task_of("mnist")
    table = pixel_table(tmp_path / "t.csv", known.inputs[:400], known.labels[:400])
    for source in table, shapes_folder(tmp_path / "shapes", 4, side=12):
        shares = []

        def watcher(share, shares=shares):
            shares.append(share)
            if share > 0.5:
                raise Cancelled

        with pytest.raises(Cancelled):
            files.open_source(str(source), watcher=watcher)
        assert shares == sorted(shares)
        assert shares[-1] < 0.8


def test_a_drawing_is_framed_as_mnist_is():
    random, task = np.random.default_rng(0), task_of("mnist")
    for digit in range(10):
        drawing = drawn_digit(digit, random, pen=2 + 2 * digit)
        row = row_of(task, drawing)
        ink = row.reshape(28, 28)
        assert row.max() == 255
        assert np.ptp(np.argwhere(ink), axis=0).max() + 1 == 20
        assert (np.indices((28, 28)) * ink).sum(axis=(1, 2)) / ink.sum() == pytest.approx(14, abs=1)
        assert np.abs(row_of(task, np.asarray(ImageOps.invert(drawing))) - row).max() < 30
        shaded = (
            np.asarray(drawing) * 0.5 + np.linspace(40, 70, 280) + random.normal(0, 2, (280, 280))
        )
        photographed = row_of(task, shaded.astype(np.uint8)).reshape(28, 28)
        assert np.ptp(np.argwhere(photographed), axis=0).max() + 1 == 20
        assert photographed.sum() == pytest.approx(ink.sum(), rel=0.25)
    assert not row_of(task, Image.new("RGB", (9, 5), "white")).any()


def test_a_task_s_own_pictures_stay_as_they_are(tmp_path):
    task = read_folder(shapes_folder(tmp_path, 2))
    assert np.array_equal(row_of(task, read_picture(tmp_path / "disc/1.png")), task.inputs[1])
    mnist = task_of("mnist")
    for task in mnist, mnist.but(inputs=255 - mnist.inputs):
        pictures = task.inputs[:50].reshape(-1, 28, 28).astype(np.uint8)
        assert np.mean([np.array_equal(row_of(task, p), p.ravel()) for p in pictures]) > 0.8


@pytest.mark.parametrize("scaling", ["standard", "minmax"])
def test_pictures_are_scaled_by_channel_on_the_training_rows(scaling):
    inputs = np.random.default_rng(0).normal([1, 50, 900], [1, 5, 30], (400, 200, 3))
    fields = {"labels": [0, 1] * 200, "shape": (10, 20, 3), "scaling": scaling}
    data = prepare(ClassificationTask.of(inputs=inputs.reshape(400, -1), **fields), 0)
    x = data.x[data.train_rows].reshape(-1, 3)
    found = (x.mean(axis=0), x.std(axis=0)) if scaling == "standard" else (x.min(0), x.max(0))
    assert np.array(found) == pytest.approx(np.array([[0, 0, 0], [1, 1, 1]]))


def test_copies_of_a_picture_stay_on_one_side_of_the_split():
    task = task_of("mnist")
    parts = prepare(
        task.with_rows(np.tile(task.inputs[:99], (2, 1)), task.labels[:99] * 2), 0
    ).parts
    assert np.array_equal(parts[:99], parts[99:])
    assert parts.any()


@pytest.mark.parametrize(
    ("change", "most"),
    [(lambda x: x, 1), (lambda x: x / 255 - 0.5, 1), (lambda x: x + np.sin(np.arange(784)), 11)],
)
def test_pixels_are_packed_small_and_exactly(change, most):
    task = task_of("mnist")
    task = task.with_rows(change(task.inputs[:200]), task.labels[:200])
    saved = task.model_dump()
    assert len(str(saved["inputs"])) < most * task.inputs.size
    assert ClassificationTask.of(**saved) == task


@pytest.mark.parametrize(
    ("shape", "cut", "message"),
    [((2, 4), None, "damaged"), ((9, 900), -6, "damaged"), ((10**5, 10**4), None, "pixel values")],
)
def test_packed_pixels_must_fit_their_shape(shape, cut, message):
    text = base64.b64encode(zlib.compress(bytes(8100))[:cut]).decode()
    with pytest.raises(InputError, match=message):
        ClassificationTask.of(inputs={"shape": shape, "zlib": text}, labels=[0, 1])
