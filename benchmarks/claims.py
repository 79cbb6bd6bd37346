"""Check every claim of the lessons on ten other seeds, of the data and of the weights.

    python benchmarks/claims.py [LESSON ...] [--seeds N]

A step's claims are the `expect` and `finds` in its file, which tests/gui/test_lessons.py checks on
the lesson's own seed. Here each lesson is played again, with no window, with 1, 2 ... 10 added to
every seed. The exit status is 1 if a step's claims hold together on fewer than 8 seeds in 10.
"""

import argparse
import sys

import numpy as np

from nnviz.engine.blas import one_blas_thread
from nnviz.experiment.edits import hand_calculation
from nnviz.experiment.trainer import trained
from nnviz.insight import whatif
from nnviz.insight.lesson import LESSONS, lesson_path, load_lesson
from nnviz.insight.lesson.facts import Facts
from nnviz.insight.view_state import ViewState

ENOUGH = 0.8


def reseeded(step, run, folder, shift):
    """The step, with `shift` added to each seed that it names or opens."""
    seeds = {"generator": "seed", "task": "split_seed", "training": "seed"}
    changes = {key: dict(getattr(step, key) or {}) for key in seeds}
    opened = step.start(run, folder) if step.open else None
    if opened and opened.furthest == 0:  # A network that comes trained stays as it is.
        task, training = opened.setup.task, opened.setup.training
        holders = getattr(task, "generator", None), task, training
        for (key, name), holder in zip(seeds.items(), holders, strict=True):
            if getattr(holder, name, None) is not None:
                changes[key][name] = getattr(holder, name)
    for key, name in seeds.items():
        if name in changes[key]:
            changes[key][name] += shift
    return step.but(**changes)


def variant_errors(run, what_if):
    def error(variant, repeat):
        *_, outcome = whatif.trial(variant.start, repeat)
        return outcome.train_error

    repeats = range(1 if what_if.setting == "seed" else whatif.SEEDS)
    variants = whatif.variants(run, what_if.setting, what_if.values)
    return [np.median([error(variant, repeat) for repeat in repeats]) for variant in variants]


def played(path, shift):
    """For each step, whether each of its claims holds, and the facts that it expects."""
    run, errors = hand_calculation(), ()
    for step in load_lesson(path).steps:
        run = reseeded(step, run, path.parent, shift).start(run, path.parent)
        if step.run:
            run = trained(run)
        if step.what_if:
            errors = variant_errors(run, step.what_if)
        views = step.views or ViewState()
        for view, options in step.options.items():
            views = views.with_options(view, options)
        facts = Facts(run, errors, views)
        yield step.claims(facts), {name: facts[name] for name in step.expect}


def check(name, seeds):
    """Print a row for each claim, and say whether the lesson is true."""
    plays = [list(played(lesson_path(name), shift)) for shift in range(1, seeds + 1)]
    is_true = True
    for number, outcomes in enumerate(zip(*plays, strict=True), 1):
        verdicts, facts = zip(*outcomes, strict=True)
        together = sum(all(verdict.values()) for verdict in verdicts)
        is_weak = together < ENOUGH * seeds
        is_true &= not is_weak
        for claim in verdicts[0]:
            held = sum(verdict[claim] for verdict in verdicts)
            values = sorted(own[claim] for own in facts if claim in own)
            spread = values and (values[0], np.median(values), values[-1])
            cells = name, number, claim, held, ", ".join(f"{value:.4g}" for value in spread)
            step = f"**only {together}**" if is_weak else together
            print("|", " | ".join(map(str, (*cells, step))), "|", flush=True)
    return is_true


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="a name, or a lesson's file")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print(f"| lesson | step | claim | of {options.seeds} | least, median, most | whole step |")
    print("|---" * 6 + "|")
    with one_blas_thread():
        weak = [name for name in options.lessons or LESSONS if not check(name, options.seeds)]
    print(f"\nToo few seeds bear out: {', '.join(weak)}." if weak else "\nEvery claim holds.")
    return bool(weak)


if __name__ == "__main__":
    sys.exit(main())
