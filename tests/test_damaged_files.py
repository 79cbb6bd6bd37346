"""Damaged files, limits, full disks and kills. `fuzzing.py` and `killing.py` have longer runs."""

import json
import os
import tempfile
import tracemalloc
import zipfile
from collections import Counter
from pathlib import Path

import fuzzing
import killing
import openpyxl
import pytest
from making import regression, sequence, typed
from workbooks import write_xls

from nnviz import problems
from nnviz.experiment import files
from nnviz.export.formats import FORMATS
from nnviz.problems import InputError


@pytest.mark.slow
def test_damaged_files_load_or_are_refused(tmp_path):
    tally = Counter(outcome for _, _, outcome, _ in fuzzing.outcomes(tmp_path, range(100)))
    assert set(tally) == {"loaded", "refused"}


def test_a_kill_in_mid_save_leaves_a_whole_file(tmp_path):
    tally = killing.outcomes(tmp_path, kills=8)
    assert tally["whole"] == 8
    assert tally["in mid-write"] > 0


@pytest.mark.parametrize("write", [files.save, *(kind.write for kind in FORMATS)])
def test_a_disk_that_fills_up_leaves_the_old_file_whole(tmp_path, write):
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size.")
    run, path = files.example("xor"), tmp_path / "old"
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    write(run, path)
    whole = path.read_bytes()
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, before[1]))
    try:
        with pytest.raises(InputError, match="File too large"):
            write(run, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [whole]


@pytest.fixture
def as_a_user():
    """In a folder of its own, and not as root, to whom nothing is read-only."""
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        if user == 0:
            os.chown(folder, 65534, -1)
        yield Path(folder), lambda: os.seteuid(user or 65534)
        os.seteuid(user)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no user ids and no modes for folders.")
@pytest.mark.parametrize("locked", [".", "old.nnviz"])
def test_a_read_only_folder_or_file_is_left_as_it_is(as_a_user, locked):
    (folder, become_user), run = as_a_user, files.example("xor")
    files.save(run, folder / "old.nnviz")
    whole = (folder / "old.nnviz").read_bytes()
    (folder / "old.nnviz").chmod(0o666)
    (folder / locked).chmod(0o555)
    become_user()
    with pytest.raises(InputError, match="Permission denied"):
        files.save(run, folder / "old.nnviz")
    assert [file.read_bytes() for file in folder.iterdir()] == [whole]


def refusal_and_peak(path):
    tracemalloc.start()
    try:
        with pytest.raises(InputError) as refusal:
            files.open_source(str(path))
        return str(refusal.value), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("task", "layers", "cause"),
    [
        (regression(), [{}] * 50_000, "50,000 layers; the limit is 100"),
        (regression(), [{"neurons": 10**9}, {}], "neurons in a layer; the limit is 1,024"),
        (regression(), [{"neurons": 1024}] * 99 + [{}], "weights; the limit is 2,000,000"),
        (sequence([1] * 20_000, window=10_000), None, "too long for 20,000 values"),
        (regression(input_names=[0] * 50_000), None, "input_names[0]"),
        (
            regression(rows=2000, inputs=1, categories={"x1": [*map(str, range(9000))]})
            | {"inputs": [0] * 2000},
            None,
            "table cells; the limit is 10,000,000",
        ),
    ],
)
def test_a_refusal_comes_before_the_memory_is_taken(tmp_path, task, layers, cause):
    files.example("xor")  # The first file builds the schemas.
    content = {"format": "nnviz", "version": 1, "task": task, "network": {"layers": layers}}
    (tmp_path / "a.nnviz").write_text(json.dumps(content))
    refusal, peak = refusal_and_peak(tmp_path / "a.nnviz")
    assert cause in refusal
    assert peak < 10_000_000


@pytest.mark.parametrize("name", ["a.nnviz", "a.csv"])
def test_a_file_that_is_too_long_is_not_read(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(10**9 + 1)
    refusal, peak = refusal_and_peak(tmp_path / name)
    assert "bytes in a file; the limit is 1,000,000,000" in refusal
    assert peak < 1_000_000


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pipes among its files.")
@pytest.mark.parametrize("name", ["a.nnviz", "a.csv"])
def test_a_file_that_is_endless_is_not_read(tmp_path, name):
    os.mkfifo(tmp_path / f"pipe-{name}")
    assert "not an ordinary file" in refusal_and_peak(tmp_path / f"pipe-{name}")[0]


@pytest.mark.parametrize("is_whole", [False, True])
def test_too_many_versions_of_a_table_are_not_made(tmp_path, is_whole):
    files.save(typed(regression(rows=5000)), path := tmp_path / "a.nnviz")
    content = json.loads(path.read_text())
    versions = content["run"]["data"]
    versions += (versions if is_whole else [{"erased": [0]}]) * 1300
    path.write_text(json.dumps(content))
    refusal, peak = refusal_and_peak(path)
    assert "cells in all versions of a table; the limit is 30,000,000" in refusal
    assert peak < 20_000_000


def test_too_many_values_are_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setitem(problems.LIMITS, "values in a file", 100_000)
    (tmp_path / "a.nnviz").write_text("[" + "[]," * 200_000 + "[]]")
    refusal, peak = refusal_and_peak(tmp_path / "a.nnviz")
    assert "200,000 values in a file" in refusal
    assert peak < 1_000_000


def test_a_workbook_that_understates_its_size_is_measured(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "a.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"A1:XFD1048576", b"A1:B2"))
    assert "limit is 10,000,000" in refusal_and_peak(tmp_path / "b.xlsx")[0]


def test_a_workbook_at_which_its_reader_panics_is_refused(tmp_path):
    write_xls(path := tmp_path / "a.xls", [["size", "kind"]])
    path.write_bytes(path.read_bytes().replace(b"\4\0\0kind", b"\1\0\0kind"))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        files.open_source(str(path))
