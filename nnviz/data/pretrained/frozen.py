"""The pretrained network's weights, which a task keeps, and the features that they find."""

import base64
import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from nnviz.data.pretrained import MODEL, NAME, SIDE, THUMBNAIL
from nnviz.engine.arrays import Array
from nnviz.problems import InputError
from nnviz.schema import Schema

if TYPE_CHECKING:  # The libraries are imported where they are used, for a quick launch.
    from onnx import ModelProto
    from PIL.Image import Image

Arrays = dict[str, NDArray[np.float32]]


class Frozen(Schema):
    model: str = MODEL
    safetensors: str  # Its weights, in base64.

    @staticmethod
    def read(content: bytes) -> "Frozen":
        """From a safetensors file. Only the arrays that find the features are kept."""
        from safetensors.numpy import save

        return Frozen.of(safetensors=base64.b64encode(save(_built(content)[1])).decode())

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.graph()
        return self

    def graph(self) -> "ModelProto":
        return _graph(self.safetensors)

    def row_of(self, picture: "Image") -> Array:
        """Its thumbnail, and then its features."""
        from PIL import ImageOps

        picture = picture.convert("RGB")
        side = min(picture.size)
        if max(picture.size) > 4 * side:  # A strip would be scaled up whole before it is cut.
            picture = ImageOps.fit(picture, (side, side))
        photo = np.asarray(picture.reduce(max(side // (3 * SIDE), 1)))
        thumbnail = np.asarray(ImageOps.fit(picture, THUMBNAIL[:2]))
        return np.append(thumbnail, _features(self.safetensors, photo))

    def row_of_thumbnail(self, pixels: Array) -> Array:
        """The same for a thumbnail that was changed, such as by covering a part of it."""
        content = pixels.round().clip(0, 255).astype(np.uint8).tobytes()
        return np.append(pixels, _features_of_thumbnail(self.safetensors, content))


def _built(content: bytes) -> tuple["ModelProto", Arrays]:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    from nnviz.data.pretrained.mobilenet import mobilenet

    try:
        given, used = load(content), Arrays()
    except (SafetensorError, KeyError):  # The second is for numbers that NumPy does not have.
        raise InputError("The weights are damaged, or are not in a safetensors file.") from None

    def take(name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
        if name not in given or given[name].shape != shape or not np.isfinite(given[name]).all():
            raise InputError(f"The weights are not those of {NAME}: {name} does not fit.")
        return used.setdefault(name, given[name].astype(np.float32))

    return mobilenet(take), used


@lru_cache(1)
def _graph(safetensors: str) -> "ModelProto":
    """Each edit of a task checks its weights again."""
    return _built(base64.b64decode(safetensors))[0]


@lru_cache(1)
def _session(safetensors: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or else onnxruntime reports to its makers.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The cores share the photos out, one at a time.
    model = _graph(safetensors).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _features(safetensors: str, photo: NDArray[np.uint8]) -> Array:
    return np.asarray(np.nan_to_num(_session(safetensors).run(None, {"photos": photo[None]})[0][0]))


@lru_cache(256)
def _features_of_thumbnail(safetensors: str, pixels: bytes) -> Array:
    """They are asked for again at each epoch, but never change."""
    return _features(safetensors, np.frombuffer(pixels, np.uint8).reshape(THUMBNAIL))
