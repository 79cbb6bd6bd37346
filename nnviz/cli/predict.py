"""`nnviz predict`: ask a saved network about new rows."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nnviz.cli.common import DONE, as_json, reading_bar, saved_early, saved_network
from nnviz.cli.options import Parser, add_spelling, spelling
from nnviz.data.tables.new_rows import table_rows, typed_rows
from nnviz.data.tables.reading import file_sheets
from nnviz.data.tasks import ClassificationTask
from nnviz.experiment import files
from nnviz.export import csv_files
from nnviz.export.formats import write
from nnviz.insight.summary import in_text
from nnviz.problems import InputError

NEGATIVE = re.compile(r"\A-[\d.]")  # With no space before it, argparse takes -1,2 for an option.


def predict(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz predict", description="Ask a saved network about new inputs.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.add_argument("table", nargs="?", type=Path, metavar="TABLE", help="a table of inputs")
    parser.add_argument("--input", action="append", metavar="1,2,3", help="a row; may be repeated")
    add_spelling(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write the answers here")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_intermixed_args([NEGATIVE.sub(r" \g<0>", given) for given in arguments])
    if bool(options.input) == bool(options.table):
        raise InputError("Give either a TABLE or --input.")

    if options.output and options.output.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {options.output}: it should end in .csv.")
    run = saved_network(options.file)
    task = run.setup.task
    if options.table:
        with reading_bar() as watcher, files.naming("use", options.table):
            sheets = file_sheets(options.table, options.encoding, watcher)
            new = table_rows(task, sheets, watcher, spelling(options))
    else:
        new = typed_rows(task, options.input)
    if options.output:
        inputs = map(Path, filter(None, (options.file, options.table)))
        write(options.output, lambda: csv_files.answers(run, new), run, *inputs)
    outputs, notes = run.answers.predict(new.rows), new.notes
    if run.is_rewound:
        notes.append(saved_early(run))
    if run.is_untouched:
        notes.append("The network has not been trained, so these are guesses.")
    results: dict[str, Any] = {"outputs": outputs.tolist()}
    if isinstance(task, ClassificationTask):
        results["labels"] = [task.classes[n] for n in run.answers.class_numbers(outputs)]
    if notes:
        results["notes"] = notes
    if options.json or not options.output:
        print(as_json(results) if options.json else "\n".join(_answers(results, task.output_names)))
    for note in () if options.json else notes:
        print("Note:", note, file=sys.stderr)
    return DONE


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
