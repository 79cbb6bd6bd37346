import ast
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from nnviz import cli, desktop
from nnviz.experiment import files

ROOT = Path(__file__).parents[1]
TOOLS = ["gio", "desktop-file-validate", *(tool for tool, _ in desktop.INDEXES.values())]
on_a_desktop = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {TOOLS}")


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_the_wheel_holds_every_module_resource_and_page(tmp_path):
    places = {"nnviz": "nnviz", "resources": "nnviz/resources", "docs": "nnviz/docs"}
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, tmp_path)
    for folder in places:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    for name in "nnviz/new/__init__.py", "resources/new/one.json", "docs/new/pictures/one.png":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    expected = {
        f"{place}/{path.relative_to(tmp_path / folder).as_posix()}"
        for folder, place in places.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('.')"
    output(sys.executable, "-c", build, cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("nnviz/")} == expected


def imported_by_nnviz():
    """Each name in full. Those inside functions count too, since a quick trial may miss them."""
    for path in (ROOT / "nnviz").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_library_that_is_imported_is_installed_with_nnviz():
    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared, owners = set(map(plain, project["dependencies"])), packages_distributions()
    libraries = {name.split(".")[0] for name in imported_by_nnviz()} - sys.stdlib_module_names
    missing = {name for name in libraries if declared.isdisjoint(map(plain, owners[name]))}
    assert missing <= {"nnviz", "shiboken6"}  # The latter is a part of PySide6.


def test_every_library_has_a_lower_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert [name for name in project["dependencies"] if ">=" not in name] == []


def test_the_bundle_leaves_out_nothing_that_is_imported():
    spec = (ROOT / "resources" / "packaging" / "nnviz.spec").read_text()
    unused = ast.literal_eval(re.search(r"UNUSED = (\[.*?\])", spec, re.DOTALL)[1])
    starts = tuple(f"{name}." for name in unused)
    assert [name for name in imported_by_nnviz() if f"{name}.".startswith(starts)] == []


def test_the_launcher_works_with_no_streams(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    start = f"""
import pkgutil, sys
sys.stdout = sys.stderr = None
status = pkgutil.resolve_name({project["gui-scripts"]["nnviz-gui"]!r})()
sys.stderr.write("As a progress bar does.")
sys.exit(status)
"""
    output(sys.executable, "-Pc", start, "train", "xor", "--epochs=3", "-o", tmp_path / "x.nnviz")
    assert files.open_source(str(tmp_path / "x.nnviz")).epoch == 3


def test_a_bundle_has_one_cache_wherever_it_is_and_none_from_another_version(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "resources" / "packaging")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    from numba_cache import Locator

    def cache(folder, program):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "nnviz").write_text(program)
        monkeypatch.setattr(sys, "executable", str(tmp_path / folder / "nnviz"))
        monkeypatch.chdir(tmp_path / folder)
        locator = Locator(output, "nnviz/engine/compiled/entry.py")
        return locator.get_cache_path(), locator.get_source_stamp()

    assert cache("here", "version 1") == cache("moved", "version 1") != cache("new", "version 2")


@pytest.fixture
def share(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    return tmp_path / "share"


@on_a_desktop
@pytest.mark.parametrize("is_bundle", [False, True])
@pytest.mark.parametrize("folder", ["plain", 'Ann\'s "new" $HOME `id` \\ é'])
def test_a_double_click_starts_this_nnviz(share, tmp_path, monkeypatch, folder, is_bundle):
    program, heard = tmp_path / folder / "program", tmp_path / "heard"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {heard}.0 && mv {heard}.0 {heard}\n")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    if is_bundle:
        monkeypatch.setattr(sys, "frozen", True, raising=False)
    lecture = tmp_path / "my lecture.nnviz"
    lecture.write_text(json.dumps({"format": "nnviz"}))

    assert cli.main(["install-desktop"]) == 0
    assert output("desktop-file-validate", share / "applications" / "nnviz.desktop") == ""
    output("gio", "open", lecture)
    while not heard.exists():
        time.sleep(0.01)
    before = [] if is_bundle else ["-P", "-m", "nnviz"]
    assert heard.read_text().splitlines() == [*before, str(lecture)]


@on_a_desktop
def test_removing_leaves_no_trace_of_nnviz_and_all_else(share):
    other = share / "applications" / "other.desktop"
    other.parent.mkdir(parents=True)
    other.write_text("[Desktop Entry]\nType=Application\nName=Other\nExec=true\n")
    for line in "install-desktop", "install-desktop --remove", "install-desktop --remove":
        assert cli.main(line.split()) == 0
    left = [path for path in share.rglob("*") if path.is_file()]
    assert other in left
    assert not [path for path in left if "nnviz" in path.name or b"nnviz" in path.read_bytes()]


def test_a_missing_tool_is_named_before_anything_changes(share, monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", os.devnull)
    assert cli.main(["install-desktop"]) == 2
    assert "desktop-file-utils" in capsys.readouterr().err
    assert not share.exists()


@on_a_desktop
def test_a_folder_that_cannot_be_written_is_named(share, capsys):
    share.touch()
    assert cli.main(["install-desktop"]) == 2
    assert str(share) in capsys.readouterr().err
