"""Damages files at random. Each must load and work, or be refused with a message, within caps.

    python tests/helpers/fuzzing.py COUNT [FIRST [PATTERN]]

A case's number is its seed, so a COUNT of 1 repeats a fault alone. A PATTERN such as
'*-3-*' chooses among the sound files by name. Every network runs compiled, with Numba's checks
of bounds, so the first run after a change to the engine begins with some minutes of compiling.
"""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from damage import damaged, originals
from drawing import shapes_folder
from small_examples import shrink_examples

from nnviz.data import pictures
from nnviz.data.tables.cells import unwatched
from nnviz.engine import routes
from nnviz.engine.arrays import PRECISIONS
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files, reshaping
from nnviz.experiment.asking import file_rows, read_rows
from nnviz.experiment.fine_tuning import fine_tuned
from nnviz.experiment.labelled import open_split
from nnviz.experiment.networks import with_transformer
from nnviz.experiment.trainer import Stop, Trainer, rewound
from nnviz.export import csv_files
from nnviz.export.formats import FORMATS
from nnviz.insight import lesson, sampling, whatif
from nnviz.insight.doctor import patient
from nnviz.insight.lesson.facts import Facts
from nnviz.insight.lesson.markup import as_html
from nnviz.insight.report import report
from nnviz.problems import InputError

HAS_CAPS = sys.platform == "linux"  # Windows has neither cap, and macOS has none on memory.
MOST_SECONDS = 10  # Of processor time, for one case.
MOST_BYTES = 1_000_000_000  # On top of what the program takes anyway.


def trained_a_little(run):
    routes.compile_answers(run.setup.net, many_steps=True)  # As the window does.
    return Trainer(run).advance(Stop(run.epoch + 2))


def answers_of(run):
    if run.setup.task.gives == "samples":
        return sampling.samples(run, sampling.Order(3, None, 0, None)).rows
    return run.answers.predict(run.setup.task.inputs[:50])


def use_run(run, folder):
    """It must train, report, rewind, save, open again, export, change shape and be fine-tuned."""
    report(run := trained_a_little(run))
    rewound(run, max(run.epoch - 2, 0))
    for pin in run.pins:
        whatif.Outcome.of(pin.run)
    files.save(run, again := folder / "again.nnviz")
    np.testing.assert_array_equal(answers_of(files.load(again)), answers_of(run))
    for kind in FORMATS:
        with contextlib.suppress(InputError):
            kind.suits(run.setup.task) and kind.content(run)
    changes = [reshaping.with_one_more_layer, lambda run: fine_tuned(edits.reset(run), run)]
    if reshaping.place_for_block(run.setup):
        changes.append(reshaping.with_one_more_block)
    elif run.setup.task.gives == "tokens":
        changes.append(with_transformer)
    for change in changes:
        with contextlib.suppress(InputError):
            trained_a_little(change(run))
    trained_a_little(edits.reset(run))


def use_lesson(steps, folder):
    """A step may be refused when its turn comes. Until then, all that it says must be shown."""
    run = files.example("squares")
    for step in steps:
        try:
            run = step.start(run, folder)
            if step.what_if:
                whatif.variants(run, step.what_if.setting, step.what_if.values)
        except InputError:
            return
        facts = Facts(run := trained_a_little(run) if step.run else run)
        step.holds(facts)
        for text in step.text, step.ask, *step.choices, step.then:
            as_html(text, lambda name, facts=facts: str(facts[name]), lambda latex, _: latex)


def use_picture(path):
    """It is one of a folder's pictures, and then a picture to ask about."""
    folder = path.parents[1] / "shapes"
    (among := folder / "disc" / path.name).write_bytes(path.read_bytes())
    try:
        run = files.open_source(str(folder))
    finally:
        among.unlink()
    run.answers.predict(read_rows(run.setup.task, [path]).rows)


def use(path):
    try:
        if path.suffix in pictures.SUFFIXES:
            use_picture(path)
            return "loaded"
        is_lesson = path.suffix == lesson.SUFFIX
        opened = lesson.load_lesson(path) if is_lesson else files.open_source(str(path))
    except InputError as error:
        return "refused" if path.name in str(error) else f"refused with no name: {error}"
    if is_lesson:
        use_lesson(opened.steps, path.parents[1] / "originals")
        return "loaded"
    use_run(opened, path.parents[1])
    if path.suffix == ".zip":  # It is also the test of a sound folder, and a diffusion's pictures.
        with contextlib.suppress(InputError):
            report(open_split(str(path.parents[1] / "shapes"), test=path))
        with contextlib.suppress(InputError):
            answers_of(files.open_source(str(path), files.DIFFUSION))
    if files.is_table(str(path)) and opened.setup.task.gives != "tokens":
        with contextlib.suppress(InputError):
            csv_files.answers(opened, file_rows(opened.setup.task, path, unwatched))
        with contextlib.suppress(InputError):
            open_split(str(path.parents[1] / "originals" / path.name), test=path)
    return "loaded"


def compile_all(sound_files):
    """All networks share one loop, which is compiled for each sort of row and each precision."""
    from shared_compiles import share_compiles  # Only this process needs Numba.

    share_compiles(pytest.MonkeyPatch(), dense_too=True)
    for run in map(files.load, sound_files):
        for precision in PRECISIONS:
            trained_a_little(edits.with_training(run, precision=precision))


def set_caps(folder, is_compiled):
    """Whatever is compiled or imported on first use is not a file's doing, so that comes first."""
    shrink_examples(Path(tempfile.mkdtemp(dir=folder), "examples"), pytest.MonkeyPatch())
    if is_compiled:
        compile_all(folder.glob("originals/*.nnviz"))
    else:  # That route is far slower than what a user gets, so the doctor's trials are cut short.
        routes.always_plain, patient.TRIAL_STEPS = True, 100
    use_run(files.example("xor"), folder)
    use_run(files.load(folder / "originals" / "version-3-pretrained.nnviz"), folder)
    gc.freeze()
    warnings.simplefilter("error", RuntimeWarning)
    if HAS_CAPS:
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_CORE, (0, 0))
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + MOST_BYTES,) * 2)


@one_blas_thread()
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


def outcomes(folder, numbers, is_compiled=False, pattern="*"):
    """Each case's number, file name, outcome and seconds."""
    sources, pool = [path for path in originals(folder / "originals") if path.match(pattern)], None
    shapes_folder(folder / "shapes", 2, side=12)
    (folder / "damaged").mkdir()
    spawn = multiprocessing.get_context("spawn")
    for number in numbers:
        pool = pool or ProcessPoolExecutor(1, spawn, set_caps, (folder, is_compiled))
        original = sources[number % len(sources)]
        (path := folder / "damaged" / original.name).write_bytes(damaged(original, number))
        try:
            yield number, path.name, *pool.submit(attempt, path).result()
        except BrokenExecutor:
            pool = None
            yield number, path.name, "crashed, or ran out of time", 0.0
    if pool:
        pool.shutdown()


def main(count, first=0, pattern="*"):
    os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")  # For the process that opens the files.
    tally, slowest = Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        cases = outcomes(Path(folder), range(first, first + count), True, pattern)
        for number, name, outcome, seconds in cases:
            is_fault = outcome not in ("loaded", "refused")
            tally["faults" if is_fault else outcome] += 1
            slowest = max(slowest, seconds)
            if is_fault:
                print(number, name, outcome, flush=True)
    print(f"{dict(tally)}; the slowest took {slowest:.1f} s")
    return tally["faults"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3]), *sys.argv[3:]))
