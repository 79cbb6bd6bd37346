import pytest

from nnviz.engine import routes


@pytest.fixture(params=["compiled", "plain"])
def route(request, monkeypatch):
    monkeypatch.setattr(routes, "always_plain", request.param == "plain")
