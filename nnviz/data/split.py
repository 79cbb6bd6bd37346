"""Which rows are trained on, which are used for choosing, and which are kept for the test.

The test must be new to the network. So each task says, in `to_split`, what must stay together
and what came later: as `Examples` or, if its rows overlap, as a `Stream`.
"""

from typing import NamedTuple

import numpy as np

from nnviz.data.texts.tokens import code_points
from nnviz.engine.arrays import Array, Integers, Mask

PARTS = "training", "validation", "test"
TRAINING, VALIDATION, TEST = range(len(PARTS))
UNUSED = -1  # A window of a text that lies across a border, or is a copy of earlier text.

FEWEST_ROWS_TO_SPLIT = 20
FEWEST_ROWS_TO_VALIDATE = 160
FEWEST_WINDOWS_TO_SPLIT = 2000  # A shorter text can only be learned by heart.
MOST_VALIDATED = 5000  # Characters. The rest of a long text is better spent on training.
COPIED = 50  # So many characters in a row do not come again by chance.


class Examples(NamedTuple):
    """Rows that can be dealt out. Each array has an item for each row."""

    leaders: Integers  # The first row of its group, which it follows into its part.
    how: str  # A few words on how the test is chosen.
    different: int  # How many of the rows are no copies.
    times: Array | None = None  # With these, the latest groups are the test.
    classes: Integers | None = None  # Otherwise each part gets the same share of each class.
    given: Array | None = None  # The user's own parts.
    usual_test: float = 0.25
    usual_validation: float = 0.2  # Of what the test leaves.
    overlap: bool = False  # Do neighbouring rows share their values?

    def parts(self, test: float | None, validation: float | None, seed: int) -> Integers:
        parts = np.full(len(self.leaders), TRAINING)
        if self.given is not None:
            parts = self.given.astype(np.int64)
            if TEST not in parts:
                parts[parts == VALIDATION] = TEST
            if VALIDATION in parts or TRAINING not in parts:
                return parts
        is_free = parts == TRAINING
        sizes = np.bincount(self.leaders[is_free], minlength=len(parts))
        order = self.in_order(seed)
        order = order[sizes[order] > 0]
        shares = self._shares(test, validation, sizes[order])
        piles = [order]
        if self.classes is not None and self.times is None:
            piles = [order[self.classes[order] == k] for k in np.unique(self.classes[order])]
        dealt = np.full(len(parts), TRAINING)
        for pile in piles:
            dealt[pile] = _dealt(sizes[pile], *shares)
        if self.different > len(order) and shares[0] and TEST not in dealt:
            for pile in piles:  # Its groups are few and large, but one can be spared.
                dealt[pile[:-1][:1]] = TEST
        return np.where(is_free, dealt[self.leaders], parts)

    def in_order(self, seed: int) -> Integers:
        """The leaders, shuffled, or with the group that begins last in front."""
        shuffled = np.random.default_rng(seed).permutation(len(self.leaders))
        order: Integers = shuffled[self.leaders[shuffled] == shuffled]
        if self.times is None:
            return order
        starts = np.full(len(self.leaders), np.inf)
        np.minimum.at(starts, self.leaders, self.times)
        return order[np.argsort(-starts[order], kind="stable")]

    def _shares(self, test: float | None, validation: float | None, sizes: Integers) -> list[float]:
        """Of the rows that are dealt out, for the test and for validation."""
        rows = min(self.different, sizes.sum())
        if self.given is not None:
            test = 0.0
        elif test is None:
            test = self.usual_test if rows >= FEWEST_ROWS_TO_SPLIT else 0.0
        if validation is None:
            has_enough = rows >= FEWEST_ROWS_TO_VALIDATE and len(sizes) >= FEWEST_ROWS_TO_SPLIT
            is_wanted = has_enough and (test > 0 or self.given is not None)
            validation = self.usual_validation * (1 - test) if is_wanted else 0.0
        return [test, validation]

    def words(self, parts: Integers) -> str:
        """How the test was chosen. They are empty if there is no test."""
        words = self.how if TEST in parts else ""
        known = np.isin(self.leaders[parts == TEST], self.leaders[parts == TRAINING]).sum()
        if known and self.times is None:  # Only the user's own parts can share a group.
            words += f", {known:,} with a copy in training"
        return words


