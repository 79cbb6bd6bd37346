"""Homework, read from the printed pages as a student and a marker would read it."""

import csv
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from pypdf import PdfReader

from nnviz import cli
from nnviz.data.tables.cells import Cancelled
from nnviz.experiment import files
from nnviz.experiment.document import run_of
from nnviz.export.homework import write_homework
from nnviz.export.rich_text import plain
from nnviz.gui.exports.paper import pdf
from nnviz.insight.homework import Homework
from nnviz.insight.worksheet.update import Worksheet
from nnviz.problems import InputError

pytestmark = pytest.mark.usefixtures("qapp")

NUMBER = r"(-?\d+(?:\.\d+)?)"
PLAIN_SIGNS = str.maketrans({"−": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl"})  # Some fonts join letters.
ROWS = [[1234.5, 0.0031], [2871.2, -0.0077], [-950.3, 0.0052], [410.9, 0.0013]]
NUMBERS = {"kind": "regression", "inputs": ROWS, "targets": [[170.3], [-45.1], [88.8], [12.9]]}
TWO = {"kind": "classification", "inputs": ROWS, "labels": [0, 1, 1, 0]}
THREE = TWO | {"labels": ["a", "b", "c", "a"]}
FUNCTIONS = {
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2),
    "tanh": (np.tanh, lambda z: np.cosh(z) ** -2),
    "relu": (lambda z: z * (z > 0), lambda z: 1.0 * (z > 0)),
    "satlins": (lambda z: z.clip(-1, 1), lambda z: 1.0 * (abs(z) < 1)),
    "linear": (lambda z: z, np.ones_like),
    "threshold": (lambda z: 1.0 * (z >= 0), np.ones_like),  # By the perceptron rule.
    "softmax": (lambda z: np.exp(z) / np.exp(z).sum(), None),
}


def document(task, *layers, title="", **training):
    network = {"layers": list(layers)}
    parts = {"title": title, "task": task, "network": network, "training": training}
    return {"format": "nnviz", "version": 2, **parts}


def layer(activation, neurons, **more):
    return {"activation": activation, "neurons": neurons, **more}


def printed(path):
    """A PDF's text, without its spaces."""
    text = "".join(page.extract_text() for page in PdfReader(path).pages)
    return re.sub(r"[\s\u200e]", "", text).translate(PLAIN_SIGNS)


def by_hand(text):
    """Every answer that a sheet asks for, from nothing but its text."""
    text = text.partition("1.Sumsoflayer1")[0]

    def given(name):
        return np.array(re.findall(rf"{name}={NUMBER}", text), float)

    x, t, [rate, *_] = given(r"x\d"), given(r"t\d"), given("η")
    [l1], [l2] = (given(name) if name in text else [0] for name in ("λ₁", "λ₂"))
    loss = re.search(r"thelossis(\w+)\.", text)[1]
    bias, sign = ("θ", -1) if "θ" in text else ("b", 1)
    layers, inputs = [], len(x)
    for k, facts in re.findall(r"Layer(\d):(.*?(?:learned|fixed|off).*?)\.(?!\d)", text):
        w = given(rf"w\d\d\({k}\)").reshape(-1, inputs)
        inputs, b = len(w), sign * given(rf"{bias}\d\({k}\)")
        chance = re.search(rf"dropout{NUMBER}", facts)
        mask = np.full(len(w), 1 / (1 - float(chance[1])) if chance else 1.0)
        mask[[int(j) - 1 for j in re.findall(r"neuron(\d)", facts)]] = 0
        layers.append((k, w, b if len(b) else 0.0, *FUNCTIONS[facts.split(",")[0]], mask, facts))

    def forward(layers):
        sums, outputs = [], [x]
        for _, w, b, f, _, mask, _ in layers:
            sums.append(w @ outputs[-1] + b)
            outputs.append(f(sums[-1]) * mask)
        y = outputs[-1]
        if loss == "crossentropy":
            error = -np.log(y @ t if len(y) > 1 else abs(1 - t[0] - y[0]))
            return sums, outputs, error, y - t
        if loss == "absolute":
            return sums, outputs, abs(y - t).sum(), np.sign(y - t)
        share = 0.5 if loss == "halfsquared" else 1
        return sums, outputs, share * ((y - t) ** 2).sum(), 2 * share * (y - t)

    sums, outputs, error, blame = forward(layers)
    answers, updated = {"E": error}, []

    def note(name, values, k=None):
        for place, value in np.ndenumerate(values):
            answers[name + "".join(str(n + 1) for n in place) + (f"({k})" if k else "")] = value

    for (k, w, b, f, slope, mask, facts), z, a, y in reversed(
        [*zip(layers, sums, outputs, outputs[1:], strict=False)]
    ):
        is_last = int(k) == len(layers)
        if is_last and loss == "crossentropy":
            delta = blame
        else:
            delta = blame * slope(z) * mask if slope else y * (blame - y @ blame)
        blame, step = delta @ w, 0 if "frozen" in facts else rate
        new_w = w - step * (np.outer(delta, a) + l1 * np.sign(w) + l2 * w)
        new_b = b - step * delta if "learned" in facts else b
        updated.insert(0, (k, new_w, new_b, f, slope, mask, facts))
        note("y", y) if is_last else note("a", y, k)
        for name, values in ("z", z), ("δ", delta), ("∂E/∂w", np.outer(delta, a)), ("neww", new_w):
            note(name, values, k)
        if "off" not in facts:
            note(f"∂E/∂{bias}", sign * delta, k)
            note(f"new{bias}", sign * new_b, k)
    _, outputs, answers["newE"], _ = forward(updated)
    note("newy", outputs[-1])
    return answers


def marks(folder):
    with (folder / "keys" / "answers.csv").open(encoding="utf-8-sig") as file:
        return [
            {name.replace(" ", ""): float(cell) for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


CASES = {
    "scaled, with Adam": document(TWO, layer("tanh", 6), {}, optimizer="adam", clip=0.01),
    "not scaled": document(NUMBERS | {"scaling": "none"}, layer("relu", 2), {}, warmup=5),
    "softmax": document(THREE, layer("satlins", 2, bias="off"), {}, learning_rate=1 / 3),
    "squared softmax": document(THREE, layer("softmax", 3, bias="fixed"), loss="half_squared"),
    "penalties": document(NUMBERS, layer("tanh", 2), {}, l1=1 / 30, l2=0.02, loss="absolute"),
    "dropout": document(TWO, layer("sigmoid", 4, dropout=0.4, silenced=[0]), {}),
    "perceptron": document(TWO, layer("threshold", 1), perceptron=True, loss="half_squared"),
    "frozen": document(TWO, layer("tanh", 2, frozen=True), {}, mistakes=["slope_at_output"]),
}


@pytest.mark.parametrize("case", CASES)
def test_the_key_follows_from_the_printed_numbers(case, tmp_path):
    write_homework(Homework(run_of(CASES[case]), 2), tmp_path, pdf, case == "perceptron")
    assert len(marks(tmp_path)) == 2
    for row in marks(tmp_path):
        number = f"{row.pop('sheet'):02.0f}"
        sheet = printed(tmp_path / "sheets" / f"sheet-{number}.pdf")
        key = printed(tmp_path / "keys" / f"key-{number}.pdf")
        answers = by_hand(sheet)
        assert row == pytest.approx(answers, rel=1e-5, abs=1e-12)
        for name, value in answers.items():
            assert f"{name}=" in sheet
            written = f"{value + 0.0:.6g}".partition("e")[0]
            assert re.search(rf"{re.escape(name)}(=[^=]*)?={re.escape(written)}", key)
        assert f"{row['newE']:g}" not in sheet or case == "perceptron"
        assert "⋯" not in key
        check = Worksheet(files.load(tmp_path / "checks" / f"sheet-{number}.nnviz"), 0)
        assert (check.error, check.new_error) == pytest.approx((answers["E"], answers["newE"]))


@pytest.mark.parametrize("case", CASES)
def test_every_sheet_is_round_different_and_has_something_to_learn(case):
    sheets = Homework(run_of(CASES[case]), 20).exercises()
    assert len({sheet.model.parameters.tobytes() for sheet in sheets}) == 20
    for sheet in sheets:
        given = np.concatenate([sheet.model.parameters, sheet.x[0], sheet.t[0]])
        assert (given == given.round(1)).all()
        assert all(abs(z).min() > 0.009 for z in sheet.trace.z)
        assert sheet.gradient.weights(sheet.last).any()
        assert (sheet.updated.parameters != sheet.model.parameters).any()


def test_the_seed_decides_the_set_and_more_sheets_only_add_to_it():
    def drawn(count, seed):
        sheets = Homework(files.example("moons"), count, seed).exercises()
        return [[*sheet.model.parameters, *sheet.x[0]] for sheet in sheets]

    assert drawn(3, 7) == drawn(5, 7)[:3] != drawn(3, 8)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (document(TWO, layer("tanh", 11), {}), "fewer neurons"),
        (document(TWO, layer("tanh", 7), layer("tanh", 7), {}), "fewer neurons"),
        (document(TWO | {"inputs": np.eye(4, 11)}, {}), "fewer columns"),
        (document(TWO, layer("tanh", 2), {"kind": "norm"}, {}), "layer 2 is of the kind norm"),
        (document(TWO, layer("signum", 2), {}), "perceptron rule on, or use tanh"),
        (document(TWO, {"frozen": True}), "Unfreeze"),
        (document(TWO | {"inputs": np.zeros((4, 2))}, {}), "not all 0"),
        (document(NUMBERS | {"inputs": [[1], [2], [3], [4]]}, {"bias": "off"}), "Ask for fewer"),
    ],
)
def test_a_network_that_does_not_suit_is_refused_with_advice(content, advice, tmp_path):
    with pytest.raises(InputError, match=advice):
        write_homework(Homework(run_of(content), 30), tmp_path / "new", pdf)
    assert not any(tmp_path.iterdir())


def test_nothing_is_replaced(tmp_path, capsys):
    command = ["homework", "and", "--count", "1", "-o", str(tmp_path)]
    (tmp_path / "mine.txt").write_text("mine")
    assert cli.main(command) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert [path.name for path in (tmp_path / "sheets").iterdir()] == ["sheet-01.pdf"]
    assert cli.main([*command, "--seed", "1"]) == 2
    assert "Choose a new folder" in capsys.readouterr().err
    assert cli.main([*command[:-1], str(tmp_path / "mine.txt")]) == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert before[tmp_path / "mine.txt"] == b"mine"


def test_a_set_that_is_stopped_leaves_nothing(tmp_path):
    def stop(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        write_homework(Homework(files.example("and"), 3), tmp_path / "new", pdf, watcher=stop)
    assert not any(tmp_path.iterdir())


def test_a_users_words_stay_text_and_private_ones_stay_out(tmp_path):
    names = {"input_names": ["<img src=a> $x^2$", "Длина"], "target_names": ["=1+1 &amp;"]}
    content = document(NUMBERS | names, {}, title="<b>Задача</b>") | {"notes": "Exam in May"}
    write_homework(Homework(run_of(content), 1), tmp_path, pdf)
    sheet = printed(tmp_path / "sheets" / "sheet-01.pdf")
    assert all(w in sheet for w in ("<imgsrc=a>$x^2$", "Длина", "=1+1&amp;", "<b>Задача</b>"))
    check = (tmp_path / "checks" / "sheet-01.nnviz").read_text("utf-8")
    assert len(json.loads(check)["task"]["inputs"]) == 1
    assert "Exam" not in check + sheet


@pytest.mark.parametrize(
    ("latex", "line"),
    [
        (r"\frac{1}{1 + e^{-(-0.3)}}", "1 / (1 + exp(−(−0.3)))"),
        (r"\frac{e^{0.3}}{e^{0.3} + e^{-1}}", "exp(0.3) / (exp(0.3) + exp(−1))"),
        (r"\max(0, -2) - |0.5 - 1| \cdot 2", "max(0, −2) − |0.5 − 1| · 2"),
        (r"1 - |-0.5| - 2", "1 − |−0.5| − 2"),
        (r"(z) \, \frac{1}{1 - p}", "(z) · 1 / (1 − p)"),
        (r"1 \text{ if } 0 \lt 0.3 \text{, else } {-1}", "1 if 0 < 0.3, else −1"),
    ],
)
def test_a_formula_on_one_line_keeps_its_meaning(latex, line):
    assert plain(latex) == line


def test_it_needs_no_screen(tmp_path):
    unset = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-Pm", "nnviz", "homework", "or", "--count", "1", "-o", tmp_path]
    subprocess.run(command, env=environment, check=True)
    assert "Name:" in printed(tmp_path / "sheets" / "sheet-01.pdf")


def test_one_pdf_has_every_sheet_and_begins_each_on_fresh_paper(tmp_path):
    write_homework(Homework(files.example("and"), 3), tmp_path, pdf)
    expected = []
    for path in sorted((tmp_path / "sheets").iterdir()):
        expected += [""] * (len(expected) % 2)
        expected += [page.extract_text() for page in PdfReader(path).pages]
    pages = PdfReader(tmp_path / "all-sheets.pdf").pages
    assert [page.extract_text() for page in pages] == expected
