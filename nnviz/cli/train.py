"""`nnviz train`: the same experiment without a window."""

import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from nnviz.cli.common import DIVERGED, DONE, as_json, print_notes, reading_bar
from nnviz.cli.options import PLAIN, SOURCE, Parser, add_spelling, count, spelling
from nnviz.cli.summary import summary
from nnviz.data.pretrained.hub import NOTICE
from nnviz.data.tasks import KINDS, SequenceTask
from nnviz.engine import routes
from nnviz.experiment import edits, files
from nnviz.experiment.fine_tuning import first_network
from nnviz.experiment.labelled import open_split
from nnviz.experiment.networks import NETWORKS, Wishes
from nnviz.experiment.privacy import saving_notes
from nnviz.experiment.run import Run
from nnviz.experiment.trainer import goal, slices
from nnviz.insight.cross_validation import baseline, cross_validated, folds_for
from nnviz.insight.doctor.fixes import PRETRAINED
from nnviz.insight.report import report
from nnviz.problems import InputError


def train(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz train", description="Train a network and report how well it does.")
    parser.add_argument("source", metavar="SOURCE", help=SOURCE)
    parser.option("--epochs N", "train N more epochs", type=count)
    parser.option("--seed N", "start from this seed", type=count)
    parser.option(
        "--target COLUMN",
        "the table's column to learn, by name or number; may be repeated",
        action="append",
    )
    parser.option("--ignore COLUMN", "a column not to learn from; may be repeated", action="append")
    parser.option("--group COLUMN", "rows with the same value in it stay in one part")
    parser.option("--test SOURCE", "a table or a folder that is the whole test", type=Path)
    parser.add_argument(
        "--split", choices=("random", "time"), help="test on random rows, or on the latest"
    )
    parser.option("--start-from FILE", "fine-tune this trained network's weights")
    parser.add_argument("--kind", choices=KINDS, help="what kind of task the file is")
    parser.add_argument("--network", choices=NETWORKS, help="in place of the default network")
    parser.option("--pretrained-from FOLDER", "its weights, in place of a download", type=Path)
    parser.option("--picture-size N", "scale pictures to N pixels long", type=count)
    add_spelling(parser)
    parser.option("--horizon N", "forecast N values", type=count)
    parser.option("--rewind EPOCH", "go back to this epoch, and train from there", type=count)
    parser.option("--folds N", "also cross-validate on N folds", type=count)
    parser.option("-o --output FILE", "save the result", type=Path)
    parser.option("--keep-ignored", "save ignored columns and removed rows too")
    parser.option("--json", "print one JSON object")
    parser.option("--plain", PLAIN)
    options = parser.parse_args(arguments)
    routes.always_plain = options.plain

    choices = spelling(options)._replace(
        targets=tuple(options.target or ()),
        ignored=tuple(options.ignore or ()),
        kind=options.kind,
        group=options.group,
    )
    network = options.network or (options.pretrained_from and "pretrained")
    first = None if options.start_from is None else first_network(options.start_from)
    wishes = Wishes(network, options.picture_size, options.pretrained_from, first, _ask_to_download)
    with reading_bar() as watcher:
        run = open_split(
            options.source, choices, watcher, options.seed or 0, options.split, options.test, wishes
        )
    run, notes = edits.with_about(run, keep_ignored=options.keep_ignored), []
    if options.output:
        files.check_can_save(options.output, run)
    if Path(options.source).suffix.lower() in files.SUFFIXES:
        notes += saving_notes(run, "add --keep-ignored")
    elif options.output:  # Not in the report, which the saved file must give again.
        print_notes(*saving_notes(run, "add --keep-ignored"))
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
        if options.epochs is None and goal(run, None).epoch == run.epoch:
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
    if any(finding["fix"] == PRETRAINED.text for finding in results["findings"]):
        notes.append("To use a pretrained network, add --network pretrained.")
    results["notes"] += notes
    if options.folds and not interrupted.is_set():
        epochs = None if options.epochs is None else run.epoch
        results["cross_validation"] = _cross_validation(run, options.folds, epochs)
    print(as_json(results) if options.json else summary(results))
    return DIVERGED if run.diverged else DONE


def _ask_to_download() -> None:
    """With nobody there to ask, the option itself is the answer."""
    print_notes(NOTICE)
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():  # Windows calls NUL a terminal.
        print("Download it? [Y/n] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().lower() not in ("\n", "y\n", "yes\n"):
            raise InputError("Nothing was downloaded. --pretrained-from names a folder instead.")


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
        "score": "accuracy" if run.setup.task.classes else "r2",
        "scores": scores.tolist(),
        "mean": float(scores.mean()),
        "spread": float(scores.std(ddof=1)),
        "baseline": baseline(run.setup, folds),
    }
