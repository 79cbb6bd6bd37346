"""The part of an exported script that writes text, as `insight/writing.py` does."""

from nnviz.data.texts.task import TextTask
from nnviz.data.texts.tokens import WORD
from nnviz.export.script_cells import CellReading
from nnviz.insight.writing import SAMPLE_LENGTH, usual_temperature

ONE_HOT = "a = (x[:, :, None] == np.arange(len(ALPHABET))).reshape(len(x), -1)"
LAST_STEP = "a[:, -len(ALPHABET) :]"
LAST_OF_A_LINE = "a.reshape(*x.shape, -1)[np.arange(len(x)), (x >= 0).sum(axis=1) - 1]"

TOKENS = f'''\
def tokens(text):
    """The place of each of its tokens in the ALPHABET, or -1."""
    numbers = []
    for word in re.findall({WORD.pattern!r}, unicodedata.normalize("NFC", text)):
        parts = [ALPHABET[-1] if c in RARE else c for c in word]
        for first, second in MERGES:
            for k in range(len(parts) - 1):
                if parts[k : k + 2] == [ALPHABET[first], ALPHABET[second]]:
                    parts[k : k + 2] = [parts[k] + parts[k + 1]]
        numbers += [ALPHABET.index(part) if part in ALPHABET else -1 for part in parts]
    return numbers'''

OF_RUNNING_TEXT = """\
def context(beginning):
    return tokens(LEAD_IN + beginning)


def row(numbers):
    return ([-1] * len(INPUTS) + numbers)[-len(INPUTS) :]"""

OF_LINES = """\
def context(beginning):
    line = beginning.rpartition("\\n")[2].lstrip()
    if QUESTIONS and line:
        question, _, begun = line.partition("=")
        line = question.strip() + "=" + begun.lstrip()
    return [number for number in tokens(LEAD_IN + line) if number >= 0]


def row(numbers):
    return (numbers[-len(INPUTS) :] + [-1] * len(INPUTS))[: len(INPUTS)]"""

WRITE = '''\
def odds(beginning):
    """For each token of the ALPHABET, the chance that it comes next."""
    return predict(row(context(beginning)))[0]


def write(beginning="", length={length}, temperature={temperature}, seed={seed}):
    """What the network writes after a beginning. In a text of lines, it ends with the line."""
    dice, numbers, written = np.random.default_rng(seed), context(beginning), ""
    while len(written) < length:
        chances = predict(row(numbers))[0]
        if RARE:  # They share the last neuron, which is never written.
            chances[-1] = 0.0
        shares = (chances / chances.max()) ** (1 / max(temperature, 1e-9))
        numbers.append(int(np.argmax(shares / dice.exponential(size=len(shares)))))
        written += ALPHABET[numbers[-1]]
        if LINES and (written.endswith("\\n") or len(numbers) > len(INPUTS)):
            return written.rstrip("\\n")
    return written[:length]'''


def text_reading(task: TextTask, seed: int) -> CellReading:
    constants = (
        f"\nALPHABET = {list(task.tokens.texts)!r}  # An input is a token's place in this."
        f"\nMERGES = {list(task.tokens.merges)!r}"
        f"\nRARE = {''.join(sorted(task.tokens.rare))!r}"
        f"\nLEAD_IN = {task.rows.lead_in!r}  # It comes before a beginning."
        f"\nLINES, QUESTIONS = {task.lines}, {bool(task.questions)}"
    )
    write = WRITE.format(length=SAMPLE_LENGTH, temperature=usual_temperature(task), seed=seed)
    functions = TOKENS, OF_LINES if task.lines else OF_RUNNING_TEXT, write
    return CellReading("import re\nimport unicodedata\n\n", constants, functions)
