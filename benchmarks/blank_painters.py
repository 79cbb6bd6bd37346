"""Blanks each painter in turn, and lists those that no test then misses.

    python benchmarks/blank_painters.py [pytest's arguments]

A painter is a function in nnviz/gui that returns nothing, and is called `paint…` or belongs to a
class called `…Painter`. The tests are by default tests/gui/test_painting_*.py. They run once to
see which painters each one calls, and after that a painter is tried only on its own tests.
"""

import inspect
import pkgutil
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

import nnviz.gui

ABSTRACT = "Drawing.paint", "Canvas.paint"


def painters():
    found = {}
    for entry in pkgutil.walk_packages(nnviz.gui.__path__, "nnviz.gui."):
        module = import_module(entry.name)
        classes = [part for part in vars(module).values() if inspect.isclass(part)]
        for owner in module, *classes:
            for name, part in vars(owner).items():
                if inspect.isfunction(part) and part.__module__ == module.__name__:
                    function = inspect.unwrap(part)
                    paints = name.lstrip("_").startswith("paint") or (
                        owner.__name__.endswith("Painter") and not name.startswith("__")
                    )
                    returns = function.__annotations__.get("return")
                    if paints and returns in (None, "None") and part.__qualname__ not in ABSTRACT:
                        found[f"{module.__name__}.{part.__qualname__}"] = function
    return found


@contextmanager
def blanked(function):
    """Its code is swapped, which also reaches the modules that have imported it by name."""
    code = function.__code__
    function.__code__ = (lambda *_, **__: None).__code__.replace(co_freevars=code.co_freevars)
    try:
        yield
    finally:
        function.__code__ = code


def passes(test, is_logged=False):
    reports = runtestprotocol(test, is_logged, nextitem=test.session)  # The application stays open.
    return not any(report.failed for report in reports)


def calls_of(test):
    called = set()
    sys.setprofile(lambda frame, *_: called.add(id(frame.f_code)))
    has_passed = passes(test, is_logged=True)
    sys.setprofile(None)
    if not has_passed:
        pytest.exit(f"{test.nodeid} fails with nothing blanked.", 2)
    return called


class Blanking:
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        tests, found, missed = session.items, painters(), []
        calls = {test: calls_of(test) for test in tests}
        for name, function in found.items():
            own = [test for test in tests if id(function.__code__) in calls[test]]
            with blanked(function):
                if all(map(passes, own)):
                    missed.append(name)
        caught = f"Blanking fails a test for {len(found) - len(missed)} of {len(found)} painters."
        pytest.exit("\n".join([caught, *missed]), 1 if missed else 0)


if __name__ == "__main__":
    usual = map(str, sorted(Path(__file__).parents[1].glob("tests/gui/test_painting_*.py")))
    sys.exit(pytest.main(["-q", *(sys.argv[1:] or usual)], [Blanking()]))
