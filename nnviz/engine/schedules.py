"""How the learning rate changes from epoch to epoch."""

import math
from typing import NamedTuple

SCHEDULES = ("constant", "step", "exponential", "cosine")
CONSTANT, STEP, EXPONENTIAL, COSINE = range(len(SCHEDULES))

# Each falling schedule ends at this share of the rate, and stays there. At 0, nothing more could
# be learned by going on.
FINAL_SHARE = 0.01


class Schedule(NamedTuple):
    kind: int
    warmup: int  # The rate rises for so many epochs,
    length: int  # and then falls until this epoch.


def share_at(schedule: Schedule | None, epoch: int) -> float:
    """The share of the learning rate that is used after `epoch` epochs, for the whole next one."""
    if schedule is None:
        return 1.0
    kind, warmup, length = schedule
    if epoch < warmup:
        return (epoch + 1) / (warmup + 1)
    progress = min((epoch - warmup) / max(length - warmup, 1), 1.0)
    if kind == STEP:
        return 1.0 if progress < 1 / 3 else 0.1 if progress < 2 / 3 else FINAL_SHARE
    if kind == EXPONENTIAL:
        return math.pow(FINAL_SHARE, progress)
    if kind == COSINE:
        return FINAL_SHARE + (1.0 - FINAL_SHARE) * (1.0 + math.cos(math.pi * progress)) / 2.0
    return 1.0
