"""Folders and zips of pictures, as people really name, nest and label them."""

import io
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nnviz.data.dataset import prepare
from nnviz.data.pictures.fitting import row_of
from nnviz.data.pictures.folders import new_pictures, read_folder
from nnviz.data.pictures.picture_files import read_picture
from nnviz.problems import LIMITS, InputError

RAMP = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
LARGE = np.kron(RAMP, np.ones((16, 16), np.uint8))


def written(folder, *patterns, classes=("cat", "dog"), count=3):
    """Each picture's brightness gives its class away: 100 for the first, and 101 for the next."""
    for pattern in patterns:
        for k, name in enumerate(classes):
            for i in range(count):
                path = folder / pattern.format(c=name, C=name.title(), i=i, n=10 * k + i)
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.new("L", (4, 4), 100 + k).save(path, "PNG")
    return folder


def summed_up(task, classes=("cat", "dog")):
    """How many rows each part has, once every label is seen to be right."""
    assert task.labels == tuple(classes[int(pixel) - 100] for pixel in task.inputs[:, 0])
    parts = [0] * len(task.inputs) if task.given_parts is None else task.given_parts
    assert (task.split == "given") == any(parts)
    return np.bincount(np.array(parts, int), minlength=3).tolist()


@pytest.mark.parametrize(
    ("patterns", "parts"),
    [
        ("train/{c}/{i}.png test/{c}/{i}.png", [6, 0, 6]),
        ("data/Training/{c}/{i}.png data/Validation/{c}/{i}.png", [6, 6, 0]),
        ("train/{c}/{i}.png valid/{c}/{i}.png test/{c}/{i}.png samples/{n}.png", [6, 6, 6]),
        ("seg_train/seg_train/{c}/{i}.png seg_test/seg_test/{c}/{i}.png seg_pred/{n}", [6, 0, 6]),
        ("training_set/training_set/{c}/{i}.png testSet/{c}/{i}.png", [6, 0, 6]),
        ("train/images/{c}/{i}.png val2017/images/{c}/more/{i}.png", [6, 6, 0]),
        ("train/{c}/{i}.png train/{c}/a{i}.png test/{C}/{i}.png", [12, 0, 6]),
        ("{c}/train/{i}.png {c}/test/{i}.png", [6, 0, 6]),
        ("{c}/{i}.png test/{c}/{i}.png", [6, 0, 6]),
        ("train/{c}/{i}.png test/{n}.png", [6, 0, 0]),
        ("train/{c}/{i}.png test/unknown/{n}.png", [6, 0, 0]),
        ("train/{c}.{i}.png test1/{n}.png", [6, 0, 0]),
        ("train/{c}_{i}.png test/{c}_{i}.png", [6, 0, 6]),
        ("train_test_split/train/{c}/{i}.png train_test_split/test/{c}/{i}.png", [6, 0, 6]),
        ("train_{c}/{i}.png Testing-{c}/{i}.png", [6, 0, 6]),
        ("{c}_train/{i}.png {c}_validation/{i}.png", [6, 6, 0]),
        ("TRAIN/{c}/{i}.png TEST/{c}/{i}.png TEST_SIMPLE/{c}/{i}.png", [6, 0, 12]),
        ("train/{c}/{i}.png", [6, 0, 0]),
        ("{c}.{i}.png", [6, 0, 0]),
        ("photos/{c}({i}).png", [6, 0, 0]),
        ("{c}{i}.png {c}1{i}.png {C}-{i}.png", [18, 0, 0]),
        ("{n}_{c}.png", [6, 0, 0]),
        ("{c}_f{n}a{i}e{n}z.png", [6, 0, 0]),
    ],
)
def test_classes_and_parts_are_found_in_a_folder_and_in_its_zip(tmp_path, patterns, parts):
    folder = written(tmp_path / "pets", *patterns.split())
    (folder / "logs").mkdir()
    (folder / "logs/events.out.1").write_text("No picture")
    (folder / "README.txt").write_text("Pictures of pets.\nSee 0.png for one.\n")
    assert summed_up(read_folder(folder)) == parts
    zipped = shutil.make_archive(tmp_path / "pets", "zip", tmp_path, "pets")
    assert summed_up(read_folder(Path(zipped))) == parts


