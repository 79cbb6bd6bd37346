"""`nnviz sample`: new rows from a diffusion network."""

from collections.abc import Sequence
from pathlib import Path

from nnviz.cli.common import DONE, as_json, print_notes, printable, saved_network
from nnviz.cli.options import Parser, count
from nnviz.export.formats import write
from nnviz.export.samples import WRITERS, samples_table
from nnviz.insight.sampling import Order, samples, task_of
from nnviz.insight.scores import early_notes
from nnviz.problems import InputError


def sample(arguments: Sequence[str]) -> int:
    parser = Parser("nnviz sample", description="Make new rows with a saved diffusion network.")
    parser.add_argument("file", metavar="FILE", help="a .nnviz file")
    parser.option("--count N", "how many to make", type=count, default=10)
    parser.option("--label CLASS", "make only this class")
    parser.option("--seed N", "chooses the noise", type=count, default=0)
    parser.option("--steps N", "from noise to a sample", type=count)
    parser.option("-o --output CSV|PNG", "write them here", type=Path)
    parser.option("--json", "print one JSON object")
    options = parser.parse_args(arguments)
    if (output := options.output) and output.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot write {output}: it should end in {' or '.join(WRITERS)}.")

    run = saved_network(options.file)
    made = samples(run, Order(options.count, options.label, options.seed, options.steps))
    task, notes = task_of(run), [*early_notes(run)]
    if not run.epoch:
        notes.append("The network has not been trained, so its samples are only noise.")
    if output:
        write(output, lambda: WRITERS[output.suffix.lower()](task, made), run, Path(options.file))
    if options.json:
        labels = {"labels": [task.classes[k] for k in made.classes]} if task.classes else {}
        print(as_json({"samples": made.rows.tolist(), **labels, "notes": notes}))
        return DONE
    if not output:
        print(printable("\n".join(samples_table(task, made).decode("utf-8-sig").splitlines())))
    print_notes(*notes)
    return DONE
