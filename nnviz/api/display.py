"""How a run shows itself: a few lines of text and, in a notebook, its error curve."""

import math
from collections.abc import Iterator
from html import escape

import numpy as np

from nnviz.data.split import PARTS
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.insight.records import error_history
from nnviz.insight.writing import exact_accuracy
from nnviz.problems import listed

# Each curve's key in the history, its name, and a colour for light and dark pages alike.
CURVES = (
    ("train_error", "training", "#8b6cf0"),
    ("validation_error", "validation", "#b89200"),
    ("test_error", "test", "#12a38f"),
)
WIDTH, HEIGHT = 520, 250
LEFT, RIGHT, TOP, BOTTOM = 64, 490, 30, 205  # The edges of the plot within the picture.
MOST_POINTS = 400


def blew_up(run: Run) -> str:
    return f"The error blew up after epoch {run.epoch:,}. Try a smaller learning rate."


def text(run: Run) -> str:
    data, task, answers = run.setup.data, run.setup.task, run.answers
    title = f"Run {run.about.title!r}" if run.about.title else "Run"
    parts = {name: np.flatnonzero(data.parts == part) for part, name in enumerate(PARTS)}
    errors = [f"{name} {answers.error(rows):.3g}" for name, rows in parts.items() if len(rows)]
    lines = [
        f"{title}: {task.kind}, epoch {run.epoch:,}",
        f"rows      {len(task.inputs):,}",
        f"sizes     {listed(run.setup.sizes, 12)}",
        f"error     {listed(errors)}",
    ]
    if task.gives in ("classes", "tokens"):
        shares = [f"{name} {answers.accuracy(r):.1%}" for name, r in parts.items() if len(r)]
        lines.append(f"accuracy  {listed(shares)}")
    if (scoring := run.setup.text_scoring) and len(data.test_rows):
        if run.setup.training.loss == "cross_entropy":
            lines.append(f"baseline  counting pairs gets an error of {scoring.baseline_error:.3g}")
        if scoring.task.questions:
            lines.append(f"exact     test {exact_accuracy(run):.1%}")
    if data.test_words:
        lines.append(f"test      {data.test_words}")
    notes = [*data.notes(), blew_up(run)] if run.diverged else data.notes()
    return "\n".join([*lines, *(f"Note: {note}" for note in notes)])


def html(run: Run) -> str:
    # A notebook typesets what stands between dollar signs, but not inside <pre>.
    return f"<div><pre>{escape(text(run))}</pre>{_picture(run)}</div>"


def _picture(run: Run) -> str:
    """The errors on a logarithmic scale, as SVG. It is empty until there is a curve to draw."""
    history = error_history(run)
    epochs = history["epoch"]
    errors = np.array([history[key] for key, _, _ in CURVES])
    positive = errors[np.isfinite(errors) & (errors > 0)]
    if len(epochs) < 2 or not len(positive):
        return ""
    low = math.floor(math.log10(positive.min()))
    high = max(math.ceil(math.log10(positive.max())), low + 1)

    def height_of(powers: Array) -> Array:
        return BOTTOM - (powers - low) / (high - low) * (BOTTOM - TOP)

    powers = np.arange(low, high + 1, math.ceil((high - low) / 5), dtype=float)
    shapes = [*_axes(run.epoch, powers, height_of(powers))]
    picked = np.unique(np.linspace(0, len(epochs) - 1, MOST_POINTS).round().astype(int))
    across = LEFT + epochs[picked] / run.epoch * (RIGHT - LEFT)
    measured = [k for k in range(len(CURVES)) if not np.isnan(errors[k]).all()]
    for place, k in enumerate(measured):
        _, name, colour = CURVES[k]
        down = height_of(np.log10(errors[k, picked].clip(positive.min(), positive.max())))
        points = (f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True) if y == y)
        shapes += [
            f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}"/>',
            f'<text x="{LEFT + 100 * place}" y="16" fill="{colour}">— {name}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" role="img" '
        'aria-label="The error at each epoch" fill="currentColor" stroke-width="1.5" '
        f'font-family="sans-serif" font-size="12">{"".join(shapes)}</svg>'
    )


def _axes(last_epoch: int, powers: Array, heights: Array) -> Iterator[str]:
    for power, y in zip(powers.tolist(), heights.tolist(), strict=True):
        yield f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="currentColor" opacity="0.15"/>'
        yield f'<text x="{LEFT - 6}" y="{y + 4:.1f}" text-anchor="end">{10.0**power:g}</text>'
    for epoch in sorted({0, last_epoch // 2, last_epoch}):
        x = LEFT + epoch / last_epoch * (RIGHT - LEFT)
        yield f'<text x="{x:.1f}" y="{BOTTOM + 18}" text-anchor="middle">{epoch:,}</text>'
    yield f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 8}" text-anchor="middle">epoch</text>'
    turned = f"translate(12 {(TOP + BOTTOM) / 2}) rotate(-90)"
    yield f'<text transform="{turned}" text-anchor="middle">error</text>'
