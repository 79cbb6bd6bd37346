"""Reading a worksheet as a student would."""

import re

import numpy as np

from nnviz.insight.worksheet.pages import neuron_page, step_page, weight_page
from nnviz.insight.worksheet.update import steps_of


def gelu(z):
    return z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))


def gelu_slope(z):
    return (gelu(z + 1e-6) - gelu(z - 1e-6)) / 2e-6


def calculated(latex):
    """What a reader with a calculator would make of a line."""
    text = " ".join(latex.split())
    for pattern, python in (
        (r"\\times 10\^\{(-?\d+)\}", r"e\1"),
        (r"e\^\{([^{}]*)\}", r"exp(\1)"),
        (r"\\tfrac\{1\}\{(\d+)\}", r"1 / \1 *"),
        (r"\\sqrt\{([^{}]*)\}", r"sqrt(\1)"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1) / (\2)"),
        (r"\|([^|]*)\|", r"abs(\1)"),
        (r"\\(?:text|mathrm)\{,?([^{}]*)\}", r"\1"),
    ):
        text = re.sub(pattern, python, text)
    words = {r"\cdot": "*", r"\gt": ">", r"\lt": "<", r"\ge": ">=", "^": "**", "{": "(", "}": ")"}
    for word, python in (words | {"\\": ""}).items():
        text = text.replace(word, python)
    names = {name: getattr(np, name) for name in ("exp", "tanh", "sin", "cos", "sign", "sqrt")}
    names |= {"ln": np.log, "gelu": gelu, "gelu_slope": gelu_slope}
    return eval(text.replace("gelu'", "gelu_slope"), names)


def all_pages(maths):
    setup = maths.sheet.setup
    yield from (step_page(maths, step) for step in steps_of(setup))
    for k in range(len(setup.layers)):
        yield neuron_page(maths, "", k, 1)
        for source in maths.sheet.model.sources(k, 1)[:1]:
            yield weight_page(maths, "", k, 1, source)
