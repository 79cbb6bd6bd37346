"""A worksheet's pages: one for each step, and a close-up of any neuron or weight."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nnviz.insight.worksheet.equations import Equations
from nnviz.insight.worksheet.notation import MOST_TERMS, PICTURE_KEY, Equation
from nnviz.insight.worksheet.recurrent import Recurrent
from nnviz.insight.worksheet.update import StepKind, WorksheetStep, time_steps

IN_TIME = StepKind.SUMS, StepKind.ACTIVATIONS, StepKind.DELTAS


class Page(NamedTuple):
    """Its parts are made when they are asked for, since a wide layer has a million."""

    title: str
    text: str
    formulas: list[str]
    parts: int
    part: Callable[[int], list[Equation]]

    def equations(self, first: int = 0, end: int | None = None) -> Iterator[Equation]:
        for number in range(self.parts)[first:end]:
            yield from self.part(number)


def step_page(maths: Equations, step: WorksheetStep) -> Page:
    kind, k, setup = step.kind, step.k, maths.sheet.setup
    if kind in IN_TIME and isinstance(layer := maths.formulas(k), Recurrent):
        return _time_page(maths, layer, step)
    inputs, neurons = setup.sizes[max(k, 0)], setup.sizes[k + 1]
    model, owned = maths.sheet.model, 1  # How many parameters each neuron has.
    if kind in (StepKind.GRADIENTS, StepKind.NEW_WEIGHTS):
        owned = len(model.sources(k, 0)) + (0 if setup.layers[k].bias == "off" else 1)
        neurons = model.biases(k).size  # Shared parameters are shown once.

    def parameter(n: int) -> tuple[int, int | None]:
        """The neuron and source of the layer's nth parameter. Each bias follows its weights."""
        j, column = divmod(n, owned)
        sources = model.sources(k, j)
        return j, sources[column] if column < len(sources) else None

    order = maths.sheet.order(k) if kind in IN_TIME else ()

    def part(n: int) -> list[Equation]:
        match kind:
            case StepKind.INPUTS:
                return [maths.for_input(n) if n < inputs else maths.for_target(n - inputs)]
            case StepKind.SUMS:
                return maths.for_sums(k, order[n])
            case StepKind.ACTIVATIONS:
                return [maths.for_activation(k, order[n])]
            case StepKind.ERROR:
                return [maths.for_error()]
            case StepKind.DELTAS:
                return [*maths.before_blame(k, order[n]), *maths.for_delta(k, order[n])]
            case StepKind.GRADIENTS:
                return [maths.for_gradient(k, *parameter(n))]
            case StepKind.NEW_WEIGHTS:
                return [maths.for_new_parameter(k, *parameter(n))]
            case StepKind.NEW_ERROR:
                return [
                    maths.for_error(is_new=True) if n == 0 else Equation(maths.new_output(n - 1))
                ]

    # How many parts there are, and which of them show all the formulas.
    active = [j for j in range(setup.sizes[k + 1]) if k >= 0 and not maths.sheet.absence(k, j)]
    parts, typical = {
        StepKind.INPUTS: (inputs + setup.sizes[-1], [0]),
        StepKind.ERROR: (1, [0]),
        StepKind.GRADIENTS: (neurons * owned, [0, owned - 1]),
        StepKind.NEW_WEIGHTS: (neurons * owned, [0, owned - 1]),
        StepKind.NEW_ERROR: (neurons + 1, [0]),
    }.get(kind, (neurons, sorted({0, *active[:1]})))
    if kind is StepKind.GRADIENTS and model.is_recurrent(k):
        typical.insert(1, model.net.layers[k].input_channels)  # The first of its weights u.
    formulas = _formulas([equation for n in typical for equation in reversed(part(n))])
    return Page(_title(maths, step), _text(maths, step), formulas, parts, part)


def _time_page(maths: Equations, layer: Recurrent, step: WorksheetStep) -> Page:
    """A recurrent layer's sums, states or deltas, at one step in time."""
    k, t = step.k, layer.steps - step.back

    def deltas(j: int) -> list[Equation]:
        if (place := layer.output_at(t, j)) is None:
            return layer.for_delta(t, j, [])
        shared = maths.before_blame(k, place)
        if not maths.sheet.setup.layers[k].has("activation"):
            return [*shared, maths.for_blame(k, place)]
        return [*shared, *layer.for_delta(t, j, maths.for_delta(k, place))]

    def states(j: int) -> list[Equation]:
        found, place = layer.for_state(t, j), layer.output_at(t, j)
        if place is None or not maths.sheet.setup.layers[k].dropout:
            return found
        return [*found, maths.for_handing_on(k, place, found[-1].left)]

    parts = layer.layer.channels
    part: Callable[[int], list[Equation]]
    if step.kind is StepKind.SUMS:
        name, text, part = "Sums", layer.about_sums, lambda j: [layer.for_sum(t, j)]
        parts = maths.sheet.model.biases(k).size
        if t > 1 and step.back == time_steps(maths.sheet.setup, k)[-1]:
            text += " The steps before this one went the same way."
    elif step.kind is StepKind.ACTIVATIONS:
        name, text, part = "States", layer.about_states, states
    else:
        name, text, part = "Deltas", layer.about_deltas, deltas
    title = f"{name} of layer {k + 1} at step {t:,} of {layer.steps:,}"
    return Page(title, text, _formulas(part(0)), parts, part)


