"""`nnviz predict`: ask a saved network about new rows."""

import re
from collections.abc import Iterator, Sequence
from operator import add
from pathlib import Path
from typing import Any

from nnviz.cli.common import (
    DONE,
    as_json,
    print_notes,
    printable,
    reading_bar,
    saved_network,
)
from nnviz.cli.options import Parser, add_spelling, spelling
from nnviz.cli.summary import in_text
from nnviz.data.tables.new_rows import NewRows, typed_rows
from nnviz.data.tasks import TextTask
from nnviz.experiment.asking import are_pictures, read_rows
from nnviz.experiment.labelled import labelled
from nnviz.experiment.run import Run
from nnviz.export import csv_files
from nnviz.export.formats import write
from nnviz.insight.scores import early_notes, score_on
from nnviz.insight.writing import likeliest, next_odds, sample, task_of, unknown_notes
from nnviz.problems import InputError

NEGATIVE = re.compile(r"\A-[\d.]")  # With no space before it, argparse takes -1,2 for an option.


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
    parser.add_argument(
        "--input",
        action="append",
        metavar="1,2,3",
        help="a row, or a text's beginning; may be repeated",
    )
    parser.add_argument(
        "--temperature", type=float, metavar="T", help="how freely a network of text writes"
    )
    add_spelling(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write the answers here")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_intermixed_args([NEGATIVE.sub(r" \g<0>", given) for given in arguments])
    unspaced = {f" {given}": given for given in arguments if NEGATIVE.match(given)}
    if bool(options.input) == bool(options.paths):
        raise InputError(
            "Give either a TABLE or --input. A network of pictures also takes PICTUREs."
        )

    if options.output and options.output.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {options.output}: it should end in .csv.")
    run = saved_network(options.file)
    task = run.setup.task
    if task.gives == "tokens":
        if options.paths or options.output:
            raise InputError(
                "A network of text takes only --input, with a beginning to go on from."
            )
        beginnings = [unspaced.get(given, given) for given in options.input]
        return _write(run, task_of(run), beginnings, options.temperature, options.json)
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
    results, notes = _results(run, new, are_pictures(options.paths)), new.notes
    if "files" in results and "class" in new.cells:
        accuracy, scored, notes = score_on(run, labelled(task, new, [new.cells["class"]]))
        results |= {"accuracy": accuracy, "scored": scored} if scored else {}
    notes = [*notes, *_doubts(run)]
    if options.json:
        print(as_json(results | ({"notes": notes} if notes else {})))
        return DONE
    if not options.output:
        lines = _answers(results, task.output_names)
        print(printable("\n".join(lines)))
    if "accuracy" in results:
        print(f"accuracy {in_text(results['accuracy'])}, on {results['scored']:,} pictures")
    print_notes(*notes)
    return DONE


def _results(run: Run, new: NewRows, has_files: bool) -> dict[str, Any]:
    task, outputs = run.setup.task, run.answers.predict(new.rows)
    results: dict[str, Any] = {"outputs": outputs.tolist()}
    if task.gives == "classes":
        results["labels"] = [task.classes[n] for n in run.answers.class_numbers(outputs)]
    if has_files:
        results["files"] = [*new.cells["file"]]
    return results


def _doubts(run: Run) -> Iterator[str]:
    yield from early_notes(run)
    if run.is_untouched:
        yield "The network has not been trained, so these are guesses."


def _write(
    run: Run, task: TextTask, beginnings: list[str], temperature: float | None, is_json: bool
) -> int:
    """The network goes on from each beginning."""
    samples = [sample(run, beginning, temperature=temperature) for beginning in beginnings]
    notes = [*unknown_notes(task, *beginnings), *_doubts(run)]
    if is_json:
        odds = [next_odds(run, beginning) for beginning in beginnings]
        results = {
            "outputs": [chances.tolist() for chances in odds],
            "labels": likeliest(run, beginnings),
            "alphabet": list(task.tokens.texts),
            "samples": samples,
        }
        print(as_json(results | ({"notes": notes} if notes else {})))
    else:
        print(printable("\n\n".join(map(add, map(task.rows.asked, beginnings), samples))))
        print_notes(*notes)
    return DONE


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