@pytest.mark.parametrize(
    ("classes", "patterns", "parts"),
    [
        (("bus", "train"), "{c}/{i}.png", [6, 0, 0]),
        (("bus", "train"), "train/{c}/{i}.png test/{c}/{i}.png", [6, 0, 6]),
        (("bus", "steam_train", "test_tube"), "{c}/{i}.png", [9, 0, 0]),
        (("invalid", "valid"), "{c}/{i}.png", [6, 0, 0]),
        (("sea_lion", "sea_otter"), "{c}_{i}.png", [6, 0, 0]),
        (("a", "A"), "{c}_{n}.png", [6, 0, 0]),
    ],
)
def test_classes_with_awkward_names(tmp_path, classes, patterns, parts):
    written(tmp_path, *patterns.split(), classes=classes)
    assert summed_up(read_folder(tmp_path), classes) == parts


def test_a_test_folder_may_have_one_class(tmp_path):
    written(written(tmp_path, "train/{c}/{i}.png"), "test/test/{c}/{i}.png", classes=["cat"])
    assert summed_up(read_folder(tmp_path)) == [6, 0, 3]


@pytest.mark.parametrize("classes", [("IMG", "DSC"), ("20240101", "20240102"), ("train", "test")])
@pytest.mark.parametrize("pattern", ["{c}_{i}.png", "{c}/IMG_{n}.png"])
def test_what_is_no_class_is_refused(tmp_path, classes, pattern):
    if ("/" in pattern) == (classes[0] == "train"):
        with pytest.raises(InputError, match="a subfolder of pictures for each class"):
            read_folder(written(tmp_path, pattern, classes=classes))
    else:
        assert len(read_folder(written(tmp_path, pattern, classes=classes)).classes) == 2


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("filename,label", "{n}.png,{c}"),
        ("", "{n}.png,{c}"),
        ("id,breed", "{n},{c}"),
        ("\ufeffAnimal;Photo", "{c};images/{n}.PNG"),
        (",path,width,class", "{i},C:\\me\\images\\{n}.png,{i},{c}"),
    ],
)
def test_classes_in_a_table(tmp_path, header, line):
    folder = written(tmp_path / "pets", "images/{n}.png")
    pets = [(c, i, 10 * k + i) for i in range(3) for k, c in enumerate(["cat", "dog"])]
    lines = [header, *(line.format(c=c, i=i, n=n) for c, i, n in pets)]
    (folder / "labels.csv").write_text("\r\n".join(lines).lstrip(), "utf-8")
    assert summed_up(read_folder(folder)) == [6, 0, 0]
    zipped = shutil.make_archive(tmp_path / "pets", "zip", folder)
    assert summed_up(read_folder(Path(zipped))) == [6, 0, 0]


def test_a_table_may_give_the_parts_and_need_a_choice(tmp_path):
    written(tmp_path, "{n}.png", count=2)
    lines = "file,pet,age,split\n0,cat,1,train\n1,cat,2,test\n10,dog,1,train\n11,dog,2,test"
    (tmp_path / "pets.csv").write_text(lines)
    with pytest.raises(InputError, match="one of these columns 'label': 'pet', 'age'"):
        read_folder(tmp_path)
    assert summed_up(read_folder(tmp_path, target="pet")) == [2, 0, 2]


def test_a_table_for_each_part(tmp_path):
    written(tmp_path, "train/{n}.png", "test/{n}.png", count=2)
    (tmp_path / "train.csv").write_text("id,label\n0,cat\n1,cat\n10,dog\n11,dog")
    (tmp_path / "sample_submission.csv").write_text("id,label\n0,dog\n1,cat\n10,cat\n11,cat")
    assert summed_up(read_folder(tmp_path)) == [4, 0, 0]
    (tmp_path / "test.csv").write_text("id,label\n0,cat\n10,dog")
    assert summed_up(read_folder(tmp_path)) == [4, 0, 2]


