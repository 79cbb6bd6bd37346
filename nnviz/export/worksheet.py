"""One update as an exercise in Markdown, with its answer key."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.engine.model import Model
from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer, Training
from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.kinds import why_not_worked
from nnviz.insight.worksheet.notation import DIGITS, KEY, PICTURE_KEY, Equation
from nnviz.insight.worksheet.pages import IN_TIME, Page, step_page
from nnviz.insight.worksheet.quantities import Quantities
from nnviz.insight.worksheet.recurrent import Lstm, Recurrent
from nnviz.insight.worksheet.update import StepKind, Worksheet, WorksheetStep, steps_of, time_steps
from nnviz.problems import InputError

MOST_WORKED = 24  # Of a step with more parts, so many are worked out. A table then has them all.


def exercise(run: Run, row: int = 0, thresholds: bool = False, digits: int = DIGITS) -> str:
    if reason := why_not_worked(run.setup):
        raise InputError(reason)
    maths = Equations(Worksheet(run, row), thresholds=thresholds, digits=digits)
    first, *steps = steps_of(run.setup)
    pages = [step_page(maths, step) for step in steps]
    blocks = [f"# {_text(run.about.title or 'Backpropagation')}: one update by hand"]
    blocks += [*_given(maths, step_page(maths, first)), "## Questions"]
    for number, page in enumerate(pages, 1):
        blocks += [f"### {number}. {page.title}", page.text, *map(_display, page.formulas)]
        asked = [f"${equation.left.name}$" for equation in page.equations(end=MOST_WORKED)]
        more = ["and so on"] if page.parts > MOST_WORKED else []
        blocks.append(f"Find {', '.join(asked + more)}.")
    blocks.append("## Answer key")
    for number, (step, page) in enumerate(zip(steps, pages, strict=True), 1):
        blocks += [f"### {number}. {page.title}", _listed(page.equations(end=MOST_WORKED))]
        if page.parts > MOST_WORKED:
            blocks += ["All of them:", _answers(maths, step)]
    return "\n\n".join(blocks) + "\n"


def _given(maths: Equations, inputs: Page) -> Iterator[str]:
    sheet, chosen = maths.sheet, maths.sheet.setup.training
    yield (
        f"Work one step of backpropagation on row {sheet.row + 1:,}, with the learning rate "
        f"η = {sheet.rate:.{max(maths.digits, DIGITS)}g} "
        f"and the {chosen.loss.replace('_', ' ')} loss. "
        f"The answers have {maths.digits} significant digits."
    )
    if penalties := about_penalties(chosen):
        yield penalties
    if chosen.clip:
        yield f"A gradient that is longer than {chosen.clip:g} is clipped to that length."
    yield from sheet.caveats()
    if maths.is_picture(-1):
        targets = inputs.equations(first=sheet.setup.sizes[0])
        yield from (KEY, PICTURE_KEY, "## Given", "The picture x, as the network sees it:")
        yield from (_maps(maths, sheet.a(-1), sheet.setup.data.shape), _listed(targets))
    else:
        yield from (KEY, "## Given", _listed(inputs.equations()))
    for k in range(len(sheet.setup.layers)):
        yield about_layer(maths, k)
        if sheet.model.has_parameters(k):
            yield _matrix(maths, sheet.model, k)
        if isinstance(formulas := maths.formulas(k), Recurrent):
            first = formulas.steps - time_steps(sheet.setup, k)[-1]
            yield f"At step {first:,} it starts from these numbers:"
            yield _listed(formulas.given(first))


def about_penalties(chosen: Training) -> str:
    if not (chosen.l1 or chosen.l2):
        return ""
    return f"The penalties are λ₁ = {chosen.l1:.{DIGITS}g} and λ₂ = {chosen.l2:.{DIGITS}g}."


def about_layer(maths: Quantities, k: int) -> str:
    sheet, layer = maths.sheet, maths.sheet.setup.layers[k]
    facts = _facts(layer, maths.thresholds)
    if layer.dropout:
        facts.append(f"dropout {layer.dropout:g}")
    absences = (sheet.absence(k, j) for j in range(sheet.setup.sizes[k + 1]))
    facts += [f"neuron {j + 1} {absence}" for j, absence in enumerate(absences) if absence]
    return f"Layer {k + 1}: {', '.join(facts)}."


def _facts(layer: Layer, thresholds: bool) -> list[str]:
    if layer.has("mode"):
        return [f"{layer.mode} pool", f"size {layer.size}"]
    facts = [] if layer.is_dense else [layer.kind]
    if layer.has("filters"):
        facts += [f"{key} {getattr(layer, key)}" for key in ("size", "stride", "padding")]
    facts.append(layer.activation.replace("_", " "))
    if layer.frozen:
        facts.append("frozen")
    return [*facts, f"{'thresholds' if thresholds else 'biases'} {layer.bias}"]


def _answers(maths: Equations, step: WorksheetStep) -> str:
    sheet, (kind, k, back) = maths.sheet, step
    if kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS):
        return _matrix(maths, sheet.gradient if kind is StepKind.GRADIENTS else sheet.updated, k)
    if kind in IN_TIME and isinstance(layer := maths.formulas(k), Recurrent):
        return _answers_in_time(layer, kind, layer.steps - back)
    name, values = {
        StepKind.SUMS: ("sum", sheet.z(k)),
        StepKind.ACTIVATIONS: ("output", sheet.a(k)),
        StepKind.DELTAS: ("delta", sheet.delta(k)),
        StepKind.NEW_ERROR: ("new output", sheet.new_outputs),
    }[kind]
    if maths.is_picture(k):
        return _maps(maths, values, sheet.setup.net.shapes[k + 1])
    return _table(maths, [name], values[:, None])


def _maps(maths: Quantities, values: Array, shape: Shape) -> str:
    """A table for each channel of a picture."""
    header, blocks = [f"column {n + 1}" for n in range(shape[1])], []
    for channel, numbers in enumerate(np.moveaxis(values.reshape(shape), -1, 0), 1):
        blocks += [f"Channel {channel}:", _table(maths, header, numbers, "row")]
    return "\n\n".join(blocks)


def _answers_in_time(layer: Recurrent, kind: StepKind, t: int) -> str:
    if kind is StepKind.SUMS:
        columns = {"sum": layer.sums(t)}
    elif kind is StepKind.ACTIVATIONS:
        names = [name for name in layer.sheet.steps(layer.k) if name not in ("sum", "gradient")]
        columns = {name: layer.values(name, t) for name in names}
    elif isinstance(layer, Lstm):
        columns = {"slope": layer.sheet.blame(layer.k)[-layer.layer.channels :]}
    else:
        columns = {"delta": layer.values("gradient", t)}
    return _table(layer.maths, [*columns], np.column_stack([*columns.values()]))


def _matrix(maths: Equations, model: Model, k: int) -> str:
    numbers, biases = model.table(k)
    header = model.column_names(k, [f"from {i + 1}" for i in range(maths.sheet.setup.sizes[k])])
    if maths.sheet.setup.layers[k].bias != "off":
        header.append("threshold" if maths.thresholds else "bias")
        numbers = np.column_stack([numbers, maths.sign(None) * biases])
    return _table(maths, header, numbers, "filter" if model.kernel_shape(k) else "neuron")


def _table(
    maths: Quantities, header: Sequence[str], numbers: Array, each_row: str = "neuron"
) -> str:
    rows = [[each_row, *header], ["---:"] * (len(header) + 1)]
    for neuron, values in enumerate((numbers + 0.0).tolist(), 1):
        rows.append(
            [str(neuron), *(f"{maths.by_hand(value):.{maths.digits}g}" for value in values)]
        )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _listed(equations: Iterable[Equation]) -> str:
    return "\n".join(
        f"- ${_one_line(e.worked)}$" + (f" ({_text(e.remark)})" if e.remark else "")
        for e in equations
    )


def _display(formula: str) -> str:
    return f"$$\n{_one_line(formula)}\n$$"


def _one_line(latex: str) -> str:
    """Markdown would take the backslash out of a thin space."""
    return " ".join(latex.replace(r"\,", " ").split())


def _text(text: str) -> str:
    """A user's words, with nothing left that Markdown would act on."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
