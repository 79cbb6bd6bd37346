"""How well texts are learned with no setting changed, and the time and memory that it takes.

    python benchmarks/texts.py [FILE...]

With no files, it takes the Words example and three made-up texts. Each is learned in a process of
its own. A word is real if the text has it too; a script with no spaces has none to count.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from common import print_head, print_row

from nnviz.data.texts.recipes import NumberWords
from nnviz.data.texts.task import TextTask
from nnviz.engine.blas import one_blas_thread
from nnviz.experiment import edits, files
from nnviz.experiment.trainer import Trainer, goal, slices
from nnviz.insight.report import report
from nnviz.insight.writing import sample, words_of


def made_up(first_letter, letters, words, lengths, space, count):
    """Words of random letters. As in a language, the nth commonest comes 1/n times as often."""
    random = np.random.default_rng(0)
    spellings = (random.integers(letters, size=random.integers(*lengths)) for _ in range(words))
    known = ["".join(chr(ord(first_letter) + k) for k in spelling) for spelling in spellings]
    shares = 1 / np.arange(1, words + 1)
    return space.join(random.choice(known, count // 2, p=shares / shares.sum()))[:count]


TEXTS = {
    "Cyrillic, 200 words": lambda: made_up("а", 32, 200, (2, 9), " ", 20_000),
    "Chinese, 2,000 words": lambda: made_up("一", 4000, 2000, (2, 4), "", 20_000),
    "numbers in words": lambda: (NumberWords(shape="numbers", count=20_000).text() * 11)[
        :5_000_000
    ],
}


@one_blas_thread()
def row_for(name):
    run = edits.new_run(TextTask.of(text=TEXTS[name]())) if name in TEXTS else None
    run = start = run or files.open_source(name)
    Trainer(run).warm_up()
    began, most = time.process_time(), 0
    for run in slices(start, goal(start, None)):  # noqa: B007
        most = max(most, psutil.Process().memory_info().rss)
    seconds, results, task = time.process_time() - began, report(run), run.setup.task
    real = [word.is_real for word in words_of(task, sample(run, length=3000))]
    return (
        Path(name).name,
        f"{len(task.text):,}",
        f"{len(set(task.text)):,}",
        f"{np.mean(real):.0%}" if real else "",
        f"{results['test_accuracy']:.0%} ({results['baseline_accuracy']:.0%})",
        f"{run.furthest}",
        f"{seconds:.1f}",
        f"{max(most, psutil.Process().memory_info().rss) / 1e6:.0f}",
        ", ".join(finding["code"] for finding in results["findings"]) or "none",
    )


def main():
    print_head(
        "text", "characters", "different", "real words", "test accuracy (guessing)", "epochs",
        "training, s", "resident MB", "findings",
    )  # fmt: skip
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for cells in pool.map(row_for, sys.argv[1:] or ["words", *TEXTS]):
            print_row(*cells)


if __name__ == "__main__":
    main()
