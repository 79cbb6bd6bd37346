"""A network writes: it draws a character by its odds, reads that too, and draws the next."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from nnviz.data.texts.task import TextTask, tidied
from nnviz.engine.arrays import Array
from nnviz.engine.one_hot import one_hot
from nnviz.experiment.run import Run
from nnviz.problems import InputError, listed

SAMPLE_LENGTH = 300
USUAL_TEMPERATURE = 0.7


def task_of(run: Run) -> TextTask:
    if not isinstance(run.setup.task, TextTask):
        raise InputError("Only a network that learns a text can write.")
    return run.setup.task


@np.errstate(all="ignore")
def odds_at(temperature: float, task: TextTask, z: Array) -> Array:
    """softmax(z / temperature), for the last layer's sums z. At 0 the likeliest always wins."""
    z = np.nan_to_num(z)
    if task.rare_characters:  # The last neuron stands for no one character, so it is never drawn.
        z[-1] = -np.inf
    shares = np.exp((z - z.max()) / max(temperature, 1e-9))
    return np.asarray(shares / shares.sum())


def next_odds(run: Run, beginning: str, temperature: float = 1.0) -> Array:
    """For each character of the alphabet, the chance that it is written next."""
    task = task_of(run)
    z, _ = run.model.last_layer(run.setup.data.encode(task.row_after(beginning)[None]))
    return odds_at(temperature, task, z[0])


def characters(run: Run, beginning: str, temperature: float) -> Iterator[tuple[str, float]]:
    """What it writes, without end, and the chance that each character had.

    The dice are the seed's, so other weights write something else only where their odds differ.
    """
    task, model = task_of(run), run.model
    dice = np.random.default_rng(run.setup.training.seed)
    window = one_hot(task.numbers_of(task.window_after(beginning)), task.outputs)
    while True:
        z, _ = model.last_layer(window.reshape(1, -1))
        odds = odds_at(temperature, task, z[0])
        # Each character waits a random time, shorter as its odds are better. The first one wins.
        number = int(np.argmax(odds / dice.exponential(size=len(odds))))
        yield task.alphabet[number], float(odds[number])
        window[:-1], window[-1] = window[1:], 0.0
        window[-1, number] = 1.0


def sample(
    run: Run,
    beginning: str = "",
    length: int = SAMPLE_LENGTH,
    temperature: float = USUAL_TEMPERATURE,
) -> str:
    """What it writes after a beginning."""
    if not 0 <= temperature < np.inf:
        raise InputError(f"A temperature should be 0 or more, not {temperature}.")
    return "".join(c for c, _ in islice(characters(run, beginning, temperature), length))


def unknown_notes(task: TextTask, *beginnings: str) -> list[str]:
    unknown = sorted(set(tidied("".join(beginnings))) - {*task.alphabet, *task.rare_characters})
    names = listed([*map(repr, unknown)])
    return [f"Not in the text, so read as no character at all: {names}."] if unknown else []


class Word(NamedTuple):
    start: int
    end: int
    is_real: bool  # Is it in the text that the network learns from?


class Passage(NamedTuple):
    """What it wrote after a beginning."""

    beginning: str
    text: str
    chances: list[float]  # That each character had.
    words: list[Word]  # Those that it finished.


def writing(run: Run, beginning: str, temperature: float) -> Iterator[Passage | None]:
    """A few characters at a time, for another thread."""
    written = []
    for drawn in islice(characters(run, beginning, temperature), SAMPLE_LENGTH):
        written.append(drawn)
        if len(written) % 50 == 0:
            yield None
    text, chances = "".join(c for c, _ in written), [chance for _, chance in written]
    words = [word for word in words_of(task_of(run), beginning + text) if word.end > len(beginning)]
    yield Passage(beginning, text, chances, words)


def words_of(task: TextTask, text: str) -> list[Word]:
    """But for the last, if the text ends in it. A script with no spaces has no words to count."""
    if not task.vocabulary:
        return []
    found = (match for match in task.word_pattern.finditer(text) if match.end() < len(text))
    return [Word(*match.span(), match[0].casefold() in task.vocabulary) for match in found]
