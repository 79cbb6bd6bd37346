# /// script
# requires-python = ">=3.11"
# dependencies = ["nnviz", "pyinstaller>=6.22"]
#
# [tool.uv.sources]
# nnviz = { path = "../..", editable = true }
# ///
"""Build the desktop app for this platform, in dist/."""

import argparse
import platform
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK, DIST = ROOT / "build" / "bundle", ROOT / "dist"


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def draw_icons() -> None:
    reader = QImageReader(str(HERE.parent / "icons" / "nnviz.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    WORK.mkdir(parents=True, exist_ok=True)
    reader.read().save(str(WORK / "nnviz.png"))
    with Image.open(WORK / "nnviz.png") as picture:
        picture.save(WORK / "nnviz.ico")
        picture.save(WORK / "nnviz.icns")


def pack() -> None:
    """One file to hand out: an installer, a disk image or an archive."""
    release = version("nnviz")
    name = f"nnviz-{release}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "win32":
        given = f"-DVERSION={release}", f"-DAPP={DIST / 'nnviz'}", f"-DICON={WORK / 'nnviz.ico'}"
        run("makensis", "-V2", *given, f"-DOUTPUT={DIST / name}.exe", HERE / "nnviz.nsi")
    elif sys.platform == "darwin":
        disk = WORK / "disk"
        run("ditto", DIST / "nnviz.app", disk / "nnviz.app")
        (disk / "Applications").symlink_to("/Applications")
        run(
            "hdiutil",
            "create",
            "-ov",
            "-volname",
            "nnviz",
            "-srcfolder",
            disk,
            DIST / f"{name}.dmg",
        )
    else:
        shutil.make_archive(str(DIST / name), "xztar", DIST, "nnviz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack", action="store_true", help=pack.__doc__)
    options = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    draw_icons()
    places = "--workpath", WORK, "--distpath", DIST
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", *places, HERE / "nnviz.spec")
    if options.pack:
        pack()
