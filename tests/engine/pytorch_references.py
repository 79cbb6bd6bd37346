"""Works out the numbers in pytorch.json. Run it with a Python that has PyTorch, but not nnviz.

    python tests/engine/pytorch_references.py [FILE] [--write]

Each case's `file` is a typed .nnviz document that gives all its weights. This builds the same
network from PyTorch's own layers, and compares its outputs, before and after training, with
those that are stored. To add a case, add its `file` and run this with --write.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

TOLERANCE = 1e-12
TASK = {"kind": "regression", "scaling": "none", "test_fraction": 0}
TRAINING = {"loss": "half_squared", "optimizer": "sgd", "batch_size": None}
ACTIVATIONS = {
    "linear": nn.Identity(),
    "relu": nn.ReLU(),
    "sigmoid": nn.Sigmoid(),
    "tanh": nn.Tanh(),
    "gelu": nn.GELU(approximate="tanh"),
}

# Each kind takes a layer's entry, its arrays and x, whose last axis is the channels.


def dense(layer, arrays, x):
    reads = layer.get("reads", "all")
    x = x.flatten(1) if reads == "all" else x[:, -1] if reads == "last" else x
    return functional.linear(x, arrays["weights"], arrays["biases"])


def norm(layer, arrays, x):
    return functional.layer_norm(x, x.shape[-1:], arrays["weights"], arrays["biases"])


def conv(layer, arrays, x):
    x, kernels = x.movedim(-1, 1), arrays["weights"].movedim(-1, 1)
    stride, padding = layer.get("stride", 1), layer.get("padding", 0)
    return functional.conv2d(x, kernels, arrays["biases"], stride, padding).movedim(1, -1)


def pool(layer, arrays, x):
    pooled = functional.avg_pool2d if layer.get("mode") == "mean" else functional.max_pool2d
    return pooled(x.movedim(-1, 1), layer["size"]).movedim(1, -1)


def recurrent(module, layer, arrays, x):
    """PyTorch has two biases for each sum, so the second is held at 0."""
    own = {
        "weight_ih_l0": arrays["weights"],
        "weight_hh_l0": arrays["recurrent_weights"],
        "bias_ih_l0": arrays["biases"],
        "bias_hh_l0": torch.zeros_like(arrays["biases"]),
    }
    cell = module(x.shape[-1], layer["neurons"], batch_first=True)
    return torch.func.functional_call(cell, own, x)[0]


def rnn(layer, arrays, x):
    return recurrent(partial(nn.RNN, nonlinearity=layer["activation"]), layer, arrays, x)


def embed(layer, arrays, x):
    return functional.linear(x, arrays["weights"]) + arrays.get("position_weights", 0)


def attention(layer, arrays, x):
    def by_head(name):  # rows × heads × steps × a head's width
        whole = functional.linear(x, arrays[f"{name}_weights"])
        return whole.unflatten(-1, (layer.get("heads", 1), -1)).transpose(1, 2)

    mixed = functional.scaled_dot_product_attention(
        *map(by_head, ("query", "key", "value")), is_causal=layer.get("causal", True)
    )
    return functional.linear(mixed.transpose(1, 2).flatten(2), arrays["weights"], arrays["biases"])


RECURRENT = {"rnn": rnn, "lstm": partial(recurrent, nn.LSTM)}
KINDS = {kind.__name__: kind for kind in (dense, norm, conv, pool, embed, attention)} | RECURRENT


def needs_steps(layer):
    return layer.get("kind") in (*RECURRENT, "embed", "attention") or "reads" in layer


class Network(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = layers
        self.arrays = nn.ModuleList(
            nn.ParameterDict(
                {k: torch.tensor(v) for k, v in layer.items() if k.endswith(("weights", "biases"))}
            )
            for layer in layers
        )

    def forward(self, x):
        inputs = []
        for k, (layer, arrays) in enumerate(zip(self.layers, self.arrays, strict=True)):
            inputs.append(x)
            kind = layer.get("kind", "dense")
            x = KINDS[kind](layer, arrays, x)
            if kind not in RECURRENT:  # Theirs is inside the loop.
                x = ACTIVATIONS[layer.get("activation", "linear")](x)
            elif not any(map(needs_steps, self.layers[k + 1 :])):
                x = x[:, -1]
            if skip := layer.get("skip"):
                x = x + inputs[-skip]
        return x.flatten(1)


def outputs_of(document):
    task, training = document["task"], document["training"]
    assert TASK.items() <= task.items(), f"The task must have {TASK}."
    assert TRAINING.items() <= training.items(), f"The training must have {TRAINING}."
    t = torch.tensor(task["targets"])
    x = torch.tensor(task["inputs"]).reshape(len(t), *task.get("shape", [-1]))
    network = Network(document["network"]["layers"])
    optimizer = torch.optim.SGD(network.parameters(), training["learning_rate"])
    before = network(x).tolist()
    for _ in range(training["epochs"]):
        optimizer.zero_grad()
        (0.5 * (network(x) - t).square().sum(dim=1).mean()).backward()
        optimizer.step()
    return {"outputs_before": before, "outputs_after": network(x).tolist()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    default = Path(__file__).with_name("pytorch.json")
    parser.add_argument("file", nargs="?", type=Path, default=default)
    parser.add_argument("--write", action="store_true", help="store PyTorch's numbers")
    arguments = parser.parse_args()
    torch.set_default_dtype(torch.float64)
    cases = json.loads(arguments.file.read_text())
    if isinstance(cases, list):
        cases = {case.pop("name"): case for case in cases}
    if arguments.write:
        lines = (
            f"{json.dumps(name)}: {json.dumps(case | outputs_of(case['file']))}"
            for name, case in cases.items()
        )
        arguments.file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        return 0
    gaps = []
    for name, case in cases.items():
        found = outputs_of(case["file"])
        stored = torch.tensor([case[key] for key in found])
        gaps.append(float((torch.tensor([*found.values()]) - stored).abs().max()))
        print(f"{name}: they differ by at most {gaps[-1]:.0e}")
    return 0 if all(gap < TOLERANCE for gap in gaps) else 1


if __name__ == "__main__":
    sys.exit(main())
