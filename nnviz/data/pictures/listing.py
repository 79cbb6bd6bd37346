"""The files in a folder or in a zip, which is never unpacked as a whole."""

import os
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import TypeVar

import chardet

from nnviz.data.tables.cells import Watcher
from nnviz.problems import LIMITS, InputError, check_limit

Name = PurePosixPath  # Within the folder.
File = Path | zipfile.Path
Listing = dict[Name, File]
Item = TypeVar("Item")

MOST_AT_ONCE = 4  # A large photo takes 100 MB while it is read.
CLUTTER = "__macosx", "thumbs.db", "desktop.ini", "icon\r", "@eadir"  # What systems leave.
# A zip may not say how its names are written: in UTF-8 on a Mac, or in a code page of Windows.
PAGES = "utf-8", "cp850", "cp852", "cp857", "cp866", "cp932", "cp949", "gb18030", "big5"
IS_LOCKED, IS_UNICODE = 0x1, 0x800  # Flags of a file in a zip.


@contextmanager
def files_in(path: Path, watcher: Watcher) -> Iterator[Listing]:
    """In order of name, without the hidden ones. An empty subfolder is listed too."""
    if path.is_dir():
        yield _listing(_under(path, Name(), watcher))
        return
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise InputError("It is not a zip, or it is a damaged one.") from None
    with archive:
        yield _listing(_zipped(archive))


def on_all_cores(read: Callable[[int], Item], count: int, watcher: Watcher) -> Iterator[Item]:
    """What `read` gives for each number, in order. Pillow lets other threads run meanwhile."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE))
    with warnings.catch_warnings():  # Threads that each hush warnings could leave them hushed.
        try:
            for done, item in enumerate(pool.map(read, range(count))):
                watcher(done / count)
                yield item
        finally:
            pool.shutdown(cancel_futures=True)


def _listing(found: Iterator[tuple[Name, File]]) -> Listing:
    files: Listing = {}
    for name, file in found:
        # A Mac stores an accent apart from its letter.
        files[Name(unicodedata.normalize("NFC", str(name)))] = file
        if len(files) > LIMITS["pictures"]:
            raise InputError(f"It has more than {LIMITS['pictures']:,} files, which is the limit.")
    return {name: files[name] for name in sorted(files)}


def _under(
    folder: Path, name: Name, watcher: Watcher, is_linked: bool = False
) -> Iterator[tuple[Name, File]]:
    """A link to a folder is followed once, and never upwards: it could lead round in a circle."""
    watcher(0)
    with os.scandir(folder) as entries:
        shown = [(Path(entry), entry.is_dir()) for entry in entries if _is_shown(entry.name)]
    if name.parts and not shown:
        yield name, folder
    for path, is_folder in shown:
        if not is_folder:
            yield name / path.name, path
        elif not path.is_symlink():
            yield from _under(path, name / path.name, watcher, is_linked)
        elif not (is_linked or folder.resolve().is_relative_to(path.resolve())):
            yield from _under(path, name / path.name, watcher, True)


def _zipped(archive: zipfile.ZipFile) -> Iterator[tuple[Name, File]]:
    entries = archive.infolist()
    old = {e: e.orig_filename.encode("cp437") for e in entries if not e.flag_bits & IS_UNICODE}
    words = {
        word for raw in old.values() for word in re.split(rb"[/.\d]", raw) if not word.isascii()
    }
    page = chardet.detect(
        b"\n".join(sorted(words)), include_encodings=PAGES, no_match_encoding="cp850"
    )
    for entry in entries:
        written = (
            old[entry].decode(page["encoding"] or "cp850", "replace")
            if entry in old
            else entry.filename
        )
        written = written.replace("\\", "/")
        name = Name(written.lstrip("/"))
        if name.parts and not written.endswith("/") and all(map(_is_shown, name.parts)):
            if entry.flag_bits & IS_LOCKED:
                raise InputError("It has a password. Unpack it, and open the folder.")
            check_limit(entry.file_size, "bytes in a file")
            yield name, zipfile.Path(archive, entry.filename)


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in CLUTTER