def _dealt(sizes: Integers, test: float, validation: float) -> Integers:
    """The first groups go to the test, the next to validation, and the rest to training."""
    tested, validated = (round(share * sizes.sum()) for share in (test, validation))
    middles = sizes.cumsum() - sizes / 2
    parts = np.select([middles < tested, middles < tested + validated], [TEST, VALIDATION])
    parts[-1] = TRAINING  # At least one row is left to train on.
    return parts


class Stream(NamedTuple):
    """A text, whose rows are windows. It is cut in three, and no character is in two parts."""

    numbers: Integers  # One for each character.
    window: int
    tests_copies: bool
    lengths: Integers | None = None  # Of each token, if a window is not counted in characters.
    overlap: bool = True

    def borders(self, test: float | None, validation: float | None) -> tuple[int, int]:
        """The characters at which validation and the test begin."""
        count = len(self.numbers)
        usual = 0.1 if count - self.window >= FEWEST_WINDOWS_TO_SPLIT else 0.0
        test = usual if test is None else test
        if validation is None:
            most = usual if self.tests_copies else min(usual, MOST_VALIDATED / count)
            validation = min(most, (1 - test) / 4) if test else 0.0
        return round((1 - test - validation) * count), round((1 - test) * count)

    def parts(self, test: float | None, validation: float | None, seed: int) -> Integers:
        count, borders = len(self.numbers), self.borders(test, validation)
        firsts = np.arange(len(PARTS)).repeat(np.diff([0, *borders, count]).clip(0))[-count:]
        lasts = firsts.copy()
        if not self.tests_copies and COPIED <= borders[0] < count:
            lasts[_copied(self.numbers, borders)] = UNUSED
        if self.lengths is not None:
            ends = self.lengths.cumsum()
            firsts, lasts = firsts[ends - self.lengths], lasts[ends - 1]
        firsts, lasts = firsts[: -self.window], lasts[self.window :]
        return np.where(firsts == lasts, firsts, UNUSED)

    def words(self, parts: Integers) -> str:
        has_copies = int(np.count_nonzero(parts == UNUSED)) > 2 * self.window + 2
        if TEST not in parts:
            return "none, as the end is a copy of earlier text" if has_copies else ""
        return "the end of the text" + ", without what is copied from earlier" * has_copies


def copied_from(earlier: str, text: str) -> Mask:
    """For each character of a text: is it in a stretch that the earlier text has too?"""
    if min(len(earlier), len(text)) < COPIED:
        return np.zeros(len(text), dtype=bool)
    numbers = code_points(earlier + text)
    return _copied(numbers, (len(earlier), len(numbers)))[len(earlier) :]


def _copied(numbers: Integers, borders: tuple[int, int]) -> Mask:
    """For each character: is it in a stretch that an earlier part has too?"""
    hashes, length = numbers.astype(np.uint64), 1
    while length < COPIED:  # Each hash comes to stand for the stretch that starts at its place.
        step = min(length, COPIED - length)
        length += step
        hashes = hashes[:-step] * np.uint64(pow(1_000_003, length, 2**64)) + hashes[step:]
    is_copied = np.zeros(len(numbers), dtype=bool)
    for start, end in zip(borders, (borders[1], len(numbers)), strict=True):
        earlier, own = np.sort(hashes[: start - COPIED + 1]), hashes[start - COPIED + 1 : end]
        found, order = np.empty(len(own), bool), own.argsort()  # In order, they are found sooner.
        found[order] = earlier.take(earlier.searchsorted(own[order]), mode="clip") == own[order]
        if start < end:
            is_copied[start:end] = np.convolve(found, np.ones(COPIED))[COPIED - 1 :][: end - start]
    return is_copied
