import gc
import os

import hypothesis
import pytest
from scale_kind import SCALE
from shared_compiles import share_compiles

from nnviz.engine import kinds, routes
from nnviz.engine.blas import one_blas_thread

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The tests of the exports load onnxruntime themselves.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # With no screen, Qt would find no fonts there.
    os.environ.setdefault("QT_QPA_FONTDIR", os.environ["WINDIR"] + r"\Fonts")

hypothesis.settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True)
hypothesis.settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _everything_compiles(monkeypatch):
    """The plain route would otherwise stand in unseen, and agree with itself."""

    def give_up(net, culprit):
        raise culprit

    monkeypatch.setattr(routes, "give_up", give_up)


@pytest.fixture(scope="session", autouse=True)
def _as_in_the_command():
    """Most tests call what lies below `cli.main`, which sets this for them in real use."""
    with one_blas_thread():
        yield


@pytest.fixture(scope="session", autouse=True)
def _few_compiles():
    with pytest.MonkeyPatch.context() as monkeypatch:
        share_compiles(monkeypatch)
        yield


@pytest.fixture(autouse=True)
def _no_old_garbage():
    """As in the app, what stays is not searched again. Numba alone keeps millions of objects."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def new_kind():
    """As if it were listed in `kinds/__init__.py`."""
    kinds.KINDS.append(SCALE)
    yield
    kinds.KINDS.remove(SCALE)
