"""Weights of the pretrained network's shapes, so that the tests need no download."""

import zlib
from functools import cache

import numpy as np


def made_up(name, shape):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if len(shape) == 4:
        return random.normal(0, (1.8 / np.prod(shape[1:])) ** 0.5, shape).astype(np.float32)
    middle = 1 if name.endswith(("weight", "running_var")) else 0
    return (middle + random.uniform(-0.2, 0.2, shape)).astype(np.float32)


def made_up_photo():
    blocks = np.random.default_rng(0).integers(0, 256, (14, 14, 3), np.uint8)
    return blocks.repeat(16, axis=0).repeat(16, axis=1)


@cache
def safetensors_file():
    from safetensors.numpy import save

    from nnviz.data.pretrained.mobilenet import mobilenet

    arrays = {}
    mobilenet(lambda name, shape: arrays.setdefault(name, made_up(name, shape)))
    return save(arrays)


def weights_folder(folder):
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").write_bytes(safetensors_file())
    return folder
