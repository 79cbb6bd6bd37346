"""The licences of all that the bundle carries, as one text."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

Notice = tuple[str, str]  # A title and a text.


def notices(binaries: list[str]) -> str:
    kept = sorted((Path(__file__).parent / "licences").iterdir())
    parts = [
        *map(of_library, ["nnviz", *sorted(needed_by("nnviz")), "pyinstaller"]),
        of_python(),
        *of_system(binaries),
        *((path.stem, read(path)) for path in kept),
    ]
    return "\n\n".join(f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}" for title, text in parts)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def needed_by(name: str) -> set[str]:
    requirements = map(Requirement, distribution(name).requires or [])
    names = {
        canonicalize_name(r.name)
        for r in requirements
        if not r.marker or r.marker.evaluate({"extra": ""})
    }
    return names.union(*map(needed_by, names))


def of_library(name: str) -> Notice:
    library = distribution(name)
    about = library.metadata
    keys = "Author", "Author-email", "License", "License-Expression", "Home-page", "Project-URL"
    lines = [f"{key}: {value}" for key in keys for value in about.get_all(key, [])]
    texts = [
        read(Path(file.locate()))
        for file in library.files or []
        if re.match(r"licen[cs]e|copying|notice|thirdparty", file.name, re.IGNORECASE)
    ]
    return f"{library.name} {library.version}", "\n\n".join(
        ["\n".join(lines), *dict.fromkeys(texts)]
    )


def of_python() -> Notice:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return f"Python {sys.version.split()[0]}", read(Path(folder, "LICENSE.txt"))


def of_system(binaries: list[str]) -> Iterator[Notice]:
    """The libraries that come from the machine that builds, which is Debian or Ubuntu."""
    if sys.platform != "linux":
        return
    if not shutil.which("dpkg"):
        print("Add the licences of the system's libraries before you pass this bundle on.")
        return
    names = [f"*/{Path(path).name}" for path in binaries if path.startswith(("/lib", "/usr/lib"))]
    owners = subprocess.run(["dpkg", "--search", *names], capture_output=True, text=True).stdout
    packages = sorted(set(re.findall(r"^([\w.+-]+):", owners, re.MULTILINE)))
    texts = {package: read(Path("/usr/share/doc", package, "copyright")) for package in packages}
    yield from texts.items()
    cited = "".join(texts.values())
    for path in sorted(Path("/usr/share/common-licenses").iterdir()):
        if str(path) in cited and not path.is_symlink():
            yield str(path), read(path)
