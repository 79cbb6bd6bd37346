"""What Windows, a Mac or another Python would do to nnviz, acted out on any system."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from numba import config, njit

from nnviz import cli, disk
from nnviz.engine.compiled.cache import keep_on_disk
from nnviz.experiment import files
from nnviz.problems import InputError


def python(code, *arguments, **variables):
    command, environment = [sys.executable, "-Pc", code, *arguments], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_another_qt_is_left_alone_even_if_it_is_asked_for(tmp_path):
    for name in "PyQt5", "PyQt6":
        (tmp_path / f"{name}.py").write_text(f"raise SystemExit('{name} was imported')")
    code = "import nnviz.gui.app, pyqtgraph, qtpy; print(pyqtgraph.Qt.QT_LIB, qtpy.API_NAME)"
    others = {"PYTHONPATH": str(tmp_path), "QT_API": "pyqt5", "PYQTGRAPH_QT_LIB": "PyQt6"}
    assert python(code, **others) == "PySide6 PySide6"


def test_qt_is_told_the_arguments_that_a_mac_would_send_as_files():
    code = "from nnviz.gui.app import Application; print(*Application().arguments()[3:5])"
    assert python(code, "bin/nnviz", "a.csv", "not UTF-8: \udce9") == "bin/nnviz a.csv"


@pytest.fixture
def locked(tmp_path, monkeypatch):
    """A folder in which nothing can be made. Windows' `tempfile` would go on trying."""
    folder, refused = tmp_path / "locked", []
    folder.mkdir()

    def refusing(real):
        def make(path, *rest, **options):
            if folder in Path(path).absolute().parents and Path(path).suffix == ".tmp":
                refused.append(path)
                raise PermissionError(13, "Permission denied")
            return real(path, *rest, **options)

        return make

    def endless():
        raise AssertionError("tempfile was asked for a name.")

    monkeypatch.setattr(os, "open", refusing(os.open))
    monkeypatch.setattr(os, "mkdir", refusing(os.mkdir))
    monkeypatch.setattr("tempfile._get_candidate_names", endless)
    monkeypatch.setattr("tempfile._O_TMPFILE_WORKS", False, raising=False)  # Linux only.
    yield folder
    assert len(refused) == 1


@pytest.mark.parametrize("line", ["train xor -o a.nnviz", "homework xor --count 1 -o ."])
def test_a_locked_folder_is_refused_at_once(qapp, locked, monkeypatch, capsys, line):
    monkeypatch.chdir(locked)
    assert cli.main(line.split()) == 2
    assert "Permission denied" in capsys.readouterr().err


def test_compiled_code_goes_elsewhere_if_its_folder_is_locked(locked, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(locked))
    keep_on_disk(compiled := njit(lambda x: x))
    assert Path(compiled.stats.cache_path).name == "__pycache__"


@pytest.fixture
def held(tmp_path, monkeypatch):
    """A saved file that another program has open, and that handle."""
    files.save(files.example("xor"), path := tmp_path / "a.nnviz")
    replace = os.replace

    def as_on_windows(source, target):
        if not handle.closed:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    if os.name != "nt":
        monkeypatch.setattr(os, "replace", as_on_windows)
    with path.open("rb") as handle:
        yield path, handle


def test_saving_waits_for_a_file_that_is_held_for_a_moment(held):
    (path, handle), run = held, files.example("and")
    (scanner := threading.Timer(0.2, handle.close)).start()
    files.save(run, path)
    scanner.join()
    assert files.load(path).about.title == run.about.title


def test_a_file_that_stays_held_is_left_whole(held, monkeypatch):
    monkeypatch.setattr(disk, "WAITS", [0, 0])
    path, handle = held
    with pytest.raises(InputError, match=r"Cannot save .*a\.nnviz"):
        files.save(files.example("and"), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [handle.read()]