def neuron_page(maths: Equations, title: str, k: int, j: int) -> Page:
    if maths.sheet.model.is_recurrent(k):  # Its sums and deltas are on the pages of the steps.
        equations = [maths.for_gradient(k, j, None), maths.for_new_parameter(k, j, None)]
        return _close_up(title, maths.formulas(k).about_gradients, _formulas(equations), equations)
    sums = maths.for_sums(k, j, alone=True)
    deltas = [*maths.before_blame(k, j, alone=True), *maths.for_delta(k, j)]
    equations = [*sums, maths.for_activation(k, j), *deltas]
    if maths.sheet.has_biases(k):
        equations += [maths.for_gradient(k, j, None), maths.for_new_parameter(k, j, None)]
    return _close_up(title, "", _formulas(sums[-1:]), equations)


def weight_page(maths: Equations, title: str, k: int, j: int, i: int) -> Page:
    product, *factors = maths.chain_rule(k, j, i)
    check, update = maths.numerical_gradient(k, j, i), maths.for_new_parameter(k, j, i)
    text = " ".join(_about_slopes(maths, k))
    if maths.sheet.model.kernel_shape(k):
        text = f"{maths.formulas(k).about_gradients} {text}".strip()
    return _close_up(title, text, _formulas([product]), [product, check, *factors, update])


def _close_up(title: str, text: str, formulas: list[str], equations: list[Equation]) -> Page:
    return Page(title, text, formulas, len(equations), lambda n: [equations[n]])


def _formulas(equations: list[Equation]) -> list[str]:
    return list(dict.fromkeys(equation.formula for equation in equations if equation.right))


def _title(maths: Equations, step: WorksheetStep) -> str:
    if step.kind is StepKind.SUMS and maths.sheet.setup.layers[step.k].has("mode"):
        return f"Pooling in layer {step.k + 1}"
    return {
        StepKind.INPUTS: f"The inputs of row {maths.sheet.row + 1:,}",
        StepKind.ERROR: "The error",
        StepKind.NEW_ERROR: "The error afterwards",
    }.get(step.kind, f"{step.kind.name.replace('_', ' ').capitalize()} of layer {step.k + 1}")


def _text(maths: Equations, step: WorksheetStep) -> str:
    kind, k, setup, rule = step.kind, step.k, maths.sheet.setup, maths.sheet.rule
    layer, bias = setup.layers[k], "threshold" if maths.thresholds else "bias"
    said, terms, neurons = [], 0, setup.sizes[k + 1]
    match kind:
        case StepKind.INPUTS:
            said = ["The row as the network sees it, and what it should answer."]
            if maths.is_picture(k):
                said.append(PICTURE_KEY)
        case StepKind.SUMS:
            said, terms = [maths.formulas(k).about_sums], maths.formulas(k).terms[0]
        case StepKind.ACTIVATIONS if layer.has("mode"):
            said = ["A pool layer has no activation, so it hands its values on as they are."]
        case StepKind.ACTIVATIONS:
            said = [f"Each sum goes through {layer.activation.replace('_', ' ')}."]
            if layer.dropout:
                said.append(f"Each neuron is dropped with chance p = {layer.dropout:g}.")
                said.append("The others make up for it.")
            terms = neurons if layer.activation == "softmax" else 0
        case StepKind.ERROR:
            said, terms = ["How far the outputs are from their targets."], neurons
        case StepKind.DELTAS:
            said = ["A delta is the error's slope by a neuron's sum.", *_about_slopes(maths, k)]
            if k < maths.sheet.last:
                said += maths.formulas(k + 1).about_handing_back
                terms = maths.formulas(k + 1).terms[1]
        case StepKind.GRADIENTS:
            said = [maths.formulas(k).about_gradients]
        case StepKind.NEW_WEIGHTS if layer.frozen:
            said = ["This layer is frozen, so nothing in it moves."]
        case StepKind.NEW_WEIGHTS:
            said = [f"Each moves against its gradient, at the rate η = {maths.sheet.rate:g}."]
            if setup.training.rate_varies:
                said.append(f"That is the schedule's rate after epoch {maths.sheet.run.epoch:,}.")
            if maths.sheet.clipping != 1:
                length = f"{maths.sheet.gradient_length:.{maths.digits}g}"
                said.append(
                    f"The whole gradient has length {length}, and c clips it to {rule.clip:g}."
                )
            if rule.l1 or rule.l2:
                said.append("The penalties λ pull weights towards zero.")
            if rule.step_scale[maths.sheet.model.place(k, 0, None)] > 1:
                said.append(f"Mistake: a {bias} takes its step once for each of its n weights.")
        case StepKind.NEW_ERROR:
            said, terms = ["The same row goes through again, with the new weights."], neurons
    if kind in IN_TIME and maths.sheet.is_reordered(k):
        said.append("The neurons that matter most to the error come first.")
    if terms > max(MOST_TERMS, maths.whole):
        said.append(f"Shown: the largest of {terms:,} terms.")
    return " ".join(said)


def _about_slopes(maths: Equations, k: int) -> list[str]:
    setup = maths.sheet.setup
    how, activation = setup.backpropagation, setup.layers[k].activation
    if maths.sheet.is_fused(k):
        return [f"Cross-entropy cancels the slope of {activation}."]
    if activation == "softmax":
        return ["What one probability gains, the others lose."]
    if setup.training.perceptron and setup.layers[k].function.is_step:
        return ["By the perceptron rule, the step's slope counts as 1."]
    if how.slope_at_output:
        return ["Mistake: the slope is taken at the output, not at the sum."]
    return []
