"""`nnviz export`: write a saved network out."""

from collections.abc import Sequence
from pathlib import Path

from nnviz.cli.common import DONE, print_notes, saved_network
from nnviz.cli.options import Parser
from nnviz.export.formats import SUFFIXES, format_for
from nnviz.insight.scores import early_notes


def export(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz export", description="Write a saved network out for other programs.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.add_argument("out", type=Path, metavar="OUT", help=f"ends in {', '.join(SUFFIXES)}")
    parser.option("--what history|weights|predictions|pytorch", "what a .csv or a .py holds")
    options = parser.parse_args(arguments)
    kind, run = format_for(options.out, options.what), saved_network(options.file)
    kind.write(run, options.out, Path(options.file))
    print_notes(*early_notes(run))
    return DONE
