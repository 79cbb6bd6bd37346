"""A network writes: it draws a token by its odds, reads that too, and draws the next."""

from collections.abc import Iterator
from itertools import cycle, repeat
from typing import NamedTuple

import numpy as np

from nnviz.data.texts.task import TextTask, tidied
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.text_scoring import TextScoring
from nnviz.problems import InputError, listed

SAMPLE_LENGTH = 300
USUAL_TEMPERATURE = 0.7
AT_ONCE = 100  # Of the questions that are answered.


def task_of(run: Run) -> TextTask:
    if not isinstance(run.setup.task, TextTask):
        raise InputError("Only a network that learns a text can write.")
    return run.setup.task


def scoring_of(run: Run) -> TextScoring:
    assert run.setup.text_scoring
    return run.setup.text_scoring


def usual_temperature(task: TextTask) -> float:
    """A question has one right answer, so nothing is left to chance."""
    return 0.0 if task.questions else USUAL_TEMPERATURE


@np.errstate(all="ignore")
def odds_after(run: Run, contexts: list[list[int]], temperature: float, top_k: int = 0) -> Array:
    """softmax(z / temperature) for each, among the `top_k` likeliest tokens, or else all."""
    task, data = task_of(run), run.setup.data
    rows = np.array([task.rows.row_of(context) for context in contexts], float)
    z = np.nan_to_num(data.decode(rows, run.model.last_layer(data.encode(rows))[0]))
    if task.tokens.rare:  # The last neuron stands for no one character, so it is never drawn.
        z[:, -1] = -np.inf
    if top_k:
        np.put_along_axis(z, np.argsort(-z, kind="stable")[:, top_k:], -np.inf, axis=1)
    shares = np.exp((z - z.max(axis=1, keepdims=True)) / max(temperature, 1e-9))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def probabilities(run: Run, beginnings: list[str]) -> Array:
    """beginnings × tokens: the chance that each token is written next."""
    contexts = [task_of(run).rows.context(tidied(beginning)) for beginning in beginnings]
    batches = (contexts[first : first + AT_ONCE] for first in range(0, len(contexts), AT_ONCE))
    return np.array([odds for batch in batches for odds in odds_after(run, batch, 1.0)])


class Piece(NamedTuple):
    """A token that the network drew, or the start of a line that it was given."""

    text: str
    chance: float = np.nan
    odds: Array | None = None  # Of all the tokens, when it was drawn.


def pieces(run: Run, beginning: str, temperature: float, top_k: int = 0) -> Iterator[Piece]:
    """What it writes. Each new line of a list has the same beginning, and only an answer ends.

    The dice are the seed's, so other weights write something else only where their odds differ.
    """
    task, beginning = task_of(run), tidied(beginning)
    dice = np.random.default_rng(run.setup.training.seed)
    starts: Iterator[str] = repeat(beginning.rpartition("\n")[2])
    if task.questions and beginning.strip():
        starts = iter(())
    elif task.questions:  # It has learned only to answer, so it is asked the test's questions.
        starts = cycle(map(task.questions.question, run.setup.data.judged_rows))
        yield Piece(beginning := next(starts))
    context = task.rows.context(beginning)
    while True:
        odds = odds_after(run, [context], temperature, top_k)[0]
        # Each token waits a random time, shorter as its odds are better. The first one wins.
        context.append(int(np.argmax(odds / dice.exponential(size=len(odds)))))
        yield Piece(task.tokens.texts[context[-1]], float(odds[context[-1]]), odds)
        if task.lines and _is_over(task, context):
            if (start := next(starts, None)) is None:
                return
            yield Piece("\n" * (context[-1] != task.line_break) + start)
            context = task.rows.context(start)


def _is_over(task: TextTask, line: list[int]) -> bool:
    return len(line) > task.window or (len(line) > 1 and line[-1] == task.line_break)


