"""The command line: the window, or the same experiment without one."""

import argparse
import io
import json
import math
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, get_args

from tqdm import tqdm

from nnviz import desktop
from nnviz.data.numbers import Mark, number
from nnviz.data.tables.cells import Watcher
from nnviz.data.tables.dates import Order
from nnviz.data.tables.new_rows import table_rows, typed_rows
from nnviz.data.tables.reading import Choices, file_sheets
from nnviz.data.tasks import KINDS, ClassificationTask, SequenceTask
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.run import Run
from nnviz.experiment.settings import About
from nnviz.experiment.trainer import goal, slices
from nnviz.export import csv_files
from nnviz.export.formats import SUFFIXES, format_for, write
from nnviz.insight.cross_validation import baseline, cross_validated, folds_for, score_name
from nnviz.insight.lesson import LESSONS
from nnviz.insight.report import report
from nnviz.insight.summary import in_text, summary
from nnviz.problems import InputError

DONE, BAD_INPUT, DIVERGED, INTERRUPTED = 0, 2, 3, 130
SOURCE = "a .nnviz file, a table, or the name of an example"
PLAIN = "run the engine's NumPy source uncompiled: slower, but your changes to it take effect"
DECIMALS: dict[str, Mark] = {"point": ".", "comma": ","}
NEGATIVE = re.compile(r"\A-[\d.]")  # With no space before it, argparse takes -1,2 for an option.


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def count(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return int(text)


def speed(text: str) -> float | str:
    try:
        return About.of(speed=text if text == "max" else number(text)).speed
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from None


def _add_spelling(parser: Parser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="the table's, such as windows-1252")
    parser.add_argument("--decimal", choices=DECIMALS, help="the table's decimal mark")
    parser.add_argument("--dates", choices=get_args(Order), help="the order of a date's parts")


def _spelling(options: argparse.Namespace) -> Choices:
    decimal = DECIMALS.get(options.decimal)
    return Choices(encoding=options.encoding, decimal=decimal, dates=options.dates)


def window(arguments: Sequence[str]) -> int:
    parser = Parser(
        "nnviz",
        description="Watch a neural network learn.",
        epilog=f"Without a window: nnviz {{{','.join(COMMANDS)}}} --help",
    )
    parser.add_argument("source", nargs="?", default="squares", metavar="SOURCE", help=SOURCE)
    parser.add_argument("--play", action="store_true", help="start training at once")
    parser.add_argument("--speed", type=speed, help="epochs a second, or max")
    parser.add_argument(
        "--lesson", metavar="NAME", help=f"{', '.join(LESSONS)}, or a lesson's file"
    )
    parser.add_argument("--plain", action="store_true", help=PLAIN)
    options = parser.parse_args(arguments)
    routes.always_plain = options.plain

    from nnviz.gui.app import launch  # Here, so that the other commands never load Qt.

    return launch(options.source, options.play, options.speed, options.lesson)


def train(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz train", description="Train a network and report how well it does.")
    parser.add_argument("source", metavar="SOURCE", help=SOURCE)
    parser.add_argument("--epochs", type=count, metavar="N", help="train N more epochs")
    parser.add_argument("--seed", type=count, metavar="N", help="start from this seed")
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the table's column to learn, by name or number; may be repeated",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column not to learn from; may be repeated",
    )
    parser.add_argument("--kind", choices=KINDS, help="what kind of task the table is")
    _add_spelling(parser)
    parser.add_argument("--horizon", type=count, metavar="N", help="forecast N values")
    parser.add_argument(
        "--rewind", type=count, metavar="EPOCH", help="go back to this epoch, and train from there"
    )
    parser.add_argument("--folds", type=count, metavar="N", help="also cross-validate on N folds")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the result")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plain", action="store_true", help=PLAIN)
    options = parser.parse_args(arguments)
    routes.always_plain = options.plain

    choices = _spelling(options)._replace(
        targets=tuple(options.target), ignored=tuple(options.ignore), kind=options.kind
    )
    with _reading() as watcher:
        run = files.open_source(options.source, choices, watcher, options.seed or 0)
    notes = []
    if options.output:
        files.check_can_save(options.output, run)
    if options.seed not in (None, run.setup.training.seed):
        if options.rewind:
            raise InputError("A new seed is a new start, so --seed leaves nothing to --rewind.")
        if run.epoch:
            notes.append("A new seed is a new start, so training began again at epoch 0.")
        run = edits.with_training(run, seed=options.seed)
    if options.horizon is not None:
        if not isinstance(run.setup.task, SequenceTask):
            raise InputError("--horizon needs a sequence. For a table, add --kind sequence.")
        run = edits.with_about(run, horizon=options.horizon)
    if options.rewind is not None:
        run = run.on_the_way_to(options.rewind)
    if options.folds is not None:  # Refused now, rather than after all the training.
        folds_for([run.setup], options.folds)

    interrupted = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        if options.rewind is not None:
            run = _with_progress(run, options.rewind - run.epoch, interrupted)
        if options.epochs is None and run.finished:
            notes.append("The run was at its stopping point already; --epochs N trains N more.")
        elif options.epochs is None and options.rewind is not None:
            notes.append(f"Training went on from epoch {run.epoch:,}; --epochs 0 stays there.")
        if not interrupted.is_set():
            run = _with_progress(run, options.epochs, interrupted)
        if options.output:
            files.save(run, options.output)
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        notes.append(f"Training was interrupted at epoch {run.epoch:,}.")

    results = report(run)
    results["notes"] += notes
    if options.folds and not interrupted.is_set():
        epochs = None if options.epochs is None else run.epoch
        results["cross_validation"] = _cross_validation(run, options.folds, epochs)
    print(_json(results) if options.json else summary(results))
    return DIVERGED if run.diverged else DONE


