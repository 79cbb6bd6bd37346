"""MobileNetV3-Small (Howard and others, 2019) as an ONNX graph, from a photo to its features.

Its weights have the names that the timm library gives them. Its own last layer is left out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from nnviz.data.pretrained import FEATURES, SIDE

Weights = Callable[[str, tuple[int, ...]], NDArray[np.float32]]  # Finds an array of this shape.

OPSET = 18  # The first that scales a picture down smoothly.
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet's red, green and blue.
EPSILON = 1e-5


class Block(NamedTuple):
    """It widens the channels, filters each one alone, weighs them, and narrows them again."""

    name: str
    wide: int
    size: int
    stride: int
    squeezed: int  # The neurons that weigh the channels, if it has any.
    narrow: int
    activation: str = "HardSwish"


BLOCKS = (
    Block("0.0", 16, 3, 2, 8, 16, "Relu"),
    Block("1.0", 72, 3, 2, 0, 24, "Relu"),
    Block("1.1", 88, 3, 1, 0, 24, "Relu"),
    Block("2.0", 96, 5, 2, 24, 40),
    Block("2.1", 240, 5, 1, 64, 40),
    Block("2.2", 240, 5, 1, 64, 40),
    Block("3.0", 120, 5, 1, 32, 48),
    Block("3.1", 144, 5, 1, 40, 48),
    Block("4.0", 288, 5, 2, 72, 96),
    Block("4.1", 576, 5, 1, 144, 96),
    Block("4.2", 576, 5, 1, 144, 96),
)


class Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """An operand is an array, or the name of an earlier result."""
        inputs = [self._name(operand) for operand in operands]
        name = name or f"frozen_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _name(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        self.constants.append(numpy_helper.from_array(operand, f"given_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def mix(self, x: str, name: str, inputs: int, outputs: int) -> str:
        """A dense layer on the channels."""
        w = self.weights(f"{name}.weight", (outputs, inputs, 1, 1))
        return self.add("Conv", x, w, self.weights(f"{name}.bias", (outputs,)))

    def conv(
        self, x: str, name: str, norm: str, shape: tuple[int, ...], stride: int = 1, groups: int = 1
    ) -> str:
        """Filters of shape (outputs, inputs, size), and then batch normalisation."""
        w, pads = self.weights(f"{name}.weight", (*shape, shape[2])), [shape[2] // 2] * 4
        x = self.add("Conv", x, w, strides=[stride] * 2, pads=pads, group=groups)
        parts = "weight", "bias", "running_mean", "running_var"
        learned = (self.weights(f"{norm}.{part}", shape[:1]) for part in parts)
        return self.add("BatchNormalization", x, *learned, epsilon=EPSILON)

    def block(self, given: str, channels: int, block: Block) -> str:
        x, name, wide = given, f"blocks.{block.name}", block.wide
        norms, last = (f"{name}.bn{k}" for k in (1, 2, 3)), "conv_pw"
        if wide > channels:
            x = self.conv(x, f"{name}.conv_pw", next(norms), (wide, channels, 1))
            x, last = self.add(block.activation, x), "conv_pwl"
        x = self.conv(x, f"{name}.conv_dw", next(norms), (wide, 1, block.size), block.stride, wide)
        x = self.add(block.activation, x)
        if block.squeezed:
            gate = self.add("GlobalAveragePool", x)
            gate = self.add("Relu", self.mix(gate, f"{name}.se.conv_reduce", wide, block.squeezed))
            gate = self.mix(gate, f"{name}.se.conv_expand", block.squeezed, wide)
            x = self.add("Mul", x, self.add("HardSigmoid", gate, alpha=1 / 6))
        x = self.conv(x, f"{name}.{last}", next(norms), (block.narrow, wide, 1))
        return self.add("Add", x, given) if block.stride == 1 and block.narrow == channels else x


def mobilenet(weights: Weights) -> ModelProto:
    """From `photos`, bytes of rows × any height × any width × 3, to `features`."""
    graph = Graph(weights)
    x = graph.add("Transpose", graph.add("Cast", "photos", to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    square = np.array([SIDE, SIDE])
    smoothly = dict[str, Any](mode="linear", antialias=1, keep_aspect_ratio_policy="not_smaller")
    x = graph.add("Resize", x, "", "", square, axes=[2, 3], **smoothly)
    x = graph.add("CenterCropPad", x, square, axes=[2, 3])
    mean, spread = 255 * np.array([MEAN, SPREAD], np.float32)[..., None, None]
    x = graph.add("Div", graph.add("Sub", x, mean), spread)
    x, channels = graph.add("HardSwish", graph.conv(x, "conv_stem", "bn1", (16, 3, 3), 2)), 16
    for block in BLOCKS:
        x, channels = graph.block(x, channels, block), block.narrow
    x = graph.conv(x, "blocks.5.0.conv", "blocks.5.0.bn1", (576, channels, 1))
    x = graph.add("GlobalAveragePool", graph.add("HardSwish", x))
    x = graph.add("HardSwish", graph.mix(x, "conv_head", 576, FEATURES))
    graph.add("Cast", graph.add("Flatten", x), to=TensorProto.DOUBLE, name="features")

    tensor = helper.make_tensor_value_info
    photos = tensor("photos", TensorProto.UINT8, ["rows", "height", "width", 3])
    features = tensor("features", TensorProto.DOUBLE, ["rows", FEATURES])
    return helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "frozen", [photos], [features], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
