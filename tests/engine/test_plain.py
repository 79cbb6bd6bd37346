"""nnviz runs what a student has changed."""

import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np

import nnviz
from nnviz.experiment import files
from nnviz.folders import RESOURCES


def edited(tmp_path, file, line, edit):
    """Make a copy of nnviz in which one line of the engine is changed."""
    package = Path(nnviz.__file__).parent
    copytree(package, tmp_path / "nnviz", ignore=ignore_patterns("*.nb?"))
    copytree(RESOURCES / "examples", tmp_path / "resources" / "examples")
    path = tmp_path / "nnviz" / "engine" / file
    path.write_text(path.read_text("utf-8").replace(line, edit), "utf-8")


def test_an_edit_that_does_not_compile_gets_one_sentence_and_runs(tmp_path):
    line, edit = "affine(signals.x, w, b, signals.z)", "signals.z[:] = signals.x @ w + b"
    edited(tmp_path, "kinds/dense.py", line, edit)
    command = sys.executable, "-m", "nnviz", "train", "xor", "--epochs=3", "-o", "a.nnviz"
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    [sentence] = said.stderr.splitlines()
    assert sentence.startswith("`forward` in dense.py does not compile, so nnviz goes on")
    assert files.load(tmp_path / "a.nnviz").epoch == 3


def test_plain_runs_the_source_as_it_is_written(tmp_path):
    edited(
        tmp_path, "arrays.py", "np.matmul(delta, w.T, out=out)", "print('pulled back'); out[:] = 0"
    )
    command = "train", "xor", "--plain", "--epochs=3", "-o", "a.nnviz"
    said = subprocess.check_output([sys.executable, "-m", "nnviz", *command], cwd=tmp_path)
    assert b"pulled back" in said
    run, start = files.load(tmp_path / "a.nnviz"), files.example("xor")
    assert np.array_equal(run.model.weights(0), start.model.weights(0))  # No gradient reached it.
    assert not np.array_equal(run.model.weights(1), start.model.weights(1))
