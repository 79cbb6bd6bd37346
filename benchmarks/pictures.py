"""Pictures, untouched: python benchmarks/pictures.py [--fashion FOLDER [--rows N]]

It trains the examples and a folder of drawn shapes on five seeds, and reads drawn digits. With
--fashion it instead opens, trains, saves and opens again Fashion-MNIST as one CSV file, in a fresh
process. FOLDER holds that set's four .gz files. Times are CPU seconds, without compiling.
"""

import argparse
import gzip
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nnviz.data.pictures.fitting import row_of
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import trained
from nnviz.insight.doctor import diagnose
from nnviz.insight.report import report

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from drawing import drawn_digit, shapes_folder


def timed(work, *arguments):
    began = time.process_time()
    return work(*arguments), time.process_time() - began


def score(run):
    rows = run.setup.data.test_rows
    return run.answers.r2(rows) if run.setup.task.is_autoencoder else run.answers.accuracy(rows)


def untouched(name, source):
    start, opening = timed(files.open_source, source)
    trained(start, 1)
    pairs = [timed(trained, edits.with_training(start, seed=seed)) for seed in range(5)]
    runs, seconds = zip(*pairs, strict=True)
    scores = [*map(score, runs)]
    findings = ", ".join({finding.code for run in runs for finding in diagnose(run)}) or "none"
    print(
        f"| {name} | {opening:.2f} | {np.median(seconds):.1f} | "
        f"{min(scores):.3f}–{max(scores):.3f} | {findings} |"
    )
    return runs


def examples(folder):
    print("| source | open | train | test score | findings |\n|---|---|---|---|---|")
    runs = {name: untouched(name, name) for name in ("bars", "digits", "mnist", "autoencoder")}
    untouched("300 drawn shapes", str(shapes_folder(folder, 100)))
    random, digits = np.random.default_rng(0), np.arange(500) % 10
    drawings = [drawn_digit(digit, random, random.integers(3, 24)) for digit in digits]
    for name in "mnist", "digits":
        task = runs[name][0].setup.task
        rows = np.array([row_of(task, drawing) for drawing in drawings])
        right = [np.mean(run.answers.predict(rows).argmax(axis=1) == digits) for run in runs[name]]
        print(f"\n{name} reads {min(right):.1%} to {max(right):.1%} of 500 drawn digits.")


def write_fashion(folder, path, rows):
    def numbers(kind, header):
        paths = [folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        return np.frombuffer(
            b"".join(gzip.decompress(p.read_bytes())[header:] for p in paths), "u1"
        )

    table = np.column_stack(
        [numbers("labels-idx1", 8), numbers("images-idx3", 16).reshape(-1, 784)]
    )
    header = ",".join(["label", *(f"pixel{k + 1}" for k in range(784))])
    np.savetxt(path, table[:rows], "%d", ",", header=header, comments="")


def fashion(path):
    def step(name, work, *arguments):
        result, seconds = timed(work, *arguments)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"| {name} | {seconds:.1f} | {peak:.2f} |", flush=True)
        return result

    print("| step | seconds | peak memory so far, GB |\n|---|---|---|")
    run, saved = step("open the table", files.open_source, str(path)), path.with_suffix(".nnviz")
    run = step("train", trained, run)
    accuracy = step("report", report, run)["test_accuracy"]
    step("save", files.save, run, saved)
    outputs, run = run.answers.outputs, None
    run = step("open the saved file", files.load, saved)
    is_same = np.array_equal(step("answer every row", lambda: run.answers.outputs), outputs)
    print(
        f"\n{len(outputs):,} pictures, {accuracy:.1%} on test rows. The file has "
        f"{saved.stat().st_size / 1e6:.0f} MB. Its answers are the same: {is_same}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fashion", type=Path, metavar="FOLDER")
    parser.add_argument("--rows", type=int, metavar="N")
    parser.add_argument("--table", type=Path, help="such a CSV file, already written")
    options = parser.parse_args()
    with one_blas_thread(), tempfile.TemporaryDirectory() as folder:
        if options.table:
            fashion(options.table)
        elif options.fashion:
            write_fashion(options.fashion, table := Path(folder, "fashion.csv"), options.rows)
            subprocess.check_call([sys.executable, __file__, "--table", table])
        else:
            examples(Path(folder))


if __name__ == "__main__":
    main()
