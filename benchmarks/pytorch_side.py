"""PyTorch's side of `beside_pytorch.py`, which runs it with a Python that has PyTorch.

It reads a case as JSON from its argument, and prints the least milliseconds that a batch took.
"""

import json
import sys
import time

import torch
from torch import nn

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU}
TRIES, SECONDS_A_TRY = 4, 0.15


class Recurrent(nn.Module):
    """All of a network's recurrent layers. It hands on the last step."""

    def __init__(self, channels, layers):
        super().__init__()
        self.layers = nn.ModuleList()
        for layer in layers:
            sizes, channels = (channels, layer["neurons"]), layer["neurons"]
            if layer["kind"] == "lstm":
                self.layers.append(nn.LSTM(*sizes, batch_first=True))
            else:
                self.layers.append(nn.RNN(*sizes, 1, layer["activation"], batch_first=True))

    def forward(self, x):
        for layer in self.layers:
            x, _ = layer(x)
        return x[:, -1]


def modules(layer):
    if layer["kind"] == "conv":
        yield nn.LazyConv2d(layer["filters"], layer["size"], layer["stride"], layer["padding"])
    elif layer["kind"] == "pool":
        yield (nn.MaxPool2d if layer["mode"] == "max" else nn.AvgPool2d)(layer["size"])
    else:
        yield from (nn.Flatten(), nn.LazyLinear(layer["neurons"]))
    if layer.get("activation") in ACTIVATIONS:  # The loss does the softmax.
        yield ACTIVATIONS[layer["activation"]]()


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads, self.out = heads, nn.Linear(width, width)
        self.three = nn.Linear(width, 3 * width, bias=False)

    def forward(self, x):
        q, k, v = self.three(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.out(mixed.transpose(1, 2).flatten(2))


class Transformer(nn.Module):
    def __init__(self, steps, tokens, layers):
        super().__init__()
        width, self.skips = layers[0]["neurons"], [layer["skip"] for layer in layers[1:]]
        self.tokens, self.positions = nn.Embedding(tokens, width), nn.Embedding(steps, width)
        self.layers = nn.ModuleList()
        for layer in layers[1:]:
            if layer["kind"] == "norm":
                self.layers.append(nn.LayerNorm(width))
            elif layer["kind"] == "attention":
                self.layers.append(Attention(width, layer["heads"]))
            else:
                self.layers.append(nn.Sequential(*list(modules(layer))[1:]))

    def forward(self, x):
        a = [self.tokens(x) + self.positions.weight]
        for layer, skip in zip(self.layers, self.skips, strict=True):
            a.append(layer(a[-1]) + a[-skip] if skip else layer(a[-1]))
        return a[-1].flatten(0, 1)


def network_and_rows(case, layout):
    (*sides, channels), layers, rows = case["shape"], case["layers"], case["rows"]
    if layers[0]["kind"] == "embed":
        return Transformer(*sides, channels, layers), *torch.randint(channels, (2, rows, *sides))
    if len(sides) == 1:
        x = torch.randn(rows, *sides, channels)
        parts = [Recurrent(channels, layers[:-1]), *modules(layers[-1])]
    else:
        x = torch.randn(rows, channels, *sides).to(memory_format=layout)
        parts = [module for layer in layers for module in modules(layer)]
    return nn.Sequential(*parts), x, torch.randint(10, (rows,))


def batch_time(case, layout):
    (net, x, t), training = network_and_rows(case, layout), case["training"]
    net(x[:1])
    net.to(memory_format=layout)
    optimizer, times = torch.optim.Adam(net.parameters(), 0.001, fused=True), []
    clock = time.process_time if case["threads"] == 1 else time.perf_counter
    for _ in range(TRIES):
        began, batches = clock(), 0
        while clock() - began < SECONDS_A_TRY:
            rows, batches = torch.randint(len(x), (training["batch_size"],)), batches + 1
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), t[rows].flatten()).backward()
            if training["clip"]:
                nn.utils.clip_grad_norm_(net.parameters(), training["clip"], foreach=True)
            optimizer.step()
        times.append((clock() - began) / batches)
    return 1000 * min(times)


if __name__ == "__main__":
    case = json.loads(sys.argv[1])
    torch.set_num_threads(case["threads"])
    layouts = [torch.contiguous_format, torch.channels_last][: len(case["shape"]) - 1]
    print(min(batch_time(case, layout) for layout in layouts))
