"""Sound files of every kind that nnviz reads, and ways to damage them at random."""

import base64
import contextlib
import copy
import io
import json
import lzma
import random
import re
import shutil
import tomllib
import typing
import zipfile
import zlib
from pathlib import Path

import numpy as np
import tomlkit
from drawing import drawn_shape
from making import NAMES, classification, pictures, regression, sequence, survey, typed
from PIL import Image
from workbooks import write_ods, write_xls, write_xlsx

from nnviz.data import generators
from nnviz.data.diffusion.recipes import Outline
from nnviz.data.pictures.augmentation import Augment
from nnviz.data.tasks import KINDS
from nnviz.data.texts.recipes import Questions
from nnviz.engine import kinds
from nnviz.experiment import edits, files
from nnviz.experiment.layer_entries import BlockEntry, LayerEntry
from nnviz.experiment.settings import Training
from nnviz.experiment.trainer import trained
from nnviz.insight.lesson import LessonStep, lesson_path
from nnviz.insight.lesson.recording import add_step

TESTS = Path(__file__).parents[1]
NUMBERS = [0, 1, -1, 2, 3, 0.5, 1025, 65535, 10**5, 10**9, 10**15, 2**63, 10**400, 1e-320, 1e99]
NUMBERS += [-1e308, float("nan"), float("inf")]
VALUES = [None, True, "", "\ud800", "softmax", "sequence", "ratio", [], {}, [[]], [[[1]]], *NAMES]
VALUES += ["block", "attention", "each", "last", "given", "time", "diffusion", "a=b\n=\nc=d=e"]
LAYER_KINDS = "block", *(kind.name for kind in kinds.KINDS)
SCRAPS = [b",", b";", b"\t", b" ", b"\n", b"\r", b'"', b"'", b"\0", b"\xff\xfe", b"\xef\xbb\xbf"]
SCRAPS += [b"[", b"{", b"-", b".", b"%", b"NA", b"1e999", b"2024-02-30", "²٣€".encode()]
SCRAPS += [b"$", b"$x^$", b"}", b"\\", b"=", b"#", "e\u0301\u200f\U0001f600万".encode()]
# An object of a file may gain any key that its schema has.
SCHEMAS = LayerEntry, BlockEntry, Training, LessonStep, Augment, Outline, Questions, *KINDS.values()
SCHEMAS += generators.Points, generators.Curve, generators.Bars, generators.Remember
PROSE = "The cat sat on the mat, and the dog sat on the log.\nThen it began to rain on them.\n"
SUMS = "".join(f"{a}+{b}={a + b}\n" for a in range(8, 13) for b in range(6))
WORDS = "".join(f"{a}{b}\n" for a in ("an", "em", "jo", "zoë", "li") for b in (*"aeny", "na", ""))


def originals(folder):
    folder.mkdir()
    writers = write_networks, write_typed, write_tables, write_texts, write_pictures, write_zips
    for write in *writers, write_lessons:
        write(folder)
    return sorted(folder.iterdir())


def write_networks(folder):
    """As typed, and as saved in mid-run."""
    for name in "squares", "xor", "moons", "curve", "seasons":
        (folder / f"typed-{name}.nnviz").write_bytes(files.EXAMPLES[name].read_bytes())
    edited = edits.with_point(trained(files.example("xor"), 3), [0.5, 0.5], 1)
    edited = edits.with_parameters(trained(edited, 3), np.array([1]), np.array([0.5]))
    runs = edits.with_training(edited, l2=0.1), typed(survey()), files.example("fibonacci")
    for number, run in enumerate(runs):
        files.save(trained(run, 5), folder / f"saved-{number}.nnviz")
    for path in TESTS.glob("experiment/version-*.nnviz"):
        shutil.copy(path, folder)
    for path in TESTS.glob("experiment/version-*.nnviz.xz"):
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))

    kernel = [[[[1], [0]], [[0], [-1]]]]
    conv = [{"kind": "conv", "filters": 1, "size": 2, "weights": kernel}, {"kind": "pool"}, {}]
    rnn = {"kind": "rnn", "weights": [[0.5], [1]], "recurrent_weights": [[1, 0], [0, 1]]}
    pixels = base64.b64encode(zlib.compress(bytes(range(200)))).decode()
    packed = {"shape": [8, 25], "zlib": pixels}
    for name, task, layers in (
        ("bars", {"generator": {"shape": "bars", "rows": 12}}, conv),
        (
            "remember",
            {"generator": {"shape": "remember", "gap": 3, "rows": 12}},
            [{"kind": "lstm"}, {}],
        ),
        ("pixels", pictures(8, (5, 5, 1)) | {"inputs": packed}, None),
        ("steps", pictures(8, (3, 1)), [rnn, {"kind": "norm", "dropout": 0.1}, {}]),
        ("text", {"kind": "text", "text": PROSE, "window": 3}, [{"kind": "rnn", "neurons": 3}, {}]),
    ):
        content = {"format": "nnviz", "version": 2, "task": {"kind": "classification"} | task}
        content |= {"network": {"layers": layers}, "training": {"epochs": 9}}
        (folder / f"typed-{name}.nnviz").write_text(json.dumps(content))


