"""The rows as each layer sees them, with a grid on the inputs carried along.

A *stage* is a place on the way through the network: 0 is the input, 1 and 2 are the first layer's
sums and outputs, 3 and 4 the second's, and so on.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from nnviz.engine.arrays import Array, Integers, Mask
from nnviz.engine.layout import network_of
from nnviz.engine.model import SIGNALS_AT_ONCE, Model
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.insight.borders import MOST_BORDERED, Scores, tamed, tipping_output, tipping_sum, traced
from nnviz.insight.plane import Plane, is_drawable
from nnviz.insight.principal_components import plane_for
from nnviz.insight.samples import sampled
from nnviz.insight.solid import Solid

MOST_ROWS = 900
MOST_WORK = 300_000_000  # Rows × cost. A costly network is shown with fewer rows.
MOST_VALUES = 3_000_000  # Rows × the widest layer.
GRID_LINES, POINTS_A_LINE = 13, 37
BORDER_SIDE = 44  # The border is traced between so many points across, and as many up.


def has_space(setup: Setup) -> bool:
    """One input with a number for its answer is a curve, which Pieces shows better.

    What happens inside a recurrent network is shown by States, and in a transformer by Attention.
    """
    if setup.is_recurrent or len(setup.net.shapes[1]) == 2:
        return False
    task = setup.task
    has_plane = task.gives == "numbers" and bool(task.given_columns) and setup.sizes[0] > 1
    return len(setup.layers) > 1 and (has_plane or task.gives == "classes")


def stage_count(setup: Setup) -> int:
    return 2 * len(setup.layers) + 1


def code_stage(setup: Setup) -> int | None:
    """The outputs of an autoencoder's code, if that is two numbers."""
    levels = [level for level in range(1, len(setup.layers)) if setup.sizes[level] == 2]
    return 2 * levels[-1] if levels and setup.task.is_autoencoder else None


def telling_stage(setup: Setup) -> int:
    """An autoencoder's narrowest layer, or else what the last layer reads.

    Pretrained features are sorted before any training, which is the thing to see.
    """
    if setup.task.frozen_part:
        return 0
    if setup.task.is_autoencoder:
        return code_stage(setup) or 2 * (1 + int(np.argmin(setup.sizes[1:-1])))
    return stage_count(setup) - 3


def decoded(run: Run, stage: int, codes: Array) -> Array:
    """The answers (rows × outputs), in the user's units, if a layer's outputs were these."""
    setup, k = run.setup, stage // 2
    rest = network_of(setup.net.shapes[k], setup.layers[k:], setup.training.raw_sums)
    parameters = run.state.parameters[setup.net.layers[k].first_parameter :]
    return setup.data.coding.targets.undo(Model(rest, parameters).outputs(codes))


class Spots(NamedTuple):
    """Where things lie at one stage. Each is n × 2."""

    rows: Array
    grid: Array
    border: Array  # The border between the classes, as it was on the inputs.
    tried: Array  # The input that the user is trying, if there is one.


@dataclass(frozen=True, eq=False)
class Projection:
    """One stage, on a flat screen."""

    spots: Spots
    border_joins: Mask  # For each point of the border: does a line go on to the next?
    width: int  # How many numbers a row has here.
    directions: Array | None = None  # width × 2, if there are more than two.
    share: float = 1.0  # Of the rows' variance, how much is in sight.
    needed: int = 0  # How many of the directions are those that the last layer reads.
    scores: Scores | None = None  # On the screen, where the classes have straight borders.
    solid: Solid | None = None  # If a row has three numbers, so that it can be turned.

    @property
    def is_cut(self) -> bool:
        """Are its borders only where they cross the screen, so that a row may seem to be astray?"""
        return self.directions is not None and not self.needed


