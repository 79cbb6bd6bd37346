"""`nnviz homework`: different printable exercises on one small network, with their keys."""

from collections.abc import Sequence
from pathlib import Path

from nnviz.cli.common import DONE, print_notes, progress_bar, reading_bar
from nnviz.cli.options import SOURCE, Parser
from nnviz.experiment import files
from nnviz.insight.homework import Homework


def homework(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz homework", description="Make printable exercises, with their keys.")
    parser.add_argument("source", metavar="SOURCE", help=SOURCE)
    parser.option("--count N", "how many sheets", type=int, required=True)
    parser.option("-o FOLDER", "where they go", dest="folder", type=Path, required=True)
    parser.option("--seed N", "another seed gives another set", type=int, default=0)
    options = parser.parse_args(arguments)
    with reading_bar() as watcher:
        run = files.open_source(options.source, watcher=watcher)
    wanted = Homework(run, options.count, options.seed)

    from nnviz.export.homework import summary, write_homework
    from nnviz.gui.exports import paper  # Here, so that the other commands never load Qt.

    paper.start_without_window()
    with progress_bar("Writing") as watcher:
        write_homework(wanted, options.folder, paper.pdf, watcher=watcher)
    print(summary(options.folder))
    print_notes(*wanted.notes())
    return DONE