def write_typed(folder):
    """With the keys that version 3 brought."""
    embed, each = {"kind": "embed", "neurons": 4}, {"reads": "each"}
    head = {"kind": "attention", "skip": 1, "query_weights": np.eye(4).tolist()}
    conv = {"kind": "conv", "filters": 1, "padding": 1, "skip": 1}
    numbers = [n // 2 for n in range(12)]
    given = {"split": "given", "given_parts": [0] * 8 + [1, 1, 2, 2], "groups": numbers}
    changed = {"augment": {"shift": 1, "turn": 9, "flip": True}, "learned_before": [1] + [0] * 11}
    drawn = {"kind": "diffusion"}
    for name, task, layers in (
        ("sums", {"text": SUMS, "lines": True}, [embed, {"kind": "block", "heads": 2}, each]),
        ("reverse", {"generator": {"shape": "reverse", "count": 20}}, [embed, head, each]),
        ("words", {"text": WORDS, "merges": 3}, [{"kind": "lstm", "neurons": 3}, each]),
        ("tokens", {"text": PROSE, "merges": 4, "window": 3}, [embed, head, {"reads": "last"}]),
        ("each", regression(12, 6, 3, shape=[3, 2]), [embed, {"kind": "block"}, each]),
        ("attending", sequence(range(20), window=4), [embed, head, {"reads": "last"}]),
        ("augmented", pictures(12, (4, 4, 1)) | given | changed, [conv, {"kind": "pool"}, {}]),
        ("timed", regression(12, split="time", times=numbers, groups=numbers, test_fraction=0.3),
         [{"neurons": 3, "activation": "gelu", "skip": 1}, {"neurons": 3, "skip": 2}, {}]),
        ("outline", drawn | {"generator": {"shape": "eight", "rows": 20}}, [{"neurons": 4}, {}]),
        ("noise", pictures(12, (3, 3, 1)) | drawn, [{"neurons": 4}, {}]),
        ("clouds", classification(12) | drawn | given, [{"neurons": 4}, {}]),
    ):  # fmt: skip
        content = {"format": "nnviz", "version": 3, "task": {"kind": "text"} | task}
        training = {"epochs": 9, "precision": "single" if name < "s" else "double"}
        content |= {"network": {"layers": layers}, "training": training}
        (folder / f"typed-3-{name}.nnviz").write_text(json.dumps(content))


def write_tables(folder):
    rows = [["size", "colour", "weight", "kind"]]
    rows += [[n * 1.5, ("red", "grün")[n % 2], n * n, ("a", "b", "c")[n % 3]] for n in range(20)]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    (folder / "plain.csv").write_text(text, "utf-8")
    (folder / "german.csv").write_text(text.replace(",", ";").replace(".", ","), "cp1252")
    (folder / "tabs.tsv").write_text("A title\n" + text.replace(",", "\t"), "utf-16")
    (folder / "spaces.txt").write_text(text.replace(",", "   "), "utf-8")
    days = "".join(f'2024-01-{day:02},"1,{day:03}.5"\n' for day in range(1, 29))
    (folder / "dated.csv").write_text(f"day,sold\n{days}")
    for suffix, write in ("xlsx", write_xlsx), ("xls", write_xls), ("ods", write_ods):
        write(folder / f"book.{suffix}", rows)
    for name in "am_pm", "chinese_months", "ohlc", "percent", "russian_total", "years_across":
        shutil.copy(TESTS / "faults" / f"{name}.csv", folder)
    for name in "three_headers.tab", "tiny.arff":
        shutil.copy(TESTS / "faults" / name, folder)


def write_texts(folder):
    (folder / "prose.txt").write_text(PROSE, "utf-16")
    (folder / "russian.md").write_text("Кот сидел у окна, а пёс спал у двери. " * 3, "cp1251")
    (folder / "sums.txt").write_text(SUMS)
    (folder / "words.txt").write_text(WORDS, "utf-8-sig", newline="\r\n")


def write_pictures(folder):
    picture, turned = drawn_shape("disc", np.random.default_rng(0), 12), Image.Exif()
    turned[0x0112] = 6
    picture.convert("RGBA").save(folder / "picture.png", exif=turned)
    picture.save(folder / "picture.jpg", exif=turned)
    picture.save(folder / "picture.gif", transparency=0)
    picture.convert("P").save(folder / "picture.bmp")
    rows = [["label", *(f"pixel{k}" for k in range(64))]]
    rows += [[n % 2, *(255 * (k % (n + 2) == 0) for k in range(64))] for n in range(10)]
    (folder / "pixels.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))


def write_zips(folder):
    """The classes are in folders, in the files' names, or in a table."""
    random, shapes = np.random.default_rng(0), ["disc", "square"] * 4
    parts = ["train"] * 6 + ["test"] * 2
    table = "file,label,split\n" + "".join(f"{k}.png,{shapes[k]},{parts[k]}\n" for k in range(8))
    for name, pattern, more in (
        ("folders", "shapes/{part}/{shape}/{k}.png", {"__MACOSX/._0.png": ""}),
        ("named", "{shape}.{k}.png", {"zoë.txt": "A note"}),
        ("listed", "images/{k}.png", {"labels.csv": table}),
    ):
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for k, (shape, part) in enumerate(zip(shapes, parts, strict=True)):
                drawn_shape(shape, random, 12).save(picture := io.BytesIO(), "png")
                more[pattern.format(k=k, shape=shape, part=part)] = picture.getvalue()
            for file, content in more.items():
                archive.writestr(entry_for(file), content)


def entry_for(name):
    """With a fixed date, so that a case's number always gives the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def write_lessons(folder):
    shutil.copy(lesson_path("softmax").with_name("three-scores.nnviz"), folder)
    # Not the squares, whose five visits to the doctor take all of a case's time when undamaged.
    for name in "xor", "space", "learning-rate", "dropout", "softmax":
        shutil.copy(lesson_path(name), folder / f"{name}.toml")
    steps = [
        {"open": "iris", "classes": ["setosa", "versicolor"], "rows": 90},
        {"open": "iris", "keep_weights": True, "pin": True, "task": {"split": "time"}},
        {"open": "typed-3-sums.nnviz", "task": {"merges": 2}, "show": ["attention"]},
        {"open": "typed-3-outline.nnviz", "generator": {"shape": "circle"}},
    ]
    steps = [{"text": "{test_error}", "run": True} | step for step in steps]
    (folder / "tuning.toml").write_text(tomlkit.dumps({"title": "Tuning", "steps": steps}))
    views = {"shown": {"network": "worksheet"}, "options": {"worksheet": {"row": 1, "digits": 3}}}
    keys = {"text": "**Why** is $y = w^2 x$ {train_error}?", "views": views, "worksheet": 2}
    add_step(folder / "recorded.toml", "Mine", trained(files.example("xor"), 2), keys)


def damaged_bytes(content, dice):
    start = dice.randrange(len(content) + 1)
    end = start + dice.choice([0, 1, 1, 2, 8, 60])
    kind = dice.randrange(7)
    if kind == 0:
        return content[:start]
    if kind < 3 and (numbers := list(re.finditer(rb"\d+", content))):
        start, end = dice.choice(numbers).span()
        return content[:start] + str(dice.choice(NUMBERS)).encode() + content[end:]
    piece = content[start:end]
    new = dice.choice([b"", dice.randbytes(len(piece)), piece * 300, *dice.sample(SCRAPS, 3)])
    return content[:start] + new + content[end:]


def with_another_setting(entry, schema, dice):
    """Such as a pool layer that has become an lstm, or a text with a test share."""
    key, field = dice.choice(list(schema.model_fields.items()))
    is_choice = typing.get_origin(field.annotation) is typing.Literal
    values = typing.get_args(field.annotation) if is_choice else [*NUMBERS[:7], True, "inputs", [0]]
    values = {bool: [True, False], int: [*range(5), *NUMBERS[:9]]}.get(field.annotation, values)
    return entry | {key: dice.choice(values)}


def with_other_layers(layers, dice):
    """Each layer may be sound, and yet they may not fit together."""
    layers, k = [*layers], dice.randrange(len(layers))
    new = {"kind": dice.choice(LAYER_KINDS)} | dice.choice([{}, {}, {"skip": dice.randint(1, 3)}])
    reads = {"reads": dice.choice(["all", "each", "last"])}
    layers[k : k + dice.randrange(2)] = dice.choice([[], [new], [reads], [dice.choice(layers)]])
    return layers


def damaged_value(value, dice):
    """Valid JSON still, so that the damage gets past the parser."""
    if isinstance(value, dict):
        if isinstance(layers := value.get("layers"), list) and layers and dice.random() < 0.3:
            return value | {"layers": with_other_layers(layers, dice)}
        schemas = [schema for schema in SCHEMAS if value.keys() <= schema.model_fields.keys()]
        if schemas and dice.random() < 0.3:
            return with_another_setting(value, dice.choice(schemas), dice)
    if isinstance(value, dict) and isinstance(value.get("safetensors"), str):
        with contextlib.suppress(ValueError):
            weights = damaged_weights(base64.b64decode(value["safetensors"]), dice)
            return value | {"safetensors": base64.b64encode(weights).decode()}
    if isinstance(value, dict) and isinstance(value.get("base64"), str) and dice.random() < 0.6:
        with contextlib.suppress(ValueError):  # Its text may be damaged already.
            packed = np.frombuffer(base64.b64decode(value["base64"]), "<f8").copy()
            packed[dice.randrange(len(packed) + 1) :][:1] = float(str(dice.choice(NUMBERS)))
            return value | {"base64": base64.b64encode(packed).decode()}
    if isinstance(value, dict | list) and value and dice.random() < 0.93:
        value = copy.copy(value)
        keys = list(value) if isinstance(value, dict) else range(len(value))
        (key,) = dice.choices(keys, [1 + 6 * isinstance(value[key], dict) for key in keys])
        if dice.random() < 0.06:
            del value[key]
        else:
            value[key] = damaged_value(value[key], dice)
        return value
    if isinstance(value, str) and dice.random() < 0.4:
        return damaged_bytes(value.encode(errors="replace"), dice).decode(errors="replace")
    if isinstance(value, list) and dice.random() < 0.5:
        return dice.choice([value[::-1], value[:1], value * 2, value * 150])
    return dice.choice(NUMBERS if isinstance(value, int | float) or dice.random() < 0.4 else VALUES)


def damaged_weights(content, dice):
    """In the header that lists the arrays, or in their numbers."""
    end = 8 + int.from_bytes(content[:8], "little")
    header, numbers = json.loads(content[8:end]), bytearray(content[end:])
    if dice.random() < 0.5:
        header = damaged_value(header, dice)
    else:
        start = 4 * dice.randrange(len(numbers) // 4)
        number = np.float32(dice.choice([0, -1, 3e38, -3e38, np.nan]))
        numbers[start : start + 40_000] = number.tobytes() * len(numbers[start::4][:10_000])
    header = json.dumps(header).encode()
    return len(header).to_bytes(8, "little") + header + numbers


def damaged_archive(content, dice):
    """With right checksums, so that the damage gets to the XML."""
    made = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(made, "w") as new:
        parts = [name for name in old.namelist() if re.search("sheet2|content|book.xml$|Str", name)]
        chosen = dice.choice(parts)
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, damaged_bytes(part, dice) if name == chosen else part)
    return made.getvalue()


def damaged_zip(content, dice):
    """In one file's name or its content, or in the zip's own records."""
    made = io.BytesIO()
    with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as old:
        parts = {name: old.read(name) for name in old.namelist()}  # It may be damaged already.
        name = dice.choice([*parts, *5 * [name for name in parts if name.endswith(".csv")]])
        if (chance := dice.random()) < 0.3:
            parts[damaged_bytes(name.encode(), dice).decode(errors="replace")] = parts.pop(name)
        elif chance < 0.65:
            parts[name] = FROM_INSIDE.get(Path(name).suffix, damaged_bytes)(parts[name], dice)
        with zipfile.ZipFile(made, "w") as new:
            for name, part in parts.items():
                new.writestr(entry_for(name), part)
        if chance < 0.65:
            return made.getvalue()
    return overwritten(content, dice)


def damaged_png(content, dice):
    """With right checksums, so that the damage gets to what the chunks say."""
    chunks, at = [], 8
    while at < len(content):
        size = int.from_bytes(content[at : at + 4])
        chunks.append(content[at + 4 : at + 8 + size])
        at += size + 12
    chosen = dice.randrange(len(chunks))
    chunks[chosen] = overwritten(chunks[chosen], dice)
    return content[:8] + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def overwritten(content, dice):
    """For a file whose records have fixed places."""
    start = dice.randrange(len(content) - 1)
    return content[:start] + dice.choice([b"\0\0", dice.randbytes(2)]) + content[start + 2 :]


def damaged_lesson(content, dice):
    while True:
        with contextlib.suppress(TypeError, ValueError):  # TOML has no None, and no lone surrogate.
            return tomlkit.dumps(damaged_value(tomllib.loads(content.decode()), dice)).encode()


def damaged_network(content, dice):
    return json.dumps(damaged_value(json.loads(content), dice)).encode()


# Damage that a reader does not notice at its first look.
FROM_INSIDE = {
    ".nnviz": damaged_network,
    ".toml": damaged_lesson,
    ".png": damaged_png,
    ".zip": damaged_zip,
    **dict.fromkeys([".xlsx", ".ods"], damaged_archive),
    **dict.fromkeys([".xls", ".jpg", ".gif", ".bmp"], overwritten),
}


def damaged(original, number):
    dice, content = random.Random(number), original.read_bytes()
    damage = FROM_INSIDE.get(original.suffix, damaged_bytes)
    damage = damage if dice.random() < 0.85 else damaged_bytes
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        content = damage(content, dice)
    return content