def test_a_table_of_sizes_does_not_replace_the_folders(tmp_path):
    written(tmp_path, "{c}/{n}.png", count=2)
    (tmp_path / "sizes.csv").write_text("file,width\n0.png,4\n1.png,5\n10.png,4\n11.png,5")
    assert summed_up(read_folder(tmp_path)) == [4, 0, 0]


def test_a_zip_from_a_mac_and_its_limits(tmp_path, monkeypatch):
    path = tmp_path / "pets.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for k, name in enumerate(["catXX", "dog"]):
            Image.new("L", (4, 4), 100 + k).save(content := io.BytesIO(), "PNG")
            for place in f"pets/{name}/1.png", f"__MACOSX/pets/{name}/._1.png", f"pets\\{name}\\2":
                archive.writestr(place, content.getvalue())
    path.write_bytes(path.read_bytes().replace(b"catXX", "cat\u0301".encode()))
    task = read_folder(path)
    assert (summed_up(task, ["cat\u0301", "dog"]), len(task.notes)) == ([4, 0, 0], 1)
    monkeypatch.setattr(zipfile.ZipFile, "open", None)  # Nothing may be unpacked.
    for limit, message in ("pictures", "more than 3 files"), ("bytes in a file", "limit is 3"):
        with monkeypatch.context() as patch:
            patch.setitem(LIMITS, limit, 3)
            with pytest.raises(InputError, match=message):
                read_folder(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        read_folder(path)


def test_a_test_with_nothing_to_train_on_is_refused(tmp_path):
    written(tmp_path, "train/{c}/{i}.png", "test/{c}/{i}.png")
    task = read_folder(tmp_path)
    with pytest.raises(InputError, match="No rows are left to train on"):
        prepare(task.but(given_parts=[2] * 12), 0)
    for path in tmp_path.glob("train/*/*"):
        path.write_bytes(b"")
    with pytest.raises(InputError, match=r"No pictures are left to train on\. Skipped 'train/"):
        read_folder(tmp_path)


@pytest.mark.parametrize("packing", ["STORED", "DEFLATED", "BZIP2", "LZMA"])
def test_a_damaged_file_in_a_zip_is_named(tmp_path, packing):
    written(folder := tmp_path / "pets", "{n}.png")
    rows = "".join(f"{n}.png,{('cat', 'dog')[n // 10]}\n" for n in (0, 1, 2, 10, 11, 12))
    (folder / "labels.csv").write_text(f"file,label\n{rows}")
    path = tmp_path / "pets.zip"
    with zipfile.ZipFile(path, "w", getattr(zipfile, f"ZIP_{packing}")) as archive:
        for file in folder.iterdir():
            archive.write(file, file.name)
    whole = path.read_bytes()

    def read_with_damaged(name):
        start = whole.index(name.encode()) + len(name) + 10
        path.write_bytes(whole[:start] + b"\xff" * 8 + whole[start + 8 :])
        return read_folder(path)

    assert "Skipped '12.png'" in " ".join(read_with_damaged("12.png").notes)
    with pytest.raises(InputError, match=r"labels\.csv is damaged"):
        read_with_damaged("labels.csv")


@pytest.mark.parametrize("kind", ["webp", "avif", "tif", "ppm", "jpg", "heic"])
def test_the_formats_of_phones_and_the_web_are_read_upright(tmp_path, kind):
    exif, path = Image.Exif(), tmp_path / f"photo.{kind}"
    exif[0x0112] = 6
    if kind == "heic":  # The library only reads. This is LARGE, stored on its side.
        path = Path(__file__).parent / "turned.heic"
    else:
        Image.fromarray(LARGE if kind == "ppm" else np.rot90(LARGE)).save(path, exif=exif)
    twice = read_picture(read_picture(path))
    assert np.abs(np.asarray(twice.convert("L"), float) - LARGE).mean() < 2


def test_a_photo_from_below_sea_level_is_read_upright(tmp_path):
    tags = struct.pack("<HHHIIHHIII", 2, 0x112, 3, 1, 6, 0x8825, 4, 1, 38, 0)
    gps = struct.pack("<HHHIIIii", 1, 6, 10, 1, 56, 0, -5, 1)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + tags + gps
    Image.fromarray(np.rot90(LARGE)).save(tmp_path / "a.jpg", exif=exif)
    assert np.abs(np.asarray(read_picture(tmp_path / "a.jpg"), float) - LARGE).mean() < 2


@pytest.mark.parametrize("kind", ["png", "tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_pictures_get_the_whole_range_and_a_dark_one_stays_dark(tmp_path, bits, kind):
    for name, share in ("bright", 1), ("dark", 0.05):
        values = (RAMP * (share * (2**bits - 1) / 255)).round().astype(np.uint16)
        Image.fromarray(values).save(tmp_path / f"{name}_1.{kind}")
        Image.fromarray(values).save(tmp_path / f"{name}_2.{kind}")
    task = read_folder(tmp_path)
    assert np.abs(task.inputs[[0, 2]] - np.outer([1, 0.05], RAMP)).max() <= 1
    assert np.array_equal(new_pictures(task, tmp_path).rows, task.inputs)
    assert np.array_equal(row_of(task, Image.open(tmp_path / f"dark_1.{kind}")), task.inputs[2])


def test_twelve_bits_of_colour(tmp_path):
    def chunk(content):
        return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)

    lines = b"".join(
        b"\0" + (line.repeat(3).astype(int) * 16).astype(">u2").tobytes() for line in RAMP
    )
    chunks = b"IHDR" + struct.pack(">IIBBxxx", 6, 4, 16, 2), b"IDAT" + zlib.compress(lines), b"IEND"
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert np.abs(np.asarray(read_picture(tmp_path / "a.png"), float)[..., 0] - RAMP).max() < 16


@pytest.mark.parametrize(
    ("pattern", "classes", "expected"),
    [
        ("new/{C}/{i}.png", ["cat", "dog"], ["cat", "dog"]),
        ("new/{c}/{i}.png", ["dog"], ["dog"]),
        ("new/{c}.{i}.png", ["cat"], ["cat"]),
        ("new/{c}/{i}.png", ["cat", "fox"], ["cat", "fox"]),
        ("new/{c}/{i}.png", ["June", "May"], None),
        ("new/IMG_{n}.png", ["cat", "dog"], None),
    ],
)
def test_new_pictures_have_classes_only_if_the_folder_gives_them(
    tmp_path, pattern, classes, expected
):
    task = read_folder(written(tmp_path / "pets", "{c}/{i}.png"))
    new = new_pictures(task, written(tmp_path, pattern, classes=classes, count=1) / "new")
    assert (len(new.rows), new.cells.get("class")) == (len(classes), expected)


@pytest.mark.parametrize(
    ("page", "classes"),
    [
        ("cp437", ["Äpfel", "Blätter"]),
        ("cp850", ["limão", "maçã"]),
        ("cp866", ["кошки", "собаки"]),
        ("cp932", ["いぬ", "ソファ"]),
        ("gbk", ["苹果", "香蕉"]),
        ("utf-8", ["café", "thé"]),
    ],
)
def test_a_zip_may_have_its_names_in_a_code_page(tmp_path, page, classes):
    stand_ins = {"XY"[k] * len(c.encode(page)) + "/": c + "/" for k, c in enumerate(classes)}
    Image.new("L", (4, 4)).save(picture := io.BytesIO(), "PNG")
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for name in (f"{folder}{k}.png" for folder in stand_ins for k in range(12)):
            archive.writestr(name, picture.getvalue())
    for folder, meant in stand_ins.items():
        path.write_bytes(path.read_bytes().replace(folder.encode(), meant.encode(page)))
    assert {*read_folder(path).classes} == {*classes}
