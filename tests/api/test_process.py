"""nnviz as a guest in somebody else's process."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import nnviz
from nnviz.api import window


def test_it_changes_nothing_in_the_process(tmp_path):
    script = Path(__file__).parents[1] / "helpers" / "unharmed.py"
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def scratch_home(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.usefixtures("scratch_home")
def test_each_show_opens_a_window_that_a_notebooks_restart_would_not_end(tmp_path, monkeypatch):
    seen = tmp_path / "seen.txt"
    spy = f"""
import os
from nnviz.gui import app
real = app.open_window
def open_window(*given):
    window = real(*given)
    with open({str(seen)!r}, "a") as seen:
        print(os.getpid(), window.isVisible(), window.session.run.epoch, file=seen)
    return window
app.open_window = open_window
"""
    monkeypatch.setattr(window, "COMMAND", spy + window.COMMAND)
    run = nnviz.load("ring").train(7)
    try:
        run.show()
        run.at(3).show()
        descendants = {process.pid for process in psutil.Process().children(recursive=True)}
    finally:
        windows = dict(line.split(" ", 1) for line in seen.read_text().splitlines())
        for pid in windows:
            psutil.Process(int(pid)).kill()
    assert [*windows.values()] == ["True 7", "True 3"]
    assert descendants.isdisjoint(map(int, windows))


def test_a_window_that_cannot_open_says_why(monkeypatch):
    monkeypatch.setattr(window, "COMMAND", "raise SystemExit('could not connect to display')")
    with pytest.raises(RuntimeError, match=r"needs a screen.*\ncould not connect"):
        nnviz.load("ring").show()
