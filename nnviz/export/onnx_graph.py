"""A network as an ONNX graph: the data's own numbers in, and its own units out, all float64."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import (
    ModelProto,
    NodeProto,
    TensorProto,
    compose,
    helper,
    numpy_helper,
    version_converter,
)

from nnviz.data.features import EXTRAS, Features
from nnviz.data.task_cells import name_of
from nnviz.data.tasks import TextTask
from nnviz.experiment.run import Run
from nnviz.export.formula import Formula, variable
from nnviz.export.kinds import translation
from nnviz.export.plain_layers import plain_layers
from nnviz.problems import InputError

OPSET = 17  # onnxruntime has all our operators in float64 from its version 1.18.
DOUBLE = TensorProto.DOUBLE

# ONNX's names for NumPy's functions.
ARITHMETIC = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow",
    "negative": "Neg", "absolute": "Abs", "maximum": "Max", "minimum": "Min", "sqrt": "Sqrt",
    "exp": "Exp", "log": "Log", "tanh": "Tanh", "sin": "Sin", "cos": "Cos",
    "matmul": "MatMul",
    "bitwise_and": "Min", "bitwise_or": "Max",  # Of comparisons, which count as 0 or 1.
}  # fmt: skip
COMPARISONS = {
    "greater": "Greater", "greater_equal": "GreaterOrEqual",
    "less": "Less", "less_equal": "LessOrEqual", "equal": "Equal",
}  # fmt: skip


class OnnxGraph:
    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix  # It keeps the names of two graphs apart.
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> Any:
        """Add a node, and return its result as a variable."""
        inputs = [self._name(operand) for operand in operands]
        name = name or f"{self.prefix}{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return variable(name)

    def _name(self, value: Any) -> str:
        if not isinstance(value, Formula):
            array = value if isinstance(value, np.ndarray) else np.array(float(value))
            name = f"{self.prefix}constant_{len(self.constants)}"
            self.constants.append(numpy_helper.from_array(array, name))
            return str(self.constants[-1].name)
        return str(self._result(value).name) if value.operands else value.name

    def _result(self, formula: Formula) -> Any:
        if formula.name in ARITHMETIC:
            return self.add(ARITHMETIC[formula.name], *formula.operands)
        if formula.name in COMPARISONS:
            holds = self.add(COMPARISONS[formula.name], *formula.operands)
            return self.add("Cast", holds, to=DOUBLE)
        if formula.name == "columns":
            table, columns = formula.operands
            start, stop, axis = np.array([[columns.start or 0], [columns.stop or 2**62], [1]])
            return self.add("Slice", table, start, stop, axis)
        raise InputError(f"nnviz knows no ONNX operator for NumPy's {formula.name}.")


def onnx_model(run: Run) -> bytes:
    graph, rows, data, task = OnnxGraph(), variable("inputs"), run.setup.data, run.setup.task
    units = [task.units.get(name_of(task, k), "") for k in range(len(task.columns))]
    if "%" in units:  # As in `nnviz predict`, 50 is 50 %.
        rows = graph.add("Div", rows, np.array([100.0 if unit == "%" else 1.0 for unit in units]))
    x = _features(graph, rows, task.features)
    a = data.coding.inputs.apply(graph.add("Where", graph.add("IsNaN", x), data.coding.fill, x))
    read = []  # What each layer so far was given.
    for layer, size in zip(plain_layers(run), run.setup.sizes[1:], strict=True):
        read.append(a := graph.add("Identity", a))  # A formula would be worked out at each use.
        z = translation(layer).nodes(graph.add, a, layer)
        if layer.settings.activation == "softmax":
            answers = graph.add("Reshape", z, np.array([-1, layer.answer_size]))
            a = graph.add("Reshape", graph.add("Softmax", answers), np.array([-1, size]))
        else:
            a = layer.activated(z)
        if layer.silenced:
            a = a * np.isin(np.arange(size), layer.silenced, invert=True).astype(float)
        if layer.settings.skip:
            a = a + read[-layer.settings.skip]
    if task.features.view:  # ONNX cannot refuse a window with a missing value, so it answers NaN.
        a = a + rows @ np.ones((len(task.columns), 1)) * 0.0
    y = _next_token(graph, rows, a, task) if isinstance(task, TextTask) else data.decode(rows, a)
    graph.add("Identity", y, name="outputs")

    inputs = helper.make_tensor_value_info("inputs", DOUBLE, ["rows", len(task.features.columns)])
    outputs = helper.make_tensor_value_info("outputs", DOUBLE, ["rows", task.outputs])
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "network", [inputs], [outputs], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="nnviz",
        producer_version=version("nnviz"),
    )
    names: dict[str, Any] = {"inputs": task.columns, "outputs": task.answer_names} | task.legend()
    if task.units:
        names["units"] = task.units
    if task.gives == "classes":
        names["classes"] = task.classes
    if task.frozen_part:
        model = _from_photos(task.frozen_part.graph(), model, run)
        del names["inputs"]
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    return bytes(model.SerializeToString())


def _from_photos(frozen: ModelProto, last: ModelProto, run: Run) -> ModelProto:
    """The frozen network, then the last layers, and then the name of the likeliest class."""
    graph, sure = OnnxGraph("class_"), variable("outputs")
    if run.setup.task.outputs == 1:
        sure = graph.add("Concat", 1.0 + run.setup.no - sure, sure, axis=1)
    names = np.array([*map(str, run.setup.task.classes)], object)
    graph.add("Gather", names, graph.add("ArgMax", sure, axis=1, keepdims=0), name="class")
    last = version_converter.convert_version(last, frozen.opset_import[0].version)
    last.ir_version = frozen.ir_version
    last.graph.node.extend(graph.nodes)
    last.graph.initializer.extend(graph.constants)
    last.graph.output.append(helper.make_tensor_value_info("class", TensorProto.STRING, ["rows"]))
    return compose.merge_models(frozen, last, [("features", "inputs")], producer_name="nnviz")


def _next_token(graph: OnnxGraph, rows: Any, a: Any, task: TextTask) -> Any:
    """As `TextTask.decode`. A line's last step is the one that an empty step follows."""
    if not task.lines:
        return a[:, -task.outputs :]
    is_last = graph.add("MatMul", rows >= 0, np.eye(task.window) - np.eye(task.window, k=-1))
    by_step = graph.add("Reshape", a, np.array([-1, task.window, task.outputs]))
    picked = graph.add("Unsqueeze", is_last, np.array([1])) @ by_step
    return graph.add("Squeeze", picked, np.array([1]))


def _features(graph: OnnxGraph, rows: Any, features: Features) -> Any:
    """As `Features.of`. A category comes in as its number."""
    if features.view:
        return graph.add("Concat", *features.view.blocks(rows), axis=1)
    if features.extras:
        extras = (EXTRAS[name].of(rows[:, 0:1], rows[:, 1:2]) for name in features.extras)
        return graph.add("Concat", rows, *extras, axis=1)
    if not features.flags:
        return rows
    cells = graph.add("Gather", rows, np.array(features.sources), axis=1)
    numbers = np.concatenate([np.arange(len(names) or 1.0) for names in features.categories])
    is_flag = np.isin(np.arange(len(numbers)), features.flags)
    is_known = graph.add("And", is_flag, graph.add("Not", graph.add("IsNaN", cells)))
    return graph.add("Where", is_known, cells == numbers.astype(float), cells)
