import os

import hypothesis
import pytest
from scale_kind import SCALE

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


@pytest.fixture
def new_kind():
    """As if it were listed in `kinds/__init__.py`."""
    kinds.KINDS.append(SCALE)
    yield
    kinds.KINDS.remove(SCALE)
