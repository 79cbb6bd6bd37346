"""`nnviz install-desktop`: add nnviz to the menu."""

from collections.abc import Sequence

from nnviz import desktop
from nnviz.cli.common import DONE
from nnviz.cli.options import Parser


def install_desktop(arguments: Sequence[str]) -> int:
    about = "On Linux, add nnviz to the menu and let it open .nnviz files on a double click."
    parser = Parser("nnviz install-desktop", description=about)
    parser.option("--remove", "take it out again")
    if parser.parse_args(arguments).remove:
        desktop.remove()
        print("nnviz is no longer in the menu.")
    else:
        desktop.install()
        print("nnviz is in the menu, and opens .nnviz files on a double click.")
    return DONE
