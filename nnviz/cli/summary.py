"""A report as plain text, for the terminal."""

import math
from collections.abc import Iterator
from typing import Any

from nnviz.cli.common import printable

MOST_INPUTS = 10
# A score, the key of what guessing would get in its place, and how that guesses.
BASELINES = {
    "test_accuracy": ("baseline_accuracy", "guessing"),
    "test_r2": ("baseline_r2", "guessing"),
    "backtest_error": ("baseline_error", "repeating the last value"),
}
OF_A_TEXT = {"test_error": ("baseline_error", "counting pairs of characters")}
TOLD_APART = "sample", "per_class", "importance", "cross_validation", "notes", "findings"
IN_WORDS = "split", "untested_classes"  # The line on the test set tells these.


def summary(results: dict[str, Any]) -> str:
    lines = list(_scores(results))
    for key, section in (
        ("sample", lambda text: ["It writes:", text]),
        ("per_class", _classes),
        ("importance", _inputs),
        ("cross_validation", _folds),
    ):
        if key in results:
            lines += ["", *section(results[key])]
    remarks = [f"Note: {note}" for note in results["notes"]]
    remarks += [f"Finding: {f['message']} Fix: {f['fix']}." for f in results["findings"]]
    return printable("\n".join([*lines, "", *remarks]).rstrip())


def in_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(in_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _scores(results: dict[str, Any]) -> Iterator[str]:
    shown = {
        key: value
        for key, value in results.items()
        if key not in (*TOLD_APART, *IN_WORDS, *dict(BASELINES.values()))
        and value == value  # NaN is a score with no rows.
    }
    baselines = BASELINES | (OF_A_TEXT if results["kind"] == "text" else {})
    width = max(14, *map(len, shown))
    for key, value in shown.items():
        line = f"{key.replace('_', ' '):<{width}}  {in_text(value)}"
        baseline, guess = baselines.get(key, ("", ""))
        if baseline in results:
            digits = "z.3f" if key == "test_r2" else ".6g"  # Guessing's R² is a hair from 0.
            line += f"  ({guess} gets {results[baseline]:{digits}})"
        yield line


def _classes(per_class: dict[str, dict[str, float]]) -> Iterator[str]:
    yield "precision  recall      F1  class, on the test rows"
    for name, scores in per_class.items():
        precision, recall, f1 = ("-" if math.isnan(s) else f"{s:.3f}" for s in scores.values())
        yield f"{precision:>9}{recall:>8}{f1:>8}  {name}"


def _inputs(importance: dict[str, float]) -> Iterator[str]:
    yield "The held-out error grows by this much when an input is shuffled:"
    for name in sorted(importance, key=lambda name: -importance[name])[:MOST_INPUTS]:
        yield f"{importance[name]:>z9.4f}  {name}"
    if len(importance) > MOST_INPUTS:
        yield f"These are the top {MOST_INPUTS} of {len(importance):,}. --json gives them all."


def _folds(found: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Cross-validation over {len(found['scores'])} folds: {found['score']} "
        f"{found['mean']:.3f}, with a standard deviation of {found['spread']:.3f}. "
        f"Guessing gets {found['baseline']:z.3f}."
    )