def predict(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz predict", description="Ask a saved network about new inputs.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.add_argument("table", nargs="?", type=Path, metavar="TABLE", help="a table of inputs")
    parser.add_argument("--input", action="append", metavar="1,2,3", help="a row; may be repeated")
    _add_spelling(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write the answers here")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_intermixed_args([NEGATIVE.sub(r" \g<0>", given) for given in arguments])
    if bool(options.input) == bool(options.table):
        raise InputError("Give either a TABLE or --input.")

    if options.output and options.output.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {options.output}: it should end in .csv.")
    run = _network(options.file)
    task = run.setup.task
    if options.table:
        with _reading() as watcher, files.naming("use", options.table):
            sheets = file_sheets(options.table, options.encoding, watcher)
            new = table_rows(task, sheets, watcher, _spelling(options))
    else:
        new = typed_rows(task, options.input)
    if options.output:
        inputs = map(Path, filter(None, (options.file, options.table)))
        write(options.output, lambda: csv_files.answers(run, new), run, *inputs)
    outputs, notes = run.answers.predict(new.rows), new.notes
    if run.is_rewound:
        notes.append(_saved_early(run))
    if run.is_untouched:
        notes.append("The network has not been trained, so these are guesses.")
    results: dict[str, Any] = {"outputs": outputs.tolist()}
    if isinstance(task, ClassificationTask):
        results["labels"] = [task.classes[n] for n in run.answers.class_numbers(outputs)]
    if notes:
        results["notes"] = notes
    if options.json or not options.output:
        print(_json(results) if options.json else "\n".join(_answers(results, task.output_names)))
    for note in () if options.json else notes:
        print("Note:", note, file=sys.stderr)
    return DONE


def export(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz export", description="Write a saved network out for other programs.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.add_argument("out", type=Path, metavar="OUT", help=f"ends in {', '.join(SUFFIXES)}")
    parser.add_argument("--what", metavar="history|weights|predictions", help="what a .csv holds")
    options = parser.parse_args(arguments)
    kind, run = format_for(options.out, options.what), _network(options.file)
    kind.write(run, options.out, Path(options.file))
    if run.is_rewound:
        print("Note:", _saved_early(run), file=sys.stderr)
    return DONE


def install_desktop(arguments: Sequence[str]) -> int:
    about = "On Linux, add nnviz to the menu and let it open .nnviz files on a double click."
    parser = Parser("nnviz install-desktop", description=about)
    parser.add_argument("--remove", action="store_true", help="take it out again")
    if parser.parse_args(arguments).remove:
        desktop.remove()
        print("nnviz is no longer in the menu.")
    else:
        desktop.install()
        print("nnviz is in the menu, and opens .nnviz files on a double click.")
    return DONE


COMMANDS = {
    "train": train,
    "predict": predict,
    "export": export,
    "install-desktop": install_desktop,
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments and arguments[0] in COMMANDS:
            return COMMANDS[arguments[0]](arguments[1:])
        return window(arguments)
    except InputError as error:
        print("nnviz:", " ".join(str(error).splitlines()), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        return DONE


def main_without_console() -> int:
    """Started from an icon on Windows, a program has no streams to write to."""
    nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 (needed until the exit)
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    return main()


def _network(source: str) -> Run:
    if files.is_table(source):
        raise InputError(f"{source} is not a .nnviz file. Make one with nnviz train -o.")
    return files.open_source(source)


def _saved_early(run: Run) -> str:
    return (
        f"The file was saved at epoch {run.epoch:,}, and that is the network used here. "
        f"Its training ended with epoch {run.final_epoch:,}."
    )


@contextmanager
def _reading() -> Iterator[Watcher]:
    with tqdm(total=1, bar_format="Reading {l_bar}{bar}|", delay=1, disable=None) as bar:

        def watcher(share: float) -> None:
            bar.update(share - bar.n)

        yield watcher


def _with_progress(run: Run, epochs: int | None, interrupted: threading.Event) -> Run:
    stop = goal(run, epochs)
    with tqdm(initial=run.epoch, total=stop.epoch, unit=" epochs", delay=1, disable=None) as bar:
        for later in slices(run, stop):
            bar.update(later.epoch - run.epoch)
            run = later
            if interrupted.is_set():
                break
    return run


def _cross_validation(run: Run, count: int, epochs: int | None) -> dict[str, Any]:
    folds = folds_for([run.setup], count)
    with tqdm(total=count, unit=" folds", delay=1, disable=None) as bar:
        scores = cross_validated(run, folds, epochs, bar.update)
    return {
        "score": score_name(run.setup.task),
        "scores": scores.tolist(),
        "mean": float(scores.mean()),
        "spread": float(scores.std(ddof=1)),
        "baseline": baseline(run.setup, folds),
    }


def _json(results: dict[str, Any]) -> str:
    def finite(value: Any) -> Any:
        """JSON has no NaN or infinity."""
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        if isinstance(value, list):
            return [finite(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(finite(results))


def _answers(results: dict[str, Any], names: Sequence[str]) -> Iterator[str]:
    """A classifier's outputs are named: of two classes, the only one is about the second."""
    for row, outputs in enumerate(results["outputs"]):
        if "labels" in results:
            named = (
                f"{name}: {in_text(value)}" for name, value in zip(names, outputs, strict=True)
            )
            yield f"{results['labels'][row]}\t({', '.join(named)})"
        else:
            yield in_text(outputs)
