"""Making new rows: start from noise, and follow the network's direction in straight steps."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnviz.data.dataset import Dataset
from nnviz.data.diffusion.task import DiffusionTask
from nnviz.data.labels import NO_CLASS, caseless
from nnviz.data.numbers import either
from nnviz.data.scaling import Scale, is_constant
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.insight.samples import sampled
from nnviz.problems import InputError, check_limit, listed

MOST_STEPS = 200
GUIDANCE = 2.0  # What a picture's class adds to the sums is added so many times more.
AT_ONCE = 300_000  # Numbers in one piece of work.


class Order(NamedTuple):
    """What is asked for. A larger size only adds samples after the same first ones."""

    size: int
    label: object = None  # None gives each class its share of the training rows.
    seed: int = 0
    steps: int | None = None


class Samples(NamedTuple):
    rows: Array  # In the user's units.
    classes: Integers


def task_of(run: Run) -> DiffusionTask:
    if not isinstance(task := run.setup.task, DiffusionTask):
        raise InputError(f"Only diffusion makes samples, and this is a {task.kind}.")
    return task


def scale_of(run: Run) -> Scale:
    return task_of(run).scale(run.setup.data.coding)


def usual_steps(task: DiffusionTask) -> int:
    return 10 if task.is_pictures else 30


def shown_count(task: DiffusionTask) -> int:
    return 20 if task.is_pictures else 600


@np.errstate(all="ignore")
def direction(run: Run, points: Array, t: float, classes: Integers, guided: bool = True) -> Array:
    """Which way the network sends each point at the time t. Both are in the noise's units."""
    task, coding = task_of(run), run.setup.data.coding
    sums, outputs = run.model.last_layer(task.inputs_at(points, t, classes, coding))
    if guided and task.is_pictures and task.classes:
        untold = task.inputs_at(points, t, np.full_like(classes, NO_CLASS), coding)
        sums += GUIDANCE * (sums - run.model.last_layer(untold)[0])
        outputs = run.setup.layers[-1].function.value(sums)
    if not task.learns_rows:
        return outputs
    guesses = coding.targets.undo(outputs.clip(0, 1) if task.is_pictures else outputs)
    return (scale_of(run).apply(guesses) - points) / (1 - t)


def path(run: Run, points: Array, classes: Integers, steps: int) -> Iterator[Array]:
    """The points at the start, and after each step."""
    yield points
    for step in range(steps):
        with np.errstate(all="ignore"):
            points = points + direction(run, points, step / steps, classes) / steps
        yield points


def start_of(run: Run, order: Order) -> tuple[Array, Integers, int]:
    """The noise, the classes and the steps that an order comes to."""
    task = task_of(run)
    steps = usual_steps(task) if order.steps is None else order.steps
    if not 1 <= steps <= MOST_STEPS:
        raise InputError(f"The number of steps should be from 1 to {MOST_STEPS}, not {steps}.")
    if order.size < 1:
        raise InputError("The count should be 1 or more.")
    check_limit(order.size * task.outputs, "table cells")
    noise = np.random.default_rng(order.seed).standard_normal((order.size, task.outputs))
    return noise, np.resize(_classes(run.setup.data, order.label), order.size), steps


def _classes(data: Dataset, label: object) -> Integers:
    task, names = data.task, [*map(str, data.task.classes)]
    if label is None:  # The training rows' classes, with each spread evenly among the others.
        classes, sizes = np.unique(task.class_numbers[data.train_rows], return_counts=True)
        places = np.concatenate([np.arange(size) / size for size in sizes])
        return np.asarray(classes.repeat(sizes)[places.argsort(kind="stable")])
    if not names:
        raise InputError(f"It learned rows with no labels, so it cannot be asked for {label!r}.")
    for form in str, caseless, either:
        if found := [k for k, name in enumerate(names) if form(name) == form(str(label))]:
            return np.array(found[:1])
    raise InputError(f"There is no class {label!r:.40}. There are {listed(names, 20)}.")