@dataclass(frozen=True, eq=False)
class Space:
    setup: Setup

    @cached_property
    def rows(self) -> Integers:
        setup = self.setup
        most = min(MOST_ROWS, MOST_WORK // setup.cost, MOST_VALUES // max(setup.sizes))
        return sampled(np.arange(len(setup.data.x)), max(most, 20))

    @cached_property
    def plane(self) -> Plane | None:
        """Of the inputs, if there are just two."""
        task = self.setup.task
        return Plane.through(task, (0, 1)) if is_drawable(task) and len(task.columns) == 2 else None

    @cached_property
    def grid(self) -> Array:
        """Rows like the task's own: the points of one line of the grid after another."""
        if not self.plane:
            return self.setup.task.inputs[:0]
        lines, along = np.mgrid[0 : 1 : GRID_LINES * 1j, 0 : 1 : POINTS_A_LINE * 1j]
        shares = np.column_stack([np.append(lines, along), np.append(along, lines)])
        return np.asarray(self.plane.bounds[:, 0] + shares * np.ptp(self.plane.bounds, axis=1))

    @cached_property
    def grid_joins(self) -> Mask:
        return np.asarray(np.arange(1, len(self.grid) + 1) % POINTS_A_LINE > 0)

    @property
    def work(self) -> int:
        """Of one look, in products."""
        points = len(self.rows) + len(self.grid) + (BORDER_SIDE**2 if self.plane else 0)
        return points * (self.setup.cost + 10 * sum(self.setup.sizes))

    @cached_property
    def _x(self) -> Array:
        data = self.setup.data
        return np.vstack([data.x[self.rows], data.encode(self.grid)])

    @cached_property
    def _like(self) -> Array:
        """The rows' places at the input. Other stages are turned to look as like it as they can."""
        x = self._x[: len(self.rows)]
        if self.plane or x.shape[1] < 3:
            return np.column_stack([x, np.linspace(-1, 1, len(x))])[:, :2]
        centred = x - x.mean(axis=0)
        directions = plane_for(centred, np.empty((x.shape[1], 0)), None, centred[:, :2])
        return np.asarray(centred @ directions)

    def projecting(
        self,
        run: Run,
        stages: Sequence[int],
        before: Mapping[int, Projection],
        faces_answer: bool = True,
        tried: Array | None = None,
    ) -> Iterator[dict[int, Projection] | None]:
        """A job that ends with a projection of each stage. They follow on from those `before`."""
        # Where the border is straight, tracing it would only find the same line.
        is_straight = len(stages) == 1 and self._scores(run, stages[0]) is not None
        border, joins = self._border(run, is_needed=not is_straight)
        others = border if tried is None else np.vstack([border, tried])
        x = np.vstack([self._x, self.setup.data.encode(others)])
        net, values = self.setup.net, cast(dict[int, list[Array]], {s: [] for s in stages})
        chunks = 1 + len(x) * (net.signal_count + net.scratch_count) // SIGNALS_AT_ONCE
        for chunk in np.array_split(x, min(chunks, len(x))):
            trace = run.model.trace(chunk)
            for stage, parts in values.items():
                signal = (trace.a, trace.z)[stage % 2][(stage - 1) // 2] if stage else chunk
                parts.append(tamed(signal))
            yield None
        yield {
            stage: self._projection(
                run, stage, x, np.vstack(parts), joins, before.get(stage), faces_answer
            )
            for stage, parts in values.items()
        }

    def _projection(
        self,
        run: Run,
        stage: int,
        x: Array,
        values: Array,
        joins: Mask,
        before: Projection | None,
        faces_answer: bool,
    ) -> Projection:
        count, scores = len(self.rows), self._scores(run, stage)
        ends = np.cumsum([count, len(self.grid), len(joins)])
        if stage == 0 and (self.plane or x.shape[1] < 3):
            values = self.setup.data.coding.inputs.undo(x)[:, :2]
        width = values.shape[1]
        if width < 3:
            spots = values if width == 2 else np.column_stack([values, self._heights(x)])
            flat = scores and scores.on_plane(np.zeros(width), np.eye(width, 2))
            return Projection(Spots(*np.split(spots, ends)), joins, width, scores=flat)
        middle = values[:count].mean(axis=0)
        centred = values[:count] - middle
        needed = self._read_directions(run, stage) if faces_answer else np.empty((width, 0))
        old = before.directions if before and before.width == width else None
        directions = plane_for(centred, needed, old, self._like)
        spots, total = values @ directions, np.vdot(centred, centred)
        share = float(count * spots[:count].var(axis=0).sum() / total) if total else 1.0
        flat = scores and scores.on_plane(middle - directions @ (middle @ directions), directions)
        parts = Spots(*np.split(spots, ends))
        solid = Solid(values, count + len(self.grid), directions, scores) if width == 3 else None
        return Projection(parts, joins, width, directions, share, needed.shape[1], flat, solid)

    def _heights(self, x: Array) -> Array:
        """One number gives no height, so the second input does, or else the row's own number."""
        if self.plane:
            return self.setup.data.coding.inputs.undo(x)[:, 1]
        return np.pad(self.rows + 1.0, (0, len(x) - len(self.rows)))

    def can_face_answer(self, stage: int) -> bool:
        """Are the few directions that decide the answer among many that could be shown?"""
        setup = self.setup
        is_read = stage == stage_count(setup) - 3 and setup.layers[-1].is_dense
        most = 3 if setup.task.gives == "classes" else 1
        return is_read and setup.sizes[-2] > 2 and setup.sizes[-1] <= most

    def _read_directions(self, run: Run, stage: int) -> Array:
        """width × 0, 1 or 2. Only the differences between the classes' sums decide a class."""
        width = self.setup.sizes[(stage + 1) // 2]
        if not self.can_face_answer(stage):
            return np.empty((width, 0))
        weights = tamed(run.model.weights(len(self.setup.layers) - 1))
        return weights.T if len(weights) == 1 else (weights[1:] - weights[0]).T

    def _scores(self, run: Run, stage: int) -> Scores | None:
        """The borders are straight from the last layer's inputs on."""
        setup, left = self.setup, stage_count(self.setup) - 1 - stage
        last, outputs = setup.layers[-1], setup.sizes[-1]
        if not self._has_borders or last.function.is_humped:
            return None
        if left == 2 and last.is_dense:
            return Scores(*map(tamed, Scores.of_last_layer(run.model, last.function)))
        if left < 2:
            tipping = tipping_sum if left and outputs == 1 else tipping_output
            return Scores.of(np.eye(outputs), np.zeros(outputs), tipping(last.function))
        return None

    @property
    def _has_borders(self) -> bool:
        return 0 < len(self.setup.task.classes) <= MOST_BORDERED

    def _border(self, run: Run, is_needed: bool) -> tuple[Array, Mask]:
        plane = self.plane if is_needed and self._has_borders else None
        return traced(run, plane, BORDER_SIDE) if plane else (self.grid[:0], np.empty(0, bool))
