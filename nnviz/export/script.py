"""A network as a NumPy script. The user's names get into it only as string literals."""

from collections.abc import Iterator
from typing import NamedTuple

from nnviz.data.features import EXTRAS, Features
from nnviz.data.scaling import Scale
from nnviz.engine.arrays import Array
from nnviz.experiment.run import Run
from nnviz.export.formula import variable
from nnviz.export.kinds import translation
from nnviz.export.plain_layers import PlainLayer, plain_layers
from nnviz.export.script_cells import cell_reading
from nnviz.export.script_writing import LAST_OF_A_LINE, LAST_STEP, ONE_HOT, text_reading
from nnviz.insight.borders import tipping_output
from nnviz.insight.writing import task_of

HEAD = '''\
"""A neural network, exported by nnviz at epoch {epoch:,}. It needs only {library}."""

{imports}

INPUTS = {inputs}
OUTPUTS = {outputs}'''

PREDICT = '''\
@np.errstate(over="ignore")
def predict(rows):
    """A row of OUTPUTS for each row of INPUTS, both in the data's own units. None is missing."""
    x, a = encoded(rows)
    a = network(a)
    return {answer}


def encoded(rows):
    """The rows as numbers, and as the network sees them."""
    x = np.array(rows, dtype={cells}, ndmin=2)
    if x.shape[1] != len(INPUTS):
        raise ValueError(f"A row needs {{len(INPUTS)}} inputs, not {{x.shape[1]}}.")
{features}
    return x, {scaled}'''

NETWORK = """\
def network(a):
    inputs = []
    for layer, activation, silenced, skip, parameters in LAYERS:
        inputs.append(a)
        a = activation(layer(a, **parameters))
        a[:, silenced] = 0.0
        if skip:
            a = a + inputs[-skip]
    return a"""

SOFTMAX = """\
def softmax(sums):
    z = sums.reshape(-1, {size})
    a = {shares}
    return (a / a.sum(axis=1, keepdims=True)).reshape(sums.shape)"""

CLASSIFY = '''\
def classify(rows):
    """The class of each row."""
    return [CLASSES[{choice}] for outputs in predict(rows)]'''


class Network(NamedTuple):
    """The part of a script that depends on its library."""

    library: str
    imports: str
    functions: list[str]  # Among them `network`, from scaled inputs to scaled outputs.
    numbers: list[str]


def script(run: Run) -> str:
    layers = list(plain_layers(run))
    sources = [NETWORK, *(translation(layer).source for layer in layers), *map(_definition, layers)]
    return script_around(run, Network("NumPy", "", [*dict.fromkeys(sources)], [*_layers(run)]))


def script_around(run: Run, network: Network) -> str:
    task = run.setup.task
    if task.gives == "tokens":
        cells = text_reading(task_of(run), run.setup.training.seed)
    else:
        cells = cell_reading(task)
    head = HEAD.format(
        epoch=run.epoch,
        library=network.library,
        imports=cells.imports + "import numpy as np" + network.imports,
        inputs=list(task.columns),
        outputs=list(task.answer_names),
    )
    functions = [_predict(run, bool(cells.functions))]
    if task.gives == "classes":
        head += f"\nCLASSES = {list(task.classes)}"
        halfway = tipping_output(run.setup.layers[-1].function)
        choice = f"int(outputs[0] > {halfway})" if task.outputs == 1 else "outputs.argmax()"
        functions.append(CLASSIFY.format(choice=choice))
    head += cells.constants
    functions += [*cells.functions, *network.functions]
    numbers = network.numbers if task.gives == "tokens" else [*_coding(run), *network.numbers]
    return "\n\n\n".join([head, *functions, "\n".join(numbers)]) + "\n"


def scale_of(side: str) -> Scale:
    """Of the INPUT or the OUTPUT, by the names that its numbers have in the script."""
    return Scale.model_construct(offset=variable(f"{side}_OFFSET"), unit=variable(f"{side}_UNIT"))


def listed(array: Array, indent: str) -> str:
    """As Python source, with a line for each row."""
    if array.ndim == 1:
        return str(array.tolist())
    return "[\n" + "".join(f"{indent}    {row},\n" for row in array.tolist()) + f"{indent}]"


def _predict(run: Run, has_text: bool) -> str:
    task, features = run.setup.task, run.setup.task.features
    answer = task.answers_from(variable("x"), scale_of("OUTPUT").undo(variable("a")))
    if task.gives == "tokens":
        last = LAST_OF_A_LINE if task_of(run).lines else LAST_STEP
        return PREDICT.format(cells="int", features=f"    {ONE_HOT}", scaled="1.0 * a", answer=last)
    return PREDICT.format(
        cells="object" if has_text else "float",
        features="\n".join(f"    {line}" for line in _features(features, has_text)),
        scaled=scale_of("INPUT").apply(variable("a")),
        answer=answer,
    )


def _features(features: Features, has_text: bool) -> Iterator[str]:
    if has_text:
        yield "x = np.column_stack([columns(name, cells) for name, cells in zip(INPUTS, x.T)])"
    if features.view:
        yield "if np.isnan(x).any():"
        yield '    raise ValueError("A window of a sequence cannot have a missing value.")'
    if features.extras:
        extras = (str(EXTRAS[name].of(variable("x1"), variable("x2"))) for name in features.extras)
        yield "x1, x2 = x.T"
        yield f"x = np.column_stack([x1, x2, {', '.join(extras)}])"
    if features.view and features.view.show != "values":
        named = None if features.view.whitening is None else variable("np.array(WHITENING)")
        blocks = features.view._replace(whitening=named).blocks(variable("x"))
        yield f"a = np.hstack([{', '.join(map(str, blocks))}])"
        yield "a = np.where(np.isnan(a), FILL, a)"
    else:
        yield "a = np.where(np.isnan(x), FILL, x)"


def _definition(layer: PlainLayer) -> str:
    activation = layer.settings.function
    if activation.name != "softmax":
        return f"def {activation.name}(z):\n    return {layer.activated(variable('z'))}"
    shares = activation.value(variable("z") - variable("z.max(axis=1, keepdims=True)"))
    return SOFTMAX.format(shares=shares, size=layer.answer_size)


def _coding(run: Run) -> Iterator[str]:
    coding = run.setup.data.coding
    yield "# Fitted on the training rows: what stands in for a missing input, and the scaling."
    yield f"FILL = {coding.fill.tolist()}"
    if (view := run.setup.task.features.view) and view.whitening is not None:
        yield f"WHITENING = {view.whitening.tolist()}"
    for side, scale in ("INPUT", coding.inputs), ("OUTPUT", coding.targets):
        yield f"{side}_OFFSET = {scale.offset.tolist()}"
        yield f"{side}_UNIT = {scale.unit.tolist()}"
    yield ""


def _layers(run: Run) -> Iterator[str]:
    yield "# Each layer's kind, its activation, its silenced neurons, its skip and its parameters."
    yield "LAYERS = ["
    for layer in plain_layers(run):
        chosen = layer.settings
        kind = chosen.declared.name
        yield f"    ({kind}, {chosen.activation}, {layer.silenced}, {chosen.skip}, dict("
        for name, array in layer.arrays.items():
            yield f"        {name}={listed(array, 8 * ' ')},"
        for name, value in translation(layer).options(layer).items():
            yield f"        {name}={value!r},"
        yield "    )),"
    yield "]"
