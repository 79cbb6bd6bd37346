"""The vectors that a network has learned for a text's tokens, and the groups to look for."""

import unicodedata

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.insight.borders import LARGEST
from nnviz.insight.writing import task_of

GROUPS = "vowels", "other letters", "digits", "longer tokens", "marks"
VOWELS = "aeiouyæøœı" + "αεηιουω" + "аеиоуыэюяіє"  # Latin, Greek and Cyrillic.


def has_embeddings(setup: Setup) -> bool:
    return setup.task.gives == "tokens" and setup.layers[0].has("positions")


def embeddings(run: Run) -> Array:
    """tokens × neurons."""
    return np.nan_to_num(run.model.weights(0).T).clip(-LARGEST, LARGEST)


def group_of(token: str) -> int:
    """Its place in `GROUPS`. The network is never told it."""
    is_vowel = len(token) == 1 and unicodedata.normalize("NFD", token.lower())[0] in VOWELS
    is_letter = len(token) == 1 and token.isalpha()
    return [is_vowel, is_letter, token.isdigit(), len(token) > 1, True].index(True)


def vowels_together(run: Run) -> float:
    """The share of the vowels whose nearest token is another vowel."""
    if not has_embeddings(run.setup):
        return np.nan
    spots, is_vowel = embeddings(run), np.array([*map(group_of, task_of(run).tokens.texts)]) == 0
    distances = np.linalg.norm(spots[is_vowel, None] - spots, axis=2)
    return float(is_vowel[distances.argsort()[:, 1]].sum() / max(is_vowel.sum(), 1))
