"""Principal components that hold still, for looking at rows of many numbers on a flat screen."""

import numpy as np

from nnviz.engine.arrays import Array

GOOD_ENOUGH = 0.98  # Directions stay until they show less than this share of what the best do.
NARROW = 32  # The directions of wider rows are found by power iteration, which is then quicker.
SPARE = 8  # Directions that are searched beside those wanted. With more, fewer rounds are needed.
ROUNDS = 3
TURNS = np.linspace(0, 1, 41)[:, None, None] ** 2  # Shares of the way to the best directions.


def orthonormal(directions: Array) -> Array:
    """The nearest columns that have length 1 and are at right angles."""
    u, _, vh = np.linalg.svd(directions, full_matrices=False)
    return np.asarray(u @ vh)


def turned_to(directions: Array, others: Array) -> Array:
    """The same line or plane, with its axes as near to the others as they can be."""
    return directions @ orthonormal(directions.T @ others)


def principal(centred: Array, count: int, guess: Array) -> Array:
    """The directions (width × count) in which the rows vary most."""
    if len(guess) <= NARROW:
        return np.asarray(np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :count])
    basis = np.hstack([guess, np.random.default_rng(0).normal(size=(len(guess), SPARE))])
    for _ in range(ROUNDS):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    spots = centred @ basis
    return np.asarray(basis @ np.linalg.eigh(spots.T @ spots).eigenvectors[:, ::-1][:, :count])


def steady_principal(centred: Array, old: Array) -> Array:
    """The old directions (width × count), turned no further than needed to be about the best.

    Fresh principal components would flip their signs, and swap whenever two are about as strong.
    """
    count = old.shape[1]
    best = principal(centred, count, old)
    if np.sum((centred @ old) ** 2) >= GOOD_ENOUGH * np.sum((centred @ best) ** 2):
        return old
    basis, mix = np.linalg.qr(np.hstack([old, turned_to(best, old)]))  # The candidates lie in it.
    candidates = orthonormal((1 - TURNS) * mix[:, :count] + TURNS * mix[:, count:])
    spots = centred @ basis
    shown = (candidates * (spots.T @ spots @ candidates)).sum(axis=(1, 2))
    return np.asarray(basis @ candidates[np.argmax(shown >= GOOD_ENOUGH * shown[-1])])


def plane_for(centred: Array, needed: Array, old: Array | None, like: Array) -> Array:
    """Two directions (width × 2) that span the `needed` ones, of which there are up to two.

    Any room left goes to principal components. The plane follows the `old` one. With none, it is
    turned so that the rows lie as nearly as they can as in `like` (rows × 2).
    """
    guess = orthonormal(centred.T @ like) if old is None else old
    if needed.shape[1] == 2:
        return turned_to(orthonormal(needed), guess)
    if needed.shape[1] == 0:
        start = turned_to(principal(centred, 2, guess), guess) if old is None else old
        return steady_principal(centred, start)
    across, up = np.linalg.qr(np.hstack([needed, guess[:, 1:]])).Q.T[:, :, None]
    across = orthonormal(needed) if needed.any() else across
    up = turned_to(up, guess[:, 1:])
    rest = centred - centred @ across @ across.T
    up = turned_to(principal(rest, 1, up), up) if old is None else steady_principal(rest, up)
    # If the rows vary in no other direction, `up` is arbitrary, and must be set upright again.
    upright = np.linalg.qr(np.hstack([across, up])).Q[:, 1:]
    return np.hstack([across, turned_to(upright, up)])
