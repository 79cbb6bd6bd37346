"""Where the files that ship with nnviz are."""

from importlib.resources import files
from pathlib import Path

RESOURCES = Path(str(files("nnviz.resources")))
MANUAL = RESOURCES.parent / "docs"  # Side by side in a checkout, a wheel and a bundle alike.
