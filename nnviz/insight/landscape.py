"""The error as a surface over a flat slice of weight space, and the path that training took."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import cast

import numpy as np
from contourpy import contour_generator

from nnviz.engine.arrays import Array, Integers
from nnviz.engine.training import BLOWN_UP
from nnviz.experiment import edits
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.experiment.trainer import Stop, Trainer, slices
from nnviz.insight.samples import sample_of

SIDES = 9, 17, 33, 65, 129  # Points along each side. Each grid has the last one's points in it.
ROUGH = 33  # Enough for a run that is on the move.
PATIENCE = 0.1  # Seconds after which a grid that is rougher still is better than none.
STINT = 0.0015  # Seconds between rests. A frame that had to share Python's lock all along is late.
WORK_A_POINT = 4_000_000  # Rows × weights. Beyond it the error is taken over a sample of rows.
WAYPOINTS = 200
PATH_BYTES = 16_000_000
CONTOURS = 14
RACE_POINTS = 40  # Of each path in a race, so many choose the axes.
RACE_REACH = 3  # A run that goes this many times as far as the middle one leaves the map.


@dataclass(frozen=True, eq=False)
class WeightPath:
    """The parameters at some of a run's epochs, for as long as it has its present shape."""

    epochs: Array
    points: Array  # A row for each epoch.
    detailed_for: object = None  # The `course` of which no more detail is to be had.


def course(run: Run) -> object:
    """Equal for all the epochs of one shape, until the run is changed or trained further."""
    return run.keyframes[0], run.events, run.shape_span


def known_path(run: Run) -> WeightPath:
    """As much of the path as can be had without training."""
    first, last = run.shape_span
    history, most = run.history.until(last).after(first), _most_waypoints(run)
    points = {s.epoch: s.parameters for s in run.known_states() if first <= s.epoch <= last}
    if is_traced := len(history.traced) == len(run.state.parameters):
        picks = np.unique(np.linspace(0, len(history.epochs) - 1, 5 * most).astype(int))
        picks = picks[: len(history.epochs)]
        points = {first: points[first]} | dict(
            zip(history.epochs[picks], history.traces(picks), strict=True)
        )
    points.setdefault(run.epoch, run.state.parameters)
    return _path(points, course(run) if is_traced else None)


def replayed_path(run: Run) -> Generator[None, None, WeightPath]:
    """The path in detail, above all early on, where it bends most. Gaps are trained again."""
    first, last = run.shape_span
    shares = np.linspace(0, 1, _most_waypoints(run)) ** 3
    wanted = np.unique(first + ((last - first) * shares).astype(int))
    points = {state.epoch: state.parameters for state in run.known_states() if state.epoch == first}
    for before, epoch in pairwise(wanted.tolist()):
        run = run.on_the_way_to(epoch)
        if run.epoch <= before or epoch == last:
            for run in slices(run, Stop(epoch)):  # noqa: B007, B020
                yield
        points[run.epoch] = run.state.parameters
    return _path(points, course(run))


