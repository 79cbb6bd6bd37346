"""What a network's parts and answers are called on screen. Everything is counted from 1."""

import numpy as np

from nnviz.data.split import PARTS
from nnviz.engine.arrays import Array, Integers
from nnviz.engine.model import Model, place_name
from nnviz.experiment.run import Run
from nnviz.experiment.setup import Setup
from nnviz.gui.toolkit.formatting import figure


def level_names(setup: Setup, level: int) -> list[str]:
    """A short name for each input (level 0), hidden neuron or output."""
    if level == 0:
        return list(setup.data.input_names)
    if level == len(setup.layers):
        is_yes_or_no = setup.task.gives == "classes" and setup.task.outputs == 1
        return [
            f"class {n}" if is_yes_or_no and len(n) == 1 else n for n in setup.task.output_names
        ]
    return [str(neuron + 1) for neuron in range(setup.sizes[level])]


def neuron_name(setup: Setup, level: int, neuron: int) -> str:
    if 0 < level < len(setup.layers) and len(shape := setup.net.shapes[level]) == 3:
        return f"layer {level}, {place_name(shape, neuron)}"
    name = level_names(setup, level)[neuron]
    if level == 0:
        return f"input {name}"
    return f"output {name}" if level == len(setup.layers) else f"layer {level}, neuron {name}"


def bias_word(thresholds: bool, plural: bool = False) -> str:
    if thresholds:
        return "thresholds" if plural else "threshold"
    return "biases" if plural else "bias"


def shown_signs(model: Model, places: Integers | int, thresholds: bool) -> Array:
    """What each parameter is multiplied by on screen: a threshold is the negative of a bias."""
    return np.where(thresholds & model.are_biases(places), -1.0, 1.0)


def parameter_name(setup: Setup, model: Model, place: int, thresholds: bool = False) -> str:
    k, neuron, source = model.locate(place)
    if not model.is_wired(k):
        return model.name_in_array(place).capitalize()
    if model.is_recurrent(k):
        sums, sources = model.loop_names(k)
        name = f"layer {k + 1}, neuron {sums[neuron]}"
        if source is None:
            return f"{bias_word(thresholds).title()} of {name}"
        return f"Weight from {sources[source]} to {name}"
    if kernel := model.kernel_shape(k):
        name = f"layer {k + 1}, filter {neuron + 1}"
        if source is None:
            return f"{bias_word(thresholds).title()} of {name}"
        return f"Weight of {name}, {place_name(kernel, model.sources(k, neuron).index(source))}"
    if source is None:
        return f"{bias_word(thresholds).title()} of {neuron_name(setup, k + 1, neuron)}"
    word = model.kind(k).weight_word.title()
    return f"{word} from {neuron_name(setup, k, source)} to {neuron_name(setup, k + 1, neuron)}"


def answer_text(run: Run, outputs: Array) -> str:
    """One row's outputs, in the user's own terms."""
    task = run.setup.task
    if task.gives in ("classes", "tokens"):
        return str((task.classes or task.output_names)[run.answers.class_numbers(outputs[None])[0]])
    return ", ".join(figure(output, 4) for output in outputs[:4])


def actual_text(run: Run, row: int) -> str:
    """A row's right answer, in the same terms."""
    task = run.setup.task
    if task.gives in ("classes", "tokens"):
        return str((task.classes or task.output_names)[task.class_numbers[row]])
    return answer_text(run, task.targets[row])


def row_text(run: Run, row: int) -> str:
    part, actual = PARTS[run.setup.data.parts[row]], actual_text(run, row)
    said = answer_text(run, run.answers.predict(run.setup.task.inputs[row : row + 1])[0])
    name = run.setup.task.file_names[row] or f"Row {row + 1:,}"
    return f"{name} ({part})\nactual {actual}\npredicted {said}"
