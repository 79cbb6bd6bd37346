"""Is a target just a sum or a product of a few inputs?"""

import numpy as np

from nnviz.engine.arrays import Array

MOST_TERMS, MOST_COLUMNS = 6, 100
EXACT, ROUGH = 0.005, 0.06  # What a formula leaves over, as a share of the target's spread.


def terms_of(inputs: Array, target: Array) -> list[int]:
    """The columns that make up the target, but for rounding. None do if it takes them all."""
    usable = np.flatnonzero(np.isnan(inputs).mean(axis=0) < 0.2)[:MOST_COLUMNS]
    is_whole = ~np.isnan(inputs[:, usable]).any(axis=1)
    x, t = inputs[is_whole][:, usable], target[is_whole]
    if len(t) < 3 * len(usable) + 10 or len(np.unique(t)) < 10:
        return []
    terms = usable[_summed(x, t, rounding=0.7 * np.diff(np.unique(t)).min())]
    if not len(terms) and t.min() > 0:  # A product is a sum of logarithms.
        is_positive = x.min(axis=0, initial=1) > 0
        terms = usable[is_positive][_summed(np.log(x[:, is_positive]), np.log(t), rounding=0)]
    return terms.tolist() if 1 < len(terms) <= min(MOST_TERMS, inputs.shape[1] - 1) else []


def _summed(x: Array, t: Array, rounding: float) -> list[int]:
    """Of all the columns, each in turn is dropped if the rest still add up to the target."""
    x, t = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-100), t - t.mean()
    products, with_target = x.T @ x, x.T @ t

    def add_up(terms: list[int]) -> bool:
        weights = np.linalg.lstsq(products[np.ix_(terms, terms)], with_target[terms])[0]
        left = t - x[:, terms] @ weights
        allowed = ROUGH if np.abs(left).max() < rounding else EXACT
        return bool(left.std() < allowed * t.std())

    terms = [*range(x.shape[1])]
    if not add_up(terms):
        return []
    for column in np.argsort(np.abs(with_target)).tolist():
        if add_up(fewer := [k for k in terms if k != column]):
            terms = fewer
    return terms
