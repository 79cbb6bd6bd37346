"""nnviz from Python: a thin layer over the run that the window and the command line use."""

from nnviz.api.run import Run
from nnviz.api.starting import load, new
from nnviz.problems import InputError

__all__ = ["InputError", "Run", "load", "new"]
