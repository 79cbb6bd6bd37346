"""How well questions and prose are learned with no setting changed, beside PyTorch.

    python benchmarks/language.py questions [--seeds 10] [TASK...]
    python benchmarks/language.py prose FILE...
    PYTHON_WITH_TORCH benchmarks/language.py peer

Times are processor time, on one core. `peer` times nanoGPT's recipe for a laptop.
"""

import argparse
import random
import time
from pathlib import Path


def _digits(dice, count):
    return "".join(dice.choices("0123456789", k=count))


def _sorting(dice):
    return f"{(digits := _digits(dice, 6))}={''.join(sorted(digits))}"


def _copying(dice):
    return f"{(word := ''.join(dice.choices('abcdefghijklmnop', k=dice.randint(3, 8))))}={word}"


def _subtraction(dice):
    a, b = dice.randrange(100), dice.randrange(100)
    return f"{a}-{b}={a - b}"


MADE_UP = {"sorting": _sorting, "copying": _copying, "subtraction": _subtraction}


def trained(run):
    """Its report at its stopping point, and the seconds that training took."""
    from nnviz.experiment.trainer import Trainer

    Trainer(run._run).warm_up()
    began = time.process_time()
    run = run.train()
    seconds = time.process_time() - began
    return run.report(), seconds


def questions(names, seeds):
    from common import print_head, print_row

    import nnviz

    print_head("task", "least exact", "seeds at 98 %", "training, s")
    for name in names or ["reverse", "sums", *MADE_UP]:
        exact, times = [], []
        for seed in range(seeds):
            dice = random.Random(seed)
            if name in MADE_UP:
                run = nnviz.new("\n".join(MADE_UP[name](dice) for _ in range(6000)), seed=seed)
            else:
                run = nnviz.load(name, seed=seed)
            report, seconds = trained(run)
            exact, times = [*exact, report["exact_accuracy"]], [*times, seconds]
        passed = sum(share >= 0.98 for share in exact)
        print_row(name, f"{min(exact):.1%}", f"{passed} of {seeds}", f"{max(times):.1f}")


def prose(paths, _):
    from common import print_head, print_row

    import nnviz

    print_head("text", "network", "test error", "counting pairs", "training, s")
    for path in paths:
        for network in None, "transformer":
            report, seconds = trained(nnviz.load(path, kind="text", network=network))
            errors = (f"{report[key]:.3f}" for key in ("test_error", "baseline_error"))
            print_row(Path(path).name, network or "default", *errors, f"{seconds:.1f}")


def peer(*_):
    """4 blocks of 128 with 4 heads, a window of 64, and 2,000 batches of 12. It times 40."""
    import torch
    from torch import nn

    torch.set_num_threads(1)
    block = nn.TransformerEncoderLayer(
        128, 4, 512, 0.0, "gelu", batch_first=True, norm_first=True, bias=False
    )
    blocks = nn.TransformerEncoder(block, 4, nn.LayerNorm(128), enable_nested_tensor=False)
    model = nn.ModuleList([nn.Embedding(65, 128), nn.Embedding(64, 128), blocks])
    optimiser = torch.optim.AdamW(model.parameters(), 0.001, (0.9, 0.99))
    mask = nn.Transformer.generate_square_subsequent_mask(64)
    for batch in range(45):
        if batch == 5:
            began = time.process_time()
        text = torch.randint(65, (12, 65))
        states = blocks(model[0](text[:, :-1]) + model[1].weight, mask, is_causal=True)
        sums = states.flatten(0, 1) @ model[0].weight.T / 128**0.5
        optimiser.zero_grad()
        nn.functional.cross_entropy(sums, text[:, 1:].flatten()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
    print(f"2,000 batches take {(time.process_time() - began) / 40 * 2000:.0f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["questions", "prose", "peer"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_intermixed_args()
    {"questions": questions, "prose": prose, "peer": peer}[options.what](
        options.names, options.seeds
    )
