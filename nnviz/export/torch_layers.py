"""Each kind of layer in PyTorch. There, a picture has its channels first."""

from math import prod
from typing import NamedTuple

import numpy as np

from nnviz.engine.arrays import Array
from nnviz.engine.layer import Shape
from nnviz.export.plain_layers import PlainLayer

NAMES = {"weights": "weight", "biases": "bias"}


class TorchLayer(NamedTuple):
    made: str  # How its module is made.
    state: dict[str, Array]  # The module's arrays, by PyTorch's names for them.
    call: str = "{}(x)"  # How the module finds the sums.
    source: str = ""  # Its class, if PyTorch has none that is the same.


def flat(x: str, shape: Shape) -> str:
    """As a flat row, in nnviz's order."""
    return x + ["", ".flatten(1)", ".movedim(1, -1).flatten(1)"][len(shape) - 1]


def _state(layer: PlainLayer, **names: str) -> dict[str, Array]:
    return {(NAMES | names)[name]: array for name, array in layer.arrays.items()}


def dense(layer: PlainLayer) -> TorchLayer:
    shape, reads = layer.input_shape, layer.settings.reads
    x = {"all": flat("x", shape), "last": "x[:, -1]", "each": "x"}[reads]
    inputs = prod(shape) if reads == "all" else shape[-1]
    return TorchLayer(f"nn.Linear({inputs}, {layer.settings.neurons})", _state(layer), f"{{}}({x})")


def norm(layer: PlainLayer) -> TorchLayer:
    call = "{}(x.movedim(1, -1)).movedim(-1, 1)" if len(layer.input_shape) == 3 else "{}(x)"
    return TorchLayer(f"nn.LayerNorm({layer.input_shape[-1]})", _state(layer), call)


def conv(layer: PlainLayer) -> TorchLayer:
    chosen, kernels = layer.settings, np.moveaxis(layer.arrays["weights"], -1, 1)
    sizes = f"{layer.input_shape[-1]}, {chosen.filters}, {chosen.size}"
    made = f"nn.Conv2d({sizes}, stride={chosen.stride}, padding={chosen.padding})"
    return TorchLayer(made, _state(layer) | {"weight": kernels})


def pool(layer: PlainLayer) -> TorchLayer:
    name = "MaxPool2d" if layer.settings.mode == "max" else "AvgPool2d"
    return TorchLayer(f"nn.{name}({layer.settings.size})", {})


RNN = '''\
class RNN(nn.Module):
    """It gives each step's sums. PyTorch's own has only tanh and relu."""

    def __init__(self, inputs, neurons, activation):
        super().__init__()
        self.read = nn.Linear(inputs, neurons)
        self.recall = nn.Linear(neurons, neurons, bias=False)
        self.activation = activation

    def forward(self, x):
        first, *later = self.read(x).unbind(1)
        sums = [first]
        for z in later:
            sums.append(z + self.recall(self.activation(sums[-1])))
        return torch.stack(sums, 1)'''


def rnn(layer: PlainLayer) -> TorchLayer:
    sizes = f"{layer.input_shape[-1]}, {layer.settings.neurons}"
    names = {"weights": "read.weight", "biases": "read.bias", "recurrent_weights": "recall.weight"}
    made = f"RNN({sizes}, lambda z: {activated(layer, 'z')})"
    return TorchLayer(made, _state(layer, **names), "{}(x)" + _handed_on(layer), RNN)


def lstm(layer: PlainLayer) -> TorchLayer:
    """PyTorch adds two biases to each sum, so the second starts at 0."""
    made = f"nn.LSTM({layer.input_shape[-1]}, {layer.settings.neurons}, batch_first=True)"
    names = {"weights": "weight_ih_l0", "recurrent_weights": "weight_hh_l0", "biases": "bias_ih_l0"}
    state = _state(layer, **names) | {"bias_hh_l0": np.zeros_like(layer.arrays["biases"])}
    return TorchLayer(made, state, "{}(x)[0]" + _handed_on(layer))


def _handed_on(layer: PlainLayer) -> str:
    return "" if len(layer.output_shape) == 2 else "[:, -1]"


EMBED = '''\
class Embed(nn.Module):
    """Each step of x is one-hot, so the product looks its token up."""

    def __init__(self, tokens, width, positions):
        super().__init__()
        self.tokens = nn.Linear(tokens, width, bias=False)
        self.positions = nn.Parameter(torch.zeros(positions, width)) if positions else 0.0

    def forward(self, x):
        return self.tokens(x) + self.positions'''


def embed(layer: PlainLayer) -> TorchLayer:
    (steps, tokens), chosen = layer.input_shape, layer.settings
    made = f"Embed({tokens}, {chosen.neurons}, positions={steps * chosen.positions})"
    state = _state(layer, weights="tokens.weight", position_weights="positions")
    return TorchLayer(made, state, source=EMBED)


ATTENTION = """\
class Attention(nn.Module):
    def __init__(self, width, heads, causal, silenced=()):
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.out = nn.Linear(width, width)
        self.heads, self.causal = heads, causal
        self.silenced = torch.tensor(silenced, dtype=torch.long)

    def forward(self, x):
        q, k, v = (  # rows × heads × steps × a head's width
            part(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        mixed = mixed.index_fill(1, self.silenced, 0.0)
        return self.out(mixed.transpose(1, 2).flatten(2))"""


def attention(layer: PlainLayer) -> TorchLayer:
    chosen = layer.settings
    silenced = f", silenced={chosen.silenced_heads}" if chosen.silenced_heads else ""
    given = f"{layer.input_shape[-1]}, heads={chosen.heads}, causal={chosen.causal}{silenced}"
    names = {f"{name}_weights": f"{name}.weight" for name in ("query", "key", "value")}
    state = _state(layer, weights="out.weight", biases="out.bias", **names)
    return TorchLayer(f"Attention({given})", state, source=ATTENTION)


ACTIVATIONS = {
    **{name: f"F.{name}({{}})" for name in ("sigmoid", "tanh", "relu", "leaky_relu", "elu")},
    "linear": "{}",
    "gelu": 'F.gelu({}, approximate="tanh")',
    "softmax": "F.softmax({}, dim=-1)",
}


def activated(layer: PlainLayer, sums: str) -> str:
    """An activation that PyTorch lacks is called by its own name."""
    name = layer.settings.activation
    return ACTIVATIONS.get(name, name + "({})").format(sums)
