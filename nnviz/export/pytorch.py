"""A network as a PyTorch module, written as a person would write it, with a training loop."""

from collections.abc import Iterator
from math import prod

from nnviz.experiment.run import Run
from nnviz.experiment.settings import Layer
from nnviz.export.formula import variable
from nnviz.export.kinds import translation
from nnviz.export.plain_layers import PlainLayer, plain_layers
from nnviz.export.script import Network, listed, scale_of, script_around
from nnviz.export.torch_layers import ACTIVATIONS, activated, flat

IMPORTS = """
import torch
import torch.nn.functional as F
from torch import nn

torch.set_default_dtype(torch.float64)"""

CLASS = """\
class Network(nn.Module):
    def __init__(self):
        {}

    def forward(self, x):
        {}
        return {}"""

LOOP = '''\
def network(a):
    model.eval()  # No dropout.
    with torch.no_grad():
        return model(torch.tensor(a)).numpy()


def train(rows, answers, epochs=10):
    """Learn from rows like those of `predict`. {answers}"""
    x, a = encoded(rows)
    t = {targets}
    inputs, targets = torch.tensor(a), torch.tensor(t)
    optimizer = torch.optim.{optimizer}
    model.train()
    for epoch in range(1, epochs + 1):
        losses = []
        for batch in torch.randperm(len(inputs)).split({batch}):
            y, t = model(inputs[batch]), targets[batch]
            loss = {loss}
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"Epoch {{epoch}}: the loss is {{np.mean(losses):.4g}}.")'''

OPTIMIZERS = {
    "sgd": "SGD({})",
    "momentum": "SGD({}, momentum={t.momentum})",
    "nesterov": "SGD({}, momentum={t.momentum}, nesterov={t.momentum} > 0)",
    "adagrad": "Adagrad({})",
    "rmsprop": "RMSprop({}, alpha={t.decay})",
    "adam": "Adam({}, betas=({t.beta1}, {t.beta2}))",
}
LOSSES = {  # Cross-entropy goes by the last activation.
    "squared": "(y - t).square().sum() / len(t)",
    "half_squared": "0.5 * (y - t).square().sum() / len(t)",
    "absolute": "(y - t).abs().sum() / len(t)",
    "sigmoid": 'F.binary_cross_entropy(y, t, reduction="sum") / len(t)',
    "softmax": "-(t * y.clamp_min(1e-300).log()).sum() / t.sum()",
}


def pytorch_script(run: Run) -> str:
    numbers = ["model = Network()", "model.load_state_dict({"]
    for k, layer in enumerate(plain_layers(run), 1):
        for name, array in translation(layer).torch(layer).state.items():
            numbers.append(f'    "layer{k}.{name}": torch.tensor({listed(array, "    ")}),')
    return script_around(
        run, Network("PyTorch", IMPORTS, [module(run), _loop(run)], [*numbers, "})"])
    )


def module(run: Run) -> str:
    """The class `Network`, and then whatever it needs that PyTorch lacks."""
    layers, shape = list(plain_layers(run)), run.setup.net.shapes[0]
    made, steps, needed = ["super().__init__()"], [], []
    if len(shape) > 1:
        steps.append(f"x = x.view{(-1, *shape)}" + ".movedim(-1, 1)" * (len(shape) == 3))
    skipped = {k + 1 - layer.skip for k, layer in enumerate(run.setup.layers, 1) if layer.skip}
    for k, layer in enumerate(layers, 1):
        chosen, name, written = layer.settings, f"self.layer{k}", translation(layer).torch(layer)
        made.append(f"{name} = {written.made}" + ".requires_grad_(False)" * chosen.frozen)
        if chosen.bias != "learned":
            made += [
                f"{name}.{key}.requires_grad_(False)" for key in written.state if "bias" in key
            ]
        sums = written.call.format(name)
        if k == len(layers) and not chosen.skip and layer.answer_size == prod(layer.output_shape):
            sums, shape = flat(sums, layer.output_shape), (layer.answer_size,)  # For one softmax.
        else:
            shape = layer.output_shape
        steps += [f"before{k} = x"] * (k in skipped)
        steps += [f"x = {activated(layer, sums)}", *_after(chosen, k)]
        needed += [written.source, _definition(layer)]
    source = CLASS.format(*("\n        ".join(lines) for lines in (made, steps)), flat("x", shape))
    return "\n\n\n".join([source, *filter(None, dict.fromkeys(needed))])


def _after(chosen: Layer, number: int) -> Iterator[str]:
    if chosen.silenced:
        yield f"x = x.index_fill(-1, torch.tensor({list(chosen.silenced)}), 0.0)"
    if chosen.dropout:
        yield f"x = F.dropout(x, {chosen.dropout}, self.training)"
    if chosen.skip:
        yield f"x = x + before{number + 1 - chosen.skip}"


def _definition(layer: PlainLayer) -> str:
    """Of an activation that PyTorch lacks."""
    if (name := layer.settings.activation) in ACTIVATIONS:
        return ""
    formula = str(layer.activated(variable("z"))).replace("np.", "torch.")
    formula = formula.replace("maximum", "clamp_min").replace("minimum", "clamp_max")
    return f"def {name}(z):\n    return {formula}"


def _loop(run: Run) -> str:
    task, training, no = run.setup.task, run.setup.training, run.setup.no
    answers = "Each has its answer."
    if task.gives == "classes":
        one_hot = "np.eye(len(CLASSES))[[CLASSES.index(answer) for answer in answers]]"
        targets = f"np.where({one_hot}[:, -{task.outputs} :], 1.0, {no})"
    elif task.gives == "tokens":
        answers = "Each has the token after each step that answers, or -1."
        one_hot = "np.reshape(answers, (len(x), -1, 1)) == np.arange(len(ALPHABET))"
        targets = f"1.0 * ({one_hot}).reshape(len(x), -1)"
    else:
        given = variable("np.reshape(answers, (len(x), -1))")
        targets = str(scale_of("OUTPUT").apply(task.learned_from(variable("x"), given)))
    is_entropy = training.loss == "cross_entropy"
    rate = f"model.parameters(), lr={training.learning_rate}"
    return LOOP.format(
        answers=answers,
        targets=targets,
        optimizer=OPTIMIZERS[training.optimizer].format(rate, t=training),
        batch=training.batch_size or "len(inputs)",
        loss=LOSSES[run.setup.layers[-1].activation if is_entropy else training.loss],
    )
