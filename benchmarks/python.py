"""nnviz from Python against the command line, on a small and a large table.

    python benchmarks/python.py

Each way runs in a fresh process: it gets the data, trains to the run's own stopping point, reports
and saves. The figures are that process's seconds of processor time, the best of three. The exit
status is 1 if the ways do not all give the same weights.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil

import nnviz

TABLES = (150, 4), (100_000, 20)
FINISH = ".train(); run.report(); run.save('out.nnviz')"
WAYS = {
    "`nnviz train`": ["-m", "nnviz", "train", "table.csv", "-o", "out.nnviz"],
    "`nnviz.load`": ["-c", "import nnviz; run = nnviz.load('table.csv')" + FINISH],
    "`nnviz.new`, on arrays": [
        "-c",
        "import nnviz, numpy; run = nnviz.new(numpy.load('x.npy'), numpy.load('y.npy'))" + FINISH,
    ],
}


def write_table(folder, rows, inputs):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, inputs)).round(4)
    y = (x @ random.normal(size=(inputs, 3))).argmax(axis=1)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    header = ",".join([*(f"x{k + 1}" for k in range(inputs)), "label"])
    np.savetxt(folder / "table.csv", np.c_[x, y], "%.10g", ",", header=header, comments="")


def seconds(arguments, folder):
    def so_far():
        times = psutil.Process().cpu_times()
        return times.children_user + times.children_system

    before = so_far()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return so_far() - before


def main():
    print("| table |", " | ".join(WAYS), "| same weights |\n" + "|---" * (len(WAYS) + 2) + "|")
    differs = False
    for rows, inputs in TABLES:
        with tempfile.TemporaryDirectory() as name:
            folder, cells, weights = Path(name), [], set()
            write_table(folder, rows, inputs)
            for arguments in WAYS.values():
                cells.append(f"{min(seconds(arguments, folder) for _ in range(3)):.2f}")
                layers = nnviz.load(folder / "out.nnviz").weights
                weights.add(b"".join(layer.tobytes() for layer in layers))
        differs |= len(weights) > 1
        cells.append("yes" if len(weights) == 1 else "no")
        print(f"| {rows:,} × {inputs} |", " | ".join(cells), "|", flush=True)
    return differs


if __name__ == "__main__":
    sys.exit(main())
