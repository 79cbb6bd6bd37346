"""Damages files at random. Each must load and work, or be refused with a message, within caps.

    python tests/fuzzing.py COUNT [FIRST]

A case's number is its seed, so a fault can be repeated alone: `python tests/fuzzing.py 1 4711`.
"""

import base64
import contextlib
import copy
import io
import json
import multiprocessing
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from making import NAMES, survey, typed
from workbooks import write_ods, write_xls, write_xlsx

from nnviz.experiment import edits, files
from nnviz.experiment.trainer import Stop, Trainer, trained
from nnviz.export.formats import FORMATS
from nnviz.insight.report import report
from nnviz.problems import InputError

HAS_CAPS = sys.platform == "linux"  # Windows has neither cap, and macOS has none on memory.
MOST_SECONDS = 10  # Of processor time, for one case.
MOST_BYTES = 1_000_000_000  # On top of what the program takes anyway.

NUMBERS = [0, 1, -1, 2, 3, 0.5, 1025, 65535, 10**5, 10**9, 10**15, 2**63, 10**400, 1e-320, 1e99]
NUMBERS += [-1e308, float("nan"), float("inf")]
VALUES = [None, True, "", "\ud800", "softmax", "sequence", "ratio", [], {}, [[]], [[[1]]], *NAMES]
SCRAPS = [b",", b";", b"\t", b" ", b"\n", b"\r", b'"', b"'", b"\0", b"\xff\xfe", b"\xef\xbb\xbf"]
SCRAPS += [b"[", b"{", b"-", b".", b"%", b"NA", b"1e999", b"2024-02-30", "²٣€".encode()]


def originals(folder):
    """Networks as typed and as saved in mid-run, and tables of every kind."""
    for name in "squares", "xor", "moons", "curve", "seasons":
        (folder / f"typed-{name}.nnviz").write_bytes(files.EXAMPLES[name].read_bytes())
    edited = edits.with_point(trained(files.example("xor"), 3), [0.5, 0.5], 1)
    edited = edits.with_parameters(trained(edited, 3), np.array([1]), np.array([0.5]))
    runs = edits.with_training(edited, l2=0.1), typed(survey()), files.example("fibonacci")
    for number, run in enumerate(runs):
        files.save(trained(run, 5), folder / f"saved-{number}.nnviz")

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
    return sorted(folder.iterdir())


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


def damaged_value(value, dice):
    """Valid JSON still, so that the damage gets past the parser."""
    if isinstance(value, dict) and isinstance(value.get("base64"), str) and dice.random() < 0.6:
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
    if isinstance(value, list) and dice.random() < 0.5:
        return dice.choice([value[::-1], value[:1], value * 2, value * 150])
    return dice.choice(NUMBERS if isinstance(value, int | float) or dice.random() < 0.4 else VALUES)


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


def damaged(original, number):
    dice, content = random.Random(number), original.read_bytes()
    is_inside = dice.random() < 0.85
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        if is_inside and original.suffix == ".nnviz":
            content = json.dumps(damaged_value(json.loads(content), dice)).encode()
        elif is_inside and original.suffix in (".xlsx", ".ods"):
            content = damaged_archive(content, dice)
        elif is_inside and original.suffix == ".xls":  # Its records have fixed places.
            start = dice.randrange(len(content) - 2)
            content = content[:start] + dice.randbytes(2) + content[start + 2 :]
        else:
            content = damaged_bytes(content, dice)
    return content


def use(path):
    """What loads must also train, report, save, open again and export."""
    try:
        run = files.open_source(str(path))
    except InputError as error:
        return "refused" if path.name in str(error) else f"refused with no name: {error}"
    report(run := Trainer(run).advance(Stop(run.epoch + 2)))
    files.save(run, again := path.with_name("again.nnviz"))
    np.testing.assert_array_equal(files.load(again).answers.outputs, run.answers.outputs)
    for kind in FORMATS:
        with contextlib.suppress(InputError):
            kind.content(run)
    return "loaded"


def set_caps(original):
    use(original)  # Whatever is compiled or imported on first use is not the file's doing.
    warnings.simplefilter("error", RuntimeWarning)
    if HAS_CAPS:
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_CORE, (0, 0))
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + MOST_BYTES,) * 2)


def attempt(path):
    if HAS_CAPS:
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # It ends the process, wherever it is.
    began = time.process_time()
    try:
        outcome = use(path)
    except BaseException as error:  # A panic in Rust is no Exception.
        steps = traceback.extract_tb(error.__traceback__)
        step = next((step for step in reversed(steps) if "/nnviz/" in step.filename), steps[-1])
        outcome = f"{error!r:.120} at {Path(step.filename).name}:{step.lineno}"
    return outcome, time.process_time() - began


def outcomes(folder, numbers):
    """Each case's number, file name, outcome and seconds."""
    (folder / "originals").mkdir()
    sources, pool = originals(folder / "originals"), None
    warm_up = folder / "warm-up.nnviz"
    files.save(files.example("xor"), warm_up)
    spawn = multiprocessing.get_context("spawn")
    for number in numbers:
        pool = pool or ProcessPoolExecutor(1, spawn, set_caps, (warm_up,))
        original = sources[number % len(sources)]
        (path := folder / original.name).write_bytes(damaged(original, number))
        try:
            yield number, path.name, *pool.submit(attempt, path).result()
        except BrokenExecutor:
            pool = None
            yield number, path.name, "crashed, or ran out of time", 0.0
    if pool:
        pool.shutdown()


def main(count, first=0):
    tally, slowest = Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        for number, name, outcome, seconds in outcomes(Path(folder), range(first, first + count)):
            is_fault = outcome not in ("loaded", "refused")
            tally["faults" if is_fault else outcome] += 1
            slowest = max(slowest, seconds)
            if is_fault:
                print(number, name, outcome, flush=True)
    print(f"{dict(tally)}; the slowest took {slowest:.1f} s")
    return tally["faults"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