def samples(run: Run, order: Order) -> Samples:
    task, (points, classes, steps) = task_of(run), start_of(run, order)
    for part in np.array_split(np.arange(len(points)), 1 + points.size // AT_ONCE):
        points[part] = deque(path(run, points[part], classes[part], steps), maxlen=1)[0]
    if not np.isfinite(points).all():
        raise InputError("The network has blown up, and its samples are not numbers.")
    rows, known = scale_of(run).undo(points), task.inputs[run.setup.data.train_rows]
    if task.is_pictures:  # Only rounding takes a pixel past the ends.
        return Samples(rows.clip(known.min(), known.max()), classes)
    return Samples(np.where(is_constant(known), known[0], rows), classes)


def nearest(run: Run, points: Array) -> tuple[Integers, Array]:
    """The training row that is nearest to each point, and how far it is, in the noise's units."""
    task, scale, rows = task_of(run), scale_of(run), run.setup.data.train_rows
    found, least = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
    pieces = 1 + len(rows) * max(len(points), task.outputs) // AT_ONCE
    for part in np.array_split(rows, min(pieces, len(rows))):
        known = scale.apply(task.inputs[part])
        squares = (known**2).sum(axis=1) - 2 * points @ known.T  # But for the point's own.
        own = squares.min(axis=1)
        found = np.where(own < least, part[squares.argmin(axis=1)], found)
        least = np.fmin(own, least)
    return found, np.sqrt((least + (points**2).sum(axis=1)).clip(0))


def novelty(run: Run, distances: Array) -> float:
    """The samples' usual distance from a training row, as a share of a test row's. A copy has 0."""
    if not len(tests := sampled(run.setup.data.test_rows, 100)):
        return np.nan
    usual = np.median(nearest(run, scale_of(run).apply(task_of(run).inputs[tests]))[1])
    return float(np.median(distances) / usual) if usual > 1e-6 else np.nan


def _distances(run: Run, order: Order) -> Array:
    return nearest(run, scale_of(run).apply(samples(run, order).rows))[1]


def novelty_of(run: Run) -> float:
    """Of the samples that the window shows first."""
    return novelty(run, _distances(run, Order(shown_count(task_of(run)))))


def share_on_data(run: Run) -> float:
    """Of those samples, how many lie within a tenth of a standard deviation of a training row."""
    return float(np.mean(_distances(run, Order(shown_count(task_of(run)))) < 0.1))


def one_step_spread(run: Run) -> float:
    """How widely those samples are spread after one long step, as a share of the data's spread."""
    made = samples(run, Order(shown_count(task := task_of(run)), steps=1)).rows
    return float(made.std(axis=0).mean() / (task.inputs.std(axis=0).mean() or np.nan))


def picture_of_samples(run: Run) -> Array:
    """From 0 to 1, from the bottom left: one picture, or where the points crowd."""
    task = task_of(run)
    noise, classes, steps = start_of(run, Order(1 if task.is_pictures else 400, steps=10))
    points = np.nan_to_num([*path(run, noise, classes, steps)][-1])
    if task.is_pictures:
        return np.asarray(task.style.bytes_of(scale_of(run).undo(points))[0, ::-1].mean(2) / 255)
    counts = np.histogram2d(points[:, 1 % task.outputs], points[:, 0], 40, [(-2.5, 2.5)] * 2)[0]
    return np.asarray(counts.clip(0, 2) / 2)


class Journey(NamedTuple):
    """The whole way from noise to samples, in the user's units."""

    rows: Array  # (steps + 1) × samples × columns.
    classes: Integers
    nearest: Integers | None = None  # Each sample's training row, if that was asked.
    novelty: float = np.nan

    @property
    def steps(self) -> int:
        return len(self.rows) - 1

    def until(self, t: float) -> Array:
        """The steps before this time, and then where the samples are at it."""
        step = min(int(t * self.steps), self.steps - 1)
        before, after = self.rows[step : step + 2]
        now = before + (t * self.steps - step) * (after - before)
        return np.vstack([self.rows[: step + 1], now[None]])

    def guesses(self, sample: int) -> Array:
        """steps × columns: where each step would end, if it went straight on."""
        rows = self.rows[:, sample]
        return np.asarray(rows[:-1] + np.diff(rows, axis=0) * np.arange(self.steps, 0, -1)[:, None])


def journey(run: Run, order: Order, with_nearest: bool) -> Iterator[Journey | None]:
    """A job for a view, which yields after each step."""
    points, classes, steps = start_of(run, order)
    stops = []
    for stop in path(run, points, classes, steps):
        stops.append(np.nan_to_num(stop).clip(-1e3, 1e3))
        yield None
    made = Journey(scale_of(run).undo(np.array(stops)), classes)
    if with_nearest:
        rows, distances = nearest(run, stops[-1])
        made = made._replace(nearest=rows, novelty=novelty(run, distances))
    yield made
