"""Every export, as one table. The command line and the File menu are both made from it."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nnviz.data.tasks import Task
from nnviz.experiment import files
from nnviz.experiment.run import Run
from nnviz.export import csv_files
from nnviz.export.pytorch import pytorch_script
from nnviz.export.script import script
from nnviz.export.worksheet import exercise
from nnviz.problems import InputError


class Format(NamedTuple):
    name: str  # What --what calls it, among formats that share a suffix.
    suffix: str
    title: str
    tip: str
    content: Callable[[Run], str | bytes]
    suits: Callable[[Task], bool] = lambda task: True

    def write(self, run: Run, path: Path, *inputs: Path) -> None:
        if not self.suits(run.setup.task):
            kind = "pretrained" if run.setup.task.frozen_part else run.setup.task.kind
            raise InputError(f"A {kind} task cannot be exported as {self.title}.")
        write(path, lambda: self.content(run), run, *inputs)


def write(path: Path, content: Callable[[], str | bytes], run: Run, *inputs: Path) -> None:
    """It replaces neither the table that the run came from nor the other `inputs`."""
    with files.naming("export", path):
        files.check_replaces_nothing(path, run, *inputs)
        made = content()
        encoded = made.encode(errors="backslashreplace") if isinstance(made, str) else made
        files.write_whole(path, encoded)


def _onnx(run: Run) -> bytes:
    from nnviz.export.onnx_graph import onnx_model  # Here, since ONNX is slow to load.

    return onnx_model(run)


def _answers(task: Task) -> bool:
    return task.gives in ("classes", "numbers", "tokens")


def _scripted(task: Task) -> bool:
    """A script could not find a pretrained network's features."""
    return _answers(task) and not task.frozen_part


FORMATS = (
    Format(
        "onnx", ".onnx", "ONNX Model",
        "The network with its scaling, for any program that runs ONNX.", _onnx, _answers,
    ),
    Format(
        "script", ".py", "Python Script",
        "A short script that predicts with this network, and needs only NumPy.", script, _scripted,
    ),
    Format(
        "pytorch", ".py", "PyTorch Script",
        "This network as a PyTorch module, with a loop to train it on.", pytorch_script, _scripted,
    ),
    Format(
        "history", ".csv", "Error History",
        "The training and test error at each recorded epoch.", csv_files.history,
    ),
    Format(
        "weights", ".csv", "Weights",
        "Every weight and bias, one to a row.", csv_files.weights,
    ),
    Format(
        "predictions", ".csv", "Predictions",
        "Each row of the data, with the network's answer to it.", csv_files.predictions, _answers,
    ),
    Format(
        "worksheet", ".md", "Worksheet",
        "One update on the worksheet's row, as an exercise with its answer key.", exercise,
    ),
)  # fmt: skip
SUFFIXES = tuple(dict.fromkeys(kind.suffix for kind in FORMATS))


def format_for(path: Path, what: str | None = None, option: str = "--what") -> Format:
    """`option` is what the user gives `what` by."""
    kinds = {kind.name: kind for kind in FORMATS if kind.suffix == path.suffix.lower()}
    if not kinds:
        raise InputError(f"Cannot export {path.name}: it should end in {', '.join(SUFFIXES)}.")
    if what is None and path.suffix.lower() != ".csv":  # No one table is the obvious one.
        return next(iter(kinds.values()))
    if len(kinds) == 1 and what not in kinds:
        raise InputError(f"A {path.suffix} file takes no {option}.")
    if what not in kinds:
        raise InputError(f"A {path.suffix} file needs {option} {'|'.join(kinds)}.")
    return kinds[what]
