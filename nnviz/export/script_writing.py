"""The part of an exported script that writes text, as `insight/writing.py` does."""

from nnviz.data.texts.task import TextTask
from nnviz.insight.writing import SAMPLE_LENGTH, USUAL_TEMPERATURE

ONE_HOT = "a = (x[:, :, None] == np.arange(len(ALPHABET))).reshape(len(x), -1)"

ODDS = '''\
def odds(beginning):
    """For each character of the ALPHABET, the chance that it comes next."""
    window = (LEAD_IN + unicodedata.normalize("NFC", beginning))[-len(INPUTS) :]
    return predict([ALPHABET.find(ALPHABET[-1] if c in RARE else c) for c in window])[0]'''

WRITE = '''\
def write(beginning="", length={length}, temperature={temperature}, seed={seed}):
    """What the network writes after a beginning."""
    dice, written = np.random.default_rng(seed), ""
    for _ in range(length):
        chances = odds(beginning + written)
        if RARE:  # They share the last neuron, which is never written.
            chances[-1] = 0.0
        shares = (chances / chances.max()) ** (1 / max(temperature, 1e-9))
        written += ALPHABET[np.argmax(shares / dice.exponential(size=len(shares)))]
    return written'''


def text_constants(task: TextTask) -> str:
    return (
        f"\nALPHABET = {''.join(task.alphabet)!r}  # An input is a character's place in this."
        f"\nRARE = {''.join(sorted(task.rare_characters))!r}"
        f"\nLEAD_IN = {task.lead_in!r}  # It fills the window before a short beginning."
    )


def text_functions(seed: int) -> list[str]:
    return [ODDS, WRITE.format(length=SAMPLE_LENGTH, temperature=USUAL_TEMPERATURE, seed=seed)]
