"""`nnviz predict`: ask a saved network about new rows."""

import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from operator import add
from pathlib import Path
from typing import Any

from nnviz.cli.common import DONE, as_json, print_notes, printable, reading_bar, saved_network
from nnviz.cli.options import Parser, add_spelling, spelling
from nnviz.cli.summary import in_text
from nnviz.data.tables.new_rows import typed_rows
from nnviz.experiment.asking import are_pictures, read_rows
from nnviz.experiment.labelled import labelled
from nnviz.experiment.run import Run
from nnviz.export import csv_files
from nnviz.export.formats import write
from nnviz.insight.scores import early_notes, score_on
from nnviz.insight.writing import likeliest, probabilities, sample, task_of, unknown_notes
from nnviz.problems import InputError

NEGATIVE = re.compile(r"\A-[\d.]")  # With no space before it, argparse takes -1,2 for an option.
Prediction = tuple[dict[str, Any], list[str], list[str]]  # As JSON, as lines, and any notes.


def predict(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz predict", description="Ask a saved network about new inputs.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="TABLE|PICTURE|FOLDER",
        help="a table of inputs, pictures, or a folder or a zip of pictures",
    )
    parser.option("--input 1,2,3", "a row, or a text's beginning; may be repeated", action="append")
    parser.option("--temperature T", "how freely a network of text writes", type=float)
    add_spelling(parser)
    parser.option("-o --output CSV", "write the answers here", type=Path)
    parser.option("--json", "print one JSON object")
    options = parser.parse_intermixed_args([NEGATIVE.sub(r" \g<0>", given) for given in arguments])
    unspaced = {f" {given}": given for given in arguments if NEGATIVE.match(given)}
    if bool(options.input) == bool(options.paths):
        raise InputError(
            "Give either a TABLE or --input. A network of pictures also takes PICTUREs."
        )

    if options.output and options.output.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {options.output}: it should end in .csv.")
    run = saved_network(options.file)
    if run.setup.task.gives == "tokens":
        beginnings = [unspaced.get(given, given) for given in options.input or ()]
        results, lines, notes = _of_text(run, beginnings, options)
    else:
        results, lines, notes = _of_rows(run, options)
    notes = [*notes, *early_notes(run)]
    if run.is_untouched:
        notes.append("The network has not been trained, so these are guesses.")
    if options.json:
        print(as_json(results | ({"notes": notes} if notes else {})))
    else:
        for line in lines:
            print(printable(line))
        print_notes(*notes)
    return DONE


def _of_rows(run: Run, options: Namespace) -> Prediction:
    task = run.setup.task
    if options.temperature is not None:
        raise InputError("--temperature needs a network that was trained on a text.")
    if options.paths:
        with reading_bar() as watcher:
            new = read_rows(task, options.paths, watcher, spelling(options))
    else:
        new = typed_rows(task, options.input)
    if options.output:
        inputs = Path(options.file), *options.paths
        write(options.output, lambda: csv_files.answers(run, new), run, *inputs)
    outputs, notes = run.answers.predict(new.rows), new.notes
    results: dict[str, Any] = {"outputs": outputs.tolist()}
    if task.gives == "classes":
        results["labels"] = [task.classes[n] for n in run.answers.class_numbers(outputs)]
    if are_pictures(options.paths):
        results["files"] = [*new.cells["file"]]
    lines = [] if options.output or options.json else [*_answers(results, task.output_names)]
    if "files" in results and "class" in new.cells:
        accuracy, scored, notes = score_on(run, labelled(task, new, [new.cells["class"]]))
        if scored:
            results |= {"accuracy": accuracy, "scored": scored}
            lines.append(f"accuracy {in_text(accuracy)}, on {scored:,} pictures")
    return results, lines, notes


def _of_text(run: Run, beginnings: list[str], options: Namespace) -> Prediction:
    """The network goes on from each beginning."""
    if options.paths or options.output:
        raise InputError("A network of text takes only --input, with a beginning to go on from.")
    task = task_of(run)
    samples = [sample(run, beginning, temperature=options.temperature) for beginning in beginnings]
    results = {
        "outputs": probabilities(run, beginnings).tolist(),
        "labels": likeliest(run, beginnings),
        "alphabet": list(task.tokens.texts),
        "samples": samples,
    }
    text = "\n\n".join(map(add, map(task.rows.asked, beginnings), samples))
    return results, [text], unknown_notes(task, *beginnings)


def _answers(results: dict[str, Any], names: Sequence[str]) -> Iterator[str]:
    """A classifier's outputs are named: of two classes, the only one is about the second."""
    for row, outputs in enumerate(results["outputs"]):
        if "labels" in results:
            named = (
                f"{name}: {in_text(value)}" for name, value in zip(names, outputs, strict=True)
            )
            answer = f"{results['labels'][row]}\t({', '.join(named)})"
        else:
            answer = in_text(outputs)
        yield f"{results['files'][row]}\t{answer}" if "files" in results else answer
