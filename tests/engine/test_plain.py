"""`--plain` runs what a student has changed."""

import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np

import nnviz
from nnviz.experiment import files
from nnviz.folders import RESOURCES


def test_plain_runs_the_source_as_it_is_written(tmp_path):
    package = Path(nnviz.__file__).parent
    copytree(package, tmp_path / "nnviz", ignore=ignore_patterns("*.nb?"))
    copytree(RESOURCES / "examples", tmp_path / "resources" / "examples")
    arrays = tmp_path / "nnviz" / "engine" / "arrays.py"
    edit = "print('pulled back'); out[:] = 0"
    source = arrays.read_text("utf-8").replace("np.matmul(delta, w.T, out=out)", edit)
    arrays.write_text(source, "utf-8")
    command = "train", "xor", "--plain", "--epochs=3", "-o", "a.nnviz"
    said = subprocess.check_output([sys.executable, "-m", "nnviz", *command], cwd=tmp_path)
    assert b"pulled back" in said
    run, start = files.load(tmp_path / "a.nnviz"), files.example("xor")
    assert np.array_equal(run.model.weights(0), start.model.weights(0))  # No gradient reached it.
    assert not np.array_equal(run.model.weights(1), start.model.weights(1))
