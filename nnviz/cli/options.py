"""The parser, and the options that several commands have."""

import argparse
from typing import Any, NoReturn, get_args

from nnviz.data.numbers import Mark
from nnviz.data.tables.dates import Order
from nnviz.data.tables.reading import Choices
from nnviz.problems import InputError

SOURCE = "a .nnviz file, a table, a text, a folder of pictures, or the name of an example"
PLAIN = "run the engine's NumPy source uncompiled: slower, but your changes to it take effect"
DECIMALS: dict[str, Mark] = {"point": ".", "comma": ","}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def option(self, usage: str, help: str, **more: Any) -> None:
        """As the help shows it: "-o --output FILE" takes a value, and "--json" is a switch."""
        *names, last = usage.split()
        if last.startswith("-"):
            self.add_argument(*names, last, action="store_true", help=help)
        else:
            self.add_argument(*names, metavar=last, help=help, **more)


def count(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return int(text)


def add_spelling(parser: Parser) -> None:
    parser.option("--encoding NAME", "the table's, such as windows-1252")
    parser.add_argument("--decimal", choices=DECIMALS, help="the table's decimal mark")
    parser.add_argument("--dates", choices=get_args(Order), help="the order of a date's parts")


def spelling(options: argparse.Namespace) -> Choices:
    decimal = DECIMALS.get(options.decimal)
    return Choices(encoding=options.encoding, decimal=decimal, dates=options.dates)
