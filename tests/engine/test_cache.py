"""Whatever happens to the cache of compiled code, it costs no more than one compile."""

import pytest
from numba import config, njit

from nnviz.engine.compiled.cache import keep_on_disk


def double(x):
    return 2 * x


def launch():
    """Whether the code came from the cache."""
    compiled = njit(double)
    keep_on_disk(compiled)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    assert [launch(), launch()] == [False, True]
    return tmp_path


def with_hole(content):
    third = len(content) // 3
    return content[:third] + bytes(64) + content[third + 64 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:-9], with_hole])
def test_a_damaged_file_is_made_again(folder, suffix, damage):
    [path] = folder.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [launch(), launch()] == [False, True]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_cannot_be_written_is_done_without(folder, suffix):
    [path] = folder.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()  # Unlike a read-only file, this stops an administrator too.
    assert not launch()
