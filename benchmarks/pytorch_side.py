"""PyTorch's side of `beside_pytorch.py`, which runs it with a Python that has PyTorch.

It reads a case as JSON from its argument, and prints the least milliseconds that a batch took.
"""

import json
import sys
import time

import torch
from torch import nn

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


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


def batch_time(case, layout):
    *sides, channels = case["shape"]
    if len(sides) == 1:
        x = torch.randn(case["rows"], *sides, channels)
        parts = [Recurrent(channels, case["layers"][:-1]), *modules(case["layers"][-1])]
    else:
        x = torch.randn(case["rows"], channels, *sides).to(memory_format=layout)
        parts = [module for layer in case["layers"] for module in modules(layer)]
    t = torch.randint(10, (case["rows"],))
    net = nn.Sequential(*parts)
    net(x[:1])
    net.to(memory_format=layout)
    optimizer, times, waits = torch.optim.Adam(net.parameters(), 0.001, fused=True), [], []
    for _ in range(case["epochs"]):
        began, batches = time.process_time(), torch.randperm(case["rows"]).split(case["batch"])
        for rows in batches:
            batch_began = time.perf_counter()
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(x[rows]), t[rows]).backward()
            optimizer.step()
            waits.append(time.perf_counter() - batch_began)
        times.append((time.process_time() - began) / len(batches))
    return 1000 * min(times if case["threads"] == 1 else waits)


if __name__ == "__main__":
    case = json.loads(sys.argv[1])
    torch.set_num_threads(case["threads"])
    print(min(batch_time(case, way) for way in (torch.contiguous_format, torch.channels_last)))
