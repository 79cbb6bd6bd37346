"""Cutting a text into tokens: its characters, and what byte-pair encoding merges them into.

To find a merge, count the pairs of neighbouring tokens, and make the commonest pair a new token.
While that is done each token is held as one character of a string, so a merge is a `replace`.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from nnviz.engine.arrays import Integers
from nnviz.problems import LIMITS

RARE = "\ufffd"  # Stands for all the characters that the alphabet has no room for.
UNKNOWN = -1  # The number of a character that the text does not have, and of an empty step.
SIGNS = {" ": "␣", "\n": "↵", "\t": "⇥"}

# No token reaches beyond a word, with the space before it. Punctuation stands alone.
WORD = re.compile(r"(?s) ?[^\s!-/:-@]{1,24}|.")
MOST_WORDS = 20_000  # Pairs are counted in the commonest words only.
USUAL_MERGES = 300  # So many are found at once, and a smaller number takes the first of them.
BETWEEN, FIRST = "\0", 2  # In such a string: what parts the words, and the code of token 0.

Merge = tuple[int, int]


def visible(token: str) -> str:
    """How to name a token on screen, even if it leaves no ink of its own."""
    signs = (SIGNS.get(c, c if c.isprintable() else f"U+{ord(c):04X}") for c in token)
    is_mark = unicodedata.category(token[:1] or " ").startswith("M")  # An accent, or a vowel sign.
    return "◌" * is_mark + "".join(signs)


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4").astype(np.int64)


def characters_in(text: str) -> set[str]:
    """The same as `set(text)`, but many times sooner on a long one."""
    return {*map(chr, np.flatnonzero(np.bincount(code_points(text))))}


@dataclass(frozen=True)
class Tokens:
    """Each token has a number: first the characters, and then one for each merge."""

    alphabet: tuple[str, ...]
    rare: frozenset[str] = frozenset()  # The characters that it knows only as `RARE`.
    merges: tuple[Merge, ...] = ()

    @staticmethod
    def of_characters(text: str) -> "Tokens":
        characters, room = characters_in(text), LIMITS["neurons in a layer"]
        if len(characters) <= room:
            return Tokens(tuple(sorted(characters)))
        common = sorted(c for c, _ in Counter(text.replace(RARE, "")).most_common(room - 1))
        return Tokens((*common, RARE), frozenset(characters - {*common, RARE}))

    def merged(self, text: str, count: int) -> "Tokens":
        """With so many merges found on a text, or fewer if no pair is left that comes twice."""
        most = min(max(count, USUAL_MERGES), LIMITS["neurons in a layer"] - len(self.alphabet))
        return Tokens(self.alphabet, self.rare, _merges(self, text, most)[:count])

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """What each token spells."""
        texts = list(self.alphabet)
        for first, second in self.merges:
            texts.append(texts[first] + texts[second])
        return tuple(texts)

    @cached_property
    def lengths(self) -> Integers:
        """Each token's count of characters."""
        return np.array([len(text) for text in self.texts])

    @cached_property
    def _number_at(self) -> Integers:
        """For each code point, its character's number. The last stands for all the higher ones."""
        known = code_points("".join([*self.alphabet, *self.rare]))
        numbers = np.full(known.max(initial=0) + 2, UNKNOWN)
        numbers[known] = np.arange(len(known)).clip(0, len(self.alphabet) - 1)
        return numbers

    def _unmerged(self, text: str) -> Integers:
        return self._number_at.take(code_points(text), mode="clip")

    def coded(self, words: list[str]) -> str:
        """The words in one string, with a character for each token."""
        codes = (FIRST + self._unmerged(BETWEEN.join(words))).astype("<u2")
        codes[np.cumsum([len(word) + 1 for word in words[:-1]], dtype=int) - 1] = ord(BETWEEN)
        coded = codes.tobytes().decode("utf-16-le")
        for number, merge in enumerate(self.merges, len(self.alphabet)):
            coded = _with_merge(coded, merge, number)
        return coded

    def numbers_of(self, text: str) -> Integers:
        """The number of each token in a text, or `UNKNOWN`."""
        if not self.merges:
            return self._unmerged(text)
        words = _words(text)
        different = list(set(words))
        coded = dict(zip(different, self.coded(different).split(BETWEEN), strict=False))
        return _numbers("".join(map(coded.__getitem__, words)))

    def spelled(self, numbers: list[int]) -> list[str]:
        return [RARE if n == UNKNOWN else self.texts[n] for n in numbers]


def _words(text: str) -> list[str]:
    return [word[0] for word in WORD.finditer(text)]  # `findall` would keep Python's lock.


def _numbers(coded: str) -> Integers:
    return np.frombuffer(coded.encode("utf-16-le"), "<u2").astype(np.int64) - FIRST


def _with_merge(coded: str, merge: Merge, number: int) -> str:
    return coded.replace(chr(FIRST + merge[0]) + chr(FIRST + merge[1]), chr(FIRST + number))


@lru_cache(maxsize=2)
def _merges(characters: Tokens, text: str, most: int) -> tuple[Merge, ...]:
    words = dict(Counter(_words(text)).most_common(MOST_WORDS))
    coded, uses = characters.coded(list(words)), np.array(list(words.values()))
    merges = []
    for new in range(len(characters.alphabet), len(characters.alphabet) + most):
        numbers = _numbers(coded)
        places = np.flatnonzero((numbers[:-1] >= 0) & (numbers[1:] >= 0))
        word_at = np.cumsum(numbers < 0)
        counts = np.bincount(numbers[places] * new + numbers[places + 1], uses[word_at[places]], 1)
        if counts.max() < 2:
            break
        merges.append(divmod(int(counts.argmax()), new))
        coded = _with_merge(coded, merges[-1], new)
    return tuple(merges)