def _most_waypoints(run: Run) -> int:
    return min(max(PATH_BYTES // run.state.parameters.nbytes, 3), WAYPOINTS)


def _path(points: dict[int, Array], detailed_for: object) -> WeightPath:
    epochs = sorted(points)
    return WeightPath(np.array(epochs, float), np.array([points[e] for e in epochs]), detailed_for)


def free_places(setup: Setup) -> Integers:
    """Every parameter but the biases that are switched off."""
    return np.flatnonzero(setup.without_absent_biases(np.ones(setup.net.parameter_count)))


@dataclass(frozen=True, eq=False)
class Frame:
    """Two directions in weight space, of length 1 and at right angles, and how far to look."""

    directions: Array  # 2 × parameters.
    zero: Array  # Where along each direction its axis has 0.
    bounds: Array  # Each axis's least and greatest value.

    @staticmethod
    def around(points: Array, directions: Array, zero: Array, least: float = 2.0) -> "Frame":
        """It reaches at least so far on each side of its middle."""
        spots = points @ directions.T - zero
        middle, spans = (spots.max(axis=0) + spots.min(axis=0)) / 2, np.ptp(spots, axis=0)
        least = max(least, 0.4 * spans.max(), 1e-6 * np.abs(middle).max())
        halves = np.maximum(0.75 * spans, least)
        return Frame(directions, zero, middle[:, None] + np.outer(halves, (-1, 1)))

    @staticmethod
    def of_weights(points: Array, places: tuple[int, int]) -> "Frame":
        directions = np.zeros((2, points.shape[1]))
        directions[(0, 1), places] = 1.0
        return Frame.around(points, directions, np.zeros(2))

    @staticmethod
    def of_path(points: Array, free: Integers) -> "Frame":
        """The path's two principal components, measured from its start."""
        moves = (points - points.mean(axis=0))[:, free]
        # A path too short to have two directions gets random ones, which are too faint to count.
        faint = 1e-9 * (np.abs(moves).max() or 1.0)
        spare = faint * np.random.default_rng(0).normal(size=(2, len(free)))
        directions = np.zeros((2, points.shape[1]))
        directions[:, free] = np.linalg.svd(np.vstack([moves, spare]), full_matrices=False).Vh[:2]
        directions[directions[:, free] @ moves[0] > 0] *= -1  # It sets off up and to the right.
        return Frame.around(points, directions, directions @ points[0])

    def spots(self, points: Array) -> Array:
        """Where parameters fall on the two axes."""
        return points @ self.directions.T - self.zero

    def holds(self, points: Array) -> bool:
        spots = self.spots(points)
        return bool(((self.bounds[:, 0] <= spots) & (spots <= self.bounds[:, 1])).all())

    def share(self, points: Array) -> float:
        """How much of a path's variance lies in this plane; NaN if it has not moved."""
        total = (points - points[0]).var(axis=0).sum()
        return float(self.spots(points).var(axis=0).sum() / total) if total else np.nan

    def moved(self, parameters: Array, spot: Array) -> Array:
        """The parameters, moved within the plane to a spot."""
        return np.asarray(parameters + (spot - self.spots(parameters)) @ self.directions)


def started_from(run: Run, frame: Frame, spot: Array) -> Run:
    """The run with its weights set by hand to those of a spot on the map."""
    places = np.flatnonzero(frame.directions.any(axis=0))
    return edits.with_parameters(run, places, frame.moved(run.state.parameters, spot)[places])


@dataclass(frozen=True, eq=False)
class Landscape:
    """The training error on the plane that goes through the run's current weights."""

    run: Run
    frame: Frame
    path: WeightPath
    errors: Array  # [up, across], from bound to bound.
    rows: int  # How many training rows it was measured on.
    rivals: Sequence[WeightPath] = ()  # The paths of other runs with the same shape.

    @cached_property
    def trail(self) -> Array:
        return self.frame.spots(self.path.points)

    @cached_property
    def share(self) -> float:
        return self.frame.share(self.path.points)

    @cached_property
    def depths(self) -> Array:
        """From 0 at the highest error to 1 at the lowest, on a log scale."""
        floor = self.errors.min(where=self.errors > 0, initial=BLOWN_UP)
        heights = np.log(np.maximum(self.errors, floor / 2))
        return np.asarray((heights.max() - heights) / max(np.ptp(heights), 1e-9))

    @cached_property
    def contours(self) -> Array:
        """Points along lines of equal error, with a row of NaN between one line and the next."""
        x, y = (np.linspace(low, high, len(self.errors)) for low, high in self.frame.bounds)
        tracer = contour_generator(x, y, self.depths, line_type="Separate")
        levels = cast(list[list[Array]], tracer.multi_lines((np.arange(CONTOURS) + 0.5) / CONTOURS))
        gap = np.full((1, 2), np.nan)
        return np.vstack([gap, *(np.vstack([line, gap]) for lines in levels for line in lines)])

    def nearest(self, spot: Array) -> tuple[Array, float]:
        """The measured spot that is nearest to this one, and its error."""
        (low, high), last = self.frame.bounds.T, len(self.errors) - 1
        across, up = steps = ((spot - low) / (high - low) * last).round().clip(0, last).astype(int)
        return low + steps / last * (high - low), float(self.errors[up, across])


def survey(
    run: Run,
    places: tuple[int, int] | None = None,
    rough: bool = False,
    frame: Frame | None = None,
    path: WeightPath | None = None,
    rivals: Sequence[Run] = (),
    rival_paths: Sequence[WeightPath] = (),
) -> Iterator[Landscape | None]:
    """Ever sharper landscapes, over two parameters or else over the runs' main directions.

    An earlier `frame` is kept while it shows the paths well, and a path while it is a run's own.
    """
    runs, kept = [run, *rivals], {old.detailed_for: old for old in (path, *rival_paths) if old}
    paths = [kept.get(course(each)) or known_path(each) for each in runs]
    if rough or any(path.detailed_for is None for path in paths):
        yield from _sharpened(run, _framed(run, paths, places, frame), paths, ROUGH)
    if not rough:
        detailed = []
        for each, known in zip(runs, paths, strict=True):
            detailed.append(known if known.detailed_for else (yield from replayed_path(each)))
        is_cheap = len(run.setup.data.train_rows) * run.setup.cost < WORK_A_POINT / 10
        finest = SIDES[-1] if is_cheap else SIDES[-2]
        yield from _sharpened(run, _framed(run, detailed, places, frame), detailed, finest)


def _framed(
    run: Run, paths: list[WeightPath], places: tuple[int, int] | None, old: Frame | None
) -> Frame:
    is_race, now = len(paths) > 1, run.state.parameters
    points = _race_points(paths) if is_race else paths[0].points
    new = (
        Frame.of_weights(points, places)
        if places
        else Frame.of_path(points, free_places(run.setup))
    )
    # Weights that were only just set by hand are not yet on the path.
    around = partial(Frame.around, np.vstack([points, now]), least=0.5 if is_race else 2.0)
    if is_race or not new.holds(now):
        new = around(new.directions, new.zero)
    if old is None or old.share(points) < 0.8 * new.share(points):
        return new
    if old.holds(points) and old.holds(now):
        return old
    return around(old.directions, old.zero) if is_race else new


def _race_points(paths: list[WeightPath]) -> Array:
    """As many from each path. A run that blows up must not shrink the others to a dot."""
    count = min(max(len(path.points) for path in paths), RACE_POINTS)  # A large network has few.
    picks = (np.linspace(0, len(path.points) - 1, count).astype(int) for path in paths)
    points = np.array([path.points[some] for path, some in zip(paths, picks, strict=True)])
    distances = np.linalg.norm(points - points[:, :1], axis=2)
    moves = np.sort(distances.max(axis=1))
    moves = moves[moves > 0]
    middle = moves[(len(moves) - 1) // 2] if len(moves) else 0.0
    is_near = distances <= RACE_REACH * max(middle, distances[0].max(), 2.0)
    return np.asarray(points[is_near])


def _sharpened(
    run: Run, frame: Frame, paths: list[WeightPath], finest: int
) -> Iterator[Landscape | None]:
    trainer, examples = Trainer(run), sample_of(run.setup, WORK_A_POINT)
    corner = frame.moved(run.state.parameters, frame.bounds[:, 0])
    across, up = frame.directions * np.ptp(frame.bounds, axis=1)[:, None]
    errors = np.full((SIDES[0] // 2 + 1,) * 2, np.nan)
    began = rested = time.perf_counter()
    for side in SIDES[: SIDES.index(finest) + 1]:
        coarser, errors = errors, np.full((side, side), np.nan)
        errors[::2, ::2] = coarser
        for j, i in np.argwhere(np.isnan(errors)).tolist():
            parameters = corner + i / (side - 1) * across + j / (side - 1) * up
            errors[j, i] = trainer.error_with(parameters, examples)
            if time.perf_counter() - rested > STINT:
                yield None
                rested = time.perf_counter()
        errors = np.nan_to_num(errors, nan=BLOWN_UP).clip(0, BLOWN_UP)
        if side >= ROUGH or time.perf_counter() - began > PATIENCE:
            landscape = Landscape(run, frame, paths[0], errors, len(examples.train_rows), paths[1:])
            _ = landscape.trail, landscape.share, landscape.contours  # Kept, for the view to find.
            yield landscape
