"""What a network has learned, reduced to what fits in a thumbnail."""

from typing import NamedTuple

import numpy as np

from nnviz.data.tasks import SequenceTask
from nnviz.engine.arrays import Array, Integers
from nnviz.experiment.run import Run
from nnviz.insight.plane import Plane, is_drawable
from nnviz.insight.sampling import picture_of_samples
from nnviz.insight.scores import confusion_matrix
from nnviz.insight.writing import sample

WORK = 2_000_000  # Grid points × weights.
MOST_DOTS = 80


class MapSketch(NamedTuple):
    """Squares of colour, from the bottom left."""

    caption: str
    strengths: Array  # From 0 to 1.
    classes: Integers | None = None
    is_smooth: bool = True  # Or else its squares are those of a table.


class LineSketch(NamedTuple):
    """Rows of x and y, in a square from 0 to 1 that the line may leave."""

    caption: str
    dots: Array
    line: Array


class TextSketch(NamedTuple):
    caption: str
    text: str


Sketch = MapSketch | LineSketch | TextSketch


@np.errstate(all="ignore")
def sketch_of(run: Run) -> Sketch:
    task, answers = run.setup.task, run.answers
    if task.gives == "tokens":
        return TextSketch("The start of what it writes", sample(run, length=60))
    if task.gives == "samples":
        return MapSketch("What it makes", picture_of_samples(run), is_smooth=False)
    if isinstance(task, SequenceTask):
        count, horizon = len(task.values), run.about.horizon
        places = np.arange(count + horizon, dtype=float)
        said = np.append(answers.outputs[-MOST_DOTS:, 0], answers.forecast(horizon))
        shown = np.flatnonzero(~np.isnan(task.values))[-MOST_DOTS:]
        dots = places[shown], task.values[shown]
        line = np.append(places[task.places[-MOST_DOTS:]], places[count:]), said
        return _graph("The known values, the fit and the forecast", dots, line)
    if task.is_pictures and task.is_autoencoder:
        return _reconstruction(run)
    if not is_drawable(task):
        return _agreement(run)
    plane = Plane.through(task, tuple(range(len(task.columns))))
    side = int(np.clip(np.sqrt(WORK / run.setup.cost), 8, 40))
    grid = plane.grid(side)
    outputs = np.nan_to_num(answers.predict(grid))
    if task.gives == "classes":
        sure = answers.sureness(outputs).max(axis=1)
        lead = np.abs(2 * sure - 1) if task.outputs == 1 else sure
        classes = answers.class_numbers(outputs).reshape(-1, side)
        return MapSketch("The class given to each point", lead.reshape(-1, side), classes)
    targets = task.wanted[:, 0]
    if len(task.columns) == 2:
        shares = (outputs[:, 0] - targets.min()) / (np.ptp(targets) or 1.0)
        return MapSketch("The answer at each point", shares.clip(0, 1).reshape(-1, side))
    dots = task.inputs[:, 0], targets
    return _graph("The rows and the fitted curve", dots, (grid[:, 0], outputs[:, 0]))


def _reconstruction(run: Run) -> Sketch:
    data = run.setup.data
    original = data.task.inputs[data.judged_rows[:1]]
    shares = (run.answers.predict(original) - original.min()) / (np.ptp(original) or 1.0)
    grey = np.nan_to_num(shares).clip(0, 1).reshape(data.shape).mean(axis=2)
    return MapSketch("One picture, as it is reconstructed", grey[::-1], is_smooth=False)


def _agreement(run: Run) -> Sketch:
    task, answers = run.setup.task, run.answers
    if task.gives == "classes":
        counts = confusion_matrix(run, np.arange(len(task.inputs)))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        caption = "Actual class down, predicted across: a diagonal is perfect"
        return MapSketch(caption, shares[::-1], is_smooth=False)
    actual = task.wanted[:, 0]
    ends = np.array([actual.min(), actual.max()])
    dots = actual, answers.outputs[:, 0]
    return _graph("Predicted against actual: the line is perfect", dots, (ends, ends))


def _graph(caption: str, dots: tuple[Array, Array], line: tuple[Array, Array]) -> LineSketch:
    points, along = np.column_stack(dots), np.column_stack(line)
    points = points[:: 1 + (len(points) - 1) // MOST_DOTS]
    points = points[np.isfinite(points).all(axis=1)]
    both = np.nan_to_num(np.vstack([points, along]))
    low, high = both.min(axis=0), both.max(axis=0)
    if len(points) > 1 and (span := np.ptp(points[:, 1])):  # A wild line must not squash the data.
        low[1] = max(low[1], points[:, 1].min() - span / 2)
        high[1] = min(high[1], points[:, 1].max() + span / 2)
    unit = np.where(high > low, high - low, 1.0)
    return LineSketch(
        caption, *(np.nan_to_num((p - low) / unit).clip(-9, 9) for p in (points, along))
    )