def sample(
    run: Run,
    beginning: str = "",
    length: int = SAMPLE_LENGTH,
    temperature: float | None = None,
    top_k: int = 0,
) -> str:
    """The characters that it writes after a beginning. A question gets only its answer."""
    task, text = task_of(run), ""
    temperature = usual_temperature(task) if temperature is None else temperature
    if not 0 <= temperature < np.inf:
        raise InputError(f"A temperature should be 0 or more, not {temperature}.")
    written = pieces(run, beginning, temperature, top_k)
    while len(text) < length and (piece := next(written, None)):
        text += piece.text
    return text[:length].removesuffix("\n" if task.questions else "")


def likeliest(run: Run, beginnings: list[str]) -> list[str]:
    """After each beginning, the likeliest token or, to a question, the whole answer."""
    task = task_of(run)
    contexts = [task.rows.context(tidied(beginning)) for beginning in beginnings]
    given = [len(context) for context in contexts]
    for first in range(0, len(contexts), AT_ONCE):
        going = contexts[first : first + AT_ONCE]
        while going:
            for context, odds in zip(going, odds_after(run, going, 1.0), strict=True):
                context.append(int(odds.argmax()))
            going = [line for line in going if task.questions and not _is_over(task, line)]
    written = (task.tokens.spelled(c[n:]) for c, n in zip(contexts, given, strict=True))
    return ["".join(texts).strip() if task.questions else texts[0] for texts in written]


def exact_accuracy(run: Run) -> float:
    """The share of the test's questions whose whole answer it writes, seeing only the question."""
    lines, data = task_of(run).questions, run.setup.data
    if not (lines and (rows := data.scored(data.test_rows).tolist())):
        return np.nan
    answers = likeliest(run, [*map(lines.question, rows)])
    return float(np.mean(np.equal(answers, [*map(lines.answer, rows)])))


def unknown_notes(task: TextTask, *beginnings: str) -> list[str]:
    read = tidied("".join(map(task.rows.asked, beginnings)))
    unknown = sorted(set(read) - {*task.alphabet, *task.tokens.rare})
    names = listed([*map(repr, unknown)])
    notes = [f"Not in the text, so read as no character at all: {names}."] if unknown else []
    if task.lines and any(len(task.rows.context(b)) > task.window for b in beginnings):
        notes.append("That is longer than any line of the text, so only its end is read.")
    return notes


class Word(NamedTuple):
    """A word of running text, or a whole line."""

    start: int
    end: int
    is_real: bool  # Is it in the text that the network learns from?


class Passage(NamedTuple):
    """What it wrote after a beginning."""

    beginning: str
    pieces: list[Piece]
    words: list[Word]  # Those that it finished.
    odds: Array | None = None  # Of the token that would come next.

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


def writing(
    run: Run, beginning: str, temperature: float, top_k: int = 0, tokens: int = SAMPLE_LENGTH
) -> Iterator[Passage | None]:
    """So many tokens at most, a few at a time, for another thread."""
    task, written, length, odds = task_of(run), list[Piece](), 0, None
    for piece in pieces(run, beginning, temperature, top_k):
        tokens -= piece.odds is not None
        if tokens < 0 or length >= SAMPLE_LENGTH:
            odds = piece.odds
            break
        written.append(piece)
        length += len(piece.text)
        if len(written) % 50 == 0:
            yield None
    beginning = task.rows.asked(beginning)
    words = words_of(task, beginning + "".join(piece.text for piece in written)) if written else []
    is_typed = task.questions and beginning  # The answer may be right, yet not be in the text.
    words = [w for w in words if w.end > len(beginning) and (w.is_real or not is_typed)]
    yield Passage(beginning, written, words, odds)


def words_of(task: TextTask, text: str) -> list[Word]:
    """But for the last, if the text ends in it. A script with no spaces has no words to count."""
    if not task.vocabulary:
        return []
    found = (m for m in task.word_pattern.finditer(text) if m.end() < len(text))
    return [Word(*match.span(), match[0].casefold() in task.vocabulary) for match in found]
