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
def test_each_show_opens_a_window_on_its_run(tmp_path, monkeypatch):
    seen = tmp_path / "seen.txt"
    spy = f"""
from nnviz.gui import app
real = app.open_window
def open_window(*given):
    window = real(*given)
    print(window.isVisible(), window.session.run.epoch, file=open({str(seen)!r}, "a"), flush=True)
    return window
app.open_window = open_window
"""
    monkeypatch.setattr(window, "COMMAND", spy + window.COMMAND)
    run, others = nnviz.load("ring").train(7), set(psutil.Process().children())
    try:
        run.show()
        run.at(3).show()
    finally:
        windows = set(psutil.Process().children()) - others
        for process in windows:
            process.kill()
    assert len(windows) == 2
    assert seen.read_text().splitlines() == ["True 7", "True 3"]


def test_a_window_that_cannot_open_says_why(monkeypatch):
    monkeypatch.setattr(window, "COMMAND", "raise SystemExit('could not connect to display')")
    with pytest.raises(RuntimeError, match=r"needs a screen.*\ncould not connect"):
        nnviz.load("ring").show()
