"""`nnviz`: open the window."""

import argparse
from collections.abc import Sequence

from nnviz.cli.options import PLAIN, SOURCE, Parser
from nnviz.data.numbers import number
from nnviz.engine import routes
from nnviz.experiment.settings import About
from nnviz.insight.lesson import LESSONS
from nnviz.problems import InputError


def window(arguments: Sequence[str], commands: Sequence[str]) -> int:
    parser = Parser(
        "nnviz",
        description="Watch a neural network learn.",
        epilog=f"Without a window: nnviz {{{','.join(commands)}}} --help",
    )
    parser.add_argument("source", nargs="?", default="squares", metavar="SOURCE", help=SOURCE)
    parser.option("--play", "start training at once")
    parser.add_argument("--speed", type=speed, help="epochs a second, or max")
    parser.option("--lesson NAME", f"{', '.join(LESSONS)}, or a lesson's file")
    parser.option("--plain", PLAIN)
    options = parser.parse_args(arguments)
    routes.always_plain = options.plain

    from nnviz.gui.app import launch  # Here, so that the other commands never load Qt.

    return launch(options.source, options.play, options.speed, options.lesson)


def speed(text: str) -> float | str:
    try:
        return About.of(speed=text if text == "max" else number(text)).speed
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from None
